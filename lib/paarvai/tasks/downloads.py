"""Packing exports and backups for download. The latest archive of each kind is kept in the cache."""

import re
import shutil
from datetime import date
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from paarvai.core.names import make_portable_filename
from paarvai.core.progress import Progress, ignore_progress, scale_progress
from paarvai.tasks.backups import back_up_workspace
from paarvai.tasks.result import TaskResult
from paarvai.workspace.backup import BACKUP_SUFFIX
from paarvai.workspace.collection import Collection
from paarvai.workspace.users import require_host

DOWNLOAD_KINDS = ("text", "tamil", "backup")
MAX_NAME_LENGTH = 40
EXPORT_PROGRESS_FRACTION = 0.8

_EXPORTERS = {
    "text": "paarvai.tasks.text.exporting:export_text",
    "tamil": "paarvai.tasks.ocr.exporting:export_tamil",
}


def find_download(collection: Collection, kind: str) -> Path | None:
    """Return the finished archive of `kind`, one of `DOWNLOAD_KINDS`, if there is one."""
    return next(_get_download_directory(collection, kind).glob("[!.]*"), None)


def pack_labels(
    collection: Collection, kind: str, format: str, progress: Progress = ignore_progress
) -> TaskResult:
    """Export the "text" or "tamil" labels in `format`, and zip them for `find_download`."""
    export = resolve_name(_EXPORTERS[kind])
    directory = _clear_download_directory(_get_download_directory(collection, kind))
    name = make_portable_filename(re.sub(r"[\s.]+", "-", collection.name)[:MAX_NAME_LENGTH] + f"-{format}")
    with TemporaryDirectory(prefix=".", dir=directory) as staging:
        export_progress = scale_progress(progress, 0, EXPORT_PROGRESS_FRACTION)
        result = export(collection, Path(staging, name), format, export_progress)
        progress(EXPORT_PROGRESS_FRACTION, "Packing")
        archive = shutil.make_archive(str(Path(staging, name)), "zip", staging, name)
        Path(archive).replace(directory / f"{name}.zip")
    return result


def pack_backup(collection: Collection, progress: Progress = ignore_progress) -> TaskResult:
    """Back up the collection's whole workspace for `find_download`."""
    directory = _clear_download_directory(_get_download_directory(collection, "backup"))
    return back_up_workspace(collection.workspace, directory / f"{date.today()}{BACKUP_SUFFIX}", progress)


def _get_download_directory(collection: Collection, kind: str) -> Path:
    root = collection.workspace.cache.directory / "downloads"
    if kind == "backup":
        require_host()
        return root / kind
    return root / collection.id / kind


def _clear_download_directory(directory: Path) -> Path:
    """Delete the non-hidden files in `directory`, creating it if missing, so that none is served stale."""
    for stale_file in directory.glob("[!.]*"):
        stale_file.unlink(missing_ok=True)
    directory.mkdir(parents=True, exist_ok=True)
    return directory
