"""Moving a validated backup into the workspace.

Renaming its staging directory to `restore/` commits the restore. Every later step is idempotent, so after a
crash the next process finishes it.
"""

import shutil
from pathlib import Path

from paarvai.core.files import convert_os_errors, replace_file, sync_to_disk
from paarvai.workspace.blob_store import BlobStore
from paarvai.workspace.database import read_record, write_record
from paarvai.workspace.manifest import CollectionRecords, Manifest, find_collection_id, make_unique_name
from paarvai.workspace.model_store import VERSION_RECORD_NAME, ModelStore
from paarvai.workspace.schemas import ModelVersion

RESTORE_DIRECTORY = "restore"
_COLLECTIONS_NAME = "collections.json"


def commit_restore(root: Path, staging_directory: Path, records: CollectionRecords) -> None:
    """Add the collections `records`, with the files in `staging_directory`, under the maintenance lock."""
    write_record(staging_directory / _COLLECTIONS_NAME, records)
    with convert_os_errors(f"restore into {root}"):
        _move_path(staging_directory, root / RESTORE_DIRECTORY)
    finish_restore(root)


def finish_restore(root: Path) -> None:
    """Complete the committed restore, if there is one, under the maintenance lock."""
    directory = root / RESTORE_DIRECTORY
    if records := read_record(directory / _COLLECTIONS_NAME, CollectionRecords):
        with convert_os_errors(f"restore into {root}"):
            for path in directory.glob("sources/*/*"):
                _move_path(path, BlobStore(root).get_path(path.name))
            record_paths = directory.glob(f"models/*/{VERSION_RECORD_NAME}")
            versions = filter(None, [read_record(path, ModelVersion) for path in record_paths])
            for version in sorted(versions, key=lambda version: version.created):
                ModelStore(root).adopt_version(directory / "models" / version.id, version)
            for path in directory.glob("collections/*/"):
                _move_path(path, root / "collections" / path.name)
        _register_collections(root, records)
    shutil.rmtree(directory, ignore_errors=True)


def _move_path(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    replace_file(source, destination)
    sync_to_disk(destination.parent)


def _register_collections(root: Path, restored: CollectionRecords) -> None:
    """List the `restored` collections. An empty one of the same name, such as a new default, is replaced."""
    with Manifest(root).edit() as manifest:
        records = manifest.collections
        for collection_id, record in restored.items():
            if collection_id in records:
                continue
            existing_id = None if record.trashed else find_collection_id(records, record.name)
            if (
                existing_id
                and existing_id not in restored
                and not (root / "collections" / existing_id).exists()
            ):
                del records[existing_id]
            record.name = make_unique_name(records, record.name)
            records[collection_id] = record
