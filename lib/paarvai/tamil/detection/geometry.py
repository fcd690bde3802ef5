"""The measurements of a page's line segments that block analysis works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paarvai.core.ocr_result import BLOCK_KINDS
from paarvai.core.shapes import Box
from paarvai.tamil.detection import network_output
from paarvai.tamil.detection.layout_maps import SAMPLES_PER_LINE, LayoutMaps
from paarvai.tamil.layout.text_line import TextLine

MAX_BASELINE_STEP = 0.7  # x-heights between segments on one baseline

Row = list[int]  # indices of the segments of one line, from left to right


@dataclass(frozen=True)
class PageGeometry:
    """Every array has one entry for each of `lines`, in pixels of the preprocessed page."""

    lines: Sequence[TextLine]
    maps: LayoutMaps
    rules: Sequence[Box] = ()  # the page's horizontal rules

    @cached_property
    def left(self) -> np.ndarray:
        return np.array([line.left for line in self.lines])

    @cached_property
    def right(self) -> np.ndarray:
        return np.array([line.right for line in self.lines])

    @cached_property
    def width(self) -> np.ndarray:
        return self.right - self.left

    @cached_property
    def x_height(self) -> np.ndarray:
        return np.array([line.x_height for line in self.lines])

    @cached_property
    def end_y(self) -> np.ndarray:
        """The y of each center curve at its left and right end."""
        return np.array([line.compute_center_y(np.array([line.left, line.right])) for line in self.lines])

    @cached_property
    def y(self) -> np.ndarray:
        """The y of each segment's middle, corrected for the page's residual skew."""
        slope = np.diff(self.end_y)[:, 0] @ self.width / (self.width @ self.width)
        return self.end_y.mean(axis=1) - slope * (self.left + self.right) / 2

    @cached_property
    def attributes(self) -> np.ndarray:
        """The channels of `network_output`, averaged along each segment."""
        return np.array([self.maps.sample_line(line) for line in self.lines])

    def measure_x_height(self, indices: np.ndarray | Row) -> float:
        return float(np.average(self.x_height[indices], weights=self.width[indices]))

    def measure_extent(self, indices: np.ndarray | Row) -> float:
        """Return the width of the box around the segments `indices`."""
        return self.right[indices].max() - self.left[indices].min()

    def classify_block(self, indices: np.ndarray | Row) -> str:
        """Return the most likely of `BLOCK_KINDS`, other than a table, for the segments `indices`."""
        logits = self.width[indices] @ self.attributes[indices, network_output.KINDS]
        logits[BLOCK_KINDS.index("table")] = -np.inf
        return BLOCK_KINDS[logits.argmax()]

    def split_baselines(self, indices: np.ndarray) -> list[Row]:
        """Group the segments `indices` by baseline, from top to bottom."""
        indices = indices[np.argsort(self.y[indices], kind="stable")]
        max_steps = MAX_BASELINE_STEP * np.maximum(self.x_height[indices[1:]], self.x_height[indices[:-1]])
        groups = np.split(indices, np.flatnonzero(np.diff(self.y[indices]) > max_steps) + 1)
        return [group[np.argsort(self.left[group], kind="stable")].tolist() for group in groups if len(group)]

    def score_vertical_link(self, upper: Row, lower: Row) -> float | None:
        """Return the mean block logit between two rows, or None if no part of one is above the other."""
        logits = []
        for first in upper:
            for second in lower:
                left, right = (
                    max(self.left[first], self.left[second]),
                    min(self.right[first], self.right[second]),
                )
                if left < right:
                    x = np.linspace(left, right, SAMPLES_PER_LINE + 2)[1:-1]
                    y = (self.lines[first].compute_center_y(x) + self.lines[second].compute_center_y(x)) / 2
                    logits.append((self.maps.sample_channel(network_output.BLOCK, x, y).mean(), right - left))
        return float(np.average(np.array(logits)[:, 0], weights=np.array(logits)[:, 1])) if logits else None
