"""A student's view of an exercise: its images, and their own copy of the labels."""

from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from paarvai.core.errors import NotFoundError
from paarvai.server import urls
from paarvai.server.context import get_workspace
from paarvai.server.endpoints import endpoint
from paarvai.server.routes.images import get_item_image
from paarvai.server.routes.labels import read_store_labels, write_store_labels
from paarvai.tasks.action_validation import parse_actions
from paarvai.tasks.text.labels import ANNOTATION_STORE
from paarvai.workspace.exercise_store import Exercise, get_exercise
from paarvai.workspace.item_store import Item


def build_exercise_url(exercise: Exercise, item: Item, path: str) -> str:
    """Return the URL of `path`, which is "labels" or "image/LONG_SIDE", for an exercise on images."""
    return urls.build_api_url(f"/exercises/{exercise.id}/{item.id}/{path}")


def get_image(exercise_id: str, item_id: str, long_side: int) -> Response:
    exercise, store_name, item = _find_image(exercise_id, item_id)
    return get_item_image(exercise.collection, store_name, item, long_side)


def read_labels(exercise_id: str, item_id: str, revision: str = "") -> Any:
    exercise, _, item = _find_image(exercise_id, item_id)
    return read_store_labels(exercise.open_own_copy(), item, revision)


def write_labels(exercise_id: str, item_id: str, body: Any) -> dict[str, Any]:
    exercise, _, item = _find_image(exercise_id, item_id)
    with exercise.edit_own_copy() as copy:
        return write_store_labels(copy, item, parse_actions(ANNOTATION_STORE, body))


def get_item_state(exercise_id: str, item_id: str) -> str:
    exercise, _, item = _find_image(exercise_id, item_id)
    return exercise.open_own_copy().read(item.id).state


def _find_image(exercise_id: str, item_id: str) -> tuple[Exercise, str, Item]:
    exercise = get_exercise(get_workspace(), exercise_id)
    if exercise.kind != "images":
        raise NotFoundError(f"The exercise “{exercise.title}” has {exercise.kind}, not whole images.")
    return exercise, *exercise.get_item(item_id)


_PATH = "/exercises/{exercise_id}/{item_id}"
ROUTES = [
    Route(f"{_PATH}/image/{{long_side:int}}", endpoint(get_image)),
    Route(f"{_PATH}/labels", endpoint(read_labels)),
    Route(f"{_PATH}/labels", endpoint(write_labels), methods=["POST"]),
    Route(f"{_PATH}/labels/state", endpoint(get_item_state)),
]
