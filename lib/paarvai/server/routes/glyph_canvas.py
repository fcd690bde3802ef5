"""The routes of the glyph editor's canvas, for one item.

The canvas shows an item rotated by the `quarter_turns` in its URLs, so these routes take and return rotated
coordinates. The handlers import the glyph tasks on use, which keeps the models out of the server's start.
"""

from typing import TYPE_CHECKING, Any

import msgspec
from starlette.responses import Response
from starlette.routing import Route

from paarvai.core.errors import InvalidInputError, NotFoundError
from paarvai.core.ocr_result import Box
from paarvai.core.shapes import Shape
from paarvai.server import urls
from paarvai.server.endpoints import IMMUTABLE_HEADERS, endpoint, inference_endpoint
from paarvai.server.routes import labels as label_routes
from paarvai.server.routes.glyph_records import build_shape, parse_body, serialize_prediction
from paarvai.tasks.action_validation import parse_actions
from paarvai.tasks.ocr.glyph_labels import GLYPH, GLYPH_LAYER
from paarvai.tasks.ocr.glyphs.orientation import Rotation
from paarvai.tasks.ocr.models import GLYPH_METHOD, PAGE_STORE, get_active_model
from paarvai.tasks.result import format_count
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

if TYPE_CHECKING:
    pass

UNCERTAINTY_THRESHOLD = 0.8


class _AlignmentRequest(msgspec.Struct):
    text: str
    start: Box | None = None


def get_item_url(collection: Collection, store_name: str, item: Item, rotation: Rotation) -> str:
    return urls.build_api_url(f"/glyphs/{collection.id}/{store_name}/{item.id}/{rotation.quarter_turns}")


@endpoint
def get_rotated_image(collection: Collection, store_name: str, item: Item, quarter_turns: int) -> Response:
    import numpy as np

    from paarvai.imaging.encode import encode_jpeg

    image = collection.get_item_store(store_name).load_image(item, urls.DETAIL_SIZE)
    return Response(encode_jpeg(np.rot90(image, quarter_turns).copy()), 200, IMMUTABLE_HEADERS, "image/jpeg")


@endpoint
def read_rotated_labels(collection: Collection, item: Item, quarter_turns: int, revision: str = "") -> Any:
    changes = label_routes.read_labels(collection, GLYPH_LAYER, item, revision)
    return (
        changes
        if isinstance(changes, Response)
        else _rotate_changes(changes, Rotation(item.size, quarter_turns))
    )


@endpoint
def write_rotated_labels(collection: Collection, item: Item, quarter_turns: int, body: Any) -> dict[str, Any]:
    rotation, actions = (
        Rotation(item.size, quarter_turns),
        msgspec.to_builtins(parse_actions(GLYPH_LAYER, body)),
    )
    for operations in actions.values():
        for operation in operations:
            if operation["verb"] == "put":
                operation["value"] = rotation.inverse.transform_shape(Shape.unpack(operation["value"])).pack()
    return _rotate_changes(label_routes.write_labels(collection, GLYPH_LAYER, item, actions), rotation)


@endpoint
def get_item_state(collection: Collection, item: Item) -> str:
    return label_routes.get_item_state(collection, GLYPH_LAYER, item)


@inference_endpoint
def get_suggestions(
    collection: Collection, store_name: str, item: Item, quarter_turns: int
) -> dict[str, Any]:
    """Return the canvas's `Prediction`, with the `uncertain_ids` among its suggestions."""
    from paarvai.tasks.ocr.glyphs.glyph_index import get_item_table

    reference, rotation = get_active_model(collection, GLYPH_METHOD), Rotation(item.size, quarter_turns)
    revision, table = get_item_table(collection, store_name, item, reference)
    labels = format_count(int(table.is_named.sum()), "label")
    table = table[~table.is_named & (table.line_indices >= 0) & (table.predictions != "")]
    uncertain_ids = table.ids[table.confidences < UNCERTAINTY_THRESHOLD].tolist()
    return {
        "revision": revision,
        "model": reference.title,
        "note": f"{labels}; {len(table):,} guessed, {len(uncertain_ids):,} doubtful.",
        "suggestions": [
            rotation.transform_shape(build_shape(table, row)).pack() for row in range(len(table))
        ],
        "uncertain_ids": uncertain_ids,
    }


@inference_endpoint
def classify_box(
    collection: Collection, store_name: str, item: Item, quarter_turns: int, body: Any
) -> dict[str, Any]:
    """Return the prediction for the box `body`, and the fraction of its width at which to split it."""
    from paarvai.tamil.paper.glyph_extraction import find_split_position
    from paarvai.tasks.ocr.glyphs.crops import crop_glyphs
    from paarvai.tasks.ocr.glyphs.inference import classify_boxes

    model = get_active_model(collection, GLYPH_METHOD).load()
    box = _unrotate_box(parse_body(body, Box), item, quarter_turns)
    (bitmap,) = crop_glyphs(collection, store_name, item, [box], model.parameters)
    table = classify_boxes(collection, store_name, item, [box], model)
    details = {"confidence": float(table.confidences[0]), "split_position": find_split_position(bitmap)}
    return serialize_prediction(table, 0) | details


@inference_endpoint
def align_text(
    collection: Collection, store_name: str, item: Item, quarter_turns: int, body: Any
) -> dict[str, Any]:
    """Return the labels that the text in `body` gives. The canvas saves them."""
    from paarvai.tasks.ocr.glyphs.text_alignment import propose_labels_from_text

    request, rotation = parse_body(body, _AlignmentRequest), Rotation(item.size, quarter_turns)
    if store_name != PAGE_STORE:
        raise NotFoundError(
            f"Only a page can be labelled by its text, and “{item.title}” holds single glyphs."
        )
    if not request.text.strip():
        raise InvalidInputError("Type or paste the text first.")
    start_box = _unrotate_box(request.start, item, quarter_turns) if request.start else None
    model = get_active_model(collection, GLYPH_METHOD).load()
    result = propose_labels_from_text(collection, item, model, request.text, start_box)
    return {
        "shapes": [rotation.transform_shape(shape).pack() for shape in result.shapes],
        "message": result.message,
    }


def _unrotate_box(box: Box, item: Item, quarter_turns: int) -> Box:
    """Validate a box from the canvas, and return it in the coordinates of the stored image."""
    return Rotation(item.size, quarter_turns).inverse.transform_box(Shape.from_box(*box, GLYPH).get_bounds())


def _rotate_changes(changes: dict[str, Any], rotation: Rotation) -> dict[str, Any]:
    def rotate(packed: dict[str, Any]) -> dict[str, Any]:
        left, top, right, bottom = map(float, packed["points"].split())
        shape = rotation.transform_shape(Shape.from_box(left, top, right, bottom, GLYPH))
        return packed | {"points": shape.pack()["points"]}

    return changes | {"shapes": [rotate(packed) for packed in changes["shapes"]]}


_ITEM_PATH = "/glyphs/{collection}/{store_name}/{item}/{quarter_turns:int}"
ROUTES = [
    Route(f"{_ITEM_PATH}/image", get_rotated_image),
    Route(f"{_ITEM_PATH}/labels", read_rotated_labels),
    Route(f"{_ITEM_PATH}/labels", write_rotated_labels, methods=["POST"]),
    Route(f"{_ITEM_PATH}/labels/state", get_item_state),
    Route(f"{_ITEM_PATH}/suggestions", get_suggestions),
    Route(f"{_ITEM_PATH}/classify", classify_box, methods=["POST"]),
    Route(f"{_ITEM_PATH}/align", align_text, methods=["POST"]),
]
