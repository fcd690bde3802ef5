"""Hough detection of the long straight edges from which the screen detector builds quadrilaterals.

The functions detect near-horizontal lines. Near-vertical lines are detected in the transposed image.
"""

from typing import NamedTuple

import cv2
import numpy as np

from paarvai.core.jit import compile_kernel

MAX_LINE_COUNT = 26
MAX_SLOPE = 0.8
SLOPE_BIN_COUNT = 81
SLOPE_VOTE_RADIUS = 7  # slope bins on each side of a point's own slope
MIN_VOTES_PER_PIXEL = 0.4  # relative to the long side of the image
MAX_INLIER_SLOPE_ERROR = 0.2
MIN_GRADIENT = 0.035  # in log intensity
SATURATING_GRADIENT = 0.25
# A projector only adds light, so a screen is rarely darker than its surroundings.
DARK_INTERIOR_WEIGHT = 0.7
IMAGE_BORDER_SUPPORT = 0.55  # the support of a side that lies on the image border


class HoughLines(NamedTuple):
    """Lines y = offset + slope · x, sorted from top to bottom.

    `support[i, side, x]` is line i's cumulative edge support left of x, as the near (0) or far (1) side
    of a screen.
    """

    offsets: np.ndarray
    slopes: np.ndarray
    support: np.ndarray


def detect_lines(image: np.ndarray) -> tuple[HoughLines, HoughLines]:
    """Return the horizontal and the vertical lines of a small RGB image, including its four borders."""
    smoothed = cv2.medianBlur(image, 5)  # removes text and preserves corners
    levels = cv2.LUT(smoothed, np.log(np.arange(256, dtype=np.float32) + 16))
    dx, dy = _select_strongest_channel(
        *(cv2.Sobel(levels, -1, *order, scale=0.25) for order in ((1, 0), (0, 1)))
    )
    return _detect_horizontal_lines(dx, dy), _detect_horizontal_lines(cv2.transpose(dy), cv2.transpose(dx))


def _detect_horizontal_lines(dx: np.ndarray, dy: np.ndarray) -> HoughLines:
    height, width = dy.shape
    lines = _run_hough_transform(_find_edge_points(dx, dy), width, height)
    offsets = np.concatenate([lines[:, 0], [-0.5, height - 0.5]])
    slopes = np.concatenate([lines[:, 1], [0, 0]])
    edge_support = _compute_edge_support(dx, dy, offsets, slopes)
    edge_support[-2:] = IMAGE_BORDER_SUPPORT
    support = np.zeros((len(offsets), 2, width + 1), np.float32)
    np.cumsum(edge_support, axis=2, out=support[..., 1:])
    order = np.argsort(offsets + slopes * width / 2)
    return HoughLines(offsets[order], slopes[order], support[order])


@compile_kernel
def _select_strongest_channel(dx: np.ndarray, dy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    best_x, best_y = np.empty(dx.shape[:2], np.float32), np.empty(dx.shape[:2], np.float32)
    for y in range(dx.shape[0]):
        for x in range(dx.shape[1]):
            maximum = -1.0
            for channel in range(3):
                strength = dx[y, x, channel] ** 2 + dy[y, x, channel] ** 2
                if strength > maximum:
                    maximum, best_x[y, x], best_y[y, x] = strength, dx[y, x, channel], dy[y, x, channel]
    return best_x, best_y


def _find_edge_points(dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """Apply vertical non-maximum suppression. Return rows of x, subpixel y, slope, polarity and weight."""
    magnitude = np.abs(dy)
    above, center, below = magnitude[:-2], magnitude[1:-1], magnitude[2:]
    is_peak = (center > MIN_GRADIENT) & (center >= above) & (center > below) & (np.abs(dx[1:-1]) < center)
    y, x = np.divmod(np.flatnonzero(is_peak), dy.shape[1])
    above, center, below = above[y, x], center[y, x], below[y, x]
    subpixel = 0.5 * (above - below) / (above - 2 * center + below)
    gradient = dy[y + 1, x]
    weight = np.minimum(center / SATURATING_GRADIENT, 1) ** 0.5
    return np.column_stack([x, y + 1 + subpixel, -dx[y + 1, x] / gradient, gradient > 0, weight])


@compile_kernel
def _cast_votes(votes: np.ndarray, point: np.ndarray, width: int, sign: int) -> None:
    """Add (`sign` 1) or subtract (-1) a point's votes. Offset bins are two pixels wide."""
    bins_per_slope = (SLOPE_BIN_COUNT - 1) / (2 * MAX_SLOPE)
    point_bin = int((point[2] + MAX_SLOPE) * bins_per_slope + 0.5)
    for slope_bin in range(
        max(0, point_bin - SLOPE_VOTE_RADIUS), min(SLOPE_BIN_COUNT, point_bin + SLOPE_VOTE_RADIUS + 1)
    ):
        center_y = point[1] + (slope_bin / bins_per_slope - MAX_SLOPE) * (width / 2 - point[0])
        votes[int(point[3]), slope_bin, int((center_y + width / 2) / 2)] += sign * int(16 * point[4])


@compile_kernel
def _run_hough_transform(points: np.ndarray, width: int, height: int) -> np.ndarray:
    """Return rows of offset and slope. Each peak is refined by least squares and its inliers unvoted."""
    offset_bins = (height + width) // 2 + 2
    votes = np.zeros((2, SLOPE_BIN_COUNT, offset_bins), np.int32)
    for i in range(len(points)):
        _cast_votes(votes, points[i], width, 1)
    is_unassigned = np.ones(len(points), np.bool_)
    lines = np.zeros((MAX_LINE_COUNT, 2))
    flat = votes.reshape(-1)
    for count in range(MAX_LINE_COUNT):
        max_votes = 0
        for i in range(len(flat)):
            max_votes = max(max_votes, flat[i])
        if max_votes < MIN_VOTES_PER_PIXEL * max(width, height):
            return lines[:count]
        peak = 0
        while flat[peak] != max_votes:
            peak += 1
        polarity = peak // (SLOPE_BIN_COUNT * offset_bins)
        slope = (peak // offset_bins % SLOPE_BIN_COUNT) * 2 * MAX_SLOPE / (SLOPE_BIN_COUNT - 1) - MAX_SLOPE
        offset = 2 * (peak % offset_bins) + 1 - width / 2 - slope * width / 2
        for tolerance in (1.5, 1.5, 1.0):
            n = sx = sy = sxx = sxy = 1e-9
            for i in range(len(points)):
                x, y = points[i, 0], points[i, 1]
                if (
                    abs(y - offset - slope * x) <= tolerance
                    and abs(points[i, 2] - slope) < MAX_INLIER_SLOPE_ERROR
                    and points[i, 3] == polarity
                ):
                    w = points[i, 4]
                    n, sx, sy, sxx, sxy = n + w, sx + w * x, sy + w * y, sxx + w * x * x, sxy + w * x * y
                    if is_unassigned[i]:
                        is_unassigned[i] = False
                        _cast_votes(votes, points[i], width, -1)
            slope = (sxy - sx * sy / n + slope) / (sxx - sx * sx / n + 1)
            offset = (sy - slope * sx) / n
        lines[count, 0], lines[count, 1] = offset, slope
    return lines


@compile_kernel
def _compute_edge_support(
    dx: np.ndarray, dy: np.ndarray, offsets: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    """Return (lines, 2, width) values in [0, 1): the strength of the gradient normal to each line."""
    height, width = dy.shape
    support = np.zeros((len(offsets), 2, width), np.float32)
    for line in range(len(offsets)):
        for x in range(width):
            row = int(np.floor(offsets[line] + slopes[line] * x))
            for y in range(max(row, 0), min(row + 2, height)):
                normal, tangent = dy[y, x] - slopes[line] * dx[y, x], dx[y, x] + slopes[line] * dy[y, x]
                step = max(0.0, abs(normal) - 2 * abs(tangent) - MIN_GRADIENT / 2)
                strength = step / (step + 2 * MIN_GRADIENT)
                for side in range(2):
                    is_bright_inside = (normal > 0) == (side == 0)
                    weighted = strength if is_bright_inside else DARK_INTERIOR_WEIGHT * strength
                    support[line, side, x] = max(support[line, side, x], weighted)
    return support
