"""Every glyph of a collection in one in-memory table, which is updated item by item."""

import dataclasses
import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.glyph_labels import (
    GLYPH_LAYER,
    compute_overlap_matrix,
    create_glyph_shape,
    get_class_name,
    is_named,
    list_glyph_items,
)
from paarvai.tasks.ocr.glyphs.inference import get_glyph_cache, get_predictions, merge_labels, tabulate_labels
from paarvai.tasks.ocr.glyphs.scores import ValidationPredictions
from paarvai.tasks.ocr.glyphs.table import GlyphTable
from paarvai.workspace.annotation_store import LabelSummary
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

VERIFIED_MARK_PREFIX = "kept "  # + shape id: the label that the user reviewed and kept


@dataclass(frozen=True)
class GlyphIndex:
    """Row r of `table` lies on `items[item_indices[r]]`, a pair of an item store's name and an item."""

    table: GlyphTable
    item_indices: np.ndarray
    items: list[tuple[str, Item]]
    summaries: dict[str, LabelSummary]

    def get_item(self, row: int) -> Item:
        return self.items[self.item_indices[row]][1]

    def find_rows(self, keys: Iterable[str]) -> list[int]:
        """Return the rows of the glyphs with `keys`, each of the form "item id/shape id"."""
        keys = set(keys)
        shape_ids = {key.partition("/")[2] for key in keys}
        rows = [row for row, shape_id in enumerate(self.table.ids) if shape_id in shape_ids] if keys else []
        return [row for row in rows if f"{self.get_item(row).id}/{self.table.ids[row]}" in keys]

    def is_verified(self, row: int) -> bool:
        summary = self.summaries.get(self.get_item(row).id, LabelSummary())
        return summary.marks.get(VERIFIED_MARK_PREFIX + self.table.ids[row]) == self.table.labels[row]


@dataclass
class _IndexCache:
    """The dicts are keyed by item id. An int is the label revision that its value reflects."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    predictions: dict[str, GlyphTable] = field(default_factory=dict)
    tables: dict[str, tuple[int, GlyphTable]] = field(default_factory=dict)
    class_counts: dict[str, tuple[int, Counter[str]]] = field(default_factory=dict)
    concatenated: tuple[list[tuple[str, int]], GlyphTable] | None = None


def get_item_table(
    collection: Collection, store_name: str, item: Item, reference: ModelReference
) -> tuple[int, GlyphTable]:
    """Return the revision of the labels of `item`, and its labeled and predicted glyphs at that revision."""
    cache = _get_index_cache(collection.workspace.root, collection.id, reference)
    labels = collection.get_annotation_store(GLYPH_LAYER).read(item.id)
    if item.id not in cache.predictions:
        cache.predictions[item.id] = get_predictions(collection, store_name, item, reference)
    table = merge_labels(collection, store_name, item, reference, cache.predictions[item.id], labels.shapes)
    cache.tables[item.id] = labels.revision, table
    return labels.revision, table


def get_glyph_index(collection: Collection, reference: ModelReference) -> GlyphIndex | None:
    """Return the index of the items that have predictions by `reference`, or None if none has."""
    cache = _get_index_cache(collection.workspace.root, collection.id, reference)
    has_prediction = get_glyph_cache(collection, reference).has_prediction
    with cache.lock:
        items = [
            (store_name, item) for store_name, item in list_glyph_items(collection) if has_prediction(item)
        ]
        if not items:
            return None
        summaries = collection.get_annotation_store(GLYPH_LAYER).read_summaries()
        for store_name, item in items:
            if cache.tables.get(item.id, (-1,))[0] != summaries.get(item.id, LabelSummary()).revision:
                get_item_table(collection, store_name, item, reference)
        revisions, tables = zip(*(cache.tables[item.id] for _, item in items), strict=True)
        state = [(item.id, revision) for (_, item), revision in zip(items, revisions, strict=True)]
        if not cache.concatenated or cache.concatenated[0] != state:
            cache.concatenated = state, GlyphTable.concatenate(tables)
        item_indices = np.repeat(np.arange(len(items)), [len(table) for table in tables])
        return GlyphIndex(cache.concatenated[1], item_indices, items, summaries)


def count_labels(collection: Collection, reference: ModelReference) -> Counter[str]:
    """Return the number of stored labels of each class, also on items that have no predictions yet."""
    cache = _get_index_cache(collection.workspace.root, collection.id, reference)
    store, total = collection.get_annotation_store(GLYPH_LAYER), Counter[str]()
    summaries = store.read_summaries()
    for _, item in list_glyph_items(collection):
        if item.id in summaries:
            if cache.class_counts.get(item.id, (-1,))[0] != summaries[item.id].revision:
                labels = store.read(item.id)
                counts = Counter(get_class_name(shape) for shape in labels.shapes if is_named(shape))
                cache.class_counts[item.id] = labels.revision, counts
            total.update(cache.class_counts[item.id][1])
    return total


def add_aligned_glyphs(
    collection: Collection, reference: ModelReference, index: GlyphIndex, validation: ValidationPredictions
) -> GlyphIndex:
    """Return `index` with labeled rows for the misclassified glyphs that only a confirmed line labels."""
    cache = _get_index_cache(collection.workspace.root, collection.id, reference)
    is_selected = ~validation.get_correct_mask("Fusion") & ~np.isnan(validation.aligned_boxes[:, 0])
    tables, item_indices = [index.table], [index.item_indices]
    for item_index, (store_name, item) in enumerate(index.items):
        rows = np.flatnonzero(is_selected & (validation.keys[:, 0] == item.id))
        if len(rows):
            boxes, labels = validation.aligned_boxes[rows], validation.truth[rows].tolist()
            shapes = [
                create_glyph_shape(tuple(box), label)
                for box, label in zip(boxes.tolist(), labels, strict=True)
            ]
            table = tabulate_labels(
                collection, store_name, item, reference, cache.predictions[item.id], shapes
            )
            _, stored = cache.tables[item.id]
            tables.append(table[~compute_overlap_matrix(boxes, stored.boxes[stored.is_named]).any(axis=1)])
            item_indices.append(np.full(len(tables[-1]), item_index))
    if len(tables) == 1:
        return index
    return dataclasses.replace(
        index, table=GlyphTable.concatenate(tables), item_indices=np.concatenate(item_indices)
    )


@lru_cache(maxsize=2)
def _get_index_cache(workspace_root: Path, collection_id: str, reference: ModelReference) -> _IndexCache:
    return _IndexCache()
