"""Records as small TinyDB files, each replaced atomically and modified only under its directory's lock.

A file that is not a TinyDB document is corrupt, and is quarantined. A document that does not match its schema
was written by other code: it raises SchemaError and is left untouched.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from tinydb import TinyDB
from tinydb.storages import Storage

from paarvai.core.errors import WorkspaceError
from paarvai.core.files import convert_os_errors, read_file_bytes, remove_file, write_atomically
from paarvai.workspace.quarantine import quarantine_file

if TYPE_CHECKING:
    from filelock import FileLock

Document = dict[str, Any]
Tables = dict[str, dict[str, Document]]

TABLE_NAME = TinyDB.default_table_name
LOCK_NAME = ".lock"
LOCK_POLL_SECONDS = 0.002


class CorruptRecordError(Exception):
    """Bytes that are not a well-formed record."""


class SchemaError(WorkspaceError):
    """A well-formed record that does not match this program's schema."""


class AtomicStorage(Storage):
    """A TinyDB storage whose readers need no lock, because a file is never seen half written."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> Tables | None:
        with convert_os_errors(f"read {self.path}"), suppress(FileNotFoundError):
            with suppress(CorruptRecordError):
                return self._parse_tables()
            with lock_directory(self.path.parent):
                with suppress(CorruptRecordError):  # another process may have replaced it meanwhile
                    return self._parse_tables()
                quarantine_file(self.path)
                remove_file(self.path)
        return None

    def write(self, data: Tables) -> None:
        write_atomically(self.path, encode_json(data))

    def _parse_tables(self) -> Tables:
        documents = parse_documents(read_file_bytes(self.path))
        return {TABLE_NAME: {str(number): document for number, document in enumerate(documents, start=1)}}


def encode_json(value: Any) -> bytes:
    """Return records or builtins as one line of ASCII JSON."""
    # msgspec's own encoder would turn a NaN score into null, and reject an undecodable file name.
    return json.dumps(value, default=partial(msgspec.to_builtins, enc_hook=_convert_scalar)).encode()


def _convert_scalar(value: Any) -> Any:
    """Return the Python number that the NumPy scalar `value` holds."""
    return value.item()


def parse_json(content: bytes, structure: Any) -> Any:
    """Return the JSON in `content`. Raise CorruptRecordError unless it has the builtin type `structure`."""
    try:
        return msgspec.convert(json.loads(content), structure)
    except (ValueError, RecursionError) as error:
        raise CorruptRecordError(str(error)) from error


def parse_documents(content: bytes) -> list[Document]:
    """Return the documents in the `content` of a TinyDB file, or raise CorruptRecordError."""
    tables = parse_json(content, Tables)
    if TABLE_NAME not in tables:
        raise CorruptRecordError(f"There is no table {TABLE_NAME!r}")
    return list(tables[TABLE_NAME].values())


def convert_record[Record](value: Any, schema: type[Record], path: Path) -> Record:
    """Return the parsed JSON `value` as a `schema`, or raise a SchemaError that names `path`."""
    try:
        return msgspec.convert(value, schema, str_keys=True)
    except msgspec.ValidationError as error:
        raise SchemaError(
            f"{path} does not match the schema of this Paarvai: {error}. Nothing was changed. "
            "Open the workspace with the release that wrote it, or correct that file."
        ) from error


def read_record[Record](path: Path, schema: type[Record]) -> Record | None:
    """Return the one record in `path`, or None if the file is missing or was corrupt."""
    documents = TinyDB(path, storage=AtomicStorage).all()
    return convert_record(dict(documents[0]), schema, path) if documents else None


def validate_record(record: Any, schema: Any, path: Path) -> None:
    """Raise SchemaError unless `record` could be read as a `schema` after being written to `path`."""
    convert_record(json.loads(encode_json(record)), schema, path)


def write_record(path: Path, record: Any, schema: Any = None) -> None:
    """Replace `path` with `record`, after validating it against `schema` or else its own type."""
    validate_record(record, schema or type(record), path)
    AtomicStorage(path).write({TABLE_NAME: {"1": record}})


@contextmanager
def edit_record[Record](path: Path, schema: type[Record], create: Callable[[], Record]) -> Iterator[Record]:
    """Yield the mutable record in `path` under a lock, and write it if the block modifies it.

    Args:
        create: Returns the record to yield if there is none.
    """
    with lock_directory(path.parent):
        stored = read_record(path, schema)
        record = create() if stored is None else stored
        original = encode_json(record)
        yield record
        if encode_json(record) != original:
            write_record(path, record, schema)


def create_lock(path: Path, is_shared: bool = False) -> FileLock:
    """Return an unacquired lock on `path`. With `is_shared`, the process has one object for that path."""
    from filelock import FileLock  # a quarter of this package's import time, and readers never need it

    return FileLock(path, poll_interval=LOCK_POLL_SECONDS, is_singleton=is_shared)


def lock_directory(directory: Path) -> AbstractContextManager[None]:
    """Exclude other threads and processes from writing in `directory`. The lock is reentrant."""
    return hold_lock(directory / LOCK_NAME)


@contextmanager
def hold_lock(path: Path, timeout: float = -1) -> Iterator[None]:
    """Hold the reentrant file lock `path`.

    Raises:
        TimeoutError: After `timeout` seconds, unless that is negative.
    """
    lock = create_lock(path, is_shared=True)
    try:
        lock.acquire(timeout)
    except TimeoutError:
        raise
    except OSError as error:
        raise WorkspaceError(f"Cannot write in {path.parent}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
