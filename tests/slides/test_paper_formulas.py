import numpy as np
import pytest

from paarvai.imaging.decode import decode
from paarvai.imaging.resize import resize_image
from paarvai.slides import PaperParameters
from paarvai.slides.paper import color
from paarvai.slides.paper.color_filter import compute_color_distances, compute_ellipse_distances
from paarvai.slides.paper.layout import LAYOUT_SIZE, extract_layout
from paarvai.slides.paper.nodes import LayoutTable
from paarvai.slides.parameters import NODES
from paarvai.slides.scoring import Outcome, compute_reliability, compute_scores
from paarvai.synth.captures import apply_color_cast
from paarvai.synth.slide_pdf import SlidePage, write_pdf

DEFAULTS = PaperParameters()


def make_stripes(*colors):
    return np.array([colors], np.uint8).repeat(60, axis=0).repeat(40, axis=1)


def compute_distance(first, second, **changes):
    records = (color.compute_color_signature(image, DEFAULTS) for image in (first, second))
    return compute_color_distances(*records, DEFAULTS.replace(**changes))[0]


def test_rg_histogram_matches_equation_1():
    # With two bits the pixels are (3,0,0), (1,1,0), (1,1,1) and black, and M is 3.
    pixels = np.array([[(255, 0, 0), (64, 127, 63), (100, 100, 100), (0, 0, 0)]], np.uint8)
    expected = np.zeros((4, 4))
    expected[3, 0], expected[1, 1] = 0.25, 0.75
    assert np.array_equal(color.compute_rg_histogram(pixels, 2), expected)


def test_kernel_density_is_sum_of_radial_epanechnikov_kernels():
    samples, bandwidth = [(10, 12), (10, 12), (13, 11)], 3.5
    histogram = np.zeros((32, 32), np.float32)
    np.add.at(histogram, tuple(np.transpose(samples)), 1 / 3)
    r, g = np.mgrid[:32, :32]
    expected = sum(np.maximum(1 - ((r - a) ** 2 + (g - b) ** 2) / bandwidth**2, 0) for a, b in samples)
    density = color.estimate_kernel_density(histogram, bandwidth / 31)
    assert np.allclose(density, expected / expected.sum(), atol=1e-6)


@pytest.mark.parametrize(("other", "angle"), [((8, 2), 0), ((8, 8), np.pi / 4), ((2, 8), np.pi / 2)])
def test_equivalent_ellipse_of_two_points(other, angle):
    density = np.zeros((11, 11), np.float32)
    density[2, 2] = density[other] = 0.5
    ellipse = color.fit_equivalent_ellipse(density)
    means, sigmas = (np.add(other, 2) / 2 + 0.5) / 10, np.sqrt(np.subtract(other, 2) ** 2 / 4 + 1 / 12) / 10
    assert np.allclose(ellipse[:5], [*means, *sigmas, angle])
    assert ellipse.density == (0 if other == (8, 8) else 1)  # diagonal points lie beyond the major axis


def test_ellipse_distance_wraps_angle():
    first, wrapped, orthogonal = (
        np.float32([0.3, 0.3, 0.01, 0.05, angle, 0.8]) for angle in (1.55, -1.55, 0)
    )
    assert compute_ellipse_distances(first, wrapped) < 0.05
    assert compute_ellipse_distances(first, orthogonal) > 0.5


def test_ellipse_filter_tolerates_color_cast_unlike_histogram():
    slide = make_stripes((230, 230, 230), (230, 230, 230), (40, 90, 200))
    photo = apply_color_cast(slide, 0.4)
    assert compute_distance(photo, slide) < DEFAULTS.colour_threshold
    assert compute_distance(photo, slide, colour_filter="histogram") > DEFAULTS.colour_threshold
    assert compute_distance(slide, slide, colour_filter="histogram") == pytest.approx(0, abs=1e-3)


def test_each_color_has_peak_with_its_mass():
    record = color.compute_color_signature(make_stripes(*[(200, 200, 200)] * 3, (200, 20, 20)), DEFAULTS)
    assert np.allclose(record["peaks"][0][:, [0, 6]], [(1 / 3, 0.75), (200 / 240, 0.25), (0, 0)], atol=0.01)


def test_only_spatial_spread_detects_mirrored_colors():
    slide = make_stripes((200, 20, 20), (200, 200, 200))
    assert compute_distance(slide, slide[:, ::-1]) < 0.01
    assert compute_distance(slide, slide[:, ::-1], peaks=True) < 0.01
    assert compute_distance(slide, slide[:, ::-1], spread=True) > DEFAULTS.colour_threshold


def test_extract_layout_finds_all_eight_kinds():
    page, black, white, blue = SlidePage(*LAYOUT_SIZE), (0, 0, 0), (255, 255, 255), (0, 60, 140)
    page.draw_rectangle(0, 0, 560, 64, blue)
    page.draw_text(100, 42, "A title on a bar", 24, white)
    page.draw_rectangle(0, 110, 56, 448, blue)
    page.draw_text(36, 360, "side banner", 22, white, vertical=True)
    page.draw_line([(104, 124)] * 2, 9, black)
    page.draw_text(122, 130, "three plain words", 22, black)
    page.draw_rectangle(100, 160, 400, 163, black)
    page.draw_rectangle(500, 150, 503, 370, black)
    page.draw_text(460, 340, "numbers", 22, black, vertical=True)
    page.draw_rectangle(150, 220, 330, 370, (200, 60, 60))
    layout = extract_layout(resize_image(decode(write_pdf([page]), 0, 1120), LAYOUT_SIZE))
    features = {NODES[int(row[0])]: row[1:] for row in layout}
    assert set(features) == set(NODES)
    assert np.allclose(features["image"][:4], (220, 150, 150, 180), atol=12)
    assert np.allclose(features["rule"][:4], (160, 100, 3, 300), atol=3)
    assert features["bar"][4] == 5


def test_layout_table_matches_each_element_once_within_tv():
    def make_layout(*elements):
        return np.float32([(kind, y, 50, 10, 200, 3, 0.4) for kind, y in elements]).reshape(-1, 7)

    table = LayoutTable([make_layout((0, 100), (0, 200), (0, 300), (0, 400), (1, 100)), make_layout()])
    counts = table.match(make_layout((0, 103), (0, 105), (0, 225), (1, 110)), np.arange(2), 20)
    assert counts.matched[:, :2].tolist() == [[1, 1], [0, 0]]
    parameters = DEFAULTS.replace(**{**dict.fromkeys(NODES, 0.0), "text": 0.6, "image": 0.2})
    published = counts.compute_scores(parameters.replace(two_sided=False))
    assert np.allclose(published, [(0.6 / 4 + 0.2) / 0.8, 0], atol=1e-3)
    assert np.allclose(counts.compute_scores(parameters), [0.8 / (0.6 * 3.5 + 0.2), 0], atol=1e-3)


def test_compute_scores_matches_definitions():
    with_slide = [Outcome(True, 1, 0.9), Outcome(True, 2, 0.9), Outcome(True, 1, 0.1), Outcome(True, 1, 0.5)]
    scores = compute_scores([*with_slide, Outcome(False, 0, 0.1), Outcome(False, 0, 0.8)], 0.5)
    rates = scores.identification, scores.rejection, scores.correct_refusals, scores.wrong
    assert rates == (2 / 4, 1 / 4, 1 / 2, 2 / 6)
    assert scores.top_k[:2] == [0.75, 1]
    assert compute_scores([], 0.5).identification is None


def test_compute_reliability_bins_confidence_and_accuracy():
    outcomes = [Outcome(True, 1, 1.0), Outcome(True, 2, 0.95), Outcome(True, 1, 0.7), Outcome(False, 0, 0.0)]
    assert compute_reliability(outcomes) == [
        (0, 0.05, 1, 0, 0),
        (0.6, 0.8, 1, 0.7, 1),
        (0.95, 1, 2, 0.975, 0.5),
    ]
