"""The Probably wrong tab: the review queue, one entry at a time."""

from dataclasses import replace

import numpy as np
import streamlit as st

from paarvai.core import palette
from paarvai.imaging.outlines import draw_outlines
from paarvai.imaging.resize import get_size, resize_image
from paarvai.server import urls
from paarvai.tasks.jobs import launcher
from paarvai.tasks.result import format_count
from paarvai.tasks.review.label_errors import LabelError
from paarvai.tasks.review.predictions import TOPIC, predict_out_of_fold
from paarvai.tasks.review.queue import apply_correction, build_review_queue, dismiss_error
from paarvai.tasks.text.labels import ITEM_STORE
from paarvai.ui.canvas import CanvasCommand, CanvasEvent
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.review.editor import render_review_canvas
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

# By kind: the heading, and the title of the command that applies the model's correction.
ERROR_TITLES = {
    "missed": ("Missed text", "Add the box"),
    "loose": ("Loose box", "Use the model's box"),
    "class": ("Wrong class", "Use the model's class"),
    "spurious": ("No text found here", "Delete the label"),
}
CHECK_HELP = "Two models are trained, each on half of the finished images, and each checks the other half."
CLOSE_UP_SIDE, CLOSE_UP_SOURCE_SIDE = 480, 2400  # pixels
CLOSE_UP_MARGIN = 1.5  # in units of the region's shorter side


def render_queue(collection: Collection) -> None:
    queue, position_key = build_review_queue(collection), f"queue-position-{collection.id}"
    if not queue.entries:
        if queue.checked_count:
            st.success(
                f"The model finds nothing more to question on {format_count(queue.checked_count, 'image')}."
            )
        else:
            st.info(f"Find missed text, loose boxes and wrong classes. {CHECK_HELP} It takes a few minutes.")
        _render_check_button(collection, queue.checked_count, queue.unchecked_count)
        return
    position = st.session_state.get(position_key, 0) % len(queue.entries)
    item, error = queue.entries[position]

    def handle_command(event: CanvasEvent) -> None:
        if event.name == "correct":
            apply_correction(collection, item, error)
        elif event.name == "dismiss":
            dismiss_error(collection, item, error)
        elif event.name == "previous":
            st.session_state[position_key] = max(position - 1, 0)
        elif (item, error) in build_review_queue(collection).entries:  # else it was mended by hand
            st.session_state[position_key] = position + 1

    title, correction_title = ERROR_TITLES[error.kind]
    canvas_column, side_column = st.columns([3, 1])
    with canvas_column:
        render_review_canvas(
            collection,
            item,
            [
                CanvasCommand("correct", correction_title, "Enter", primary=True),
                CanvasCommand("dismiss", "The labels are right", "K"),
                CanvasCommand("previous", "Back", "ArrowLeft"),
                CanvasCommand("next", "Next", "ArrowRight"),
            ],
            handle_command,
            [replace(error.correction, id="correction")] if error.correction else [],
            [error.label.id] if error.label else [],
        )
    with side_column:
        st.subheader(title, anchor=False)
        st.caption(f"{position + 1:,} of {len(queue.entries):,} · {escape_markdown(item.title)}")
        if error.kind == "class" and error.label and error.correction:
            labeled, predicted = (shape.category or shape.label for shape in (error.label, error.correction))
            st.markdown(
                f"Labelled **{escape_markdown(labeled)}**, predicted **{escape_markdown(predicted)}**."
            )
        close_up_url = _publish_close_up(collection, item, error)
        st.html(
            f"<img alt='Close-up' style='width:100%;border-radius:8px' src='{close_up_url}'>"
            f"<small><span style='color:{palette.SKY}'>■</span> Label &nbsp; "
            f"<span style='color:{palette.PREDICTION}'>■</span> Model</small>"
        )
        _render_check_button(collection, queue.checked_count, queue.unchecked_count)


def _render_check_button(collection: Collection, checked_count: int, unchecked_count: int) -> None:
    jobs = collection.workspace.jobs.list_jobs(collection.id)
    if checked_count and unchecked_count:
        st.caption(f"Not checked yet: {format_count(unchecked_count, 'finished image')}.")
    if st.button(
        "Check again" if checked_count else "Check the labels",
        icon=":material/fact_check:",
        help=CHECK_HELP,
        type="secondary" if checked_count else "primary",
        disabled=any(job.is_active and job.topic == TOPIC for job in jobs),
    ):
        launcher.start_job(collection, TOPIC, "Checking the labels", predict_out_of_fold)
        st.rerun()


def _publish_close_up(collection: Collection, item: Item, error: LabelError) -> str:
    """Return the URL of the surroundings of `error`, with its label and its correction outlined."""
    image = collection.get_item_store(ITEM_STORE).load_image(item, CLOSE_UP_SOURCE_SIDE)
    scale = np.divide(get_size(image), item.size)
    shapes = {palette.PREDICTION: error.correction, palette.SKY: error.label}
    outlines = {color: np.array(shape.get_outline()) * scale for color, shape in shapes.items() if shape}
    points = np.concatenate(list(outlines.values()))
    margin = CLOSE_UP_MARGIN * np.ptp(points, axis=0).min()
    start = np.clip(points.min(axis=0) - margin, 0, np.subtract(get_size(image), 1)).astype(int)
    end = np.clip(points.max(axis=0) + margin, start + 1, get_size(image)).astype(int)
    width, height = np.ceil((end - start) * CLOSE_UP_SIDE / (end - start).max()).astype(int).tolist()
    crop = image[start[1] : end[1], start[0] : end[0]]
    polygons = {color: [outline - start] for color, outline in outlines.items()}
    return urls.publish_image(draw_outlines(resize_image(crop, (width, height)), polygons, get_size(crop)))
