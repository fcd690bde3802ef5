"""Forced alignment of a page's segmentation lattices with its transcription, to label its glyphs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paarvai.core.errors import InputTooLargeError
from paarvai.core.ocr_result import Box
from paarvai.tamil import script
from paarvai.tamil.paper.lattice import build_lattices
from paarvai.tamil.paper.model import GlyphModel, get_class_label
from paarvai.tamil.paper.stages import PageStages

MAX_SHAPE_COUNT = 12_000
MIN_PLAUSIBLE_SCORE = -0.3  # a match with a lower SVM score needs plausible neighbors
MIN_PLAUSIBLE_FRACTION = 0.6  # of the shapes in a match's neighborhood
SCORE_RANGE = (-2, 1)
NEIGHBORHOOD_RADIUS = 3  # matches on each side
UNKNOWN_SCORE = -0.6  # of a class that the model lacks
MATCH_BONUS = 1.2  # added to the score of every match
PAIR_BONUS = 0.5  # added when one glyph matches two shapes
SKIP_SHAPE_COST = 0.25  # gap penalty for a shape of the text
SKIP_FOREGROUND_COST = 0.25  # gap penalty for a candidate of TYPICAL_GLYPH_AREA
TYPICAL_GLYPH_AREA = 0.3  # square x-heights
MAX_SKIP_SCALE = 1.5
MIN_GAIN = 1e-2  # the traceback stops here
_ASCII_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"--")


@dataclass(frozen=True)
class AlignedGlyph:
    box: Box
    bitmap: np.ndarray
    label: str
    score: float
    shapes: range  # indices in `split_shape_labels(text)`


def split_shape_labels(text: str) -> list[str]:
    """Return the class label of each shape of `text` in visual order, without white space."""
    return [
        get_class_label(shape)
        for shape in script.shapes(text.translate(_ASCII_PUNCTUATION))
        if not shape.isspace()
    ]


def align_text(
    stages: PageStages, model: GlyphModel, text: str, lines: Sequence[int] | None = None
) -> list[AlignedGlyph]:
    """Align `text` with the page's glyphs, and return those that match it plausibly.

    Args:
        stages: The preprocessed page.
        model: The model that scores the candidates.
        text: A transcription of any contiguous part of the lines. White space is ignored.
        lines: Indices in `stages.lines`; all lines by default.

    Raises:
        InputTooLargeError: If `text` has more than MAX_SHAPE_COUNT shapes.
    """
    model, shapes = model.page_model, split_shape_labels(text)
    if len(shapes) > MAX_SHAPE_COUNT:
        raise InputTooLargeError(
            f"That text has {len(shapes):,} glyphs, and the limit for one page is {MAX_SHAPE_COUNT:,}."
        )
    lattices = build_lattices(stages, range(len(stages.lines)) if lines is None else lines, model)
    candidates, spans, scores, weights, node_count = [], [], [], [], 0
    for lattice in lattices.values():
        candidates += [(lattice, index) for index in range(len(lattice.spans))]
        spans += (lattice.spans + node_count).tolist()
        scores.append(np.clip(lattice.svm - lattice.position_penalty, *SCORE_RANGE))
        weights.append(lattice.weights)
        node_count += len(lattice.pieces.ids)
    if not shapes or not candidates:
        return []

    # Two more columns: a class that the model lacks, and a pair of shapes that is not one class.
    score_table = np.pad(np.vstack(scores), ((0, 0), (0, 2)))
    score_table[:, -2:] = UNKNOWN_SCORE, -np.inf
    class_indices = {label: class_index for class_index, label in enumerate(model.labels)}
    pairs = [script.compose(shapes[position : position + 2]) for position in range(len(shapes) - 1)]
    single_classes = np.array([class_indices.get(shape, -2) for shape in shapes])
    pair_classes = np.array(
        [
            class_indices.get(pair, -1) if split_shape_labels(pair) == shapes[position : position + 2] else -1
            for position, pair in enumerate(pairs)
        ],
        int,
    )
    matches = []
    for candidate, shape_range in _compute_local_alignment(
        spans, np.concatenate(weights), score_table, single_classes, pair_classes
    ):
        (lattice, index), position, paired = candidates[candidate], shape_range.start, len(shape_range) == 2
        box = stages.transform_box_to_page(lattice.get_preprocessed_box(index))
        score = float(score_table[candidate, pair_classes[position] if paired else single_classes[position]])
        matches.append(
            AlignedGlyph(
                box,
                lattice.bitmaps[index],
                pairs[position] if paired else shapes[position],
                score,
                shape_range,
            )
        )
    return _filter_plausible_matches(matches, len(shapes))


def _compute_local_alignment(
    spans: list[list[int]],
    weights: np.ndarray,
    score_table: np.ndarray,
    single_classes: np.ndarray,
    pair_classes: np.ndarray,
) -> list[tuple[int, range]]:
    """Return (candidate index, shape indices) pairs by Smith-Waterman alignment over the lattice.

    `gain[n, k]` is the best score of an alignment that ends after n pieces and k shapes.
    """
    node_count, shape_count = max(end for _, end in spans), len(single_classes)
    gain = np.zeros((node_count + 1, shape_count + 1), np.float32)
    candidates_by_end: list[list[int]] = [[] for _ in range(node_count + 1)]
    for candidate, (_, end) in enumerate(spans):
        candidates_by_end[end].append(candidate)
    slope = np.arange(shape_count + 1, dtype=np.float32) * SKIP_SHAPE_COST
    skip = np.minimum(weights / TYPICAL_GLYPH_AREA, MAX_SKIP_SCALE) * SKIP_FOREGROUND_COST

    def compute_arrival_gains(candidate: int) -> list[np.ndarray]:
        """Return the gains at the end of `candidate` when it consumes 0, 1 and 2 shapes."""
        before, row = gain[spans[candidate][0]], score_table[candidate] + MATCH_BONUS
        return [
            before - skip[candidate],
            before[:-1] + row[single_classes],
            before[:-2] + row[pair_classes] + PAIR_BONUS,
        ]

    for node in range(1, node_count + 1):
        for candidate in candidates_by_end[node]:
            for consumed_count, gains in enumerate(compute_arrival_gains(candidate)):
                np.maximum(gain[node, consumed_count:], gains, out=gain[node, consumed_count:])
        gain[node] = np.maximum.accumulate(gain[node] + slope) - slope

    path, (node, shape_index) = [], map(int, np.unravel_index(gain.argmax(), gain.shape))
    while node and shape_index and gain[node, shape_index] > MIN_GAIN:
        options = [
            (float(gains[shape_index - consumed_count]), candidate, consumed_count)
            for candidate in candidates_by_end[node]
            for consumed_count, gains in enumerate(compute_arrival_gains(candidate))
            if consumed_count <= shape_index
        ]
        best, candidate, consumed_count = max(options)
        if best < gain[node, shape_index - 1] - SKIP_SHAPE_COST:
            shape_index -= 1
            continue
        if consumed_count:
            path.append((candidate, range(shape_index - consumed_count, shape_index)))
        node, shape_index = spans[candidate][0], shape_index - consumed_count
    return path[::-1]


def _filter_plausible_matches(matches: list[AlignedGlyph], shape_count: int) -> list[AlignedGlyph]:
    """Drop matches in mostly implausible neighborhoods, where unrelated text has matched by chance."""
    plausible = np.array([match.score > MIN_PLAUSIBLE_SCORE for match in matches])
    accepted = []
    for index, match in enumerate(matches):
        first, last = max(index - NEIGHBORHOOD_RADIUS, 0), min(index + NEIGHBORHOOD_RADIUS, len(matches) - 1)
        spanned = max(
            matches[last].shapes.stop - matches[first].shapes.start, min(shape_count, 2 * NEIGHBORHOOD_RADIUS)
        )
        plausible_fraction = (
            sum(len(matches[neighbor].shapes) for neighbor in range(first, last + 1) if plausible[neighbor])
            / spanned
        )
        is_contiguous = all(
            matches[position].shapes.stop == matches[position + 1].shapes.start
            for position in range(max(index - 1, 0), min(index + 1, len(matches) - 1))
        )
        if plausible_fraction > MIN_PLAUSIBLE_FRACTION and (plausible[index] or is_contiguous):
            accepted.append(match)
    return accepted
