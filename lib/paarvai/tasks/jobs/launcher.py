"""Starting, cancelling and resuming jobs: tasks in their own processes, which outlive the server."""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from paarvai.core.files import write_atomically
from paarvai.core.shapes import generate_id
from paarvai.tasks.io.file_names import make_local_parts
from paarvai.tasks.io.processes import start_detached_process
from paarvai.tasks.jobs.registry import Task, get_task_id
from paarvai.workspace.collection import Collection
from paarvai.workspace.schemas import Job
from paarvai.workspace.store import Workspace

UPLOAD_EXPIRY_SECONDS = 86_400  # for an upload that no job refers to


def start_job(collection: Collection, topic: str, title: str, task: Task, **arguments: Any) -> Job:
    """Run `task(collection, progress=..., **arguments)` in a new process, as the current user.

    Args:
        collection: The collection to work in.
        topic: Selects the pages that show the job.
        title: Shown beside its progress.
        task: A function listed in `registry.TASK_LOCATIONS`.
        **arguments: JSON values. `uploads`, the name of a directory from `save_uploads`, becomes `paths`.
    """
    job = collection.workspace.jobs.create(collection.id, topic, title, get_task_id(task), arguments)
    _launch_worker(collection.workspace, job)
    return job


def save_uploads(workspace: Workspace, files: Iterable[tuple[str, bytes]]) -> Path:
    """Write (relative name, content) pairs to a new upload directory, and delete expired ones."""
    referenced_names = {job.arguments.get("uploads") for job in workspace.jobs.list_jobs()}
    for upload in workspace.root.glob("uploads/*/"):
        with suppress(FileNotFoundError):
            is_expired = time.time() - upload.stat().st_mtime > UPLOAD_EXPIRY_SECONDS
            if is_expired and upload.name not in referenced_names:
                shutil.rmtree(upload, ignore_errors=True)
    directory = get_upload_directory(workspace, generate_id())
    for name, content in files:
        write_atomically(_find_unused_path(directory, name), content, durable=False)
    return directory


def get_upload_directory(workspace: Workspace, name: str) -> Path:
    """Return the directory of the upload that a job's `uploads` argument names."""
    return workspace.root / "uploads" / name


def start_job_with_files(
    collection: Collection,
    topic: str,
    title: str,
    task: Task,
    files: Iterable[tuple[str, bytes]],
    **arguments: Any,
) -> Job:
    """Save `files` with `save_uploads`, and start a job that receives their directory as `paths`."""
    directory = save_uploads(collection.workspace, files)
    return start_job(collection, topic, title, task, uploads=directory.name, **arguments)


def cancel_job(workspace: Workspace, job: Job) -> None:
    """Ask the job's process to exit. What it has stored is kept."""
    workspace.jobs.get_cancel_path(job.id).touch()


def resume_job(workspace: Workspace, job: Job) -> None:
    """Run an ended job again."""
    if not workspace.jobs.get(job.id).is_active:
        workspace.jobs.get_cancel_path(job.id).unlink(missing_ok=True)
        workspace.jobs.update(job.id, state="starting", launched=time.time(), message="", dismissed=False)
        _launch_worker(workspace, job)


def dismiss_job(workspace: Workspace, job: Job) -> None:
    """Hide an ended job, and delete its remaining uploads."""
    workspace.jobs.update(job.id, dismissed=True)
    if upload_name := job.arguments.get("uploads"):
        shutil.rmtree(get_upload_directory(workspace, upload_name), ignore_errors=True)


def _launch_worker(workspace: Workspace, job: Job) -> None:
    command = [sys.executable, "-P", "-m", "paarvai.tasks.jobs.worker", str(workspace.root), job.id]
    with (workspace.jobs.get_directory(job.id) / "output.log").open("ab") as log:
        start_detached_process(command, subprocess.DEVNULL, log)


def _find_unused_path(directory: Path, name: str) -> Path:
    """Keep the subdirectories in `name`, so that labels stay beside their images, but inside `directory`."""
    parts = make_local_parts(part for part in re.split(r"[/\\]", name) if part.strip(". ")) or ["file"]
    path, number = directory.joinpath(*parts), 1
    while path.exists():
        number += 1
        path = directory.joinpath(f"copy {number}", *parts)
    return path
