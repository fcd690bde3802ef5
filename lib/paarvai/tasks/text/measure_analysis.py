"""What a collection's labels say about the paper's five measures: their distributions, and an ablation."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np

from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.progress import Progress, ignore_progress, scale_progress
from paarvai.imaging.decode import decode
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import TaskResult, format_count
from paarvai.tasks.text.ground_truth import LazyExamples
from paarvai.tasks.text.labels import ANNOTATION_STORE, ENGINE, ITEM_STORE, build_item_mask
from paarvai.tasks.text.split import Split, read_split, update_split
from paarvai.textfind import MEASURES, Example, PaperParameters
from paarvai.textfind.paper_training import MeasureSamples, run_ablation, sample_measures
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

MAX_SAMPLED_IMAGE_COUNT = 16  # images behind the distribution charts


def load_working_image(collection: Collection, item: Item, long_side: int) -> np.ndarray:
    """Return `item` as RGB, shrunk to `long_side` pixels. The array is cached, so do not modify it."""
    return _decode_cached(collection.get_item_store(ITEM_STORE).get_source_path(item), item.page, long_side)


def sample_labeled_pixels(collection: Collection, parameters: PaperParameters) -> tuple[MeasureSamples, int]:
    """Return the normalized measures at labelled pixels, and the number of images that they come from."""
    split, long_side = read_split(collection), parameters.working_side
    items = split.labeled[:MAX_SAMPLED_IMAGE_COUNT]

    def compute() -> dict[str, np.ndarray]:
        store = collection.get_annotation_store(ANNOTATION_STORE)
        examples = [
            Example(
                load_working_image(collection, item, long_side),
                build_item_mask(store.read(item.id), item, long_side),
            )
            for item in items
        ]
        return vars(sample_measures(examples, parameters))

    revisions = [(item.id, split.revisions[item.id]) for item in items]
    measure_parameters = [measure.get_parameter_values(parameters) for measure in MEASURES]
    key = ("measure-samples", collection.id, revisions, long_side, measure_parameters)
    return MeasureSamples(**collection.workspace.cache.get_or_compute_arrays(key, compute)), len(items)


def run_measure_ablation(collection: Collection, progress: Progress = ignore_progress) -> TaskResult:
    """Train the paper's network without each measure in turn, and cache each pixel F1 on the holdout set."""
    split = update_split(collection, scale_progress(progress, 0, 0.05))
    parameters = ModelReference.from_active(collection, ENGINE, "paper").load().parameters
    training, held_out = (
        LazyExamples(collection, items, parameters.working_side) for items in (split.training, split.held_out)
    )
    counts = run_ablation(training, held_out, parameters, scale_progress(progress, 0.05, 1))
    if not counts[None].positive_count:
        raise InsufficientLabelsError(f"None of the {len(held_out)} held-out images has text to score.")
    scores = {measure_name or "": confusion.f1 for measure_name, confusion in counts.items()}
    collection.workspace.cache.put(_build_ablation_cache_key(collection, split), json.dumps(scores).encode())
    return TaskResult(f"Compared the five measures on {format_count(len(held_out), 'held-out image')}.")


def get_cached_ablation(collection: Collection, split: Split) -> dict[str, float]:
    """Return F1 by the name of the dropped measure ("" for none), or {} if labels or parameters changed."""
    return json.loads(collection.workspace.cache.get(_build_ablation_cache_key(collection, split)) or "{}")


@lru_cache(maxsize=MAX_SAMPLED_IMAGE_COUNT + 4)
def _decode_cached(file: Path, page: int, long_side: int) -> np.ndarray:
    return decode(file, page, long_side)


def _build_ablation_cache_key(collection: Collection, split: Split) -> tuple[object, ...]:
    parameters = ModelReference.from_active(collection, ENGINE, "paper").load().parameters
    return "measure-ablation", collection.id, split.revisions, parameters
