"""Detection of the tallest vertical gap between line segments, and of the section that it divides."""

import itertools
from typing import NamedTuple

import numpy as np

from paarvai.tamil.detection import network_output
from paarvai.tamil.detection.geometry import MAX_BASELINE_STEP, PageGeometry, Row

# In x-heights:
GRID_STEP = 0.25
DEFAULT_PITCH = 2.8
MIN_RULE_OVERLAP = 4  # with each column
MIN_SIDE_BY_SIDE_STEP = 1.9  # closer baselines are not consecutive lines of one column
MIN_LINE_COUNT = 3  # on one side of a gutter, unless the two sides have different baselines
MAX_GUTTER_LOGIT = -1.5  # of the block map; a higher mean marks word gaps that align by chance
MAX_RIVER_LINE_COUNT = 6  # a river is a run of word gaps in justified text
MAX_CANDIDATE_COUNT = 12
HEADER_GAP, ISOLATION_GAP = 1.3, 2.2  # line pitches
MAX_HEADER_ROW_COUNT = 3
MAX_SIZE_RATIO = 1.3  # between the x-heights of one paragraph's lines


class Section(NamedTuple):
    """The indices of the segments on each side of a gutter, and of those above and below it."""

    above: np.ndarray
    left: np.ndarray
    right: np.ndarray
    below: np.ndarray


def find_sections(geometry: PageGeometry, indices: np.ndarray) -> list[Section]:
    """Return the ways in which a gutter divides the segments `indices`, the tallest gutter first."""
    indices = indices[np.argsort(geometry.y[indices], kind="stable")]
    left, right, step = (
        geometry.left[indices, None],
        geometry.right[indices, None],
        GRID_STEP * geometry.measure_x_height(indices),
    )
    x = np.arange(right.min(), left.max(), step)
    # For each x and segment: the run of consecutive segments, ending at it, that do not cross x.
    is_left, is_right, positions = right <= x, left > x, np.arange(len(indices))[:, None]
    is_free = is_left | is_right
    run_starts = np.maximum.accumulate(np.where(is_free, 0, positions + 1), axis=0)
    ends, columns = np.nonzero(is_free & ~np.vstack([is_free[1:], np.zeros_like(is_free[:1])]))
    starts, left_counts = run_starts[ends, columns], np.pad(is_left.cumsum(axis=0), ((1, 0), (0, 0)))
    left_counts = left_counts[ends + 1, columns] - left_counts[starts, columns]
    has_both_sides = (left_counts > 0) & (left_counts <= ends - starts) & (ends - starts >= 2)
    runs = np.column_stack([starts - ends, starts, left_counts])[has_both_sides]
    _, first_columns = np.unique(runs, axis=0, return_index=True)
    sections = []
    for run in np.flatnonzero(has_both_sides)[first_columns[:MAX_CANDIDATE_COUNT]]:
        start, end = starts[run], ends[run] + 1
        inside, side = indices[start:end], is_left[start:end, columns[run]]
        section = Section(indices[:start], inside[side], inside[~side], indices[end:])
        if _is_gutter(geometry, section):
            sections.append(section)
    return sections


def trim_headers(geometry: PageGeometry, section: Section) -> Section:
    """Move running heads and headings that a gap separates from both columns out of `section`."""
    rows = geometry.split_baselines(np.concatenate([section.left, section.right]))
    longer_side = max(section.left, section.right, key=len)
    x_height, steps = np.median(geometry.x_height[longer_side]), np.diff(geometry.y[longer_side])
    pitch = np.percentile(
        steps[steps > MIN_SIDE_BY_SIDE_STEP * x_height].tolist() or DEFAULT_PITCH * x_height, 30
    )

    def collect_standalone_rows(rows: list[Row], is_header: bool) -> list[int]:
        indices: list[int] = []
        for count, (row, inner_row) in enumerate(
            itertools.pairwise(rows[: MAX_HEADER_ROW_COUNT + 1]), start=1
        ):
            kind, gap = (
                geometry.classify_block(row),
                abs(geometry.y[inner_row].mean() - geometry.y[row].mean()),
            )
            is_heading = kind == "heading" or geometry.measure_x_height(row) > MAX_SIZE_RATIO * x_height
            # Large headings on both sides start two articles, and stay with their columns.
            if is_header and row[0] in section.left and row[-1] in section.right:
                is_standalone = kind == "running_head" or (gap > ISOLATION_GAP * pitch and not is_heading)
            else:
                is_standalone = kind == "running_head" or is_heading or gap > ISOLATION_GAP * pitch
            if not is_standalone:
                break
            if gap > HEADER_GAP * pitch:
                indices = list(itertools.chain(*rows[:count]))
        return indices

    header = collect_standalone_rows(rows, True)
    footer = [index for index in collect_standalone_rows(rows[::-1], False) if index not in header]
    left, right = (side[~np.isin(side, header + footer)] for side in (section.left, section.right))
    return Section(
        np.r_[section.above, header].astype(int), left, right, np.r_[footer, section.below].astype(int)
    )


def split_at_rule(geometry: PageGeometry, section: Section) -> list[np.ndarray]:
    """Return the segments above and below a horizontal rule that crosses the gutter, or [] without one."""
    gutter_left, gutter_right = geometry.right[section.left].max(), geometry.left[section.right].min()
    inside, margin = (
        np.concatenate([section.left, section.right]),
        MIN_RULE_OVERLAP * geometry.measure_x_height(section.left),
    )
    for left, top, right, bottom in geometry.rules:
        is_above = geometry.end_y[inside].mean(axis=1) < (top + bottom) / 2
        if (
            left < gutter_left - margin
            and right > gutter_right + margin
            and is_above.any()
            and not is_above.all()
        ):
            return [
                np.concatenate([section.above, inside[is_above]]),
                np.concatenate([inside[~is_above], section.below]),
            ]
    return []


def measure_alignment(geometry: PageGeometry, section: Section) -> np.ndarray:
    """Return, for each segment of the side with fewer, its y distance to the other side in x-heights."""
    fewer, more = sorted((section.left, section.right), key=len)
    following = geometry.y[more].searchsorted(geometry.y[fewer])
    neighbors = more[np.clip([following - 1, following], 0, len(more) - 1)]
    return np.abs(geometry.y[neighbors] - geometry.y[fewer]).min(axis=0) / geometry.measure_x_height(more)


def _is_gutter(geometry: PageGeometry, section: Section) -> bool:
    distances = measure_alignment(geometry, section)
    if distances.min() > MIN_SIDE_BY_SIDE_STEP:
        return False
    row_count = max(len(geometry.split_baselines(side)) for side in (section.left, section.right))
    if row_count < MIN_LINE_COUNT and distances.min() < MAX_BASELINE_STEP:
        return False
    if row_count <= MAX_RIVER_LINE_COUNT and _is_inside_paragraph(geometry, section):
        return False
    fewer = min(section.left, section.right, key=len)
    x = (geometry.right[section.left].max() + geometry.left[section.right].min()) / 2
    y = geometry.end_y[fewer, int(fewer is section.left)]
    return geometry.maps.sample_channel(network_output.BLOCK, np.full(len(y), x), y).mean() < MAX_GUTTER_LOGIT


def _is_inside_paragraph(geometry: PageGeometry, section: Section) -> bool:
    """Return whether a line of the same size crosses the gap one line pitch above or below `section`."""
    rows = geometry.split_baselines(np.concatenate([section.left, section.right]))
    y, x_height = np.array([geometry.y[row].mean() for row in rows]), geometry.measure_x_height(section.left)
    max_step = HEADER_GAP * max(
        np.median(np.diff(y)) if len(rows) > 1 else 0, MIN_SIDE_BY_SIDE_STEP * x_height
    )
    neighbors = np.concatenate([section.above[-1:], section.below[:1]])
    is_adjacent = (geometry.y[neighbors] > y[0] - max_step) & (geometry.y[neighbors] < y[-1] + max_step)
    return bool((is_adjacent & (geometry.x_height[neighbors] < MAX_SIZE_RATIO * x_height)).any())
