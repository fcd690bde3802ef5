"""Glyphs rendered from fonts, with simulated print degradation or handwriting."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from paarvai.synth.degradation import Degradation, apply_degradation, apply_elastic_warp
from paarvai.synth.typeset import Font, get_packaged_fonts, list_fonts, render_text
from paarvai.tamil import script
from paarvai.tamil.paper.augmentation import augment_glyph
from paarvai.tamil.paper.glyph_extraction import crop_to_foreground

X_HEIGHT = 26  # pixels
OLD_FONTS = ("Lohit-Tamil-Classical", "karla-tamil")
SLANTED = ("Slanted", "Times", "Comic", "Maduram", "kavivanar")
# Typefaces based on metal type are sampled more often than display typefaces.
FONT_WEIGHTS = {"NotoSerif": 1.5, "FreeSerif": 3, "TAMu": 2, "TSCu_Times": 3, "Lohit": 1.5, "coiny": 0.3}
FORMS = {"'": "'‘’’", '"': '"“”', "-": "--–—"}


@dataclass(frozen=True)
class GlyphSample:
    """`top` and `bottom` are in x-heights above the baseline."""

    bitmap: np.ndarray
    top: float
    bottom: float
    family: str


class GlyphGenerator:
    """Samples the packaged fonts and `train` and `latin` in `font_directory`, never `unseen`."""

    def __init__(self, font_directory: Path, rng: np.random.Generator) -> None:
        noto, catamaran = (font.path for font in get_packaged_fonts())
        modern = [Font(noto), Font(noto, 700), Font(noto, 300, 75), Font(catamaran), Font(catamaran, 700)]
        self.tamil, self.rng = [*list_fonts(font_directory / "train"), *modern], rng
        self.latin = [*list_fonts(font_directory / "latin"), *modern]
        self.old = [font for font in self.tamil if font.path.name.startswith(OLD_FONTS)]
        weights = [
            next((weight for name, weight in FONT_WEIGHTS.items() if name in font.path.name), 1)
            for font in self.tamil
        ]
        self.font_probabilities = np.divide(weights, sum(weights))

    def generate_sample(
        self, text: str, handwritten: bool = False, severity_range: tuple[float, float] = (0, 1)
    ) -> GlyphSample:
        """Render `text` in a random font, as handwriting or as print with a degradation from
        `severity_range`.
        """
        rng, font = self.rng, self._sample_font(text)
        slant = 0.0 if any(name in font.path.name for name in SLANTED) else rng.choice((0, 0, 0, 0.14, 0.27))
        bitmap, baseline = _render_glyph(
            rng.choice(list(FORMS[text])) if text in FORMS else text, font, slant
        )
        if text in ("ர்", "ரி", "ரீ") and rng.random() < 0.4:  # old type draws ர as it draws ா
            bitmap = bitmap[: baseline + 1]
        if not text.isascii():
            bitmap, baseline = self._vary_proportions(bitmap, baseline)
        top, bottom = baseline / X_HEIGHT, (baseline - len(bitmap)) / X_HEIGHT
        if font in self.old and text in script.OLD_SHAPES:
            bitmap = self._vary_ligature(bitmap)
        bitmap = (
            self._simulate_handwriting(bitmap)
            if handwritten
            else self._simulate_print(bitmap, rng.uniform(*severity_range))
        )
        if not bitmap.size:
            return self.generate_sample(text, handwritten, severity_range)
        return GlyphSample(bitmap, top, bottom, font.path.stem.lower()[:6])

    def _sample_font(self, text: str) -> Font:
        if text.isascii():
            # Latin fonts are usable because their x-height is about the height of ப.
            fonts = [*self.latin, *(font for font in self.tamil if "TAMu" not in font.path.name)]
            return fonts[self.rng.integers(len(fonts))]
        if text in script.OLD_SHAPES and self.rng.random() < 0.75:
            return self.old[0 if self.rng.random() < 0.5 else self.rng.integers(len(self.old))]
        font = self.tamil[self.rng.choice(len(self.tamil), p=self.font_probabilities)]
        lacks_glyph = "TAMu" in font.path.name and set(text) & set("ஔஃௌ")
        return self._sample_font(text) if lacks_glyph else font

    def _vary_proportions(self, bitmap: np.ndarray, baseline: int) -> tuple[np.ndarray, int]:
        """Rescale the ascender and descender zones, in which typefaces differ most; return (bitmap,
        baseline).
        """
        rows = np.clip([0, baseline - X_HEIGHT, baseline, len(bitmap)], 0, len(bitmap))
        heights = np.diff(rows) * (self.rng.uniform(0.75, 1.15), 1, self.rng.uniform(0.5, 1.15))
        new_rows = np.r_[0, heights.cumsum()]
        y = np.interp(np.arange(round(new_rows[-1])), new_rows, rows)
        grid = np.meshgrid(np.arange(bitmap.shape[1], dtype=np.float32), y.astype(np.float32))
        return cv2.remap(bitmap, *grid, cv2.INTER_LINEAR), round(new_rows[2] + baseline - rows[2])

    def _vary_ligature(self, bitmap: np.ndarray) -> np.ndarray:
        """Vary the weight and proportions of a pre-reform ligature, which only two font families have."""
        bitmap = np.pad(cv2.resize(bitmap, None, fx=self.rng.uniform(0.75, 1.15), fy=1), 6)
        bitmap = cv2.dilate(bitmap, np.ones(self.rng.integers(1, 4, 2), np.uint8))
        return apply_elastic_warp(bitmap, 1.6, 0.8 * X_HEIGHT, self.rng)

    def _simulate_print(self, bitmap: np.ndarray, severity: float) -> np.ndarray:
        rng = self.rng
        bitmap = apply_elastic_warp(np.pad(bitmap, 6), rng.uniform(0, 1.1), 0.7 * X_HEIGHT, rng)
        bitmap = apply_degradation(
            bitmap, X_HEIGHT, replace(Degradation.sample(rng, severity), speck_density=0), rng
        )
        scale = rng.uniform(0.55, 1)
        bitmap = cv2.resize(
            bitmap, None, fx=scale * rng.uniform(0.87, 1.15), fy=scale, interpolation=cv2.INTER_AREA
        )
        # A soft threshold and a tight crop, as for glyphs segmented from a page.
        soft = cv2.addWeighted(bitmap, 1.6, bitmap, 0, -1.6 * rng.uniform(85, 135) + 128)
        left, top, width, height = cv2.boundingRect((soft > 127).view(np.uint8))
        return soft[top : top + height, left : left + width]

    def _simulate_handwriting(self, bitmap: np.ndarray) -> np.ndarray:
        """Redraw the glyph's skeleton with a constant stroke width, and augment it."""
        upscaled = cv2.resize(np.pad(bitmap, 4), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        distances = cv2.distanceTransform((upscaled > 127).view(np.uint8), cv2.DIST_L2, 3)
        skeleton = (distances > 0) & (distances >= 0.62 * cv2.dilate(distances, np.ones((5, 5), np.uint8)))
        pen_width = int(self.rng.integers(1, 5))
        traced = cv2.dilate(skeleton.view(np.uint8) * 255, np.ones((pen_width, pen_width), np.uint8))
        return augment_glyph(crop_to_foreground(traced), self.rng, self.rng.uniform(0.6, 1.2))


@cache
def _render_glyph(text: str, font: Font, slant: float) -> tuple[np.ndarray, int]:
    """Return (bitmap, baseline row). A vowel sign is rendered beside ப and extracted."""
    is_sign = text in (*script.LEFT_SIGNS, *script.RIGHT_SIGNS)
    line = render_text("ப" + text if is_sign else text, font, X_HEIGHT / font.measure_x_height(), slant)
    if not is_sign:
        return line.bitmap, line.baseline
    sign = line.glyphs[0 if text in script.LEFT_SIGNS else -1]
    return sign.bitmap, line.baseline - sign.box[1]
