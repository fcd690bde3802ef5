"""Adding image files and PDFs to an item store, and rendering previews of items."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress
from paarvai.tasks.io.input_files import find_files, read_file
from paarvai.tasks.jobs.parallel import run_batch
from paarvai.tasks.result import BatchErrors, TaskResult, format_count
from paarvai.workspace import users
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

MIN_FILES_PER_PROCESS = 200
PREVIEW_JPEG_QUALITY = 90


def add_images(
    collection: Collection,
    paths: Iterable[Path | str],
    store_name: str,
    progress: Progress = ignore_progress,
    on_added: Callable[[Path, list[Item]], None] | None = None,
) -> TaskResult:
    """Add every image and PDF under `paths` to the item store `store_name`.

    `on_added` is called with each file and its items. An InvalidInputError from it is reported for that file.
    """
    if not (files := find_files(paths)):
        raise InvalidInputError("There are no pictures or PDFs there.")
    existing_ids = {item.id for item in collection.get_item_store(store_name).list_items()}
    item_ids: set[str] = set()
    errors, add_file = BatchErrors(), partial(_add_file, collection, store_name, users.get_current_user())
    results = run_batch(add_file, files, progress, "Adding files", MIN_FILES_PER_PROCESS)
    for file, items in errors.skip_failed(results, lambda file: file.name):
        item_ids.update(item.id for item in items)
        if on_added:
            with errors.catch(file.name):
                on_added(file, items)
    message = f"Added {format_count(len(item_ids - existing_ids), 'picture')}."
    if existing_count := len(item_ids & existing_ids):
        message += f" Already here: {existing_count:,}."
    return TaskResult(message, errors)


def _add_file(collection: Collection, store_name: str, user: users.User, file: Path) -> list[Item]:
    users.set_current_user(user)  # this may be another process
    return collection.get_item_store(store_name).add_source(file.name, read_file(file))


def render_preview(collection: Collection, store_name: str, item: Item, long_side: int) -> bytes:
    """Return the item as an upright JPEG whose sides do not exceed `long_side`. The result is cached."""
    from paarvai.imaging.encode import encode_jpeg

    store = collection.get_item_store(store_name)
    return collection.workspace.cache.get_or_compute_bytes(
        ("preview", item.id, min(long_side, max(item.size))),
        lambda: encode_jpeg(store.load_image(item, long_side), PREVIEW_JPEG_QUALITY),
    )
