"""Gradient direction maps of glyphs, on a grid given by pseudo-2-D nonlinear shape normalization."""

from collections.abc import Sequence

import cv2
import numpy as np

GRID_SIZE = 34  # thirty-two cells and a margin on each side
DIRECTION_COUNT = 8
SAMPLED_SIDE = 44  # pixels; every glyph is measured at this area, whatever its own
MARGIN = 2
BATCH_SIZE = 24  # small enough for the CPU cache
BAND_SLOPE = 0.7  # weight of the top and bottom bands at the glyph's edges
BAND_FLOOR = 0.02  # weight of every row in every band
MIN_DEVIATION = 0.3  # pixels


def compute_direction_maps(glyphs: Sequence[np.ndarray]) -> np.ndarray:
    """Return (glyphs, GRID_SIZE, GRID_SIZE, DIRECTION_COUNT) maps of uint8 bitmaps; each sums to 1."""
    maps = np.empty((len(glyphs), GRID_SIZE, GRID_SIZE, DIRECTION_COUNT), np.float32)
    aspects = np.array([glyph.shape[1] / glyph.shape[0] for glyph in glyphs], np.float32)
    # Glyphs are bucketed by aspect ratio, so that each bucket is processed as one array.
    x_scales = 2 ** (np.rint(2 * np.log2(aspects)).clip(-6, 6) / 4)
    for x_scale in np.unique(x_scales):
        bucket = np.flatnonzero(x_scales == x_scale)
        size = round(SAMPLED_SIDE * x_scale), round(SAMPLED_SIDE / x_scale)
        for rows in np.split(bucket, range(BATCH_SIZE, len(bucket), BATCH_SIZE)):
            stack = np.zeros((len(rows), size[1] + 2 * MARGIN, size[0] + 2 * MARGIN), np.uint8)
            for row, sampled in zip(rows.tolist(), stack[:, MARGIN:-MARGIN, MARGIN:-MARGIN], strict=True):
                interpolation = cv2.INTER_AREA if glyphs[row].size > SAMPLED_SIDE**2 else cv2.INTER_LINEAR
                sampled[:] = cv2.resize(glyphs[row], size, interpolation=interpolation)
            maps[rows] = _accumulate_gradients(stack, size[0] / size[1] / np.sqrt(aspects[rows]))
    return maps


def _accumulate_gradients(stack: np.ndarray, gradient_x_scales: np.ndarray) -> np.ndarray:
    glyph_count, _, width = stack.shape
    gradient_x, gradient_y = (
        part.reshape(stack.shape).astype(np.float32) for part in cv2.spatialGradient(stack.reshape(-1, width))
    )
    magnitude = np.sqrt(gradient_x * gradient_x + gradient_y * gradient_y)
    columns, rows = (
        _compute_cell_columns(magnitude),
        _compute_cell_columns(magnitude.transpose(0, 2, 1)).transpose(0, 2, 1),
    )
    cells = (np.arange(glyph_count, dtype=np.int32)[:, None, None] * GRID_SIZE + rows) * GRID_SIZE + columns
    edges = np.flatnonzero(magnitude > 0)
    cells, dx, dy = (
        part.take(edges) for part in (cells, gradient_x * gradient_x_scales[:, None, None], gradient_y)
    )

    # The gradient is the sum of one vector along an axis and one along a diagonal.
    octant = (dx > 0).view(np.uint8) + 2 * (dy > 0).view(np.uint8) + 4 * (abs(dx) > abs(dy)).view(np.uint8)
    axial, diagonal = np.array([(6, 6, 2, 2, 4, 0, 4, 0), (5, 7, 3, 1, 5, 7, 3, 1)]).take(octant, axis=1)
    maps = np.zeros((glyph_count, GRID_SIZE, GRID_SIZE, DIRECTION_COUNT), np.float32)
    np.add.at(maps.ravel(), cells * DIRECTION_COUNT + axial, abs(abs(dx) - abs(dy)))
    np.add.at(maps.ravel(), cells * DIRECTION_COUNT + diagonal, 2**0.5 * np.minimum(abs(dx), abs(dy)))
    maps /= maps.sum(axis=(1, 2, 3), keepdims=True) + 1e-6
    return maps


def _compute_cell_columns(magnitude: np.ndarray) -> np.ndarray:
    """Return each pixel's grid column.

    Three overlapping row bands are normalized separately, which corrects slant and uneven spacing.
    """
    row_offsets = BAND_SLOPE * (
        (2 * np.arange(magnitude.shape[1], dtype=np.float32) + 1) / magnitude.shape[1] - 1
    )
    bands = np.stack([np.maximum(-row_offsets, 0), 1 - abs(row_offsets), np.maximum(row_offsets, 0)])
    positions = bands.T @ (1 + (GRID_SIZE - 2) * _normalize_profiles((bands + BAND_FLOOR) @ magnitude + 1e-3))
    return positions.clip(0, GRID_SIZE - 1).astype(np.int32)


def _normalize_profiles(profiles: np.ndarray) -> np.ndarray:
    """Map gradient profiles to positions in [0, 1]: the mean of moment normalization and density
    equalization.
    """
    densities = profiles / profiles.sum(axis=-1, keepdims=True)
    coordinates = np.arange(profiles.shape[-1], dtype=np.float32)
    offsets = coordinates - (densities @ coordinates)[..., None]
    deviation = np.sqrt((densities * offsets**2).sum(axis=-1, keepdims=True)) + MIN_DEVIATION
    return (densities.cumsum(axis=-1) - densities / 2 + 0.5 + offsets / (4 * deviation)) / 2
