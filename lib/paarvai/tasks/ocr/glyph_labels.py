"""The schema of glyph labels.

A label is a box of class "glyph" whose text is its shape or letter, or a box of class "noise". A glyph box
with no text has been drawn but not yet named.
"""

import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from paarvai.core.errors import InvalidInputError
from paarvai.core.ocr_result import Box
from paarvai.core.shapes import Shape
from paarvai.tamil import script
from paarvai.tasks.ocr.models import PAGE_STORE
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

if TYPE_CHECKING:
    import numpy as np

GLYPH_LAYER = "glyphs"
ATLAS_STORE = "glyphs"  # the item store of imported single glyphs, packed side by side
GLYPH, NOISE = "glyph", "noise"
MIN_OVERLAP_FRACTION = 0.55  # of the smaller box; slanted neighbors share less than this
MAX_PUNCTUATION_AREA_RATIO = 0.06  # of a punctuation mark's box to a letter's


def validate_glyph_shape(shape: Shape) -> None:
    """Raise `InvalidInputError` unless `shape` can be stored in `GLYPH_LAYER`."""
    if shape.kind != "box" or shape.label not in (GLYPH, NOISE):
        raise InvalidInputError(
            f"A glyph label is a box of class {GLYPH!r} or {NOISE!r}, not a {shape.kind} of {shape.label!r}."
        )
    if shape.text and script.validate_label(shape.text) != shape.text:
        raise InvalidInputError(
            f"“{shape.text}” must be written without spaces or joiners, in composed form."
        )


def create_glyph_shape(box: Box, text: str) -> Shape:
    """Return a label whose id is a hash of `box`, so the same box from any model, or sent twice, is one."""
    shape_id = hashlib.sha256(" ".join(f"{side:.1f}" for side in box).encode()).hexdigest()[:16]
    return Shape("box", GLYPH, (box[:2], box[2:]), text=text, id=shape_id)


def is_named(shape: Shape) -> bool:
    return shape.label == NOISE or bool(shape.text)


def get_class_name(shape: Shape) -> str:
    """Return the class that the model learns from a named shape. The class of noise is ""."""
    return "" if shape.label == NOISE else shape.text


def get_writer(atlas: Item, shape: Shape) -> str:
    """Return the writer of an imported glyph, or "" if unknown."""
    return atlas.details["glyphs"].get(shape.id, ("", ""))[1]


def list_glyph_items(collection: Collection) -> list[tuple[str, Item]]:
    """Return every item that can hold glyphs, with the name of its item store."""
    return [
        (store_name, item)
        for store_name in (PAGE_STORE, ATLAS_STORE)
        for item in collection.get_item_store(store_name).list_items()
    ]


def compute_overlap_matrix(
    first: Sequence[Box] | np.ndarray, second: Sequence[Box] | np.ndarray
) -> np.ndarray:
    """Return whether each pair of boxes covers the same glyph, with shape (len(first), len(second))."""
    import numpy as np

    rows, columns = np.reshape(first, (-1, 4)).T[:, :, None], np.reshape(second, (-1, 4)).T[:, None, :]
    sides = np.minimum(rows[2:], columns[2:]) - np.maximum(rows[:2], columns[:2])
    intersection = sides.clip(0).prod(axis=0)
    areas = (rows[2:] - rows[:2]).prod(axis=0), (columns[2:] - columns[:2]).prod(axis=0)
    smaller, larger = np.minimum(*areas), np.maximum(*areas)
    # A full stop under a neighbor's hook lies mostly inside its box, and is still a separate glyph.
    is_kerned = (smaller < MAX_PUNCTUATION_AREA_RATIO * larger) & (intersection < smaller)
    return (intersection > MIN_OVERLAP_FRACTION * smaller) & ~is_kerned
