"""What the glyph pages share: the uploader, the empty state, and how a label is displayed."""

import unicodedata

import streamlit as st

from paarvai.core import palette
from paarvai.tamil.script import LEFT_SIGNS, RIGHT_SIGNS, TAMIL_DIGITS
from paarvai.tasks.ocr.importing import import_tamil
from paarvai.tasks.ocr.input_files import IMPORT_SUFFIXES
from paarvai.tasks.ocr.models import ENGINE
from paarvai.ui.page import render_empty_state
from paarvai.ui.uploads import render_uploader
from paarvai.workspace.collection import Collection

TOPIC = "glyphs"
CLASSIFIER_COLORS = {"HMM": palette.ORANGE, "SVM": palette.SKY, "Fusion": palette.PURPLE}


def render_page_uploader(collection: Collection) -> None:
    render_uploader(collection, TOPIC, "Adding pictures", import_tamil, IMPORT_SUFFIXES)
    st.caption(
        "Pages or a PDF, with any .gt.txt, .box, ALTO or PAGE files; or a folder of glyphs for each letter."
    )


def render_empty_collection(
    collection: Collection, instructions: str, title: str = "No Tamil pages here yet"
) -> None:
    with render_empty_state(title, instructions, ENGINE):
        render_page_uploader(collection)


def format_label(label: str) -> str:
    """Return a glyph class for display. A numeral shows its value, since several look like letters."""
    if label in (*LEFT_SIGNS, *RIGHT_SIGNS):
        return f"\u200b{label}"  # a cluster of its own, for which the text shaper inserts one dotted circle
    return f"{label} ({unicodedata.numeric(label):g})" if label in TAMIL_DIGITS else label or "noise"
