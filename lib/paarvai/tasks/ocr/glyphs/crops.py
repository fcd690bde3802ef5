"""Cropping glyph bitmaps from an item, exactly as the `paper` method crops the glyphs that it segments."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from paarvai.core.ocr_result import Box
from paarvai.imaging.decode import decode
from paarvai.tamil.paper.glyph_extraction import extract_glyph
from paarvai.tamil.paper.parameters import PaperParameters
from paarvai.tamil.paper.stages import PageStages, compute_stages
from paarvai.tasks.ocr.glyph_labels import ATLAS_STORE
from paarvai.tasks.ocr.models import PAGE_STORE
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item


def get_page_stages(collection: Collection, item: Item, parameters: PaperParameters) -> PageStages:
    source = collection.get_item_store(PAGE_STORE).get_source_path(item)
    return compute_file_stages(source, item.page, parameters)


@lru_cache(maxsize=2)
def compute_file_stages(source: Path, page_index: int, parameters: PaperParameters) -> PageStages:
    return compute_stages(load_page_image(source, page_index), parameters)


@lru_cache(maxsize=1)
def load_page_image(source: Path, page_index: int) -> np.ndarray:
    """Return the RGB image of a page. It is cached and shared, so callers must not modify it."""
    return decode(source, page_index)


def crop_glyphs(
    collection: Collection, store_name: str, item: Item, boxes: Sequence[Box], parameters: PaperParameters
) -> list[np.ndarray]:
    """Return a uint8 bitmap, 255 on 0, for each of `boxes`. A box without foreground gives an empty array."""
    if store_name != ATLAS_STORE:
        return [get_page_stages(collection, item, parameters).extract_bitmap(box) for box in boxes]
    cells = crop_atlas_cells(collection, item, boxes)
    return [extract_glyph(cell) if cell.size else np.zeros((0, 0), np.uint8) for cell in cells]


def crop_atlas_cells(collection: Collection, item: Item, boxes: Sequence[Box]) -> list[np.ndarray]:
    """Return the grayscale image in each of `boxes` on an atlas of imported glyphs."""
    atlas = load_page_image(collection.get_item_store(ATLAS_STORE).get_source_path(item), 0)[..., 0]
    pixel_boxes = np.reshape(boxes, (-1, 4)).round().clip(0).astype(int)
    return [atlas[top:bottom, left:right].copy() for left, top, right, bottom in pixel_boxes]
