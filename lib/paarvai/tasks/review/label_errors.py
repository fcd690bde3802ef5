"""Where one image's labels disagree with a prediction that was not trained on them.

Areas are compared with the union of the other side's shapes. So a model that merges or splits regions, as
models often do, raises no alarm.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import shapely
from shapely import Geometry
from shapely.affinity import scale

from paarvai.core.geometry import build_geometry
from paarvai.core.shapes import Point, Shape, generate_id
from paarvai.textfind import Region

MIN_SCORE = 0.2
MIN_COVERED_FRACTION = 0.2  # a shape with less of its area on the other side's shapes has no counterpart
MIN_TEXT_FRACTION = 0.5  # of a non-text label; with less predicted text, that text is reported as missed
OPENING_RADIUS = 0.3  # in region thicknesses: removes the slivers between a region and its labels
FULL_PART_LENGTH = 2  # in region thicknesses: a shorter unlabelled part may be the gap between two words
MERGED_PART_WEIGHT = 0.6
REPEAT_DECAY = 0.9  # for each further missed text on one image: much of it is left out on purpose
SEARCH_SCALE = 2  # of a label's size: how far its text is looked for
OVERSIZE_WEIGHT = 0.7  # for a label that is only too large: the model may have missed a part of its text
SPURIOUS_SCORE = 0.2  # a model misses text far more often than a person draws a box on nothing


@dataclass(frozen=True)
class LabelError:
    """One disagreement.

    Attributes:
        kind: "missed" text has no label; a "loose" label is off its text; a label has the wrong "class";
            or the model finds nothing in a "spurious" one.
        score: From 0 to 1. Higher is more probably an error.
        label: The label in question. None for missed text.
        correction: What the model would put in its place. None for a spurious label.
    """

    kind: Literal["missed", "loose", "class", "spurious"]
    score: float
    label: Shape | None
    correction: Shape | None

    @property
    def key(self) -> str:
        """An id that lasts until the label changes or, for missed text, the prediction does."""
        subject = self.label or self.correction
        identity = self.kind, subject and (subject.label, subject.category, subject.pack()["points"])
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:16]


def find_label_errors(shapes: Sequence[Shape], regions: Sequence[Region]) -> list[LabelError]:
    """Return the disagreements of at least `MIN_SCORE` between a finished image's `shapes` and `regions`."""
    comparison = _Comparison(shapes, regions)
    errors = list(comparison.check_labels())
    missed = sorted(comparison.find_missed_text(), key=lambda error: -error.score)
    errors += [replace(error, score=error.score * REPEAT_DECAY**rank) for rank, error in enumerate(missed)]
    return [error for error in errors if error.score >= MIN_SCORE]


class _Comparison:
    def __init__(self, shapes: Sequence[Shape], regions: Sequence[Region]) -> None:
        self._regions = regions
        self._proposals = [Shape("polygon", "text", r.polygon, category=r.category) for r in regions]
        self._predicted = _Area(self._proposals)
        self._labels = [s for s in shapes if s.label in ("text", "non-text") and s.kind != "stroke"]
        self._text_shapes = [shape for shape in shapes if shape.label in ("text", "dont-care")]
        self._labeled = _Area(self._text_shapes)
        self._has_categories = any(shape.category for shape in shapes)
        self._reported: list[Shape] = []  # the corrections so far, whose text is not reported as missed too

    def check_labels(self) -> Iterator[LabelError]:
        for label in self._labels:
            geometry = build_geometry(label)
            covered = self._predicted.intersect(geometry)
            if covered.area <= MIN_COVERED_FRACTION * geometry.area:
                if label.label == "text":
                    yield LabelError("spurious", SPURIOUS_SCORE, label, None)
                continue
            region = self._regions[index := self._predicted.find_best_match(geometry)]
            if label.label == "non-text":
                fraction = self._labeled.subtract(covered).area / geometry.area
                if fraction > MIN_TEXT_FRACTION:
                    self._reported.append(
                        correction := replace(label, label="text", category=region.category)
                    )
                    yield LabelError("class", region.confidence * fraction, label, correction)
                continue
            if self._has_categories and region.category and region.category != label.category:
                correction = replace(label, category=region.category)
                yield LabelError("class", region.confidence * covered.area / geometry.area, label, correction)
            yield self._check_position(label, geometry, index)

    def find_missed_text(self) -> Iterator[LabelError]:
        """Report the regions, and the thick parts of merged regions, that no label covers."""
        explained = _Area([*self._text_shapes, *self._reported])
        for region, proposal, geometry in zip(
            self._regions, self._proposals, self._predicted.geometries, strict=True
        ):
            if not geometry.area:
                continue
            remainder = explained.subtract(geometry)
            if remainder.area > (1 - MIN_COVERED_FRACTION) * geometry.area:
                yield LabelError("missed", region.confidence * remainder.area / geometry.area, None, proposal)
                continue
            thickness = _measure_thickness(geometry)
            radius = OPENING_RADIUS * thickness
            opened = remainder.buffer(-radius, join_style="mitre").buffer(radius, join_style="mitre")
            for part in shapely.get_parts(opened) if opened.area else ():
                corners = _get_corners(part)
                size = min(part.area / (FULL_PART_LENGTH * thickness**2), 1)
                score = MERGED_PART_WEIGHT * region.confidence * size
                yield LabelError("missed", score, None, replace(proposal, points=corners, id=generate_id()))

    def _check_position(self, label: Shape, geometry: Geometry, index: int) -> LabelError:
        """Score the label's empty fraction, and the unlabelled text beside it. A shifted label has both."""
        region, text = self._regions[index], self._predicted.select_counterparts(geometry, index)
        covered = text.intersection(geometry)
        outside = self._labeled.subtract(text.intersection(scale(geometry, SEARCH_SCALE, SEARCH_SCALE)))
        empty_fraction = max(1 - covered.area / geometry.area, 0)
        shift = 2 * math.sqrt(empty_fraction * min(outside.area / geometry.area, 1))
        score = region.confidence * min(max(shift, OVERSIZE_WEIGHT * empty_fraction), 1)
        expected, predicted = covered.union(outside), self._predicted.geometries[index]
        is_one_to_one = expected.symmetric_difference(predicted).area < MIN_COVERED_FRACTION * expected.area
        points = region.polygon if is_one_to_one else _get_corners(expected)
        correction = replace(label, kind="polygon", points=points)
        if is_one_to_one and empty_fraction > MIN_COVERED_FRACTION:
            self._reported.append(correction)
        return LabelError("loose", score, label, correction)


class _Area:
    """The union of some shapes, with a spatial index."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.geometries = np.array(list(map(build_geometry, shapes)), object)
        self._tree = shapely.STRtree(self.geometries)

    def select(self, geometry: Geometry) -> Geometry:
        """Return the union of the shapes that touch `geometry`."""
        return shapely.union_all(self.geometries[self._tree.query(geometry, predicate="intersects")])

    def select_counterparts(self, geometry: Geometry, best_index: int) -> Geometry:
        """Return the union of the best match and the shapes that lie mostly in `geometry`.

        In dense text, a shifted label also covers a part of the next line, which is not its text.
        """
        nearby = self.geometries[self._tree.query(geometry)]
        is_inside = shapely.area(shapely.intersection(nearby, geometry)) > 0.5 * shapely.area(nearby)
        return shapely.union_all([self.geometries[best_index], *nearby[is_inside]])

    def intersect(self, geometry: Geometry) -> Geometry:
        return geometry.intersection(self.select(geometry))

    def subtract(self, geometry: Geometry) -> Geometry:
        """Return the part of `geometry` outside this area."""
        return geometry.difference(self.select(geometry))

    def find_best_match(self, geometry: Geometry) -> int:
        """Return the index of the shape with the highest IoU. `geometry` must overlap one."""
        indices = self._tree.query(geometry)
        overlaps = shapely.area(shapely.intersection(self.geometries[indices], geometry))
        unions = shapely.area(self.geometries[indices]) + geometry.area - overlaps
        return int(indices[(overlaps / unions).argmax()])


def _measure_thickness(geometry: Geometry) -> float:
    return 2 * shapely.maximum_inscribed_circle(geometry).length


def _get_corners(geometry: Geometry) -> tuple[Point, ...]:
    """Return the corners of the smallest rectangle around `geometry`."""
    return tuple((x, y) for x, y in shapely.get_coordinates(geometry.oriented_envelope)[:4].tolist())
