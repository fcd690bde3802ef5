"""Rendering of training lines: glyph by glyph like metal type or handwriting, or with a font's metrics."""

import itertools
import random
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from paarvai.synth.typeset import Font, RenderedGlyph, compose_glyphs, get_packaged_fonts, render_text
from paarvai.tamil import script
from paarvai.tamil.layout.x_height import estimate_center_and_x_height
from recipes.font_set import (
    HANDWRITING_FONTS,
    LEGACY_FONTS,
    OLD_SHAPES_FONT,
    SLANTED_FONTS,
    FontSet,
    is_font_in,
)
from recipes.line_reader.other_scripts import generate_random_words

X_HEIGHT = 24  # pixels
ROW_COUNT = 84
BASELINE = 54
NUMERAL_HOMOGLYPHS = {"௧": "க", "௨": "உ", "௪": "ச", "௭": "எ", "௮": "அ"}  # printers substituted these


@dataclass(frozen=True)
class GlyphBitmap:
    """`top` is relative to the baseline. Within the x-height band, the foreground spans `left` to `right`."""

    pixels: np.ndarray
    top: int
    left: int
    right: int


PlacedBitmap = tuple[GlyphBitmap, int, int]  # with the x and y of its top left corner


@dataclass(frozen=True)
class LineStyle:
    fonts: tuple[Font, ...]
    latin_font: Font
    latin_scale: float
    slant: float
    has_old_shapes: bool
    has_tailless_ra: bool  # ர is printed as ா
    has_letter_numerals: bool
    missing_pulli_probability: float
    variation_seed: int  # of `_vary_bitmap`; 0 leaves the glyphs unchanged


class LineRenderer:
    """Renders uint8 bitmaps that are `ROW_COUNT` high, with the baseline at row `BASELINE`."""

    def __init__(self, fonts: FontSet) -> None:
        self.fonts, self.font_weights = fonts, fonts.tamil_weights
        self.old_font = next(font for font in fonts.tamil if font.path.stem == OLD_SHAPES_FONT)
        self.handwriting_fonts = [font for font in fonts.tamil if is_font_in(font, HANDWRITING_FONTS)]

    def render_line(self, text: str, is_antique: bool, rng: random.Random) -> np.ndarray:
        """Render glyph by glyph. An antique line has old shapes, little kerning and uneven gaps."""
        style = self._sample_style(is_antique, rng)
        kerning = rng.uniform(0, 0.8) if is_antique else 1
        gap = rng.uniform(0, 0.27)
        space = rng.uniform(0.38, 1.3) if is_antique else rng.uniform(0.28, 0.9)
        if rng.random() < (0.14 if is_antique else 0.04):  # letter-spaced
            gap = rng.uniform(0.3, 1.1)
            space = gap * rng.uniform(0.9, 1.6) + 0.3
        jitter = rng.uniform(0, 0.09) if is_antique else 0.02
        placed_bitmaps, pen_x = [], 0.0
        for letter in script.split_letters(text):
            if letter == " ":
                factor = rng.uniform(2, 4) if rng.random() < 0.05 else rng.uniform(0.85, 1.3)
                pen_x += X_HEIGHT * space * factor
                continue
            if is_antique and letter in "!?;:’”" and rng.random() < 0.5:
                pen_x += X_HEIGHT * rng.uniform(0.1, 0.8)
            elif is_antique and rng.random() < (0.2 if letter[0] in "தறந" else 0.03):  # a wide side bearing
                pen_x += X_HEIGHT * space * rng.uniform(0.1, 0.45)
            if letter[-1] == script.PULLI and rng.random() < style.missing_pulli_probability:
                letter = letter[:-1]
            for bitmap in self._select_bitmaps(letter, style, rng):
                if style.variation_seed:
                    bitmap = _vary_bitmap(bitmap, random.Random(f"{style.variation_seed}{letter}"))
                width = bitmap.pixels.shape[1]
                x, y = pen_x - kerning * bitmap.left, BASELINE + bitmap.top + rng.gauss(0, jitter * 10)
                placed_bitmaps.append((bitmap, round(x), round(y)))
                pen_x = x + width - kerning * (width - bitmap.right)
                pen_x += X_HEIGHT * (gap * (0.6 if letter.isascii() else 1) + rng.gauss(0, jitter))
            if letter in ".‘“":
                pen_x += X_HEIGHT * rng.uniform(0, 0.7 if is_antique and letter != "." else 0.25)
        return _compose_bitmaps(placed_bitmaps)

    def render_digital_line(self, text: str, rng: random.Random) -> np.ndarray:
        """Render with each font's own advances and kerning, as a word processor does."""
        style = self._sample_style(False, rng)
        font = style.fonts[0]
        is_legacy = is_font_in(font, LEGACY_FONTS)
        if font == self.old_font or (is_legacy and not set(text).isdisjoint("ஔஃௌ")):
            font, is_legacy = get_packaged_fonts()[0], False
        tracking = rng.choice((0, 0, 0, rng.uniform(-0.03, 0.07)))
        space = rng.uniform(0.42, 0.75) * rng.choice((1, 1, 1, 1.5, 2.5)) + 4 * max(tracking, 0)
        placed_bitmaps, pen_x = [], 0.0
        for word in text.split():
            for is_tamil, run in itertools.groupby(word, script.has_tamil):
                run_font, scale = (font, 1.0) if is_tamil else (style.latin_font, style.latin_scale)
                size = scale * X_HEIGHT / run_font.measure_x_height()
                line = render_text("".join(run), run_font, size, style.slant, tracking)
                placed_bitmaps.append(
                    (GlyphBitmap(line.bitmap, 0, 0, 0), round(pen_x), BASELINE - line.baseline)
                )
                pen_x += line.bitmap.shape[1] + X_HEIGHT * rng.uniform(0.05, 0.2)
            pen_x += X_HEIGHT * scale * space * rng.uniform(0.85, 1.15)
        return _compose_bitmaps(placed_bitmaps)

    def render_handwritten_line(self, text: str, rng: random.Random) -> np.ndarray:
        """Render with a different shape, size, rotation and offset for every glyph."""
        fonts = rng.choices(self.handwriting_fonts, k=2) + rng.choices(self.fonts.tamil, k=2)
        font_weights = [rng.random() ** 2 for _ in fonts]
        slant, gap, space = rng.choice((0, 0, 0.15, -0.1)), rng.uniform(0.02, 0.35), rng.uniform(0.6, 1.6)
        jitter, seed = rng.uniform(0.04, 0.12), rng.random()
        placed_bitmaps, pen_x, drift = [], 0.0, 0.0
        for letter in script.split_letters(text):
            if letter == " ":
                pen_x += X_HEIGHT * space * rng.uniform(0.8, 1.3)
                continue
            letter_font = random.Random(f"{seed}{letter[0]}").choices(fonts, font_weights)[0]
            style = LineStyle(
                (letter_font,), rng.choice(self.fonts.latin), 1, slant, False, False, False, 0, 0
            )
            for bitmap in self._select_bitmaps(letter, style, rng):
                bitmap = _transform_bitmap(_vary_bitmap(bitmap, rng), jitter, rng)
                drift = 0.7 * drift + rng.gauss(0, jitter * 0.6 * X_HEIGHT)
                x = pen_x - bitmap.left
                placed_bitmaps.append((bitmap, round(x), round(BASELINE + bitmap.top + drift)))
                pen_x = x + bitmap.right + X_HEIGHT * (gap + rng.gauss(0, 0.6 * jitter))
        return _compose_bitmaps(placed_bitmaps)

    def render_foreign_line(self, word_count: int, rng: random.Random) -> np.ndarray:
        """Render words of another script, at the scale that line segmentation would estimate for them."""
        fonts = self.fonts.foreign
        font = rng.choices(fonts, [3 if "Droid" in font.path.name else 1 for font in fonts])[0]
        text = generate_random_words(font, word_count, rng)
        slant, tracking = rng.choice((0, 0, 0, 0.2)), rng.choice((0, 0, 0.05, 0.1))
        pixels = render_text(text, font, 2 * X_HEIGHT, slant, tracking, 0.3 + 2 * tracking).bitmap
        center, x_height = estimate_center_and_x_height(pixels.sum(axis=1))
        scale = X_HEIGHT / max(x_height, X_HEIGHT / 2)
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        top = round(BASELINE - X_HEIGHT / 2 - center * scale)
        return _compose_bitmaps([(GlyphBitmap(pixels, 0, 0, 0), 0, top)])

    def _sample_style(self, is_antique: bool, rng: random.Random) -> LineStyle:
        font, second_font = rng.choices(self.fonts.tamil, self.font_weights, k=2)
        slant = rng.choice((0, 0, 0.15, 0.25) if is_antique else (0, 0, 0, 0, 0, 0.2))
        return LineStyle(
            fonts=(font, font, second_font) if rng.random() < 0.25 else (font,),
            latin_font=rng.choice(self.fonts.latin),
            latin_scale=rng.choice((0.75, 0.87, 1, 1, 1, 1.15)),
            slant=0 if is_font_in(font, SLANTED_FONTS) else slant,
            has_old_shapes=is_antique and rng.random() < 0.9,
            has_tailless_ra=is_antique and rng.random() < 0.7,
            has_letter_numerals=is_antique and rng.random() < 0.4,
            missing_pulli_probability=rng.uniform(0.1, 0.6) if is_antique and rng.random() < 0.03 else 0,
            variation_seed=rng.randrange(1, 10**6) if rng.random() < (0.6 if is_antique else 0.3) else 0,
        )

    def _select_bitmaps(self, letter: str, style: LineStyle, rng: random.Random) -> tuple[GlyphBitmap, ...]:
        font = rng.choice(style.fonts)
        is_legacy = is_font_in(font, LEGACY_FONTS)
        if not script.has_tamil(letter):
            if font.has_glyph(letter) and not letter.isalpha() and style.latin_scale == 1 and not is_legacy:
                return _render_bitmaps(letter, font, style.slant, 1)
            return _render_bitmaps(letter, style.latin_font, 0, style.latin_scale)
        if style.has_letter_numerals:
            letter = NUMERAL_HOMOGLYPHS.get(letter, letter)
        if _has_old_shape(letter):
            if style.has_old_shapes:
                *signs, ligature = _render_bitmaps(letter, self.old_font, rng.choice((style.slant, 0.12)), 1)
                return (
                    *_render_bitmaps(letter, font, style.slant, 1)[: len(signs)],
                    _adapt_ligature(ligature, font, self.old_font, rng),
                )
            if font == self.old_font:
                font = get_packaged_fonts()[0]
        elif is_legacy and (letter in "ஔஃ" or "ௌ" in letter):
            font = self.old_font
        is_tailless = style.has_tailless_ra and letter[0] == "ர" and letter[-1] not in "ுூ"
        return _render_bitmaps(letter, font, style.slant, 1, is_tailless)


@cache
def _has_old_shape(letter: str) -> bool:
    return script.shapes(letter, old=True) != script.shapes(letter)


def _compose_bitmaps(placed_bitmaps: list[PlacedBitmap]) -> np.ndarray:
    start = min(x for _, x, _ in placed_bitmaps) - X_HEIGHT
    end = max(x + bitmap.pixels.shape[1] for bitmap, x, _ in placed_bitmaps) + X_HEIGHT
    line = np.zeros((ROW_COUNT, end - start), np.uint8)
    for bitmap, x, y in placed_bitmaps:
        height, width = bitmap.pixels.shape
        window = line[max(y, 0) : max(y + height, 0), x - start : x - start + width]
        np.maximum(window, bitmap.pixels[max(-y, 0) :][: len(window)], out=window)
    return line


@cache
def _render_bitmaps(
    letter: str, font: Font, slant: float, scale: float, is_tailless: bool = False
) -> tuple[GlyphBitmap, ...]:
    """Return one bitmap for each shape of `letter`. Combining marks stay with their base glyph."""
    line = render_text(letter, font, scale * X_HEIGHT / font.measure_x_height(), slant)
    groups: list[list[RenderedGlyph]] = []
    for glyph in line.glyphs:
        is_mark = glyph.box[3] < line.baseline - 0.7 * X_HEIGHT
        if groups and (is_mark or letter[-1] in script.JOINED_SIGNS):
            groups[-1].append(glyph)
        else:
            groups.append([glyph])
    bitmaps: list[GlyphBitmap] = []
    consonant_index = int(letter[-1] in "ெேைொோௌ")
    for index, group in enumerate(groups):
        pixels, top = compose_glyphs(group).bitmap, min(glyph.box[1] for glyph in group) - line.baseline
        if is_tailless and index == consonant_index:
            pixels = pixels[: 1 - top]
        bitmaps.append(_build_bitmap(pixels, top))
    return tuple(bitmaps)


def _build_bitmap(pixels: np.ndarray, top: int) -> GlyphBitmap:
    band = pixels[max(-X_HEIGHT - top, 0) : max(-top, 0)]
    columns = np.flatnonzero(band.max(axis=0, initial=0) > 100)
    left, right = (columns[0], columns[-1] + 1) if len(columns) else (0, pixels.shape[1])
    return GlyphBitmap(pixels, top, int(left), int(right))


def _adapt_ligature(bitmap: GlyphBitmap, font: Font, source_font: Font, rng: random.Random) -> GlyphBitmap:
    """Give a ligature of `source_font` the weight and width of `font`, and random proportions."""
    (stroke, width), (source_stroke, source_width) = _measure_font(font), _measure_font(source_font)
    pixels, top = np.pad(bitmap.pixels, 3), bitmap.top - 3
    rows = [0, max(-X_HEIGHT - top, 1), min(-top, len(pixels) - 1), len(pixels)]
    heights = np.diff(rows) * (rng.uniform(0.75, 1.25), rng.uniform(0.9, 1.1), rng.uniform(0.6, 1.3))
    new_rows = np.concatenate([[0], heights.cumsum()])
    new_width = round(pixels.shape[1] * width / source_width * rng.uniform(0.85, 1.2))
    y = np.interp(np.arange(round(new_rows[-1])), new_rows, rows)
    new_columns = [0, new_width * rng.uniform(0.4, 0.6), new_width]
    x = np.interp(np.arange(new_width), new_columns, np.linspace(0, pixels.shape[1], 3))
    pixels = cv2.remap(pixels, *np.meshgrid(x.astype(np.float32), y.astype(np.float32)), cv2.INTER_LINEAR)
    if (thickening := round(stroke - source_stroke + rng.uniform(-0.4, 0.4))) > 0:
        kernel_shape = rng.randint(max(thickening - 1, 1), thickening + 1), thickening + 1
        pixels = cv2.dilate(pixels, np.ones(kernel_shape, np.uint8))
    return _build_bitmap(pixels[:, 2:-2], -round(new_rows[2]))


def _vary_bitmap(bitmap: GlyphBitmap, rng: random.Random) -> GlyphBitmap:
    """Vary the width, the horizontal balance, and the length and slant of ascenders and descenders."""
    height, width = bitmap.pixels.shape
    if width < X_HEIGHT / 2 or height < X_HEIGHT / 2:
        return bitmap
    scale = rng.uniform(0.82, 1.18)
    new_width = round(width * scale) + 8
    center = new_width * rng.uniform(0.42, 0.58)
    x = np.interp(np.arange(new_width), [0, center, new_width], [-4 / scale, width / 2, width + 4 / scale])
    rows = np.arange(height, dtype=np.float32)[:, None] + bitmap.top
    ascent, descent = np.maximum(-X_HEIGHT - rows, 0), np.maximum(rows, 0)
    map_x = (x + rng.uniform(-0.3, 0.3) * ascent + rng.uniform(-0.3, 0.3) * descent).astype(np.float32)
    # Metal type has short ascenders and descenders.
    y = rows - bitmap.top - rng.uniform(0, 0.6) * ascent + rng.uniform(0, 0.4) * descent
    pixels = cv2.remap(bitmap.pixels, map_x, y.repeat(new_width, axis=1), cv2.INTER_LINEAR)
    left, _, width, _ = cv2.boundingRect(pixels)
    return _build_bitmap(pixels[:, left : left + width], bitmap.top) if width else bitmap


def _transform_bitmap(bitmap: GlyphBitmap, sigma: float, rng: random.Random) -> GlyphBitmap:
    """Apply a random linear map, whose entries deviate from the identity by `sigma`, about the center."""
    padding = X_HEIGHT // 2
    pixels, top = cv2.copyMakeBorder(bitmap.pixels, *[padding] * 4, cv2.BORDER_CONSTANT), bitmap.top - padding
    linear = np.eye(2) + np.array(
        [[rng.gauss(0, sigma * factor) for factor in row] for row in ((1, 1), (0.5, 1))]
    )
    center = np.array([pixels.shape[1] / 2, -top - X_HEIGHT / 2])
    pixels = cv2.warpAffine(pixels, np.column_stack([linear, center - linear @ center]), pixels.shape[::-1])
    left, _, width, _ = cv2.boundingRect(pixels)
    return _build_bitmap(pixels[:, left : left + width], top) if width else bitmap


@cache
def _measure_font(font: Font) -> tuple[float, int]:
    """Return the stroke width (2 × area / perimeter) and the width of a sample word, in pixels."""
    pixels = render_text("னலளற", font, X_HEIGHT / font.measure_x_height()).bitmap.astype(float)
    return 2 * pixels.sum() / np.hypot(*np.gradient(np.pad(pixels, 1))).sum(), pixels.shape[1]
