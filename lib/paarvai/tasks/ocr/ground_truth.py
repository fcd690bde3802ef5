"""Lines whose text is known, for training the line recognizer and for export."""

import itertools
from collections.abc import Sequence

import numpy as np

from paarvai.core.ocr_result import Letter, Word
from paarvai.core.shapes import Shape
from paarvai.tamil.layout.page import assemble_result
from paarvai.tamil.paper import spelling
from paarvai.tasks.ocr.glyph_labels import GLYPH_LAYER
from paarvai.tasks.ocr.line_geometry import contains_center
from paarvai.tasks.ocr.line_labels import CONFIRMED, get_confirmed_lines
from paarvai.tasks.ocr.models import GLYPH_METHOD, PAGE_STORE, get_active_model
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

WORD_START_TOLERANCE = 0.2  # x-heights by which a label may start left of its predicted word


def get_ground_truth_lines(collection: Collection, item: Item) -> list[Shape]:
    """Return the confirmed lines of a page, followed by the other lines whose glyphs are all labeled."""
    confirmed = get_confirmed_lines(collection, item)
    return confirmed + [
        line
        for line in assemble_labeled_lines(collection, item)
        if not any(contains_center(shape.get_outline(), line.get_outline()) for shape in confirmed)
    ]


def assemble_labeled_lines(collection: Collection, item: Item) -> list[Shape]:
    """Return the lines whose glyphs are all labeled. Labels give the letters, the segmenter the spaces."""
    if not (shapes := collection.get_annotation_store(GLYPH_LAYER).read(item.id).shapes):
        return []
    # Imported here, so that a book without glyph labels never loads the glyph model.
    from paarvai.tasks.ocr.glyphs.crops import get_page_stages
    from paarvai.tasks.ocr.glyphs.inference import get_predictions, merge_labels

    reference = get_active_model(collection, GLYPH_METHOD)
    stages = get_page_stages(collection, item, reference.load().parameters)
    if not stages.lines:
        return []
    predicted = get_predictions(collection, PAGE_STORE, item, reference)
    table = merge_labels(collection, PAGE_STORE, item, reference, predicted, shapes)
    boxes = [tuple(box) for box in table.boxes.tolist()]
    line_indices = np.where(table.line_indices >= 0, table.line_indices, stages.find_nearest_lines(boxes))
    incomplete_rows = {stages.lines[index].row for index in line_indices[~table.is_named]}
    deskewed_boxes = np.array([stages.transform_box_from_page(box) for box in boxes])
    predicted_lefts = np.array([stages.transform_box_from_page(box)[0] for box in predicted.boxes.tolist()])
    segments = []
    for line_index, line in enumerate(stages.lines):
        rows = np.flatnonzero((line_indices == line_index) & (table.labels != ""))
        if line.row in incomplete_rows or not len(rows):
            continue
        rows = rows[np.argsort(deskewed_boxes[rows, ::2].sum(axis=1))]
        word_starts = np.sort(predicted_lefts[(predicted.line_indices == line_index) & predicted.starts_word])
        word_indices = np.searchsorted(
            word_starts - WORD_START_TOLERANCE * line.x_height, deskewed_boxes[rows, 0]
        )
        texts = _compose_words(table.labels[rows].tolist(), word_indices)
        segments.append((line, [Word((Letter(text, boxes[rows[0]]),)) for text in texts if text]))
    lines = assemble_result(stages.preprocessed, segments).lines
    return [Shape("polygon", CONFIRMED, line.outline, text=line.text) for line in lines]


def _compose_words(labels: Sequence[str], word_indices: np.ndarray) -> list[str]:
    """Compose `labels` into words, breaking where `word_indices` increases and Tamil allows a space."""
    breaks = [
        index
        for index in range(1, len(labels))
        if word_indices[index] > word_indices[index - 1]
        and spelling.is_space_allowed(labels[index - 1], labels[index])
    ]
    return [
        spelling.compose_text(labels[start:end])
        for start, end in itertools.pairwise([0, *breaks, len(labels)])
    ]
