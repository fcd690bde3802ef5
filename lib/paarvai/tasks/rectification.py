"""Perspective rectification of a text line, by maximizing the sharpness of its projection profiles."""

import cv2
import numpy as np

from paarvai.imaging.quads import UNIT_SQUARE, make_rectangle, measure_sides, rectify_image, transform_points
from paarvai.imaging.resize import get_size, resize_image

VIEW_HEIGHT, WINDOW_COUNT = 40, 16  # the size of the views on which profiles are measured
TAPERS = np.linspace(-0.4, 0.4, 17)  # the height of the right end relative to the center, minus 1
TILTS = np.linspace(-0.15, 0.15, 13)  # the vertical offset of the right end, in view heights
SHEARS = np.arange(-0.5, 0.51, 0.05)  # dx / dy
MIN_TAPER_ASPECT_RATIO, MIN_SHEAR_ASPECT_RATIO = 3.5, 1.5
MIN_TAPER_GAIN, MIN_SHEAR_GAIN = 1.04, 1.1  # in sharpness, relative to the identity
MARGIN = 0.2  # of the text height
MIN_VIEW_SIDE, MAX_VIEW_SIDE = 40, 3000  # pixels
_PADDED_UNIT = make_rectangle(0, -0.1, 1, 1.1)


def estimate_text_corners(image: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Refine the (4, 2) rectangle `corners` to a quadrilateral that follows the text's taper and shear."""
    width, height = np.maximum(measure_sides(corners), 1)
    size = int(np.clip(VIEW_HEIGHT * width / height, 8, 2000)), VIEW_HEIGHT

    def rectify_gray(quad: np.ndarray) -> np.ndarray:
        return cv2.cvtColor(_rectify_crop(image, quad, size), cv2.COLOR_RGB2GRAY)

    if width > MIN_TAPER_ASPECT_RATIO * height:
        padded = transform_points(_PADDED_UNIT, UNIT_SQUARE, corners)
        corners = transform_points(_estimate_taper(rectify_gray(padded)), UNIT_SQUARE, corners)
    if width > MIN_SHEAR_ASPECT_RATIO * height:
        shear = _estimate_shear(rectify_gray(corners)) * height / width
        sheared = UNIT_SQUARE + np.outer((-0.5, -0.5, 0.5, 0.5), (shear, 0))
        corners = transform_points(sheared, UNIT_SQUARE, corners)
    return corners


def rectify_text(image: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Warp the (4, 2) pixel `corners` of `image` to a rectangle, with a margin of `MARGIN` text heights."""
    width, height = np.maximum(measure_sides(corners), 1)
    margin = MARGIN * min(width, height)
    dx, dy = 2 * margin / width, margin / height
    padded = transform_points(make_rectangle(-dx, -dy, 1 + dx, 1 + dy), UNIT_SQUARE, corners)
    size = np.array([width + 4 * margin, height + 2 * margin])
    size *= min(max(MIN_VIEW_SIDE / size.min(), 1), MAX_VIEW_SIDE / size.max())
    return _rectify_crop(image, padded, (max(round(size[0]), 1), max(round(size[1]), 1)))


def _rectify_crop(image: np.ndarray, corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Crop before warping, since `rectify_image` would downscale the whole image for each view."""
    bounds = [corners.min(axis=0) - 2, corners.max(axis=0) + 2]
    (left, top), (right, bottom) = np.clip(bounds, 0, np.subtract(get_size(image), 1)).astype(int)
    return rectify_image(image[top : bottom + 1, left : right + 1], corners - (left, top), size)


def _estimate_taper(gray: np.ndarray) -> np.ndarray:
    """Return unit-square corners on the pencil of lines with the sharpest profile of horizontal edges."""
    columns = resize_image(gray.astype(np.float32), (WINDOW_COUNT, VIEW_HEIGHT))
    edges = cv2.Sobel(columns, cv2.CV_32F, 0, 1, ksize=1)
    taper, tilt = (grid.reshape(-1, 1, 1) for grid in np.meshgrid(TAPERS, TILTS))
    x, y = np.linspace(-1, 1, WINDOW_COUNT), np.linspace(-0.5, 0.5, VIEW_HEIGHT)[:, None]
    rows = (y * (1 + taper * x) + tilt * x + 0.5) * (VIEW_HEIGHT - 1)
    map_y = rows.astype(np.float32).reshape(-1, WINDOW_COUNT)
    map_x = np.tile(np.arange(WINDOW_COUNT, dtype=np.float32), (len(map_y), 1))
    samples = cv2.remap(edges, map_x, map_y, cv2.INTER_CUBIC).reshape(-1, VIEW_HEIGHT, WINDOW_COUNT)
    sharpness = np.square(samples.sum(axis=2)).sum(axis=1)
    best = sharpness.argmax()
    if sharpness[best] < MIN_TAPER_GAIN * sharpness[len(sharpness) // 2]:
        return UNIT_SQUARE
    # The input rectangle has the height of the line's taller end.
    ends = np.array([-1, 1])
    half_heights = (1 + taper[best, 0] * ends) / (2 + np.abs(taper[best, 0]))
    centers = 0.5 + tilt[best, 0] * ends * measure_sides(_PADDED_UNIT)[1]
    tops, bottoms = centers - half_heights, centers + half_heights
    return np.array([(0, tops[0]), (1, tops[1]), (1, bottoms[1]), (0, bottoms[0])])


def _estimate_shear(gray: np.ndarray) -> float:
    """Return the shear dx / dy with the sharpest profile of vertical edges."""
    edges = cv2.Sobel(gray, cv2.CV_32F, 1, 0)

    def compute_sharpness(shear: float) -> float:
        matrix = np.array([[1, shear, -shear * (VIEW_HEIGHT - 1) / 2], [0, 1, 0]])
        warped = cv2.warpAffine(edges, matrix, get_size(edges), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
        return float(np.square(warped.sum(axis=0)).sum())

    best = max(SHEARS, key=compute_sharpness)
    return float(best) if compute_sharpness(best) > MIN_SHEAR_GAIN * compute_sharpness(0) else 0.0
