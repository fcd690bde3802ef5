"""Clark and Mirmehdi's five localised measures, from a uint8 gray image to float32 maps of its shape.

Radii are in pixels.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from paarvai.textfind.discs import (
    allocate_histograms,
    build_disc_mask,
    compile_fast_kernel,
    compute_disc_half_heights,
    pad_symmetric,
    slide_histograms_down,
    slide_sums_down,
    split_into_strips,
    sum_over_discs,
)

EDGE_UNIT = 2.0**-20  # magnitudes are summed as integer multiples of this
# From 2⁵² to 2⁵³, adding 1 to a float64's bits adds 1 to its value. Sums with this offset are updated as
# integers and read as floats, with no conversion.
INTEGER_OFFSET = 2.0**52
INTEGER_OFFSET_BITS = np.float64(INTEGER_OFFSET).view(np.int64)


@dataclass(frozen=True)
class Edges:
    magnitude: np.ndarray  # int32, in EDGE_UNIT
    dx: np.ndarray  # the gradient, which points from dark to light
    dy: np.ndarray

    def compute_direction_bins(self, directions: int) -> np.ndarray:
        """Return each pixel's orientation bin. Bin 0 is centered on +x; +y (down) follows."""
        boundary_slopes = np.tan((np.arange(directions // 4) + 0.5) * 2 * np.pi / directions).round(12)
        return _compute_direction_bins(self.dx, self.dy, tuple(boundary_slopes))


def compute_sobel_edges(gray: np.ndarray) -> Edges:
    dx, dy = (cv2.Sobel(gray, cv2.CV_16S, x, 1 - x, borderType=cv2.BORDER_REFLECT) for x in (1, 0))
    return Edges(_compute_magnitude(dx, dy), dx, dy)


def compute_gray_bins(gray: np.ndarray, bins: int) -> np.ndarray:
    return cv2.LUT(gray, (np.arange(256) * bins // 256).astype(np.uint8))


def compute_gray_variance(gray: np.ndarray, radius: int = 3) -> np.ndarray:
    """M1 = Σ (g − ḡ)² over the N gray levels g in the disc, which is Σ g² − (Σ g)² / N."""
    levels = pad_symmetric(gray, radius)
    return _compute_gray_variance(
        levels,
        np.square(levels, dtype=np.uint16),
        compute_disc_half_heights(radius),
        build_disc_mask(radius).sum(),
    )


def compute_edge_density(edges: Edges, radius: int = 6) -> np.ndarray:
    """M2 = Σ E(i), the Sobel magnitudes in the disc."""
    return sum_over_discs(edges.magnitude, radius, EDGE_UNIT)


def compute_histogram_change(gray: np.ndarray, radius: int = 3, bins: int = 16) -> np.ndarray:
    """M3 = Σᵢ Σⱼ (H(j) − Gᵢ(j))²: the disc's gray-level histogram H against its eight neighbors' Gᵢ."""
    half_heights = compute_disc_half_heights(radius)
    parts = [
        _compute_histogram_change(strip, bins, half_heights)
        for strip in split_into_strips(compute_gray_bins(gray, bins), radius + 1)
    ]
    return np.hstack(parts, dtype=np.float32)


@compile_fast_kernel
def compute_edge_asymmetry(histograms: np.ndarray) -> np.ndarray:
    """M4 = Σ (A(θ) − A(θ + π))² / E over half a turn, and 0 without edges. A is (directions, pixels)."""
    half = len(histograms) // 2
    imbalance, total = np.zeros(histograms.shape[1], np.float32), np.zeros(histograms.shape[1], np.float32)
    for theta in range(half):
        for x in range(len(total)):
            imbalance[x] += (histograms[theta, x] - histograms[theta + half, x]) ** 2
            total[x] += histograms[theta, x] + histograms[theta + half, x]
    return imbalance / np.maximum(total, np.float32(EDGE_UNIT))


@compile_fast_kernel
def compute_edge_concentration(histograms: np.ndarray) -> np.ndarray:
    """M5 = Σ (A(θ) − Ā)² over a whole turn. A is `histograms`, (directions, pixels)."""
    mean, spread = np.zeros(histograms.shape[1], np.float32), np.zeros(histograms.shape[1], np.float32)
    for theta in range(len(histograms)):
        for x in range(len(mean)):
            mean[x] += histograms[theta, x] / np.float32(len(histograms))
    for theta in range(len(histograms)):
        for x in range(len(mean)):
            spread[x] += (histograms[theta, x] - mean[x]) ** 2
    return spread


def compute_orientation_measures(
    edges: Edges, radius: int = 16, directions: int = 16
) -> tuple[np.ndarray, np.ndarray]:
    """Return M4 and M5. Both use the orientation histogram A: the disc's edge magnitude in each direction."""
    half_heights, planes = (
        compute_disc_half_heights(radius),
        (split_into_strips(p, radius) for p in (edges.compute_direction_bins(directions), edges.magnitude)),
    )
    parts = [
        _compute_orientation_measures(bins, weights, directions, half_heights)
        for bins, weights in zip(*planes, strict=True)
    ]
    asymmetry, concentration = np.concatenate(parts, axis=2)
    return asymmetry, concentration


@compile_fast_kernel
def _compute_gray_variance(
    levels: np.ndarray, squares: np.ndarray, half_heights: np.ndarray, count: int
) -> np.ndarray:
    padding = len(half_heights) - 1
    variance = np.empty((levels.shape[0] - padding, levels.shape[1] - padding), np.float32)
    total, total_square = np.zeros(variance.shape[1], np.int32), np.zeros(variance.shape[1], np.int32)
    for y in range(-padding, len(variance)):
        slide_sums_down(total, levels, half_heights, y)
        slide_sums_down(total_square, squares, half_heights, y)
        if y >= 0:
            for x in range(len(total)):
                variance[y, x] = (np.float64(count) * total_square[x] - np.float64(total[x]) ** 2) / count
    return variance


@compile_fast_kernel
def _compute_magnitude(dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
    magnitude = np.empty(dx.shape, np.int32)
    for y in range(dx.shape[0]):
        for x in range(dx.shape[1]):
            length = np.sqrt(np.float32(dx[y, x]) ** 2 + np.float32(dy[y, x]) ** 2)
            magnitude[y, x] = np.int32(length / np.float32(EDGE_UNIT) + np.float32(0.5))
    return magnitude


@compile_fast_kernel
def _compute_direction_bins(dx: np.ndarray, dy: np.ndarray, boundary_slopes: tuple[float, ...]) -> np.ndarray:
    """`boundary_slopes` separate the bins of the first quadrant. The others follow by reflection."""
    bins, half = np.empty(dx.shape, np.uint8), 2 * len(boundary_slopes)
    for y in range(dx.shape[0]):
        for x in range(dx.shape[1]):
            bin_index = 0
            for slope in boundary_slopes:
                bin_index += 1 if abs(np.float64(dy[y, x])) > slope * abs(np.float64(dx[y, x])) else 0
            bin_index = half - bin_index if dx[y, x] < 0 else bin_index
            bins[y, x] = 2 * half - bin_index if dy[y, x] < 0 and bin_index else bin_index
    return bins


@compile_fast_kernel
def _compute_orientation_measures(
    bins: np.ndarray, weights: np.ndarray, directions: int, half_heights: np.ndarray
) -> np.ndarray:
    padding = len(half_heights) - 1
    height, width = bins.shape[0] - padding, bins.shape[1] - padding
    maps, histograms = np.empty((2, height, width), np.float32), np.empty((directions, width), np.float32)
    sums, flat_indices = allocate_histograms(bins, directions, padding // 2, INTEGER_OFFSET_BITS)
    as_floats = sums.view(np.float64)
    for y in range(-padding, height):
        slide_histograms_down(sums, flat_indices, weights, half_heights, y)
        if y >= 0:
            for theta in range(directions):
                offset_sums, histogram = as_floats[theta, padding:], histograms[theta]
                for x in range(width):
                    histogram[x] = np.float32(offset_sums[x] - INTEGER_OFFSET) * np.float32(EDGE_UNIT)
            m4, m5 = compute_edge_asymmetry(histograms), compute_edge_concentration(histograms)
            for x in range(width):
                maps[0, y, x], maps[1, y, x] = m4[x], m5[x]
    return maps


@compile_fast_kernel
def _compute_histogram_change(bins: np.ndarray, count: int, half_heights: np.ndarray) -> np.ndarray:
    """`bins` has one more pixel of padding than the radius, so that border pixels have neighbors."""
    padding = len(half_heights) - 1
    height, width = bins.shape[0] - padding - 2, bins.shape[1] - padding - 2
    change = np.zeros((height, width), np.uint16)  # enough for a radius of 25
    counts, flat_indices = allocate_histograms(bins, count, padding // 2, np.int16(0))
    ones, recent = np.ones_like(bins), np.zeros((3, count, width + 2), np.int16)
    for y in range(-padding, height + 2):
        slide_histograms_down(counts, flat_indices, ones, half_heights, y)
        for j in range(count):
            above, level, below = recent[(y - 2) % 3, j], recent[(y - 1) % 3, j], recent[y % 3, j]
            newest = counts[j, padding:]
            for x in range(width + 2):
                below[x] = newest[x]
            if y >= 2:
                total = change[y - 2]
                for x in range(width):
                    center, distance = level[x + 1], 0
                    for dx in range(3):
                        for neighbor in (above[x + dx], level[x + dx], below[x + dx]):
                            distance += (center - neighbor) * (center - neighbor)
                    total[x] += distance
    return change
