"""Corrupt records are kept unchanged under `damaged/`, so that the rest of the workspace can open."""

import logging
from datetime import UTC, datetime
from pathlib import Path

from paarvai.core.files import read_file_bytes, write_atomically

QUARANTINE_DIRECTORY = "damaged"
_ACKNOWLEDGED_MARKER = "seen"
_RECORD_DIRECTORIES = ("collections", "models", "jobs")
_MAX_RECORD_DEPTH = 5  # collections/<id>/labels/<layer>/journal/<file>


def quarantine_file(path: Path) -> None:
    """Copy the record `path` to `damaged/<time>/<its path relative to the workspace>`."""
    directories = path.parents[:_MAX_RECORD_DEPTH]
    root = next((parent.parent for parent in directories if _is_record_directory(parent)), path.parent)
    timestamp = datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")
    copy_path = root / QUARANTINE_DIRECTORY / timestamp / path.relative_to(root)
    write_atomically(copy_path, read_file_bytes(path))
    logging.getLogger("paarvai").warning("The record %s was damaged. It is set aside as %s.", path, copy_path)


def list_unacknowledged(root: Path) -> list[Path]:
    """Return the original paths, relative to `root`, of the quarantined records not yet dismissed."""
    return [
        path.relative_to(directory)
        for directory in sorted(root.glob(f"{QUARANTINE_DIRECTORY}/*/"))
        if not (directory / _ACKNOWLEDGED_MARKER).exists()
        for path in directory.rglob("*")
        if path.is_file()
    ]


def acknowledge_all(root: Path) -> None:
    for directory in root.glob(f"{QUARANTINE_DIRECTORY}/*/"):
        (directory / _ACKNOWLEDGED_MARKER).touch()


def _is_record_directory(directory: Path) -> bool:
    return directory.name in _RECORD_DIRECTORIES and (directory.parent / "workspace.json").exists()
