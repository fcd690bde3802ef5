"""The blocks of a page in reading order, by recursive splitting at gutters."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paarvai.core.ocr_result import BlockTag
from paarvai.tamil.detection.geometry import MAX_BASELINE_STEP, PageGeometry, Row
from paarvai.tamil.detection.gutters import (
    Section,
    find_sections,
    measure_alignment,
    split_at_rule,
    trim_headers,
)
from paarvai.tamil.detection.layout_maps import LayoutMaps
from paarvai.tamil.detection.tables import (
    Cell,
    find_cells,
    has_narrow_side,
    is_table,
    split_at_table,
    trim_table,
)
from paarvai.tamil.layout.connected_components import Components
from paarvai.tamil.layout.text_line import TextLine

MAX_LINE_PITCH = 5.5  # x-heights
MIN_LINK_LOGIT = 0.0
# Of a column of marginal notes, relative to the text beside it:
MAX_NOTE_WIDTH, MAX_NOTE_X_HEIGHT, MAX_NOTE_AREA = 0.45, 0.93, 0.2
MIN_NOTE_WIDTH = 6  # x-heights


@dataclass(frozen=True)
class _Block:
    kind: str
    cells: list[Cell]
    top: float


def arrange_lines(
    lines: Sequence[TextLine], maps: LayoutMaps, components: Components
) -> list[tuple[Row, BlockTag]]:
    """Group `lines` into rows and blocks, and return each row with its block, in reading order."""
    labels = components.find_rules(components.estimate_x_height())
    rules = np.column_stack(
        [side[labels] for side in (components.left, components.top, components.right, components.bottom)]
    )
    geometry = PageGeometry(lines, maps, rules.tolist())
    return [
        (line, BlockTag(index, block.kind, row, column))
        for index, block in enumerate(_find_blocks(geometry, np.arange(len(lines))))
        for row, column, cell_lines in block.cells
        for line in cell_lines
    ]


def _find_blocks(geometry: PageGeometry, indices: np.ndarray) -> list[_Block]:
    blocks: list[_Block] = []
    stack: list[np.ndarray | list[_Block]] = [indices]
    while stack:
        part = stack.pop()
        if isinstance(part, list):
            blocks += part
        elif len(part):
            stack += reversed(_split_region(geometry, part))
    return blocks


def _split_region(geometry: PageGeometry, indices: np.ndarray) -> list[np.ndarray | list[_Block]]:
    """Return the parts of a region in reading order: smaller regions, or finished blocks."""
    for section in find_sections(geometry, indices):
        columns = trim_headers(geometry, section)
        if not len(columns.left) or not len(columns.right):
            continue
        if blocks := _merge_marginal_notes(geometry, columns):
            return [columns.above, blocks, columns.below]
        if not is_table(geometry, columns):
            is_row = (
                has_narrow_side(geometry, columns)
                and measure_alignment(geometry, columns).min() < MAX_BASELINE_STEP
            )
            if is_row:
                continue
            return list(split_at_table(geometry, columns) or split_at_rule(geometry, columns) or columns)
        above, inside, below = trim_table(geometry, section)
        if len(geometry.split_baselines(inside)) > 1:
            return [above, [_Block("table", find_cells(geometry, inside), geometry.y[inside].min())], below]
    return [_group_paragraphs(geometry, indices)]


def _merge_marginal_notes(geometry: PageGeometry, section: Section) -> list[_Block]:
    """If one side of `section` has marginal notes, return all blocks, each note after the one beside it."""
    notes, text = sorted((section.left, section.right), key=geometry.measure_extent)
    x_height, width = geometry.measure_x_height(text), geometry.measure_extent(notes)
    if not MIN_NOTE_WIDTH * x_height < width < MAX_NOTE_WIDTH * geometry.measure_extent(text):
        return []
    is_sparse = geometry.width[notes].sum() < MAX_NOTE_AREA * geometry.width[text].sum()
    is_small = geometry.measure_x_height(notes) < MAX_NOTE_X_HEIGHT * x_height
    if not is_sparse or not (is_small or geometry.classify_block(notes) == "marginal_note"):
        return []
    blocks = _find_blocks(geometry, text)
    if any(block.kind == "table" for block in blocks) and is_table(geometry, section):
        return []
    for note in _group_paragraphs(geometry, notes):
        preceding = [index for index, block in enumerate(blocks) if block.top < note.top + x_height]
        blocks.insert(max(preceding, default=0) + 1, _Block("marginal_note", note.cells, note.top))
    return blocks


def _group_paragraphs(geometry: PageGeometry, indices: np.ndarray) -> list[_Block]:
    """Group the rows of one column into blocks, where the block map joins them."""
    paragraphs: list[list[Row]] = []
    for previous, row in itertools.pairwise([[], *geometry.split_baselines(indices)]):
        logit = geometry.score_vertical_link(previous, row)
        max_step = MAX_LINE_PITCH * geometry.measure_x_height(row)
        if logit is None or logit < MIN_LINK_LOGIT or geometry.y[row[0]] - geometry.y[previous[0]] > max_step:
            paragraphs.append([])
        paragraphs[-1].append(row)
    return [
        _Block(
            geometry.classify_block(list(itertools.chain(*rows))), [(0, 0, rows)], geometry.y[rows[0]].min()
        )
        for rows in paragraphs
    ]
