"""The schema of line labels: a four-cornered shape with its text, and the marks of a page."""

import msgspec

from paarvai.core.errors import InvalidInputError
from paarvai.core.ocr_result import UNREADABLE, Point
from paarvai.core.shapes import Shape
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

LINE_LAYER = "lines"
# A line's states. All but PREDICTED are stored as `Shape.label`. REMOVED is a tombstone for a prediction.
PREDICTED, EDITED, CONFIRMED, REMOVED = "read", "draft", "line", "removed"
ORDER_MARK = "order"  # the lines' centers in an imported reading order; BLOCKS_MARK takes precedence
RANDOM_SAMPLE_MARK_PREFIX = "offered:"  # + line id: the review queue drew the line at random
MAX_LINE_LENGTH = 5000  # code points


class StoredBlock(msgspec.Struct, rename={"is_excluded": "excluded"}):
    """A block that the user arranged. `centers` are those of its lines in reading order, in page pixels."""

    kind: str
    is_excluded: bool
    centers: list[Point]


def validate_line_shape(shape: Shape) -> None:
    """Raise `InvalidInputError` unless `shape` can be stored in `LINE_LAYER`."""
    if shape.label not in (EDITED, CONFIRMED, REMOVED):
        raise InvalidInputError(
            f"A line's label is {EDITED!r}, {CONFIRMED!r} or {REMOVED!r}, not {shape.label!r}."
        )
    if shape.kind == "stroke" or len(shape.get_outline()) != 4:
        raise InvalidInputError(f"A line has four corners; got a {shape.kind} of {len(shape.points)} points.")
    if len(shape.text) > MAX_LINE_LENGTH:
        raise InvalidInputError(
            f"A line holds at most {MAX_LINE_LENGTH:,} characters; this one has {len(shape.text):,}."
        )


def get_confirmed_lines(collection: Collection, item: Item) -> list[Shape]:
    """Return the confirmed lines of `item` whose text is known: not empty, and with no unreadable word."""
    shapes = collection.get_annotation_store(LINE_LAYER).read(item.id).shapes
    return [
        shape
        for shape in shapes
        if shape.label == CONFIRMED and shape.text.strip() and UNREADABLE not in shape.text
    ]
