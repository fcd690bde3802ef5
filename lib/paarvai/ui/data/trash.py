"""The Trash tab: restoring, and emptying after a confirmation."""

import streamlit as st

from paarvai.tasks.trash import describe_trash, empty_trash
from paarvai.ui.data.images import render_image_table
from paarvai.ui.markdown import escape_markdown
from paarvai.workspace.collection import Collection
from paarvai.workspace.store import Workspace
from paarvai.workspace.trash import TrashContents, list_trash

RESTORE_ICON = ":material/restore_from_trash:"


def render_trash(collection: Collection) -> None:
    workspace = collection.workspace
    contents = list_trash(workspace, [collection])
    if contents:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Until the trash is emptied, everything here can come back with its labels.")
            if st.button("Empty the trash", icon=":material/delete_forever:"):
                _confirm_emptying(workspace, contents)
    if not render_image_table(collection, is_trash=True) and not contents:
        st.info("The trash is empty.")
    for _, recording in contents.recordings:
        st.button(
            f"Restore the recording “{escape_markdown(recording.name)}”",
            key=f"restore-{recording.source}",
            icon=RESTORE_ICON,
            on_click=collection.recordings.set_trashed,
            args=(recording, False),
        )
    for trashed_collection in contents.collections:
        st.button(
            f"Restore the collection “{escape_markdown(trashed_collection.name)}”",
            key=f"restore-{trashed_collection.id}",
            icon=RESTORE_ICON,
            on_click=workspace.restore_collection,
            args=(trashed_collection,),
        )


@st.dialog("Empty the trash?")
def _confirm_emptying(workspace: Workspace, contents: TrashContents) -> None:
    st.markdown("These will be deleted from the disk, with their labels. **This cannot be undone.**")
    st.markdown("\n".join(f"- {escape_markdown(line)}" for line in describe_trash(contents)))
    st.caption("Backups and exports that you have already downloaded still hold them.")
    with st.container(horizontal=True):
        is_confirmed = st.button("Delete for good", type="primary", icon=":material/delete_forever:")
        if st.button("Cancel"):
            st.rerun()
    if is_confirmed:
        with st.spinner("Deleting"):
            message = empty_trash(workspace, contents).message
        st.toast(escape_markdown(message), icon=":material/check_circle:", duration="long")
        st.rerun()
