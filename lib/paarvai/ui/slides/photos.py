"""Widgets for adding photos, and in-memory caches for the photo on screen."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import numpy as np
import streamlit as st

from paarvai.imaging.decode import decode
from paarvai.imaging.quads import rectify_image
from paarvai.imaging.resize import get_size
from paarvai.slides import MAX_PHOTO_SIDE, Answer
from paarvai.tasks.io.input_files import IMAGE_SUFFIXES
from paarvai.tasks.jobs import launcher
from paarvai.tasks.slides.captures import PhotoRecord, add_photos
from paarvai.tasks.slides.library import CAPTURES
from paarvai.tasks.slides.matching import Matcher, Query
from paarvai.ui.filmstrip import select_item
from paarvai.ui.slides.decks import TOPIC
from paarvai.ui.uploads import receive_uploads
from paarvai.workspace.collection import Collection


def render_photo_uploader(collection: Collection, method: str) -> None:
    if directory := receive_uploads(collection, IMAGE_SUFFIXES, "photos"):
        items = collection.get_item_store(CAPTURES).list_items()
        st.session_state[f"photos-before-{collection.id}"] = {item.id for item in items}
        launcher.start_job(
            collection, TOPIC, "Adding photos", add_photos, uploads=directory.name, method=method
        )
        st.rerun()


def select_uploaded_photo(collection: Collection, photos: Sequence[PhotoRecord]) -> None:
    """Select the first new photo, once after this session's upload."""
    previous_ids = st.session_state.pop(f"photos-before-{collection.id}", None)
    if previous_ids is not None and (new := [photo for photo in photos if photo.item.id not in previous_ids]):
        select_item(new[0].item.id, CAPTURES)


def render_camera_button(collection: Collection) -> None:
    if st.button("Camera", icon=":material/photo_camera:"):
        _render_camera_dialog(collection)


@st.dialog("Photograph a slide", width="medium")
def _render_camera_dialog(collection: Collection) -> None:
    if upload := st.camera_input("Camera", label_visibility="collapsed"):
        name = f"camera {datetime.now():%Y-%m-%d %H.%M.%S}.jpg"
        select_item(collection.get_item_store(CAPTURES).add_source(name, upload.getvalue())[0].id, CAPTURES)
        st.session_state["slides-view"] = "Photo"
        st.rerun()


@lru_cache(maxsize=32)
def identify_cached(matcher: Matcher, query: Query) -> Answer:
    """Return the full answer, with its evidence, of which `PhotoRecord.prediction` is the summary."""
    return matcher.identify(query.file, query.corners)


def rectify_photo(photo: PhotoRecord, corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Warp the (4, 2) `corners`, in pixels of the full-size photo, to an RGB image of `size`."""
    pixels = _load_pixels(photo.query.file)
    return rectify_image(pixels, corners * np.divide(get_size(pixels), photo.item.size), size, outside=0)


@lru_cache(maxsize=4)
def _load_pixels(file: Path) -> np.ndarray:
    return decode(file, long_side=MAX_PHOTO_SIDE)
