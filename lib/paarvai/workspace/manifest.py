"""`workspace.json`: the format version, the identity and the list of collections, with a spare copy."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paarvai.core.errors import NotFoundError, WorkspaceError
from paarvai.core.shapes import generate_id, is_valid_id
from paarvai.workspace.access import Access
from paarvai.workspace.database import convert_record, encode_json, lock_directory, read_record, write_record
from paarvai.workspace.schemas import FORMAT_VERSION, CollectionRecord, ManifestRecord, get_timestamp

DEFAULT_COLLECTION = "default"
RECOVERED_COLLECTION = "Recovered"

CollectionRecords = dict[str, CollectionRecord]  # by collection id, oldest first


class Manifest:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._path, self._spare_path = root / "workspace.json", root / "workspace.spare.json"

    def read(self) -> ManifestRecord:
        """Return the manifest, creating it if the workspace is new or its manifest was corrupt."""
        return self._read_file(self._path) or self._create()

    @contextmanager
    def edit(self) -> Iterator[ManifestRecord]:
        """Yield the manifest under a lock, and write it if the block modifies it."""
        with lock_directory(self._root):
            record = self.read()
            original = encode_json(record)
            yield record
            if encode_json(record) != original:
                self._write(record)

    def get_collection(self, collection_id: str) -> CollectionRecord:
        """Return a collection's record. Raise NotFoundError unless the current user can see it."""
        record = self.read().collections.get(collection_id)
        if record and Access.from_record(record).is_visible:
            return record
        raise NotFoundError(f"Collection {collection_id!r} is not in this workspace, or is not open to you.")

    def _read_file(self, path: Path) -> ManifestRecord | None:
        if (document := read_record(path, dict)) is None:
            return None
        if isinstance(format_version := document.get("format"), int):
            require_supported_format(format_version, f"The workspace at {self._root}")
        return convert_record(document, ManifestRecord, path)

    def _create(self) -> ManifestRecord:
        """Start from the spare copy if there is one, and list every directory under `collections/`."""
        with lock_directory(self._root):
            if record := self._read_file(self._path):  # another process was first
                return record
            record = self._read_file(self._spare_path) or ManifestRecord(
                FORMAT_VERSION, generate_id(), secrets.token_hex(16), {}
            )
            for directory in sorted(self._root.glob("collections/*/")):
                if is_valid_id(directory.name) and directory.name not in record.collections:
                    name = make_unique_name(record.collections, RECOVERED_COLLECTION)
                    record.collections[directory.name] = CollectionRecord(name, get_timestamp())
                    record.is_migrating = True  # its format version is unknown
            if not record.collections:
                record.collections[generate_id()] = CollectionRecord(DEFAULT_COLLECTION, get_timestamp())
            self._write(record)
            return record

    def _write(self, record: ManifestRecord) -> None:
        write_record(self._spare_path, record)
        write_record(self._path, record)


def require_supported_format(format_version: int, subject: str) -> None:
    """Raise WorkspaceError, with a message that starts with `subject`, if `format_version` is too new."""
    if format_version > FORMAT_VERSION:
        raise WorkspaceError(
            f"{subject} has format {format_version}, and this Paarvai reads up to {FORMAT_VERSION}. "
            "Upgrade Paarvai; nothing was changed."
        )


def find_collection_id(records: CollectionRecords, name: str) -> str | None:
    """Return the id of the collection outside the trash that is called `name`, in any letter case."""
    ids_by_name = {record.name.casefold(): key for key, record in records.items() if not record.trashed}
    return ids_by_name.get(name.casefold())


def make_unique_name(records: CollectionRecords, name: str) -> str:
    """Return the first of `name`, "`name` (2)", "`name` (3)" and so on that no collection has."""
    candidate, copy_number = name, 1
    while find_collection_id(records, candidate):
        copy_number += 1
        candidate = f"{name} ({copy_number})"
    return candidate
