"""Proposing labels for a page's glyphs by forced alignment with a text that the user types or pastes."""

from dataclasses import dataclass

import numpy as np

from paarvai.core.ocr_result import Box
from paarvai.core.shapes import Shape
from paarvai.tamil.paper.alignment import align_text, split_shape_labels
from paarvai.tamil.paper.model import GlyphModel, get_class_label
from paarvai.tamil.script import LABELS
from paarvai.tasks.ocr.glyph_labels import GLYPH_LAYER, compute_overlap_matrix, create_glyph_shape, is_named
from paarvai.tasks.ocr.glyphs.crops import get_page_stages
from paarvai.tasks.result import format_count
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

MIN_GLYPHS_PER_LINE = 8  # bounds the number of lines that a text can span
# Any text matches a few glyphs by chance. It belongs to the page if this fraction of it matches, or, since
# it may run on over other pages, this many glyphs.
MIN_MATCHED_FRACTION, CONCLUSIVE_MATCH_COUNT = 0.5, 100


@dataclass(frozen=True)
class AlignmentResult:
    shapes: list[Shape]
    message: str


def propose_labels_from_text(
    collection: Collection, item: Item, model: GlyphModel, text: str, start_box: Box | None = None
) -> AlignmentResult:
    """Return labels for the unlabeled glyphs that `text` accounts for. Nothing is stored.

    Args:
        start_box: If given, `text` begins on the line of this box, in page pixels.
    """
    stages, line_indices = get_page_stages(collection, item, model.parameters), None
    glyph_count = len(split_shape_labels(text))
    if start_box and stages.lines:
        first = int(stages.find_nearest_lines([start_box])[0])
        line_indices = range(first, min(first + 1 + glyph_count // MIN_GLYPHS_PER_LINE, len(stages.lines)))
    matches = align_text(stages, model, text, line_indices)
    matched_count = sum(len(match.shapes) for match in matches)
    if matched_count < min(MIN_MATCHED_FRACTION * glyph_count, CONCLUSIVE_MATCH_COUNT):
        location = "from the selected box on" if start_box else "on this page"
        return AlignmentResult(
            [],
            f"Nothing was labelled: only {matched_count:,} of the text's {glyph_count:,} glyphs "
            f"match {location}.",
        )
    store = collection.get_annotation_store(GLYPH_LAYER)
    labels = store.read(item.id)
    overlaps = compute_overlap_matrix(
        [match.box for match in matches], [shape.get_bounds() for shape in labels.shapes]
    )
    shapes, conflict_count = [], 0
    for match, row in zip(matches, overlaps, strict=True):
        existing = [labels.shapes[index] for index in np.flatnonzero(row)]
        if any(map(is_named, existing)):
            conflict_count += match.label not in [get_class_label(shape.text) for shape in existing]
        elif match.label in LABELS and len(existing) < 2:
            # A box that the user drew and left unnamed keeps its geometry.
            shape = existing[0] if existing else create_glyph_shape(match.box, "")
            is_moved_label = not existing and shape.id in labels.entries
            if store.can_modify(labels, shape.id) and not is_moved_label:
                shapes.append(Shape("box", shape.label, shape.points, text=match.label, id=shape.id))
    sentences = [f"Labelled {format_count(len(shapes), 'glyph')}."]
    if matched_count < glyph_count:
        sentences.append(f"{glyph_count - matched_count:,} in the text matched nothing on the page.")
    if conflict_count:
        sentences.append(f"{conflict_count:,} already had other labels, which stay.")
    return AlignmentResult(shapes, " ".join(sentences))
