import cv2
import numpy as np
import pytest

from paarvai.slides.extraction.assembly import extract_slides
from paarvai.slides.extraction.stills import compute_median
from tests.slides.recordings import Talk, create_hall_recording, create_screen_recording, sample_recording

LINES = ("Rivers carry silt", "Deltas grow slowly", "Tides move the sand", "Mangroves hold it")


def render_page(title, lines):
    page = np.full((600, 800, 3), 250, np.uint8)
    for index, text in enumerate((title, *lines)):
        cv2.putText(page, text, (60, 80 + 70 * index), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (20, 20, 60), 2)
    return page


# Pages 1 and 2 are the steps of a build.
PAGES = [
    render_page("Introduction", LINES[::-1]),
    render_page("Coasts", LINES[:1]),
    render_page("Coasts", LINES[:3]),
    render_page("Summary", LINES[2:]),
]


def create_talk(seed):
    talk = Talk(PAGES, seed)
    talk.order, talk.starts, talk.duration = [0, 1, 2, 3, 1, 0], np.arange(7) * 5.0, 30.0
    return talk


@pytest.mark.parametrize("count", [1, 2, 5, 8])
def test_compute_median_matches_sorting(count):
    images = np.random.default_rng(count).integers(0, 256, (count, 6, 7, 3), np.uint8)
    assert np.array_equal(compute_median(list(images)), np.sort(images, axis=0)[count // 2])


@pytest.mark.parametrize("seed", [0, 1], ids=["cuts", "fades and webcam"])
def test_screen_recording_gives_last_build_steps_once_without_bars(seed):
    talk = create_talk(seed)
    slides = list(extract_slides(sample_recording(create_screen_recording(talk), talk.duration)))
    assert [talk.get_page_index(slide.complete_seconds) for slide in slides] == [0, 2, 3]
    assert [slide.first_seconds for slide in slides] == pytest.approx([0, 5, 15], abs=1.1)
    assert np.divide(*slides[0].image.shape[1::-1]) == pytest.approx(4 / 3, abs=0.01)


def test_hall_recording_is_rectified_and_presenter_is_removed():
    talk = create_talk(2)
    slides = list(extract_slides(sample_recording(create_hall_recording(talk), talk.duration)))
    assert [talk.get_page_index(slide.complete_seconds) for slide in slides] == [0, 2, 3]
    actual, expected = (
        cv2.resize(image, (80, 60), interpolation=cv2.INTER_AREA)[3:-3, 3:-3, 1].ravel()
        for image in (slides[0].image, PAGES[0])
    )
    assert np.corrcoef(actual, expected)[0, 1] > 0.8


def test_blank_recording_gives_no_slides():
    assert not list(extract_slides(sample_recording(lambda _: np.zeros((90, 160, 3), np.uint8), 4)))
