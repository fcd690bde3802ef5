import numpy as np
import pytest

from paarvai import textfind
from paarvai.textfind import MEASURES, PaperParameters, measures, paper
from paarvai.textfind.discs import STRIP_WIDTH, build_disc_mask
from paarvai.textfind.pixel_inspection import inspect_pixel
from tests.textfind.reference_measures import compute_reference_measures


def draw_dot(level=100):
    gray = np.zeros((7, 7), np.uint8)
    gray[3, 3] = level
    return gray


def draw_step():
    return np.tile(np.repeat(np.uint8([0, 10]), 4), (8, 1))


def test_disc_areas_match_the_paper():
    assert (build_disc_mask(3).sum(), build_disc_mask(6).sum()) == (29, 113)


def test_variance_by_hand():
    # Five pixels: 100, 0, 0, 0, 0. Their mean is 20.
    variance = measures.compute_gray_variance(draw_dot(), 1)
    assert (variance[3, 3], variance[3, 4], variance[2, 2]) == (80**2 + 4 * 20**2, 8000, 0)


def test_edge_density_by_hand():
    # Sobel gives 4 × 10 in the two columns beside the step.
    density = measures.compute_edge_density(measures.compute_sobel_edges(draw_step()), 1)
    assert density[4].tolist() == [0, 0, 40, 160, 160, 40, 0, 0]


def test_histogram_change_by_hand():
    # The four diagonal neighbours' discs lose the dot: one bin falls by 1, and another rises by 1.
    assert measures.compute_histogram_change(draw_dot(), 1)[3, 3] == 4 * 2


def test_asymmetry_and_concentration_by_hand():
    histograms = np.float32([[3, 1, 1, 1], [2, 0, 2, 0], [0, 0, 0, 0]]).T.copy()
    assert measures.compute_edge_asymmetry(histograms) == pytest.approx([2**2 / 6, 0, 0])
    assert measures.compute_edge_concentration(histograms) == pytest.approx([1.5**2 + 3 * 0.5**2, 4, 0])


def test_gradient_direction_is_dark_to_light():
    rotations = [draw_step(), draw_step().T, draw_step()[:, ::-1], draw_step().T[::-1]]
    assert [
        measures.compute_sobel_edges(gray.copy()).compute_direction_bins(16)[4, 4] for gray in rotations
    ] == [
        0,
        4,
        8,
        12,
    ]


@pytest.mark.parametrize(
    ("shape", "radii", "bins", "directions"),
    [
        ((40, 50), (3, 6, 3, 16, 16), 16, 16),
        ((9, 2 * STRIP_WIDTH + 1), (1, 2, 2, 5, 3), 256, 32),
        ((30, 20), (16, 32, 16, 24, 1), 4, 4),
        ((1, 1), (3, 6, 3, 4, 4), 16, 8),
        ((2, 17), (3, 6, 3, 4, 4), 16, 8),
    ],
)
@pytest.mark.parametrize("levels", [range(256), (0, 255)])
def test_measures_equal_the_reference_formulas(shape, radii, bins, directions, levels):
    gray = np.random.default_rng(0).choice(levels, shape).astype(np.uint8)
    radii_by_name = {measure.radius: radius for measure, radius in zip(MEASURES, radii, strict=True)}
    fast = paper.compute_five_measures(
        gray, PaperParameters(grey_bins=bins, directions=directions, **radii_by_name)
    )
    for actual, expected in zip(fast, compute_reference_measures(gray, radii, bins, directions), strict=True):
        np.testing.assert_allclose(actual, expected, atol=2e-6 * expected.max())


def test_histogram_change_does_not_overflow_at_max_radius():
    gray = np.triu(np.full((40, 40), 255, np.uint8))
    np.testing.assert_array_equal(
        measures.compute_histogram_change(gray, 16, 4),
        compute_reference_measures(gray, (1, 1, 16, 1, 1), 4, 4)[2],
    )


def test_constant_image_has_zero_measures_and_no_text():
    stages = textfind.load_pretrained("paper").stages(np.full((60, 80), 173, np.uint8))
    assert not stages.raw.any()
    assert not stages.normalised.any()
    assert not stages.detection.mask().any()


def test_reusing_previous_stages_gives_the_same_result(get_example):
    model, image = textfind.load_pretrained("paper"), get_example(0).image
    tuned = model.with_parameters(model.parameters.replace(density_radius=9))
    for previous in (model.stages(image), model.stages(get_example(1).image)):
        np.testing.assert_array_equal(tuned.stages(image, previous).smoothed, tuned.stages(image).smoothed)


def test_pixel_histogram_reproduces_the_measure_maps(get_example):
    pixel = inspect_pixel(textfind.load_pretrained("paper").stages(get_example(1).image), 140.7, 120.2)
    assert (pixel.x, pixel.y, pixel.gray_histogram.sum()) == (140, 120, 29)
    asymmetry = (
        (pixel.asymmetry_histogram[:8] - pixel.asymmetry_histogram[8:]) ** 2
    ).sum() / pixel.asymmetry_histogram.sum()
    assert pixel.raw[3:] == pytest.approx((asymmetry, 16 * pixel.asymmetry_histogram.var()), rel=1e-4)


def test_thresholds_are_joined_by_and():
    parameters = PaperParameters(variance_low=0.0, variance_high=2.0, density_low=0.0, asymmetry_high=1.0)
    pixels = np.float32([[1, 1, 0, 0, 0], [3, 1, 0, 0, 0], [1, -1, 0, 0, 0], [1, 1, 0, 2, 0]]).T
    assert paper.apply_thresholds(pixels, parameters).all(axis=0).tolist() == [True, False, False, False]
