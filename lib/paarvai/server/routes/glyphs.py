"""The routes of the glyph grid, for a whole collection. `ROUTES` includes those of `glyph_canvas`.

The handlers import the glyph tasks on use, which keeps the models out of the server's start.
"""

from typing import TYPE_CHECKING, Any

import msgspec
from starlette.routing import Route

from paarvai.core.errors import InvalidInputError
from paarvai.server import urls
from paarvai.server.endpoints import endpoint, inference_endpoint
from paarvai.server.routes import glyph_canvas
from paarvai.server.routes.glyph_records import build_shape, parse_body, serialize_prediction
from paarvai.tamil import script
from paarvai.tasks.action_validation import parse_actions
from paarvai.tasks.ocr.glyph_labels import ATLAS_STORE, GLYPH_LAYER
from paarvai.tasks.ocr.history import step_history
from paarvai.tasks.ocr.models import GLYPH_METHOD, PAGE_STORE, find_latest_scored_version, get_active_model
from paarvai.workspace.collection import Collection
from paarvai.workspace.schemas import Operation

if TYPE_CHECKING:
    from paarvai.tasks.ocr.glyphs.glyph_index import GlyphIndex

MAX_TILE_COUNT = 600
PREFETCHED_GROUP_COUNT = 3


class _GridRequest(msgspec.Struct):
    queue: str
    group: str | None
    hidden: list[str]  # keys of glyphs to leave out
    size: int  # the number of tiles that fit on the screen


class _ItemTarget(msgspec.Struct):
    item: str


def get_collection_url(collection: Collection) -> str:
    return urls.build_api_url(f"/glyphs/{collection.id}")


@inference_endpoint
def get_grid(collection: Collection, body: Any) -> dict[str, Any]:
    """Return the `GridReply` of `ui/static/tamil-types.d.ts`.

    It holds two screenfuls of the requested group, and one of each of the largest groups.
    """
    from paarvai.tasks.ocr.glyphs.glyph_index import add_aligned_glyphs, count_labels, get_glyph_index
    from paarvai.tasks.ocr.glyphs.inference import list_pending_items
    from paarvai.tasks.ocr.glyphs.queues import QUEUES, build_queue_groups, sort_group_rows
    from paarvai.tasks.ocr.glyphs.scores import load_validation_predictions

    request, reference = parse_body(body, _GridRequest), get_active_model(collection, GLYPH_METHOD)
    if request.queue not in QUEUES:
        raise InvalidInputError(f"queue must be one of {', '.join(QUEUES)}, got {request.queue!r}")
    pending_count, index = (
        len(list_pending_items(collection, reference)),
        get_glyph_index(collection, reference),
    )
    reply: dict[str, Any] = {
        "groups": [],
        "label_count": count_labels(collection, reference).total(),
        "glyph_count": len(index.table) if index else 0,
        "pending_item_count": pending_count,
    }
    if not index:
        return reply
    confusions, tile_count = {}, min(max(request.size, 1), MAX_TILE_COUNT)
    version = find_latest_scored_version(collection, GLYPH_METHOD) if request.queue == "confused" else None
    if validation := load_validation_predictions(collection, version):
        index, confusions = (
            add_aligned_glyphs(collection, reference, index, validation),
            validation.confusions_by_key,
        )
    groups = build_queue_groups(index, request.queue, confusions, index.find_rows(request.hidden))
    for position, group in enumerate(groups):
        serialized: dict[str, Any] = {
            "name": group.name,
            "label": group.label,
            "proposal": group.proposal,
            "count": len(group.rows),
        }
        if group.name == request.group or position < PREFETCHED_GROUP_COUNT:
            rows = sort_group_rows(index, group)[: tile_count * (2 if group.name == request.group else 1)]
            serialized["glyphs"] = [_serialize_tile(index, row) for row in rows.tolist()]
        reply["groups"].append(serialized)
    return reply


@endpoint
def write_grid_labels(collection: Collection, body: Any) -> dict[str, Any]:
    """Save `body`, which maps action ids to lists of operations that each name their `item`."""
    stores = [collection.get_item_store(name) for name in (PAGE_STORE, ATLAS_STORE)]
    known_ids = {item.id for store in stores for item in (*store.list_items(), *store.list_trashed_items())}
    targets = parse_body(body, dict[str, list[_ItemTarget]])
    if unknown_ids := {target.item for action in targets.values() for target in action} - known_ids:
        raise InvalidInputError(f"item {min(unknown_ids)!r} not found in collection {collection.name!r}")
    for operations in body.values():
        for operation in operations:
            del operation["item"]
    for action_id, operations in parse_actions(GLYPH_LAYER, body).items():
        operations_by_item: dict[str, list[Operation]] = {}
        for target, operation in zip(targets[action_id], operations, strict=True):
            operations_by_item.setdefault(target.item, []).append(operation)
        collection.get_annotation_store(GLYPH_LAYER).apply_bulk(operations_by_item, action=action_id)
    return {}


@endpoint
def step_glyph_history(collection: Collection, verb: str) -> dict[str, Any]:
    return vars(step_history(collection, GLYPH_LAYER, verb))


@endpoint
def validate_label(body: Any) -> str:
    """Return the normalized label `body`, or an error that says why it is none."""
    return script.validate_label(parse_body(body, str))


@inference_endpoint
def count_examples(collection: Collection) -> dict[str, int]:
    from paarvai.tasks.ocr.glyphs.glyph_index import count_labels

    return count_labels(collection, get_active_model(collection, GLYPH_METHOD))


def _serialize_tile(index: GlyphIndex, row: int) -> dict[str, Any]:
    item, shape = index.get_item(row), build_shape(index.table, row)
    return {
        "key": f"{item.id}/{shape.id}",
        "item": item.id,
        "id": shape.id,
        "points": shape.pack()["points"],
        "page_title": item.details.get("glyphs", {}).get(shape.id, [item.title])[0],
        **serialize_prediction(index.table, row),
    }


_COLLECTION_PATH = "/glyphs/{collection}"
ROUTES = [
    Route(f"{_COLLECTION_PATH}/grid", get_grid, methods=["POST"]),
    Route(f"{_COLLECTION_PATH}/labels", write_grid_labels, methods=["POST"]),
    Route(f"{_COLLECTION_PATH}/history/{{verb}}", step_glyph_history, methods=["POST"]),
    Route(f"{_COLLECTION_PATH}/check", validate_label, methods=["POST"]),
    Route(f"{_COLLECTION_PATH}/examples", count_examples, methods=["POST"]),
    *glyph_canvas.ROUTES,
]
