"""Affine and elastic data augmentation of glyph bitmaps."""

from functools import cache

import cv2
import numpy as np

WORKING_SIDE = 56  # pixels; a glyph is resampled to this area
AFFINE_DEVIATIONS = (0.07, 0.15, 0.12)  # rotation in radians, shear, log stretch
ELASTIC_DEVIATION = 1.8  # pixels
CONTROL_POINT_SPACING = 16  # pixels
CANVAS_SCALE, CANVAS_MARGIN = 1.4, 20
GAIN_RANGE = (1, 1.6)


def augment_glyph(glyph: np.ndarray, rng: np.random.Generator, strength: float = 1.0) -> np.ndarray:
    """Return a randomly rotated, sheared, stretched and elastically warped copy of `glyph`.

    Args:
        glyph: uint8 (height, width), foreground 255 on 0. The result has the same convention.
        rng: The source of randomness.
        strength: Scales every deviation; 1 is about the variation between writers.
    """
    height, width = glyph.shape
    scale = WORKING_SIDE / (height * width) ** 0.5
    size = np.maximum(np.rint([width * scale, height * scale]), 2).astype(int)
    source = cv2.resize(glyph, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    rotation, shear, stretch = rng.normal(0, AFFINE_DEVIATIONS) * strength
    linear = np.array([[np.exp(stretch), shear - rotation], [rotation, np.exp(-stretch)]])
    canvas_size = (size * CANVAS_SCALE + CANVAS_MARGIN).astype(int)
    # The displacement field is interpolated between control points.
    control_points = (
        _build_control_grid(*np.maximum(canvas_size // CONTROL_POINT_SPACING, 3).tolist()) * canvas_size
    ) @ linear.T + size / 2
    control_points += rng.normal(0, ELASTIC_DEVIATION * strength, control_points.shape)
    mapping = cv2.resize(control_points.astype(np.float32), canvas_size, interpolation=cv2.INTER_CUBIC)
    warped = cv2.remap(source, mapping, None, cv2.INTER_LINEAR)
    # The result is not binarized, since that would break thin strokes.
    left, top, width, height = cv2.boundingRect((warped > warped.max() // 4).view(np.uint8))
    bitmap = cv2.convertScaleAbs(
        warped[top : top + height, left : left + width], alpha=rng.uniform(*GAIN_RANGE)
    )
    return bitmap if width else glyph


@cache
def _build_control_grid(column_count: int, row_count: int) -> np.ndarray:
    """Return (row_count, column_count, 2) cell centers as (x, y), in (−0.5, 0.5)."""
    return (np.indices((column_count, row_count)).T + 0.5) / (column_count, row_count) - 0.5
