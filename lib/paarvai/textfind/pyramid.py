"""A Gaussian pyramid of the five measures and eleven stroke measures.

The constants in the formulas center each measure and scale it to about unit size. The pretrained networks
depend on them.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from paarvai.imaging.resize import get_size
from paarvai.textfind import measures
from paarvai.textfind.discs import build_disc_mask
from paarvai.textfind.feature_maps import get_grid_size

LEVEL_COUNT, LEVELS_PER_OCTAVE = 6, 4
OCTAVES = range(LEVEL_COUNT - LEVELS_PER_OCTAVE + 1)
ORIENTATION_RADIUS = 8
ORIENTATION_AREA, M1_AREA, M2_AREA = (
    int(build_disc_mask(radius).sum()) for radius in (ORIENTATION_RADIUS, 3, 6)
)
SQUARE_KERNEL = np.ones((7, 7), np.uint8)


def build_measure_pyramid(image: np.ndarray) -> list[np.ndarray]:
    """Return (rows, columns, 16) float32 for the RGB `image` at full size, a half, a quarter and so on."""
    grid, gray_projection, levels = get_grid_size(image), _compute_gray_projection(image), []
    for _ in range(LEVEL_COUNT):
        gray = cv2.transform(image, gray_projection)
        # No finer than the grid, and no finer than half of this level: the measures are smooth.
        size = min(grid, get_grid_size(gray, 2))
        levels.append(
            cv2.merge([*_compute_scaled_measures(gray, size), *_compute_stroke_measures(image, gray, size)])
        )
        image = cv2.pyrDown(image)
    return levels


def stack_octave_features(levels: Sequence[np.ndarray], octave: int) -> np.ndarray:
    """Return `LEVELS_PER_OCTAVE` consecutive `levels`, from index `octave`, stacked on one grid."""
    grid = get_size(levels[octave + 1])
    return np.dstack([cv2.resize(level, grid) for level in levels[octave : octave + LEVELS_PER_OCTAVE]])


def _compute_gray_projection(image: np.ndarray) -> np.ndarray:
    """Return a 1 × 4 affine map from RGB to gray: the first principal component of the image's edges."""
    subsampled = image[::4, ::4].astype(np.float32)
    high_pass = (subsampled - cv2.blur(subsampled, (3, 3))).reshape(-1, 3)
    # Chrominance edges are weaker than luminance edges, so their weight is doubled.
    high_pass += high_pass - high_pass.mean(axis=1, keepdims=True)
    axis = np.linalg.eigh(high_pass.T @ high_pass + 1)[1][:, -1]
    axis /= np.copysign(np.abs(axis).sum(), axis.sum())
    return np.append(axis, -255 * axis.clip(max=0).sum())[None]


def _compute_scaled_measures(gray: np.ndarray, size: tuple[int, int]) -> list[np.ndarray]:
    """M4 and M5 are divided by the edge strength, which makes them invariant to contrast."""
    edges = measures.compute_sobel_edges(gray)
    maps = [
        measures.compute_gray_variance(gray),
        measures.compute_edge_density(edges),
        measures.compute_histogram_change(gray),
    ]
    m1, m2, m3, m4, m5 = (
        _average_pool(plane, size)
        for plane in (*maps, *measures.compute_orientation_measures(edges, ORIENTATION_RADIUS))
    )
    strength = cv2.blur(m2, (3, 3)) * (ORIENTATION_AREA / M2_AREA) + 4 * ORIENTATION_AREA
    return [
        np.log(m1.clip(0) / M1_AREA + 4) / 2 - 2,
        np.log(m2 / M2_AREA + 4) - 3.5,
        np.sqrt(m3) / 4 - 2,
        np.log(m4 / strength + 0.002) + 3.5,
        np.log(m5 / strength**2 + 0.005) + 3,
    ]


def _compute_stroke_measures(image: np.ndarray, gray: np.ndarray, size: tuple[int, int]) -> list[np.ndarray]:
    """Return measures of tone, color, contrast, stroke polarity, uniformity and the structure tensor."""

    def compute_local_mean(plane: np.ndarray) -> np.ndarray:
        return cv2.blur(_average_pool(plane, size).astype(np.float32), (3, 3))

    def compute_nonuniformity(plane: np.ndarray) -> np.ndarray:
        return (
            compute_local_mean(cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, SQUARE_KERNEL[:5, :5])) / contrast
        )

    lightest, darkest = cv2.dilate(gray, SQUARE_KERNEL), cv2.erode(gray, SQUARE_KERNEL)
    closed, opened = cv2.erode(lightest, SQUARE_KERNEL), cv2.dilate(darkest, SQUARE_KERNEL)
    contrast = compute_local_mean(lightest - darkest) + 6
    dark_strokes, light_strokes = (
        compute_local_mean(closed - gray) / contrast,
        compute_local_mean(gray - opened) / contrast,
    )
    light_nonuniformity, dark_nonuniformity = compute_nonuniformity(lightest), compute_nonuniformity(darkest)
    dx, dy = (cv2.Sobel(gray, cv2.CV_32F, x, 1 - x) for x in (1, 0))
    xx, yy, xy = (_average_pool(product, size) for product in (dx * dx, dy * dy, dx * dy))
    energy = cv2.blur(xx + yy, (3, 3)) + 200
    upright, diagonal = cv2.blur(xx - yy, (3, 3)) / energy, cv2.blur(2 * xy, (3, 3)) / energy
    red, _, blue = cv2.split(image)
    return [
        2 * compute_local_mean(gray) / 128 - 2,
        compute_local_mean(cv2.absdiff(red, blue)) / 30 - 1,
        np.log(contrast) - 3.5,
        8 * (dark_strokes - light_strokes),
        8 * np.maximum(dark_strokes, light_strokes) - 2,
        12 * compute_local_mean(cv2.min(lightest - gray, gray - darkest)) / contrast - 2.5,
        5 * np.minimum(light_nonuniformity, dark_nonuniformity) - 1,
        3 * np.maximum(light_nonuniformity, dark_nonuniformity) - 1.5,
        2.5 * upright,
        4 * np.hypot(upright, diagonal) - 1.5,
        4 * cv2.blur(np.hypot(xx - yy, 2 * xy), (3, 3)) / energy - 2,
    ]


def _average_pool(plane: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    while get_size(plane) > size:
        plane = cv2.resize(plane, get_grid_size(plane, 2))  # at a half, interpolation is a fast average
    return plane
