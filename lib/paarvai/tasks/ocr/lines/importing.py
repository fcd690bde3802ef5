"""Importing transcripts and outlined lines as confirmed line labels."""

import hashlib
import itertools
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from paarvai.core.ocr_result import Line, Point
from paarvai.core.shapes import Shape
from paarvai.tamil import script
from paarvai.tamil.scoring import Errors, normalize_for_scoring
from paarvai.tasks.imported_labels import replace_imported_shapes
from paarvai.tasks.ocr.line_geometry import contains_center
from paarvai.tasks.ocr.line_labels import CONFIRMED, LINE_LAYER, ORDER_MARK, validate_line_shape
from paarvai.tasks.ocr.lines.inference import get_ocr_result
from paarvai.tasks.ocr.models import LINE_METHOD, get_active_model, get_pretrained_model
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item
from paarvai.workspace.operations import set_mark

MAX_ALIGNMENT_CER = 0.3  # above this, a line's part of the transcript may be cut wrongly
MAX_LETTERS_PER_LINE_HEIGHT = 12

type OutlinedText = tuple[tuple[Point, ...], str]


def is_single_line(size: tuple[int, int], transcript: str) -> bool:
    """Return whether an image of `size` with `transcript` shows one line.

    A paragraph may be typed as one line too, but then its image is too tall for so many letters.
    """
    width, height = size
    max_letter_count = MAX_LETTERS_PER_LINE_HEIGHT * width / height
    return (
        len(transcript.strip().splitlines()) == 1 and len(script.split_letters(transcript)) < max_letter_count
    )


def import_transcript(collection: Collection, item: Item, transcript: str) -> int:
    """Store the lines of `transcript` that can be located on `item`, and return their count."""
    if is_single_line(item.size, transcript):
        outline = Shape.from_box(0, 0, *item.size, CONFIRMED).get_outline()
        return import_lines(collection, item, [(outline, normalize_for_scoring(transcript))])
    predicted = get_ocr_result(collection, item, get_active_model(collection, LINE_METHOD)).lines
    lines = align_transcript(transcript, predicted)
    return import_lines(collection, item, lines, is_complete=len(lines) == len(predicted))


def import_lines(
    collection: Collection, item: Item, lines: Sequence[OutlinedText], is_complete: bool = True
) -> int:
    """Replace the lines imported earlier with `lines`, and return how many were stored.

    Lines that were typed in the proofreader take precedence.

    Args:
        is_complete: Whether `lines` are all of the page's, so that it can be marked done.
    """
    shapes = {}
    for outline, text in lines:
        shape_id = hashlib.sha256(repr(outline).encode()).hexdigest()[:16]
        shapes[shape_id] = Shape("polygon", CONFIRMED, outline, text=text, id=shape_id)
        validate_line_shape(shapes[shape_id])
    store = collection.get_annotation_store(LINE_LAYER)
    return len(replace_imported_shapes(store, item.id, list(shapes.values()), is_complete, _find_conflicts))


def import_line_order(collection: Collection, item: Item, lines: Sequence[OutlinedText]) -> None:
    """Store the order of `lines` as the page's reading order. Blocks that a user arranged take precedence."""
    centers = [np.mean(outline, axis=0).round().tolist() for outline, _ in lines]
    store = collection.get_annotation_store(LINE_LAYER)
    with store.lock():
        if centers and store.read(item.id).marks.get(ORDER_MARK) != centers:
            store.apply(item.id, [set_mark(ORDER_MARK, centers, "imported")])


def is_prediction(collection: Collection, item: Item, lines: Sequence[OutlinedText]) -> bool:
    """Return whether `lines` have exactly the text that the active or the pretrained `auto` model reads."""
    texts = [normalize_for_scoring(text) for _, text in lines]
    references = dict.fromkeys([get_active_model(collection, LINE_METHOD), get_pretrained_model(LINE_METHOD)])
    results = (get_ocr_result(collection, item, reference) for reference in references)
    return any(texts == [normalize_for_scoring(line.text) for line in result.lines] for result in results)


def align_transcript(transcript: str, lines: Sequence[Line]) -> list[OutlinedText]:
    """Cut `transcript` into `lines` by Levenshtein alignment. Its own line breaks may lie anywhere."""
    reference = script.split_letters(normalize_for_scoring(transcript))
    predicted = [[*script.split_letters(line.text), " "] for line in lines]
    reference_indices = np.zeros(sum(map(len, predicted)) + 1, int)  # for each predicted letter
    for opcode in Levenshtein.opcodes(list(itertools.chain(*predicted)), [*reference, " "]):
        steps = np.arange(opcode.src_end - opcode.src_start + 1)
        reference_indices[opcode.src_start + steps] = np.minimum(opcode.dest_start + steps, opcode.dest_end)
    ends = reference_indices[np.cumsum([len(letters) for letters in predicted], dtype=int) - 1].tolist()
    texts = ["".join(reference[start:end]).strip() for start, end in itertools.pairwise([0, *ends])]
    return [
        (line.outline, text)
        for line, text in zip(lines, texts, strict=True)
        if text and Errors.of(text, line.text).cer <= MAX_ALIGNMENT_CER
    ]


def _find_conflicts(shapes: Sequence[Shape], manual_shapes: Sequence[Shape]) -> list[bool]:
    """Return whether each of `shapes` is the same line as one of `manual_shapes`."""

    def is_same_line(shape: Shape, other: Shape) -> bool:
        first, second = shape.get_outline(), other.get_outline()
        return shape.id == other.id or contains_center(first, second) or contains_center(second, first)

    return [any(is_same_line(shape, other) for other in manual_shapes) for shape in shapes]
