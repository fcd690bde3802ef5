"""Which image to label next: uncertainty sampling, and a random image on which no model is shown."""

import json
import random
from collections.abc import Mapping, Sequence

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, track_progress
from paarvai.tasks.jobs import launcher
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import TaskResult, format_count
from paarvai.tasks.text.labels import ANNOTATION_STORE, ENGINE, ITEM_STORE, get_summary
from paarvai.tasks.text.predictions import detect_in_item
from paarvai.workspace.annotation_store import LabelSummary
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item
from paarvai.workspace.operations import set_mark

RANKING_TOPIC = "text-ranking"
RANKING_BATCH_SIZE = 40  # images for each automatic job, so that a large collection is not ranked unasked
MIN_RANKED_IMAGE_COUNT = 3  # with fewer unfinished images, their order does not matter


def list_unfinished_items(items: Sequence[Item], summaries: Mapping[str, LabelSummary]) -> list[Item]:
    return [item for item in items if get_summary(summaries, item).state != "done"]


def get_uncertainties(collection: Collection, reference: ModelReference) -> dict[str, float]:
    """Return the model's mean uncertainty, from 0 to 1, on each image ranked so far, by item id."""
    return json.loads(collection.workspace.cache.get(_build_cache_key(collection, reference)) or "{}")


def select_next_item(
    items: Sequence[Item], unfinished: Sequence[Item], current: Item, uncertainties: Mapping[str, float]
) -> Item:
    """Return the most uncertain of `unfinished`, or if none is ranked the first after `current`."""
    unfinished_ids, index = {item.id for item in unfinished}, items.index(current)
    candidates = [item for item in (*items[index + 1 :], *items[:index]) if item.id in unfinished_ids]
    return max(candidates, key=lambda item: uncertainties.get(item.id, -1), default=current)


def start_ranking_if_needed(
    collection: Collection,
    reference: ModelReference,
    unfinished: Sequence[Item],
    uncertainties: Mapping[str, float],
) -> None:
    """Start ranking a batch when few ranked images are left, unless the last job failed or was cancelled."""
    ranked_count = sum(item.id in uncertainties for item in unfinished)
    if len(unfinished) < MIN_RANKED_IMAGE_COUNT or ranked_count >= min(
        len(unfinished), RANKING_BATCH_SIZE // 2
    ):
        return
    jobs = [job for job in collection.workspace.jobs.list_jobs(collection.id) if job.topic == RANKING_TOPIC]
    if not jobs or jobs[0].state in ("done", "interrupted"):
        arguments = {"method": reference.method, "most": RANKING_BATCH_SIZE}
        launcher.start_job(
            collection, RANKING_TOPIC, "Finding the least certain images", rank_images, **arguments
        )


def rank_images(
    collection: Collection, method: str, most: int | None = None, progress: Progress = ignore_progress
) -> TaskResult:
    """Cache the active model's uncertainty on up to `most` unfinished images that lack one."""
    reference = ModelReference.from_active(collection, ENGINE, method)
    uncertainties = get_uncertainties(collection, reference)
    unfinished = list_unfinished_items(
        collection.get_item_store(ITEM_STORE).list_items(),
        collection.get_annotation_store(ANNOTATION_STORE).read_summaries(),
    )
    batch = sorted((item for item in unfinished if item.id not in uncertainties), key=lambda item: item.id)[
        :most
    ]
    for item in track_progress(batch, progress, "Images"):
        try:
            uncertainty = detect_in_item(collection, reference.load(), item).mean_uncertainty
        except InvalidInputError:  # an image that cannot be decoded comes last
            uncertainty = 0.0
        uncertainties = {**get_uncertainties(collection, reference), item.id: uncertainty}
        collection.workspace.cache.put(
            _build_cache_key(collection, reference), json.dumps(uncertainties).encode()
        )
    return TaskResult(f"Checked {format_count(len(batch), 'image')}.")


def select_blind_item(collection: Collection) -> Item | None:
    """Return a random untouched image, marked so that no model is shown on it and it scores fairly."""
    store = collection.get_annotation_store(ANNOTATION_STORE)
    summaries, items = store.read_summaries(), collection.get_item_store(ITEM_STORE).list_items()
    untouched = [item for item in items if get_summary(summaries, item).state == "untouched"]
    if not untouched:
        return None
    # An image that was offered before comes first: skipping the hard ones would bias the score.
    offered = [item for item in untouched if get_summary(summaries, item).marks.get("blind")]
    item = offered[0] if offered else random.choice(untouched)
    store.apply(item.id, [set_mark("blind", True)], author="paarvai")
    return item


def _build_cache_key(collection: Collection, reference: ModelReference) -> tuple[str, ...]:
    return "text-uncertainties", collection.id, reference.get_cache_key()
