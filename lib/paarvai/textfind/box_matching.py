"""Matching detected regions to labelled polygons, by the protocol of ICDAR 2015 (Karatzas et al.)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike

from paarvai.core.metrics import ConfusionCounts

MIN_IOU = 0.5
MIN_INSIDE_FRACTION = 0.5  # a polygon lies in another if more than this fraction of its area does


@dataclass(frozen=True)
class BoxMatching:
    """Every prediction and every label is in exactly one group. Values are indices into the inputs.

    Attributes:
        matches: One-to-one (prediction, label) pairs.
        merged: Unmatched predictions that hold several labels.
        split: Unmatched labels that hold several predictions.
        missed: The other unmatched labels, but for `merged_labels`.
        false: The other unmatched predictions, but for `split_predictions` and `ignored`.
        ignored: Predictions that lie mostly in a don't-care polygon. They are not counted.
        merged_labels: The unmatched labels inside `merged` predictions.
        split_predictions: The unmatched predictions inside `split` labels.
    """

    matches: tuple[tuple[int, int], ...]
    merged: tuple[int, ...]
    split: tuple[int, ...]
    missed: tuple[int, ...]
    false: tuple[int, ...]
    ignored: tuple[int, ...]
    merged_labels: tuple[int, ...]
    split_predictions: tuple[int, ...]

    @property
    def counts(self) -> ConfusionCounts:
        """Its `f1` is the H-mean. Add the counts of several images to pool them."""
        return ConfusionCounts(
            len(self.matches),
            len(self.merged) + len(self.split_predictions) + len(self.false),
            len(self.split) + len(self.merged_labels) + len(self.missed),
        )


def match_boxes(
    predicted: Sequence[ArrayLike], truth: Sequence[ArrayLike], ignored: Sequence[ArrayLike] = ()
) -> BoxMatching:
    """Match `predicted` to `truth` one to one, at an intersection over union above 0.5, best first.

    Each polygon is (point count, 2), in the same pixels. `ignored` holds the don't-care areas.
    """
    predictions, labels = _build_polygons(predicted), _build_polygons(truth)
    rows, _, overlaps = _compute_intersections(predictions, _build_polygons(ignored))
    skipped = set(rows[overlaps > MIN_INSIDE_FRACTION * shapely.area(predictions[rows])].tolist())
    rows, columns, overlaps = _compute_intersections(predictions, labels)
    prediction_areas, label_areas = shapely.area(predictions[rows]), shapely.area(labels[columns])
    ious = overlaps / (prediction_areas + label_areas - overlaps)
    open_predictions, open_labels = set(range(len(predictions))) - skipped, set(range(len(labels)))
    matches = []
    for index in np.argsort(-ious, kind="stable")[: np.count_nonzero(ious > MIN_IOU)]:
        row, column = int(rows[index]), int(columns[index])
        if row in open_predictions and column in open_labels:
            matches.append((row, column))
            open_predictions.remove(row)
            open_labels.remove(column)
    inside = overlaps > MIN_INSIDE_FRACTION * label_areas
    merged, merged_labels = _take_containers(rows[inside], columns[inside], open_predictions, open_labels)
    inside = overlaps > MIN_INSIDE_FRACTION * prediction_areas
    split, split_predictions = _take_containers(columns[inside], rows[inside], open_labels, open_predictions)
    groups = (merged, split, open_labels, open_predictions, skipped, merged_labels, split_predictions)
    return BoxMatching(tuple(sorted(matches)), *(tuple(sorted(group)) for group in groups))


def _build_polygons(outlines: Sequence[ArrayLike]) -> np.ndarray:
    polygons = np.array([shapely.Polygon(np.asarray(outline, float)) for outline in outlines], object)
    return shapely.make_valid(polygons, method="structure", keep_collapsed=False)


def _compute_intersections(
    first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the indices of the pairs whose bounds overlap, and the area of each pair's intersection."""
    rows, columns = shapely.STRtree(second).query(first)
    return rows, columns, shapely.area(shapely.intersection(first[rows], second[columns]))


def _take_containers(
    outer: np.ndarray, inner: np.ndarray, open_outer: set[int], open_inner: set[int]
) -> tuple[set[int], set[int]]:
    """Remove from the open sets, and return, the `outer` indices with several `inner` ones, and those."""
    containers = open_outer & set(np.flatnonzero(np.bincount(outer) > 1).tolist())
    contents = open_inner & set(inner[np.isin(outer, list(containers))].tolist())
    open_outer -= containers
    open_inner -= contents
    return containers, contents
