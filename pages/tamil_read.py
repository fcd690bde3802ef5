"""Read a Tamil book, correct it line by line, and fine-tune the recognizer on the corrections."""

import streamlit as st

from paarvai.tasks.jobs import launcher
from paarvai.tasks.ocr.line_labels import LINE_LAYER
from paarvai.tasks.ocr.lines.inference import (
    get_result_cache,
    list_unread_items,
    read_book,
    start_background_reading,
)
from paarvai.tasks.ocr.models import ENGINE, LINE_METHOD, PAGE_STORE, get_active_model
from paarvai.ui.filmstrip import get_current_item, render_filmstrip, render_item_search, select_item
from paarvai.ui.jobs import render_job_panel
from paarvai.ui.page import SAMPLES_TOPIC, render_empty_state, render_heading
from paarvai.ui.polling import watch_item_count
from paarvai.ui.reading import popovers
from paarvai.ui.reading.proofreader import render_proofreader
from paarvai.ui.reading.scores import render_scores
from paarvai.ui.session import get_current_collection, set_query_parameter

PAGE_VIEW, QUEUE_VIEW, SCORE_VIEW = VIEWS = "Pages", "Least certain", "Score"

collection = get_current_collection()
reference = get_active_model(collection, st.session_state.get(popovers.METHOD_KEY, LINE_METHOD))
heading = render_heading("Read and proofread")
items = collection.get_item_store(PAGE_STORE).list_items()
unread_items = list_unread_items(collection, items, reference)
start_background_reading(collection, popovers.TOPIC, reference, unread_items)
is_busy = render_job_panel(collection, popovers.TOPIC, SAMPLES_TOPIC)
if not items:
    instructions = (
        "Add one book: a folder of scans, a PDF or a TIFF. It is read in the background, and you can correct "
        "the first pages meanwhile. Give each book a collection of its own."
    )
    if is_busy:
        watch_item_count(collection, PAGE_STORE, 0)
    else:
        with render_empty_state("No book here yet", instructions, ENGINE):
            popovers.render_book_uploader(collection, reference.method)
    st.stop()

item = get_current_item(items, PAGE_STORE)


def turn_page(offset: int) -> None:
    if 0 <= (index := items.index(item) + offset) < len(items):
        select_item(items[index].id, PAGE_STORE)


with heading:
    linked_view = st.query_params.get("view")
    st.session_state.setdefault("reading-view", linked_view if linked_view in VIEWS else PAGE_VIEW)
    st.segmented_control("View", VIEWS, required=True, key="reading-view", label_visibility="collapsed")
    set_query_parameter("view", view := st.session_state["reading-view"])
    st.space("stretch")
    with st.popover("Learn", icon=":material/school:"):
        popovers.render_training_controls(collection, is_busy)
        popovers.render_last_training(collection)
    with st.popover("Export", icon=":material/download:"):
        popovers.render_export_links(collection, reference)
    with st.popover("", icon=":material/find_replace:", help="Find and replace", key="replacing"):
        popovers.render_find_and_replace(collection, reference, len(unread_items))
    with st.popover("", icon=":material/tune:", help="Settings and pages", key="settings"):
        popovers.render_settings(collection, reference)
        st.divider()
        popovers.render_book_uploader(collection, reference.method)
        if st.button(
            "Move this page to the trash", icon=":material/delete:", disabled=not collection.is_owned
        ):
            turn_page(1)
            collection.get_item_store(PAGE_STORE).trash_items([item])
            st.rerun()

if view == SCORE_VIEW:
    render_scores(collection, is_busy)
elif view == QUEUE_VIEW:
    render_proofreader(collection, reference, None, turn_page, "max(440px, 100vh - 100px)", len(unread_items))
else:
    with st.container(horizontal=True, vertical_alignment="center"):
        summaries = collection.get_annotation_store(LINE_LAYER).read_summaries()
        render_filmstrip(collection, PAGE_STORE, items, item, summaries)
        render_item_search(items, PAGE_STORE)
        has_failed = bool(get_result_cache(collection, reference).get_error(item))
        if has_failed and st.button("Try this page again", disabled=is_busy):
            launcher.start_job(
                collection, popovers.TOPIC, "Reading again", read_book, method=reference.method
            )
            st.rerun()
    render_proofreader(collection, reference, item, turn_page, "max(440px, 100vh - 180px)")
if is_busy:
    watch_item_count(collection, PAGE_STORE, len(items))
