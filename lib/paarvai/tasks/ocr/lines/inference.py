"""The OCR results of a book's pages. They are kept in the cache, apart from the user's labels."""

import json
import time
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.core.ocr_result import OcrResult
from paarvai.core.progress import Progress, ignore_progress, scale_progress
from paarvai.imaging.decode import decode
from paarvai.tasks.images import add_images
from paarvai.tasks.jobs import launcher
from paarvai.tasks.jobs.parallel import run_batch
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.models import LINE_METHOD, PAGE_STORE, get_active_model, recognize_image
from paarvai.tasks.ocr.prediction_cache import PredictionCache
from paarvai.tasks.result import BatchErrors, TaskResult, format_count
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

MIN_RESTART_INTERVAL_SECONDS = 60


def get_result_cache(collection: Collection, reference: ModelReference) -> PredictionCache:
    return PredictionCache(collection, "ocr-result", reference)


def get_ocr_result(collection: Collection, item: Item, reference: ModelReference) -> OcrResult:
    """Return the uncorrected OCR result of `item`. The page is read now if it has not been tried.

    Raises:
        InvalidInputError: The page cannot be read, now or earlier. Only `read_book` tries it again.
    """
    cache = get_result_cache(collection, reference)
    if message := cache.get_error(item):
        raise InvalidInputError(message)
    page = collection.get_item_store(PAGE_STORE).get_source_path(item), item.page
    try:
        content = collection.workspace.cache.get_or_compute_bytes(
            cache.get_key(item), lambda: _read_page(reference, page)
        )
    except InvalidInputError as error:
        cache.record_error(item, error)
        raise
    return OcrResult.from_dict(json.loads(content))


def list_unread_items(collection: Collection, items: Iterable[Item], reference: ModelReference) -> list[Item]:
    """Return those of `items` that the model `reference` has not tried to read."""
    return get_result_cache(collection, reference).list_pending(items)


def read_book(
    collection: Collection, method: str = LINE_METHOD, progress: Progress = ignore_progress
) -> TaskResult:
    """Read every page that has no result by the active model of `method`. A page that fails is named."""
    reference, errors = get_active_model(collection, method), BatchErrors()
    cache, store = get_result_cache(collection, reference), collection.get_item_store(PAGE_STORE)
    items = [item for item in store.list_items() if not cache.has_prediction(item)]
    pages = [(store.get_source_path(item), item.page) for item in items]
    results = run_batch(partial(_read_page, reference), pages, progress, "Reading")
    for item, (_, result) in zip(items, results, strict=True):
        if isinstance(result, InvalidInputError):
            errors.add(item.title, result)
            cache.record_error(item, result)
        else:
            collection.workspace.cache.put(cache.get_key(item), result)
    return TaskResult(
        f"Read {format_count(len(items) - len(errors), 'page')} with {reference.title}.", errors
    )


def add_book(
    collection: Collection, paths: Iterable[Path], method: str, progress: Progress = ignore_progress
) -> TaskResult:
    """Add the pages under `paths` to `collection`, and read them."""
    added = add_images(collection, paths, PAGE_STORE, scale_progress(progress, 0, 0.1))
    read = read_book(collection, method, scale_progress(progress, 0.1, 1))
    return TaskResult(read.message, added.errors + read.errors)


def start_background_reading(
    collection: Collection, topic: str, reference: ModelReference, unread_items: Sequence[Item]
) -> None:
    """Start a job on `topic` for `unread_items`, unless one is running, or the latest was stopped."""
    if not unread_items:
        return
    jobs = collection.workspace.jobs.list_jobs(collection.id)
    title = f"Reading {format_count(len(unread_items), 'page')} with {reference.title}"
    stopped_jobs = [job for job in jobs if job.topic == topic and job.state != "done"][:1]
    is_paused = any(not job.dismissed or job == jobs[0] for job in stopped_jobs)
    # With a full disk a job succeeds but caches nothing, and must not be restarted in a loop.
    is_repeat = any(
        job.title == title and time.time() - job.launched < MIN_RESTART_INTERVAL_SECONDS for job in jobs[:1]
    )
    if not (is_paused or is_repeat or any(job.is_active for job in jobs)):
        launcher.start_job(collection, topic, title, read_book, method=reference.method)


def _read_page(reference: ModelReference, page: tuple[Path, int]) -> bytes:
    """Return the OCR result, as JSON, of `page`: a source file and a page index."""
    return json.dumps(recognize_image(reference, decode(*page)).to_dict(), ensure_ascii=False).encode()
