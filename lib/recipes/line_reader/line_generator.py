"""Synthetic training lines: rendered, distorted, degraded, scanned, and cropped as line segmentation does."""

import random
from collections.abc import Sequence

import cv2
import numpy as np

from paarvai.core.ocr_result import UNREADABLE
from paarvai.synth.degradation import (
    Degradation,
    apply_degradation,
    apply_elastic_warp,
    generate_smooth_noise,
    simulate_sensor,
)
from paarvai.tamil import script
from paarvai.tamil.auto import alphabet
from paarvai.tamil.layout.x_height import estimate_center_and_x_height
from recipes.line_reader.line_renderer import BASELINE, ROW_COUNT, X_HEIGHT, LineRenderer
from recipes.line_reader.non_text import generate_dirt, generate_ornament
from recipes.line_reader.text_generator import generate_line_text, sample_key

STYLE_WEIGHTS = {"antique": 50, "modern": 10, "digital": 18, "display": 11, "handwritten": 11}
CONTENT_WEIGHTS = {"text": 88, "foreign": 6, "dirt": 4, "ornament": 2}


class LineGenerator:
    """A seeded stream of line images. `words` is a corpus in its original order."""

    def __init__(self, renderer: LineRenderer, words: Sequence[str], seed: int) -> None:
        self.renderer, self.words = renderer, words
        self.random, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.neighbor = renderer.render_line(" ".join(words[:6]), False, self.random)

    def generate_line(self) -> tuple[np.ndarray, str]:
        """Return a line image and its text: "" for non-text, and `UNREADABLE` per word of another script."""
        draw = self.random.random
        style = sample_key(self.random, STYLE_WEIGHTS)
        clean, text = self._render_content(style)
        center, x_height = estimate_center_and_x_height(clean.sum(axis=1))
        bitmap = clean
        if style == "display":
            bitmap = self._apply_display_effects(bitmap)
        elif style == "antique" or draw() < (0.6 if style == "modern" else 0.35):
            severity = draw() ** 0.6 if style == "antique" else draw() * 0.5
            bitmap = apply_degradation(bitmap, X_HEIGHT, Degradation.sample(self.rng, severity), self.rng)
        bitmap = self._add_artifacts(bitmap, ruling_probability=0.4 if style == "handwritten" else 0.04)
        if text and draw() < 0.08:  # dirt in the margin that was assigned to the line
            bitmap = np.hstack([generate_dirt(self.random, self.rng), bitmap][:: self.random.choice((1, -1))])
        if len(text) > 12:
            self.neighbor = clean
        x_height = float(np.clip(x_height, 0.7 * X_HEIGHT, 1.5 * X_HEIGHT))
        is_irregular = style in ("display", "handwritten")
        return self._simulate_scan(bitmap, center, x_height, 0.2 if is_irregular else 0.11), text

    def _render_content(self, style: str) -> tuple[np.ndarray, str]:
        content = sample_key(self.random, CONTENT_WEIGHTS)
        if content in ("dirt", "ornament"):
            return (generate_dirt if content == "dirt" else generate_ornament)(self.random, self.rng), ""
        is_short = content == "foreign" or self.random.random() < 0.15
        length = self.random.randint(1, 8) if is_short else self.random.randint(14, 36)
        text = generate_line_text(self.random, self.words, length)
        if style == "handwritten":
            bitmap = self._trace_with_pen(self.renderer.render_handwritten_line(text, self.random))
        elif style in ("digital", "display") or (not script.has_tamil(text) and self.random.random() < 0.6):
            bitmap = self.renderer.render_digital_line(text, self.random)
        else:
            bitmap = self.renderer.render_line(text, style == "antique", self.random)
        if content == "foreign":
            word_count = self.random.choice((1, 1, 2, 3))
            foreign_bitmap = self.renderer.render_foreign_line(word_count, self.random)
            parts = [(foreign_bitmap, " ".join(UNREADABLE * word_count))]
            if self.random.random() < 0.3:
                parts.insert(self.random.randint(0, 1), (bitmap[:, X_HEIGHT // 2 : -X_HEIGHT // 2], text))
            bitmap, text = np.hstack([part[0] for part in parts]), " ".join(part[1] for part in parts)
        return self._distort_geometry(bitmap, style), text

    def _trace_with_pen(self, bitmap: np.ndarray) -> np.ndarray:
        """Replace the strokes by their approximate medial axis, drawn with a round pen."""
        enlarged = cv2.resize(bitmap, None, fx=2, fy=2)
        distance = cv2.distanceTransform((enlarged > 90).view(np.uint8), cv2.DIST_L2, 3)
        axis = (distance > 0) & (distance >= 0.62 * cv2.dilate(distance, np.ones((5, 5), np.uint8)))
        pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (self.random.randint(1, 5),) * 2)
        traced = cv2.dilate(axis.view(np.uint8) * 255, pen)
        return cv2.resize(traced, bitmap.shape[::-1], interpolation=cv2.INTER_AREA)

    def _distort_geometry(self, bitmap: np.ndarray, style: str) -> np.ndarray:
        """Vary ascender and descender lengths, slant, baseline curvature and perspective; then warp."""
        uniform = self.random.uniform
        top, center = BASELINE - X_HEIGHT, BASELINE - X_HEIGHT / 2
        rows, columns = (np.arange(length, dtype=np.float32) for length in bitmap.shape)
        source_top = top - top * uniform(0.8, 1.7 if style == "antique" else 1.3)
        source_rows = [source_top, top, center, BASELINE, BASELINE + top * uniform(0.8, 1.5)]
        source_y = np.interp(rows, [0, top, center + uniform(-2.5, 2.5), BASELINE, ROW_COUNT], source_rows)
        y: np.ndarray = source_y.astype(np.float32)[:, None]
        shear, waviness = uniform(-0.07, 0.1), uniform(0, 0.07)
        if style in ("display", "handwritten"):
            y = center + (y - center) * (1 + uniform(-0.35, 0.35) * (columns / len(columns) - 0.5))
            shear, waviness = uniform(-0.25, 0.25), uniform(0, 0.15)
        wave = generate_smooth_noise((1, len(columns)), 8 * X_HEIGHT, self.rng) * waviness * X_HEIGHT
        bitmap = cv2.remap(bitmap, columns + shear * (rows[:, None] - center), y + wave, cv2.INTER_LINEAR)
        amplitude = {"antique": uniform(0, 0.065), "handwritten": uniform(0.04, 0.1)}.get(
            style, uniform(0, 0.04)
        )
        return apply_elastic_warp(bitmap, amplitude * X_HEIGHT, uniform(0.5, 1) * X_HEIGHT, self.rng)

    def _apply_display_effects(self, bitmap: np.ndarray) -> np.ndarray:
        """Embolden, outline or shadow the text, and put it on a textured background."""
        draw, uniform, randint = self.random.random, self.random.uniform, self.random.randint
        if draw() < 0.5:
            bitmap = cv2.dilate(bitmap, np.ones((randint(1, 3), randint(1, 3)), np.uint8))
        if draw() < 0.25:
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (self.random.choice((3, 5, 5, 7)),) * 2)
            bitmap = cv2.addWeighted(cv2.dilate(bitmap, disc), 1, bitmap, -uniform(0.5, 1), 0)
        elif draw() < 0.3:
            shadow = cv2.blur(np.roll(bitmap, (randint(-3, 4), randint(-4, 4)), (0, 1)), (3, 3))
            bitmap = np.maximum(bitmap, cv2.convertScaleAbs(shadow, alpha=uniform(0.2, 0.7)))
        if draw() < 0.5:
            texture = generate_smooth_noise(bitmap.shape, uniform(2, 2 * X_HEIGHT), self.rng)
            bitmap = np.maximum(bitmap, (uniform(10, 45) * texture).clip(0, 120).astype(np.uint8))
        return cv2.GaussianBlur(bitmap, (0, 0), uniform(0.3, 1.5))

    def _add_artifacts(self, bitmap: np.ndarray, ruling_probability: float) -> np.ndarray:
        draw, uniform, randint = self.random.random, self.random.uniform, self.random.randint
        width = bitmap.shape[1]
        neighbor = np.tile(self.neighbor, (1, width // self.neighbor.shape[1] + 1))[:, :width]
        bitmap = bitmap.copy()
        if draw() < 0.2:  # ascenders or descenders of an adjacent line
            pitch = round(uniform(2.05, 2.7) * X_HEIGHT)
            target, source = (slice(pitch, None), slice(None, -pitch))[:: self.random.choice((1, -1))]
            bitmap[target] = np.maximum(bitmap[target], neighbor[source])
        if draw() < 0.25:  # fading
            noise = generate_smooth_noise(bitmap.shape, uniform(0.3, 3) * X_HEIGHT, self.rng)
            bitmap = (bitmap * (1 - uniform(0.1, 0.3) * np.abs(noise)).clip(0.3, 1)).astype(np.uint8)
        if draw() < 0.15:  # show-through
            verso = cv2.blur(np.roll(neighbor[:, ::-1], randint(-X_HEIGHT, X_HEIGHT), 0), (4, 4))
            bitmap = np.maximum(bitmap, cv2.convertScaleAbs(verso, alpha=uniform(0.1, 0.4)))
        if draw() < 0.15:  # creases, tears, pen strokes and stamp borders
            strokes = np.zeros_like(bitmap)
            for _ in range(randint(1, 3)):
                x, radius = randint(0, width), self.random.choice((X_HEIGHT // 2, 2 * X_HEIGHT, 6 * X_HEIGHT))
                cv2.line(
                    strokes,
                    (x, 0),
                    (x + randint(-radius, radius), ROW_COUNT),
                    randint(60, 255),
                    randint(1, 4),
                )
            strokes = apply_elastic_warp(strokes, 1.5, X_HEIGHT, self.rng)
            bitmap = np.maximum(bitmap, strokes) if draw() < 0.75 else cv2.subtract(bitmap, strokes)
        if draw() < 0.3:  # background that normalization did not remove
            haze = uniform(5, 25) * (
                1 + 0.5 * generate_smooth_noise(bitmap.shape, uniform(2, X_HEIGHT), self.rng)
            )
            bitmap = np.maximum(bitmap, haze.clip(0).astype(np.uint8))
        if draw() < ruling_probability:  # ruled paper, table rules and underlines
            rules, row = np.zeros_like(bitmap), BASELINE + randint(-4, 16)
            left, level, tilt = (
                self.random.choice((0, randint(0, width // 2))),
                randint(70, 255),
                randint(-4, 4),
            )
            for y in (row, row - randint(2 * X_HEIGHT, 3 * X_HEIGHT)):
                cv2.line(rules, (left, y), (width, y + tilt), level, randint(1, 2))
            bitmap = np.maximum(bitmap, rules)
        if draw() < 0.03:  # the image border cuts off the ascenders
            bitmap[: BASELINE - X_HEIGHT - randint(0, 8)] = 0
        return bitmap

    def _simulate_scan(
        self, bitmap: np.ndarray, center_y: float, x_height: float, aspect_sigma: float
    ) -> np.ndarray:
        """Crop about `center_y`, with errors in position and scale, and resample to the network's input."""
        draw, uniform, gauss = self.random.random, self.random.uniform, self.random.gauss
        x_height *= np.exp(gauss(0, 0.55 * aspect_sigma))
        crop_height = round(x_height * alphabet.LINE_IMAGE_HEIGHT / alphabet.X_HEIGHT)
        stretch = np.exp(np.clip(gauss(-0.02, aspect_sigma), -0.4, 0.4))
        width = max(round(bitmap.shape[1] * alphabet.X_HEIGHT / x_height * stretch), 16)
        center = (bitmap.shape[1] - 1) / 2, center_y - 0.5 + gauss(0, 0.06 * x_height)
        bitmap = cv2.getRectSubPix(bitmap, (bitmap.shape[1], crop_height), center)
        if draw() < 0.3:  # low resolution: an x-height of 7 to 15 pixels
            scale = uniform(7, 15) / X_HEIGHT
            gray = cv2.resize(bitmap, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            gray = cv2.convertScaleAbs(gray, alpha=0.75, beta=30)
            blur, noise, quality = uniform(0.2, 2.3 * scale), uniform(0, 14), self.random.randint(25, 90)
            bitmap = cv2.subtract(simulate_sensor(gray, self.rng, blur, noise, quality), int(uniform(28, 43)))
        elif draw() < 0.15:  # bilevel
            bitmap = cv2.threshold(bitmap, uniform(0.3, 0.55) * bitmap.max(), 255, cv2.THRESH_BINARY)[1]
        else:
            bitmap = simulate_sensor(bitmap, self.rng, uniform(0.3, 1.3))
        interpolation = cv2.INTER_AREA if len(bitmap) > alphabet.LINE_IMAGE_HEIGHT else cv2.INTER_LINEAR
        line_image = cv2.resize(bitmap, (width, alphabet.LINE_IMAGE_HEIGHT), interpolation=interpolation)
        return simulate_sensor(line_image, self.rng, noise=uniform(0, 9) if draw() < 0.4 else 0)
