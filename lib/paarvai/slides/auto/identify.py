"""The `auto` method: a cascade of searches, cheapest first, that stops at the first confident match."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from paarvai.imaging.quads import (
    UNIT_SQUARE,
    compute_corner_displacement,
    measure_sides,
    rectify_image,
    transform_points,
)
from paarvai.imaging.resize import resize_image
from paarvai.slides.answer import MAX_CANDIDATE_COUNT, Answer, Candidate
from paarvai.slides.auto.pose_hypotheses import (
    generate_reframings,
    generate_rotations,
    select_distinct_screens,
)
from paarvai.slides.auto.printed_pages import search_printed_page
from paarvai.slides.auto.registration import undistort
from paarvai.slides.auto.reranking import compute_residual_costs
from paarvai.slides.auto.search import (
    OTHER_SCREEN_DISPLACEMENT,
    PHOTO_LEVELS,
    SCREEN_LEVELS,
    SCREEN_WITH_MARGIN,
    Proposal,
    SlideMatch,
    SlideSearch,
)
from paarvai.slides.parameters import AutoParameters
from paarvai.slides.repository import Repository
from paarvai.slides.screens import find_screens

# Thresholds on the match score.
EARLY_STOP_SCORE, MIN_EXPANSION_SCORE, MIN_REFLOW_SCORE = 0.75, 0.05, 0.15
MAX_FALLBACK_SCORE = 0.55  # below this, the photo is also searched for a printed page
LOGISTIC_MIDPOINT, LOGISTIC_SCALE = 0.45, 0.06
# Reranking covers the slides at the best match's pose whose score is close to the best score.
MAX_RERANK_COUNT, MIN_RERANK_SCORE, MIN_RERANK_SCORE_RATIO, MAX_RERANK_DISPLACEMENT = 6, 0.2, 0.55, 0.05
RERANK_TEMPERATURE = 1.5
MIN_FULL_RESOLUTION_WIDTH = 340  # pixels of the screen; narrower ones are reranked at half resolution
TAIL_PROBABILITY = 0.01  # the part of the confidence that ranks the remaining slides
OTHER_SCREEN_DISCOUNT = 0.98
MAX_SCREEN_OVERLAP = 0.25  # of the smaller area


def identify(
    photo: np.ndarray, repository: Repository, parameters: AutoParameters, corners: np.ndarray | None = None
) -> Answer:
    """Identify the slide in an RGB `photo`, on the screen at the (4, 2) `corners` if they are given."""
    search, screens = search_photo(photo, repository, corners)
    if (planar_score := search.best_score) < MAX_FALLBACK_SCORE:
        search_printed_page(search, corners)
        if search.best_score > planar_score:
            expand_best_match(search, set())
    return build_answer(photo, search, screens, parameters)


def search_photo(
    photo: np.ndarray,
    repository: Repository,
    corners: np.ndarray | None = None,
    known_screens: Sequence[np.ndarray] = (),
) -> tuple[SlideSearch, list[np.ndarray]]:
    """Run the cascade. Return the search and its screens: `corners`, or the known and the detected ones."""
    search = SlideSearch(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), repository)
    screens = [*known_screens, *find_screens(photo)] if corners is None else [corners]
    expanded: set[int] = set()
    for proposals in _generate_proposal_rounds(search, screens):
        search.verify_proposals(proposals, max_count=2)
        expand_best_match(search, expanded)
        if search.best_score >= EARLY_STOP_SCORE:
            break
    else:
        _rescore_uncertain(search, screens)
    return search, screens


def build_answer(
    photo: np.ndarray, search: SlideSearch, screens: Sequence[np.ndarray], parameters: AutoParameters
) -> Answer:
    """Rerank the matches of a finished `search`, and convert their scores to confidences."""
    matches = sorted(search.matches, key=lambda match: -match.score)
    accepted = [
        match.view.corners for match in matches if _score_to_probability(match.score) >= parameters.threshold
    ]
    if accepted:
        accepted = _remove_overlapping([*accepted, *search.find_mirror_screens(matches[0], screens)])
    candidates = _build_candidates(photo, search.rank_slides(), search.repository)
    return Answer(candidates, parameters.threshold, tuple(accepted or screens[:1]))


def expand_best_match(search: SlideSearch, expanded: set[int]) -> None:
    """Query expansion: verify the neighbors of the best match at its pose, while that finds a better one.

    A wrong slide of the right template still registers the screen. `expanded` collects the visited slides.
    """
    for _ in range(3):
        best = search.best_match
        if best is None or best.slide_index in expanded or best.score < MIN_EXPANSION_SCORE:
            return
        expanded.add(best.slide_index)
        search.verify_neighbors(best, 4)
        if (better := search.best_match) and better.slide_index != best.slide_index:
            search.register_slide(better.slide_index, better.view.corners)


def _remove_overlapping(screens: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Drop every screen that overlaps an earlier one, since real screens do not overlap."""
    selected: list[np.ndarray] = []
    for screen in screens:
        outline = screen.astype(np.float32)
        if all(
            cv2.intersectConvexConvex(outline, other)[0]
            < MAX_SCREEN_OVERLAP * min(map(cv2.contourArea, (outline, other)))
            for other in (corners.astype(np.float32) for corners in selected)
        ):
            selected.append(screen)
    return selected


def _generate_proposal_rounds(search: SlideSearch, screens: Sequence[np.ndarray]) -> Iterator[list[Proposal]]:
    proposals = search.propose_by_global_descriptor(screens, 7)
    yield proposals[:2]
    region = transform_points(SCREEN_WITH_MARGIN, UNIT_SQUARE, _select_regions(screens)[0])
    yield search.propose_by_local_features(region, SCREEN_LEVELS, 2) + proposals[2:4]
    yield search.propose_by_global_descriptor(_generate_pose_hypotheses(search, screens), 4) + proposals[4:]
    if len(screens) > 1:
        yield search.propose_by_local_features(screens[-1], PHOTO_LEVELS, 3)


def _rescore_uncertain(search: SlideSearch, screens: Sequence[np.ndarray]) -> None:
    for match in search.rank_slides()[:4]:
        if match.score > MIN_REFLOW_SCORE:
            search.verify_with_reflow(match)
    search.discount_off_screen_matches([*screens, *_generate_pose_hypotheses(search, screens)])


def _select_regions(screens: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Return the two best distinct screens. The last screen, the whole photo, counts only if it is alone."""
    return select_distinct_screens(screens[:-1] or screens)[:2]


def _generate_pose_hypotheses(search: SlideSearch, screens: Sequence[np.ndarray]) -> list[np.ndarray]:
    size = search.photo.width, search.photo.height
    poses = [
        pose
        for region in _select_regions(screens)
        for pose in (*generate_reframings(region, size), *generate_rotations(region))
    ]
    return [*poses, *generate_rotations(screens[-1])]


def _build_candidates(
    photo: np.ndarray, matches: Sequence[SlideMatch], repository: Repository
) -> tuple[Candidate, ...]:
    """Merge duplicate slides into one candidate each, and sum their confidences."""
    match_by_slide = {match.slide_index: match for match in matches}
    confidences = _compute_confidences(photo, matches, repository) if matches else {}
    candidates: list[Candidate] = []
    listed: set[int] = set()
    for slide_index in sorted(confidences, key=lambda index: -confidences[index]):
        if slide_index in listed or len(candidates) == MAX_CANDIDATE_COUNT:
            continue
        if confidences[slide_index] > TAIL_PROBABILITY:
            duplicates = repository.find_duplicates(slide_index)
        else:
            duplicates = repository.exact_duplicates[slide_index]
        listed.update(duplicates)
        confidence = min(1.0, sum(confidences.get(index, 0.0) for index in duplicates))
        locations = tuple(repository.locations[index] for index in duplicates)
        match = match_by_slide[slide_index]
        candidates.append(
            Candidate(locations, confidence, match.view.corners, match.evidence, match.view.distortion)
        )
    return tuple(sorted(candidates, key=lambda candidate: -candidate.confidence))


def _compute_confidences(
    photo: np.ndarray, matches: Sequence[SlideMatch], repository: Repository
) -> dict[int, float]:
    """Divide the best match's probability among similar slides by a softmax of their residual costs.

    A slide on another screen keeps its own probability. `matches` holds one match per slide, best first.
    """
    best, probability = matches[0], _score_to_probability(matches[0].score)
    displacements = {
        match.slide_index: compute_corner_displacement(best.view.corners, match.view.corners)
        for match in matches
    }
    similar = [
        match
        for match in matches
        if displacements[match.slide_index] < MAX_RERANK_DISPLACEMENT
        and match.score > max(MIN_RERANK_SCORE_RATIO * best.score, MIN_RERANK_SCORE)
    ][:MAX_RERANK_COUNT]
    odds = np.ones(1)
    if len(similar) > 1:
        odds = np.exp(-_compute_rerank_costs(photo, similar, repository) / RERANK_TEMPERATURE)
    confidences = {match.slide_index: probability * TAIL_PROBABILITY * match.score for match in matches}
    for match, fraction in zip(similar or [best], (odds / odds.sum()).tolist(), strict=True):
        confidences[match.slide_index] += probability * (1 - TAIL_PROBABILITY) * fraction
    for match in matches:
        if displacements[match.slide_index] > OTHER_SCREEN_DISPLACEMENT:
            limit = OTHER_SCREEN_DISCOUNT * max(confidences.values())
            confidences[match.slide_index] = min(_score_to_probability(match.score), limit)
            break
    return confidences


def _compute_rerank_costs(
    photo: np.ndarray, matches: Sequence[SlideMatch], repository: Repository
) -> np.ndarray:
    view = matches[0].view
    size = (256, 192) if measure_sides(view.corners)[0] < MIN_FULL_RESOLUTION_WIDTH else (512, 384)
    rectified = undistort(rectify_image(photo, view.corners, size), view.distortion)
    slides = [repository.signatures[match.slide_index].decode_rgb(size) for match in matches]
    return compute_residual_costs(rectified, slides, resize_image(view.visibility, size))


def _score_to_probability(score: float) -> float:
    return float(1 / (1 + np.exp(-(score - LOGISTIC_MIDPOINT) / LOGISTIC_SCALE)))
