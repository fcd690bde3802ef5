"""The tasks that make text model versions through the lifecycle."""

from collections.abc import Sequence
from typing import Any

from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.progress import Progress, ignore_progress
from paarvai.tasks.jobs import launcher
from paarvai.tasks.jobs.registry import Task, get_task_id
from paarvai.tasks.models.lifecycle import save_parameters, train_model, train_models
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.models.retention import prune_disposable_versions
from paarvai.tasks.result import TaskResult
from paarvai.tasks.text.labels import ENGINE, METHODS
from paarvai.tasks.text.scoring import SCORING_TOPIC
from paarvai.tasks.text.split import read_split
from paarvai.workspace.collection import Collection
from paarvai.workspace.schemas import Job

TOPIC, QUICK_FIT_TOPIC = "text", "text-quick-fit"
QUICK_FIT_METHOD = "auto"
MIN_QUICK_FIT_IMAGE_COUNT = 2  # one to train on, one to validate


def train_text_models(
    collection: Collection,
    methods: Sequence[str] = METHODS,
    activate: bool = False,
    progress: Progress = ignore_progress,
) -> TaskResult:
    """Train each of `methods`. With `activate`, even a worse or uncompared model becomes active."""
    return train_models(collection, ENGINE, methods, activate, progress)


def save_settings(
    collection: Collection,
    method: str,
    version_id: str,
    settings: dict[str, Any],
    progress: Progress = ignore_progress,
) -> TaskResult:
    """Activate the weights of `version_id` ("" for the pretrained model) with the parameters `settings`."""
    reference = ModelReference.from_pretrained(ENGINE, method)
    if version_id:
        reference = ModelReference.from_version(
            collection, collection.workspace.models.get_version(version_id)
        )
    return TaskResult(f"Saved as {save_parameters(collection, reference, settings).title}. It is now active.")


def run_quick_fit(collection: Collection, progress: Progress = ignore_progress) -> TaskResult:
    """Continue the active `auto` model briefly. The result is saved and activated only if it is no worse.

    It is disposable: later quick fits delete it, unless a user has activated or exported it.
    """
    try:
        outcome = train_model(
            collection, ENGINE, QUICK_FIT_METHOD, progress=progress, save_rejected=False, quick=True
        )
    except InsufficientLabelsError as error:  # expected early in labelling, so the job has not failed
        return TaskResult(str(error))
    if outcome.version:
        collection.workspace.models.mark_disposable(outcome.version)
    jobs = collection.workspace.jobs.list_jobs(collection.id)
    if not any(job.is_active and job.topic == SCORING_TOPIC for job in jobs):  # it reads earlier versions
        prune_disposable_versions(collection, ENGINE, QUICK_FIT_METHOD)
    return TaskResult(outcome.message)


def start_quick_fit(collection: Collection) -> Job | None:
    """Start `run_quick_fit`, unless the collection has too few finished images or another text job runs."""
    jobs = collection.workspace.jobs.list_jobs(collection.id)
    if not collection.is_owned or any(
        job.is_active and job.topic in (TOPIC, QUICK_FIT_TOPIC) for job in jobs
    ):
        return None
    if len(read_split(collection).validation) < MIN_QUICK_FIT_IMAGE_COUNT:
        return None
    return launcher.start_job(collection, QUICK_FIT_TOPIC, "Quick fit", run_quick_fit)


def start_retraining_if_needed(collection: Collection) -> Job | None:
    """Start, once, the training that replaces an active `auto` model of release 0.1.0."""
    reference = ModelReference.from_active(collection, ENGINE, "auto")
    if not (collection.is_owned and reference.version_id and reference.load().requires_retraining):
        return None
    title, jobs = (
        f"Retraining {reference.title} on the new detector",
        collection.workspace.jobs.list_jobs(collection.id),
    )
    if any(job.title == title or (job.is_active and job.topic == TOPIC) for job in jobs):
        return None
    if not read_split(collection).validation:
        return None
    return launcher.start_job(collection, TOPIC, title, train_text_models, methods=["auto"])


def get_latest_job(collection: Collection, task: Task) -> Job | None:
    """Return the newest job in `collection` that runs the function `task`."""
    jobs = collection.workspace.jobs.list_jobs(collection.id)
    return next((job for job in jobs if job.task == get_task_id(task)), None)
