"""The connected components of a binary page, and the detection of those that cannot be glyphs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from paarvai.tamil.layout.spatial_index import PointIndex

HEIGHT_PER_X_HEIGHT = 1.4  # of a typical glyph, with its ascender or descender
MIN_X_HEIGHT = 4  # pixels
MIN_GLYPH_SIDE, MAX_GLYPH_ASPECT = 3, 8
INDEX_BAND_HEIGHT = 32  # pixels
# In x-heights:
MIN_RULE_LENGTH, MAX_RULE_THICKNESS, MAX_RULE_HEIGHT = 5, 0.3, 0.7
MIN_FIGURE_SIDE, MAX_HEADLINE_HEIGHT = 4, 16
MAX_RULE_SLOPE = 0.02
MIN_HEADLINE_DENSITY, MIN_SOLID_FIGURE_DENSITY = 0.1, 0.25  # area / box area


@dataclass(frozen=True)
class Components:
    """`labels` is the label image. The other arrays have one entry per label; label 0 is the background."""

    labels: np.ndarray
    left: np.ndarray
    top: np.ndarray
    width: np.ndarray
    height: np.ndarray
    area: np.ndarray
    x: np.ndarray  # of the centroid
    y: np.ndarray

    @classmethod
    def from_mask(cls, mask: np.ndarray) -> Self:
        """Label the 8-connected components of the boolean `mask`."""
        count, labels = cv2.connectedComponents(mask.astype(np.uint8, copy=False))
        # Statistics come from the run-length encoding: OpenCV's own also visit every background pixel.
        edges = np.flatnonzero(np.diff(mask.astype(bool, copy=False), axis=1, prepend=False, append=False))
        rows, starts = np.divmod(edges[::2], mask.shape[1] + 1)
        run_labels, lengths = labels[rows, starts], edges[1::2] - edges[::2]
        left, top = np.full((2, count), max(mask.shape))
        right, bottom = np.zeros((2, count), int)
        left[0] = top[0] = 0
        np.minimum.at(left, run_labels, starts)
        np.minimum.at(top, run_labels, rows)
        np.maximum.at(right, run_labels, starts + lengths)
        np.maximum.at(bottom, run_labels, rows + 1)
        area = np.bincount(run_labels, lengths, count).astype(int)
        x, y = (
            np.bincount(run_labels, lengths * centers, count) / area.clip(1)
            for centers in (starts + lengths / 2, rows + 0.5)
        )
        return cls(labels, left, top, right - left, bottom - top, area, x, y)

    @cached_property
    def right(self) -> np.ndarray:
        return self.left + self.width

    @cached_property
    def bottom(self) -> np.ndarray:
        return self.top + self.height

    @cached_property
    def centroid_index(self) -> PointIndex:
        return PointIndex(self.x, self.y, INDEX_BAND_HEIGHT)

    def estimate_x_height(self) -> float:
        """Return the x-height in pixels from the area-weighted median height, or 0 on a blank page."""
        is_glyph = np.minimum(self.width, self.height) >= MIN_GLYPH_SIDE
        is_glyph &= self.height < MAX_GLYPH_ASPECT * self.width
        if not is_glyph.any():
            return 0.0
        areas = self.area[is_glyph]
        max_weight = np.sort(areas)[-min(20, len(areas) // 4 + 1)]  # so that figures weigh as glyphs do
        median_height = compute_weighted_median(self.height[is_glyph], np.minimum(areas, max_weight))
        return max(median_height / HEIGHT_PER_X_HEIGHT, MIN_X_HEIGHT)

    def find_rules(self, x_height: float, labels: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return which of the components `labels`, by default all, are horizontal rules."""
        width = self.width[labels]
        return (
            (width > MIN_RULE_LENGTH * x_height)
            & (self.area[labels] < MAX_RULE_THICKNESS * x_height * width)
            & (self.height[labels] < MAX_RULE_HEIGHT * x_height + MAX_RULE_SLOPE * width)
        )

    def find_figures(self, x_height: float) -> np.ndarray:
        """Return a mask of the components that are too large for glyphs, and of those inside dense ones."""
        is_figure = np.zeros(len(self.area), bool)
        for label in np.flatnonzero(self.height > MIN_FIGURE_SIDE * x_height).tolist():
            if self._is_headline_glyph(label, x_height):
                continue
            is_figure[label] = True
            left, top, right, bottom = (
                self.left[label],
                self.top[label],
                self.right[label],
                self.bottom[label],
            )
            is_solid = self.area[label] > MIN_SOLID_FIGURE_DENSITY * self.height[label] * self.width[label]
            if is_solid and self.width[label] > MIN_FIGURE_SIDE * x_height:
                inner = self.centroid_index.query(left, top, right, bottom)
                is_inside = (self.left[inner] >= left) & (self.right[inner] <= right)
                is_inside &= (self.top[inner] >= top) & (self.bottom[inner] <= bottom)
                is_figure[inner[is_inside]] = True
        return is_figure

    def _is_headline_glyph(self, label: int, x_height: float) -> bool:
        """Return whether a large component is in a row with at least two others of a similar height."""
        x, y, height, width = self.x[label], self.y[label], self.height[label], self.width[label]
        is_dense = self.area[label] > MIN_HEADLINE_DENSITY * height * width
        if height >= min(MAX_HEADLINE_HEIGHT * x_height, 4 * width) or not is_dense:
            return False
        row = self.centroid_index.query(x - 4 * height, y - 0.4 * height, x + 4 * height, y + 0.4 * height)
        is_similar = np.abs(self.height[row] - height) < 0.6 * height
        return int(np.count_nonzero(is_similar & (4 * self.width[row] > self.height[row]))) >= 3


def compute_weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    cumulative_weights = np.cumsum(weights[order])
    return float(values[order][np.searchsorted(cumulative_weights, cumulative_weights[-1] / 2)])
