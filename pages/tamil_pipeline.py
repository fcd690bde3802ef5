"""Every stage of the paper's method on one page, with its parameters, and the explanation of one glyph."""

import numpy as np
import streamlit as st

from paarvai.core import palette
from paarvai.core.shapes import Shape
from paarvai.tasks.ocr.glyphs.crops import load_page_image
from paarvai.tasks.ocr.glyphs.preview import read_with_saved_parameters, run_pipeline
from paarvai.tasks.ocr.models import GLYPH_METHOD, PAGE_STORE, get_active_model
from paarvai.tasks.ocr.training import save_glyph_parameters
from paarvai.ui.canvas import CanvasEvent, CanvasImage, render_canvas
from paarvai.ui.filmstrip import get_current_item, render_filmstrip, render_item_search
from paarvai.ui.glyphs.common import TOPIC, render_empty_collection
from paarvai.ui.glyphs.drawing_pad import render_drawing_pad
from paarvai.ui.glyphs.explanation import render_explanation
from paarvai.ui.glyphs.stages import (
    STAGES,
    build_stage_tiles,
    draw_stage_image,
    format_changed_text,
    render_stage_controls,
)
from paarvai.ui.jobs import render_job_panel
from paarvai.ui.page import SAMPLES_TOPIC, render_heading
from paarvai.ui.parameter_widgets import get_edited_parameters, reset_parameters
from paarvai.ui.session import get_current_collection, set_query_parameter
from paarvai.ui.tiles import pop_clicked_tile, render_tiles

CANVAS_HEIGHT = 540  # CSS pixels
HIGHLIGHT_MARGIN = 3  # pixels around the selected glyph

collection = get_current_collection()
heading = render_heading("Pipeline")
view = heading.segmented_control(
    "View", ["A page", "Draw a glyph"], default="A page", required=True, label_visibility="collapsed"
)
heading.space("stretch")
is_busy = render_job_panel(collection, TOPIC, SAMPLES_TOPIC)
reference, store = get_active_model(collection, GLYPH_METHOD), collection.get_item_store(PAGE_STORE)
model, items = reference.load(), store.list_items()
if view == "Draw a glyph":
    render_drawing_pad(model)
    st.stop()
if not items:
    if not is_busy:
        render_empty_collection(collection, "Add a scan to see each stage, or draw a glyph.")
    st.stop()

item, parameters_key = get_current_item(items, PAGE_STORE), f"glyphs-{collection.id}-{reference.version_id}"
parameters = get_edited_parameters(model.parameters, parameters_key)
stage = pop_clicked_tile("stages") or st.query_params.get("stage")
stage = stage if stage in STAGES else "glyphs"
set_query_parameter("stage", stage)


def save_previewed_parameters() -> None:
    st.toast(save_glyph_parameters(collection, parameters.to_dict()).message)


with heading:
    render_item_search(items, PAGE_STORE)
    is_unchanged = parameters == model.parameters
    st.button("Reset", on_click=reset_parameters, args=(parameters_key,), disabled=is_unchanged)
    st.button(
        "Save settings",
        type="primary",
        on_click=save_previewed_parameters,
        disabled=is_unchanged or not collection.is_owned,
        help=f"Use {reference.title} with these settings in this collection. Nothing is retrained.",
    )
if len(items) > 1:
    render_filmstrip(collection, PAGE_STORE, items, item)

source, point_key = store.get_source_path(item), f"glyph-point-{item.id}"
saved_result = read_with_saved_parameters(source, item.page, reference)
result = run_pipeline(source, item.page, reference, parameters)
stages, glyphs = result.stages, result.glyphs
images = {name: draw_stage_image(name, load_page_image(source, item.page), stages, glyphs) for name in STAGES}
glyph_index = result.find_nearest_glyph(st.session_state.get(point_key)) if glyphs.boxes else None
box = stages.transform_box_from_page((0, 0, *item.size) if glyph_index is None else glyphs.boxes[glyph_index])


def store_picked_point(event: CanvasEvent) -> None:
    st.session_state[point_key] = stages.preprocessed.transform_to_page(np.array(event.point))


render_tiles("stages", build_stage_tiles(images, stages, box), len(STAGES), "84px", stage)
image_column, text_column, control_column = st.columns([2.2, 1.3, 1.1], gap="small")
with image_column:
    left, top, right, bottom = box + HIGHLIGHT_MARGIN * np.array([-1, -1, 1, 1])
    highlight = Shape.from_box(left, top, right, bottom, "picked")
    render_canvas(
        "pipeline",
        CanvasImage.from_array(f"{item.id}/{stages.soft_foreground.shape}", images[stage]),
        guides=[highlight],
        shape_colors={highlight.id: palette.VERMILION},
        note="Click a glyph to see below how it was read.",
        events=["pick"],
        on_event=store_picked_point,
        height=f"{CANVAS_HEIGHT}px",
    )
with text_column, st.container(height=CANVAS_HEIGHT):
    st.html(format_changed_text(saved_result, result.ocr_result))
    if not result.ocr_result.lines:
        st.caption("No text is found with these settings.")
with control_column, st.container(gap="xsmall"):
    render_stage_controls(stage, stages, glyphs, model.parameters, parameters_key)
if glyph_index is not None:
    render_explanation(
        model.page_model, glyphs.bitmaps[glyph_index], glyphs.features, glyphs.predictions, glyph_index
    )
