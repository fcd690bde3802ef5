"""Temporary directories inside the workspace, which do not outlive the process that created them."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from paarvai.core.files import convert_os_errors
from paarvai.core.shapes import generate_id
from paarvai.workspace.database import create_lock

if TYPE_CHECKING:
    from filelock import FileLock

STAGING_DIRECTORY = "staging"
_LOCK_SUFFIX = ".lock"


@contextmanager
def create_staging_directory(root: Path) -> Iterator[Path]:
    """Yield an empty directory on the file system of the workspace `root`, and delete it afterwards.

    If the process is killed, the directory is deleted when the workspace is next opened.
    """
    directory = root / STAGING_DIRECTORY / generate_id()
    lock = create_lock(directory.with_suffix(_LOCK_SUFFIX))
    try:
        with convert_os_errors(f"write in {root}"):
            lock.acquire()
            directory.mkdir()
        yield directory
    finally:
        _remove_directory(directory, lock)


def remove_abandoned_directories(root: Path) -> None:
    """Delete the staging directories whose processes no longer hold their locks."""
    for directory in root.glob(f"{STAGING_DIRECTORY}/*/"):
        lock = create_lock(directory.with_suffix(_LOCK_SUFFIX))
        with suppress(OSError):  # includes the timeout on a held lock
            lock.acquire(blocking=False)
            _remove_directory(directory, lock)


def _remove_directory(directory: Path, lock: FileLock) -> None:
    shutil.rmtree(directory, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
