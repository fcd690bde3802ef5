"""A grid index of points, so that a neighbor search does not scan the whole page."""

import numpy as np


class PointIndex:
    """Points in horizontal bands of `band_height`, sorted by x within each band."""

    def __init__(self, x: np.ndarray, y: np.ndarray, band_height: float) -> None:
        self._x, self._y, self._band_height = x, y, band_height
        self._x_range, self._y_range = ((axis.min(initial=0), axis.max(initial=0)) for axis in (x, y))
        self._band_stride = self._x_range[1] - self._x_range[0] + 4
        keys = y // band_height * self._band_stride + x
        self._order = np.argsort(keys)
        self._keys = keys[self._order]

    def query(self, left: float, top: float, right: float, bottom: float) -> np.ndarray:
        """Return the sorted indices of the points in the closed box. Its sides may be infinite."""
        first_band = max(top, self._y_range[0]) // self._band_height
        last_band = min(bottom, self._y_range[1]) // self._band_height
        offsets = np.arange(first_band, last_band + 1) * self._band_stride
        # The extra pixel on each side absorbs rounding errors in the keys.
        starts = self._keys.searchsorted(offsets + (max(left, self._x_range[0]) - 1)).tolist()
        ends = self._keys.searchsorted(offsets + (min(right, self._x_range[1]) + 1)).tolist()
        slices = [self._order[start:end] for start, end in zip(starts, ends, strict=True)]
        indices = np.sort(np.concatenate([self._order[:0], *slices]))
        x, y = self._x[indices], self._y[indices]
        return indices[(x >= left) & (x <= right) & (y >= top) & (y <= bottom)]


def group_indices(keys: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the sorted distinct `keys`, and for each the ascending indices at which it occurs."""
    order = np.argsort(keys, kind="stable")
    distinct_keys, starts = np.unique(keys[order], return_index=True)
    return distinct_keys, np.split(order, starts)[1:]
