"""Out-of-fold predictions on every finished image, against which its labels are checked."""

import msgspec

from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.progress import Progress, ignore_progress, scale_progress, split_progress, track_progress
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import TaskResult, format_count
from paarvai.tasks.text.duplicates import find_duplicates, group_duplicates
from paarvai.tasks.text.labels import ANNOTATION_STORE, ENGINE, ITEM_STORE, get_summary
from paarvai.tasks.text.predictions import decode_detection
from paarvai.tasks.text.split import assign_folds
from paarvai.tasks.text.trainer import FOLD_COUNTS, FOLD_EFFORT, TextTrainer
from paarvai.textfind import Region
from paarvai.workspace.cache import CacheKey
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

TOPIC = "review"
METHOD = "auto"


def list_finished_items(collection: Collection) -> list[Item]:
    summaries = collection.get_annotation_store(ANNOTATION_STORE).read_summaries()
    items = collection.get_item_store(ITEM_STORE).list_items()
    return [item for item in items if get_summary(summaries, item).state == "done"]


def predict_out_of_fold(collection: Collection, progress: Progress = ignore_progress) -> TaskResult:
    """Cross-validate `auto`, and cache each finished image's regions from the fold that did not see it.

    Near-duplicates share a fold. The folds' models are discarded.

    Raises:
        InsufficientLabelsError: The finished images do not make two folds.
    """
    collection.require_ownership()
    items = {item.id: item for item in list_finished_items(collection)}
    duplicates = find_duplicates(collection, list(items.values()), scale_progress(progress, 0, 0.05))
    folds = assign_folds(group_duplicates(duplicates), set(items), FOLD_COUNTS[METHOD])
    if len(folds) < FOLD_COUNTS[METHOD]:
        raise InsufficientLabelsError(
            f"Checking labels needs finished images of two different scenes or pages; “{collection.name}” "
            f"has {len(folds)}."
        )
    active = ModelReference.from_active(collection, ENGINE, METHOD).load()
    trainer = TextTrainer(collection, active, ignore_progress)
    pretrained = ModelReference.from_pretrained(ENGINE, METHOD).load()
    for fold, step in split_progress(folds, scale_progress(progress, 0.05, 1)):
        training_ids = sorted(items.keys() - fold)
        model = trainer.fit_with_effort(training_ids, scale_progress(step, 0, 0.8), FOLD_EFFORT) or pretrained
        for item_id in track_progress(sorted(fold), scale_progress(step, 0.8, 1), "Checking images"):
            content = trainer.predict(model, [item_id], ignore_progress)[item_id]
            regions = decode_detection(content, active.parameters.threshold).regions(items[item_id].size)
            store_predicted_regions(collection, items[item_id], regions)
    return TaskResult(f"Checked the labels of {format_count(len(items), 'finished image')}.")


def store_predicted_regions(collection: Collection, item: Item, regions: list[Region]) -> None:
    collection.workspace.cache.put(_build_cache_key(collection, item), msgspec.json.encode(regions))


def read_predicted_regions(collection: Collection, item: Item) -> list[Region] | None:
    """Return what `predict_out_of_fold` found on `item`, in its full-size pixels; None if it has not run."""
    content = collection.workspace.cache.get(_build_cache_key(collection, item))
    return msgspec.json.decode(content, type=list[Region]) if content else None


def _build_cache_key(collection: Collection, item: Item) -> CacheKey:
    return "review-regions", collection.id, item.id
