import numpy as np
import pytest

from paarvai import slides
from paarvai.formats.slide_chapters import format_webvtt
from paarvai.imaging.decode import decode
from paarvai.imaging.video import Frame
from paarvai.slides import AutoParameters, Location
from paarvai.slides.video.keyframes import Observation, observe_keyframes
from paarvai.slides.video.tracker import SlideTracker
from paarvai.slides.video.viterbi import build_spans
from paarvai.synth.lectures import write_lecture
from tests.slide_samples import get_deck, get_photo, get_repository


class CountingTracker(SlideTracker):
    def __init__(self):
        super().__init__(get_repository(), AutoParameters())
        self.search_count = 0

    def detect(self, frame):
        self.search_count += 1
        return super().detect(frame)


def list_pages(spans):
    return [(span.start, span.location and span.location.page) for span in spans]


def decode_steps(*steps):
    """Return the start and page of each span. Each step is a duration and the confidences by page."""
    starts = np.cumsum([0, *(seconds for seconds, _ in steps)]).tolist()
    confidences = ({Location("talk", page): value for page, value in step.items()} for _, step in steps)
    return list_pages(build_spans(list(map(Observation, starts, starts[1:], confidences, strict=False)), 0.3))


def track_images(images, times=None):
    """Return the start and page of each span, and the number of full-frame searches."""
    times, tracker = times or [0.25 * index for index in range(len(images) + 1)], CountingTracker()
    frames = map(Frame, times, times[1:], (image[..., ::-1].copy() for image in images), strict=False)
    return list_pages(build_spans(list(observe_keyframes(frames, tracker)), 0.3)), tracker.search_count


def test_timeline_handles_builds_dark_screen_and_duplicate(tmp_path):
    schedule = [(1, 2), (2, 2), (3, 1), (4, 1), (5, 2), (None, 2), (8, 2), (9, 1)]
    write_lecture(tmp_path / "talk.mp4", get_deck(0), schedule, rate=4)
    spans = slides.timeline(tmp_path / "talk.mp4", get_repository())
    assert list_pages(spans) == [(0, 1), (2, 2), (4, 3), (5, 4), (6, 5), (8, None), (10, 8), (12, 9)]
    assert spans[-1].end == pytest.approx(13)


def test_tracker_searches_again_only_when_screen_moves():
    first, moved = decode(get_photo(0, 6)), decode(get_photo(0, 7))
    brighter = np.minimum(first * 1.05, 255).astype(np.uint8)
    assert track_images([first] * 4 + [brighter] * 100) == ([(0, 6)], 1)
    assert track_images([first] * 4 + [moved] * 4 + [first]) == ([(0, 6), (1, 7), (2, 6)], 3)


def test_moving_occluder_does_not_split_span():
    still = decode(get_photo(0, 7))
    occluded = [still.copy() for _ in range(12)]
    for step, image in enumerate(occluded):
        image[150:, 50 * step : 50 * step + 160] = 30
    assert track_images([still] * 4 + occluded + [still] * 4)[0] == [(0, 7)]


def test_long_frames_are_keyframes():
    images = [decode(get_photo(0, page)) for page in (5, 6, 7, 8)]
    pages, _ = track_images(images, [0, 0.04, 30, 30.04, 60])
    assert pages == [(0, 5), (0.04, 6), (pytest.approx(30, abs=0.05), 8)]


def test_slide_order_resolves_only_uncertain_observations():
    assert decode_steps((5, {3: 0.9}), (5, {4: 0.45, 20: 0.55}), (5, {5: 0.9}))[1] == (5, 4)
    assert decode_steps((5, {3: 0.9}), (5, {4: 0.01, 20: 0.99}), (5, {5: 0.9}))[1] == (5, 20)
    assert decode_steps((5, {3: 0.9}), (5, {4: 0.1}), (5, {5: 0.9}))[1] == (5, 4)
    assert decode_steps((5, {3: 0.9}), (5, {20: 0.1}), (5, {5: 0.9}))[1] == (5, None)


def test_only_short_gaps_are_filled():
    assert decode_steps((5, {3: 0.9}), (3, {}), (5, {3: 0.9})) == [(0, 3)]
    assert decode_steps((5, {3: 0.9}), (9, {}), (5, {3: 0.9})) == [(0, 3), (5, None), (14, 3)]
    assert decode_steps((5, {})) == [(0, None)]


def test_format_webvtt_escapes_titles():
    assert format_webvtt([(59.9996, 3725.5, "a --> <b>\n\n& c")]) == (
        "WEBVTT\n\n1\n00:01:00.000 --> 01:02:05.500\na --&gt; &lt;b&gt; &amp; c\n"
    )
