"""Sources: users' files, unchanged, each named by the SHA-256 of its content."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from paarvai.core.files import DRAFT_SUFFIX, remove_file, write_atomically
from paarvai.workspace.database import lock_directory

SOURCE_PREFIX_LENGTH = 24  # hex digits of a source's hash in item ids and in the names of records
COPY_CHUNK_BYTES = 1 << 20


class BlobStore:
    """A source is added and deleted under one lock, so a purge never deletes one that is being imported."""

    def __init__(self, root: Path) -> None:
        self.directory = root / "sources"

    def get_path(self, source: str) -> Path:
        return self.directory / source[:2] / source

    def list_sources(self) -> list[str]:
        return [path.name for path in self.directory.glob("*/[!.]*")]

    @contextmanager
    def add(self, content: bytes | Path) -> Iterator[str]:
        """Store `content`, repairing a corrupt copy, and yield its hash. Record the reference inside."""
        source = hash_file(content) if isinstance(content, Path) else hashlib.sha256(content).hexdigest()
        path = self.get_path(source)
        with lock_directory(path.parent):
            if not path.exists() or hash_file(path) != source:
                write_atomically(path, _read_chunks(content) if isinstance(content, Path) else content)
            yield source

    def delete_unreferenced(self, source: str, is_referenced: Callable[[str], bool]) -> None:
        """Delete `source` unless `is_referenced(source)`, and any partial copy that a killed import left."""
        path = self.get_path(source)
        with lock_directory(path.parent):
            if not is_referenced(source):
                for deleted_path in (path, *path.parent.glob(f".*{DRAFT_SUFFIX}")):
                    remove_file(deleted_path)


def hash_file(path: Path) -> str:
    """Return the SHA-256 of the file's content, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_chunks(path: Path) -> Iterable[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, COPY_CHUNK_BYTES), b"")
