"""The rasterizer from which every mask is derived. Sizes are (width, height) in pixels."""

from collections.abc import Iterable, Mapping

import cv2
import numpy as np

from paarvai.core.regions import MASK_VALUES, NON_TEXT, UNKNOWN
from paarvai.core.shapes import Shape

Size = tuple[int, int]

SUBPIXEL_BITS = 4
MAX_THICKNESS = 32767  # OpenCV's limit


def rasterize_shapes(
    shapes: Iterable[Shape], values: Mapping[str, int], size: Size, scaled_to: Size
) -> np.ndarray:
    """Paint shapes in order on a zeroed uint8 mask.

    Args:
        shapes: Shapes in the coordinates of an image of `size`.
        values: The mask value for each shape label.
        size: The size of that image.
        scaled_to: The size of the mask.
    """
    mask = np.zeros(scaled_to[::-1], np.uint8)
    scale = np.divide(scaled_to, size)
    for shape in shapes:
        points = np.array(shape.get_outline()) * scale
        if shape.kind == "stroke":
            _draw_stroke(mask, points, shape.radius * scale.mean(), values[shape.label])
        else:
            window, inside = compute_polygon_window(mask, points)
            window[inside & (window == 0) if shape.beneath else inside] = values[shape.label]
    return mask


def label_mask(shapes: Iterable[Shape], size: Size, done: bool, scaled_to: Size | None = None) -> np.ndarray:
    """Rasterize text-region labels to a uint8 mask of the values in `core.regions`.

    Unpainted pixels are NON_TEXT if the image is `done`, and UNKNOWN otherwise. The mask has the size
    `scaled_to`, which defaults to the image's `size`.
    """
    mask = rasterize_shapes(shapes, MASK_VALUES, size, scaled_to or size)
    if done:
        mask[mask == UNKNOWN] = NON_TEXT
    return mask


def compute_covered_fraction(corners: np.ndarray, mask: np.ndarray) -> float:
    """Return the fraction of the pixels of polygon `corners`, (n, 2), at which boolean `mask` is true."""
    window, inside = compute_polygon_window(mask, corners)
    return float(window[inside].mean()) if inside.any() else 0.0


def compute_polygon_window(mask: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scan-convert polygon `corners`, (n, 2), by the even-odd rule at pixel centers.

    `cv2.fillPoly` also paints every pixel that the outline touches, which dilates small text.

    Returns:
        A view of `mask` over the polygon's bounding box, and a boolean array of that shape: the interior.
    """
    left, top = np.clip(np.ceil(corners.min(axis=0) - 0.5), 0, mask.shape[::-1]).astype(int)
    right, bottom = np.clip(np.ceil(corners.max(axis=0) - 0.5), 0, mask.shape[::-1]).astype(int)
    (x0, y0), (x1, y1) = corners.T, np.concatenate([corners[1:], corners[:1]]).T
    row_centers = np.arange(top, bottom)[:, None] + 0.5
    row, edge = np.nonzero((y0 <= row_centers) != (y1 <= row_centers))
    x = x0[edge] + (row_centers[row, 0] - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    crossings = np.zeros((bottom - top, right - left + 1), np.uint8)
    np.add.at(crossings, (row, np.clip(np.ceil(x - 0.5) - left, 0, right - left).astype(int)), 1)
    inside = np.cumsum(crossings[:, :-1], axis=1, dtype=np.uint8) & 1
    return mask[top:bottom, left:right], inside.view(bool)


def _draw_stroke(mask: np.ndarray, path: np.ndarray, radius: float, value: int) -> None:
    # OpenCV's coordinates are pixel centers, in fixed point. Repeating the last point draws a lone one.
    fixed_path = np.rint((np.concatenate([path, path[-1:]]) - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
    thickness = int(np.clip(round(2 * radius) - 1, 1, MAX_THICKNESS))
    cv2.polylines(mask, [fixed_path], False, value, thickness, shift=SUBPIXEL_BITS)
