"""The two glyph editors: a grid of similar glyphs, and boxes on the page. See `static/glyph-editor.js`."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from paarvai.core import palette
from paarvai.server.routes.glyph_canvas import get_item_url
from paarvai.server.routes.glyphs import get_collection_url
from paarvai.tamil import script
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.glyph_labels import GLYPH, GLYPH_LAYER, NOISE
from paarvai.tasks.ocr.glyphs.glyph_index import get_item_table
from paarvai.tasks.ocr.glyphs.orientation import find_upright_rotation
from paarvai.ui.canvas import CanvasCommand, CanvasEvent, CanvasImage, LabelClass, LayerToggle, render_canvas
from paarvai.ui.components import load_component
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

CANVAS_KEY, GRID_KEY, PANEL_KEY = "glyph-page", "glyph-grid", "glyph-panel"
GRID_HEIGHT, CANVAS_HEIGHT = "max(500px, 100vh - 150px)", "max(500px, 100vh - 170px)"
PANEL_WIDTH = 310  # CSS pixels
X_HEIGHT_PERCENTILE = 30  # of the glyph heights: most glyphs have an ascender or a descender
EMPTY_PAGE_X_HEIGHT_FRACTION = 1 / 60  # of the height of a page without letters
GLYPH_CHART = [
    [*script.VOWELS[:-1], script.AYTHAM, *script.LEFT_SIGNS, "ா"],
    [consonant + sign for consonant in script.CONSONANTS for sign in ("", *script.JOINED_SIGNS)],
    [*script.OLD_SHAPES],
    [*(consonant + sign for consonant in script.GRANTHA for sign in ("", *script.JOINED_SIGNS)), script.SHRI],
    [*script.TAMIL_DIGITS, *script.DIGITS, *script.PUNCTUATION],
]


def render_glyph_grid(
    collection: Collection,
    reference: ModelReference,
    queue: str,
    group: str | None,
    on_open: Callable[[str, str], None],
) -> None:
    """Render the grid on `group` of `queue`. A double click calls `on_open(item id, shape id)`."""

    def forward_opened_glyph() -> None:
        if key := st.session_state[GRID_KEY].get("opened"):
            on_open(*key.split("/", 1))

    data = {"queue": queue, "group": group, "model": reference.title, "height": GRID_HEIGHT}
    with st.container(key=f"{GRID_KEY}-frame"):
        load_component("glyph-editor")(
            key=GRID_KEY,
            data=_build_label_picker_data(collection) | data,
            on_opened_change=forward_opened_glyph,
        )


def render_page_editor(
    collection: Collection,
    reference: ModelReference,
    store_name: str,
    item: Item,
    target_id: str,
    on_accept: Callable[[CanvasEvent], None],
) -> None:
    """Render `item` upright on the canvas, beside the panel. `target_id` is a glyph to select and reveal."""
    _, table = get_item_table(collection, store_name, item, reference)
    rotation = find_upright_rotation(collection, store_name, item, reference)
    item_url = get_item_url(collection, store_name, item, rotation)
    image = CanvasImage.from_item(collection, store_name, item, GLYPH_LAYER)
    if rotation.quarter_turns:
        image = dataclasses.replace(
            image,
            identity=f"{image.identity}/{rotation.quarter_turns}",
            size=rotation.size,
            url=f"{item_url}/image",
            detail_url="",
            labels_url=f"{item_url}/labels",
        )
    empty_box = 0, 0, rotation.size[0], rotation.size[1] * EMPTY_PAGE_X_HEIGHT_FRACTION
    letter_boxes = table.boxes[np.strings.isalpha(table.predictions.astype("U1"))]  # no dirt or page numbers
    boxes = np.array([rotation.transform_box(box) for box in letter_boxes.tolist()] or [empty_box])
    data = {
        "canvas_key": CANVAS_KEY,
        "item_url": item_url,
        "x_height": max(float(np.percentile(boxes[:, 3] - boxes[:, 1], X_HEIGHT_PERCENTILE)), 1),
        "text_bounds": [*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()],
        "target_id": target_id,
        "height": CANVAS_HEIGHT,
    }
    with st.container(horizontal=True, gap="small"):
        with st.container(width="stretch"):
            render_canvas(
                CANVAS_KEY,
                image,
                tools=["select", "box"],
                classes=[LabelClass(GLYPH, "Glyph", palette.SKY), LabelClass(NOISE, "Noise", palette.ORANGE)],
                layer_toggles=[LayerToggle("suggestions", "Guesses", palette.SKY, "S")],
                # A plain letter would type into the label field, which has the focus while a box is selected.
                commands=[CanvasCommand("accept", "Accept page", "Alt+A", accepts=True, primary=True)],
                prediction_url=f"{item_url}/suggestions?version={reference.version_id}",
                dismiss_as=NOISE,
                captions="text",
                on_event=on_accept,
                height=CANVAS_HEIGHT,
            )
        with st.container(width=PANEL_WIDTH, key=f"{PANEL_KEY}-frame"):
            load_component("glyph-editor")(key=PANEL_KEY, data=_build_label_picker_data(collection) | data)


def _build_label_picker_data(collection: Collection) -> dict[str, Any]:
    return {
        "workspace": collection.workspace.id,
        "api_url": get_collection_url(collection),
        "labels": sorted(script.LABELS),
        "chart": GLYPH_CHART,
    }
