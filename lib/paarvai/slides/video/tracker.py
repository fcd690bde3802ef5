"""Frame-to-frame identification. The screen rarely moves, so its last pose is tried before a full search."""

import cv2
import numpy as np

from paarvai.slides.answer import Answer
from paarvai.slides.auto.identify import build_answer, expand_best_match, search_photo
from paarvai.slides.auto.search import SlideMatch, SlideSearch
from paarvai.slides.parameters import AutoParameters
from paarvai.slides.repository import Repository

MIN_TRACKING_SCORE = 0.55  # a match at the known pose with this score needs no full search
REGISTRATION_REUSE_SCORE = 0.75  # below this, the slide is registered again
ORIENTATION_SLIDE_COUNT = 3  # fewer matched slides may be symmetrical, and match either way


class SlideTracker:
    def __init__(self, repository: Repository, parameters: AutoParameters) -> None:
        self.repository, self.parameters = repository, parameters
        self.last_match: SlideMatch | None = None
        self.is_mirrored = False  # if True, frames are flipped, and the corners of an answer are too
        self._matched_slides: set[int] = set()

    def track(self, frame: np.ndarray) -> Answer | None:
        """Identify the slide at the last match's pose in an RGB `frame`. Return None if tracking is lost."""
        if self.last_match is None:
            return None
        frame = cv2.flip(frame, 1) if self.is_mirrored else frame
        search = SlideSearch(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), self.repository)
        view, last = search.reuse_registration(self.last_match.view), self.last_match.slide_index
        deck = self.repository.get_deck_range(last)
        expected = [self.repository.exact_duplicates[index][0] for index in (last, last + 1) if index in deck]
        for slide_index in dict.fromkeys([*expected, *search.find_similar_slides(view, 2)]):
            search.verify_slide(slide_index, view)
        if search.best_score < REGISTRATION_REUSE_SCORE:
            search.register_slide(search.rank_slides()[0].slide_index, view.corners)
        expand_best_match(search, set())
        if search.best_score < MIN_TRACKING_SCORE:
            return None
        return self._build_answer(frame, search, [view.corners])

    def detect(self, frame: np.ndarray) -> Answer:
        """Search the whole RGB `frame`. Until the orientation is certain, also search its mirror image."""
        answer = self._search_frame(frame)
        if not answer.match and len(self._matched_slides) < ORIENTATION_SLIDE_COUNT:
            self.is_mirrored = not self.is_mirrored
            if (flipped_answer := self._search_frame(frame)).match:
                return flipped_answer
            self.is_mirrored = not self.is_mirrored
        return answer

    def _search_frame(self, frame: np.ndarray) -> Answer:
        frame = cv2.flip(frame, 1) if self.is_mirrored else frame
        known_screens = [self.last_match.view.corners] if self.last_match else []
        return self._build_answer(frame, *search_photo(frame, self.repository, known_screens=known_screens))

    def _build_answer(self, frame: np.ndarray, search: SlideSearch, screens: list[np.ndarray]) -> Answer:
        answer = build_answer(frame, search, screens, self.parameters)
        if answer.match and (match := search.best_match):
            self.last_match = match
            self._matched_slides.add(match.slide_index)
        return answer
