"""Backing up a workspace, and restoring a backup."""

from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress
from paarvai.tasks.result import TaskResult, format_count
from paarvai.workspace.backup import BACKUP_SUFFIX, is_backup_of, restore_backup, write_backup
from paarvai.workspace.collection import Collection
from paarvai.workspace.store import Workspace


def back_up_workspace(
    workspace: Workspace, path: Path, progress: Progress = ignore_progress, force: bool = False
) -> TaskResult:
    """Write the backup `path`. Unless `force`, only an earlier backup of `workspace` is replaced."""
    if path.exists() and not (force or is_backup_of(workspace, path)):
        raise InvalidInputError(
            f"{path} exists, and is not a backup of this workspace. Use another name, or --force."
        )
    collection_count = write_backup(workspace, path, progress)
    return TaskResult(f"Backed up {format_count(collection_count, 'collection')} in {path.name}.")


def restore_workspace(workspace: Workspace, path: Path, progress: Progress = ignore_progress) -> TaskResult:
    """Add the collections and models of the backup `path` to `workspace`."""
    names, errors = restore_backup(workspace, path, progress)
    return TaskResult(f"Restored {format_count(len(names), 'collection')}: {', '.join(names)}.", errors)


def restore_uploaded_backup(
    collection: Collection, paths: list[Path], progress: Progress = ignore_progress
) -> TaskResult:
    """Restore the one file that was uploaded into `paths[0]`, where a zip has been extracted already."""
    upload_path = next(paths[0].iterdir(), paths[0])
    if upload_path.is_dir():
        backup_paths = list(upload_path.rglob(f"[!.]*{BACKUP_SUFFIX}"))
        if len(backup_paths) != 1:
            raise InvalidInputError(
                f"That zip holds {len(backup_paths)} files that end in {BACKUP_SUFFIX}, and Restore takes "
                "one. Pictures and labels come in under Import."
            )
        [upload_path] = backup_paths
    return restore_workspace(collection.workspace, upload_path, progress)
