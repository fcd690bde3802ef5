"""The segmentation lattice of a line: candidate glyphs as runs of pieces, each with its SVM scores."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from paarvai.core.ocr_result import Box
from paarvai.tamil.paper.features import GlyphFeatures
from paarvai.tamil.paper.model import GlyphModel
from paarvai.tamil.paper.region_probe import SLICE_IDS_PER_PIECE, Pieces, RegionProbe
from paarvai.tamil.paper.stages import PageStages

SHORTLIST_LENGTH = 16  # classes that are scored for a candidate
CONFIDENT_SCORE = 0.35  # a piece with this score is joined only to an uncertain neighbor
MAX_SPLIT_SCORE = 0.1  # a wide piece with a lower score is split
MIN_SPLIT_WIDTH = 1.2  # x-heights
SMALL_PIECE_AREA = 0.15  # square x-heights; a smaller piece is always uncertain
TOUCHING_GAP = 0.04  # x-heights
SLICE_PUNCTUATION_PENALTY = 2
MAX_GLYPH_WIDTH = 4.2  # x-heights
MAX_PIECES_PER_GLYPH = 8
SMALL_CLASS_HEIGHT = 0.6  # x-heights; position distinguishes lower classes better than shape does
MAX_POSITION_PENALTY, MAX_SMALL_CLASS_PENALTY = 1.2, 2.2
POSITION_WEIGHT = 0.06  # per unit of squared standardized distance above POSITION_TOLERANCE
POSITION_TOLERANCE = 3
MIN_EXTENT_DEVIATION = 0.07  # x-heights
# A glyph votes on the x-height if its score, class height and own height reach these.
MIN_VOTER_SCORE, MIN_VOTER_CLASS_HEIGHT, MIN_VOTER_HEIGHT = -0.2, 0.85, 0.6
GLYPH_COST = 0.04  # square x-heights; favors one glyph over two with equal scores
DROP_COST = 1.85  # dropping a piece costs as much as a score of −0.85


@dataclass(frozen=True)
class Lattice:
    """Candidate c is pieces `range(*spans[c])`. `svm` and `position_penalty` are (candidates, classes)."""

    probe: RegionProbe
    x_height: float
    pieces: Pieces
    spans: np.ndarray
    boxes: np.ndarray
    bitmaps: list[np.ndarray]
    features: GlyphFeatures
    svm: np.ndarray
    position_penalty: np.ndarray

    @cached_property
    def weights(self) -> np.ndarray:
        """Each candidate's foreground area in square x-heights, so every path has the same total weight."""
        cumulative_areas = np.r_[0, np.cumsum(self.pieces.areas)] / self.x_height**2
        return cumulative_areas[self.spans[:, 1]] - cumulative_areas[self.spans[:, 0]]

    def get_preprocessed_box(self, candidate: int) -> Box:
        """Return the box of `candidate` in pixels of the preprocessed page."""
        left, top, right, bottom = self.boxes[candidate].tolist()
        x, y = self.probe.left, self.probe.top
        return left + x, top + y, right + x, bottom + y

    def find_best_path(self, prior_penalty: np.ndarray) -> list[int]:
        """Return the candidates on the least-cost path, from left to right. `prior_penalty` is (classes,)."""
        scores = np.minimum((self.svm - self.position_penalty - prior_penalty).max(axis=1), 1)
        is_single_piece = self.spans[:, 1] - self.spans[:, 0] == 1
        costs = self.weights * (1 - scores) + GLYPH_COST * np.minimum(self.weights / SMALL_PIECE_AREA, 1)
        dropped = is_single_piece & (costs > DROP_COST * self.weights)
        costs = np.where(dropped, DROP_COST * self.weights, costs).tolist()
        best = [(0.0, -1)] + [(np.inf, -1)] * len(self.pieces.ids)
        for candidate in np.argsort(self.spans[:, 1], kind="stable").tolist():
            start, end = self.spans[candidate].tolist()
            best[end] = min(best[end], (best[start][0] + costs[candidate], candidate))
        path, end = [], len(best) - 1
        while end:
            path.append(best[end][1])
            end = self.spans[path[-1], 0]
        return [candidate for candidate in reversed(path) if not dropped[candidate]]


def build_lattices(stages: PageStages, line_indices: Iterable[int], model: GlyphModel) -> dict[int, Lattice]:
    """Return the lattice of each non-empty line in `line_indices`, by index. All are scored in one batch."""
    probes = {line_index: RegionProbe(stages, stages.lines[line_index]) for line_index in line_indices}
    unsplit_pieces = {
        line_index: pieces
        for line_index, probe in probes.items()
        if len((pieces := probe.measure_pieces()).ids)
    }
    bitmaps = [
        [
            probes[line_index].extract_bitmap(index, index, box)
            for index, box in zip(unsplit.ids.tolist(), unsplit.boxes.tolist(), strict=True)
        ]
        for line_index, unsplit in unsplit_pieces.items()
    ]
    piece_results = _score_bitmaps(bitmaps, model)
    proposals = [
        _propose_candidates(probes[index], unsplit_pieces[index], svm, model)
        for index, (_, svm) in zip(unsplit_pieces, piece_results, strict=True)
    ]
    candidate_results = _score_bitmaps([proposal.bitmaps for proposal in proposals], model)
    lattices = {}
    for line_index, piece_bitmaps, first, proposal, second in zip(
        unsplit_pieces, bitmaps, piece_results, proposals, candidate_results, strict=True
    ):
        probe, boxes = probes[line_index], np.vstack([unsplit_pieces[line_index].boxes, *proposal.boxes])
        position_penalty = _compute_position_penalty(
            probe, boxes, proposal.x_height, proposal.baseline, model.vertical_extents
        )
        # The end of any stroke looks like a dash or a stop, so a slice is never punctuation.
        sliced = ~np.isin(proposal.spans, proposal.spans[: len(piece_bitmaps)]).all(axis=1)
        position_penalty[np.ix_(sliced, model.is_punctuation)] += SLICE_PUNCTUATION_PENALTY
        features, svm = GlyphFeatures.concatenate([first[0], second[0]]), np.vstack([first[1], second[1]])
        lattices[line_index] = Lattice(
            probe,
            proposal.x_height,
            proposal.pieces,
            proposal.spans,
            boxes,
            piece_bitmaps + proposal.bitmaps,
            features,
            svm,
            position_penalty,
        )
    return lattices


class _Candidates(NamedTuple):
    """`spans` lists the unsplit pieces, then the extra candidates that `boxes` and `bitmaps` describe."""

    x_height: float
    baseline: float
    pieces: Pieces
    spans: np.ndarray
    boxes: list[tuple[int, ...]]
    bitmaps: list[np.ndarray]


def _score_bitmaps(
    lines: list[list[np.ndarray]], model: GlyphModel
) -> list[tuple[GlyphFeatures, np.ndarray]]:
    features = model.extract_features([bitmap for line in lines for bitmap in line])
    scores = model.svm.compute_scores(
        features.vectors, model.svm.select_shortlist(features.vectors, SHORTLIST_LENGTH)
    )
    edges = np.cumsum([0, *map(len, lines)]).tolist()
    return [(features[start:end], scores[start:end]) for start, end in itertools.pairwise(edges)]


def _propose_candidates(
    probe: RegionProbe, unsplit: Pieces, svm: np.ndarray, model: GlyphModel
) -> _Candidates:
    """Split the low-scoring pieces, and list the runs of pieces to score."""
    x_height, baseline = _estimate_x_height_and_baseline(
        probe, unsplit.boxes, svm - model.prior_penalty, model.vertical_extents
    )
    best = (
        svm
        - model.prior_penalty
        - _compute_position_penalty(probe, unsplit.boxes, x_height, baseline, model.vertical_extents)
    ).max(axis=1)
    split_indices = np.flatnonzero(
        (best < MAX_SPLIT_SCORE) & (unsplit.ends - unsplit.starts > MIN_SPLIT_WIDTH * x_height)
    )
    pieces = unsplit
    if model.parameters.cut_touching and len(split_indices):
        for piece in split_indices:
            probe.split_piece(unsplit.ids[piece], x_height)
        pieces = probe.measure_pieces()
    parents = np.searchsorted(unsplit.ids, pieces.ids // SLICE_IDS_PER_PIECE * SLICE_IDS_PER_PIECE)
    is_uncertain = ((best < CONFIDENT_SCORE) | (unsplit.areas < SMALL_PIECE_AREA * x_height**2))[parents]
    spans = list(itertools.pairwise(np.searchsorted(parents, np.arange(len(best) + 1)).tolist()))
    extra_spans = sorted(
        _enumerate_spans(pieces, is_uncertain, parents, model.parameters.join_gap * x_height, x_height)
        - set(spans)
    )
    lefts, tops, rights, bottoms = pieces.boxes.T.tolist()
    boxes: list[tuple[int, ...]] = [
        (min(lefts[start:end]), min(tops[start:end]), max(rights[start:end]), max(bottoms[start:end]))
        for start, end in extra_spans
    ]
    piece_ids = pieces.ids.tolist()
    bitmaps = [
        probe.extract_bitmap(piece_ids[start], piece_ids[end - 1], box)
        for (start, end), box in zip(extra_spans, boxes, strict=True)
    ]
    return _Candidates(x_height, baseline, pieces, np.array(spans + extra_spans), boxes, bitmaps)


def _enumerate_spans(
    pieces: Pieces, is_uncertain: np.ndarray, parents: np.ndarray, max_gap: float, x_height: float
) -> set[tuple[int, int]]:
    """Return every piece, and every run with gaps up to `max_gap` and at most one confident
    piece.
    """
    starts, ends, runs = pieces.starts.tolist(), pieces.ends.tolist(), set()
    for first in range(len(starts)):
        runs.add((first, first + 1))
        right_edge, confident_count = ends[first], int(not is_uncertain[first])
        for last in range(first + 1, min(first + MAX_PIECES_PER_GLYPH, len(starts))):
            gap = starts[last] - right_edge
            confident_count += not is_uncertain[last] and gap > TOUCHING_GAP * x_height
            if parents[last] != parents[last - 1] and (max_gap < 0 or gap > max_gap or confident_count > 1):
                break
            right_edge = max(right_edge, ends[last])
            if right_edge - starts[first] > MAX_GLYPH_WIDTH * x_height:
                break
            runs.add((first, last + 1))
    return runs


def _compute_vertical_extents(probe: RegionProbe, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the tops and bottoms of `boxes`, in pixels above the line's center."""
    center_y = probe.line.compute_center_y((boxes[:, 0] + boxes[:, 2]) / 2 + probe.left) - probe.top
    return center_y - boxes[:, 1], center_y - boxes[:, 3]


def _estimate_x_height_and_baseline(
    probe: RegionProbe, boxes: np.ndarray, scores: np.ndarray, vertical_extents: np.ndarray
) -> tuple[float, float]:
    """Return the median x-height and baseline, in pixels, that the confidently classified glyphs imply."""
    top, top_deviation, bottom, _ = vertical_extents[scores.argmax(axis=1)].T
    tops, bottoms = _compute_vertical_extents(probe, boxes)
    voters = (
        (scores.max(axis=1) > MIN_VOTER_SCORE) & (top - bottom > MIN_VOTER_CLASS_HEIGHT) & (top_deviation < 1)
    )
    voters &= tops - bottoms > MIN_VOTER_HEIGHT * probe.line.x_height
    if not voters.any():
        return probe.line.x_height, -0.5 * probe.line.x_height
    x_height = float(np.median((tops - bottoms)[voters] / (top - bottom)[voters]))
    return x_height, float(np.median((bottoms - bottom * x_height)[voters]))


def _compute_position_penalty(
    probe: RegionProbe, boxes: np.ndarray, x_height: float, baseline: float, vertical_extents: np.ndarray
) -> np.ndarray:
    """Return the (boxes, classes) penalty for vertical position, which separates , from '."""
    top, top_deviation, bottom, bottom_deviation = vertical_extents.T
    tops, bottoms = (
        ((edge - baseline) / x_height).astype(np.float32)[:, None]
        for edge in _compute_vertical_extents(probe, boxes)
    )
    squared_distance = np.square((tops - top) / (top_deviation + MIN_EXTENT_DEVIATION)) + np.square(
        (bottoms - bottom) / (bottom_deviation + MIN_EXTENT_DEVIATION)
    )
    return np.clip(
        POSITION_WEIGHT * (squared_distance - POSITION_TOLERANCE),
        0,
        np.where(top - bottom < SMALL_CLASS_HEIGHT, MAX_SMALL_CLASS_PENALTY, MAX_POSITION_PENALTY).astype(
            np.float32
        ),
    )
