"""The glyphs of an item: the model's predictions, and the labels that replace them."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.core.ocr_result import Box
from paarvai.core.progress import Progress, ignore_progress, track_progress
from paarvai.core.shapes import Shape
from paarvai.tamil.paper.model import GlyphModel
from paarvai.tamil.paper.reading import find_glyphs
from paarvai.tasks.jobs.parallel import run_batch
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.glyph_labels import (
    ATLAS_STORE,
    GLYPH_LAYER,
    compute_overlap_matrix,
    get_class_name,
    is_named,
    list_glyph_items,
)
from paarvai.tasks.ocr.glyphs.crops import compute_file_stages, crop_glyphs, get_page_stages
from paarvai.tasks.ocr.glyphs.table import LABEL_DTYPE, GlyphTable
from paarvai.tasks.ocr.models import GLYPH_METHOD, PAGE_STORE, get_active_model
from paarvai.tasks.ocr.prediction_cache import PredictionCache
from paarvai.tasks.result import BatchErrors, TaskResult, format_count
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

THUMBNAIL_X_HEIGHT = 20  # pixels


def get_glyph_cache(collection: Collection, reference: ModelReference) -> PredictionCache:
    return PredictionCache(collection, "glyph-table", reference)


def predict_pending_items(collection: Collection, progress: Progress = ignore_progress) -> TaskResult:
    """Segment and classify the glyphs of every item that has no prediction by the active model."""
    reference, errors = get_active_model(collection, GLYPH_METHOD), BatchErrors()
    cache, store = get_glyph_cache(collection, reference), collection.get_item_store(PAGE_STORE)
    pending = [(name, item) for name, item in list_glyph_items(collection) if not cache.has_prediction(item)]
    pages = {(store.get_source_path(item), item.page): item for name, item in pending if name == PAGE_STORE}
    for page, arrays in run_batch(partial(_predict_page, reference), list(pages), progress, "Finding glyphs"):
        if isinstance(arrays, InvalidInputError):
            errors.add(pages[page].title, arrays)
            cache.record_error(pages[page], arrays)
        else:
            collection.workspace.cache.get_or_compute_arrays(
                cache.get_key(pages[page]), partial(dict, arrays)
            )
    atlases = [item for name, item in pending if name == ATLAS_STORE]
    for item in track_progress(atlases, progress, "Reading the imported glyphs"):
        get_predictions(collection, ATLAS_STORE, item, reference)
    return TaskResult(f"Found the glyphs of {format_count(len(pending) - len(errors), 'picture')}.", errors)


def list_pending_items(collection: Collection, reference: ModelReference) -> list[Item]:
    """Return the pages and atlases on which the model `reference` has not been run."""
    return get_glyph_cache(collection, reference).list_pending(
        item for _, item in list_glyph_items(collection)
    )


def get_predictions(
    collection: Collection, store_name: str, item: Item, reference: ModelReference
) -> GlyphTable:
    """Return the glyphs that the model finds on `item`, whatever its labels say. The result is cached."""

    def predict() -> dict[str, np.ndarray]:
        if store_name == PAGE_STORE:
            return _predict_page(
                reference, (collection.get_item_store(PAGE_STORE).get_source_path(item), item.page)
            )
        boxes = [
            shape.get_bounds() for shape in collection.get_annotation_store(GLYPH_LAYER).read(item.id).shapes
        ]
        return classify_boxes(collection, store_name, item, boxes, reference.load()).to_arrays()

    key = get_glyph_cache(collection, reference).get_key(item)
    return GlyphTable.from_arrays(collection.workspace.cache.get_or_compute_arrays(key, predict))


def tabulate_labels(
    collection: Collection,
    store_name: str,
    item: Item,
    reference: ModelReference,
    predicted: GlyphTable,
    shapes: Sequence[Shape],
) -> GlyphTable:
    """Return a row for each of `shapes`. Boxes that are not in `predicted` are classified, and cached."""
    rows = {tuple(box): row for row, box in enumerate(predicted.boxes.tolist())}
    boxes, classified = [shape.get_bounds() for shape in shapes], predicted
    if drawn_boxes := sorted({box for box in boxes if box not in rows}):
        arrays = collection.workspace.cache.get_or_compute_arrays(
            (*get_glyph_cache(collection, reference).get_key(item), drawn_boxes),
            lambda: classify_boxes(collection, store_name, item, drawn_boxes, reference.load()).to_arrays(),
        )
        classified = GlyphTable.concatenate([predicted, GlyphTable.from_arrays(arrays)])
        rows |= {box: len(predicted) + row for row, box in enumerate(drawn_boxes)}
    return dataclasses.replace(
        classified[np.array([rows[box] for box in boxes], int)],
        ids=np.array([shape.id for shape in shapes], object),
        labels=np.array([get_class_name(shape) for shape in shapes], LABEL_DTYPE),
        is_named=np.array([is_named(shape) for shape in shapes], bool),
    )


def merge_labels(
    collection: Collection,
    store_name: str,
    item: Item,
    reference: ModelReference,
    predicted: GlyphTable,
    shapes: Sequence[Shape],
) -> GlyphTable:
    """Return the rows of `shapes`, followed by those of `predicted` that no shape replaces.

    A label with exactly a prediction's box replaces only that one; any other replaces all that it overlaps.
    """
    labeled = tabulate_labels(collection, store_name, item, reference, predicted, shapes)
    if store_name == ATLAS_STORE:
        return labeled
    label_boxes = {shape.get_bounds() for shape in shapes}
    predicted_boxes = [tuple(box) for box in predicted.boxes.tolist()]
    is_visible = np.array([box not in label_boxes for box in predicted_boxes], bool)
    is_visible &= ~compute_overlap_matrix(predicted.boxes, list(label_boxes - set(predicted_boxes))).any(
        axis=1
    )
    # A label that was moved away keeps the id of its prediction. That glyph is unlabeled again, and needs
    # another id, or labeling it would overwrite the moved label.
    unlabeled, used_ids = predicted[is_visible], {shape.id for shape in shapes}
    ids = np.array([_find_unused_id(shape_id, used_ids) for shape_id in unlabeled.ids], object)
    return GlyphTable.concatenate([labeled, dataclasses.replace(unlabeled, ids=ids)])


def classify_boxes(
    collection: Collection, store_name: str, item: Item, boxes: Sequence[Box], model: GlyphModel
) -> GlyphTable:
    """Classify the content of each of `boxes`, in page pixels."""
    bitmaps = crop_glyphs(collection, store_name, item, boxes, model.parameters)
    bitmaps = [bitmap if bitmap.size else np.zeros((2, 2), np.uint8) for bitmap in bitmaps]
    features, scale = model.extract_features(bitmaps), 1.0
    if store_name == PAGE_STORE:
        scale = THUMBNAIL_X_HEIGHT / get_page_stages(collection, item, model.parameters).x_height
        model = model.page_model
    return GlyphTable.from_predictions(boxes, bitmaps, model.predict(features), features.vectors, scale)


def _find_unused_id(shape_id: str, used_ids: set[str]) -> str:
    candidate, number = shape_id, 1
    while candidate in used_ids:
        number += 1
        candidate = f"{shape_id}-{number}"
    return candidate


def _predict_page(reference: ModelReference, page: tuple[Path, int]) -> dict[str, np.ndarray]:
    """Return the `GlyphTable` arrays of `page`: a source file and a page index."""
    model = reference.load()
    stages = compute_file_stages(*page, model.parameters)
    glyphs = find_glyphs(stages, model)
    table = GlyphTable.from_predictions(
        glyphs.boxes,
        glyphs.bitmaps,
        glyphs.predictions,
        glyphs.features.vectors,
        THUMBNAIL_X_HEIGHT / stages.x_height,
    )
    return dataclasses.replace(
        table,
        predictions=np.array(glyphs.labels, LABEL_DTYPE),  # disambiguated by their neighbors
        line_indices=glyphs.lines,
        starts_word=glyphs.starts_word,
    ).to_arrays()
