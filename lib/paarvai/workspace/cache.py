"""Everything derived. The directory may be deleted at any time, and is never migrated."""

import hashlib
import io
import json
import os
import re
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paarvai.core.errors import WorkspaceError
from paarvai.core.files import read_file_bytes, remove_file, write_atomically
from paarvai.workspace.blob_store import SOURCE_PREFIX_LENGTH

if TYPE_CHECKING:
    import numpy as np

# The kind of value, then everything that the value depends on.
CacheKey = tuple[Any, ...]

CACHE_DIRECTORY = "cache"
KEY_DIGEST_LENGTH = 32
COARSEST_MTIME_NS = 2_000_000_000  # FAT and exFAT
_SOURCE_PREFIX_PATTERN = re.compile(rf"(?<![0-9a-f])[0-9a-f]{{{SOURCE_PREFIX_LENGTH}}}")

_built_indexes: dict[CacheKey, tuple[dict[str, str], Any]] = {}  # the file stamps, and what was built


class Cache:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def get_path(self, key: CacheKey) -> Path:
        """Return the file for `key`. If the key cites exactly one source, the name starts with its prefix."""
        text = repr(key)
        prefixes = set(_SOURCE_PREFIX_PATTERN.findall(text))
        digest = hashlib.sha256(text.encode()).hexdigest()[:KEY_DIGEST_LENGTH]
        return self.directory / str(key[0]) / (f"{prefixes.pop()}-{digest}" if len(prefixes) == 1 else digest)

    def get(self, key: CacheKey) -> bytes | None:
        try:
            return read_file_bytes(self.get_path(key)) or None  # a power cut can leave an empty file
        except FileNotFoundError:
            return None

    def put(self, key: CacheKey, content: bytes) -> None:
        with suppress(WorkspaceError):  # a full disk must not prevent reading
            write_atomically(self.get_path(key), content, durable=False)

    def get_or_compute_bytes(self, key: CacheKey, compute: Callable[[], bytes]) -> bytes:
        return self._get_or_compute(key, bytes, compute)

    def get_or_compute_json(self, key: CacheKey, compute: Callable[[], Any]) -> Any:
        return self._get_or_compute(key, json.loads, lambda: json.dumps(compute()).encode())

    def get_or_compute_arrays(
        self, key: CacheKey, compute: Callable[[], Mapping[str, Any]]
    ) -> dict[str, np.ndarray]:
        import numpy as np

        def compute_content() -> bytes:
            buffer = io.BytesIO()
            np.savez_compressed(buffer, **compute())
            return buffer.getvalue()

        def parse_content(content: bytes) -> dict[str, np.ndarray]:
            return dict(np.load(io.BytesIO(content), allow_pickle=False))

        return self._get_or_compute(key, parse_content, compute_content)

    def index_directory[Index](
        self,
        kind: str,
        directory: Path,
        suffix: str,
        summarize: Callable[[Path], Any],
        build: Callable[[dict[str, Any]], Index],
    ) -> Index:
        """Return `build` of the JSON summaries, by stem, of the files in `directory` that end in `suffix`.

        Only changed files are summarized again. While no file changes, the same object is returned, so
        callers must not modify it.

        Args:
            kind: Distinguishes several indexes of one directory.
        """
        key, stamps = (kind, str(directory)), _scan_file_stamps(directory, suffix)
        if (built := _built_indexes.get(key)) and built[0] == stamps:
            return built[1]
        cached_rows, rows = self.get_or_compute_json(key, dict), {}
        for stem, stamp in stamps.items():
            row = cached_rows.get(stem)
            rows[stem] = row if row and row[0] == stamp else [stamp, summarize(directory / (stem + suffix))]
        if rows != cached_rows:
            self.put(key, json.dumps(rows).encode())
        index = build({stem: summary for stem, (_, summary) in rows.items()})
        _built_indexes[key] = stamps, index
        return index

    def retain_sources(self, sources: Iterable[str]) -> None:
        """Delete every file except those derived from exactly one of `sources`."""
        prefixes = {source[:SOURCE_PREFIX_LENGTH] for source in sources}
        for directory, _, filenames in self.directory.walk():
            for filename in filenames:
                if filename.partition("-")[0] not in prefixes:
                    remove_file(directory / filename)

    def _get_or_compute[Value](
        self, key: CacheKey, parse: Callable[[bytes], Value], compute: Callable[[], bytes]
    ) -> Value:
        if content := self.get(key):
            with suppress(ValueError, zipfile.BadZipFile, zlib.error):  # corrupt, so computed again
                return parse(content)
        content = compute()
        self.put(key, content)
        return parse(content)


def _scan_file_stamps(directory: Path, suffix: str) -> dict[str, str]:
    """Return, by stem, a string that changes when the file is replaced or appended to."""
    stamps = {}
    with suppress(FileNotFoundError), os.scandir(directory) as entries:
        for entry in entries:
            if entry.name.endswith(suffix):
                with suppress(FileNotFoundError):
                    stamps[entry.name.removesuffix(suffix)] = _compute_stamp(entry.path)
    return stamps


def _compute_stamp(path: str) -> str:
    status = os.stat(path)  # noqa: PTH116  # on Windows, DirEntry.stat gives st_ino 0 and a stale size
    now_ns = time.time_ns()
    if not status.st_ino and abs(now_ns - status.st_mtime_ns) < COARSEST_MTIME_NS:
        return f"recent {now_ns}"  # with no file number, another change within one tick would not show
    return f"{status.st_ino} {status.st_mtime_ns} {status.st_size}"
