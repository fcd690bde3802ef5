"""Box and pixel metrics of text detections. Commands, training and pages all score through this module."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from paarvai.core.metrics import ConfusionCounts, compute_mean_f1
from paarvai.core.regions import PLAIN_CLASS
from paarvai.imaging.resize import get_size
from paarvai.tasks.models.backend import Score
from paarvai.tasks.text.ground_truth import GroundTruth
from paarvai.textfind import Detection, Region
from paarvai.textfind.box_matching import BoxMatching, match_boxes

BOX_ERROR_KINDS = ("merged", "split", "missed", "false")  # fields of `BoxMatching`


@dataclass(frozen=True)
class ImageScore:
    """The counts for one image.

    Attributes:
        boxes: None if its text is labelled only with brush strokes.
        box_errors: The number of boxes of each of `BOX_ERROR_KINDS`.
        class_pairs: The labelled and the predicted class of each box, if the labels state classes. None
            stands for the missing partner of an unmatched box.
    """

    pixels: ConfusionCounts
    boxes: ConfusionCounts | None = None
    box_errors: Mapping[str, int] = field(default_factory=dict)
    class_pairs: Sequence[Sequence[str | None]] = ()

    @property
    def has_text(self) -> bool:
        return self.pixels.positive_count > 0


def match_regions(detection: Detection, truth: GroundTruth) -> tuple[list[np.ndarray], BoxMatching]:
    """Return the detected polygons, in pixels of `truth.mask`, and their ICDAR 2015 matching to `truth`."""
    return _match_to_truth(detection.regions(get_size(truth.mask)), truth)


def _match_to_truth(regions: Sequence[Region], truth: GroundTruth) -> tuple[list[np.ndarray], BoxMatching]:
    polygons = [np.array(region.polygon) for region in regions]
    return polygons, match_boxes(polygons, truth.polygons, truth.ignored_polygons)


def _pair_classes(
    regions: Sequence[Region], truth: GroundTruth, matching: BoxMatching
) -> list[tuple[str | None, str | None]]:
    predicted = [region.category or PLAIN_CLASS for region in regions]
    labeled = [category or PLAIN_CLASS for category in truth.categories]
    return [
        *((labeled[label], predicted[prediction]) for prediction, label in matching.matches),
        *((labeled[label], None) for label in matching.split + matching.merged_labels + matching.missed),
        *(
            (None, predicted[index])
            for index in matching.merged + matching.split_predictions + matching.false
        ),
    ]


def score_detection(detection: Detection, truth: GroundTruth) -> ImageScore:
    pixels = ConfusionCounts.from_masks(detection.mask(get_size(truth.mask)), truth.mask)
    if not truth.has_boxes:
        return ImageScore(pixels)
    _, matching = _match_to_truth(regions := detection.regions(get_size(truth.mask)), truth)
    return ImageScore(
        pixels,
        matching.counts,
        {kind: len(getattr(matching, kind)) for kind in BOX_ERROR_KINDS},
        _pair_classes(regions, truth, matching) if truth.has_classes else (),
    )


def summarize_scores(scores: Sequence[ImageScore]) -> dict[str, Any]:
    """Return the metrics over images, with the counts behind them. An undefined metric is None."""
    pixels = sum((score.pixels for score in scores), ConfusionCounts())
    box_counts = [score.boxes for score in scores if score.boxes is not None]
    boxes = sum(box_counts, ConfusionCounts())
    metrics = {
        "box_hmean": boxes.f1,
        "box_precision": boxes.precision,
        "box_recall": boxes.recall,
        "pooled_f1": pixels.f1,
        "mean_f1": compute_mean_f1([score.pixels for score in scores]),
        "precision": pixels.precision,
        "recall": pixels.recall,
    }
    counts = {"images": len(scores), "box_images": len(box_counts), "boxes": boxes.positive_count}
    errors = {kind: sum(score.box_errors.get(kind, 0) for score in scores) for kind in BOX_ERROR_KINDS}
    metrics_or_none = {name: replace_nan(value) for name, value in metrics.items()}
    return {**counts, **metrics_or_none, "box_errors": errors, **_summarize_classes(scores)}


def _summarize_classes(scores: Sequence[ImageScore]) -> dict[str, Any]:
    """Return the scores in which a box counts only with the right class, or {} if no label has a class."""
    pair_counts = Counter(
        (labeled, predicted) for score in scores for labeled, predicted in score.class_pairs
    )
    if not pair_counts:
        return {}
    by_class: dict[str, ConfusionCounts] = defaultdict(ConfusionCounts)
    for (labeled, predicted), count in pair_counts.items():
        if labeled:
            by_class[labeled] += (
                ConfusionCounts(count) if labeled == predicted else ConfusionCounts(0, 0, count)
            )
        if predicted and predicted != labeled:
            by_class[predicted] += ConfusionCounts(0, count)
    correct_count = sum(counts.true_positives for counts in by_class.values())
    matched_count = sum(count for pair, count in pair_counts.items() if all(pair))
    return {
        "class_accuracy": correct_count / matched_count if matched_count else None,
        "classes": {
            name: {
                "boxes": counts.positive_count,
                "box_hmean": replace_nan(counts.f1),
                "box_precision": replace_nan(counts.precision),
                "box_recall": replace_nan(counts.recall),
            }
            for name, counts in sorted(by_class.items())
        },
    }


def is_box_labeled(scores: Sequence[ImageScore]) -> bool:
    """Return whether at least half of the images with text are labelled with boxes or polygons."""
    has_boxes = [score.boxes is not None for score in scores if score.has_text]
    return any(has_boxes) and 2 * sum(has_boxes) >= len(has_boxes)


def compute_deciding_score(scores: Sequence[ImageScore]) -> Score | None:
    """Return box H-mean if the labels are boxes or polygons, else pixel F1; None if no pixel is text.

    On images whose labels state classes, a box counts only with the right class.
    """
    metrics = summarize_scores(scores)
    if metrics["pooled_f1"] is None:
        return None
    if is_box_labeled(scores) and "classes" in metrics:
        boxes = sum((_count_with_classes(score) for score in scores), ConfusionCounts())
        detail = f"ignoring classes {metrics['box_hmean']:.3f}"
        return Score(
            "box H-mean with classes", boxes.f1, metrics, tie_breaker=metrics["pooled_f1"], detail=detail
        )
    if is_box_labeled(scores):
        detail = f"pixel F1 {metrics['pooled_f1']:.3f}"
        return Score(
            "box H-mean", metrics["box_hmean"], metrics, tie_breaker=metrics["pooled_f1"], detail=detail
        )
    return Score("pixel F1", metrics["pooled_f1"], metrics)


def _count_with_classes(score: ImageScore) -> ConfusionCounts:
    """Return the box counts, with each match of the wrong class as a false positive and a false negative."""
    count = sum(all(pair) and pair[0] != pair[1] for pair in score.class_pairs)
    return (score.boxes or ConfusionCounts()) + ConfusionCounts(-count, count, count)


def replace_nan(value: float) -> float | None:
    """Return None for NaN, which JSON cannot hold."""
    return None if math.isnan(value) else value
