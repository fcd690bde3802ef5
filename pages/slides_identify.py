"""Identify the slide in each photo, explain the answer, and confirm or correct it."""

from typing import Any

import streamlit as st

from paarvai.tasks.result import format_count
from paarvai.tasks.slides.captures import identify_photos, list_photos, refresh_answers
from paarvai.tasks.slides.library import CAPTURES, ENGINE
from paarvai.tasks.slides.matching import Matcher
from paarvai.tasks.slides.settings import load_parameters
from paarvai.tasks.slides.truth import SLIDE_LAYER
from paarvai.ui.filmstrip import get_current_item, render_filmstrip, render_item_search
from paarvai.ui.page import render_empty_state, render_heading
from paarvai.ui.session import get_current_collection
from paarvai.ui.slides.answers import render_answer_table
from paarvai.ui.slides.decks import render_job_button, require_indexed_decks
from paarvai.ui.slides.photos import render_camera_button, render_photo_uploader, select_uploaded_photo
from paarvai.ui.slides.review import PhotoReview

MAX_INLINE_PHOTO_COUNT = 12  # more stale predictions than this are left to a background job

collection = get_current_collection()
toolbar = render_heading("Identify")
library, is_busy = require_indexed_decks(collection)
method = st.session_state.get("slides-method", "auto")
matcher = Matcher(library, load_parameters(collection, method))
photos = list_photos(collection, matcher)
if not photos:
    if not is_busy:
        advice = "Add one photo or hundreds, of a screen or of the whole room."
        with render_empty_state("No photos here yet", advice, ENGINE):
            render_photo_uploader(collection, method)
            render_camera_button(collection)
    st.stop()

if not is_busy:
    select_uploaded_photo(collection, photos)
items, confirmed_count = [photo.item for photo in photos], sum(photo.is_confirmed for photo in photos)
toolbar.caption(f"{format_count(len(photos), 'photo')}, {confirmed_count:,} confirmed", width="stretch")
with toolbar:
    options: dict[str, Any] = {"required": True, "label_visibility": "collapsed", "persist_state": "session"}
    st.session_state.setdefault("slides-view", "Photo")
    view = st.segmented_control("View", ["Photo", "Table"], key="slides-view", **options)
    st.segmented_control("Method", ["auto", "paper"], default="auto", key="slides-method", **options)
    render_item_search(items, CAPTURES)
    render_camera_button(collection)
    with st.popover("Add photos", icon=":material/add_photo_alternate:"):
        render_photo_uploader(collection, method)

stale = [photo for photo in photos if not photo.prediction.is_current]
if stale and len(stale) <= MAX_INLINE_PHOTO_COUNT and not is_busy:
    photos = refresh_answers(collection, matcher, stale)
elif stale and not is_busy and view == "Table":
    label = f"Identify {format_count(len(stale), 'photo')} with {method}"
    render_job_button(collection, label, "Identifying", identify_photos, method=method)
if view == "Table":
    render_answer_table(collection, library, photos)
    st.stop()

item = get_current_item(items, CAPTURES)
if stale := [photo for photo in photos if photo.item.id == item.id and not photo.prediction.is_current]:
    photos = refresh_answers(collection, matcher, stale)
summaries = collection.get_annotation_store(SLIDE_LAYER).read_summaries()
summaries = {photo.item.id: summaries[photo.item.id] for photo in photos if photo.is_confirmed}
render_filmstrip(collection, CAPTURES, items, item, summaries, follows_editor=False)
photo = next(photo for photo in photos if photo.item.id == item.id)
PhotoReview(collection, matcher, method, photo, photos).render()
