"""A synthetic page under construction: its image layers, and the ground truth of everything drawn on it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from paarvai.core.ocr_result import Box
from paarvai.synth.typeset import Font, RenderedLine, render_text
from paarvai.tamil import script

Color = tuple[int, int, int]
FOREIGN_X_HEIGHT = 0.55  # ems
MAX_JUSTIFIED_GAP = 16  # x-heights


class Frame(NamedTuple):
    """A rectangle that content is placed in, in pixels."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def inset(self, margin: float) -> Frame:
        return Frame(self.left + margin, self.top + margin, self.right - margin, self.bottom - margin)

    def split_columns(self, weights: list[float], gap: float) -> list[Frame]:
        """Return columns whose widths are proportional to `weights`, `gap` pixels apart."""
        edges = self.left + np.cumsum([0, *weights]) / sum(weights) * (self.width - gap * (len(weights) - 1))
        return [
            self._replace(left=edges[index] + gap * index, right=edges[index + 1] + gap * index)
            for index in range(len(weights))
        ]


@dataclass(frozen=True)
class TextStyle:
    """`x_height` is in pixels; `pitch`, `word_space` and `indent` are in x-heights; `tracking` is in ems."""

    font: Font
    latin_font: Font
    foreign_font: Font | None
    x_height: float
    pitch: float
    word_space: float
    color: Color
    language: str = "tamil"  # or "english", "capitals", "mixed" or "foreign"
    align: str = "left"  # or "right", "center" or "justify"
    indent: float = 0.0  # of a paragraph's first line; a negative value indents the other lines
    slant: float = 0.0
    tracking: float = 0.0
    outline_color: Color | None = None
    baseline_jitter: float = 0.0  # x-heights


@dataclass(frozen=True)
class TruthLine:
    text: str
    left: float
    right: float
    center_y: float
    x_height: float
    is_light: bool  # lighter than its background


@dataclass(frozen=True)
class TruthBlock:
    """`kind` is one of `BLOCK_KINDS`. Each cell of a table is a block."""

    kind: str
    lines: list[TruthLine]


@dataclass
class Canvas:
    """`coverage` is the alpha of `foreground` over `background`. `blocks` are in reading order."""

    background: np.ndarray
    foreground: np.ndarray
    coverage: np.ndarray
    blocks: list[TruthBlock] = field(default_factory=list)
    tables: list[Box] = field(default_factory=list)
    _word_cache: dict[tuple, RenderedLine] = field(default_factory=dict)

    @classmethod
    def from_background(cls, background: np.ndarray) -> Canvas:
        return cls(background, np.zeros_like(background), np.zeros(background.shape[:2], np.uint8))

    @property
    def frame(self) -> Frame:
        return Frame(0, 0, self.coverage.shape[1], self.coverage.shape[0])

    @property
    def text(self) -> str:
        return "\n".join(line.text for block in self.blocks for line in block.lines)

    def get_window(self, frame: Frame) -> tuple[slice, slice]:
        left, top, right, bottom = (max(round(side), 0) for side in frame)
        return slice(top, bottom), slice(left, right)

    def fill_rectangle(self, frame: Frame, color: Color) -> None:
        corners = np.rint(frame).astype(int).tolist()
        cv2.rectangle(self.background, corners[:2], corners[2:], color, -1)

    def draw_border(self, frame: Frame, color: Color, thickness: float) -> None:
        """Draw the outline of `frame`. A frame without height or width gives a rule."""
        corners = np.rint(frame).astype(int).tolist()
        cv2.rectangle(self.background, corners[:2], corners[2:], color, max(round(thickness), 1))

    def render_word(self, word: str, style: TextStyle) -> RenderedLine:
        if script.has_tamil(word):
            font, size = style.font, style.x_height / style.font.measure_x_height()
        elif style.foreign_font and style.language == "foreign" and not word.isascii():
            font, size = style.foreign_font, style.x_height / FOREIGN_X_HEIGHT
        else:
            font, size = style.latin_font, 0.92 * style.x_height / style.latin_font.measure_x_height()
        key = word, font, size, style.slant, style.tracking
        if key not in self._word_cache:
            self._word_cache[key] = render_text(*key)
        return self._word_cache[key]

    def measure_words(self, words: list[str], style: TextStyle) -> float:
        widths = [self.render_word(word, style).bitmap.shape[1] for word in words]
        return sum(widths) + (len(words) - 1) * style.word_space * style.x_height

    def draw_line(self, words: list[str], style: TextStyle, frame: Frame, is_last: bool = True) -> TruthLine:
        """Draw `words` in the first `style.pitch` of `frame`. A paragraph's last line is not justified."""
        slack, gap = frame.width - self.measure_words(words, style), style.word_space * style.x_height
        left = x = frame.left + slack * {"center": 0.5, "right": 1}.get(style.align, 0)
        if style.align == "justify" and not is_last and len(words) > 1:
            gap += min(slack / (len(words) - 1), MAX_JUSTIFIED_GAP * style.x_height)
        baseline = round(frame.top + (style.pitch + 1) * style.x_height / 2)
        sample_y, sample_x = np.clip((baseline, int(left)), 0, np.subtract(self.coverage.shape, 1))
        is_light = sum(style.color) > self.background[sample_y, sample_x].sum(dtype=int)
        for word in words:
            rendered = self.render_word(word, style)
            offset = style.baseline_jitter * style.x_height * np.sin(x + baseline**2)
            self._draw_bitmap(rendered.bitmap, round(x), round(baseline + offset) - rendered.baseline, style)
            x += rendered.bitmap.shape[1] + gap
        center_y = baseline - style.x_height / 2
        return TruthLine(" ".join(words), left, x - gap, center_y, style.x_height, bool(is_light))

    def _draw_bitmap(self, bitmap: np.ndarray, left: int, top: int, style: TextStyle) -> None:
        if style.outline_color:
            radius = max(round(style.x_height / 9), 1)
            outline = cv2.dilate(np.pad(bitmap, radius), np.ones((2 * radius + 1,) * 2, np.uint8))
            window, outline = self._clip_bitmap(outline, left - radius, top - radius)
            self.background[window][outline > 127] = style.outline_color
        window, bitmap = self._clip_bitmap(bitmap, left, top)
        np.maximum(self.coverage[window], bitmap, out=self.coverage[window])
        height, width = bitmap.shape
        cv2.rectangle(self.foreground, (window[1].start, window[0].start, width, height), style.color, -1)

    def _clip_bitmap(self, bitmap: np.ndarray, left: int, top: int) -> tuple[tuple[slice, slice], np.ndarray]:
        window = self.get_window(Frame(left, top, left + bitmap.shape[1], top + bitmap.shape[0]))
        height, width = self.coverage[window].shape
        return window, bitmap[max(-top, 0) :, max(-left, 0) :][:height, :width]
