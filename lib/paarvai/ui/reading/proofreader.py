"""The Python interface of the proofreader component, `static/proofreader.js`."""

from collections.abc import Callable

import streamlit as st

from paarvai.core.ocr_result import BLOCK_KINDS
from paarvai.server import urls
from paarvai.server.routes.lines import serialize_page
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.models import PAGE_STORE
from paarvai.ui.components import load_component
from paarvai.ui.filmstrip import select_item
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

KEY = "proofreader"
REFRESH_COUNT_KEY = "proofreader-refreshes"


def render_proofreader(
    collection: Collection,
    reference: ModelReference,
    item: Item | None,
    on_turn: Callable[[int], None],
    height: str,
    unread_count: int = 0,
) -> None:
    """Render the lines of `item`, or the book's review queue if it is None.

    Args:
        on_turn: Called with -1 or 1 when the user turns the page.
        height: A CSS length.
        unread_count: For the review queue, the number of pages that are still to be read.
    """

    def forward_turn() -> None:
        event = st.session_state[KEY].get("turned")
        if event and item and event["page"] == item.id:
            on_turn(event["offset"])

    def open_changed_page() -> None:
        if item_id := st.session_state[KEY].get("opened"):
            select_item(item_id, PAGE_STORE)

    base_url = urls.build_api_url(f"/lines/{collection.id}")
    data = {
        "workspace": collection.workspace.id,
        "lines_url": f"{base_url}/{reference.method}" + (f"/{PAGE_STORE}/{item.id}" if item else ""),
        "history_url": f"{base_url}/history",
        "labels_url_prefix": urls.build_api_url(f"/labels/{collection.id}/{PAGE_STORE}/"),
        "method": reference.method,
        "refresh_key": f"{reference.version_id}/{st.session_state.get(REFRESH_COUNT_KEY, 0)}",
        "page": item and serialize_page(collection, item),
        "block_titles": {kind: kind.replace("_", " ").capitalize() for kind in BLOCK_KINDS},
        "height": height,
        "unread_count": unread_count,
    }
    with st.container(key=f"{KEY}-frame"):
        load_component(KEY)(
            key=KEY, data=data, on_turned_change=forward_turn, on_opened_change=open_changed_page
        )


def refresh_proofreader() -> None:
    """Make the proofreader fetch its lines again, after the page has changed them."""
    st.session_state[REFRESH_COUNT_KEY] = st.session_state.get(REFRESH_COUNT_KEY, 0) + 1
