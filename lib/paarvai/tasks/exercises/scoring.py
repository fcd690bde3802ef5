"""Each student's score against the reference, and the agreement between students."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from statistics import fmean

import numpy as np

from paarvai.core import palette
from paarvai.core.shapes import Shape
from paarvai.imaging.outlines import draw_outlines
from paarvai.imaging.resize import get_size
from paarvai.tamil.scoring import Errors
from paarvai.tasks.exercises.samples import Answer, Answers, Sample, read_answers, read_reference_answers
from paarvai.tasks.text.ground_truth import build_ground_truth
from paarvai.textfind.box_matching import match_boxes
from paarvai.workspace.exercise_store import Exercise

MASK_LONG_SIDE = 1024  # of the mask that decides which shapes are painted over
SCORE_NAMES = {"images": "Box F1", "glyphs": "Accuracy", "lines": "CER"}
AGREEMENT_NAMES = {"images": "Box F1", "glyphs": "Cohen's kappa", "lines": "CER"}
DIFFERENCE_COLORS = {
    "Right": palette.TRUE_POSITIVE,
    "Missed": palette.FALSE_NEGATIVE,
    "Not in the reference": palette.FALSE_POSITIVE,
}

type AnswerPair = tuple[Sample, Answer, Answer]


@dataclass(frozen=True)
class StudentResult:
    """`score` is the metric in `SCORE_NAMES`, or NaN if no sample has a reference."""

    name: str
    is_handed_in: bool
    answers: Answers
    score: float


def list_results(exercise: Exercise, samples: Sequence[Sample]) -> list[StudentResult]:
    """Return the result of every student who has begun. Only the host may."""
    copies, reference = exercise.list_copies(), read_reference_answers(exercise, samples)
    results = []
    for student, copy in copies:
        answers = read_answers(copy, samples)
        score = compute_score(exercise.kind, samples, answers, reference)
        results.append(StudentResult(student.name, bool(student.handed_in), answers, score))
    return results


def compute_score(kind: str, samples: Sequence[Sample], answers: Answers, reference: Answers) -> float:
    """Pool the metric in `SCORE_NAMES` over the samples in `reference`. An unanswered one counts as empty."""
    pairs = [(s, answers.get(s.key, ""), reference[s.key]) for s in samples if s.key in reference]
    if not pairs:
        return math.nan
    if kind == "images":
        return _compute_box_f1(pairs)
    if kind == "glyphs":
        return fmean(answer == expected for _, answer, expected in pairs)
    return _count_edits(pairs).cer


def compute_agreement(kind: str, samples: Sequence[Sample], first: Answers, second: Answers) -> float:
    """Return the metric in `AGREEMENT_NAMES` on the samples that both answered; NaN if there is none.

    Neither is the reference, so CER divides the edits by the mean of the two lengths.
    """
    pairs = [(s, first[s.key], second[s.key]) for s in samples if s.key in first and s.key in second]
    if not pairs:
        return math.nan
    if kind == "images":
        return _compute_box_f1(pairs)
    if kind == "glyphs":
        return compute_cohens_kappa([str(pair[1]) for pair in pairs], [str(pair[2]) for pair in pairs])
    return (_count_edits(pairs) + _count_edits([(sample, b, a) for sample, a, b in pairs])).cer


def compute_agreement_matrix(
    kind: str, samples: Sequence[Sample], results: Sequence[StudentResult]
) -> np.ndarray:
    """Return `compute_agreement` for each pair of `results`, as a symmetric matrix with a NaN diagonal."""
    matrix = np.full((len(results), len(results)), np.nan)
    for row, column in combinations(range(len(results)), 2):
        agreement = compute_agreement(kind, samples, results[row].answers, results[column].answers)
        matrix[row, column] = matrix[column, row] = agreement
    return matrix


def compute_cohens_kappa(first: Sequence[str], second: Sequence[str]) -> float:
    """Return (observed - chance) / (1 - chance) agreement (Cohen, 1960); NaN if both use one same class."""
    observed = fmean(a == b for a, b in zip(first, second, strict=True))
    counts = Counter(second)
    chance = sum(counts[label] for label in first) / len(first) ** 2
    return (observed - chance) / (1 - chance) if chance < 1 else math.nan


def draw_differences(image: np.ndarray, sample: Sample, answer: Answer, expected: Answer) -> np.ndarray:
    """Return the RGB `image` of `sample`, at any scale, with boxes in the `DIFFERENCE_COLORS`."""
    (drawn, _), (truth, ignored) = get_polygons(sample, answer), get_polygons(sample, expected)
    matching = match_boxes(drawn, truth, ignored)
    matched_drawn, matched_truth = ({pair[side] for pair in matching.matches} for side in (0, 1))
    groups = (
        [drawn[index] for index in matched_drawn],
        [polygon for index, polygon in enumerate(truth) if index not in matched_truth],
        [polygon for index, polygon in enumerate(drawn) if index not in {*matched_drawn, *matching.ignored}],
    )
    polygons: Mapping[str, list[np.ndarray]] = dict(zip(DIFFERENCE_COLORS.values(), groups, strict=True))
    return draw_outlines(image, polygons, sample.item.size)


def get_polygons(sample: Sample, answer: Answer) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return the text polygons and the don't-care polygons of an answer on an image."""
    return ([], []) if isinstance(answer, str) else _list_polygons(tuple(answer), sample.item.size)


@lru_cache(maxsize=2048)  # agreement reads each answer once for every other student
def _list_polygons(
    shapes: tuple[Shape, ...], size: tuple[int, int]
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    truth = build_ground_truth(shapes, size, True, MASK_LONG_SIDE)
    scale = np.divide(size, get_size(truth.mask))
    return [p * scale for p in truth.polygons], [p * scale for p in truth.ignored_polygons]


def _compute_box_f1(pairs: Sequence[AnswerPair]) -> float:
    """Return 2 matches / (boxes of both), which is 1 if both find no text."""
    match_count = box_count = 0
    for sample, answer, expected in pairs:
        counts = match_boxes(get_polygons(sample, answer)[0], *get_polygons(sample, expected)).counts
        match_count += counts.true_positives
        box_count += counts.true_positives + counts.false_positives + counts.positive_count
    return 2 * match_count / box_count if box_count else 1.0


def _count_edits(pairs: Sequence[AnswerPair]) -> Errors:
    return sum((Errors.of(str(expected), str(answer)) for _, answer, expected in pairs), Errors())
