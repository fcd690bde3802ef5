"""Reading and saving an item's labels. A reply holds only the changes, however long the log is."""

import re
from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from paarvai.server.endpoints import endpoint
from paarvai.tasks.action_validation import parse_actions
from paarvai.workspace.annotation_store import AnnotationStore, LabelChanges
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item
from paarvai.workspace.schemas import Operation

_PROVENANCE_FIELDS = ("origin", "model", "author", "time")


def read_labels(collection: Collection, layer_name: str, item: Item, revision: str = "") -> Any:
    return read_store_labels(collection.get_annotation_store(layer_name), item, revision)


def read_store_labels(store: AnnotationStore, item: Item, revision: str) -> Any:
    """Return the changes since `revision`, or HTTP 204 if there are none. Without it, return all labels."""
    since_revision = int(revision) if re.fullmatch(r"[0-9]{1,12}", revision) else -1
    changes = store.read_changes(item.id, since_revision)
    return Response(status_code=204) if changes.revision == since_revision else _serialize_changes(changes)


def write_labels(collection: Collection, layer_name: str, item: Item, body: Any) -> dict[str, Any]:
    """Save `body`, which maps action ids to lists of operations."""
    store = collection.get_annotation_store(layer_name)
    return write_store_labels(store, item, parse_actions(layer_name, body))


def write_store_labels(
    store: AnnotationStore, item: Item, actions: dict[str, list[Operation]]
) -> dict[str, Any]:
    """Save `actions`, by id, and return the changes that they made."""
    base_revision = store.get_revision(item.id)
    store.apply_actions(item.id, actions)
    return _serialize_changes(store.read_changes(item.id, base_revision))


def get_item_state(collection: Collection, layer_name: str, item: Item) -> str:
    """Return "untouched", "partly" or "done". It may need rasterization, so a save does not wait for it."""
    return collection.get_annotation_store(layer_name).read(item.id).state


def _serialize_changes(changes: LabelChanges) -> dict[str, Any]:
    """Return the `LabelChanges` of `ui/static/types.d.ts`."""
    return {
        "base_revision": changes.base_revision,
        "revision": changes.revision,
        "shapes": [
            {**entry.value, "z_index": z_index, **{name: getattr(entry, name) for name in _PROVENANCE_FIELDS}}
            for z_index, entry in changes.entries
        ],
        "removed_ids": changes.removed_ids,
        "marks": changes.marks,
        "can_undo": changes.can_undo,
        "can_redo": changes.can_redo,
    }


_PATH = "/labels/{collection}/{store_name}/{item}/{layer_name}"
ROUTES = [
    Route(_PATH, endpoint(read_labels)),
    Route(_PATH, endpoint(write_labels), methods=["POST"]),
    Route(f"{_PATH}/state", endpoint(get_item_state)),
]
