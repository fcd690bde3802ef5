"""File operations that survive a crash and behave alike on Linux, macOS and Windows."""

import os
import secrets
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from paarvai.core.errors import WorkspaceError

DRAFT_SUFFIX = ".draft"
SHARING_TIMEOUT_SECONDS = 5.0
SHARING_POLL_SECONDS = 0.005
_PLATFORM: str = sys.platform


def write_atomically(path: Path, content: bytes | Iterable[bytes], durable: bool = True) -> None:
    """Replace `path` with `content`, so that a crash leaves the old content or the new, never a part.

    Args:
        durable: Whether to wait until the content is on the disk, so that it survives a power cut.

    Raises:
        WorkspaceError: If the file cannot be written.
    """
    with create_draft(path, durable) as draft_path, draft_path.open("wb") as file:
        file.writelines([content] if isinstance(content, bytes) else content)


@contextmanager
def create_draft(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` if the block succeeds."""
    draft_path = path.with_name(f".{secrets.token_hex(6)}{DRAFT_SUFFIX}")
    with convert_os_errors(f"write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft_path
            if durable:
                sync_to_disk(draft_path)
            replace_file(draft_path, path)
        finally:
            draft_path.unlink(missing_ok=True)
        if durable:
            sync_to_disk(path.parent)


def append_durably(path: Path, content: bytes) -> None:
    """Append `content` to the existing file `path` and sync it. A failed write is truncated away."""
    with convert_os_errors(f"write {path}"):
        original_size = path.stat().st_size
        try:
            with path.open("ab") as file:
                file.write(content)
            sync_to_disk(path)
        except OSError:
            os.truncate(path, original_size)
            raise


def read_file_bytes(path: Path, offset: int = 0) -> bytes:
    """Return the content of `path` from byte `offset` on, even while another process replaces the file."""
    with _retry_sharing_violations(lambda: path.open("rb")) as file:
        file.seek(offset)
        return file.read()


def replace_file(source: Path, destination: Path) -> None:
    """Rename `source` over `destination`, even while another process reads either."""
    _retry_sharing_violations(lambda: source.replace(destination))


def remove_file(path: Path) -> None:
    """Delete `path` if it exists, even while another process reads it."""
    _retry_sharing_violations(lambda: path.unlink(missing_ok=True))


def sync_to_disk(path: Path) -> None:
    """Wait until a file's content, or a directory's entries, would survive a power cut."""
    is_directory = path.is_dir()
    if is_directory and _PLATFORM == "win32":  # Windows cannot open a directory
        return
    descriptor = os.open(path, os.O_RDONLY if is_directory else os.O_RDWR)
    try:
        _sync_descriptor(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def convert_os_errors(action: str) -> Iterator[None]:
    """Raise an OSError in the block as the WorkspaceError "Cannot `action`: reason"."""
    try:
        yield
    except OSError as error:
        raise WorkspaceError(f"Cannot {action}: {error.strerror}.") from error


def _sync_descriptor(descriptor: int) -> None:
    if _PLATFORM == "darwin":  # where fsync leaves the data in the drive's volatile cache
        import fcntl

        with suppress(OSError):  # network and FAT volumes do not support F_FULLFSYNC
            fcntl.fcntl(descriptor, vars(fcntl)["F_FULLFSYNC"])
            return
    os.fsync(descriptor)


def _retry_sharing_violations[Result](operation: Callable[[], Result]) -> Result:
    """Call `operation`. Windows refuses to rename or delete an open file, and to open one being renamed."""
    deadline = time.monotonic() + SHARING_TIMEOUT_SECONDS
    while True:
        try:
            return operation()
        except PermissionError:
            if _PLATFORM != "win32" or time.monotonic() > deadline:
                raise
            time.sleep(SHARING_POLL_SECONDS)
