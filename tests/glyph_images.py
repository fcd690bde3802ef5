"""Small pages and single glyphs for the tests of the glyph method."""

import cv2
import numpy as np

from paarvai.imaging.encode import png
from paarvai.synth.pages import printed_page, simulate_scan
from paarvai.synth.typeset import get_packaged_fonts, render_text
from paarvai.tamil.paper.augmentation import augment_glyph

LINES = ("கொடி பறக்கும் காலை நேரம்,", "ஔவையார் சொன்ன 12 கதைகள்.", "மௌனம் கலைந்து பேசினாள்")
TEXT = "\n".join(LINES)


def generate_page(lines=LINES, seed=0, **scan):
    return simulate_scan(printed_page(lines, get_packaged_fonts()[0]), np.random.default_rng(seed), **scan)


def generate_handwritten_glyph(text, seed):
    """The ink of `text`, bent as by a hand."""
    return augment_glyph(render_text(text, size=60).bitmap, np.random.default_rng(seed), 0.6)


def render_on_white(bitmap):
    return 255 - np.pad(bitmap, 12)


def generate_star_glyph(seed):
    """A shape that no font has."""
    angles = np.arange(5) * 4 * np.pi / 5
    corners = np.column_stack([40 + 36 * np.sin(angles), 40 - 36 * np.cos(angles)]).astype(np.int32)
    bitmap = cv2.polylines(np.zeros((80, 80), np.uint8), [corners], True, 255, 4)
    return augment_glyph(bitmap, np.random.default_rng(seed), 0.5)


def write_glyph(path, bitmap):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(png(render_on_white(bitmap)))
    return path
