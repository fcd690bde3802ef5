"""Validation of the actions that a browser sends, before they enter an append-only log."""

import pkgutil
from typing import Any

import msgspec

from paarvai.core.errors import InvalidInputError
from paarvai.core.shapes import Shape
from paarvai.workspace.schemas import Operation

# By layer, the function that raises InvalidInputError for a shape that it cannot hold. Imported on use.
SHAPE_VALIDATORS = {
    "regions": "paarvai.tasks.text.labels:validate_shape",
    "glyphs": "paarvai.tasks.ocr.glyph_labels:validate_glyph_shape",
    "lines": "paarvai.tasks.ocr.line_labels:validate_line_shape",
}


def parse_actions(layer_name: str, body: Any) -> dict[str, list[Operation]]:
    """Convert JSON that maps action ids to lists of operations. Raise InvalidInputError if any is invalid."""
    try:
        actions = msgspec.convert(body, dict[str, list[Operation]])
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"Invalid label operations: {error}.") from error
    return {
        action_id: [_validate_operation(layer_name, operation) for operation in operations]
        for action_id, operations in actions.items()
    }


def _validate_operation(layer_name: str, operation: Operation) -> Operation:
    if operation.verb != "put":
        return operation
    shape = Shape.unpack(operation.value)
    if layer_name in SHAPE_VALIDATORS:
        pkgutil.resolve_name(SHAPE_VALIDATORS[layer_name])(shape)
    return msgspec.structs.replace(operation, target=shape.id, value=shape.pack())
