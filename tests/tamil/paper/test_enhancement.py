import numpy as np
import pytest

from paarvai.tamil.paper import enhancement
from paarvai.tamil.paper.parameters import PaperParameters
from paarvai.tamil.paper.stages import compute_stages
from tests.glyph_images import generate_page


def test_unlimited_equalization_equals_cumulative_histogram():
    levels = np.kron([[0, 10], [20, 20]], np.ones((3, 3))).astype(np.uint8)
    assert enhancement.build_equalization_table(levels, None)[[0, 10, 20]].tolist() == [0, 85, 255]


@pytest.mark.parametrize("limit", [1, 2, 5])
def test_equalization_gain_is_limited(limit):
    table = enhancement.build_equalization_table(
        np.random.default_rng(0).integers(5, 12, (60, 60), np.uint8), limit
    )
    assert (table[0], table[255]) == (0, 255)
    assert np.diff(table.astype(int)).max() == pytest.approx(limit, abs=1)


def test_literal_equalization_turns_background_into_foreground():
    scan = generate_page(noise=6)
    limited, literal = (
        compute_stages(scan, PaperParameters(literal_equalisation=on)) for on in (False, True)
    )
    assert np.mean(limited.soft_foreground > 127) < 0.1 < 0.3 < np.mean(literal.soft_foreground > 127)


def test_gabor_kernel_follows_its_formula():
    kernel = enhancement.build_gabor_kernel(wavelength=4, theta=0, psi=0, sigma=2, gamma=0.5)
    middle = len(kernel) // 2
    assert kernel[middle, middle : middle + 3] == pytest.approx([1, 0, -np.exp(-0.5)], abs=1e-6)
    assert kernel[middle + 4, middle] == pytest.approx(np.exp(-0.5))
    assert enhancement.build_gabor_kernel(4, np.pi / 2, 0, 2, 0.5) == pytest.approx(kernel.T, abs=1e-6)


def test_gabor_filter_bridges_gap_along_stroke():
    stroke = np.zeros((31, 31), np.uint8)
    stroke[:, 14:17] = 255
    stroke[15] = 0
    parallel, perpendicular = (
        enhancement.build_gabor_kernel(6, theta, 0, 2, 0.5) for theta in (0, np.pi / 2)
    )
    assert enhancement.compute_gabor_response(stroke, [parallel])[15, 15] > 200
    assert enhancement.compute_gabor_response(stroke, [perpendicular])[15, 15] < 60


def test_bernsen_threshold_keeps_faint_foreground_that_otsu_loses():
    darkness = np.zeros((20, 80), np.uint8)
    darkness[4:16, 4:16], darkness[8:12, 60:64] = 250, 70
    otsu_threshold = np.full_like(darkness, enhancement.compute_otsu_threshold(darkness))
    bernsen_threshold = enhancement.compute_bernsen_threshold(darkness, 9, floor=20)
    assert enhancement.apply_soft_threshold(darkness, otsu_threshold)[10, 62] <= 127
    assert np.array_equal(enhancement.apply_soft_threshold(darkness, bernsen_threshold) > 127, darkness > 0)


def test_region_of_interest_includes_dots_and_excludes_specks_and_rules():
    bitmap = np.zeros((100, 100), bool)
    bitmap[20:30, 10] = bitmap[29, 10:20] = bitmap[16, 14] = True
    bitmap[60, 80] = bitmap[90, 10:90] = True
    region = enhancement.compute_region_of_interest(bitmap, closing=10, opening=5)
    assert np.array_equal((bitmap & region).nonzero(), bitmap[:40].nonzero())
