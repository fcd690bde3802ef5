"""Each model's scores on a collection's validation images, cached until an image's labels change."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from paarvai.core.metrics import ConfusionCounts
from paarvai.core.progress import Progress, ignore_progress, scale_progress, split_progress, track_progress
from paarvai.core.regions import NON_TEXT, TEXT
from paarvai.imaging.resize import get_size, resize_image
from paarvai.tasks.models.predictions import read_out_of_fold_predictions
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import TaskResult, format_count
from paarvai.tasks.text.ground_truth import GroundTruth, read_ground_truth
from paarvai.tasks.text.labels import ENGINE, METHODS
from paarvai.tasks.text.metrics import ImageScore, score_detection
from paarvai.tasks.text.predictions import get_validation_detection, list_scorable_items
from paarvai.tasks.text.split import Split, update_split
from paarvai.textfind import Detection
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

SCORING_TOPIC = "text-scoring"
MAX_COMPARED_VERSION_COUNT = 4  # latest versions of each method that are scored side by side
MAX_SCORING_LONG_SIDE = 2048  # larger images are compared at this size, and their pixel counts scaled up
THRESHOLD_STEP_COUNT = 100  # of the precision-recall curve


@dataclass(frozen=True)
class ValidationScores:
    """One model's scores, at one threshold, on images that it did not train on.

    Attributes:
        items: The images. It may be empty.
        image_scores: Their scores, in the same order.
        histograms: (image, 2, THRESHOLD_STEP_COUNT + 1) counts of the text (0) and non-text (1) pixels,
            by their probability rounded up to a step.
        out_of_fold_count: How many of the images were scored by a cross-validation fold's model.
    """

    items: list[Item]
    image_scores: list[ImageScore]
    histograms: np.ndarray
    out_of_fold_count: int

    def compute_curve(self) -> dict[float, ConfusionCounts]:
        """Return the pooled pixel counts by threshold."""
        text, non_text = np.cumsum(self.histograms.sum(axis=0)[:, ::-1], axis=1)[:, ::-1].tolist()
        return {
            step / THRESHOLD_STEP_COUNT: ConfusionCounts(
                text[step + 1], non_text[step + 1], text[0] - text[step + 1]
            )
            for step in range(1, THRESHOLD_STEP_COUNT)
        }


def list_comparable_models(collection: Collection) -> list[ModelReference]:
    """Return, for each method: the collection's latest versions, the active model and the pretrained one."""
    references = []
    for method in METHODS:
        versions = collection.workspace.models.list_versions(ENGINE, method)
        latest = [version for version in versions if version.collection == collection.id]
        references += [
            *(ModelReference.from_version(collection, v) for v in latest[:MAX_COMPARED_VERSION_COUNT]),
            ModelReference.from_active(collection, ENGINE, method),
            ModelReference.from_pretrained(ENGINE, method),
        ]
    return list(dict.fromkeys(references))


def get_threshold(collection: Collection, reference: ModelReference) -> float:
    """Return the model's saved threshold, without loading a version's weights."""
    version = reference.get_version(collection)
    return version.parameters["threshold"] if version else reference.load().parameters.threshold


def score_item(detection: Detection, truth: GroundTruth, item: Item) -> ImageScore:
    """Score against `truth`, which may be shrunk, with pixel counts scaled to the full size of `item`."""
    score, scale = score_detection(detection, truth), item.size[0] * item.size[1] / truth.mask.size
    return replace(score, pixels=ConfusionCounts(*(round(count * scale) for count in astuple(score.pixels))))


def get_cached_scores(
    collection: Collection, reference: ModelReference, items: list[Item], split: Split
) -> ValidationScores | None:
    """Return the scores at the saved threshold, or None if an image's labels changed since it was scored."""
    items = list_scorable_items(collection, reference, items)
    records = _read_records(collection, reference, get_threshold(collection, reference))
    if all(_get_record_name(item, split) in records for item in items):
        return _build_scores(collection, reference, items, split, records)
    return None


def score_model(
    collection: Collection,
    reference: ModelReference,
    items: list[Item],
    split: Split,
    threshold: float | None = None,
    progress: Progress = ignore_progress,
) -> ValidationScores:
    """Score the model on those of `items` that can score it, at `threshold` (default: its saved one)."""
    threshold = threshold or get_threshold(collection, reference)
    items = list_scorable_items(collection, reference, items)
    current_names = {_get_record_name(item, split) for item in split.labeled}
    records = _read_records(collection, reference, threshold)
    records = {name: record for name, record in records.items() if name in current_names}
    if unscored := [item for item in items if _get_record_name(item, split) not in records]:
        for item in track_progress(unscored, progress, f"Scoring {reference.title}"):
            records[_get_record_name(item, split)] = _compute_record(collection, reference, item, threshold)
        key = _build_cache_key(collection, reference, threshold)
        collection.workspace.cache.put(key, json.dumps(records).encode())
    return _build_scores(collection, reference, items, split, records)


def score_models(
    collection: Collection, methods: Sequence[str] = METHODS, progress: Progress = ignore_progress
) -> TaskResult:
    """Bring the cached scores of the comparable models of `methods` up to date."""
    split = update_split(collection, scale_progress(progress, 0, 0.1))
    items = split.unassisted + split.assisted
    if not items:
        return TaskResult("No image is finished, so no model can be scored.")
    references = [
        reference for reference in list_comparable_models(collection) if reference.method in methods
    ]
    for reference, step in split_progress(references, scale_progress(progress, 0.1, 1)):
        score_model(collection, reference, items, split, progress=step)
    return TaskResult(f"Scored {', '.join(methods)} on {format_count(len(items), 'finished image')}.")


def _get_record_name(item: Item, split: Split) -> str:
    return f"{item.id}@{split.revisions[item.id]}"


def _build_cache_key(collection: Collection, reference: ModelReference, threshold: float) -> tuple[Any, ...]:
    return "text-scores-by-image", collection.id, reference.get_cache_key(), round(threshold, 4)


def _read_records(collection: Collection, reference: ModelReference, threshold: float) -> dict[str, Any]:
    key = _build_cache_key(collection, reference, threshold)
    return collection.workspace.cache.get_or_compute_json(key, dict)


def _compute_record(
    collection: Collection, reference: ModelReference, item: Item, threshold: float
) -> dict[str, Any]:
    truth = read_ground_truth(collection, item, MAX_SCORING_LONG_SIDE)
    detection = get_validation_detection(collection, reference, item, threshold)
    score = score_item(detection, truth, item)
    probability = resize_image(detection.probability, get_size(truth.mask))
    steps = np.ceil(probability * THRESHOLD_STEP_COUNT).clip(0, THRESHOLD_STEP_COUNT).astype(np.uint8)
    histograms = np.array(
        [
            np.bincount(steps[truth.mask == value], minlength=THRESHOLD_STEP_COUNT + 1)
            for value in (TEXT, NON_TEXT)
        ]
    )
    scale = item.size[0] * item.size[1] / truth.mask.size
    return {
        "pixels": astuple(score.pixels),
        "boxes": score.boxes and astuple(score.boxes),
        "box_errors": score.box_errors,
        "class_pairs": score.class_pairs,
        "histograms": np.rint(histograms * scale).astype(int).tolist(),
    }


def _build_scores(
    collection: Collection,
    reference: ModelReference,
    items: Sequence[Item],
    split: Split,
    records: dict[str, Any],
) -> ValidationScores:
    rows = [records[_get_record_name(item, split)] for item in items]
    out_of_fold = read_out_of_fold_predictions(collection, reference)
    return ValidationScores(
        list(items),
        [
            ImageScore(
                ConfusionCounts(*row["pixels"]),
                row["boxes"] and ConfusionCounts(*row["boxes"]),
                row["box_errors"],
                row["class_pairs"],
            )
            for row in rows
        ],
        np.array([row["histograms"] for row in rows], int).reshape(-1, 2, THRESHOLD_STEP_COUNT + 1),
        sum(item.id in out_of_fold for item in items),
    )
