"""A whole workspace as one file. Restoring only adds, so it never loses a label."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from paarvai.core.errors import InvalidInputError, PaarvaiError
from paarvai.core.files import convert_os_errors, read_file_bytes
from paarvai.core.progress import Progress, ignore_progress, track_progress
from paarvai.core.shapes import generate_id
from paarvai.workspace.archive import extract_archive, open_archive, write_archive
from paarvai.workspace.blob_store import hash_file
from paarvai.workspace.database import (
    CorruptRecordError,
    Document,
    SchemaError,
    convert_record,
    edit_record,
    lock_directory,
    parse_documents,
    read_record,
    write_record,
)
from paarvai.workspace.label_log import LOG_SUFFIX, get_label_log, parse_line
from paarvai.workspace.maintenance import lock_for_maintenance
from paarvai.workspace.manifest import CollectionRecords
from paarvai.workspace.migration import migrate_backup
from paarvai.workspace.model_store import MAIN_BUNDLE_NAME, VERSION_RECORD_NAME
from paarvai.workspace.restore import commit_restore
from paarvai.workspace.schemas import (
    FORMAT_VERSION,
    ActiveVersionIds,
    BackupManifest,
    ExerciseRecords,
    JournalRecord,
    LogEntry,
    ModelVersion,
    RecordingRecords,
    SourceRecord,
)
from paarvai.workspace.store import Workspace
from paarvai.workspace.users import HOST, require_host

BACKUP_SUFFIX = ".paarvai-backup"
_KIND = "backup"

# What a backup holds, with the schema of each kind of record. A referring file precedes the files that it
# refers to, so a backup made during other work lacks nothing. Tokens, keys, jobs and the cache are left out.
_SCHEMAS_BY_GLOB: dict[str, Any] = {
    "collections/*/labels/*/journal/*.json": JournalRecord,
    "collections/*/labels/*/*.jsonl": LogEntry,
    "collections/*/labels/*/*.json": LogEntry,  # format 1
    "collections/*/active.json": ActiveVersionIds,
    "collections/*/recordings.json": RecordingRecords,
    "collections/*/exercises.json": ExerciseRecords,
    "collections/*/*.json": Document,
    "collections/*/items/*/*.json": SourceRecord,
    "models/*/version.json": ModelVersion,
    "models/*/*.npz": None,
    "sources/*/*": None,
}
_MEMBER_PATTERN = re.compile(
    "|".join(re.escape(glob).replace(r"\*", "[0-9a-z][0-9a-z_-]*") for glob in _SCHEMAS_BY_GLOB)
)


def write_backup(workspace: Workspace, path: Path, progress: Progress = ignore_progress) -> int:
    """Write the backup `path`, and return the number of collections in it."""
    require_host()
    with lock_for_maintenance(workspace.root):
        records = workspace.manifest.read().collections
        manifest = BackupManifest(_KIND, FORMAT_VERSION, records)
        write_archive(path, manifest, _iterate_members(workspace.root, records, progress))
    return len(records)


def is_backup_of(workspace: Workspace, path: Path) -> bool:
    """Return whether `path` is a backup that shares a collection id with `workspace`, and so came from it."""
    with suppress(PaarvaiError), open_archive(path, _KIND, BackupManifest) as (manifest, _):
        return not manifest.collections.keys().isdisjoint(workspace.manifest.read().collections)
    return False


def restore_backup(
    workspace: Workspace, path: Path, progress: Progress = ignore_progress
) -> tuple[list[str], list[str]]:
    """Add the collections of the backup `path` to `workspace`: all of them, or none.

    Returns:
        The names of the restored collections outside the trash, and a message for each corrupt source.
    """
    require_host()
    extraction = extract_archive(path, _KIND, BackupManifest, _MEMBER_PATTERN, workspace.root, progress)
    with extraction as (manifest, directory), convert_os_errors(f"restore into {workspace.root}"):
        _validate_records(directory, path.name)
        errors = _remove_corrupt_sources(directory)
        migrate_backup(directory)
        records = _assign_new_ids(directory, manifest.collections)
        with lock_for_maintenance(workspace.root):
            commit_restore(workspace.root, directory, records)
    return [
        collection.name for collection in workspace.list_collections() if collection.id in records
    ], errors


def _iterate_members(
    root: Path, records: CollectionRecords, progress: Progress
) -> Iterator[tuple[str, Path | bytes]]:
    visited_paths: set[Path] = set()
    for glob, schema in _SCHEMAS_BY_GLOB.items():
        paths = sorted(set(root.glob(glob)) - visited_paths)
        visited_paths.update(paths)
        for path in track_progress(paths, progress if glob == "sources/*/*" else ignore_progress, "Packing"):
            name = path.relative_to(root).as_posix()
            top_directory, child_name, *_ = name.split("/")
            if _MEMBER_PATTERN.fullmatch(name) and (top_directory != "collections" or child_name in records):
                with suppress(FileNotFoundError):  # a finished journal, or a record that was just quarantined
                    yield name, _read_valid_content(path, schema) if schema else path


def _read_valid_content(path: Path, schema: Any) -> bytes:
    """Return a record's bytes. A corrupt one is repaired or quarantined now, so that the backup restores."""
    if path.suffix == LOG_SUFFIX:
        with lock_directory(path.parent), get_label_log(path).open_replay():
            return read_file_bytes(path)
    read_record(path, schema)
    return read_file_bytes(path)


def _validate_records(directory: Path, backup_name: str) -> None:
    for glob, schema in _SCHEMAS_BY_GLOB.items():
        for path in directory.glob(glob) if schema else ():
            try:
                if path.suffix == LOG_SUFFIX:
                    for line in path.read_bytes().splitlines(keepends=True):
                        parse_line(line, path)
                else:
                    for document in parse_documents(path.read_bytes()):
                        convert_record(document, schema, path)
            except (CorruptRecordError, SchemaError) as error:
                name = path.relative_to(directory).as_posix()
                raise InvalidInputError(
                    f"{backup_name} has a damaged record, {name}: {error.__cause__ or error}."
                ) from error


def _remove_corrupt_sources(directory: Path) -> list[str]:
    errors = []
    for path in directory.glob("sources/*/*"):
        if hash_file(path) != path.name:
            path.unlink()
            errors.append(
                f"sources/{path.name}: it is damaged. Add that picture again, and its labels return"
            )
    return errors


def _assign_new_ids(directory: Path, records: CollectionRecords) -> CollectionRecords:
    """Give the extracted collections and versions ids that the workspace cannot have; return the records."""
    collection_ids = {old_id: generate_id() for old_id in records}
    version_ids = {}
    for model_directory in list(directory.glob("models/*/")):
        version = read_record(model_directory / VERSION_RECORD_NAME, ModelVersion)
        has_model = (model_directory / f"{MAIN_BUNDLE_NAME}.npz").exists()
        if version and has_model and version.collection in collection_ids:
            new_id = version_ids[model_directory.name] = generate_id()
            version = msgspec.structs.replace(
                version, id=new_id, collection=collection_ids[version.collection]
            )
            write_record(model_directory / VERSION_RECORD_NAME, version)
            model_directory.rename(model_directory.with_name(new_id))
        else:
            shutil.rmtree(model_directory)
    for collection_directory in list(directory.glob("collections/*/")):
        if collection_directory.name not in collection_ids:
            shutil.rmtree(collection_directory)
            continue
        with edit_record(collection_directory / "active.json", ActiveVersionIds, dict) as active_ids:
            active_ids.update({key: version_ids.get(old_id or "") for key, old_id in active_ids.items()})
        collection_directory.rename(collection_directory.with_name(collection_ids[collection_directory.name]))
    # Guests' keys are not in a backup, so whoever next took a guest's name would otherwise get their work.
    return {
        collection_ids[old_id]: msgspec.structs.replace(record, owner=HOST.name, purpose="")
        for old_id, record in records.items()
    }
