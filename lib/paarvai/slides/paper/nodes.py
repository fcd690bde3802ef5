"""Node-by-node matching of layout signatures: the second stage of the paper's matching (section V)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paarvai.core.jit import compile_kernel
from paarvai.slides.parameters import NODES, PaperParameters

NODE_COUNT = len(NODES)
FEATURE_SCALES = np.array([1, 1, 1, 1, 1, 20], np.float32)  # pixels per unit of y, x, h, w, words, density
TIE_BREAK_WEIGHT = 1e-3


@dataclass(frozen=True)
class NodeCounts:
    """Element counts at the eight nodes, for any number of slides."""

    matched: np.ndarray  # (..., 8)
    in_slide: np.ndarray  # (..., 8)
    in_photo: np.ndarray  # (8,)
    closeness: np.ndarray  # (...,) in [0, 1]: the mean of 1 - distance / Tv over the photo's elements

    def compute_node_scores(self, two_sided: bool) -> np.ndarray:
        """Return the (..., 8) scores f_i = matched / existing elements. An empty node scores 0."""
        return self.matched / np.maximum(self._count_existing(two_sided), 0.5)

    def compute_scores(self, parameters: PaperParameters) -> np.ndarray:
        """Return d = Σ f_i w_i for each slide, with the weights normalized. `closeness` only breaks ties.

        With `parameters.two_sided`, each node's weight is also multiplied by its element count.
        """
        weights = np.array(parameters.weights, np.float32)
        if parameters.two_sided:
            total = self.matched @ weights / np.maximum(self._count_existing(True) @ weights, 1e-6)
        else:
            total = self.compute_node_scores(False) @ weights / max(weights.sum(), 1e-6)
        return total * (1 - TIE_BREAK_WEIGHT * (1 - self.closeness))

    def select_rows(self, rows: np.ndarray | int) -> NodeCounts:
        return NodeCounts(self.matched[rows], self.in_slide[rows], self.in_photo, self.closeness[rows])

    def _count_existing(self, two_sided: bool) -> np.ndarray:
        return (self.in_slide + self.in_photo) * np.float32(0.5) if two_sided else self.in_slide


class LayoutTable:
    """The elements of many layouts in one array, with an offset for each layout and node."""

    def __init__(self, layouts: Sequence[np.ndarray]) -> None:
        self.vectors = np.concatenate(layouts)[:, 1:] * FEATURE_SCALES
        self.counts = np.array([_count_kinds(layout) for layout in layouts])
        self.starts = np.concatenate([[0], self.counts.cumsum(dtype=np.int64)])

    def match(self, layout: np.ndarray, indices: np.ndarray, threshold: float) -> NodeCounts:
        """Match the (n, 7) `layout` with the stored layouts at `indices`, within `threshold` (Tv, pixels)."""
        kinds = layout[:, 0].astype(np.int64)
        matched, closeness = _match_elements(
            layout[:, 1:] * FEATURE_SCALES, kinds, self.vectors, self.starts, indices, float(threshold)
        )
        return NodeCounts(matched, self.counts[indices], _count_kinds(layout), closeness)


def _count_kinds(layout: np.ndarray) -> np.ndarray:
    return np.bincount(layout[:, 0].astype(int), minlength=NODE_COUNT).astype(np.uint8)


@compile_kernel(fastmath=True)
def _match_elements(
    query: np.ndarray,
    kinds: np.ndarray,
    vectors: np.ndarray,
    starts: np.ndarray,
    indices: np.ndarray,
    threshold: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Greedy matching: each query element takes the nearest free element of its node within `threshold`."""
    matched, closeness = np.zeros((len(indices), NODE_COUNT), np.uint8), np.zeros(len(indices), np.float32)
    is_taken = np.zeros(len(vectors), np.bool_)
    for row, index in enumerate(indices):
        first_node = index * NODE_COUNT
        if starts[first_node] == starts[first_node + NODE_COUNT]:
            continue
        for element, kind in enumerate(kinds):
            min_distance, nearest = np.float32(threshold * threshold), -1
            for other in range(starts[first_node + kind], starts[first_node + kind + 1]):
                distance = np.float32(0)
                for column in range(4):  # position and size reject nearly all, so this branch is predictable
                    distance += (query[element, column] - vectors[other, column]) ** 2
                if distance < min_distance and not is_taken[other]:
                    for column in range(4, 6):
                        distance += (query[element, column] - vectors[other, column]) ** 2
                    if distance < min_distance:
                        min_distance, nearest = distance, other
            if nearest >= 0:
                is_taken[nearest] = True
                matched[row, kind] += 1
                closeness[row] += (1 - np.sqrt(min_distance) / threshold) / len(kinds)
    return matched, closeness
