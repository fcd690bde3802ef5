"""The photo that the Colour and layout page compares with a slide."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import streamlit as st

from paarvai.imaging.quads import make_rectangle, rectify_image
from paarvai.imaging.resize import fit_size, get_size, resize_image
from paarvai.slides import Location
from paarvai.slides.paper.layout import LAYOUT_SIZE, extract_layout
from paarvai.synth.captures import CONDITIONS, simulate_capture
from paarvai.tasks.slides.captures import PhotoRecord, refresh_answers
from paarvai.tasks.slides.matching import Matcher
from paarvai.tasks.slides.slide_images import render_slide
from paarvai.ui.slides.decks import select_slide
from paarvai.ui.slides.photos import identify_cached, rectify_photo
from paarvai.workspace.collection import Collection

VIEW_SIDE = 720


def render_photo_picker(
    collection: Collection, photos: Sequence[PhotoRecord], matcher: Matcher, slide_key: str
) -> PhotoRecord | None:
    """Return the selected photo, or None for a simulated one. Selecting a photo also selects its slide."""
    photos_by_id = {photo.item.id: photo for photo in photos if not photo.prediction.error}
    key = f"color-photo-{collection.id}"

    def select_answer() -> None:
        if selected := photos_by_id.get(st.session_state[key]):
            for photo in refresh_answers(collection, matcher, [selected]):
                if photo.item.id == selected.item.id and photo.locations:
                    select_slide(slide_key, photo.locations[0])

    def format_option(item_id: str) -> str:
        return photos_by_id[item_id].item.name if item_id else "A simulated photo of this slide"

    options = ["", *photos_by_id]
    return photos_by_id.get(
        st.selectbox(
            "Photo",
            options,
            format_func=format_option,
            key=key,
            on_change=select_answer,
            persist_state="session",
        )
    )


@lru_cache(maxsize=8)
def load_photo_view(matcher: Matcher, location: Location, photo: PhotoRecord | None) -> np.ndarray:
    """Return the rectified screen of `photo`, or of a simulated one, at the aspect ratio of the slide."""
    slide = render_slide(matcher.library, location)
    size = fit_size(get_size(slide), VIEW_SIDE)
    if photo is None:
        capture = simulate_capture(slide, location.page, CONDITIONS["camcorder"])
        return rectify_image(capture.photo, capture.corners, size)
    screens = identify_cached(matcher, photo.query).screens
    return rectify_photo(photo, screens[0] if screens else make_rectangle(0, 0, *photo.item.size), size)


def extract_photo_layout(view: np.ndarray) -> np.ndarray:
    return extract_layout(resize_image(view, LAYOUT_SIZE))
