"""Keyframe selection: a frame is identified once a change on the screen has settled."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from paarvai.imaging.quads import make_rectangle
from paarvai.imaging.resize import fit_image, get_size
from paarvai.imaging.video import Frame
from paarvai.slides.answer import Answer
from paarvai.slides.repository import Location
from paarvai.slides.video.change_detection import (
    MIN_CHANGED_FRACTION,
    compute_changed_fraction,
    extract_change_view,
)
from paarvai.slides.video.tracker import SlideTracker

MAX_FRAME_SIDE = 1920
SETTLE_TIMEOUT_SECONDS = 2.0  # a change that goes on for this long is identified anyway
MAX_PEAK_AGE_SECONDS = 1.0
MIN_KEYFRAME_INTERVAL_SECONDS = 0.5
SETTLED_CHANGE_RATIO = 1 / 8  # of the peak change
RECHECK_INTERVAL_SECONDS = 20.0  # an apparently unchanged screen is identified again this often
# A token bucket limits failed full-frame searches, which any motion triggers while no slide is shown.
SECONDS_PER_SEARCH_TOKEN, MAX_SEARCH_TOKENS = 10.0, 30.0


@dataclass(frozen=True)
class Observation:
    """The candidate slides of one keyframe, which stands for `start` to `end` in seconds."""

    start: float
    end: float
    confidences: dict[Location, float]


def observe_keyframes(frames: Iterable[Frame], tracker: SlideTracker) -> Iterator[Observation]:
    """Yield contiguous observations of `frames`, holding two frames in memory at a time."""
    selector, start, end = _KeyframeSelector(tracker), 0.0, 0.0
    confidences = None
    for frame, is_last in _flag_last(frames):
        end = frame.end
        if result := selector.process_frame(frame, is_last):
            if confidences is not None or result[0] > 0:  # the stream may start after the recording does
                yield Observation(start, result[0], confidences or {})
            start, confidences = result[0], _get_confidences(result[1])
    if confidences is not None:
        yield Observation(start, end, confidences)


class _KeyframeSelector:
    """Monitors the screen while it shows a slide, and otherwise the whole frame."""

    def __init__(self, tracker: SlideTracker) -> None:
        self.tracker, self.search_tokens = tracker, MAX_SEARCH_TOKENS
        self.corners: np.ndarray | None = None
        self.keyframe_view = self.previous_view = np.empty(0)
        self.keyframe_time = 0.0
        self.pending_since: float | None = None  # when the change that awaits identification began
        self.peak_change = (0.0, 0.0)  # the largest frame-to-frame change since the keyframe, and its time

    def process_frame(self, frame: Frame, is_last: bool) -> tuple[float, Answer] | None:
        """For a keyframe, return the time at which its content appeared and its answer; else None."""
        now = frame.start
        refill = (frame.end - now) / SECONDS_PER_SEARCH_TOKEN
        self.search_tokens = min(self.search_tokens + refill, MAX_SEARCH_TOKENS)
        if self.corners is not None and not self._is_due(
            extract_change_view(frame, self.corners), frame, is_last
        ):
            return None
        pixels = fit_image(frame.to_rgb(), MAX_FRAME_SIDE)
        answer = self.tracker.track(pixels)
        if answer is None and self.search_tokens < 1 and not is_last:
            self.pending_since = now
            return None
        if answer is None:
            answer = self.tracker.detect(pixels)
            self.search_tokens -= answer.match is None
        start = self.peak_change[1] if self.peak_change[0] else now
        size = get_size(frame.decoded)
        self.corners = make_rectangle(0, 0, *size)
        if answer.match:
            self.corners = answer.match.corners * size / get_size(pixels)
            if self.tracker.is_mirrored:
                self.corners[:, 0] = size[0] - self.corners[:, 0]
        self.keyframe_view = self.previous_view = extract_change_view(frame, self.corners)
        self.keyframe_time, self.pending_since, self.peak_change = now, None, (0.0, 0.0)
        return start, answer

    def _is_due(self, view: np.ndarray, frame: Frame, is_last: bool) -> bool:
        now, previous_view, self.previous_view = frame.start, self.previous_view, view
        if compute_changed_fraction(view, self.keyframe_view) < MIN_CHANGED_FRACTION:
            self.pending_since, self.peak_change = None, (0.0, 0.0)
            return now - self.keyframe_time >= RECHECK_INTERVAL_SECONDS
        change = compute_changed_fraction(view, previous_view)
        self.peak_change = max(self.peak_change, (change, now))
        self.pending_since = now if self.pending_since is None else self.pending_since
        is_long_frame = frame.end - now > MIN_KEYFRAME_INTERVAL_SECONDS
        if is_last or is_long_frame or now - self.pending_since >= SETTLE_TIMEOUT_SECONDS:
            return True
        # A change is identified as soon as it settles. Continuous motion is an arm or a pointer, and waits.
        has_settled = (
            change < max(MIN_CHANGED_FRACTION, self.peak_change[0] * SETTLED_CHANGE_RATIO)
            and now - self.peak_change[1] < MAX_PEAK_AGE_SECONDS
        )
        return has_settled and now - self.keyframe_time >= MIN_KEYFRAME_INTERVAL_SECONDS


def _get_confidences(answer: Answer) -> dict[Location, float]:
    return {
        location: candidate.confidence
        for candidate in answer.candidates[::-1]
        for location in candidate.locations
    }


def _flag_last(frames: Iterable[Frame]) -> Iterator[tuple[Frame, bool]]:
    previous = None
    for frame in frames:
        if previous:
            yield previous, False
        previous = frame
    if previous:
        yield previous, True
