"""The frame of every page: the style sheet, the collection picker, the outbox and error messages."""

from collections.abc import Mapping, Sequence

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from paarvai.core.errors import InvalidInputError, PaarvaiError
from paarvai.server import urls
from paarvai.server.context import get_class_addresses, get_workspace
from paarvai.ui.components import STATIC_DIRECTORY, load_component
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.quarantine import render_quarantine_notice
from paarvai.ui.session import get_current_collection, select_collection
from paarvai.workspace import users
from paarvai.workspace.collection import Collection

SIDEBAR_WIDTH = 232


def render_app(sections: Mapping[str, Sequence[StreamlitPage]]) -> None:
    """Render the frame and run the selected page. `sections` maps each sidebar heading to its pages."""
    workspace, icon_path = get_workspace(), str(STATIC_DIRECTORY / "mark.svg")
    # Unless an icon is set before `st.navigation`, the browser fetches the page's icon from Google.
    st.set_page_config(page_icon=icon_path, layout="wide", initial_sidebar_state=SIDEBAR_WIDTH)
    page = st.navigation(sections, expanded=True)
    st.set_page_config(f"{page.title} · Paarvai")
    st.logo(str(STATIC_DIRECTORY / "logo.svg"), size="large", icon_image=icon_path)
    st.html(STATIC_DIRECTORY / "page.css")
    with st.sidebar.container(gap=None):
        _render_collection_picker(get_current_collection())
    with st.container(key="hidden-shell"):
        data = {
            "workspace": workspace.id,
            "api_url": urls.build_api_url(),
            "relay_url": urls.OUTBOX_RELAY_URL,
        }
        load_component("shell")(data=data)
    with st.container(key="notices"):  # always present, so that later elements keep their position and state
        if users.get_current_user().is_host:
            render_quarantine_notice(workspace)
    page.run()


def render_error(error: Exception) -> bool:
    """Show the message of a PaarvaiError, without a traceback. Return whether `error` was one."""
    if isinstance(error, PaarvaiError):
        st.error(escape_markdown(str(error)), icon=":material/error:")
    return isinstance(error, PaarvaiError)


def _render_collection_picker(current: Collection) -> None:
    collections = {collection.id: collection for collection in get_workspace().list_collections()}
    # The key depends on the titles because Streamlit keeps showing an option's old label.
    key = f"picker-{hash(tuple(map(_format_collection_title, collections.values())))}"
    st.session_state[key] = current.id
    st.selectbox(
        "Collection",
        collections,
        format_func=lambda collection_id: _format_collection_title(collections[collection_id]),
        key=key,
        on_change=lambda: select_collection(collections[st.session_state[key]]),
    )
    with st.container(horizontal=True):
        if st.button("New", icon=":material/add:", type="tertiary"):
            _open_name_dialog(None)
        if st.button("Rename", icon=":material/edit:", type="tertiary", disabled=not current.is_owned):
            _open_name_dialog(current)
    if get_class_addresses():
        user = users.get_current_user()
        st.caption(f":material/person: You are {'the host' if user.is_host else escape_markdown(user.name)}")


def _format_collection_title(collection: Collection) -> str:
    return collection.name + (" · open to all" if collection.is_open and get_class_addresses() else "")


@st.dialog("Name the collection")
def _open_name_dialog(collection: Collection | None) -> None:
    """Rename `collection`, or create one if it is None."""
    with st.form("collection-name", border=False):
        help_text = (
            "A collection has its own pictures, labels and active models: one for each book or photo set."
        )
        name = st.text_input("Name", collection.name if collection else "", help=help_text)
        if st.form_submit_button("Rename" if collection else "Make it", type="primary"):
            try:
                if collection:
                    get_workspace().rename_collection(collection, name)
                else:
                    select_collection(get_workspace().collection(name, create=True))
            except InvalidInputError as error:
                render_error(error)
            else:
                st.rerun()
