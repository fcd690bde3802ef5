"""What the Label page shows for a team: who else is on the image, its review state, and a free image."""

from collections.abc import Callable, Sequence

import streamlit as st

from paarvai.core.shapes import generate_id
from paarvai.server import urls
from paarvai.server.context import get_class_addresses
from paarvai.tasks.review import assignment
from paarvai.tasks.review.status import read_reviews, submit_item
from paarvai.tasks.text.labels import ITEM_STORE
from paarvai.ui.components import load_component
from paarvai.ui.filmstrip import get_current_item, select_item
from paarvai.ui.markdown import escape_markdown
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item


def open_current_item(collection: Collection, items: Sequence[Item]) -> Item:
    """Lease this tab's image and return it. A new tab in an open collection gets one that is free."""
    selected_ids = st.query_params.get("item"), st.session_state.get(f"item-on-{ITEM_STORE}")
    is_new_tab = not any(item.id in selected_ids for item in items)
    if collection.is_open and is_new_tab and (claimed := claim_item(collection, items, lambda free: free[0])):
        select_item(claimed.id, ITEM_STORE)
    item = get_current_item(items, ITEM_STORE)
    assignment.acquire_lease(collection, item, _get_tab_id())
    return item


def claim_item(
    collection: Collection, items: Sequence[Item], select: Callable[[list[Item]], Item]
) -> Item | None:
    """Run `assignment.claim_next_item` for this tab."""
    return assignment.claim_next_item(collection, items, _get_tab_id(), select)


def submit_if_reviewed(collection: Collection, item: Item) -> None:
    """Submit a finished `item` if someone else owns the collection, or if it was returned."""
    if not collection.is_owned or item.id in read_reviews(collection):
        submit_item(collection, item)


def render_review_controls(collection: Collection, item: Item) -> None:
    """Show who else has `item` open, and its review state or a button that submits it."""
    if not get_class_addresses():
        return
    url = urls.build_api_url(f"/presence/{collection.id}/{_get_tab_id()}")
    load_component("presence")(key="presence", data={"url": url, "item": item.id}, width="content")
    review = read_reviews(collection).get(item.id)
    if review and review.state != "returned":
        st.badge(review.state.capitalize(), color="green" if review.state == "approved" else "blue")
    else:
        help_text = "Mark this image done, and ask the host to review it. Suggestions are not accepted."
        st.button(
            "Submit", icon=":material/send:", help=help_text, on_click=submit_item, args=(collection, item)
        )


def render_return_notice(collection: Collection, item: Item) -> None:
    """Show the reviewer's comment if `item` was returned."""
    review = read_reviews(collection).get(item.id)
    with st.container(key="return-notice"):  # always present, so that the canvas keeps its position
        if review and review.state == "returned":
            st.warning(f"**Returned:** {escape_markdown(review.comment)}", icon=":material/undo:")


def _get_tab_id() -> str:
    return str(st.session_state.setdefault("tab-id", generate_id()))
