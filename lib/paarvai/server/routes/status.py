"""Values that pages poll through `paarvai.ui.polling`. A page reruns when a reply's `value` changes."""

from typing import Any

from starlette.routing import Route

from paarvai.core.errors import NotFoundError
from paarvai.core.shapes import is_valid_id
from paarvai.server.endpoints import endpoint
from paarvai.workspace.collection import Collection
from paarvai.workspace.schemas import Job


def serialize_job_status(job: Job) -> dict[str, Any]:
    """Return the progress of `job`. `value` is whether it is active."""
    return {"value": job.is_active, "fraction": job.fraction, "message": job.message or "Starting"}


@endpoint
def get_job_status(collection: Collection, job_id: str) -> dict[str, Any]:
    """Return the progress of a job of `collection`."""
    job = collection.workspace.jobs.get(job_id) if is_valid_id(job_id) else None
    if job is None or job.collection != collection.id:
        raise NotFoundError(f"job {job_id!r} not found in collection {collection.name!r}")
    return serialize_job_status(job)


@endpoint
def get_item_count(collection: Collection, store_name: str) -> dict[str, Any]:
    """Return the number of items in an item store as `value`."""
    return {"value": len(collection.get_item_store(store_name).list_items())}


ROUTES = [
    Route("/jobs/{collection}/{job_id}", get_job_status),
    Route("/items/{collection}/{store_name}/count", get_item_count),
]
