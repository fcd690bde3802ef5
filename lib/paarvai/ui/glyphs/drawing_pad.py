"""A pad on which the user draws a glyph, with the explanation of its classification."""

import numpy as np
import streamlit as st

from paarvai.tamil.paper.model import GlyphModel
from paarvai.tasks.ocr.glyphs.preview import rasterize_drawing
from paarvai.ui.canvas import CanvasCommand, CanvasEvent, CanvasImage, LabelClass, render_canvas
from paarvai.ui.glyphs.explanation import render_explanation

PAD_KEY = "glyph-pad"
PAD_SIZE = (1000, 300)


def render_drawing_pad(model: GlyphModel) -> None:
    state = st.session_state

    def store_strokes(event: CanvasEvent) -> None:
        state["pad-strokes"] = event.shapes if event.name == "changed" else []
        state["pad-generation"] += event.name == "clear"

    if PAD_KEY not in state:  # a canvas that was unmounted comes back blank
        state["pad-strokes"] = []
    blank = np.full(PAD_SIZE[::-1], 255, np.uint8)
    render_canvas(
        PAD_KEY,
        CanvasImage.from_array(f"pad-{state.setdefault('pad-generation', 0)}", blank),
        tools=["brush", "eraser"],
        classes=[LabelClass("ink", "Ink", "#000000")],
        commands=[CanvasCommand("clear", "Clear", "Escape", primary=True)],
        note="Draw one glyph or a whole letter, as large as you like.",
        events=["changed"],
        on_event=store_strokes,
        height="300px",
    )
    if (bitmap := rasterize_drawing(state["pad-strokes"], PAD_SIZE)).size:
        features = model.extract_features([bitmap])
        render_explanation(model, bitmap, features, model.predict(features), 0)
