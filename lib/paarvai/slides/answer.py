"""The result record that both methods return for a photo."""

from dataclasses import dataclass

import numpy as np

from paarvai.slides.auto.verification import MatchEvidence
from paarvai.slides.paper.trace import PaperTrace
from paarvai.slides.repository import Location

MAX_CANDIDATE_COUNT = 5


@dataclass(frozen=True)
class Candidate:
    """A retrieved slide. `locations` lists it and its duplicates, the most likely first."""

    locations: tuple[Location, ...]
    confidence: float  # in [0, 1]
    corners: np.ndarray  # (4, 2): the slide's corners in photo pixels
    evidence: MatchEvidence | None = None  # `auto` only, as is the next
    distortion: np.ndarray | None = None  # (rows, columns, 2) shifts within `corners`, in slide fractions


@dataclass(frozen=True)
class Answer:
    """The ranked candidates for one photo, and the rejection threshold that applies to them."""

    candidates: tuple[Candidate, ...]  # best first
    threshold: float
    screens: tuple[np.ndarray, ...]  # (4, 2) corners of each detected screen; the match's is first
    search_space: float = 1.0  # the fraction of the slides that were compared
    trace: PaperTrace | None = None  # `paper` only

    @property
    def confidence(self) -> float:
        return self.candidates[0].confidence if self.candidates else 0.0

    @property
    def match(self) -> Candidate | None:
        """The best candidate, or None ("no match") if its confidence is below `threshold`."""
        return self.candidates[0] if self.candidates and self.confidence >= self.threshold else None
