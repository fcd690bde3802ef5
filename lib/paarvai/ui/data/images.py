"""The table of a collection's images, in or outside the trash."""

import streamlit as st

from paarvai.tasks.result import format_count
from paarvai.tasks.slides.library import DECKS
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.page import format_local_time
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item, ItemStore

ITEM_STORE_TITLES = {
    "photos": "Photos",
    "decks": "Decks",
    "captures": "Slide photos",
    "pages": "Tamil pages",
    "glyphs": "Glyph images",
}


def render_images(collection: Collection) -> None:
    if not render_image_table(collection, is_trash=False):
        st.info("No pictures yet. Import brings some in.")
    if st.button(
        f"Trash the collection “{escape_markdown(collection.name)}”",
        icon=":material/folder_delete:",
        type="tertiary",
        disabled=not collection.is_owned,
    ):
        _confirm_trashing(collection)


def render_image_table(collection: Collection, is_trash: bool) -> bool:
    """Show the items with a button that trashes or restores a selection. Return False if there are none."""
    groups = [
        (item_store, items)
        for item_store in collection.list_item_stores()
        for items in _group_items(item_store, is_trash)
    ]
    if not groups:
        return False
    rows = [
        {
            "Picture": f"{item.name}, {format_count(1 + len(others), 'slide')}" if others else item.title,
            "Kind": ITEM_STORE_TITLES.get(item_store.name, item_store.name),
            "Size": "{} × {}".format(*item.size),
            "Trashed" if is_trash else "Added": format_local_time(item.trashed or item.added),
        }
        for item_store, (item, *others) in groups
    ]
    # A different list gets a different key, which clears the selection.
    key = f"pictures-{is_trash}-{hash(tuple(items[0].id for _, items in groups))}"
    row_indices = st.dataframe(rows, hide_index=True, on_select="rerun", key=key).selection.rows
    selected_groups = [groups[index] for index in row_indices]
    verb, icon = ("Restore", ":material/restore_from_trash:") if is_trash else ("Trash", ":material/delete:")
    label = f"{verb} {format_count(sum(len(items) for _, items in selected_groups), 'picture')}"
    if st.button(label, icon=icon, disabled=not (selected_groups and collection.is_owned)):
        for item_store in {item_store for item_store, _ in selected_groups}:
            selected_items = [
                item for owner, items in selected_groups if owner is item_store for item in items
            ]
            (item_store.restore_items if is_trash else item_store.trash_items)(selected_items)
        st.rerun()
    return True


def _group_items(item_store: ItemStore, is_trash: bool) -> list[list[Item]]:
    """Return the items of each table row. A deck is searched whole, so its pages share a row."""
    groups: dict[str, list[Item]] = {}
    for item in item_store.list_trashed_items() if is_trash else item_store.list_items():
        groups.setdefault(item.source if item_store.name == DECKS else item.id, []).append(item)
    return list(groups.values())


@st.dialog("Trash this collection?")
def _confirm_trashing(collection: Collection) -> None:
    name = f"“{escape_markdown(collection.name)}”"
    st.markdown(f"{name} leaves the list with its pictures, labels and models. The Trash tab brings it back.")
    with st.container(horizontal=True):
        if st.button("Move to the trash", type="primary"):
            collection.workspace.trash_collection(collection)
            st.toast(f"Moved {name} to the trash.", icon=":material/delete:", duration="long")
            st.rerun()
        if st.button("Cancel"):
            st.rerun()
