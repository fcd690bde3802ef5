"""Random styles and text, and the breaking of text into the lines of a block."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from recipes.font_set import FontSet
from recipes.line_reader.other_scripts import generate_random_words
from recipes.line_reader.text_generator import ENGLISH_WORDS, sample_key
from recipes.page_layout.canvas import Canvas, Color, Frame, TextStyle, TruthBlock, TruthLine

LANGUAGE_WEIGHTS = {"tamil": 72, "mixed": 14, "english": 10, "foreign": 4}
MIN_LUMINANCE_CONTRAST = 90


@dataclass(frozen=True)
class Resources:
    """What pages are made of.

    Attributes:
        fonts: No page has another script if `fonts.foreign` is empty.
        words: A Tamil corpus.
        photos: RGB images without text, for figures and backgrounds. Noise is used if there are none.
        vocabulary_size: The number of distinct words on a page. Fewer render faster.
    """

    fonts: FontSet
    words: Sequence[str]
    photos: Sequence[np.ndarray] = ()
    vocabulary_size: int = 1000


class Typesetter:
    """Draws blocks of random text on `canvas`. `style` is the page's body style."""

    def __init__(self, canvas: Canvas, resources: Resources, x_height: float, seed: int) -> None:
        self.canvas, self.resources, self.x_height = canvas, resources, x_height
        self.random, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.obstacles: list[Frame] = []  # figures that text wraps around
        self._vocabulary = {
            "tamil": self.random.choices(resources.words, k=resources.vocabulary_size),
            "english": self.random.choices(ENGLISH_WORDS, k=resources.vocabulary_size),
        }
        self.style = self._sample_body_style()
        if self.style.foreign_font:
            self._vocabulary["foreign"] = generate_random_words(
                self.style.foreign_font, 15, self.random
            ).split()
        self.paragraph_gap = (
            self.random.choice((0, 0, 0.5, 1)) if self.style.indent else self.random.uniform(0.35, 1)
        )

    def sample_flag(self, probability: float) -> bool:
        """Return True with the given `probability`."""
        return self.random.random() < probability

    def sample_length(self, low: float, high: float) -> float:
        """Return a length in pixels, between `low` and `high` x-heights of the body text."""
        return self.random.uniform(low, high) * self.x_height

    def sample_color(self, low: int, high: int) -> Color:
        red, green, blue = (self.random.randint(low, high) for _ in range(3))
        return red, green, blue

    def sample_contrasting_color(self, background: Color) -> Color:
        while True:
            color = self.sample_color(*self.random.choice(((0, 40), (225, 255), (0, 255))))
            if abs(np.subtract(color, background) @ (0.3, 0.59, 0.11)) > MIN_LUMINANCE_CONTRAST:
                return color

    def sample_word(self, language: str) -> str:
        if language == "number" or self.sample_flag(0.02):
            return str(self.random.randrange(10 ** self.random.randint(1, 4))) + self.random.choice(
                ("", "", "", ".50")
            )
        if language == "mixed":
            language = "english" if self.sample_flag(0.25) else "tamil"
        if language == "capitals":
            return self.random.choice(self._vocabulary["english"]).upper()
        return self.random.choice(self._vocabulary[language])

    def vary_style(
        self, scale: float = 1.0, new_font_probability: float = 0.5, **changes: object
    ) -> TextStyle:
        """Return the body style at `scale` times its size, possibly in other fonts, with `changes`."""
        fonts, style = self.resources.fonts, replace(self.style, x_height=scale * self.x_height, indent=0)
        if self.sample_flag(new_font_probability):
            style = replace(
                style, font=self.random.choice(fonts.tamil), latin_font=self.random.choice(fonts.latin)
            )
        return replace(style, **changes)  # type: ignore[arg-type]

    def set_block(
        self,
        frame: Frame,
        style: TextStyle,
        line_count: int,
        kind: str = "paragraph",
        prefix: str = "",
        fill_range: tuple[float, float] = (1, 1),
        last_fill_range: tuple[float, float] = (0.1, 1),
    ) -> float:
        """Draw up to `line_count` lines from the top of `frame`, and return the y below them.

        The ranges are the fraction of the width that a line's words may take. `prefix` is the first word.
        """
        lines: list[TruthLine] = []
        y, pitch = frame.top, style.pitch * style.x_height
        while len(lines) < line_count and y + pitch <= frame.bottom:
            span = self._avoid_obstacles(frame._replace(top=y, bottom=y + pitch))
            if bool(lines) == (style.indent < 0):
                span = span._replace(left=span.left + abs(style.indent) * style.x_height)
            is_last = len(lines) == line_count - 1
            fill = self.random.uniform(*(last_fill_range if is_last else fill_range))
            if words := self._fit_words([] if lines or not prefix else [prefix], style, span.width, fill):
                lines.append(self.canvas.draw_line(words, style, span, is_last))
            elif lines:
                break
            y += pitch
        if lines:
            self.canvas.blocks.append(TruthBlock(kind, lines))
        return y if lines else frame.bottom

    def set_words(self, words: list[str], frame: Frame, style: TextStyle, kind: str) -> TruthLine:
        """Draw `words` as a block of one line."""
        line = self.canvas.draw_line(words, style, frame)
        self.canvas.blocks.append(TruthBlock(kind, [line]))
        return line

    def _fit_words(self, words: list[str], style: TextStyle, width: float, fill: float) -> list[str]:
        """Append random words while they fit in `fill` × `width`. The first may take the whole `width`."""
        failure_count, initial_count = 0, len(words)
        used_width = self.canvas.measure_words(words, style)
        while failure_count < (1 if len(words) > initial_count else 8):
            word = self.sample_word(style.language)
            new_width = (
                used_width + style.word_space * style.x_height + self.canvas.measure_words([word], style)
            )
            if new_width <= width * (fill if len(words) > initial_count else 1):
                words, used_width, failure_count = [*words, word], new_width, 0
            else:
                failure_count += 1
        return words

    def _avoid_obstacles(self, span: Frame) -> Frame:
        for obstacle in self.obstacles:
            overlaps_x = obstacle.left < span.right and obstacle.right > span.left
            if overlaps_x and obstacle.top < span.bottom and obstacle.bottom > span.top:
                if obstacle.left - span.left > span.right - obstacle.right:
                    span = span._replace(right=obstacle.left)
                else:
                    span = span._replace(left=obstacle.right)
        return span

    def _sample_body_style(self) -> TextStyle:
        fonts, choice, uniform = self.resources.fonts, self.random.choice, self.random.uniform
        language = sample_key(self.random, LANGUAGE_WEIGHTS)
        tracking = choice((0, 0, 0, uniform(0, 0.07), uniform(0, 0.15)))
        return TextStyle(
            font=self.random.choices(fonts.tamil, fonts.tamil_weights)[0],
            latin_font=choice(fonts.latin),
            foreign_font=choice(fonts.foreign) if fonts.foreign and language == "foreign" else None,
            x_height=self.x_height,
            pitch=choice((uniform(2.05, 2.6), uniform(2.4, 3.2), uniform(2.6, 4.2))),
            word_space=uniform(0.5, 1.1) + 3 * tracking,
            color=self.sample_color(0, choice((10, 50, 80))),
            language="tamil" if language == "foreign" and not fonts.foreign else language,
            align=choice(("justify", "justify", "left")),
            indent=choice((0, uniform(1.5, 6))),
            slant=choice((0, 0, 0, 0.2)),
            tracking=tracking,
        )
