"""Rendering of a figure as one captioned image, for the page and for download."""

import dataclasses

import cv2
import numpy as np

from paarvai.core import palette
from paarvai.imaging.resize import get_size, resize_image
from paarvai.synth.typeset import get_packaged_fonts, render_text
from paarvai.ui.lessons.lesson import Figure

PANEL_SIZE = (840, 560)
PANEL_GAP, CAPTION_HEIGHT = 16, 58
BACKGROUND_COLOR, TEXT_COLOR = "#171B22", "#F4F6FA"


def render_figure(figure: Figure) -> np.ndarray:
    """Return an RGB image with each panel of `figure` scaled to fit PANEL_SIZE, under its caption."""
    canvas = create_canvas(
        (
            len(figure.panels) * (PANEL_SIZE[0] + PANEL_GAP) + PANEL_GAP,
            PANEL_SIZE[1] + CAPTION_HEIGHT + PANEL_GAP,
        )
    )
    for index, (caption, image) in enumerate(figure.panels.items()):
        scale = min(np.divide(PANEL_SIZE, get_size(image)))
        width, height = (max(1, round(side * scale)) for side in get_size(image))
        left = PANEL_GAP + index * (PANEL_SIZE[0] + PANEL_GAP)
        x, y = left + (PANEL_SIZE[0] - width) // 2, CAPTION_HEIGHT + (PANEL_SIZE[1] - height) // 2
        canvas[y : y + height, x : x + width] = np.atleast_3d(resize_image(image, (width, height)))
        draw_text(canvas, caption, (left + 4, CAPTION_HEIGHT - 18))
    return canvas


def create_canvas(size: tuple[int, int] = PANEL_SIZE, color: str = BACKGROUND_COLOR) -> np.ndarray:
    return cv2.repeat(np.array([[palette.parse_hex_color(color)]], np.uint8), size[1], size[0])


def draw_text(
    image: np.ndarray, text: str, origin: tuple[int, int], color: str = TEXT_COLOR, size: int = 34
) -> None:
    """Draw `text` in place, with its baseline starting at `origin`. It is clipped at the right and bottom."""
    line = render_text(text, dataclasses.replace(get_packaged_fonts()[1], weight=600), size)
    patch = image[max(0, origin[1] - line.baseline) :, origin[0] :][
        : len(line.bitmap), : line.bitmap.shape[1]
    ]
    alpha = line.bitmap[: len(patch), : patch.shape[1], None] / 255
    patch[:] = patch + (np.array(palette.parse_hex_color(color)) - patch) * alpha
