"""The glyph training set of a collection: its labeled boxes, and the glyphs of its confirmed lines."""

from dataclasses import dataclass, field

import numpy as np

from paarvai.core.ocr_result import Box
from paarvai.core.progress import Progress, ignore_progress, track_progress
from paarvai.core.shapes import Shape
from paarvai.tamil.paper.alignment import align_text
from paarvai.tamil.paper.model import GlyphModel
from paarvai.tamil.script import LABELS
from paarvai.tasks.ocr.glyph_labels import (
    ATLAS_STORE,
    GLYPH_LAYER,
    compute_overlap_matrix,
    create_glyph_shape,
    get_class_name,
    get_writer,
    is_named,
    list_glyph_items,
)
from paarvai.tasks.ocr.glyphs.crops import crop_glyphs, get_page_stages
from paarvai.tasks.ocr.line_labels import get_confirmed_lines
from paarvai.tasks.ocr.models import PAGE_STORE
from paarvai.tasks.result import BatchErrors
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item


@dataclass(frozen=True)
class LabeledGlyph:
    """One training sample.

    Attributes:
        image: A uint8 bitmap, 255 on 0.
        page, writer: Groups for cross-validation. An imported glyph is a page of its own.
        aligned_box: Set if the label comes from aligning a confirmed line, and so is not a stored shape.
    """

    image: np.ndarray
    label: str
    item_id: str
    shape_id: str
    page: str
    writer: str
    aligned_box: Box | None = None


@dataclass
class GlyphDataset:
    """`revisions` holds the label revision of each item that gave a glyph; `errors` the unreadable items."""

    glyphs: list[LabeledGlyph] = field(default_factory=list)
    revisions: dict[str, int] = field(default_factory=dict)
    errors: BatchErrors = field(default_factory=BatchErrors)


def collect_labeled_glyphs(
    collection: Collection, model: GlyphModel, progress: Progress = ignore_progress
) -> GlyphDataset:
    """Crop every labeled glyph with the parameters of `model`, which also aligns the confirmed lines."""
    dataset = GlyphDataset()
    for store_name, item in track_progress(list_glyph_items(collection), progress, "Cutting out the glyphs"):
        labels = collection.get_annotation_store(GLYPH_LAYER).read(item.id)
        with dataset.errors.catch(item.title):
            glyphs = _collect_from_boxes(collection, store_name, item, labels.shapes, model)
            if store_name == PAGE_STORE:
                glyphs += _collect_from_lines(collection, item, labels.shapes, model)
            if glyphs:
                dataset.glyphs += glyphs
                dataset.revisions[item.id] = labels.revision
    return dataset


def _collect_from_boxes(
    collection: Collection, store_name: str, item: Item, shapes: list[Shape], model: GlyphModel
) -> list[LabeledGlyph]:
    shapes, glyphs = [shape for shape in shapes if is_named(shape)], []
    boxes = [shape.get_bounds() for shape in shapes]
    for shape, bitmap in zip(
        shapes, crop_glyphs(collection, store_name, item, boxes, model.parameters), strict=True
    ):
        groups = (shape.id, get_writer(item, shape)) if store_name == ATLAS_STORE else (item.id, item.source)
        if bitmap.size:
            glyphs.append(LabeledGlyph(bitmap, get_class_name(shape), item.id, shape.id, *groups))
    return glyphs


def _collect_from_lines(
    collection: Collection, item: Item, shapes: list[Shape], model: GlyphModel
) -> list[LabeledGlyph]:
    """Return the glyphs of the confirmed lines that none of the labeled `shapes` covers."""
    matches = {}
    for line in get_confirmed_lines(collection, item):
        stages = get_page_stages(collection, item, model.parameters)
        for match in align_text(stages, model, line.text, stages.find_lines_in_polygon(line.get_outline())):
            matches[match.box] = match
    overlaps = compute_overlap_matrix(list(matches), [shape.get_bounds() for shape in shapes])
    return [
        LabeledGlyph(
            match.bitmap, match.label, item.id, create_glyph_shape(box, "").id, item.id, item.source, box
        )
        for (box, match), is_covered in zip(matches.items(), overlaps.any(axis=1), strict=True)
        if match.label in LABELS and not is_covered
    ]
