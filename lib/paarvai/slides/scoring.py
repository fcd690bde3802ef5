"""Retrieval metrics: the paper's rates, and the open-set rates for photos of no indexed slide."""

import bisect
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, Self

from paarvai.slides.answer import MAX_CANDIDATE_COUNT, Answer
from paarvai.slides.repository import Location, have_overlap

RELIABILITY_EDGES = (0.0, 0.05, 0.3, 0.6, 0.8, 0.95, 1.0)


@dataclass(frozen=True)
class Outcome:
    """The answer for one photo, compared with its ground truth."""

    has_slide: bool
    rank: int  # of the true slide among the candidates, from 1; 0 if it is absent
    confidence: float  # of the best candidate; 0 if there is none
    search_space: float = 1.0
    seconds: float = 0.0

    @classmethod
    def from_answer(cls, answer: Answer, truth: Collection[Location], seconds: float = 0.0) -> Self:
        """Compare `answer` with the true locations. An empty `truth` means that no slide is shown."""
        is_true = [have_overlap(candidate.locations, truth) for candidate in answer.candidates]
        rank = is_true.index(True) + 1 if any(is_true) else 0
        return cls(bool(truth), rank, answer.confidence, answer.search_space, seconds)

    def classify(self, threshold: float) -> str:
        """Return "identified", "wrong", "rejected" (a false rejection) or "refused" (a true rejection)."""
        if self.confidence < threshold or self.confidence == 0:
            return "rejected" if self.has_slide else "refused"
        return "identified" if self.rank == 1 else "wrong"


@dataclass(frozen=True)
class Scores:
    """Rates in [0, 1], or None where the denominator is 0. The field names are the keys of `--json`."""

    photos: int
    with_slide: int
    identification: float | None  # given a true slide / photos that have one
    rejection: float | None  # "no match" / photos that have a slide
    correct_refusals: float | None  # "no match" / photos that have none
    wrong: float | None  # given a false slide / all photos
    top_k: list[float | None]  # a true slide among the first k, with no rejection / photos that have one
    search_space: float | None
    seconds: float | None  # mean CPU seconds per photo


class ReliabilityBin(NamedTuple):
    """The photos whose confidence is from `low` up to `high`. Calibrated means `accuracy` = `confidence`."""

    low: float
    high: float
    photo_count: int
    confidence: float  # the mean
    accuracy: float


def compute_scores(outcomes: Sequence[Outcome], threshold: float) -> Scores:
    """Aggregate `outcomes`, rejecting every answer whose confidence is below `threshold`."""
    classes = [outcome.classify(threshold) for outcome in outcomes]
    photo_count, with_slide = len(outcomes), sum(outcome.has_slide for outcome in outcomes)
    return Scores(
        photos=photo_count,
        with_slide=with_slide,
        identification=_divide(classes.count("identified"), with_slide),
        rejection=_divide(classes.count("rejected"), with_slide),
        correct_refusals=_divide(classes.count("refused"), photo_count - with_slide),
        wrong=_divide(classes.count("wrong"), photo_count),
        top_k=[
            _divide(sum(0 < outcome.rank <= k for outcome in outcomes), with_slide)
            for k in range(1, MAX_CANDIDATE_COUNT + 1)
        ],
        search_space=_divide(sum(outcome.search_space for outcome in outcomes), photo_count),
        seconds=_divide(sum(outcome.seconds for outcome in outcomes), photo_count),
    )


def compute_reliability(outcomes: Sequence[Outcome]) -> list[ReliabilityBin]:
    """Return the reliability diagram of the best candidates, rejected or not, without the empty bins."""
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[bisect.bisect_right(RELIABILITY_EDGES[1:-1], outcome.confidence)].append(outcome)
    return [
        ReliabilityBin(
            RELIABILITY_EDGES[index],
            RELIABILITY_EDGES[index + 1],
            len(group),
            fmean(outcome.confidence for outcome in group),
            fmean(outcome.rank == 1 for outcome in group),
        )
        for index, group in sorted(groups.items())
    ]


def _divide(numerator: float, denominator: int) -> float | None:
    return numerator / denominator if denominator else None
