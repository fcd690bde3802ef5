"""The decision between a table and columns of text, and recovery of a table's rows and columns."""

import itertools

import numpy as np

from paarvai.tamil.detection import network_output
from paarvai.tamil.detection.geometry import MAX_BASELINE_STEP, PageGeometry, Row
from paarvai.tamil.detection.gutters import MIN_SIDE_BY_SIDE_STEP, Section, measure_alignment
from paarvai.tamil.layout.columns import MIN_COLUMN_WIDTH
from paarvai.tamil.layout.spatial_index import group_indices

MIN_ALIGNED_FRACTION = 0.6
MIN_ROW_COUNT = 2
MIN_TABLE_LOGIT, MIN_NARROW_TABLE_LOGIT = -0.5, -1.5  # a narrow column is itself evidence of a table
MIN_COLUMN_GAP = 0.3  # x-heights
MAX_SPANNING_FRACTION = 0.15  # of the baselines, that may cross a gap between columns
MAX_CONTINUATION_STEP, MIN_WRAPPED_WIDTH = 4.5, 7.5  # x-heights

Cell = tuple[int, int, list[Row]]  # row, column and lines


def is_table(geometry: PageGeometry, section: Section) -> bool:
    """Return whether the sides of `section` share baselines, and are narrow or in the table map."""
    is_aligned = measure_alignment(geometry, section) < MAX_BASELINE_STEP
    if is_aligned.mean() < MIN_ALIGNED_FRACTION or is_aligned.sum() < MIN_ROW_COUNT:
        return False
    indices = np.concatenate([section.left, section.right])
    logit = geometry.attributes[indices, network_output.TABLE].mean()
    edges = _find_column_edges(geometry, indices, len(geometry.split_baselines(indices)))
    widths = np.diff([geometry.left[indices].min(), *edges, geometry.right[indices].max()])
    has_narrow_column = widths.min() < MIN_COLUMN_WIDTH * geometry.measure_x_height(indices)
    return has_narrow_side(geometry, section) or logit > (
        MIN_NARROW_TABLE_LOGIT if has_narrow_column else MIN_TABLE_LOGIT
    )


def has_narrow_side(geometry: PageGeometry, section: Section) -> bool:
    """Return whether one side of `section` is too narrow for a column of running text."""
    sides = section.left, section.right
    return min(map(geometry.measure_extent, sides)) < MIN_COLUMN_WIDTH * geometry.measure_x_height(
        np.concatenate(sides)
    )


def split_at_table(geometry: PageGeometry, section: Section) -> list[np.ndarray]:
    """Return the segments above, in and below a table that spans both columns, or [] without one."""
    sides = [
        side[geometry.attributes[side, network_output.TABLE] > 0] for side in (section.left, section.right)
    ]
    if min(map(len, sides)) < MIN_ROW_COUNT:
        return []
    if (
        np.mean(
            measure_alignment(geometry, section._replace(left=sides[0], right=sides[1])) < MAX_BASELINE_STEP
        )
        < MIN_ALIGNED_FRACTION
    ):
        return []
    indices, table = np.concatenate([section.left, section.right]), np.concatenate(sides)
    y, margin = geometry.y[indices], geometry.measure_x_height(table)
    is_above, is_below = y < geometry.y[table].min() - margin, y > geometry.y[table].max() + margin
    inside = indices[~is_above & ~is_below]
    if len(inside) == len(indices) or geometry.attributes[inside, network_output.TABLE].mean() < 0:
        return []
    return [
        np.concatenate([section.above, indices[is_above]]),
        inside,
        np.concatenate([indices[is_below], section.below]),
    ]


def trim_table(geometry: PageGeometry, section: Section) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the segments above, in and below the table: its first and last row span the gutter."""
    rows = geometry.split_baselines(np.concatenate([section.left, section.right]))
    is_right = np.zeros(len(geometry.lines), bool)
    is_right[section.right] = True
    full_rows = [index for index, row in enumerate(rows) if is_right[row[-1]] and not is_right[row[0]]]
    start, end = (full_rows[0], full_rows[-1] + 1) if full_rows else (0, len(rows))
    while start and _continues_row(geometry, rows[start - 1], rows[start]):
        start -= 1
    while end < len(rows) and _continues_row(geometry, rows[end - 1], rows[end]):
        end += 1
    above, inside, below = (
        np.array(list(itertools.chain(*part)), int) for part in (rows[:start], rows[start:end], rows[end:])
    )
    return np.concatenate([section.above, above]), inside, np.concatenate([below, section.below])


def find_cells(geometry: PageGeometry, indices: np.ndarray) -> list[Cell]:
    """Return the cells of the table with the segments `indices`, row by row."""
    baselines = geometry.split_baselines(indices)
    edges = _find_column_edges(geometry, indices, len(baselines))
    cells: dict[tuple[int, int], list[Row]] = {}
    row = 0
    for previous, baseline in itertools.pairwise([[], *baselines]):
        row += bool(previous) and not _continues_row(geometry, previous, baseline)
        columns = edges.searchsorted(geometry.left[baseline] + geometry.x_height[baseline] / 2)
        for column, members in zip(*group_indices(columns), strict=True):
            cells.setdefault((row, int(column)), []).append([baseline[member] for member in members])
    return [(*position, lines) for position, lines in sorted(cells.items())]


def _continues_row(geometry: PageGeometry, upper: Row, lower: Row) -> bool:
    """Return whether two consecutive baselines belong to the same table row."""
    step = (geometry.y[lower].mean() - geometry.y[upper].mean()) / geometry.measure_x_height(upper + lower)
    short = [index for index in upper if geometry.width[index] < MIN_WRAPPED_WIDTH * geometry.x_height[index]]
    if geometry.score_vertical_link(short, lower) is not None:  # a short line does not wrap
        return False
    logit = geometry.score_vertical_link(upper, lower)
    return step < MIN_SIDE_BY_SIDE_STEP if logit is None else logit > 0 and step < MAX_CONTINUATION_STEP


def _find_column_edges(geometry: PageGeometry, indices: np.ndarray, baseline_count: int) -> np.ndarray:
    """Return the x of each valley of the segments' vertical projection profile."""
    left, right = (side[indices].astype(int).clip(0) for side in (geometry.left, geometry.right))
    profile = np.cumsum(np.bincount(left, minlength=right.max() + 1) - np.bincount(right))
    is_column = profile > int(MAX_SPANNING_FRACTION * baseline_count)
    # Between the first and the last column, the changes alternate: a gap's start, then its end.
    gaps = np.flatnonzero(np.diff(is_column, prepend=False))[1:-1].reshape(-1, 2)
    gaps = gaps[np.diff(gaps)[:, 0] > MIN_COLUMN_GAP * geometry.measure_x_height(indices)]
    return np.array([end - 1 - profile[start:end][::-1].argmin() for start, end in gaps])
