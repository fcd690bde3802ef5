"""The `paper` method: a color filter, then layout matching of the remaining slides."""

import numpy as np

from paarvai.imaging.quads import UNIT_SQUARE, rectify_image, transform_points
from paarvai.slides.answer import MAX_CANDIDATE_COUNT, Answer, Candidate
from paarvai.slides.paper.color import compute_color_signature
from paarvai.slides.paper.color_filter import compute_color_distances
from paarvai.slides.paper.layout import LAYOUT_SIZE, extract_layout
from paarvai.slides.paper.nodes import NodeCounts
from paarvai.slides.paper.trace import PaperTrace
from paarvai.slides.parameters import PaperParameters
from paarvai.slides.repository import Repository
from paarvai.slides.screens import find_screens

MAX_SCREEN_COUNT = 4


def identify(
    photo: np.ndarray, repository: Repository, parameters: PaperParameters, corners: np.ndarray | None = None
) -> Answer:
    """Identify the slide in an RGB `photo`.

    The paper assumes a cropped screen. Without (4, 2) `corners`, the best-scoring screen proposal is used.
    """
    screens = find_screens(photo, MAX_SCREEN_COUNT) if corners is None else [corners]
    traces = [_match_screen(photo, screen, repository, parameters) for screen in screens]
    trace = max(traces, key=lambda trace: trace.scores.max(initial=0))
    candidates: list[Candidate] = []
    listed: set[int] = set()
    for row in np.argsort(-trace.scores, kind="stable"):
        slide_index, score = int(trace.kept_indices[row]), float(trace.scores[row])
        if score == 0 or len(candidates) == MAX_CANDIDATE_COUNT:
            break
        if slide_index not in listed:
            listed.update(duplicates := repository.find_duplicates(slide_index))
            framing = repository.signatures[slide_index].framings[trace.framings[row]]
            locations = tuple(repository.locations[index] for index in duplicates)
            candidates.append(
                Candidate(locations, score, transform_points(UNIT_SQUARE, framing, trace.corners))
            )
    search_space = len(trace.kept_indices) / len(repository)
    return Answer(tuple(candidates), parameters.threshold, (trace.corners,), search_space, trace)


def match_layout(
    layout: np.ndarray, slide_indices: np.ndarray, repository: Repository, threshold: float
) -> NodeCounts:
    """Match `layout` within `threshold` (Tv, pixels). Return two rows per slide: the whole, and the body."""
    return repository.layout_table.match(layout, (2 * slide_indices[:, None] + (0, 1)).ravel(), threshold)


def _match_screen(
    photo: np.ndarray, corners: np.ndarray, repository: Repository, parameters: PaperParameters
) -> PaperTrace:
    view = rectify_image(photo, corners, LAYOUT_SIZE)
    color, layout = compute_color_signature(view, parameters), extract_layout(view)
    distances = compute_color_distances(color, repository.get_color_signatures(parameters), parameters)
    kept_indices = np.flatnonzero(distances <= parameters.colour_threshold)
    counts = match_layout(layout, kept_indices, repository, parameters.element_threshold)
    scores = counts.compute_scores(parameters).reshape(-1, 2)
    framings = scores.argmax(axis=1)
    counts = counts.select_rows(2 * np.arange(len(kept_indices)) + framings)
    return PaperTrace(corners, color, layout, distances, kept_indices, counts, scores.max(axis=1), framings)
