"""The review queue: a collection's probable label errors, most probable first."""

from dataclasses import dataclass

import msgspec

from paarvai.tasks.review.label_errors import LabelError, find_label_errors
from paarvai.tasks.review.predictions import list_finished_items, read_predicted_regions
from paarvai.tasks.text.labels import ANNOTATION_STORE
from paarvai.textfind import Region
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item
from paarvai.workspace.operations import delete_shape, put_shape

DISMISSED_DOCUMENT = "text-review-dismissed"  # by item id, the keys of the entries whose labels are right
MISSED_WEIGHT_EXPONENT = 3
MODEL_TITLE = "auto (out of fold)"


@dataclass(frozen=True)
class ReviewQueue:
    """`unchecked_count` finished images have no out-of-fold prediction yet, and so no entry."""

    entries: list[tuple[Item, LabelError]]
    checked_count: int
    unchecked_count: int


def build_review_queue(collection: Collection) -> ReviewQueue:
    """Compare the current labels with the cached predictions. A corrected label leaves the queue."""
    summaries = collection.get_annotation_store(ANNOTATION_STORE).read_summaries()
    dismissed = collection.read_document(DISMISSED_DOCUMENT, dict[str, list[str]])
    items, entries = list_finished_items(collection), []
    checked_count = region_count = missed_count = 0
    for item in items:
        if (regions := read_predicted_regions(collection, item)) is not None:
            checked_count, region_count = checked_count + 1, region_count + len(regions)
            errors = _get_label_errors(collection, item, summaries[item.id].revision, regions)
            missed_count += sum(error.kind == "missed" for error in errors)
            entries += [(item, error) for error in errors if error.key not in dismissed.get(item.id, ())]
    # Where the model often finds unlabelled text, the collection leaves some out, or the model is weak.
    missed_weight = (region_count / max(region_count + missed_count, 1)) ** MISSED_WEIGHT_EXPONENT
    entries.sort(key=lambda entry: -entry[1].score * (missed_weight if entry[1].kind == "missed" else 1))
    return ReviewQueue(entries, checked_count, len(items) - checked_count)


def dismiss_error(collection: Collection, item: Item, error: LabelError) -> None:
    """Record that the labels are right, so that `error` leaves the queue."""
    collection.require_ownership()
    with collection.edit_document(DISMISSED_DOCUMENT, dict[str, list[str]]) as dismissed:
        dismissed.setdefault(item.id, []).append(error.key)


def apply_correction(collection: Collection, item: Item, error: LabelError) -> None:
    """Replace the label of `error` with the model's, as one action. A changed label is left alone."""
    collection.require_ownership()
    store = collection.get_annotation_store(ANNOTATION_STORE)
    with store.lock():
        if error.label and error.label not in store.read(item.id).shapes:
            return
        if error.correction:
            store.apply(item.id, [put_shape(error.correction, "accepted", MODEL_TITLE)])
        elif error.label:
            store.apply(item.id, [delete_shape(error.label.id)])


def _get_label_errors(
    collection: Collection, item: Item, revision: int, regions: list[Region]
) -> list[LabelError]:
    def compute() -> bytes:
        shapes = collection.get_annotation_store(ANNOTATION_STORE).read(item.id).shapes
        return msgspec.json.encode(find_label_errors(shapes, regions))

    key = "review-errors", collection.id, item.id, revision, regions
    content = collection.workspace.cache.get_or_compute_bytes(key, compute)
    return msgspec.json.decode(content, type=list[LabelError])
