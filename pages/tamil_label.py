"""Label Tamil glyphs: in bulk, on the page, or by their text."""

import streamlit as st

from paarvai.tasks.jobs import launcher
from paarvai.tasks.jobs.registry import get_task_id
from paarvai.tasks.ocr.glyph_labels import GLYPH_LAYER, list_glyph_items
from paarvai.tasks.ocr.glyphs.inference import list_pending_items, predict_pending_items
from paarvai.tasks.ocr.models import GLYPH_METHOD, PAGE_STORE, get_active_model
from paarvai.tasks.ocr.training import train_glyphs
from paarvai.ui.canvas import CanvasEvent
from paarvai.ui.filmstrip import get_current_item, render_filmstrip, render_item_search, select_item
from paarvai.ui.glyphs.annotation_editor import render_glyph_grid, render_page_editor
from paarvai.ui.glyphs.common import TOPIC, render_empty_collection, render_page_uploader
from paarvai.ui.jobs import render_job_panel
from paarvai.ui.page import SAMPLES_TOPIC, render_heading
from paarvai.ui.session import get_current_collection, set_query_parameter

VIEWS = {"grid": "In bulk", "page": "On the page"}
QUEUES = {
    "unlabelled": "Unlabelled",
    "disagree": "HMM and SVM disagree",
    "mistaken": "Look mistaken",
    "confused": "Confused in training",
    "labelled": "All labelled",
}

collection = get_current_collection()
heading = render_heading("Label glyphs")
is_busy = render_job_panel(collection, TOPIC, SAMPLES_TOPIC)
if not (glyph_items := list_glyph_items(collection)):
    if not is_busy:
        instructions = (
            "Add scans or a PDF. Their glyphs are found, guessed and sorted into groups of look-alikes."
        )
        render_empty_collection(collection, instructions)
    st.stop()
reference = get_active_model(collection, GLYPH_METHOD)
for key, options in (("view", VIEWS), ("queue", QUEUES)):
    if key not in st.session_state:
        linked_option = st.query_params.get(key)
        st.session_state[key] = linked_option if linked_option in options else next(iter(options))

with heading:
    st.segmented_control(
        "View", VIEWS, format_func=VIEWS.__getitem__, required=True, key="view", label_visibility="collapsed"
    )
    st.space("stretch")
    set_query_parameter("view", view := st.session_state["view"])
    tooltip = f"Guesses come from {reference.title}. Train on your labels, and guess the rest again."
    if st.button(
        "Learn from my labels",
        icon=":material/school:",
        help=tooltip,
        disabled=is_busy or not collection.is_owned,
    ):
        launcher.start_job(collection, TOPIC, "Learning", train_glyphs)
        st.rerun()
    with st.popover("Add", icon=":material/add_photo_alternate:"):
        render_page_uploader(collection)


def open_glyph(item_id: str, shape_id: str) -> None:
    st.session_state.update({"view": "page", "target-glyph": shape_id})
    select_item(item_id, PAGE_STORE)


def start_prediction_job() -> None:
    """Start it at most once for each model and item, so that a cancelled job stays cancelled."""
    pending = {(reference.version_id, item.id) for item in list_pending_items(collection, reference)}
    started = st.session_state.setdefault(f"glyph-predictions-{collection.id}", set())
    jobs = collection.workspace.jobs.list_jobs(collection.id)
    if pending - started and not any(
        job.is_active and job.task == get_task_id(predict_pending_items) for job in jobs
    ):
        started |= pending
        launcher.start_job(collection, TOPIC, "Finding glyphs", predict_pending_items)
        st.rerun()


if view == "grid":
    start_prediction_job()
    st.pills(
        "Queue",
        QUEUES,
        format_func=QUEUES.__getitem__,
        required=True,
        key="queue",
        label_visibility="collapsed",
    )
    set_query_parameter("queue", queue := st.session_state["queue"])
    render_glyph_grid(collection, reference, queue, st.query_params.get("group"), open_glyph)
else:
    item = get_current_item([candidate for _, candidate in glyph_items], PAGE_STORE)
    store_name = next(name for name, candidate in glyph_items if candidate == item)
    items = [candidate for name, candidate in glyph_items if name == store_name]
    next_item = items[(items.index(item) + 1) % len(items)]
    with heading:
        render_item_search(items, store_name)
        tooltip = "Move this picture to the trash, with its labels."
        if st.button("", icon=":material/delete:", help=tooltip, disabled=not collection.is_owned):
            collection.get_item_store(store_name).trash_items([item])
            select_item(next_item.id, store_name)
            st.rerun()

    def open_next_item(event: CanvasEvent) -> None:
        select_item(next_item.id, store_name)

    render_filmstrip(
        collection, store_name, items, item, collection.get_annotation_store(GLYPH_LAYER).read_summaries()
    )
    render_page_editor(
        collection, reference, store_name, item, st.session_state.get("target-glyph", ""), open_next_item
    )
