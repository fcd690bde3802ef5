"""One item's label log: an append-only JSON Lines file, with the entries of one action on each line.

A process keeps the replayed state of the logs that it used last, and reads only what was appended since. So
the time of a save does not depend on the length of the log.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from paarvai.core.files import (
    append_durably,
    convert_os_errors,
    read_file_bytes,
    remove_file,
    sync_to_disk,
    write_atomically,
)
from paarvai.workspace.database import (
    CorruptRecordError,
    Document,
    convert_record,
    encode_json,
    lock_directory,
    parse_json,
)
from paarvai.workspace.quarantine import quarantine_file
from paarvai.workspace.replay import LabelReplay
from paarvai.workspace.schemas import LogEntry

LOG_SUFFIX = ".jsonl"
MAX_CACHED_LOG_COUNT = 64
TAIL_BYTES = 256  # enough to hold an entry's id and time, so a replaced file has another tail


class LabelLog:
    def __init__(self, path: Path) -> None:
        self._path, self._mutex = path, threading.RLock()
        self._reset()

    @contextmanager
    def open_replay(self) -> Iterator[LabelReplay]:
        """Yield the current state, which is valid only inside the block. A corrupt log is repaired first."""
        with self._mutex:
            if self._try_catch_up():
                yield self._replay
                return
        # An incomplete line may be a write in progress. Under the writers' lock, it is corruption.
        with lock_directory(self._path.parent), self._mutex:
            if not self._try_catch_up():
                self._repair()
                self._try_catch_up()
            yield self._replay

    def append(self, entries: Sequence[LogEntry]) -> None:
        """Write those of `entries` whose ids are not yet in the log. All are on the disk on return."""
        with lock_directory(self._path.parent), self.open_replay() as replay:
            new_entries: dict[str, LogEntry] = {}
            for entry in entries:
                if entry.id not in replay.entry_ids:
                    new_entries.setdefault(entry.id, entry)
            actions = groupby(new_entries.values(), key=lambda entry: entry.action)
            content = b"".join(encode_json(list(action)) + b"\n" for _, action in actions)
            if content:
                (append_durably if self._offset else write_atomically)(self._path, content)
            elif entries:  # the process that wrote them may have been killed before it synced
                with convert_os_errors(f"write {self._path}"):
                    sync_to_disk(self._path)

    def _reset(self) -> None:
        self._replay, self._offset, self._tail = LabelReplay(), 0, b""

    def _try_catch_up(self) -> bool:
        """Replay the lines after `_offset`. Return False at the first that is incomplete or corrupt."""
        with convert_os_errors(f"read {self._path}"):
            try:
                content = read_file_bytes(self._path, self._offset - len(self._tail))
                if not content.startswith(self._tail):
                    self._reset()
                    content = read_file_bytes(self._path)
            except FileNotFoundError:
                self._reset()
                return True
        for line in content[len(self._tail) :].splitlines(keepends=True):
            try:
                entries = parse_line(line, self._path)
            except CorruptRecordError:
                return False
            for entry in entries:
                self._replay.append(entry)
            self._offset, self._tail = self._offset + len(line), line[-TAIL_BYTES:]
        return bool(content)  # a log is created with its first line, so an empty one is corrupt

    def _repair(self) -> None:
        """Quarantine a copy of the file, and keep only its valid lines."""
        valid_lines = []
        for line in read_file_bytes(self._path).splitlines():
            with suppress(CorruptRecordError):
                parse_line(line + b"\n", self._path)
                valid_lines.append(line + b"\n")
        quarantine_file(self._path)
        if valid_lines:
            write_atomically(self._path, valid_lines)
        else:
            remove_file(self._path)
        self._reset()


def get_log_path(layer_directory: Path, item_id: str) -> Path:
    return layer_directory / f"{item_id}{LOG_SUFFIX}"


@lru_cache(maxsize=MAX_CACHED_LOG_COUNT)
def get_label_log(path: Path) -> LabelLog:
    """Return the shared `LabelLog` of the file `path`, which need not exist."""
    return LabelLog(path)


def parse_line(line: bytes, path: Path) -> list[LogEntry]:
    """Return the entries on one `line` of the log `path`, or raise CorruptRecordError or SchemaError."""
    if not line.endswith(b"\n"):
        raise CorruptRecordError("The last line is incomplete")
    return convert_record(parse_json(line, list[Document]), list[LogEntry], path)
