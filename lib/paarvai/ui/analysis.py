"""The analysis of an image on Home, with a link from each result to the page that edits it."""

from dataclasses import dataclass
from functools import lru_cache
from html import escape

import cv2
import numpy as np
import streamlit as st

from paarvai.core import palette
from paarvai.core.errors import InvalidInputError
from paarvai.imaging.decode import decode, read_page_sizes
from paarvai.imaging.encode import encode_jpeg
from paarvai.imaging.quads import rectify_image
from paarvai.imaging.resize import fit_image, get_size
from paarvai.server import urls
from paarvai.slides.answer import Candidate
from paarvai.synth.scenes import scene
from paarvai.tasks.analysis.drafts import add_draft_lines
from paarvai.tasks.analysis.image_analysis import ImageAnalysis, TextDetection, analyze_image
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.models import PAGE_STORE
from paarvai.tasks.result import format_count
from paarvai.tasks.slides.library import CAPTURES, Library
from paarvai.tasks.text.labels import ITEM_STORE as PHOTO_STORE
from paarvai.ui.filmstrip import select_item
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.slides.decks import build_slide_url, format_slide
from paarvai.workspace.collection import Collection

TAMIL_COLOR, OTHER_COLOR, SCREEN_COLOR = palette.GREEN, palette.SKY, palette.ORANGE
DISPLAY_SIDE, CROP_SIDE, SCREEN_SIZE = 1400, 900, (480, 320)
PAGES = {PHOTO_STORE: "text_label", PAGE_STORE: "tamil_read", CAPTURES: "slides_identify"}


@dataclass(frozen=True)
class _AnalysisView:
    analysis: ImageAnalysis
    outlined_image: np.ndarray
    screen: np.ndarray | None  # rectified; None unless a slide was identified


def render_example(collection: Collection, index: int) -> None:
    render_analysis(collection, f"example {index + 1}.jpg", _generate_example(index))


def render_analysis(collection: Collection, name: str, content: bytes) -> None:
    """Analyze the file `content`. It is added to `collection`, as `name`, only when a result is opened."""
    try:
        view = _get_analysis(collection, content)
    except InvalidInputError as error:
        st.error(escape_markdown(f"{name}: {error}."), icon=":material/error:")
        return
    analysis = view.analysis

    def render_open_button(label: str, store_name: str) -> None:
        if st.button(label, icon=":material/arrow_forward:", icon_position="right", type="tertiary"):
            item = collection.get_item_store(store_name).add_source(name, content)[0]
            if store_name == PAGE_STORE:
                add_draft_lines(collection, item, analysis)
            select_item(item.id, store_name)
            st.session_state.update({"slides-view": "Photo", "reading-view": "Pages"})
            st.switch_page(f"pages/{PAGES[store_name]}.py", query_params={"item": item.id})

    def render_card_header(title: str, color: str, button_label: str, store_name: str) -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(f'<h4 class="result" style="--color: {color}">{escape(title)}</h4>', width="stretch")
            render_open_button(button_label, store_name)

    left, right = st.columns((6, 5), gap="medium")
    left.html(f'<img class="analyzed" src="{urls.publish_image(view.outlined_image)}" alt="{escape(name)}">')
    if (page_count := len(read_page_sizes(content))) > 1:
        left.caption(f"The first of {format_count(page_count, 'page')}.")
    with right:
        if analysis.slide and view.screen is not None:
            with st.container(border=True):
                render_card_header("A slide", SCREEN_COLOR, "Check it", CAPTURES)
                _render_slide(collection, analysis.slide, view.screen)
        if analysis.tamil_detections:
            with st.container(border=True):
                render_card_header("Tamil", TAMIL_COLOR, "Proofread", PAGE_STORE)
                _render_detections(analysis.tamil_detections, "detections read")
        with st.container(border=True):
            count = analysis.region_count
            title = f"{format_count(count, 'region')} of text" if count else "No text found"
            render_card_header(title, OTHER_COLOR, "Label regions", PHOTO_STORE)
            if unread := [detection for detection in analysis.detections if not detection.tamil_lines]:
                st.caption(f"Not read: {len(unread):,} in another script, or too unclear to tell.")
                _render_detections(unread, "detections")
            if count > len(analysis.detections):
                st.caption(f"Only the {len(analysis.detections)} largest were looked at.")
        if not analysis.slide:
            with st.container(horizontal=True, vertical_alignment="center"):
                if slide_count := Library.from_collection(collection).slide_count:
                    no_match = f"It shows none of your {format_count(slide_count, 'slide')}."
                    st.caption(escape_markdown(analysis.slide_error or no_match), width="stretch")
                    render_open_button("Look closer", CAPTURES)
                else:
                    st.caption("A slide is named too, once the collection has decks.", width="stretch")
                    st.page_link("pages/slides_repository.py", label="Add decks")


@lru_cache(maxsize=4)
def _generate_example(seed: int) -> bytes:
    return encode_jpeg(scene(seed)[0], quality=92)


def _get_analysis(collection: Collection, content: bytes) -> _AnalysisView:
    """Analyze `content`. The session caches the latest result until the models or the decks change."""
    models = [
        ModelReference.from_active(collection, engine, "auto") for engine in ("text", "tamil", "slides")
    ]
    key = hash(content), collection.id, models, Library.from_collection(collection).fingerprint
    if st.session_state.get("analysis", (None,))[0] != key:
        image, progress_bar = decode(content), st.progress(0)

        def report_progress(fraction: float, message: str) -> None:
            progress_bar.progress(fraction, message)

        analysis = analyze_image(collection, image, report_progress)
        screen = (
            rectify_image(image, analysis.slide.corners, SCREEN_SIZE, outside=0) if analysis.slide else None
        )
        st.session_state["analysis"] = key, _AnalysisView(analysis, _draw_outlines(image, analysis), screen)
        progress_bar.empty()
    return st.session_state["analysis"][1]


def _draw_outlines(image: np.ndarray, analysis: ImageAnalysis) -> np.ndarray:
    canvas = fit_image(image, DISPLAY_SIDE).copy()
    scale, thickness = np.divide(get_size(canvas), get_size(image)), max(round(max(canvas.shape) / 450), 1)
    outlines = [
        (detection.corners, TAMIL_COLOR if detection.tamil_lines else OTHER_COLOR)
        for detection in analysis.detections
    ]
    if analysis.slide:
        outlines.append((analysis.slide.corners, SCREEN_COLOR))
    for corners, color in outlines:
        points = np.rint(corners * scale * 16).astype(np.int32)
        cv2.polylines(canvas, [points], True, palette.parse_hex_color(color), thickness, cv2.LINE_AA, shift=4)
    return canvas


def _render_detections(detections: list[TextDetection], css_class: str) -> None:
    st.html(f'<div class="{css_class}">{"".join(map(_format_detection, detections))}</div>')


def _format_detection(detection: TextDetection) -> str:
    url = urls.publish_image(fit_image(detection.rectified_image, CROP_SIDE))
    captions = "".join(f'<figcaption lang="ta">{escape(line)}</figcaption>' for line in detection.tamil_lines)
    line_count = max(len(detection.tamil_lines), 1)
    return f'<figure style="--lines: {line_count}"><img src="{url}" alt="">{captions}</figure>'


def _render_slide(collection: Collection, slide: Candidate, screen: np.ndarray) -> None:
    location = slide.locations[0]
    st.markdown(f"**{escape_markdown(format_slide(location))}** :green-badge[{slide.confidence:.0%}]")
    slide_url = build_slide_url(collection, Library.from_collection(collection), location)
    screen_url = urls.publish_image(screen)
    st.html(
        f'<div class="screen-and-slide"><img src="{screen_url}" alt="The screen, from the front">'
        f'<img src="{slide_url}" alt="The slide"></div>'
    )
