"""The region probe: a line's connected components, with their dots attached, as pieces from left to right.

A glyph is a run of pieces. A piece can be split into slices, which are pieces too.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from paarvai.tamil.layout.connected_components import Components
from paarvai.tamil.layout.text_line import TextLine
from paarvai.tamil.paper.stages import PageStages

SLICE_IDS_PER_PIECE = 32  # piece k has the id k × SLICE_IDS_PER_PIECE, and its slices the following ids
MIN_COMPONENT_AREA = 0.008  # square x-heights
WINDOW_HALF_HEIGHT = 1.55  # x-heights above and below the line's center
MAX_COMPONENT_HEIGHT = 7  # x-heights
MAX_CENTER_OFFSET = 1.3  # x-heights from the line's center
CORE_HALF_HEIGHT = 0.45  # fraction of a height that lies on each side of the center
CUT_MARGIN = 0.45  # x-heights at each end of a piece
PROFILE_KERNEL = (0.15, 0.7, 0.15)
MIN_HOST_OVERLAP, FULL_OVERLAP = 0.5, 0.9  # fractions of the attached component's width
MAX_AREA_RATIO, MAX_COVERED_AREA_RATIO = 0.4, 0.7  # of a component to its host, below and above FULL_OVERLAP
HOST_DISTANCE_WEIGHT = 0.01  # breaks ties between hosts
MAX_CUT_THICKNESS, MIN_CUT_SPACING = 0.45, 0.25  # x-heights
SLANTS = np.arange(-0.1, 0.41, 0.05)


class Pieces(NamedTuple):
    """One entry per piece. `boxes` are in pixels of the line's window; `starts` and `ends` are deslanted x.

    `core_starts` and `core_ends` exclude ascenders and descenders, which overhang neighbors.
    """

    ids: np.ndarray
    boxes: np.ndarray
    areas: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    core_starts: np.ndarray
    core_ends: np.ndarray


class RegionProbe:
    def __init__(self, stages: PageStages, line: TextLine) -> None:
        self.line, components, x_height = line, stages.components, line.x_height
        centers = line.compute_center_y(np.linspace(line.left, line.right, 9))
        self.left, self.top = (
            max(int(line.left - 2 * x_height), 0),
            max(int(centers.min() - WINDOW_HALF_HEIGHT * x_height), 0),
        )
        window = np.s_[
            self.top : int(centers.max() + WINDOW_HALF_HEIGHT * x_height) + 1,
            self.left : int(line.right + 2 * x_height),
        ]
        self._soft_foreground, labels = stages.soft_foreground[window], components.labels[window]

        # The remaining steps operate on the list of foreground pixels.
        dilated_labels = stages.dilated_labels[window]
        y, x = np.nonzero(dilated_labels)
        window_labels, pixel_indices = np.unique(dilated_labels[y, x], return_inverse=True)
        is_in_line = _select_components(components, window_labels, line)[pixel_indices]
        self._y, self._x = y[is_in_line], x[is_in_line]
        self._foreground_indices = np.flatnonzero(labels[self._y, self._x])
        self._elevation = (
            line.compute_center_y(np.arange(labels.shape[1]) + self.left)[self._x] - self._y - self.top
        )
        self.slant = self._estimate_slant()
        self._deslanted_x = self._x - self.slant * self._elevation
        self._piece_ids = pixel_indices[is_in_line].astype(np.int32)
        self._piece_ids = self._group_components(self.measure_pieces())
        self._piece_id_map = np.full(labels.shape, -1, np.int32)
        self._piece_id_map[self._y, self._x] = self._piece_ids

    def measure_pieces(self) -> Pieces:
        """Return the geometry of the current pieces."""
        order = self._foreground_indices[np.argsort(self._piece_ids[self._foreground_indices], kind="stable")]
        run_starts = np.flatnonzero(np.diff(self._piece_ids[order], prepend=-1))
        x, y, deslanted_x = self._x[order], self._y[order], self._deslanted_x[order]
        low, high = (partial(extreme.reduceat, indices=run_starts) for extreme in (np.minimum, np.maximum))
        boxes = np.column_stack([low(x), low(y), high(x) + 1, high(y) + 1])
        starts, ends = low(deslanted_x), high(deslanted_x) + 1
        in_core = np.abs(self._elevation[order]) < CORE_HALF_HEIGHT * self.line.x_height
        core_extent = (
            low(np.where(in_core, deslanted_x, np.inf)),
            high(np.where(in_core, deslanted_x + 1, -np.inf)),
        )
        core_starts, core_ends = np.where(core_extent[0] < core_extent[1], core_extent, (starts, ends))
        areas = np.diff(run_starts, append=len(order))
        return Pieces(self._piece_ids[order[run_starts]], boxes, areas, starts, ends, core_starts, core_ends)

    def extract_bitmap(self, first: int, last: int, box: tuple[int, ...]) -> np.ndarray:
        """Return the soft foreground within `box` of the pieces with ids `first` to `last`, inclusive."""
        window = np.s_[box[1] : box[3], box[0] : box[2]]
        piece_ids = self._piece_id_map[window]
        return self._soft_foreground[window] * ((piece_ids >= first) & (piece_ids <= last))

    def split_piece(self, piece_id: int, x_height: float) -> None:
        """Split a piece at the minima of its deslanted vertical projection. `x_height` is in pixels."""
        pixels = np.flatnonzero(self._piece_ids == piece_id)
        deslanted_x = self._deslanted_x[pixels]
        # Where blur has joined two glyphs, the foreground is lighter than in a stroke.
        weights = np.maximum(self._soft_foreground[self._y[pixels], self._x[pixels]] / 128 - 1, 0) ** 2
        columns = (deslanted_x - deslanted_x.min()).astype(int)
        profile = np.convolve(np.bincount(columns, weights), PROFILE_KERNEL, "same")
        margin, min_spacing = max(round(CUT_MARGIN * x_height), 1), MIN_CUT_SPACING * x_height
        cuts: list[int] = []
        for column in (margin + np.argsort(profile[margin:-margin], kind="stable")).tolist():
            if profile[column] > MAX_CUT_THICKNESS * x_height or len(cuts) == SLICE_IDS_PER_PIECE - 1:
                break
            if profile[column] <= profile[column - 1 : column + 2].min() and all(
                abs(column - cut) > min_spacing for cut in cuts
            ):
                cuts.append(column)
        self._piece_ids[pixels] += np.searchsorted(sorted(cuts), columns)
        self._piece_id_map[self._y[pixels], self._x[pixels]] = self._piece_ids[pixels]

    def _estimate_slant(self) -> float:
        """Return the shear that maximizes the energy of the vertical projection."""
        x, elevation = self._x[self._foreground_indices], self._elevation[self._foreground_indices]
        if len(x) < 3 * self.line.x_height**2 / 2:
            return 0.0
        columns = np.rint(x - SLANTS[:, None] * elevation + len(self._soft_foreground)).astype(int)
        return float(SLANTS[np.argmax([np.square(np.bincount(row)).sum() for row in columns])])

    def _group_components(self, components: Pieces) -> np.ndarray:
        """Return each pixel's piece id, attaching a small component to a larger one above or below it."""
        if not len(components.ids):
            return self._piece_ids
        widths, centers = components.ends - components.starts, (components.starts + components.ends) / 2
        overlap_widths = np.minimum(components.ends[:, None], components.ends) - np.maximum(
            components.starts[:, None], components.starts
        )
        overlap = (
            overlap_widths / widths[:, None]
            - HOST_DISTANCE_WEIGHT * np.abs(centers[:, None] - centers) / self.line.x_height
        )
        # A dot can have a larger area than the fragment below it.
        bottoms = components.boxes[:, 3] + self.top
        is_dot = (
            self.line.compute_center_y(centers + self.left) - bottoms > CORE_HALF_HEIGHT * self.line.x_height
        )
        is_smaller = (
            components.areas[:, None]
            < np.where(overlap > FULL_OVERLAP, MAX_COVERED_AREA_RATIO, MAX_AREA_RATIO) * components.areas
        )
        overlap[~np.where(is_dot[:, None] != is_dot, is_dot[:, None], is_smaller)] = 0
        hosts = np.where(
            overlap.max(axis=1) > MIN_HOST_OVERLAP, overlap.argmax(axis=1), np.arange(len(widths))
        )
        while (hosts[hosts] != hosts).any():
            hosts = hosts[hosts]
        ranks = np.argsort(np.argsort(centers, kind="stable"))[hosts]
        # The soft edge of a component that lies just outside the window belongs to no piece.
        table = np.full(self._piece_ids.max() + 1, -1)
        table[components.ids] = ranks * SLICE_IDS_PER_PIECE
        return table[self._piece_ids]


def _select_components(components: Components, labels: np.ndarray, line: TextLine) -> np.ndarray:
    """Return which of the component `labels` are part of `line`."""
    x, height, x_height = components.x[labels], components.height[labels], line.x_height
    max_offset = np.maximum(MAX_CENTER_OFFSET * x_height, CORE_HALF_HEIGHT * height)
    return (
        ~line.is_foreign(labels)
        & (components.area[labels] > MIN_COMPONENT_AREA * x_height**2)
        & (height < MAX_COMPONENT_HEIGHT * x_height)
        & (x > line.left - x_height)
        & (x < line.right + x_height)
        & (np.abs(components.y[labels] - line.compute_center_y(x)) < max_offset)
    )
