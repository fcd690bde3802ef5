"""Line coordinates: the affine frame in which a line's outline is the unit square.

An outline is four corners in page pixels, clockwise from the top of the first letter. In line coordinates,
x runs from 0 to 1 in the reading direction, and y from 0 at the top edge to 1 at the bottom edge.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from paarvai.core.ocr_result import Box, Point

MAX_LINE_IMAGE_SIDE = 6000  # pixels
BACKGROUND_SAMPLE_STRIDE = 16  # pixels between the samples whose median is the paper color


def to_line_coordinates(outline: Sequence[Point], points: np.ndarray) -> np.ndarray:
    """Transform `points` of shape (..., 2) from page pixels to the line coordinates of `outline`."""
    origin, axes = _compute_basis(outline)
    return (points - origin) @ np.linalg.pinv(axes)


def to_page_coordinates(outline: Sequence[Point], points: np.ndarray) -> np.ndarray:
    """Invert `to_line_coordinates`."""
    origin, axes = _compute_basis(outline)
    return origin + points @ axes


def contains_points(outline: Sequence[Point], points: np.ndarray) -> np.ndarray:
    """Return, for `points` of shape (..., 2), whether each lies inside `outline`."""
    return (np.abs(to_line_coordinates(outline, points) - 0.5) < 0.5).all(axis=-1)


def contains_center(outline: Sequence[Point], other: Sequence[Point]) -> bool:
    """Return whether the center of the outline `other` lies inside `outline`."""
    return bool(contains_points(outline, np.mean(other, axis=0)))


def compute_vertical_iou(outline: Sequence[Point], other: Sequence[Point]) -> float:
    """Return the IoU of two outlines' extents across the line, midway through their horizontal overlap.

    It is 1 for a line and any slice of it, and 0 for outlines that share no stretch of the line.
    """
    corners = to_line_coordinates(outline, np.array(other, float))
    start, end = max(corners[:, 0].min(), 0), min(corners[:, 0].max(), 1)
    if start >= end:
        return 0.0
    top, bottom = (np.interp((start + end) / 2, *corners[edge].T) for edge in ([0, 1], [3, 2]))
    top, bottom = min(top, bottom), max(top, bottom)
    return float(max(min(bottom, 1) - max(top, 0), 0) / (max(bottom, 1) - min(top, 0)))


def slice_outline(outline: Sequence[Point], start: float, end: float) -> tuple[Point, ...]:
    """Return the part of `outline` from x = `start` to x = `end` in line coordinates, to 0.1 pixel."""
    corners = to_page_coordinates(outline, np.array([(start, 0), (end, 0), (end, 1), (start, 1)]))
    return tuple((x, y) for x, y in corners.round(1).tolist())


def compute_spans(outline: Sequence[Point], boxes: Sequence[Box]) -> np.ndarray:
    """Return the start and end x of each box in line coordinates, with shape (len(boxes), 2)."""
    positions = to_line_coordinates(outline, np.reshape(boxes, (-1, 2)))[:, 0]
    return np.sort(positions.reshape(-1, 2), axis=1)


def crop_line_image(page: np.ndarray, outline: Sequence[Point], margin: float = 0.1) -> np.ndarray:
    """Return the rectified image of `outline`.

    Args:
        page: RGB image of shape (height, width, 3). Pixels outside it take its median color.
        margin: The border on every side, in line heights.
    """
    origin, axes = _compute_basis(outline)
    length, height = np.maximum(np.hypot(*axes.T), 1)
    scale = min(1, MAX_LINE_IMAGE_SIDE / (length + height))
    steps = axes / [[length], [height]] / scale
    border = round(margin * height * scale)
    corner = origin + (0.5 - border) * steps.sum(axis=0) - 0.5  # OpenCV's origin is a pixel's center
    size = max(round(length * scale), 1) + 2 * border, max(round(height * scale), 1) + 2 * border
    samples = page[::BACKGROUND_SAMPLE_STRIDE, ::BACKGROUND_SAMPLE_STRIDE]
    background = np.median(samples.reshape(-1, 3), axis=0).tolist()
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(page, np.column_stack([*steps, corner]), size, flags=flags, borderValue=background)


def _compute_basis(outline: Sequence[Point]) -> tuple[np.ndarray, np.ndarray]:
    """Return the origin, shape (2,), and the x and y axes as the rows of a (2, 2) array."""
    corners = np.array(outline, float)
    return corners[0], corners[[1, 3]] - corners[0]
