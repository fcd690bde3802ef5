"""Which labelled images validate a model: a fixed holdout set, or with few labels every image in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paarvai.core.progress import Progress, ignore_progress
from paarvai.tasks.text.labels import ANNOTATION_STORE, ITEM_STORE, get_summary
from paarvai.workspace.annotation_store import LabelSummary
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

SPLIT_DOCUMENT = "text-split"  # maps an item id to its side, for good
TRAIN, VALIDATION, EXCLUDED = "train", "held-out", "between"  # EXCLUDED has duplicates on both sides
HOLDOUT_INTERVAL = 4  # one image in this many goes to the validation side
MIN_HOLDOUT_IMAGE_COUNT = 20  # a smaller holdout set is too noisy, so training cross-validates
MIN_UNASSISTED_IMAGE_COUNT = 5  # with fewer, images labelled from suggestions also validate
MAX_VALIDATION_IMAGE_COUNT = 300


@dataclass(frozen=True)
class Split:
    """A collection's labelled images by role. Each list is ordered by item id, which is a content hash.

    Attributes:
        labeled: Every image that has a label.
        unassigned: Those without a side yet; see `update_split`.
        training: Those on the training side.
        held_out: The finished images on the validation side, whether or not suggestions were accepted.
        unassisted: The finished images that score models, labelled without accepting a suggestion.
        assisted: The same, with accepted suggestions, which favour the model that made them.
        validation: The images that decide activation: `unassisted`, or both lists if it is short.
        is_cross_validated: Whether the last three lists span both sides, because the holdout set is small.
        revisions: The label revision of each labelled image, by item id.
    """

    labeled: list[Item]
    unassigned: list[Item]
    training: list[Item]
    held_out: list[Item]
    unassisted: list[Item]
    assisted: list[Item]
    validation: list[Item]
    is_cross_validated: bool
    revisions: dict[str, int]


def read_split(collection: Collection) -> Split:
    """Return the split as it is stored. It decodes no image and writes nothing."""
    summaries = collection.get_annotation_store(ANNOTATION_STORE).read_summaries()
    sides = collection.read_document(SPLIT_DOCUMENT, dict[str, str])
    items = sorted(collection.get_item_store(ITEM_STORE).list_items(), key=lambda item: item.id)
    labeled = [item for item in items if get_summary(summaries, item).state != "untouched"]
    finished = [item for item in labeled if summaries[item.id].state == "done"]
    training = [item for item in labeled if sides.get(item.id) == TRAIN]
    held_out = [item for item in finished if sides.get(item.id) == VALIDATION]
    needs_assisted = sum(not summaries[item.id].assisted for item in finished) < MIN_UNASSISTED_IMAGE_COUNT
    holdout_count = sum(needs_assisted or not summaries[item.id].assisted for item in held_out)
    is_cross_validated = min(holdout_count, len(training)) < MIN_HOLDOUT_IMAGE_COUNT
    scored = finished if is_cross_validated else held_out
    unassisted, assisted = (
        [item for item in scored if summaries[item.id].assisted == is_assisted][:MAX_VALIDATION_IMAGE_COUNT]
        for is_assisted in (False, True)
    )
    return Split(
        labeled=labeled,
        unassigned=[item for item in labeled if item.id not in sides],
        training=training,
        held_out=held_out[:MAX_VALIDATION_IMAGE_COUNT],
        unassisted=unassisted,
        assisted=assisted,
        validation=unassisted + assisted if needs_assisted else unassisted,
        is_cross_validated=is_cross_validated,
        revisions={item.id: summaries[item.id].revision for item in labeled},
    )


def update_split(collection: Collection, progress: Progress = ignore_progress) -> Split:
    """Assign a side to each newly labelled image: its near-duplicates' side, or else one in four held out."""
    from paarvai.tasks.text.duplicates import find_duplicates  # imports OpenCV

    split = read_split(collection)
    if not split.unassigned:
        return split
    duplicates = find_duplicates(collection, split.labeled, progress)
    summaries = collection.get_annotation_store(ANNOTATION_STORE).read_summaries()
    with collection.edit_document(SPLIT_DOCUMENT, dict[str, str]) as sides:
        _assign_sides(sides, split.labeled, summaries, duplicates)
    return read_split(collection)


def assign_folds(groups: Sequence[set[str]], validation_ids: set[str], fold_count: int) -> list[set[str]]:
    """Deal whole groups of item ids into at most `fold_count` folds with similar numbers of validation ids.

    A group without any of `validation_ids` is in no fold, so that every fold's model trains on it.
    """
    folds: list[set[str]] = [set() for _ in range(fold_count)]
    for group in sorted(groups, key=lambda group: -len(group & validation_ids)):
        if group & validation_ids:
            min(folds, key=lambda fold: len(fold & validation_ids)).update(group)
    return [fold for fold in folds if fold]


def _assign_sides(
    sides: dict[str, str],
    items: Sequence[Item],
    summaries: Mapping[str, LabelSummary],
    duplicates: Mapping[str, set[str]],
) -> None:
    """Add the missing `items` to `sides`. Unassisted, finished images are counted apart from the others."""
    totals, held_out_counts = {True: 0, False: 0}, {True: 0, False: 0}
    for item in sorted(items, key=lambda item: item.id not in sides):
        summary = get_summary(summaries, item)
        is_unassisted = summary.state == "done" and not summary.assisted
        if item.id not in sides:
            duplicate_sides = {sides.get(other_id) for other_id in duplicates[item.id]} & {TRAIN, VALIDATION}
            is_due = held_out_counts[is_unassisted] * HOLDOUT_INTERVAL < totals[is_unassisted]
            if len(duplicate_sides) > 1:
                sides[item.id] = EXCLUDED
            elif duplicate_sides:
                sides[item.id] = VALIDATION if VALIDATION in duplicate_sides else TRAIN
            else:
                sides[item.id] = VALIDATION if is_due or summary.marks.get("blind") else TRAIN
        totals[is_unassisted] += 1
        held_out_counts[is_unassisted] += sides[item.id] == VALIDATION
