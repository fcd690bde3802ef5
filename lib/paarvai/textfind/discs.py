"""Sums and histograms over exact discs.

This is a sliding-window algorithm (Huang et al., 1979): a row of discs moves down the image, and each adds
the pixels on its lower boundary and subtracts those on its upper one. The sums are integers, so there is no
rounding drift and a constant patch gives exactly 0. The image is padded by reflection.
"""

import cv2
import numpy as np

from paarvai.core.jit import compile_kernel

STRIP_WIDTH = 128  # pixels

compile_fast_kernel = compile_kernel(fastmath=True, error_model="numpy")


def build_disc_mask(radius: int) -> np.ndarray:
    """Return a square that is true where x² + y² ≤ radius²: 29 pixels at radius 3, and 113 at radius 6."""
    squares = np.arange(-radius, radius + 1) ** 2
    return squares[:, None] + squares <= radius**2


def compute_disc_half_heights(radius: int) -> np.ndarray:
    """Return the number of pixels above the disc's middle row, for each of its 2 × `radius` + 1 columns."""
    return build_disc_mask(radius).sum(axis=0) // 2


def pad_symmetric(plane: np.ndarray, margin: int) -> np.ndarray:
    return cv2.copyMakeBorder(plane, margin, margin, margin, margin, cv2.BORDER_REFLECT)


def split_into_strips(plane: np.ndarray, margin: int) -> list[np.ndarray]:
    """Return vertical strips of `plane`, each padded by `margin`, whose histograms fit in the L1 cache."""
    padded = pad_symmetric(plane, margin)
    return [padded[:, x : x + STRIP_WIDTH + 2 * margin].copy() for x in range(0, plane.shape[1], STRIP_WIDTH)]


def sum_over_discs(plane: np.ndarray, radius: int, unit: float) -> np.ndarray:
    """Return `unit` × the sum of the int32 `plane` over a disc of `radius` at each pixel, as float32."""
    return _sum_over_discs(pad_symmetric(plane, radius), compute_disc_half_heights(radius), unit)


@compile_fast_kernel
def _sum_over_discs(padded: np.ndarray, half_heights: np.ndarray, unit: float) -> np.ndarray:
    padding = len(half_heights) - 1
    sums = np.empty((padded.shape[0] - padding, padded.shape[1] - padding), np.float32)
    running = np.zeros(sums.shape[1], np.int64)
    for y in range(-padding, len(sums)):
        slide_sums_down(running, padded, half_heights, y)
        if y >= 0:
            for x in range(len(running)):
                sums[y, x] = running[x] * unit
    return sums


@compile_fast_kernel
def slide_sums_down(sums: np.ndarray, padded: np.ndarray, half_heights: np.ndarray, y: int) -> None:
    """Move a row of sums from row y − 1 to row y. Start from zeros at y = −2 × radius."""
    radius = len(half_heights) // 2
    for dx in range(len(half_heights)):
        entering_row, leaving_row = y + radius + half_heights[dx], y + radius - half_heights[dx] - 1
        if leaving_row >= 0:
            new, old = padded[entering_row, dx:], padded[leaving_row, dx:]
            for x in range(len(sums)):
                sums[x] += np.int32(new[x] - old[x])
        elif entering_row >= 0:
            new = padded[entering_row, dx:]
            for x in range(len(sums)):
                sums[x] += new[x]


@compile_fast_kernel
def allocate_histograms(
    bins: np.ndarray, bin_count: int, radius: int, zero: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return `bin_count` rows of histograms filled with `zero`, and each pixel's flat index in them."""
    width = ((bins.shape[1] + 2 * radius) | 15) + 7  # a power-of-two row stride would cause cache conflicts
    histograms = np.full((bin_count, width), zero)
    flat_indices = np.empty(bins.shape, np.uint32)
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            flat_indices[y, x] = bins[y, x] * width + x
    return histograms, flat_indices


@compile_fast_kernel
def slide_histograms_down(
    histograms: np.ndarray, flat_indices: np.ndarray, weights: np.ndarray, half_heights: np.ndarray, y: int
) -> None:
    """Move a strip's histograms (bin × column) down a row, as `slide_sums_down` moves sums.

    `flat_indices` and `weights` are padded by the radius. The first pixel's disc is in column 2 × radius, and
    that many columns at each side are unused.
    """
    radius, cells = len(half_heights) // 2, histograms.ravel()
    for dx in range(radius + 1):
        # A pixel lies on the boundaries of two discs, one to each side of it.
        left, right = cells[radius - dx :], cells[radius + dx :]
        for row, sign in (
            (y + radius + half_heights[radius + dx], 1),
            (y + radius - half_heights[radius + dx] - 1, -1),
        ):
            if row >= 0:
                inside = slice(radius - dx, flat_indices.shape[1] - radius + dx)
                row_indices, row_weights = flat_indices[row, inside], weights[row, inside]
                if dx:
                    for x in range(len(row_indices)):
                        flat_index, weight = row_indices[x], sign * row_weights[x]
                        left[flat_index] += weight
                        right[flat_index] += weight
                else:
                    for x in range(len(row_indices)):
                        left[row_indices[x]] += sign * row_weights[x]
