"""A page's blocks and reading order: those that the engine found, or those that the user arranged."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from paarvai.core.ocr_result import BLOCK_KINDS, BlockTag, Point
from paarvai.core.paragraphs import group_blocks
from paarvai.tasks.ocr.line_geometry import to_line_coordinates
from paarvai.tasks.ocr.line_labels import ORDER_MARK, PREDICTED, StoredBlock
from paarvai.tasks.ocr.lines.merging import MergedLine
from paarvai.workspace.operations import BLOCKS_MARK

DEFAULT_KIND, TABLE_KIND = "paragraph", "table"
ROW_CORE_FRACTION = 0.5  # of a line's height: cells are in one row if these parts overlap
COLUMN_CORE_FRACTION = 0.9  # of a line's width, likewise


@dataclass(frozen=True)
class PageBlock:
    """Consecutive lines of one of `BLOCK_KINDS`. An excluded block is left out of the book's text."""

    kind: str
    is_excluded: bool
    lines: list[MergedLine]


def is_arranged(marks: Mapping[str, Any]) -> bool:
    """Return whether the user has changed the blocks or the order of the page with `marks`."""
    return bool(marks.get(BLOCKS_MARK) or marks.get(ORDER_MARK))


def arrange_blocks(lines: list[MergedLine], marks: Mapping[str, Any]) -> list[PageBlock]:
    """Return `lines` as blocks in reading order.

    The stored layout names each line by its center, so it still applies after the page is read again.
    """
    if not (stored_blocks := _parse_mark(marks, BLOCKS_MARK, StoredBlock)):
        ranks = _rank_lines(lines, _parse_mark(marks, ORDER_MARK, Point))
        return _group_predicted_blocks([lines[index] for index in np.argsort(ranks, kind="stable")])
    centers = [center for block in stored_blocks for center in block.centers]
    block_indices = [index for index, block in enumerate(stored_blocks) for _ in block.centers] or [0]
    ranks, blocks = _rank_lines(lines, centers), []
    order = np.argsort(ranks, kind="stable").tolist()
    for block_index, members in itertools.groupby(order, lambda index: block_indices[max(ranks[index], 0)]):
        stored = stored_blocks[block_index]
        kind = stored.kind if stored.kind in BLOCK_KINDS else DEFAULT_KIND
        tagged_lines = _tag_lines([lines[index] for index in members], block_index, kind)
        blocks.append(PageBlock(kind, stored.is_excluded, tagged_lines))
    return blocks


def _parse_mark(marks: Mapping[str, Any], name: str, element_type: Any) -> list[Any]:
    """Return the list in the mark `name`. A malformed one is ignored, so that the page still opens."""
    try:
        return msgspec.convert(marks.get(name) or [], list[element_type])
    except msgspec.ValidationError:
        return []


def _rank_lines(lines: Sequence[MergedLine], centers: Sequence[Point]) -> list[int]:
    """Return the index of the most central of `centers` in each line, else its predecessor's, else -1."""
    ranks, rank, points = [], -1, np.reshape(centers, (-1, 2))
    for merged in lines:
        offsets = np.abs(to_line_coordinates(merged.line.outline, points) - 0.5).max(axis=1)
        if (offsets < 0.5).any():
            rank = int(offsets.argmin())
        ranks.append(rank)
    return ranks


def _group_predicted_blocks(lines: list[MergedLine]) -> list[PageBlock]:
    """Apply `group_blocks`. A label without text, which it cannot group, joins the preceding block."""
    text_indices = [index for index, merged in enumerate(lines) if merged.line.words]
    blocks = group_blocks([lines[index].line for index in text_indices])
    if not blocks:
        return [PageBlock(DEFAULT_KIND, False, lines)] if lines else []
    starts = [
        text_indices[count] for count in itertools.accumulate(len(block.lines) for block in blocks[:-1])
    ]
    page_blocks = []
    for block, (start, end) in zip(blocks, itertools.pairwise([0, *starts, len(lines)]), strict=True):
        members, tag = lines[start:end], block.lines[0].block
        if tag and block.kind == TABLE_KIND:
            members = _tag_lines(members, tag.index, TABLE_KIND)
        page_blocks.append(PageBlock(block.kind, False, members))
    return page_blocks


def _tag_lines(lines: list[MergedLine], block_index: int, kind: str) -> list[MergedLine]:
    """Return `lines` with the `BlockTag` of one block. Those of a table are sorted by their cells."""
    cells = _find_cells(lines) if kind == TABLE_KIND else [(0, 0)] * len(lines)
    return [
        dataclasses.replace(
            merged, line=dataclasses.replace(merged.line, block=BlockTag(block_index, kind, *cell))
        )
        for cell, merged in sorted(zip(cells, lines, strict=True), key=lambda pair: pair[0])
    ]


def _find_cells(lines: Sequence[MergedLine]) -> list[tuple[int, int]]:
    """Return each line's row and column.

    They are the engine's if it found this table and the user has neither added a line to it nor split one
    in two cells. Otherwise they come from the projection profiles of the lines' outlines.
    """
    outlines = np.array([merged.line.outline for merged in lines], float)
    tangent = (outlines[:, 1] - outlines[:, 0]).sum(axis=0)
    x, y = outlines @ tangent, outlines @ (-tangent[1], tangent[0])
    center_y, radius_y = y.mean(axis=1), np.ptp(y, axis=1) * ROW_CORE_FRACTION / 2
    rows = _cluster_intervals(center_y - radius_y, center_y + radius_y)
    tags = [tag for merged in lines if (tag := merged.line.block) and tag.kind == TABLE_KIND]
    if len(tags) == len(lines) and len({tag.index for tag in tags}) == 1:
        typed = [
            (tag, row)
            for tag, row, merged in zip(tags, rows, lines, strict=True)
            if merged.state != PREDICTED
        ]
        if len(set(typed)) == len(typed):
            return [(tag.row, tag.column) for tag in tags]
    # Only the middle of a line counts, since the two parts of a split line touch.
    center_x, radius_x = x.mean(axis=1), np.ptp(x, axis=1) * COLUMN_CORE_FRACTION / 2
    return list(zip(rows, _cluster_intervals(center_x - radius_x, center_x + radius_x), strict=True))


def _cluster_intervals(starts: np.ndarray, ends: np.ndarray) -> list[int]:
    """Return, for each interval, the index of its group of overlapping intervals, counted from the lowest."""
    order = np.argsort(starts)
    begins_group = np.r_[False, starts[order][1:] >= np.maximum.accumulate(ends[order])[:-1]]
    return np.cumsum(begins_group)[np.argsort(order)].tolist()
