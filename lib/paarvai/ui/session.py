"""State of one browser tab: its user, its collection and its query parameters."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from paarvai.server.authentication import Authenticator
from paarvai.server.context import get_class_addresses, get_workspace
from paarvai.workspace import users
from paarvai.workspace.cache import CacheKey
from paarvai.workspace.collection import Collection


def resolve_session_user() -> users.User | None:
    """Return the user of the session that this thread runs, or None outside a session.

    On a class server it is the user of the session's cookie. On loopback it is the host. Streamlit runs
    callbacks and dialogs without the main script, so the user is resolved on demand.
    """
    if get_script_run_ctx(suppress_warning=True) is None:
        return None
    if not get_class_addresses():
        return users.HOST
    if "user" not in st.session_state:
        st.session_state["user"] = Authenticator(get_workspace()).get_user(st.context.cookies)
    return st.session_state["user"]


def get_current_collection() -> Collection:
    """Return this tab's collection, else the URL's, else the user's last one, else the user's default one."""
    workspace = get_workspace()
    collections = {collection.id: collection for collection in workspace.list_collections()}
    collection_id = st.session_state.get("collection") or st.query_params.get("collection")
    if collection_id not in collections:
        collection_id = (workspace.cache.get(_build_last_collection_key()) or b"").decode(errors="replace")
    collection = collections.get(collection_id) or workspace.get_own_collection()
    select_collection(collection)
    return collection


def select_collection(collection: Collection) -> None:
    """Make `collection` this tab's, and the one that the user's plain address opens."""
    if st.session_state.get("collection") != collection.id:
        st.session_state["collection"] = collection.id
        collection.workspace.cache.put(_build_last_collection_key(), collection.id.encode())
    set_query_parameter("collection", collection.id)


def set_query_parameter(name: str, value: str) -> None:
    """Store `value` in the page's URL, where it survives a reload and a server restart."""
    if st.query_params.get(name) != value:
        st.query_params[name] = value


def _build_last_collection_key() -> CacheKey:
    return "preferences", "collection", users.get_current_user().name
