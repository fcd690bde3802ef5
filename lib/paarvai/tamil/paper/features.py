"""Gradient-direction features of a glyph: one vector for the SVM, and a frame sequence for the HMM."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from paarvai.tamil.paper.gradient_directions import DIRECTION_COUNT, GRID_SIZE, compute_direction_maps

ZONE_COUNT = 8  # the vector pools 8 × 8 zones, and a frame the 8 zones of one column
FRAME_COUNT = 13
COLUMN_SIZE = ZONE_COUNT * DIRECTION_COUNT
FRAME_SIZE = 2 * COLUMN_SIZE + 1  # a column, its delta, and the log aspect ratio
VECTOR_SIZE = ZONE_COUNT * ZONE_COUNT * DIRECTION_COUNT + 1
BATCH_SIZE = 256
VECTOR_ASPECT_WEIGHT = 0.12
FRAME_ASPECT_WEIGHT = 0.05
POOLING_BLUR = 0.025  # fraction of the glyph's side


@dataclass(frozen=True)
class GlyphFeatures:
    """`vectors` is (glyphs, dimensions); `frames` is (glyphs, FRAME_COUNT, FRAME_SIZE), left to right."""

    vectors: np.ndarray
    frames: np.ndarray

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> GlyphFeatures:
        return GlyphFeatures(self.vectors[rows], self.frames[rows])

    @classmethod
    def concatenate(cls, parts: Sequence[GlyphFeatures]) -> Self:
        return cls(np.concatenate([p.vectors for p in parts]), np.concatenate([p.frames for p in parts]))


@dataclass(frozen=True)
class Projection:
    """A linear dimensionality reduction, scaled so that the distance between two glyphs is about 1."""

    mean: np.ndarray
    basis: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, classes: np.ndarray, size: int, damping: float = 1.5) -> Self:
        """Fit `size` principal components after regularized within-class whitening.

        Args:
            vectors: (glyphs, VECTOR_SIZE).
            classes: (glyphs,) class indices.
            size: The output dimension.
            damping: The multiple of the mean within-class variance that is added to every variance.
        """
        mean = vectors.mean(axis=0)
        residuals = vectors.copy()
        for index in np.unique(classes):
            residuals[classes == index] -= vectors[classes == index].mean(axis=0)
        variances, eigenvectors = np.linalg.eigh(np.cov(residuals.T))
        whitening = eigenvectors / np.sqrt(variances + damping * variances.mean())
        eigenvalues, components = np.linalg.eigh(whitening.T @ np.cov(vectors.T) @ whitening)
        basis = whitening @ components[:, : -size - 1 : -1] / np.sqrt(2 * eigenvalues[-size:].sum())
        return cls(mean, basis.astype(np.float32))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.mean) @ self.basis


def extract_features(glyphs: Sequence[np.ndarray], projection: Projection | None = None) -> GlyphFeatures:
    """Return the features of cropped uint8 bitmaps. Without a `projection`, vectors keep VECTOR_SIZE."""
    starts = range(0, max(len(glyphs), 1), BATCH_SIZE)
    return GlyphFeatures.concatenate(
        [_extract_batch_features(glyphs[start : start + BATCH_SIZE], projection) for start in starts]
    )


def _extract_batch_features(glyphs: Sequence[np.ndarray], projection: Projection | None) -> GlyphFeatures:
    glyph_count = len(glyphs)
    rows = _build_pooling_weights(ZONE_COUNT) @ compute_direction_maps(glyphs).reshape(
        glyph_count, GRID_SIZE, GRID_SIZE * DIRECTION_COUNT
    )
    columns = rows.reshape(glyph_count, ZONE_COUNT, GRID_SIZE, DIRECTION_COUNT).transpose(0, 2, 1, 3)
    columns = columns.reshape(glyph_count, GRID_SIZE, COLUMN_SIZE)
    aspect = np.log(np.array([glyph.shape[1] / glyph.shape[0] for glyph in glyphs], np.float32))

    # Square roots make the differences between zones nearly Gaussian.
    vectors = np.empty((glyph_count, VECTOR_SIZE), np.float32)
    vectors[:, :-1] = np.sqrt(_build_pooling_weights(ZONE_COUNT) @ columns).reshape(
        glyph_count, VECTOR_SIZE - 1
    )
    vectors[:, :-1] /= np.linalg.norm(vectors[:, :-1], axis=1, keepdims=True) + 1e-9
    vectors[:, -1] = VECTOR_ASPECT_WEIGHT * aspect
    frames = np.empty((glyph_count, FRAME_COUNT, FRAME_SIZE), np.float32)
    frames[..., :COLUMN_SIZE] = np.sqrt(_build_pooling_weights(FRAME_COUNT) @ columns)
    after, before = (np.clip(np.arange(FRAME_COUNT) + step, 0, FRAME_COUNT - 1) for step in (2, -2))
    frames[..., COLUMN_SIZE:-1] = frames[:, after, :COLUMN_SIZE] - frames[:, before, :COLUMN_SIZE]
    frames[..., -1] = FRAME_ASPECT_WEIGHT * aspect[:, None]
    return GlyphFeatures(projection(vectors) if projection else vectors, frames)


def _build_pooling_weights(zone_count: int) -> np.ndarray:
    """Return (zone_count, GRID_SIZE) Gaussian weights that pool the grid's cells into overlapping zones."""
    centers, cells = (
        (np.arange(zone_count) + 0.5) / zone_count,
        (np.arange(GRID_SIZE) - 0.5) / (GRID_SIZE - 2),
    )
    weights = np.exp(-0.5 * ((centers[:, None] - cells) / np.hypot(0.5 / zone_count, POOLING_BLUR)) ** 2)
    return np.where(weights > 1e-4, weights, 0).astype(np.float32)
