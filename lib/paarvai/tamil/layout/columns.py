"""Detection of the gutters between columns by white-space analysis, and the reading order that they imply."""

from typing import NamedTuple

import numpy as np

from paarvai.tamil.layout.component_groups import ComponentGroups
from paarvai.tamil.layout.spatial_index import PointIndex

# In x-heights:
MIN_COLUMN_WIDTH = 11  # narrower columns, as in a table of contents, are read row by row
MIN_WORD_WIDTH = 0.7  # narrower groups are punctuation or noise
GUTTER_OFFSET = 0.7  # from a column's left edge
CHANNEL_START, CHANNEL_END = 1.2, 0.4  # to the left of that edge, where no word may cross
ALIGNMENT_TOLERANCE = 0.6
MAX_MERGE_DISTANCE_X, MAX_MERGE_DISTANCE_Y = 5, 2
MIN_LINE_COUNT = 3
MIN_CHANNEL_SIZE = 8  # line count × width in x-heights; word spaces align by chance over a few lines
MIN_COLUMN_FILL = 0.85  # of MIN_COLUMN_WIDTH, with text on each side of a gutter
HEADER_GAP = 1.5  # line pitches


class Gutter(NamedTuple):
    x: float
    top: float
    bottom: float


def find_gutters(words: ComponentGroups, x_height: float) -> list[Gutter]:
    """Return the empty vertical channels with aligned line starts on their right and text on their left."""
    gutters: list[Gutter] = []
    widths, min_width = words.right - words.left, MIN_COLUMN_WIDTH * x_height
    is_word = widths > MIN_WORD_WIDTH * x_height
    row_index = PointIndex(words.left, words.y, 4 * x_height)
    # Each word is indexed at points that are one x-height apart, so that a search finds all that cross it.
    sample_counts = (widths / x_height).astype(int) + 1
    sample_words = np.repeat(np.arange(len(widths)), sample_counts * is_word)
    sample_offsets = np.arange(len(sample_words)) - sample_words.searchsorted(sample_words)
    column_index = PointIndex(
        words.y[sample_words], words.left[sample_words] + sample_offsets * x_height, x_height
    )
    previous_gutter_x, left_margin = np.full(len(widths), -np.inf), words.left.min()
    for word in np.argsort(words.left):
        edge, y = words.left[word], words.y[word]
        x = edge - GUTTER_OFFSET * x_height
        if x - max(previous_gutter_x[word], left_margin) < min_width:
            continue
        column = sample_words[
            column_index.query(-np.inf, edge - (CHANNEL_START + 1) * x_height, np.inf, edge + x_height)
        ]
        top, bottom, starts = _find_channel(words, np.unique(column), word, x_height)
        if len(starts) < MIN_LINE_COUNT or not top < y < bottom:
            continue
        first_y, last_y = starts.min() - x_height, starts.max() + x_height
        before = row_index.query(previous_gutter_x[word], max(top, first_y), x, min(bottom, last_y))
        before = before[words.right[before] < x]
        if widths[before].sum() / len(starts) < MIN_COLUMN_FILL * min_width:
            continue
        search_end = edge + 1.4 * min_width
        after = row_index.query(x, first_y, search_end, last_y)
        is_on_line = np.abs(words.y[after] - starts[:, None]) < x_height
        filled_widths = is_on_line @ (np.minimum(words.right[after], search_end) - words.left[after])
        is_large = len(starts) * (edge - words.right[before].max()) > MIN_CHANNEL_SIZE * x_height
        if is_large and np.median(filled_widths) >= MIN_COLUMN_FILL * min_width:
            rows = np.sort(words.y[row_index.query(-np.inf, top, np.inf, bottom)])
            gutters.append(Gutter(x, *_trim_header_and_footer(rows, starts, x_height)))
            previous_gutter_x[row_index.query(x, gutters[-1].top, np.inf, gutters[-1].bottom)] = x
    return gutters


def compute_reading_order(x: np.ndarray, y: np.ndarray, gutters: list[Gutter], x_height: float) -> list[int]:
    """Order the rows with centers (`x`, `y`) recursively: above the tallest gutter, left, right, below."""
    merged = sorted(_merge_gutters(gutters, x_height), key=lambda gutter: gutter.top - gutter.bottom)
    order, stack = [], [(np.arange(len(x)), np.reshape(merged, (-1, 3)))]
    while stack:
        rows, candidates = stack.pop()
        if len(rows) < 2 or not len(candidates):
            order += rows[np.argsort(y[rows], kind="stable")].tolist()
            continue
        gutter_x, top, bottom = candidates[0]
        region = np.select([y[rows] < top, y[rows] > bottom, x[rows] < gutter_x], [0, 3, 1], 2)
        is_split = (region == 1).any() and (region == 2).any()
        parts = [rows[region == index] for index in (3, 2, 1, 0)] if is_split else [rows]
        gutter_x, top, bottom = candidates[1:].T
        for part in filter(len, parts):
            is_inside = (gutter_x > x[part].min()) & (gutter_x <= x[part].max())
            stack.append(
                (part, candidates[1:][is_inside & (top <= y[part].max()) & (bottom >= y[part].min())])
            )
    return order


def _find_channel(
    words: ComponentGroups, column: np.ndarray, word: int, x_height: float
) -> tuple[float, float, np.ndarray]:
    """Return the top and bottom of the empty channel left of `word`, and the y of the words that start at it.

    `column` has the indices of all words near the left edge of `word`, at any y.
    """
    edge, y, left = words.left[word], words.y[column], words.left[column]
    crossings = y[
        (left < edge - CHANNEL_END * x_height) & (words.right[column] > edge - CHANNEL_START * x_height)
    ]
    top = crossings[crossings <= words.y[word]].max(initial=-np.inf) + x_height
    bottom = crossings[crossings > words.y[word]].min(initial=np.inf) - x_height
    return top, bottom, y[(y > top) & (y < bottom) & (np.abs(left - edge) < ALIGNMENT_TOLERANCE * x_height)]


def _trim_header_and_footer(rows: np.ndarray, starts: np.ndarray, x_height: float) -> tuple[float, float]:
    """Return a gutter's top and bottom, excluding a title or page number that a gap separates from it."""
    gaps = np.flatnonzero(np.diff(rows) > HEADER_GAP * np.median(np.diff(np.sort(starts))))
    top = max((rows[gap + 1] for gap in gaps if rows[gap] < starts.min()), default=rows[0])
    last_gap = gaps[-1] if len(gaps) else -1
    is_footer = rows[last_gap] >= starts.max() and rows[-1] - rows[last_gap + 1] < 2 * x_height
    return top - x_height, rows[last_gap if is_footer else -1] + x_height


def _merge_gutters(gutters: list[Gutter], x_height: float) -> list[Gutter]:
    """Merge the pieces in which a skewed gutter is detected."""
    merged: list[Gutter] = []
    active: list[int] = []  # the merged gutters that reach down to the sweep line
    for gutter in sorted(gutters, key=lambda gutter: gutter.top):
        active = [
            index for index in active if gutter.top < merged[index].bottom + MAX_MERGE_DISTANCE_Y * x_height
        ]
        for index in active:
            if abs(merged[index].x - gutter.x) < MAX_MERGE_DISTANCE_X * x_height:
                merged[index] = Gutter(gutter.x, merged[index].top, max(merged[index].bottom, gutter.bottom))
                break
        else:
            active.append(len(merged))
            merged.append(gutter)
    return merged
