"""The stages of the Pipeline page: the image of each, and its controls."""

import html
from dataclasses import dataclass

import cv2
import numpy as np
import plotly.graph_objects as go
import streamlit as st

from paarvai.core import palette
from paarvai.core.ocr_result import Box, OcrResult
from paarvai.imaging.colorize import apply_diverging_colormap
from paarvai.server import urls
from paarvai.tamil.paper.parameters import PaperParameters
from paarvai.tamil.paper.reading import PageGlyphs
from paarvai.tamil.paper.stages import PageStages
from paarvai.tamil.scoring import diff_letters
from paarvai.tasks.result import format_count
from paarvai.ui.charts import render_chart
from paarvai.ui.parameter_widgets import render_parameter_widgets
from paarvai.ui.tiles import Tile

CLOSE_UP_RADII = (3.6, 1.5)  # x-heights on each side of the selected glyph, in x and y
CLOSE_UP_SCALE = 2
FOREGROUND_THRESHOLD = 127
REGION_TINT, OUTSIDE_REGION_GRAY = (205, 232, 250, 0), (170, 170, 170, 0)
BOX_COLORS = (palette.SKY, palette.ORANGE, palette.GREEN)
BOX_OPACITY = 0.45
MAX_KERNEL_STRIP_SIZE = (260, 56)  # CSS pixels
SAMPLE_STRIDE = 3  # pixels between the samples of a page's statistics
HISTOGRAM_BIN_WIDTH = 4  # gray levels


@dataclass(frozen=True)
class Stage:
    title: str
    description: str
    parameters: tuple[str, ...]


STAGES = {
    "deskew": Stage("Deskew", "The page, turned until its lines are level.", ("deskew",)),
    "equalise": Stage(
        "Equalise",
        "Stains and shadows are divided out, and the greys are spread by their histogram.",
        ("contrast_limit", "literal_equalisation"),
    ),
    "gabor": Stage(
        "Gabor",
        "Each kernel answers to strokes in one direction; the strongest answer is mixed in.",
        ("gabor_share", "wavelength", "spread", "aspect", "phase", "orientations"),
    ),
    "binarise": Stage(
        "Binarise",
        "Whatever is darker than the threshold is ink.",
        ("threshold", "threshold_shift", "window"),
    ),
    "region": Stage(
        "Region", "Ink outside the tinted region of interest is dropped.", ("closing", "opening")
    ),
    "words": Stage(
        "Lines, words", "Connected regions line up into lines, and wide gaps part the words.", ("word_gap",)
    ),
    "glyphs": Stage(
        "Glyphs",
        "Dots join their letters. Doubtful pieces are joined or cut wherever the SVM then reads them better.",
        ("join_gap", "cut_touching"),
    ),
}


def draw_stage_image(name: str, page: np.ndarray, stages: PageStages, glyphs: PageGlyphs) -> np.ndarray:
    """Return the gray or RGB image of the stage `name` of the RGB `page`, in deskewed coordinates."""
    if name == "deskew":
        return stages.preprocessed.resample_gray(page)
    if name in ("equalise", "gabor"):
        return 255 - (stages.equalized if name == "equalise" else stages.filtered)
    binary = cv2.threshold(stages.soft_foreground, FOREGROUND_THRESHOLD, 255, cv2.THRESH_BINARY_INV)[1]
    if name == "binarise":
        return binary
    image = cv2.cvtColor(binary, cv2.COLOR_GRAY2RGB)
    if name == "region":
        tinted = cv2.multiply(image, REGION_TINT, scale=1 / 255)
        return cv2.copyTo(tinted, stages.region.view(np.uint8), cv2.max(image, OUTSIDE_REGION_GRAY))
    boxes = (
        np.array([stages.transform_box_from_page(box) for box in glyphs.boxes])
        .reshape(-1, 4)
        .round()
        .astype(int)
    )
    color_indices = np.arange(len(boxes))
    if name == "words" and len(boxes):
        starts = np.flatnonzero(glyphs.starts_word)
        boxes = np.hstack(
            [np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)]
        )
        color_indices = glyphs.lines[starts]
    tints = np.full_like(image, 255)
    for (left, top, right, bottom), color_index in zip(boxes.tolist(), color_indices.tolist(), strict=True):
        color = palette.parse_hex_color(BOX_COLORS[color_index % len(BOX_COLORS)])
        tint = [255 + BOX_OPACITY * (channel - 255) for channel in color]
        cv2.rectangle(tints, (left - 1, top - 1), (right, bottom), tint, cv2.FILLED)
    return cv2.min(image, tints)


def build_stage_tiles(images: dict[str, np.ndarray], stages: PageStages, box: Box) -> list[Tile]:
    """Return a close-up of each of `images` around `box`, in deskewed coordinates."""
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    x_height = float(np.median([line.x_height for line in stages.lines] or [stages.x_height]))
    size = round(2 * CLOSE_UP_RADII[0] * x_height), round(2 * CLOSE_UP_RADII[1] * x_height)
    return [
        Tile(
            name,
            urls.publish_image(
                cv2.resize(cv2.getRectSubPix(image, size, (x, y)), None, fx=CLOSE_UP_SCALE, fy=CLOSE_UP_SCALE)
            ),
            STAGES[name].title,
        )
        for name, image in images.items()
    ]


def render_stage_controls(
    name: str, stages: PageStages, glyphs: PageGlyphs, saved: PaperParameters, key: str
) -> None:
    """Render the parameters and statistics of the stage `name`. `key` holds this tab's edits of `saved`."""
    st.caption(STAGES[name].description)
    if name == "gabor":
        kernels = np.hstack([np.pad(kernel / np.abs(kernel).max(), 1) for kernel in stages.kernels])
        zoom = max(
            1, min(MAX_KERNEL_STRIP_SIZE[0] // kernels.shape[1], MAX_KERNEL_STRIP_SIZE[1] // len(kernels))
        )
        st.image(
            apply_diverging_colormap(np.kron(kernels, np.ones((zoom, zoom))), palette.SKY, palette.ORANGE),
            output_format="PNG",
        )
    render_parameter_widgets(saved, key, STAGES[name].parameters)
    if name == "deskew":
        st.metric("Turned by", f"{stages.preprocessed.rotation:.1f}°")
    elif name in ("equalise", "binarise"):
        _render_histogram(stages.equalized if name == "equalise" else stages.filtered)
        is_foreground = stages.soft_foreground[::SAMPLE_STRIDE, ::SAMPLE_STRIDE] > FOREGROUND_THRESHOLD
        st.caption(f"{is_foreground.mean():.0%} of the page becomes ink.")
    elif name != "gabor":
        counts = {
            "region": int(np.count_nonzero(stages.components.area)),
            "glyph": len(glyphs.boxes),
            "word": int(glyphs.starts_word.sum()),
            "line": len({line.row for line in stages.lines}),
        }
        st.caption(f"{', '.join(format_count(count, noun) for noun, count in counts.items())}.")


def format_changed_text(saved: OcrResult, edited: OcrResult) -> str:
    """Return the text of `edited` as HTML, highlighted where it differs from that of `saved`."""
    runs = diff_letters(*(result.text.replace("\n", "¶") for result in (saved, edited)))
    mark = f"<mark style='background: {palette.ORANGE}66; color: inherit'>{{}}</mark>"
    parts = [html.escape(new) if old == new else mark.format(html.escape(new) or "·") for old, new in runs]
    style = "font-size: 12px; line-height: 1.55; text-indent: 1.5em hanging each-line"
    return f"<div style='{style}'>{''.join(parts).replace('¶', '<br>')}</div>"


def _render_histogram(darkness: np.ndarray) -> None:
    levels, samples = np.arange(0, 256, HISTOGRAM_BIN_WIDTH), darkness[::SAMPLE_STRIDE, ::SAMPLE_STRIDE]
    counts = np.bincount(samples.ravel() // HISTOGRAM_BIN_WIDTH, minlength=len(levels))
    figure = go.Figure(go.Bar(x=levels, y=counts, marker_color=palette.BLUE))
    render_chart(
        figure.update_layout(yaxis_type="log", xaxis_title="Darkness", yaxis_title="Pixels", bargap=0), 170
    )
