"""Every stage of the paper's method on one picture, with its sliders."""

import shlex

import numpy as np
import streamlit as st

from paarvai.core import palette
from paarvai.imaging.colorize import build_color_overlay
from paarvai.server import urls
from paarvai.tasks.models.lifecycle import save_parameters
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import format_count
from paarvai.tasks.text.labels import ENGINE, ITEM_STORE
from paarvai.tasks.text.measure_analysis import load_working_image, sample_labeled_pixels
from paarvai.textfind.pixel_inspection import inspect_pixel
from paarvai.ui.canvas import CanvasEvent, CanvasImage, LayerToggle, render_canvas
from paarvai.ui.filmstrip import get_current_item, render_filmstrip, render_item_search
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.page import render_heading
from paarvai.ui.parameter_widgets import get_edited_parameters, render_parameter_widgets, reset_parameters
from paarvai.ui.session import get_current_collection, set_query_parameter
from paarvai.ui.text.photos import get_photos_or_stop
from paarvai.ui.text.pixel_inspector import build_disc_guides, render_pixel_panel
from paarvai.ui.text.stages import (
    LATER_STAGES,
    MEASURES_BY_SYMBOL,
    build_stage_tiles,
    get_stage_mask,
    render_distribution_chart,
    render_stage_controls,
)
from paarvai.ui.tiles import pop_clicked_tile, render_tiles

CENTER_BIAS = 0.1  # exponent of the Hann window that keeps the first inspected pixel away from the border
DIMMING_OPACITY, DIMMING_COLOR = 0.62, "#0B0E14"

collection = get_current_collection()
heading_row = render_heading("Measures", "Click a map to tune it, or a pixel to inspect it.")
items = get_photos_or_stop(collection, "Add a photo to see what the paper's five measures make of it.")
item = get_current_item(items, ITEM_STORE)
reference = ModelReference.from_active(collection, ENGINE, "paper")
model, widget_key = reference.load(), f"paper-{collection.id}-{reference.version_id}"
parameters = get_edited_parameters(model.parameters, widget_key)
stage = pop_clicked_tile("measure-tiles") or pop_clicked_tile("later-tiles") or st.query_params.get("stage")
stage = stage if stage in (*MEASURES_BY_SYMBOL, *LATER_STAGES) else "M2"
set_query_parameter("stage", stage)

with heading_row:
    render_item_search(items, ITEM_STORE)
    render_parameter_widgets(model.parameters, widget_key, ["combine"], show_labels=False)
    is_unchanged = parameters == model.parameters
    st.button("Reset", on_click=reset_parameters, args=(widget_key,), disabled=is_unchanged)
    command = shlex.join(["paarvai", "find", "--method", "paper", "--collection", collection.name])
    save_help = (
        f"Make a version of {reference.title} that gives the result shown here. "
        f"This command then uses it: **{escape_markdown(command)}**"
    )
    if st.button(
        "Save settings", type="primary", disabled=is_unchanged or not collection.is_owned, help=save_help
    ):
        saved = save_parameters(collection, reference, parameters.to_dict())
        reset_parameters(widget_key)
        st.toast(f"Saved as {saved.title}. It is now active.")
        st.rerun()
render_filmstrip(collection, ITEM_STORE, items, item)

image = load_working_image(collection, item, parameters.working_side)
stages = model.with_parameters(parameters).stages(image)
height, width = stages.gray.shape
centered_score = (stages.smoothed + 1) * np.outer(np.hanning(height), np.hanning(width)) ** CENTER_BIAS
peak_position = np.divide(np.unravel_index(centered_score.argmax(), (height, width))[::-1], (width, height))
st.session_state.setdefault(f"pixel-{item.id}", peak_position)  # as fractions of the width and height
position = st.session_state[f"pixel-{item.id}"]
pixel = inspect_pixel(stages, position[0] * width, position[1] * height)
tiles = build_stage_tiles(stages, image, pixel)
guides, guide_colors = build_disc_guides(pixel)


def inspect_clicked_pixel(event: CanvasEvent) -> None:
    st.session_state[f"pixel-{item.id}"] = np.divide(event.point or (0, 0), (width, height))


# Three rows fill the screen's height, unless a wide picture needs less.
tile_height = f"clamp(110px, (100vh - 190px) / 3, (18vw - 58px) * {height / width:.2f} + 34px)"
tiles_column, controls_column = st.columns([2.6, 1], gap="medium")
with tiles_column.container(gap="xsmall"):
    image_column, measures_column = st.columns(2, gap="xsmall")
    with measures_column:
        render_tiles("measure-tiles", tiles[:4], 2, tile_height, stage)
    render_tiles("later-tiles", tiles[4:], 4, tile_height, stage)
    with image_column:
        render_canvas(
            "measures",
            CanvasImage(
                f"{item.id}/{width}", (width, height), urls.build_item_url(collection, ITEM_STORE, item)
            ),
            layer_toggles=[
                LayerToggle("map", "Map", palette.ORANGE, "M", visible=False),
                LayerToggle("failing", "Dim what fails", palette.GRAY, "F"),
            ],
            overlays={
                "map": next(tile.url for tile in tiles if tile.name == stage),
                "failing": urls.publish_image(
                    build_color_overlay(~get_stage_mask(stage, stages) * DIMMING_OPACITY, DIMMING_COLOR)
                ),
            },
            guides=guides,
            shape_colors=guide_colors,
            events=["pick"],
            on_event=inspect_clicked_pixel,
            height=f"calc(2 * {tile_height} + 8px)",
        )
with controls_column, st.container(gap="xsmall"):
    render_stage_controls(stage, model.parameters, widget_key)
    measure = MEASURES_BY_SYMBOL.get(stage)
    if measure and parameters.combine == "network":
        st.caption("The network ignores thresholds. Choose **thresholds** above to join all five by AND.")
    distribution_container = st.container(gap="xsmall")
    if measure and measure.bins:
        render_parameter_widgets(model.parameters, widget_key, [measure.bins])

st.subheader(f"The pixel at {pixel.x}, {pixel.y}", anchor=False)
render_pixel_panel(pixel, stages.gray)

if measure:
    with distribution_container:  # last, because it measures many images
        samples, image_count = sample_labeled_pixels(collection, parameters)
        if len(samples.values):
            render_distribution_chart(measure, samples, parameters)
            st.caption(f"Over your labels in {format_count(image_count, 'image')}.")
        else:
            st.caption("Label some text and non-text to see how this measure tells them apart.")
