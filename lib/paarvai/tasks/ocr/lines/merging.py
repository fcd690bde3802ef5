"""Merging a page's line labels into its OCR result.

A label owns its geometry and replaces the predicted words that it claims, whichever model found them.
"""

import dataclasses
import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from paarvai.core.ocr_result import Letter, Line, OcrResult, Point, Word, compute_enclosing_box
from paarvai.core.shapes import Shape
from paarvai.tamil import script
from paarvai.tasks.ocr.line_geometry import (
    compute_spans,
    compute_vertical_iou,
    contains_center,
    slice_outline,
    to_line_coordinates,
)
from paarvai.tasks.ocr.line_labels import EDITED, PREDICTED, REMOVED

MAX_CENTER_OFFSET = 0.45  # label heights between the label's center line and that of the words it covers
MIN_FITTING_IOU = 0.6  # the vertical IoU from which a label outlines one line, not a region
ENCLOSURE_TOLERANCE = 0.1  # label heights

type _Position = tuple[int, float]  # the index of a predicted line, and of a word in it


@dataclass(frozen=True)
class MergedLine:
    """`state` is `PREDICTED` or a label's class. `text` is exactly as typed; `line` holds it normalized."""

    id: str
    state: str
    text: str
    line: Line


@dataclass(frozen=True)
class _Claim:
    """The words of one predicted line that lie under a label."""

    line_index: int
    word_indices: list[int]
    span: tuple[float, float]  # in the label's line coordinates
    vertical_iou: float
    is_enclosed: bool

    def is_stacked_with(self, other: _Claim) -> bool:
        """Return whether the two lie above each other, rather than side by side."""
        overlap = min(self.span[1], other.span[1]) - max(self.span[0], other.span[0])
        return overlap > min(self.span[1] - self.span[0], other.span[1] - other.span[0]) / 2


def merge_lines(result: OcrResult, shapes: Sequence[Shape]) -> list[MergedLine]:
    """Return the labels `shapes` and the predicted words that they leave, in the order of `result`."""
    lines = result.lines
    centers = [_compute_word_centers(line) for line in lines]
    claimed_words: set[tuple[int, int]] = set()
    positioned: list[tuple[_Position, MergedLine]] = []
    unpositioned = []
    for shape in shapes:
        outline = shape.get_outline()
        claims = sorted(_find_claims(outline, lines, centers), key=lambda claim: claim.line_index)
        pairs = [(claim.line_index, word_index) for claim in claims for word_index in claim.word_indices]
        claimed_words.update(pairs)
        if shape.label == REMOVED:
            continue
        words = [lines[line_index].words[word_index] for line_index, word_index in pairs]
        if position := pairs[0] if pairs else _find_position_between_words(outline, lines):
            positioned.append((position, _build_labeled_line(shape, words, lines[position[0]])))
        else:
            unpositioned.append(_build_labeled_line(shape, [], None))
    for line_index, line in enumerate(lines):
        is_claimed = [(line_index, word_index) in claimed_words for word_index in range(len(line.words))]
        for is_run_claimed, run in itertools.groupby(range(len(line.words)), is_claimed.__getitem__):
            word_indices = list(run)
            words = [line.words[word_index] for word_index in word_indices]
            if not is_run_claimed and (len(words) == len(line.words) or not _is_stray_mark(words)):
                positioned.append(((line_index, word_indices[0]), _build_predicted_line(line, words)))
    merged = [line for _, line in sorted(positioned, key=lambda pair: pair[0])]
    for labeled in unpositioned:
        merged.insert(_find_insertion_index(labeled.line.outline, merged), labeled)
    return merged


def find_covered_words(line: Line, outline: Sequence[Point]) -> list[Word]:
    """Return the words of `line` whose centers lie along `outline`, if the line runs through it."""
    return [line.words[index] for index in _find_covered_indices(_compute_word_centers(line), outline)]


def _compute_word_centers(line: Line) -> np.ndarray:
    return np.reshape([word.box for word in line.words], (-1, 2, 2)).mean(axis=1)


def _find_covered_indices(centers: np.ndarray, outline: Sequence[Point]) -> list[int]:
    x, y = to_line_coordinates(outline, centers).T
    indices = np.flatnonzero((x >= 0) & (x <= 1))
    return indices.tolist() if len(indices) and abs(y[indices].mean() - 0.5) < MAX_CENTER_OFFSET else []


def _find_claims(outline: Sequence[Point], lines: Sequence[Line], centers: list[np.ndarray]) -> list[_Claim]:
    """Return the predicted words that a label with `outline` replaces.

    The outlines of neighboring lines may overlap, so of lines that lie above each other a label claims only
    the best fitting. A label that fits none is a region, and also claims every line that it encloses.
    """
    candidates = []
    for line_index, line in enumerate(lines):
        if word_indices := _find_covered_indices(centers[line_index], outline):
            boxes = [line.words[index].box for index in word_indices]
            spans, extent = compute_spans(outline, boxes), compute_spans(line.outline, boxes)
            corners = slice_outline(line.outline, extent.min(), extent.max())
            offsets = np.abs(to_line_coordinates(outline, np.array(corners))[:, 1] - 0.5)
            is_enclosed = bool(offsets.max() < 0.5 + ENCLOSURE_TOLERANCE)
            iou = compute_vertical_iou(outline, corners)
            candidates.append(_Claim(line_index, word_indices, (spans.min(), spans.max()), iou, is_enclosed))
    is_region = all(candidate.vertical_iou < MIN_FITTING_IOU for candidate in candidates)
    claims: list[_Claim] = []
    for candidate in sorted(candidates, key=lambda claim: -claim.vertical_iou):
        is_beside = (is_region or candidate.vertical_iou >= MIN_FITTING_IOU) and not any(
            map(candidate.is_stacked_with, claims)
        )
        if is_beside or (is_region and candidate.is_enclosed):
            claims.append(candidate)
    return claims


def _find_position_between_words(outline: Sequence[Point], lines: Sequence[Line]) -> _Position | None:
    """Locate a label that lies on a line but claims no word, such as the shorter part of a split word."""
    for line_index, line in enumerate(lines):
        if contains_center(line.outline, outline):
            word_centers = compute_spans(line.outline, [word.box for word in line.words]).mean(axis=1)
            center = to_line_coordinates(line.outline, np.mean(outline, axis=0))[0]
            return line_index, (word_centers < center).sum() - 0.5
    return None


def _is_stray_mark(words: Sequence[Word]) -> bool:
    """Return whether `words` are one punctuation mark, which beside a label is dirt or already typed."""
    letters = [letter for word in words for letter in word.letters]
    return len(letters) == 1 and not letters[0].text[0].isalnum()


def _build_predicted_line(line: Line, words: list[Word]) -> MergedLine:
    if len(words) < len(line.words):
        spans = compute_spans(line.outline, [word.box for word in words])
        outline = slice_outline(line.outline, spans.min(), spans.max())
        line = dataclasses.replace(line, outline=outline, words=tuple(words))
    return MergedLine(
        hashlib.sha256(repr(line.outline).encode()).hexdigest()[:16], PREDICTED, line.text, line
    )


def _build_labeled_line(shape: Shape, predicted_words: list[Word], source: Line | None) -> MergedLine:
    """Give a label's letters boxes: those of the predicted letters that they align with, else interpolated.

    Args:
        source: The predicted line on which the label lies. The result keeps its other attributes.
    """
    outline = shape.get_outline()
    typed_words = [script.split_letters(word) for word in script.normalize_text(shape.text).split()]
    typed = [letter for word in typed_words for letter in word]
    predicted = [letter for word in predicted_words for letter in word.letters]
    aligned: dict[int, Letter] = {}
    for opcode in Levenshtein.opcodes([letter.text for letter in predicted], typed):
        if opcode.tag in ("equal", "replace"):
            indices = range(opcode.dest_start, opcode.dest_end)
            aligned |= zip(indices, predicted[opcode.src_start : opcode.src_end], strict=False)
    known_edges = {0: 0.0, len(typed): 1.0}
    for index, span in zip(
        aligned, compute_spans(outline, [letter.box for letter in aligned.values()]), strict=True
    ):
        known_edges[index], known_edges[index + 1] = span
    known_indices = sorted(known_edges)
    edges = np.interp(range(len(typed) + 1), known_indices, [known_edges[index] for index in known_indices])

    def build_letter(index: int) -> Letter:
        if letter := aligned.get(index):
            keeps_uncertainty = shape.label == EDITED and letter.text == typed[index]
            return letter if keeps_uncertainty else Letter(typed[index], letter.box)
        corners = slice_outline(outline, *edges[index : index + 2])
        return Letter(typed[index], compute_enclosing_box([(*corner, *corner) for corner in corners]))

    letters = map(build_letter, range(len(typed)))
    words = tuple(Word(tuple(next(letters) for _ in word)) for word in typed_words)
    line = dataclasses.replace(source, outline=outline, words=words) if source else Line(outline, words)
    return MergedLine(shape.id, shape.label, shape.text, line)


def _find_insertion_index(outline: Sequence[Point], lines: list[MergedLine]) -> int:
    """Return the index, just before or after the nearest of `lines`, for a label on no predicted line."""
    if not lines:
        return 0
    centers = np.array([line.line.outline for line in lines]).mean(axis=1)
    nearest = int(np.hypot(*(centers - np.mean(outline, axis=0)).T).argmin())
    x, y = to_line_coordinates(outline, centers[nearest])
    return nearest + int(x < 0.5 if 0 < y < 1 else y < 0.5)
