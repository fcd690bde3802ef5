"""Viterbi decoding of keyframe observations into a timeline, with a prior that favors the next slide."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from paarvai.slides.repository import Location
from paarvai.slides.video.keyframes import Observation

MIN_PLAUSIBLE_CONFIDENCE = 0.02  # the lowest confidence that the prior can make up for
MAX_OCCLUSION_SECONDS = 4.0  # a gap between two spans of one slide up to this long is an occlusion
MAX_TRANSITION_SECONDS = 0.6  # a gap between different slides up to this long is a transition
MAX_INTERPOLATED_PAGES = 10
# Transition weights, relative to staying on a slide. The last two are divided by the page distance.
DECK_CHANGE_WEIGHT, JUMP_WEIGHT, FORWARD_WEIGHT, BACKWARD_WEIGHT = 0.02, 0.1, 0.7, 0.3


@dataclass(frozen=True)
class Span:
    """An interval from `start` to `end`, in seconds. `location` is None while no indexed slide is shown."""

    start: float
    end: float
    location: Location | None
    confidence: float


def build_spans(observations: Sequence[Observation], threshold: float) -> list[Span]:
    """Return contiguous spans. Observations below `threshold` get a slide only by interpolation."""
    confident = [
        index
        for index, observation in enumerate(observations)
        if max(observation.confidences.values(), default=0) >= threshold
    ]
    path = decode_viterbi([observations[index].confidences for index in confident])
    locations = dict(zip(confident, path, strict=True))
    for before, after in pairwise(confident):
        for index in range(before + 1, after):
            if location := _interpolate_location(observations[index], locations[before], locations[after]):
                locations[index] = location
    spans = []
    for index, observation in enumerate(observations):
        location = locations.get(index)
        confidence = observation.confidences[location] if location else 0.0
        spans.append(Span(observation.start, observation.end, location, confidence))
    return _merge_spans(_fill_gaps(_merge_spans(spans)))


def decode_viterbi(emissions: Sequence[dict[Location, float]]) -> list[Location]:
    """Return the most likely location for each step, given its confidences and `get_transition_weight`."""
    scores: dict[Location, float] = {}
    backpointers: list[dict[Location, Location]] = []
    for confidences in emissions:
        min_confidence = min(MIN_PLAUSIBLE_CONFIDENCE, max(confidences.values()))
        backpointers.append({})
        next_scores = {}
        for state in sorted(location for location in confidences if confidences[location] >= min_confidence):
            totals = {
                previous: score + math.log(get_transition_weight(previous, state))
                for previous, score in scores.items()
            }
            backpointers[-1][state] = best = max(totals, key=totals.__getitem__, default=state)
            next_scores[state] = totals.get(best, 0.0) + math.log(max(confidences[state], 1e-9))
        scores = next_scores
    path = [max(scores, key=scores.__getitem__)] if emissions else []
    for pointers in backpointers[:0:-1]:
        path.append(pointers[path[-1]])
    return path[::-1]


def get_transition_weight(previous: Location, current: Location) -> float:
    """Return the unnormalized probability of moving from the slide `previous` to `current`."""
    if previous.deck != current.deck:
        return DECK_CHANGE_WEIGHT
    distance = current.page - previous.page
    if distance == 0:
        return 1.0
    return JUMP_WEIGHT + (FORWARD_WEIGHT if distance > 0 else BACKWARD_WEIGHT) / abs(distance)


def _interpolate_location(observation: Observation, before: Location, after: Location) -> Location | None:
    """Accept the best slide of an uncertain `observation` if it lies between `before` and `after`."""
    best = max(observation.confidences.values(), default=0.0)
    if (
        best < MIN_PLAUSIBLE_CONFIDENCE
        or before.deck != after.deck
        or after.page - before.page > MAX_INTERPOLATED_PAGES
    ):
        return None
    locations = (location for location, confidence in observation.confidences.items() if confidence == best)
    return next((location for location in locations if before <= location <= after), None)


def _fill_gaps(spans: list[Span]) -> list[Span]:
    filled = list(spans)
    for index in range(1, len(spans) - 1):
        before, gap, after = spans[index - 1 : index + 2]
        max_seconds = MAX_OCCLUSION_SECONDS if before.location == after.location else MAX_TRANSITION_SECONDS
        if gap.location is None and gap.end - gap.start <= max_seconds:
            filled[index] = replace(gap, location=before.location)
    return filled


def _merge_spans(spans: list[Span]) -> list[Span]:
    runs = [list(run) for _, run in groupby(spans, lambda span: span.location)]
    return [
        Span(run[0].start, run[-1].end, run[0].location, max(span.confidence for span in run)) for run in runs
    ]
