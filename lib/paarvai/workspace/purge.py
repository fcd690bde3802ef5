"""Deleting trashed items, recordings and collections, with everything derived from them.

Writing `purge.json` commits the purge. Every later step is idempotent, so after a crash the next process
finishes it. Each step checks, under the lock that an import or a restore from the trash would take, that its
subject is still in the trash.
"""

import shutil
from collections.abc import Set
from functools import cache, partial
from pathlib import Path
from typing import Any

from paarvai.core.files import DRAFT_SUFFIX, convert_os_errors, remove_file
from paarvai.workspace.blob_store import SOURCE_PREFIX_LENGTH, BlobStore, hash_file
from paarvai.workspace.cache import CACHE_DIRECTORY, Cache
from paarvai.workspace.database import Document, edit_record, lock_directory, read_record, write_record
from paarvai.workspace.item_store import ITEM_ID_PATTERN, get_item_id, get_record_name
from paarvai.workspace.job_store import JobStore
from paarvai.workspace.journal import finish_journal
from paarvai.workspace.label_log import get_log_path
from paarvai.workspace.manifest import Manifest
from paarvai.workspace.model_store import ModelStore
from paarvai.workspace.quarantine import QUARANTINE_DIRECTORY
from paarvai.workspace.recording_store import RECORDINGS_NAME
from paarvai.workspace.schemas import (
    ActiveVersionIds,
    PurgedPages,
    PurgeRecord,
    RecordingRecords,
    SourceRecord,
)

PURGE_RECORD_NAME = "purge.json"


def commit_purge(root: Path, purge: PurgeRecord) -> None:
    """Delete what `purge` lists, under the maintenance lock."""
    write_record(root / PURGE_RECORD_NAME, purge)
    finish_purge(root)


def finish_purge(root: Path) -> None:
    """Complete the committed purge, if there is one, under the maintenance lock."""
    if not (purge := read_record(root / PURGE_RECORD_NAME, PurgeRecord)):
        return
    with convert_os_errors(f"empty the trash of {root}"):
        for pages in purge.pages:
            _purge_pages(root, pages)
        for collection_id, source in purge.recordings:
            path = root / "collections" / collection_id / RECORDINGS_NAME
            with edit_record(path, RecordingRecords, dict) as recordings:
                if source in recordings and recordings[source].trashed:
                    del recordings[source]
        for collection_id in purge.collection_ids:
            _purge_collection(root, collection_id)
        _purge_predictions(root, purge.sources)
        blob_store = BlobStore(root)
        for source in purge.sources:
            blob_store.delete_unreferenced(source, partial(_is_referenced, root))
        remaining_sources = set(blob_store.list_sources())
        _purge_uploads(root, set(purge.sources) - remaining_sources)
        Cache(root / CACHE_DIRECTORY).retain_sources(remaining_sources)
        remove_file(root / PURGE_RECORD_NAME)


def _purge_pages(root: Path, purged: PurgedPages) -> None:
    """Delete the pages' labels, and then the pages. The record goes with the source's last page."""
    collection_directory = root / "collections" / purged.collection_id
    path = collection_directory / "items" / purged.store_name / get_record_name(purged.source)
    with lock_directory(path.parent):
        if not (record := read_record(path, SourceRecord)):
            return
        pages = {page for page in purged.pages if record.trashed_pages.get(page)}
        # The same page in another item store of the collection has the same id, and so the same labels.
        unshared_pages = set(pages)
        for other_path in collection_directory.glob(f"items/*/{path.name}"):
            if other_path != path and (other_record := read_record(other_path, SourceRecord)):
                unshared_pages.intersection_update(other_record.deleted_pages)
        _purge_labels(root, collection_directory, {get_item_id(record.source, p) for p in unshared_pages})
        record.deleted_pages = sorted({*record.deleted_pages, *pages})
        if len(record.deleted_pages) < len(record.page_sizes):
            write_record(path, record)
        else:
            remove_file(path)


def _purge_labels(root: Path, collection_directory: Path, item_ids: Set[str]) -> None:
    """Delete the logs of `item_ids`, their quarantined copies, and their keys in other documents."""
    for layer in collection_directory.glob("labels/*/"):
        with lock_directory(layer):
            finish_journal(layer)
            log_paths = (get_log_path(layer, item_id) for item_id in item_ids)
            for path in (*log_paths, *layer.glob(f".*{DRAFT_SUFFIX}")):
                remove_file(path)
    for path in root.glob(f"{QUARANTINE_DIRECTORY}/*/collections/{collection_directory.name}/labels/*/*"):
        if path.stem in item_ids:
            remove_file(path)
    for path in collection_directory.glob("*.json"):
        with edit_record(path, Document, dict) as document:
            _remove_keys(document, item_ids)


def _remove_keys(value: Any, keys: Set[str]) -> None:
    """Delete `keys` from `value` and from the dicts nested in it."""
    if isinstance(value, dict):
        for key in value.keys() & keys:
            del value[key]
        for child in value.values():
            _remove_keys(child, keys)


def _purge_collection(root: Path, collection_id: str) -> None:
    """Delete a collection with its jobs, and with those of its model versions that no other has active."""
    with Manifest(root).edit() as manifest:
        if (record := manifest.collections.get(collection_id)) and not record.trashed:
            return
        manifest.collections.pop(collection_id, None)
    relative_path = Path("collections", collection_id)
    for directory in (
        *root.glob(f"{QUARANTINE_DIRECTORY}/*/{relative_path.as_posix()}"),
        root / relative_path,
    ):
        if directory.exists():
            shutil.rmtree(directory)
    collection_ids_by_version = {
        version_id: path.parent.name
        for path in root.glob("collections/*/active.json")
        for version_id in (read_record(path, ActiveVersionIds) or {}).values()
    }
    model_store, job_store = ModelStore(root), JobStore(root)
    for version in model_store.list_all_versions():
        if version.collection != collection_id:
            continue
        if version.id in collection_ids_by_version:
            model_store.transfer_version(version, collection_ids_by_version[version.id])
        else:
            model_store.delete_version(version)
    for job in job_store.list_jobs(collection_id):
        if upload_id := job.arguments.get("uploads"):
            shutil.rmtree(root / "uploads" / upload_id, ignore_errors=True)
        job_store.delete(job.id)


def _purge_predictions(root: Path, sources: list[str]) -> None:
    """Delete each model version's predictions on the pages of `sources` that its collection no longer has."""
    prefixes, model_store = {source[:SOURCE_PREFIX_LENGTH] for source in sources}, ModelStore(root)

    @cache
    def has_page(collection_id: str, prefix: str, page: int) -> bool:
        paths = root.glob(f"collections/{collection_id}/items/*/{get_record_name(prefix)}")
        records = (read_record(path, SourceRecord) for path in paths)
        return any(record and page not in record.deleted_pages for record in records)

    def is_deleted(collection_id: str, sample_key: str) -> bool:
        match = ITEM_ID_PATTERN.search(sample_key)
        if not match or match["prefix"] not in prefixes:
            return False
        return not has_page(collection_id, match["prefix"], int(match["page"]))

    for version in model_store.list_all_versions():
        model_store.delete_predictions(version, partial(is_deleted, version.collection))


def _is_referenced(root: Path, source: str) -> bool:
    """Return whether an item or a recording of any collection, trashed or not, has `source`."""
    if any(root.glob(f"collections/*/items/*/{get_record_name(source)}")):
        return True
    recording_paths = root.glob(f"collections/*/{RECORDINGS_NAME}")
    return any(source in (read_record(path, RecordingRecords) or {}) for path in recording_paths)


def _purge_uploads(root: Path, deleted_sources: Set[str]) -> None:
    """Delete the copies of `deleted_sources` that stopped jobs left under `uploads/`."""
    for job in JobStore(root).list_jobs() if deleted_sources else ():
        if not job.is_active and (upload_id := job.arguments.get("uploads")):
            for path in (root / "uploads" / upload_id).rglob("*"):
                if path.is_file() and hash_file(path) in deleted_sources:
                    remove_file(path)
