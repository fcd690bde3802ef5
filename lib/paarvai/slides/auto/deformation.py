"""Non-rigid registration of a curled, folded or crumpled page, by coarse-to-fine block matching.

At each level, the cells' correlation volumes are regularized by semi-global matching (Hirschmüller) with a
quadratic smoothness cost. Blank cells and ambiguous text lines thereby take their neighbors' shifts.
"""

import cv2
import numpy as np

from paarvai.core.jit import compile_kernel
from paarvai.imaging.quads import UNIT_SQUARE, make_rectangle, transform_points
from paarvai.imaging.resize import resize_image
from paarvai.slides.auto.filters import ImagePyramid, blur_gaussian, filter_band_pass
from paarvai.slides.auto.registration import CELL_SIZE, correlate_cells, find_nearest_peaks, get_pixel_grid

MARGIN = 0.125  # the fraction of the page that is sampled beyond each side of its corners
# For each level: the divisor of the page size, the search radius in pixels, and the smoothness cost.
LEVELS = ((4, 7, 2.0), (2, 14, 2.0), (1, 5, 3.0), (1, 2, 6.0))
MAX_STEP = 2  # pixels of shift between adjacent cells, at any level
SMOOTHING_CELLS = 0.7


class DeformableView:
    """A photo, rectified to a page of `size` by its (4, 2) `corners`, and a field of shifts within it.

    Attributes:
        shifts: (rows, columns, 2), in fractions of the page: page point p appears at p + shifts(p).
    """

    def __init__(self, photo: ImagePyramid, corners: np.ndarray, size: tuple[int, int]) -> None:
        outer = transform_points(
            make_rectangle(-MARGIN, -MARGIN, 1 + MARGIN, 1 + MARGIN), UNIT_SQUARE, corners
        )
        padded_size = round(size[0] * (1 + 2 * MARGIN)), round(size[1] * (1 + 2 * MARGIN))
        self.size, self.shifts = size, np.zeros((1, 1, 2), np.float32)
        self._padded = photo.rectify(outer, padded_size)
        self._visibility = photo.compute_visibility(outer, padded_size)

    def register(self, page: np.ndarray) -> None:
        """Estimate `shifts` against the gray `page`, whose sides are multiples of 64 pixels."""
        for divisor, radius, smoothness in LEVELS:
            size = self.size[0] // divisor, self.size[1] // divisor
            view = filter_band_pass(self.warp(size))
            window = cv2.copyMakeBorder(view, *(radius,) * 4, cv2.BORDER_CONSTANT, value=0)
            grid = size[0] // CELL_SIZE, size[1] // CELL_SIZE
            scores = correlate_cells(filter_band_pass(resize_image(page, size)), window, CELL_SIZE)
            totals = _aggregate_paths(scores.reshape(*grid[::-1], *scores.shape[1:]), np.float32(smoothness))
            dy, dx = np.divmod(totals.reshape(len(scores), -1).argmax(axis=1), 2 * radius + 1)
            integer_shifts = np.column_stack([dx, dy]).astype(np.float64) - radius
            peaks, precision = find_nearest_peaks(scores, integer_shifts)
            weights = np.diagonal(precision, axis1=1, axis2=2) + 1
            update = np.where(weights > 1, peaks, integer_shifts)
            numerator, denominator = (
                blur_gaussian(values.reshape(*grid[::-1], 2).astype(np.float32), SMOOTHING_CELLS)
                for values in (update * weights, weights)
            )
            self.shifts = cv2.resize(self.shifts, grid) + numerator / denominator / np.array(size, np.float32)

    def warp(self, size: tuple[int, int]) -> np.ndarray:
        """Return the flattened gray page at `size`."""
        return self._remap(self._padded, size)

    def compute_visibility(self, size: tuple[int, int]) -> np.ndarray:
        """Return 1 where `warp(size)` lies inside the photo, and 0 elsewhere."""
        return cv2.erode(self._remap(self._visibility, size), np.ones((7, 7), np.uint8))

    def _remap(self, padded: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        scale = np.array(size, np.float32)
        padded = resize_image(padded, (round(size[0] * (1 + 2 * MARGIN)), round(size[1] * (1 + 2 * MARGIN))))
        positions = cv2.resize((self.shifts + np.float32(MARGIN)) * scale, size) + get_pixel_grid(size)
        return cv2.remap(padded, positions, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@compile_kernel(fastmath=True)
def _aggregate_paths(scores: np.ndarray, smoothness: np.float32) -> np.ndarray:
    """Aggregate (rows, columns, y shifts, x shifts) `scores` along the rows, then along the columns.

    A shift difference of d pixels between adjacent cells costs `smoothness` · d², and at most `MAX_STEP`
    pixels are allowed on each axis.
    """
    shift_count = scores.shape[2]
    message, partial = np.empty((2, shift_count, shift_count), np.float32)
    for axis in range(2):
        totals = scores.copy()
        length = scores.shape[1 - axis]
        for line in range(scores.shape[axis]):
            for direction in (1, -1):
                message[:] = 0
                for step in range(length):
                    position = step if direction == 1 else length - 1 - step
                    row, column = (line, position) if axis == 0 else (position, line)
                    for y in range(shift_count):
                        for x in range(shift_count):
                            totals[row, column, y, x] += message[y, x]
                            message[y, x] += scores[row, column, y, x]
                    _dilate_rows(message, partial, smoothness)
                    _dilate_rows(partial, message, smoothness)
        scores = totals
    return scores


@compile_kernel(fastmath=True)
def _dilate_rows(source: np.ndarray, transposed: np.ndarray, smoothness: np.float32) -> None:
    """Max-convolve each row of `source` with -`smoothness` · d², into a column of `transposed`."""
    count = len(source)
    for y in range(count):
        for x in range(count):
            best = source[y, x]
            for other in range(max(0, x - MAX_STEP), min(count, x + MAX_STEP + 1)):
                best = max(best, source[y, other] - smoothness * np.float32((other - x) ** 2))
            transposed[x, y] = best
