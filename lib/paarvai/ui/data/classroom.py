"""The Class tab: the invitation link, whether the collection is open, and the list of guests."""

from collections import Counter

import streamlit as st

from paarvai.server.context import get_class_addresses
from paarvai.ui.markdown import escape_markdown
from paarvai.workspace.collection import Collection
from paarvai.workspace.store import Workspace


def render_classroom(collection: Collection) -> None:
    workspace, addresses = collection.workspace, get_class_addresses()
    if not addresses:
        st.info(
            "To let a class in, start Paarvai with `paarvai --host 0.0.0.0`. It prints the link to share."
        )
        return
    invite_column, guest_column = st.columns(2, border=True)
    with invite_column:
        st.subheader("Invite", anchor=False)
        st.markdown("Whoever opens this link gives a name, and gets a collection of their own.")
        for address in addresses:
            st.code(f"{address}?token={workspace.users.token}", language=None, wrap_lines=True)
        help_text = "The old link then admits nobody more. Those who have joined stay."
        st.button(
            "Make a new link", icon=":material/refresh:", help=help_text, on_click=workspace.users.renew_token
        )
        key = f"open-{collection.id}"
        st.toggle(
            f"Open “{escape_markdown(collection.name)}” to all",
            collection.is_open,
            key=key,
            help="Everyone can then add pictures and label in it. Only you delete or retrain.",
            on_change=lambda: workspace.set_collection_open(collection, st.session_state[key]),
        )
    with guest_column:
        st.subheader("Who has joined", anchor=False)
        _render_guests(workspace, addresses[0])


def _render_guests(workspace: Workspace, address: str) -> None:
    guests = workspace.users.list_guests()
    if not guests:
        st.caption("Nobody yet.")
        return
    collection_counts = Counter(collection.owner for collection in workspace.list_collections())
    rows = [{"Name": guest.name, "Collections": collection_counts[guest]} for guest in guests]
    row_indices = st.dataframe(
        rows, hide_index=True, on_select="rerun", selection_mode="single-row"
    ).selection.rows
    st.caption("Tick a name for that person's own link, which lets them in from another browser.")
    for row_index in row_indices:
        st.code(
            f"{address}?token={workspace.users.get_user_key(guests[row_index])}",
            language=None,
            wrap_lines=True,
        )
