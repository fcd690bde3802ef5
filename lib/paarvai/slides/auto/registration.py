"""Direct registration of a slide to a photo, from approximate corners.

Block matching correlates each cell of the slide with the photo at every shift within a search radius. A text
line correlates at many shifts, so no cell decides alone: the warp maximizes the total score of all cells.
"""

from functools import cache

import cv2
import numpy as np

from paarvai.core.jit import compile_kernel
from paarvai.imaging.quads import UNIT_SQUARE, is_convex, make_rectangle, transform_points
from paarvai.imaging.resize import get_size
from paarvai.slides.auto.filters import ImagePyramid, filter_band_pass

CELL_SIZE = 16  # pixels
PERSPECTIVE_REGULARIZATION, DISTORTION_REGULARIZATION = 0.002, 0.01
MIN_AFFINE_SEARCH_RADIUS = 3
SHIFT_PENALTY = 0.01  # per pixel; breaks ties toward the smaller shift
HALF_WEIGHT_SCORE = 30  # the peak score at which a cell gets half of the full weight


def extract_search_window(
    photo: ImagePyramid, corners: np.ndarray, size: tuple[int, int], radius: int
) -> np.ndarray:
    """Rectify `corners` to `size` plus `radius` pixels on every side, and band-pass filter the result."""
    margin = np.divide(radius, size)
    outer = transform_points(make_rectangle(*-margin, *(1 + margin)), UNIT_SQUARE, corners)
    padded_size = size[0] + 2 * radius, size[1] + 2 * radius
    return filter_band_pass(photo.rectify(outer, padded_size)) * photo.compute_visibility(outer, padded_size)


def refine_corners(slide: np.ndarray, window: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Refine (4, 2) `corners` with a homography, from a band-passed `slide` and their search `window`."""
    size = get_size(slide)
    centers = _get_cell_centers(size)
    scores = correlate_cells(slide, window, CELL_SIZE)
    weights = _fit_warp(scores, centers, _build_perspective_basis(centers, size), PERSPECTIVE_REGULARIZATION)
    shifts = _build_perspective_basis(2 * UNIT_SQUARE - 1, size) @ weights / size
    refined = transform_points(UNIT_SQUARE + shifts, UNIT_SQUARE, corners)
    return refined if is_convex(refined) else corners


def estimate_distortion(slide: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Fit a cubic warp for lens and screen curvature. Return (rows, columns, 2) shifts in slide units."""
    size = get_size(slide)
    centers = _get_cell_centers(size)
    basis = _build_cubic_basis(centers)
    weights = _fit_warp(correlate_cells(slide, window, CELL_SIZE), centers, basis, DISTORTION_REGULARIZATION)
    return (basis @ weights / size).reshape(size[1] // CELL_SIZE, -1, 2).astype(np.float32)


def undistort(view: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Resample a rectified `view` by the `shifts` of `estimate_distortion`."""
    size = get_size(view)
    positions = cv2.resize(shifts * np.array(size, np.float32), size) + get_pixel_grid(size)
    return cv2.remap(view, positions, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@cache
def get_pixel_grid(size: tuple[int, int]) -> np.ndarray:
    """Return the cached (height, width, 2) x and y of every pixel, for `cv2.remap`."""
    return np.dstack(np.meshgrid(np.arange(size[0]), np.arange(size[1]))).astype(np.float32)


@cache
def _get_cell_centers(size: tuple[int, int]) -> np.ndarray:
    """Return the (cells, 2) centers in row-major order, in coordinates from -1 to 1."""
    return (get_pixel_grid(size)[::CELL_SIZE, ::CELL_SIZE].reshape(-1, 2) + CELL_SIZE / 2) / size * 2 - 1


def _build_perspective_basis(points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return the (points, 2, 8) Jacobian of a homography at the identity."""
    x, y = points.T
    one, zero, ratio = np.ones_like(x), np.zeros_like(x), size[1] / size[0]
    x_terms = [one, x, y, zero, zero, zero, x * x / 2, x * y / 2]
    y_terms = [zero, zero, zero, one, x, y, x * y * ratio / 2, y * y * ratio / 2]
    return np.array([x_terms, y_terms]).transpose(2, 0, 1).copy()


def _build_cubic_basis(points: np.ndarray) -> np.ndarray:
    x, y = points.T
    terms = np.column_stack([x**i * y**j for i in range(4) for j in range(4 - i)])
    basis = np.zeros((len(points), 2, 20))
    basis[:, 0, :10] = basis[:, 1, 10:] = terms
    return basis


def _fit_warp(
    scores: np.ndarray, centers: np.ndarray, basis: np.ndarray, regularization: float
) -> np.ndarray:
    """Fit `basis` to the correlation peaks by ridge regression, weighted by each peak's curvature.

    The weights handle the aperture problem: a bar constrains only the shift along its normal.
    """
    shifts = _search_affine_shifts(scores, centers)
    design = basis.reshape(-1, basis.shape[2])
    for _ in range(2):
        peaks, precision = find_nearest_peaks(scores, shifts)
        weighted = (precision @ basis).reshape(design.shape)
        ridge = (regularization * np.trace(precision.sum(axis=0)) / 8 + 1e-3) * np.eye(design.shape[1])
        weights = np.linalg.solve(design.T @ weighted + ridge, weighted.T @ peaks.ravel())
        shifts = basis @ weights
    return weights


@compile_kernel(fastmath=True)
def correlate_cells(slide: np.ndarray, window: np.ndarray, cell_height: int) -> np.ndarray:
    """Return [cell, y shift, x shift]: the cross-correlation of each cell of `slide` with `window`."""
    shift_count = window.shape[0] - slide.shape[0] + 1
    height, width = slide.shape
    scores = np.zeros((height // cell_height * (width // CELL_SIZE), shift_count, shift_count), np.float32)
    sums = np.empty(width, np.float32)
    for row in range(height // cell_height):
        for dy in range(shift_count):
            for dx in range(shift_count):
                sums[:] = 0
                for y in range(row * cell_height, row * cell_height + cell_height):
                    slide_row, window_row = slide[y], window[y + dy, dx:]
                    for x in range(width):
                        sums[x] += slide_row[x] * window_row[x]
                for column in range(width // CELL_SIZE):
                    total = np.float32(0)
                    for x in range(CELL_SIZE):
                        total += sums[column * CELL_SIZE + x]
                    scores[row * (width // CELL_SIZE) + column, dy, dx] = total
    return scores


def _search_affine_shifts(scores: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Find affine (cells, 2) shifts by coordinate ascent, starting with y, which text rows constrain best."""
    cells, radius = np.arange(len(scores)), scores.shape[1] // 2
    if radius < MIN_AFFINE_SEARCH_RADIUS:
        return np.zeros((len(scores), 2))
    dy = _search_plane(scores.max(axis=2), centers)
    dx = _search_plane(scores[cells, dy], centers)
    dy = _search_plane(scores[cells, :, dx], centers)
    return np.column_stack([dx, dy]).astype(np.float64) - radius


@compile_kernel
def _search_plane(scores: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Return each cell's index into `scores[cell]`, linear in its center, that maximizes the total."""
    cell_count, shift_count = scores.shape
    radius = shift_count // 2
    best_total, best_indices = -1e30, np.zeros(cell_count, np.int64)
    tilt, totals = np.empty(cell_count, np.int64), np.empty(shift_count, np.float32)
    for x_slope in range(-radius, radius + 1):
        for y_slope in range(abs(x_slope) // 2 - radius, radius - abs(x_slope) // 2 + 1):
            totals[:] = 0
            for cell in range(cell_count):
                tilt[cell] = int(x_slope * centers[cell, 0] + y_slope * centers[cell, 1] + 64.5) - 64
                for shift in range(max(0, -tilt[cell]), min(shift_count, shift_count - tilt[cell])):
                    totals[shift] += scores[cell, shift + tilt[cell]]
            for shift in range(shift_count):
                magnitude = abs(x_slope) + abs(y_slope) + abs(shift - radius)
                total = totals[shift] * (1 - SHIFT_PENALTY * magnitude)
                if total > best_total:
                    best_total = total
                    for cell in range(cell_count):
                        best_indices[cell] = min(max(shift + tilt[cell], 0), shift_count - 1)
    return best_indices


@compile_kernel
def find_nearest_peaks(scores: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (cells, 2) subpixel peaks within a pixel of `shifts`, and their (cells, 2, 2) precision."""
    cell_count, shift_count = scores.shape[:2]
    radius = shift_count // 2
    peaks, precision = np.zeros((cell_count, 2)), np.zeros((cell_count, 2, 2))
    for cell in range(cell_count):
        s, peak, x, y = scores[cell], 0.0, 0, 0
        start_x, start_y = int(shifts[cell, 0] + radius + 0.5), int(shifts[cell, 1] + radius + 0.5)
        for j in range(max(1, start_y - 1), min(shift_count - 1, start_y + 2)):
            for i in range(max(1, start_x - 1), min(shift_count - 1, start_x + 2)):
                if s[j, i] > peak:
                    peak, x, y = s[j, i], i, j
        if peak == 0:
            continue
        xx = max(2 * peak - s[y, x - 1] - s[y, x + 1], 0.0) + 1e-3
        yy = max(2 * peak - s[y - 1, x] - s[y + 1, x], 0.0) + 1e-3
        peaks[cell, 0] = x - radius + min(max((s[y, x + 1] - s[y, x - 1]) / (2 * xx), -1.0), 1.0)
        peaks[cell, 1] = y - radius + min(max((s[y + 1, x] - s[y - 1, x]) / (2 * yy), -1.0), 1.0)
        weight = peak / (peak + HALF_WEIGHT_SCORE)
        precision[cell, 0, 0], precision[cell, 1, 1] = weight * xx, weight * yy
    return peaks, precision
