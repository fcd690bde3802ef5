"""Re-evaluation of a fixed query set under other parameters, memoized to be fast enough for a slider."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from paarvai.slides.paper.color_filter import compute_color_distances
from paarvai.slides.paper.identify import match_layout
from paarvai.slides.paper.nodes import NodeCounts
from paarvai.slides.parameters import NODES, PaperParameters
from paarvai.slides.repository import Repository
from paarvai.slides.scoring import Outcome

ScreenSignature = tuple[np.ndarray, np.ndarray]  # the color record and the layout of one screen proposal


class ParameterSweep:
    def __init__(
        self,
        repository: Repository,
        signatures: Sequence[Sequence[ScreenSignature]],
        truths: Sequence[Collection[int]],
    ) -> None:
        """Take, for each query, the `signatures` of its screens and the indices of its true slides."""
        self.repository, self.truths = repository, truths
        self.colors, self.layouts = zip(
            *(screen for screens in signatures for screen in screens), strict=True
        )
        self.starts = np.cumsum([0, *map(len, signatures)]).tolist()
        self._get_counts = lru_cache(2)(self._match_layouts)
        self._get_scores = lru_cache(24)(self._score_layouts)
        self._get_distances = lru_cache(4)(self._compare_colors)

    def compute_outcomes(self, parameters: PaperParameters) -> list[Outcome]:
        """Return one outcome per query. Only the best slide is ranked, so `rank` is 1 or 0."""
        scores = self._get_scores(_select_parameters(parameters, "element_threshold", "two_sided", *NODES))
        distances = self._get_distances(
            _select_parameters(parameters, "bits", "bandwidth", "colour_filter", "peaks", "spread")
        )
        is_kept = distances <= parameters.colour_threshold
        scores = scores * is_kept
        best_slides, best_scores, search_spaces = (
            scores.argmax(axis=1),
            scores.max(axis=1),
            is_kept.mean(axis=1),
        )
        rows = (start + int(best_scores[start:end].argmax()) for start, end in pairwise(self.starts))
        return [
            Outcome(
                bool(truth),
                int(best_slides[row] in truth),
                float(best_scores[row]),
                float(search_spaces[row]),
            )
            for truth, row in zip(self.truths, rows, strict=True)
        ]

    def _match_layouts(self, threshold: float) -> list[NodeCounts]:
        slide_indices = np.arange(len(self.repository))
        return [match_layout(layout, slide_indices, self.repository, threshold) for layout in self.layouts]

    def _score_layouts(self, parameters: PaperParameters) -> np.ndarray:
        all_counts = self._get_counts(parameters.element_threshold)
        scores = np.array([counts.compute_scores(parameters) for counts in all_counts])
        return np.maximum(scores[:, ::2], scores[:, 1::2])

    def _compare_colors(self, parameters: PaperParameters) -> np.ndarray:
        slides = self.repository.get_color_signatures(parameters)
        return np.array([compute_color_distances(color, slides, parameters) for color in self.colors])


def _select_parameters(parameters: PaperParameters, *names: str) -> PaperParameters:
    """Reset all parameters but `names` to their defaults, so that the others do not affect a cache key."""
    return PaperParameters(**{name: getattr(parameters, name) for name in names})
