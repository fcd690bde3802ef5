"""Records of background jobs. A job's process holds its lock, so "running" with a free lock is a crash."""

import itertools
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from paarvai.core.errors import NotFoundError
from paarvai.core.shapes import generate_id
from paarvai.workspace.database import create_lock, lock_directory, read_record, write_record
from paarvai.workspace.schemas import Job, get_timestamp
from paarvai.workspace.users import get_current_user

if TYPE_CHECKING:
    from filelock import FileLock

START_TIMEOUT_SECONDS = 30
MAX_FINISHED_JOB_COUNT = 100  # every page reads the whole list
SLOT_POLL_SECONDS = 0.1
_RECORD_NAME = "job.json"


class JobStore:
    def __init__(self, root: Path) -> None:
        self._directory = root / "jobs"

    def get_directory(self, job_id: str) -> Path:
        return self._directory / job_id

    def create(self, collection: str, topic: str, title: str, task: str, arguments: dict[str, Any]) -> Job:
        """Record a starting job of the current user. See `Job` for the fields."""
        job = Job(
            id=generate_id(),
            collection=collection,
            topic=topic,
            title=title,
            task=task,
            arguments=arguments,
            created=get_timestamp(),
            launched=time.time(),
            username=get_current_user().name,
        )
        finished_jobs = [other for other in self.list_jobs() if other.state == "done"]
        for old_job in finished_jobs[MAX_FINISHED_JOB_COUNT:]:
            self.delete(old_job.id)
        write_record(self._get_record_path(job.id), job)
        return job

    def update(self, job_id: str, /, **changes: Any) -> None:
        """Set the attributes `changes` of a job."""
        with lock_directory(self.get_directory(job_id)):
            job = msgspec.structs.replace(self._read(job_id), **changes)
            write_record(self._get_record_path(job_id), job)

    def delete(self, job_id: str) -> None:
        shutil.rmtree(self.get_directory(job_id), ignore_errors=True)

    def get(self, job_id: str) -> Job:
        """Return the job, in the state "interrupted" if its process is gone."""
        return self._detect_interruption(self._read(job_id))

    def list_jobs(self, collection: str = "") -> list[Job]:
        """Return the jobs of the collection with the id `collection`, or all if it is empty, newest first."""
        jobs = [
            self._detect_interruption(job)
            for path in self._directory.glob(f"*/{_RECORD_NAME}")
            if (job := read_record(path, Job)) and collection in ("", job.collection)
        ]
        return sorted(jobs, key=lambda job: job.created, reverse=True)

    def get_lock(self, job_id: str) -> FileLock:
        """Return the lock that the job's process holds while it runs."""
        return create_lock(self.get_directory(job_id) / "running.lock")

    def get_cancel_path(self, job_id: str) -> Path:
        """Return the file whose existence cancels the job."""
        return self.get_directory(job_id) / "cancel"

    @contextmanager
    def acquire_slot(self, slot_count: int) -> Iterator[None]:
        """Hold one of `slot_count` slots that all processes share, waiting until one is free."""
        for slot_index in itertools.cycle(range(slot_count)):
            lock = create_lock(self._directory / f".turn-{slot_index}.lock")
            with suppress(TimeoutError):
                lock.acquire(timeout=SLOT_POLL_SECONDS, poll_interval=SLOT_POLL_SECONDS)
                break
        try:
            yield
        finally:
            lock.release()

    def _detect_interruption(self, job: Job) -> Job:
        if job.is_active and not self._is_locked(job.id):
            job = self._read(job.id)  # it may have ended and released its lock since it was read
            is_overdue = job.state == "starting" and time.time() - job.launched > START_TIMEOUT_SECONDS
            if is_overdue or (job.state == "running" and not self._is_locked(job.id)):
                return msgspec.structs.replace(job, state="interrupted")
        return job

    def _get_record_path(self, job_id: str) -> Path:
        return self.get_directory(job_id) / _RECORD_NAME

    def _read(self, job_id: str) -> Job:
        if job := read_record(self._get_record_path(job_id), Job):
            return job
        raise NotFoundError(f"The record of job {job_id} no longer exists.")

    def _is_locked(self, job_id: str) -> bool:
        try:
            with self.get_lock(job_id).acquire(blocking=False):
                return False
        except TimeoutError:
            return True
