"""Overlays of each method's intermediate results on a slide image."""

import cv2
import numpy as np
import streamlit as st

from paarvai.core import palette
from paarvai.imaging.resize import get_size, resize_image
from paarvai.slides.auto.verification import MatchEvidence
from paarvai.slides.paper.layout import LAYOUT_SIZE

NODE_COLORS = {
    "Text line": palette.BLUE,
    "Image": palette.GREEN,
    "Bullet": palette.VERMILION,
    "Horizontal line": palette.ORANGE,
    "Vertical line": palette.YELLOW,
    "Bar with text": palette.PURPLE,
    "Vertical text": palette.SKY,
    "Vertical bar with text": palette.GRAY,
}
# The title and the color of each field of `MatchEvidence`.
EVIDENCE_STYLES = {
    "matched": ("The same in both", palette.GREEN),
    "mismatched": ("Different", palette.VERMILION),
    "missing": ("Only in the slide", palette.YELLOW),
    "extra": ("Only in the photo", palette.PURPLE),
}
BOX_OPACITY, EVIDENCE_OPACITY = 0.22, 0.55


def draw_layout(image: np.ndarray, layout: np.ndarray) -> np.ndarray:
    """Return a copy of the RGB `image` with the box of each `layout` row, colored by kind."""
    colors = [palette.parse_hex_color(color) for color in NODE_COLORS.values()]
    scale = np.divide(get_size(image), LAYOUT_SIZE)
    outlined, filled = image.copy(), image.copy()
    for kind, y, x, h, w in layout[:, :5]:
        start, end = np.rint(scale * [(x - 2, y - 3), (x + w + 2, y + h + 3)]).astype(int).tolist()
        cv2.rectangle(filled, start, end, colors[int(kind)], cv2.FILLED)
        for canvas in (outlined, filled):
            cv2.rectangle(canvas, start, end, colors[int(kind)], 2)
    return cv2.addWeighted(outlined, 1 - BOX_OPACITY, filled, BOX_OPACITY, 0)


def draw_evidence(image: np.ndarray, evidence: MatchEvidence) -> np.ndarray:
    """Return the RGB `image` in gray, tinted by the four maps of `evidence`."""
    canvas = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB).astype(np.float32)
    for name, (_, color) in EVIDENCE_STYLES.items():
        opacity = EVIDENCE_OPACITY * resize_image(getattr(evidence, name).astype(np.float32), get_size(image))
        canvas += opacity[..., None] * (np.array(palette.parse_hex_color(color), np.float32) - canvas)
    return canvas.astype(np.uint8)


def render_legend(colors: dict[str, str]) -> None:
    """Render a color for each name. The names are not escaped, so they must not come from users."""
    entries = (
        f'<span style="white-space:nowrap"><span style="color:{color}">■</span> {name}</span>'
        for name, color in colors.items()
    )
    st.html(f'<div style="display:flex;flex-wrap:wrap;gap:2px 14px;font-size:13px">{"".join(entries)}</div>')
