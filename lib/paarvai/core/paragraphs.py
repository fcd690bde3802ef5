"""Grouping of a page's lines into blocks: paragraphs, headings, tables and others."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paarvai.core.ocr_result import BlockTag, Box, Line, compute_enclosing_box

MARGIN_SEARCH_RADIUS = 3.5  # line pitches
MIN_INDENT = 0.6  # line heights
MAX_HEIGHT_RATIO = 1.45  # between consecutive lines of one paragraph
MAX_LINE_STEP = 1.45  # line pitches


@dataclass(frozen=True)
class Block:
    """Consecutive lines of one of `ocr_result.BLOCK_KINDS`."""

    kind: str
    lines: tuple[Line, ...]

    @property
    def box(self) -> Box:
        return compute_enclosing_box([line.box for line in self.lines])

    @property
    def rows(self) -> list[list[str]]:
        """The text of a table's cells, row by row. All rows have the same length; an empty cell is ""."""
        cells: dict[tuple[int, int], list[str]] = {}
        for line, tag in zip(self.lines, _fill_tags(self.lines), strict=True):
            cells.setdefault((tag.row, tag.column), []).append(line.text)
        rows, columns = (sorted(set(indices)) for indices in zip(*cells, strict=True))
        return [[" ".join(cells.get((row, column), ())) for column in columns] for row in rows]


def group_blocks(lines: Sequence[Line]) -> list[Block]:
    """Group consecutive `lines` by their `block` tags, or by `group_paragraphs` if none has a tag.

    An untagged line among tagged ones, such as a line that the user added, joins the preceding block.
    """
    if not any(line.block for line in lines):
        return [Block("paragraph", tuple(paragraph)) for paragraph in group_paragraphs(lines)]
    tagged_lines = zip(_fill_tags(lines), lines, strict=True)
    return [
        Block(kind, tuple(line for _, line in group))
        for (_, kind), group in itertools.groupby(tagged_lines, lambda pair: (pair[0].index, pair[0].kind))
    ]


def group_paragraphs(lines: Sequence[Line]) -> list[list[Line]]:
    """Split `lines` at an indent, a short line, a change of height or a vertical gap.

    A verse line that ends well before the right margin is a paragraph of its own.
    """
    if not lines:
        return []
    corners = np.array([line.outline for line in lines], float)
    tangent = (corners[:, 1] - corners[:, 0]).sum(axis=0)
    tangent /= max(np.hypot(*tangent), 1e-9)
    left, right = corners[:, 0] @ tangent, corners[:, 1] @ tangent
    center_y = corners.mean(axis=1) @ (-tangent[1], tangent[0])
    heights = np.hypot(*(corners[:, 3] - corners[:, 0]).T)
    median_height, steps = np.median(heights), np.diff(center_y)
    pitch = np.median(steps[steps > 0]) if (steps > 0).any() else median_height
    paragraphs = [[lines[0]]]
    for index, line in enumerate(lines[1:], start=1):
        previous = index - 1
        is_neighbor = np.abs(center_y - center_y[previous]) < MARGIN_SEARCH_RADIUS * pitch
        is_neighbor &= (left < right[previous]) & (right > left[previous])
        left_margin = left[is_neighbor].min(initial=left[previous])
        right_margin = right[is_neighbor].max(initial=right[previous])
        first_word_width = (right[index] - left[index]) * len(line.words[0].text) / len(line.text)
        max_slack = min(first_word_width + median_height / 2, (right_margin - left_margin) / 3)
        ends_short = right_margin - right[previous] > max_slack
        is_indented = steps[previous] > 0 and left[index] - left[previous] > MIN_INDENT * median_height
        smaller, larger = sorted(heights[[previous, index]])
        is_resized = larger > MAX_HEIGHT_RATIO * smaller
        if ends_short or is_indented or is_resized or steps[previous] > MAX_LINE_STEP * pitch:
            paragraphs.append([])
        paragraphs[-1].append(line)
    return paragraphs


def _fill_tags(lines: Sequence[Line]) -> list[BlockTag]:
    """Return each line's tag, or else the preceding tag. Leading untagged lines form a paragraph."""
    tags = [BlockTag(-1, "paragraph")]
    for line in lines:
        tags.append(line.block or tags[-1])
    return tags[1:]
