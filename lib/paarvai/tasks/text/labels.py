"""The stores that hold a collection's photos and region labels, and the state of each photo."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from paarvai.core.errors import InvalidInputError
from paarvai.core.regions import MASK_VALUES, MAX_CATEGORY_LENGTH
from paarvai.core.shapes import Shape
from paarvai.workspace.annotation_store import LabelSummary
from paarvai.workspace.item_store import Item
from paarvai.workspace.operations import Labels

if TYPE_CHECKING:
    import numpy as np

ENGINE, ITEM_STORE, ANNOTATION_STORE = "text", "photos", "regions"
METHODS = ("auto", "measures", "paper")


def validate_shape(shape: Shape) -> None:
    if shape.label not in MASK_VALUES:
        raise InvalidInputError(f"A region is text, non-text or don't-care, not {shape.label!r}.")
    if shape.category and (shape.label != "text" or len(shape.category) > MAX_CATEGORY_LENGTH):
        raise InvalidInputError(
            f"Only text has a class, of at most {MAX_CATEGORY_LENGTH} characters; "
            f"this {shape.label} has one of {len(shape.category)}."
        )


def build_item_mask(labels: Labels, item: Item, long_side: int) -> np.ndarray:
    """Return `labels` as a uint8 mask of `core.regions` values, shrunk to `long_side` pixels."""
    from paarvai.imaging.raster import label_mask  # imports OpenCV, which most importers do not need
    from paarvai.imaging.resize import fit_size

    return label_mask(labels.shapes, item.size, labels.done, fit_size(item.size, long_side))


def get_summary(summaries: Mapping[str, LabelSummary], item: Item) -> LabelSummary:
    """Return the summary of `item`, whose `state` is "untouched", "partly" or "done"."""
    return summaries.get(item.id) or LabelSummary()


def count_states(items: Sequence[Item], summaries: Mapping[str, LabelSummary]) -> Counter[str]:
    return Counter(get_summary(summaries, item).state for item in items)
