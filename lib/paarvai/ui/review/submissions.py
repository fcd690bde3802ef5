"""The Submitted tab: the owner approves or returns images, and a guest sees what became of theirs."""

from collections.abc import Sequence

import streamlit as st

from paarvai.server import urls
from paarvai.tasks.review import status
from paarvai.tasks.text.labels import ITEM_STORE
from paarvai.ui.canvas import CanvasCommand, CanvasEvent
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.page import format_local_time
from paarvai.ui.review.editor import render_review_canvas
from paarvai.ui.session import set_query_parameter
from paarvai.ui.text.photos import open_label_page
from paarvai.ui.tiles import Tile, pop_clicked_tile, render_tiles
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item
from paarvai.workspace.schemas import ReviewRecord, ReviewRecords
from paarvai.workspace.users import HOST, get_current_user

STATES = ("returned", "submitted", "approved")
MAX_TILE_COUNT = 24


def render_submissions(collection: Collection, items: Sequence[Item]) -> None:
    reviews = status.read_reviews(collection)
    if not collection.is_owned:
        submitted = {
            key: review for key, review in reviews.items() if review.labeler == get_current_user().name
        }
        _render_overview(collection, items, submitted)
    elif waiting := status.list_items_in_state(items, reviews, "submitted"):
        _render_decision(collection, waiting, reviews)
    else:
        st.success(
            "No image is waiting. In a collection that is open to all, guests submit what they finish."
        )
        _render_overview(collection, items, reviews)


def _render_decision(collection: Collection, waiting: list[Item], reviews: ReviewRecords) -> None:
    item = next((item for item in waiting if item.id == st.query_params.get("submitted")), waiting[0])
    set_query_parameter("submitted", item.id)
    review, following = reviews[item.id], waiting[(waiting.index(item) + 1) % len(waiting)]

    def handle_command(event: CanvasEvent) -> None:
        if event.name == "approve":
            status.approve_item(collection, item)
        set_query_parameter("submitted", following.id)

    def return_with_comment() -> None:
        if (comment := st.session_state[f"comment-{item.id}"]).strip():
            status.return_item(collection, item, comment)
            set_query_parameter("submitted", following.id)
        else:
            st.toast("Say what needs mending first.")

    canvas_column, side_column = st.columns([3, 1])
    with canvas_column:
        commands = [
            CanvasCommand("approve", "Approve", "Enter", primary=True),
            CanvasCommand("next", "Skip", "ArrowRight"),
        ]
        render_review_canvas(collection, item, commands, handle_command)
    with side_column:
        st.subheader(f"{len(waiting):,} waiting", anchor=False)
        st.markdown(f"**{escape_markdown(item.title)}**")
        st.caption(f"By {escape_markdown(_format_labeler(review))}, {format_local_time(review.time)}")
        if review.comment:
            st.info(f"Returned earlier: {escape_markdown(review.comment)}")
        with st.form(f"return-{item.id}", border=False):
            st.text_area("What needs mending", key=f"comment-{item.id}", max_chars=status.MAX_COMMENT_LENGTH)
            st.form_submit_button("Return", icon=":material/undo:", on_click=return_with_comment)


def _render_overview(collection: Collection, items: Sequence[Item], reviews: ReviewRecords) -> None:
    """Show the latest images in each state. A click opens one on the Label page."""
    if not reviews and not collection.is_owned:
        st.info("The images that you finish on the Label page are submitted to the host, and listed here.")
    for state in STATES:
        if item_id := pop_clicked_tile(state):
            open_label_page(collection.get_item_store(ITEM_STORE).get_item(item_id))
        if matching := status.list_items_in_state(items, reviews, state):
            st.subheader(f"{len(matching):,} {state}", anchor=False)
            tiles = [
                Tile(
                    item.id,
                    urls.build_item_url(collection, ITEM_STORE, item, urls.CARD_SIZE),
                    item.title,
                    reviews[item.id].comment if state == "returned" else _format_labeler(reviews[item.id]),
                )
                for item in reversed(matching[-MAX_TILE_COUNT:])
            ]
            render_tiles(state, tiles, 4, "180px")


def _format_labeler(review: ReviewRecord) -> str:
    return "the host" if review.labeler == HOST.name else review.labeler
