"""The validation score against the number of training images, and whether more labels are likely to help."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from paarvai import textfind
from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.progress import Progress, ignore_progress, scale_progress, split_progress, track_progress
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import TaskResult, format_count
from paarvai.tasks.text.ground_truth import LazyExamples, read_ground_truth
from paarvai.tasks.text.labels import ENGINE
from paarvai.tasks.text.metrics import ImageScore, compute_deciding_score, is_box_labeled, summarize_scores
from paarvai.tasks.text.predictions import detect_in_item
from paarvai.tasks.text.scoring import MAX_SCORING_LONG_SIDE, score_item
from paarvai.tasks.text.split import update_split
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

TRAINING_FRACTIONS = (0.25, 0.5, 1.0)
FIT_EFFORT = 0.25  # of the full schedule of `auto`, for each point
MIN_TRAINING_IMAGE_COUNT = 2
MIN_BOOTSTRAP_IMAGE_COUNT = 3  # held-out images; a bootstrap over fewer says nothing
MIN_USEFUL_GAIN = 0.02  # in the deciding metric, from doubling the labels
BOOTSTRAP_SAMPLE_COUNT = 500
INTERVAL_PERCENTILES = (10, 90)


@dataclass(frozen=True)
class LearningCurve:
    """Scores on the held-out images of models trained on nested subsets of the other images.

    Attributes:
        points: The output of `summarize_scores` for each subset, with its size as "training_images".
            The first point is the pretrained model, at 0.
        conclusion: Sentences on whether more labels are likely to help.
        revisions: The label revisions that it was measured on, by item id.
    """

    points: list[dict[str, Any]]
    conclusion: str
    revisions: dict[str, int]


def measure_learning_curve(
    collection: Collection, method: str, progress: Progress = ignore_progress
) -> TaskResult:
    """Measure and cache the learning curve of `method`. No version is saved."""
    split = update_split(collection, scale_progress(progress, 0, 0.05))
    if len(split.training) < MIN_TRAINING_IMAGE_COUNT or not split.held_out:
        raise InsufficientLabelsError(
            f"A learning curve needs {MIN_TRAINING_IMAGE_COUNT} images to train on and a finished one to "
            f"hold out. There are {len(split.training)} and {len(split.held_out)}."
        )
    parameters = ModelReference.from_active(collection, ENGINE, method).load().parameters
    pretrained = textfind.load_pretrained(method).with_parameters(parameters)
    sizes = sorted({max(1, round(fraction * len(split.training))) for fraction in TRAINING_FRACTIONS})
    scores = {0: _score_images(collection, pretrained, split.held_out, scale_progress(progress, 0.05, 0.1))}
    if compute_deciding_score(scores[0]) is None:
        raise InsufficientLabelsError(f"None of the {len(split.held_out)} held-out images has text to score.")
    for size, step in split_progress(sizes, scale_progress(progress, 0.1, 1)):
        examples = LazyExamples(collection, split.training[:size], pretrained.max_input_side)
        try:
            model = textfind.train(
                method, examples, parameters, scale_progress(step, 0, 0.9), effort=FIT_EFFORT
            )
        except InsufficientLabelsError:  # the subset lacks a class, so it teaches nothing
            model = pretrained
        scores[size] = _score_images(collection, model, split.held_out, scale_progress(step, 0.9, 1))
    curve = LearningCurve(
        [{"training_images": size, **summarize_scores(counts)} for size, counts in scores.items()],
        judge_last_gain(scores[sizes[-2]], scores[sizes[-1]], sizes[-2], sizes[-1]),
        split.revisions,
    )
    collection.workspace.cache.put(_build_cache_key(collection, method), json.dumps(asdict(curve)).encode())
    return TaskResult(curve.conclusion)


def get_cached_learning_curve(collection: Collection, method: str) -> LearningCurve | None:
    record = collection.workspace.cache.get_or_compute_json(_build_cache_key(collection, method), dict)
    return LearningCurve(**record) if record else None


def judge_last_gain(
    before: Sequence[ImageScore], after: Sequence[ImageScore], size_before: int, size_after: int
) -> str:
    """Say whether more labels are likely to help, by a paired bootstrap of the last gain over the images.

    Args:
        before: Scores of the held-out images after training on `size_before` images.
        after: Scores of the same images after training on `size_after` images.
    """
    use_boxes = is_box_labeled(after)
    name, key = ("box H-mean", "box_hmean") if use_boxes else ("pixel F1", "pooled_f1")

    def compute_gain(indices: Sequence[int]) -> float:
        old, new = (summarize_scores([scores[i] for i in indices])[key] for scores in (before, after))
        return np.nan if old is None else new - old

    gain, image_count = compute_gain(range(len(after))), len(after)
    resamples = np.random.default_rng(0).integers(image_count, size=(BOOTSTRAP_SAMPLE_COUNT, image_count))
    low, high = np.nanpercentile([compute_gain(indices) for indices in resamples], INTERVAL_PERCENTILES)
    if image_count >= MIN_BOOTSTRAP_IMAGE_COUNT and low > 0 and gain >= MIN_USEFUL_GAIN:
        conclusion = "More labels are likely to help."
    elif image_count >= MIN_BOOTSTRAP_IMAGE_COUNT and high < MIN_USEFUL_GAIN:
        conclusion = "More labels like these are unlikely to help much."
    else:
        conclusion = "The held-out images are too few to tell whether more labels will help."
    return (
        f"{conclusion} From {size_before:,} to {size_after:,} training images, {name} changed by {gain:+.3f} "
        f"on {format_count(image_count, 'held-out image')}."
    )


def _score_images(
    collection: Collection, model: textfind.Model, items: Sequence[Item], progress: Progress
) -> list[ImageScore]:
    return [
        score_item(
            detect_in_item(collection, model, item),
            read_ground_truth(collection, item, MAX_SCORING_LONG_SIDE),
            item,
        )
        for item in track_progress(items, progress, "Scoring")
    ]


def _build_cache_key(collection: Collection, method: str) -> tuple[str, ...]:
    return "text-learning-curve", collection.id, method
