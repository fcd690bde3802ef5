"""Showing a page upright in the glyph editor. Labels stay in the coordinates of the stored image."""

import dataclasses
from dataclasses import dataclass

from paarvai.core.ocr_result import Box
from paarvai.core.shapes import Shape
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.models import PAGE_STORE, get_model_key
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item


@dataclass(frozen=True)
class Rotation:
    """A counterclockwise rotation, as by `numpy.rot90`, of an image of `source_size` (width, height)."""

    source_size: tuple[int, int]
    quarter_turns: int

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.source_size
        return (height, width) if self.quarter_turns % 2 else (width, height)

    @property
    def inverse(self) -> Rotation:
        return Rotation(self.size, -self.quarter_turns % 4)

    def transform_box(self, box: Box) -> Box:
        (left, top, right, bottom), (width, height) = box, self.source_size
        for _ in range(self.quarter_turns % 4):
            left, top, right, bottom, width, height = top, width - right, bottom, width - left, height, width
        return left, top, right, bottom

    def transform_shape(self, shape: Shape) -> Shape:
        """Transform a shape of kind "box"."""
        box = self.transform_box(shape.get_bounds())
        return dataclasses.replace(shape, points=(box[:2], box[2:]))


def find_upright_rotation(
    collection: Collection, store_name: str, item: Item, reference: ModelReference
) -> Rotation:
    """Return the quarter turns that the `paper` method's preprocessing applies to `item`. It is cached."""
    from paarvai.tasks.ocr.glyphs.crops import get_page_stages

    def count_quarter_turns() -> int:
        return (
            round(get_page_stages(collection, item, reference.load().parameters).preprocessed.rotation / 90)
            % 4
        )

    if store_name != PAGE_STORE:
        return Rotation(item.size, 0)
    key = "glyph-rotation", item.id, *get_model_key(reference)
    return Rotation(item.size, collection.workspace.cache.get_or_compute_json(key, count_quarter_turns))
