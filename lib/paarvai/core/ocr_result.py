"""The result of text recognition by either method. Coordinates are pixels of the input image."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from paarvai.core.shapes import Box, Point

PixelBox = tuple[int, int, int, int]  # a `Box` in whole pixels, for slicing

BLOCK_KINDS = ("paragraph", "heading", "caption", "marginal_note", "running_head", "sidebar", "table")
UNREADABLE = "\ufffd"  # the text of a word that was detected, but is illegible or in an unsupported script


@dataclass(frozen=True)
class Letter:
    """One grapheme. `confidence` is in [0, 1]; `alternatives` are (text, probability), most likely first."""

    text: str
    box: Box
    confidence: float = 1.0
    alternatives: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Word:
    letters: tuple[Letter, ...]

    @property
    def text(self) -> str:
        return "".join(letter.text for letter in self.letters)

    @property
    def box(self) -> Box:
        return compute_enclosing_box([letter.box for letter in self.letters])

    @property
    def confidence(self) -> float:
        """The minimum over the letters."""
        return min(letter.confidence for letter in self.letters)


@dataclass(frozen=True)
class BlockTag:
    """The block that a line belongs to.

    Attributes:
        index: The block's position in reading order. All cells of a table share one index.
        kind: One of `BLOCK_KINDS`.
        row: In a table, the cell's row, from 0.
        column: In a table, the cell's column, from 0.
    """

    index: int
    kind: str
    row: int = 0
    column: int = 0


@dataclass(frozen=True)
class Line:
    """One text line.

    Attributes:
        outline: Four corners, clockwise from the top of the first letter, at any page rotation.
        words: In reading order.
        block: None if the method does not detect blocks.
    """

    outline: tuple[Point, ...]
    words: tuple[Word, ...]
    block: BlockTag | None = None

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def box(self) -> Box:
        return compute_enclosing_box([(x, y, x, y) for x, y in self.outline])

    @property
    def letters(self) -> list[Letter]:
        return [letter for word in self.words for letter in word.letters]

    @property
    def confidence(self) -> float:
        """The mean over the letters."""
        return sum(letter.confidence for letter in self.letters) / max(len(self.letters), 1)


@dataclass(frozen=True)
class OcrResult:
    """The lines of one image, in reading order. `size` is the image's (width, height)."""

    size: tuple[int, int]
    lines: tuple[Line, ...]

    @property
    def text(self) -> str:
        """One line of text per `Line`, except that a table row is one line with tabs between its cells."""
        parts = [line.text for line in self.lines[:1]]
        for previous, line in itertools.pairwise(self.lines):
            parts += [_get_separator(previous.block, line.block), line.text]
        return "".join(parts)

    @property
    def unreadable_count(self) -> int:
        """The number of `UNREADABLE` marks in the text."""
        return sum(line.text.count(UNREADABLE) for line in self.lines)

    def to_dict(self) -> dict[str, Any]:
        return {"size": self.size, "lines": [_serialize_line(line) for line in self.lines]}

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        return cls((*record["size"],), tuple(map(_parse_line, record["lines"])))


def compute_enclosing_box(boxes: Sequence[Box]) -> Box:
    """Return the smallest box that contains all of `boxes`, which must not be empty."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _get_separator(first: BlockTag | None, second: BlockTag | None) -> str:
    if first and second and first.kind == "table" and (first.index, first.row) == (second.index, second.row):
        return " " if first.column == second.column else "\t"
    return "\n"


def _serialize_line(line: Line) -> dict[str, Any]:
    record: dict[str, Any] = {
        "outline": line.outline,
        "words": [{"letters": [_serialize_letter(letter) for letter in word.letters]} for word in line.words],
    }
    if tag := line.block:
        record["block"] = {"index": tag.index, "kind": tag.kind, "row": tag.row, "column": tag.column}
    return record


def _serialize_letter(letter: Letter) -> dict[str, Any]:
    return {
        "text": letter.text,
        "box": letter.box,
        "confidence": letter.confidence,
        "alternatives": letter.alternatives,
    }


def _parse_line(record: dict[str, Any]) -> Line:
    tag = record.get("block")
    return Line(
        tuple((x, y) for x, y in record["outline"]),
        tuple(Word(tuple(map(_parse_letter, word["letters"]))) for word in record["words"]),
        BlockTag(tag["index"], tag["kind"], tag["row"], tag["column"]) if tag else None,
    )


def _parse_letter(record: dict[str, Any]) -> Letter:
    alternatives = tuple((text, probability) for text, probability in record["alternatives"])
    return Letter(record["text"], (*record["box"],), record["confidence"], alternatives)
