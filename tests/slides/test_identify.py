import io

import numpy as np
import pytest

from paarvai import slides
from paarvai.core.errors import InsufficientLabelsError, InvalidInputError
from paarvai.imaging.decode import decode
from paarvai.imaging.quads import UNIT_SQUARE, compute_corner_displacement, make_rectangle
from paarvai.imaging.resize import resize_image
from paarvai.slides import Deck, Location, PaperParameters, Repository
from paarvai.slides.auto.registration import CELL_SIZE, correlate_cells
from paarvai.slides.paper.parameter_sweep import ParameterSweep
from paarvai.slides.repository import deduplicate_names, read_signatures, write_signatures
from paarvai.slides.signature import compute_signature
from paarvai.synth.captures import CONDITIONS, CaptureConditions, simulate_capture
from tests.slide_samples import get_photo, get_repository, get_slide


def identify_pages(photo, method="auto", **options):
    match = slides.identify(photo, get_repository(), method, **options).match
    return match and [(location.deck, location.page) for location in match.locations]


@pytest.mark.parametrize("method", ["auto", "paper"])
@pytest.mark.parametrize("page", [3, 4, 5, 6, 7])
def test_identify_distinguishes_builds_and_slides_of_one_template(method, page):
    assert identify_pages(get_photo(0, page), method) == [("rivers.pdf", page)]


@pytest.mark.parametrize("degradation", ["portrait", "partial", "presenter"])
@pytest.mark.parametrize(("seed", "name"), [(0, "rivers.pdf"), (1, "sky.pdf")])
def test_auto_identifies_degraded_capture(degradation, seed, name):
    probabilities = {"portrait": 0, "partial": 0, "presenter": 0, degradation: 1}
    conditions = CaptureConditions("", (800, 600), (500, 600), 30, (1, 1), **probabilities)
    assert identify_pages(simulate_capture(get_slide(seed, 7), 5, conditions).photo) == [(name, 7)]


def test_auto_identifies_rotated_photo():
    assert identify_pages(np.ascontiguousarray(np.rot90(decode(get_photo(0, 7))))) == [("rivers.pdf", 7)]


def test_find_screens_detects_two_screens():
    room = np.full((480, 900, 3), 40, np.uint8)
    room[60:300, 50:370] = room[70:310, 500:820] = resize_image(get_slide(0, 7), (320, 240))
    proposals = slides.find_screens(room)
    for expected in (make_rectangle(50, 60, 370, 300), make_rectangle(500, 70, 820, 310)):
        assert min(compute_corner_displacement(expected, proposal) for proposal in proposals) < 0.03
    assert identify_pages(room) == [("rivers.pdf", 7)]
    assert len(slides.identify(room, get_repository()).screens) == 2


def test_duplicate_slides_form_one_candidate_with_all_locations():
    match = slides.identify(get_photo(0, 2), get_repository()).match
    assert [(location.page, location.label) for location in match.locations] == [
        (2, "outline"),
        (9, "outline"),
    ]


def test_auto_rejects_unindexed_slide_noise_and_tiny_images():
    noise = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    same_template = get_photo(4, 7)
    for photo in (same_template, noise, np.zeros((300, 400, 3), np.uint8), noise[:1, :1], noise[:20]):
        assert identify_pages(photo) is None


def test_identify_takes_and_returns_corners_in_full_size_pixels():
    capture = simulate_capture(get_slide(0, 6), 1, CONDITIONS["camcorder"])
    large, corners = resize_image(capture.photo, (2880, 2304)), 4 * capture.corners
    assert compute_corner_displacement(corners, slides.identify(large, get_repository()).match.corners) < 0.02
    assert identify_pages(large, "paper", corners=corners[::-1]) == [("rivers.pdf", 6)]
    assert identify_pages(large, corners=make_rectangle(0, 0, 100, 100)) is None


def test_identify_rejects_invalid_arguments():
    with pytest.raises(InsufficientLabelsError):
        slides.identify(get_photo(0, 3), Repository([]))
    with pytest.raises(InvalidInputError, match="'best'"):
        identify_pages(get_photo(0, 3), "best")
    with pytest.raises(InvalidInputError, match="float64"):
        identify_pages(np.zeros((50, 50)))
    with pytest.raises(InvalidInputError, match="corners"):
        identify_pages(get_photo(0, 3), corners=UNIT_SQUARE * 0)


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_repository_of_one_blank_slide_matches_nothing(method):
    repository = Repository([Deck("blank", [compute_signature(np.full((30, 40, 3), 255, np.uint8))])])
    assert slides.identify(get_photo(0, 3), repository, method).match is None


def test_parameter_sweep_agrees_with_identify():
    repository, photo = get_repository(), get_photo(0, 6)
    corners = simulate_capture(get_slide(0, 6), 6, CONDITIONS["camcorder"]).corners
    trace = slides.identify(photo, repository, "paper", corners).trace
    truth = {repository.slide_indices[Location("rivers.pdf", 6)]}
    sweep = ParameterSweep(repository, [[(trace.color, trace.layout)]], [truth])
    for changes in ({}, {"colour_threshold": 0.02}, {"element_threshold": 6.0, "peaks": True}):
        parameters = PaperParameters(**changes)
        expected, [outcome] = (
            slides.identify(photo, repository, parameters, corners),
            sweep.compute_outcomes(parameters),
        )
        assert (outcome.confidence, outcome.search_space) == pytest.approx(
            (expected.confidence, expected.search_space)
        )


def test_correlate_cells_equals_sum_of_products():
    rng = np.random.default_rng(0)
    slide = rng.random((CELL_SIZE, 2 * CELL_SIZE), np.float32)
    window = rng.random((CELL_SIZE + 2, 2 * CELL_SIZE + 2), np.float32)
    expected = (slide[:, CELL_SIZE:] * window[2:, CELL_SIZE + 1 : -1]).sum()
    assert correlate_cells(slide, window, CELL_SIZE)[1, 2, 1] == pytest.approx(expected, rel=1e-4)


def test_signatures_round_trip_within_size_limit():
    signatures, file = get_repository().signatures, io.BytesIO()
    write_signatures(signatures, file)
    assert file.tell() < 40_000 * len(signatures)
    file.seek(0)
    for expected, actual in zip(signatures, read_signatures(file), strict=True):
        assert all(np.array_equal(value, getattr(actual, name)) for name, value in vars(expected).items())


def test_deduplicate_names_avoids_existing_names():
    assert deduplicate_names(["a.pdf", "a.pdf", "a (2).pdf"]) == ["a.pdf", "a (3).pdf", "a (2).pdf"]


def test_simulate_capture_is_deterministic():
    first, repeated, other = (simulate_capture(get_slide(0, 1), seed).photo for seed in (1, 1, 2))
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)
