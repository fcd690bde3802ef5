"""Transfer of the Tamil lines of an image analysis to the proofreader."""

import numpy as np

from paarvai.core.shapes import Shape
from paarvai.imaging.quads import UNIT_SQUARE, make_rectangle, transform_points
from paarvai.tamil.scoring import Errors
from paarvai.tasks.analysis.image_analysis import ImageAnalysis
from paarvai.tasks.ocr.line_labels import EDITED, LINE_LAYER
from paarvai.tasks.ocr.lines.corrections import get_page_lines
from paarvai.tasks.ocr.lines.merging import find_covered_words
from paarvai.tasks.ocr.models import get_active_model
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item
from paarvai.workspace.operations import put_shape

MAX_SAME_LINE_CER = 0.2  # two transcriptions within this character error rate are of the same line
X_MARGIN, Y_MARGIN = 0.01, 0.1  # fractions of a detection's width and height


def add_draft_lines(collection: Collection, item: Item, analysis: ImageAnalysis) -> None:
    """Store as drafts the Tamil lines of `analysis` that page OCR misses, as it may in a street scene.

    An `item` that already has line labels is not changed.
    """
    annotations = collection.get_annotation_store(LINE_LAYER)
    if annotations.read(item.id).shapes:
        return
    page_lines = get_page_lines(collection, item, get_active_model(collection, "auto"))
    operations = []
    for detection in analysis.tamil_detections:
        edges = np.linspace(-Y_MARGIN, 1 + Y_MARGIN, len(detection.tamil_lines) + 1)
        for text, top, bottom in zip(detection.tamil_lines, edges, edges[1:], strict=False):
            box = make_rectangle(-X_MARGIN, top, 1 + X_MARGIN, bottom)
            corners = transform_points(box, UNIT_SQUARE, detection.corners)
            outline = tuple((x, y) for x, y in corners.round(1).tolist())
            words = (word.text for entry in page_lines for word in find_covered_words(entry.line, outline))
            if Errors.of(text, " ".join(words)).cer > MAX_SAME_LINE_CER:
                operations.append(put_shape(Shape("polygon", EDITED, outline, text=text), "accepted", "auto"))
    if operations:
        annotations.apply(item.id, operations)
