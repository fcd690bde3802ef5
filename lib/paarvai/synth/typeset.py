"""Shaping and rasterization of one line of text with HarfBuzz, with the box of every glyph."""

import itertools
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import fontpkg
import numpy as np
import uharfbuzz

from paarvai.core.ocr_result import PixelBox


@dataclass(frozen=True)
class Font:
    """A font file. `weight` and `width` set the axes of a variable font; other fonts ignore them."""

    path: Path
    weight: float = 400
    width: float = 100

    def has_glyph(self, character: str) -> bool:
        return bool(_open_font(self).get_nominal_glyph(ord(character)))

    def measure_x_height(self) -> float:
        """Return the height of ப (or else of x) in ems. It differs widely between fonts."""
        shaper = _open_font(self)
        glyph_id = shaper.get_nominal_glyph(ord("ப" if self.has_glyph("ப") else "x"))
        return -shaper.get_glyph_extents(glyph_id).height / shaper.face.upem


@dataclass(frozen=True)
class RenderedGlyph:
    """One glyph of the cluster `text[start:end]`. `glyph_id` is its index in the font."""

    box: PixelBox
    bitmap: np.ndarray
    start: int
    end: int
    glyph_id: int


@dataclass(frozen=True)
class RenderedLine:
    """`bitmap` is uint8 coverage, cropped to `glyphs`, which are in visual order. `baseline` is a row."""

    bitmap: np.ndarray
    baseline: int
    glyphs: tuple[RenderedGlyph, ...]


@cache
def get_packaged_fonts() -> tuple[Font, Font]:
    """Return Noto Sans Tamil and Catamaran. Both also have Latin letters."""
    return Font(fontpkg.path("Noto Sans Tamil")), Font(fontpkg.path("Catamaran"))


def list_fonts(directory: Path) -> list[Font]:
    """Return the TrueType and OpenType fonts in `directory`, sorted by name."""
    return [Font(path) for path in sorted(directory.iterdir()) if path.suffix.lower() in (".ttf", ".otf")]


def render_text(
    text: str,
    font: Font | None = None,
    size: float = 40,
    slant: float = 0.0,
    tracking: float = 0.0,
    word_space: float | None = None,
    stretch: float = 1.0,
) -> RenderedLine:
    """Render one line.

    Args:
        text: In logical order.
        font: Noto Sans Tamil is the default, and the fallback for missing glyphs.
        size: Pixels per em.
        slant: Horizontal shear: the rightward shift per unit of height.
        tracking: Extra advance after each glyph, in ems.
        word_space: The advance of a space in ems, or None for the font's own.
        stretch: Horizontal scale of the glyphs.
    """
    fallback_font = get_packaged_fonts()[0]
    main_font = font or fallback_font
    glyphs, pen_x, start = [], 0.0, 0
    runs = itertools.groupby(text, lambda letter: main_font if main_font.has_glyph(letter) else fallback_font)
    for run_font, run in runs:
        end = start + len(list(run))
        shaper = _open_font(run_font)
        scale = size / shaper.face.upem
        if run_font != main_font and main_font.has_glyph("ப"):
            scale *= main_font.measure_x_height() / fallback_font.measure_x_height()
        buffer = uharfbuzz.Buffer()
        buffer.add_codepoints([ord(letter) for letter in text[start:end]])
        buffer.guess_segment_properties()
        if any("\u0b80" <= letter <= "\u0bff" for letter in text[start:end]):
            buffer.script = "Taml"  # HarfBuzz infers the script from the first letter, which may be Latin
        uharfbuzz.shape(shaper, buffer)
        cluster_starts = sorted({start + info.cluster for info in buffer.glyph_infos})
        cluster_ends = dict(itertools.pairwise([*cluster_starts, end]))
        for info, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            cluster = start + info.cluster
            advance = position.x_advance * scale * stretch
            if text[cluster] == " " and word_space is not None:
                advance = word_space * size
            # A combining mark has no advance, and tracking must not move it off its base glyph.
            x = pen_x + position.x_offset * scale * stretch - (0 if position.x_advance else tracking * size)
            y = position.y_offset * scale
            transform = (scale * stretch, 0, scale * slant, -scale, x + slant * y, -y)
            box, bitmap = _rasterize_glyph(shaper, info.codepoint, transform)
            if bitmap.size:
                glyphs.append(RenderedGlyph(box, bitmap, cluster, cluster_ends[cluster], info.codepoint))
            pen_x += advance + (tracking * size if position.x_advance else 0)
        start = end
    return compose_glyphs(glyphs)


def compose_glyphs(glyphs: list[RenderedGlyph]) -> RenderedLine:
    """Combine `glyphs`, whose boxes have y = 0 at the baseline, into one bitmap."""
    if not glyphs:
        return RenderedLine(np.zeros((1, 1), np.uint8), 0, ())
    boxes = np.array([glyph.box for glyph in glyphs])
    origin_x, origin_y = boxes[:, :2].min(axis=0).tolist()
    boxes -= (origin_x, origin_y, origin_x, origin_y)
    bitmap = np.zeros((boxes[:, 3].max(), boxes[:, 2].max()), np.uint8)
    translated_glyphs = []
    for glyph, (left, top, right, bottom) in zip(glyphs, boxes.tolist(), strict=True):
        np.maximum(bitmap[top:bottom, left:right], glyph.bitmap, out=bitmap[top:bottom, left:right])
        translated_glyphs.append(replace(glyph, box=(left, top, right, bottom)))
    return RenderedLine(bitmap, -origin_y, tuple(translated_glyphs))


@cache
def _open_font(font: Font) -> uharfbuzz.Font:
    shaper = uharfbuzz.Font(uharfbuzz.Face(uharfbuzz.Blob.from_file_path(font.path)))
    shaper.set_variations({"wght": font.weight, "wdth": font.width})
    return shaper


def _rasterize_glyph(
    shaper: uharfbuzz.Font, glyph_id: int, transform: tuple[float, ...]
) -> tuple[PixelBox, np.ndarray]:
    rasterizer = uharfbuzz.RasterDraw()
    rasterizer.transform = transform
    rasterizer.draw_glyph(shaper, glyph_id)
    image = rasterizer.render()
    left, top, width, height, stride = image.extents
    bitmap = np.frombuffer(image.buffer, np.uint8).reshape(height, stride)[:, :width]
    return (left, top, left + width, top + height), bitmap
