"""Selecting the item that a page shows."""

from collections.abc import Mapping, Sequence

import streamlit as st

from paarvai.server import urls
from paarvai.ui.components import load_component
from paarvai.ui.session import set_query_parameter
from paarvai.workspace.annotation_store import LabelSummary
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

THUMBNAIL_RADIUS = 30  # the number of thumbnails on each side of the current one


def get_current_item(items: Sequence[Item], store_name: str) -> Item:
    """Return the item in the URL, else the one last shown from `store_name`, else the first of `items`."""
    item_ids = st.query_params.get("item"), st.session_state.get(f"item-on-{store_name}")
    item = next((item for item_id in item_ids for item in items if item.id == item_id), items[0])
    select_item(item.id, store_name)
    return item


def select_item(item_id: str, store_name: str) -> None:
    """Make `item_id` the current item of `store_name` in this tab."""
    st.session_state[f"item-on-{store_name}"] = item_id
    set_query_parameter("item", item_id)


def render_item_search(items: Sequence[Item], store_name: str) -> None:
    """Render a field that selects an item by position or title, if the filmstrip cannot show all `items`."""

    def select_first_match() -> None:
        query = st.session_state["item-search"].strip().casefold()
        st.session_state["item-search"] = ""
        by_position = items[int(query) - 1 : int(query)] if query.isdecimal() else []
        if matches := by_position or [item for item in items if query in item.title.casefold()]:
            select_item(matches[0].id, store_name)
        else:
            st.toast("No picture has that number or name.")

    if len(items) > THUMBNAIL_RADIUS:
        label = "Go to number or name"
        st.text_input(
            label,
            key="item-search",
            placeholder=label,
            on_change=select_first_match,
            label_visibility="collapsed",
            width=170,
        )


def render_filmstrip(
    collection: Collection,
    store_name: str,
    items: Sequence[Item],
    current: Item,
    summaries: Mapping[str, LabelSummary] | None = None,
    follows_editor: bool = True,
) -> None:
    """Render clickable thumbnails of the `items` around `current`.

    Args:
        collection: The items' collection.
        store_name: The items' item store.
        items: All items, in order.
        current: The highlighted item.
        summaries: By item id. If given, each thumbnail shows its item's state.
        follows_editor: Whether saves in the page's editor update those states. Pass False if the editor
            saves to another annotation store than that of `summaries`.
    """
    key = f"filmstrip-{store_name}"
    start = max(0, min(items.index(current) - THUMBNAIL_RADIUS, len(items) - 2 * THUMBNAIL_RADIUS))
    thumbnails = [
        {
            "id": item.id,
            "number": number,
            "title": item.title,
            "url": urls.build_item_url(collection, store_name, item, urls.THUMBNAIL_SIZE),
            "state": "" if summaries is None else summaries.get(item.id, LabelSummary()).state,
        }
        for number, item in enumerate(items[start : start + 2 * THUMBNAIL_RADIUS + 1], start=start + 1)
    ]

    def select_clicked_item() -> None:
        if item_id := st.session_state[key].get("picked"):
            select_item(item_id, store_name)

    data = {"thumbnails": thumbnails, "current": current.id, "follows_editor": follows_editor}
    with st.container(key=f"{key}-frame"):
        load_component("filmstrip")(key=key, data=data, on_picked_change=select_clicked_item)
