"""JSON records that the routes of both glyph editors share. See `ui/static/tamil-types.d.ts`."""

import base64
from typing import TYPE_CHECKING, Any

import msgspec

from paarvai.core.errors import InvalidInputError
from paarvai.core.shapes import Shape
from paarvai.tasks.ocr.glyph_labels import GLYPH

if TYPE_CHECKING:
    from paarvai.tasks.ocr.glyphs.table import GlyphTable


def parse_body(body: Any, schema: Any) -> Any:
    """Return the JSON `body` as the msgspec type `schema`, or raise `InvalidInputError`."""
    try:
        return msgspec.convert(body, schema)
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"Invalid request body: {error}.") from error


def build_shape(table: GlyphTable, row: int) -> Shape:
    """Return the box of `row`, with its predicted class as its text."""
    left, top, right, bottom = table.boxes[row].tolist()
    return Shape(
        "box", GLYPH, ((left, top), (right, bottom)), text=str(table.predictions[row]), id=table.ids[row]
    )


def serialize_prediction(table: GlyphTable, row: int) -> dict[str, Any]:
    """Return the `GlyphPrediction` of `row`."""
    return {
        "image_url": f"data:image/png;base64,{base64.b64encode(table.thumbnails[row]).decode()}",
        "prediction": table.predictions[row],
        "alternatives": table.alternatives[row].tolist(),
        "hmm": table.hmm_predictions[row],
        "svm": table.svm_predictions[row],
    }
