"""The process that runs one background job: `python -m paarvai.tasks.jobs.worker WORKSPACE JOB_ID`."""

import multiprocessing
import os
import shutil
import sys
import threading
import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from paarvai.core.errors import PaarvaiError
from paarvai.core.progress import Progress
from paarvai.core.threads import get_job_limit, set_job_limit
from paarvai.tasks.io.archives import extract_uploads
from paarvai.tasks.jobs.launcher import get_upload_directory
from paarvai.tasks.jobs.registry import load_task
from paarvai.tasks.result import TaskResult
from paarvai.workspace import users
from paarvai.workspace.job_store import JobStore
from paarvai.workspace.schemas import Job
from paarvai.workspace.store import Workspace

PROGRESS_INTERVAL_SECONDS = 0.3
CANCEL_POLL_INTERVAL_SECONDS = 0.1
NICENESS = 5  # the server's responses take priority


def run_job(workspace: Workspace, job_id: str) -> None:
    """Run a job as the user who started it, holding its lock, and store its outcome."""
    jobs = workspace.jobs
    with jobs.get_lock(job_id):
        job = jobs.get(job_id)
        users.set_current_user(users.User(job.username))
        jobs.update(job_id, state="running")
        threading.Thread(target=_exit_when_cancelled, args=(jobs, job_id), daemon=True).start()
        try:
            with _acquire_user_slot(jobs, job):
                result = _run_task(workspace, job, _make_progress_recorder(jobs, job_id))
            jobs.update(job_id, state="done", fraction=1.0, message=result.message, errors=result.errors)
        except PaarvaiError as error:
            jobs.update(job_id, state="failed", message=str(error))
        except Exception:
            log_path = jobs.get_directory(job_id) / "output.log"
            jobs.update(job_id, state="failed", message=f"Internal error. The traceback is in {log_path}.")
            raise


def _acquire_user_slot(jobs: JobStore, job: Job) -> AbstractContextManager[None]:
    """Queue guests' jobs, one per core, so that a class cannot exhaust the host's memory."""
    if users.get_current_user().is_host:
        return nullcontext()
    jobs.update(job.id, message="Waiting for its turn")
    core_count = get_job_limit()
    set_job_limit(1)
    return jobs.acquire_slot(core_count)


def _run_task(workspace: Workspace, job: Job, progress: Progress) -> TaskResult:
    task, collection = load_task(job.task), workspace.get_collection_by_id(job.collection)
    arguments: dict[str, Any] = dict(job.arguments)
    if not (upload_name := arguments.pop("uploads", None)):
        result = task(collection, progress=progress, **arguments)
        return TaskResult(result.message, list(result.errors))
    upload_directory = get_upload_directory(workspace, upload_name)
    archive_errors = extract_uploads(upload_directory)
    result = task(collection, progress=progress, paths=[upload_directory], **arguments)
    shutil.rmtree(upload_directory, ignore_errors=True)
    return TaskResult(result.message, [*archive_errors, *result.errors])


def _make_progress_recorder(jobs: JobStore, job_id: str) -> Progress:
    last_write_time = 0.0

    def record_progress(fraction: float, message: str) -> None:
        nonlocal last_write_time
        if time.monotonic() - last_write_time > PROGRESS_INTERVAL_SECONDS:
            last_write_time = time.monotonic()
            jobs.update(job_id, fraction=min(max(float(fraction), 0.0), 1.0), message=message)

    return record_progress


def _exit_when_cancelled(jobs: JobStore, job_id: str) -> None:
    """The store survives a kill at any moment, so cancellation does not wait for the task."""
    while not jobs.get_cancel_path(job_id).exists():
        time.sleep(CANCEL_POLL_INTERVAL_SECONDS)
    jobs.update(job_id, state="cancelled", message="")
    for child in multiprocessing.active_children():
        child.kill()
    os._exit(0)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    run_job(Workspace(sys.argv[1]), sys.argv[2])
