"""Rendering blocks of random text, with the box of every word, line and paragraph."""

import string
import unicodedata
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from paarvai.core.shapes import Box

RENDER_SIZE = 48  # pixels per em
BASELINE, WORD_HEIGHT = 64, 96  # rows of a rendered word
FONT_GROUP_WEIGHTS = {"latin": 0.33, "display": 0.27, "handwriting": 0.2, "train": 0.08, "foreign": 0.12}
CJK_PROBABILITY = 0.5  # within the group "foreign"
LETTERS = "eeeeeeetttttaaaaaooooiiiinnnnsssshhhrrrdddllluuccmmwffggyppbvkjxqz"
WORD_MARGIN, LINE_MARGIN = 0.09, 0.13  # ems around the foreground
MAX_LINE_OVERLAP = 1.2  # a line's box is at most this many times the line pitch in height


@dataclass(frozen=True)
class Style:
    """Distances are in ems, except `size`, which is pixels per em."""

    font: Path
    size: float
    case: str
    tracking: float
    word_space: float
    line_pitch: float
    stretch: float
    slant: float
    jitter: float  # the standard deviation of each word's baseline
    weight: int  # pixels of dilation at RENDER_SIZE; negative erodes

    @classmethod
    def sample(cls, fonts: Path, size: float, uppercase_probability: float, rng: np.random.Generator) -> Self:
        group = str(rng.choice(list(FONT_GROUP_WEIGHTS), p=list(FONT_GROUP_WEIGHTS.values())))
        files = _list_fonts(fonts / group)
        is_cjk, is_handwriting = group == "foreign" and rng.random() < CJK_PROBABILITY, group == "handwriting"
        font = max(files, key=lambda file: file.stat().st_size) if is_cjk else files[rng.integers(len(files))]
        is_upper = not is_handwriting and rng.random() < uppercase_probability
        tracking = rng.uniform(0, 0.3) if not is_handwriting and rng.random() < 0.15 else rng.normal(0, 0.02)
        return cls(
            font,
            size,
            "upper" if is_upper else "mixed",
            tracking,
            rng.uniform(0.25, 0.7) + 1.5 * max(tracking, 0),
            rng.uniform(0.85, 1.25) if rng.random() < 0.55 else rng.uniform(1.2, 2),
            np.exp(rng.normal(0, 0.17)),
            rng.normal(0.1, 0.2) if rng.random() < (0.6 if is_handwriting else 0.1) else 0,
            rng.uniform(0, 0.06) if is_handwriting else 0,
            int(rng.choice([-1, 0, 1, 2], p=[0.06, 0.6, 0.22, 0.12])),
        )


@dataclass
class TextBlock:
    """`alpha` is (height, width) uint8. `boxes` maps each granularity to its instances."""

    alpha: np.ndarray
    boxes: dict[str, list[Box]] = field(default_factory=lambda: {"word": [], "line": [], "paragraph": []})

    def write_line(
        self, style: Style, left: float, right: float, baseline: float, align: float, rng: np.random.Generator
    ) -> Box | None:
        """Write as many words as fit from `left` to `right`. `align` is from 0 (left) to 1 (right)."""
        words, width = [], -style.word_space * style.size
        for _ in range(40):
            word = _render_word(style, int(rng.integers(60)))
            space = style.word_space * style.size * np.exp(rng.normal(0, 0.05 + 3 * style.jitter))
            if width + space + word.shape[1] <= right - left:
                words.append((max(0, width + space), word))
                width = words[-1][0] + word.shape[1]
            elif words and rng.random() < 0.5:
                break
        boxes = []
        for offset, word in words:
            x = round(left + align * (right - left - width) + offset)
            y = round(baseline + style.size * (rng.normal(0, style.jitter) - BASELINE / RENDER_SIZE))
            column, row, word_width, word_height = cv2.boundingRect((word > 60).view(np.uint8))
            if word_height and paste_maximum(self.alpha, word, x, y):
                boxes.append((x + column, y + row, x + column + word_width, y + row + word_height))
        if not boxes:
            return None
        middle, half = baseline - 0.3 * style.size, MAX_LINE_OVERLAP * style.line_pitch * style.size / 2

        def pad_box(box: Box, margin: float) -> Box:
            margin = margin * style.size + 0.3
            top, bottom = min(box[1], middle - 0.2 * style.size) - margin, max(box[3], baseline) + margin
            return box[0] - margin, max(top, middle - half), box[2] + margin, min(bottom, middle + half)

        self.boxes["word"] += [pad_box(box, WORD_MARGIN) for box in boxes]
        self.boxes["line"].append(pad_box(enclose_boxes(boxes), LINE_MARGIN))
        return self.boxes["line"][-1]

    def write_paragraph(
        self, style: Style, box: Box, align: float, raggedness: float, rng: np.random.Generator
    ) -> None:
        """Fill `box` with lines, each shortened by up to the fraction `raggedness`."""
        left, top, right, bottom = box
        lines = []
        for baseline in np.arange(top + style.size, bottom + 1, style.line_pitch * style.size):
            slack = (right - left) * rng.uniform(0, raggedness)
            start, end = left + align * slack, right - (1 - align) * slack
            if line := self.write_line(style, start, end, baseline, align, rng):
                lines.append(line)
        if lines:
            self.boxes["paragraph"].append(enclose_boxes(lines))


def enclose_boxes(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def paste_maximum(canvas: np.ndarray, patch: np.ndarray, x: int, y: int) -> bool:
    """Lighten `canvas` by `patch`, whose top left corner is at (x, y). Return whether they overlap."""
    patch = patch[max(0, -y) :, max(0, -x) :]
    window = canvas[max(0, y) :, max(0, x) :][: patch.shape[0], : patch.shape[1]]
    np.maximum(window, patch[: window.shape[0], : window.shape[1]], out=window)
    return bool(window.size)


@lru_cache(maxsize=512)
def _render_word(style: Style, index: int) -> np.ndarray:
    """Return word `index` of the style's random vocabulary, as an alpha map with a fixed baseline."""
    rng = np.random.default_rng([index, int(style.size * 1e6)])
    canvas, pen = np.zeros((WORD_HEIGHT, 24 * RENDER_SIZE), np.uint8), float(RENDER_SIZE)
    for character in _sample_word(style, rng):
        glyph, advance = _render_glyph(style.font, character)
        paste_maximum(canvas, glyph, round(pen) - RENDER_SIZE // 2, round(rng.normal(0, 20 * style.jitter)))
        pen += advance + style.tracking * RENDER_SIZE
    canvas = canvas[:, : round(pen) + RENDER_SIZE]
    if style.weight:
        morph = cv2.dilate if style.weight > 0 else cv2.erode
        changed = morph(canvas, np.ones((abs(style.weight) + 1,) * 2, np.uint8))
        canvas = np.maximum(changed, canvas // 2)
    if style.slant:
        shear = np.array([[1, -style.slant, style.slant * BASELINE], [0, 1, 0]], np.float32)
        canvas = cv2.warpAffine(canvas, shear, canvas.shape[::-1])
    left, _, width, _ = cv2.boundingRect(canvas)
    scale = style.size / RENDER_SIZE
    size = max(1, round(width * scale * style.stretch)), max(1, round(WORD_HEIGHT * scale))
    interpolation = cv2.INTER_AREA if scale < 0.7 else cv2.INTER_LINEAR
    return cv2.resize(canvas[:, left : left + max(1, width)], size, interpolation=interpolation)


def _sample_word(style: Style, rng: np.random.Generator) -> str:
    alphabet, kind = _get_alphabet(style.font), rng.random()
    length = int(rng.choice([1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 8, 9, 11]))
    if alphabet == LETTERS and kind < 0.2:
        alphabet = string.digits * 3 + (".,-/:$" if kind < 0.13 and length > 3 else string.ascii_uppercase)
    word = "".join(alphabet[index] for index in rng.integers(len(alphabet), size=length))
    if alphabet == LETTERS:
        word = word.upper() if style.case == "upper" else word.title() if rng.random() < 0.25 else word
        word += str(rng.choice(list(".,,:;)"))) if rng.random() < 0.12 else ""
    return word


@cache
def _render_glyph(font: Path, character: str) -> tuple[np.ndarray, float]:
    opened = _open_font(font)
    image = Image.new("L", (3 * RENDER_SIZE, WORD_HEIGHT))
    ImageDraw.Draw(image).text((RENDER_SIZE // 2, BASELINE), character, 255, opened, "ls")
    return np.asarray(image), opened.getlength(character)


@cache
def _open_font(font: Path) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font, RENDER_SIZE, layout_engine=ImageFont.Layout.BASIC)


@cache
def _get_alphabet(font: Path) -> str:
    """Return `LETTERS` for a Latin font, and otherwise up to 400 of the font's caseless letters."""
    if font.parent.name not in ("train", "foreign"):
        return LETTERS
    codes = [code for code in TTFont(font, lazy=True).getBestCmap() if 0x600 <= code < 0xA000]
    letters = [chr(code) for code in codes if unicodedata.category(chr(code)) == "Lo"]
    return "".join(letters[:: 1 + len(letters) // 400]) or LETTERS


@cache
def _list_fonts(directory: Path) -> list[Path]:
    return sorted(directory.glob("*.[ot]tf"))
