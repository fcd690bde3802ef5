from dataclasses import replace

import numpy as np
from skimage.measure import points_in_poly

from paarvai.core.shapes import Shape
from paarvai.imaging.raster import compute_covered_fraction, label_mask


def test_label_mask_paints_in_order_and_fills_background_when_done():
    shapes = [
        Shape.from_box(0, 0, 4, 1, "text"),
        Shape.from_box(3, 1, 2, 0, "dont-care"),
        Shape.from_box(0, 0, 1, 1, "erase"),
    ]
    assert label_mask(shapes, (5, 1), done=False).tolist() == [[0, 1, 3, 1, 0]]
    assert label_mask(shapes, (5, 1), done=True).tolist() == [[2, 1, 3, 1, 2]]


def test_beneath_shape_fills_only_unknown_pixels():
    drawn = [Shape.from_box(0, 0, 2, 1, "non-text"), Shape.from_box(1, 0, 2, 1, "erase")]
    accepted = replace(Shape.from_box(0, 0, 3, 1, "text"), beneath=True)
    assert label_mask([*drawn, accepted], (4, 1), done=False).tolist() == [[2, 1, 1, 0]]


def test_polygon_covers_pixels_with_centers_inside():
    rng = np.random.default_rng(0)
    centers = np.mgrid[:12, :16][::-1].reshape(2, -1).T + 0.5
    for _ in range(200):
        corners = rng.uniform(-10, 25, (rng.integers(3, 8), 2))
        mask = label_mask([Shape("polygon", "text", tuple(map(tuple, corners)))], (16, 12), done=False)
        assert np.array_equal(mask.ravel() == 1, points_in_poly(centers, corners))


def test_stroke_area_is_scale_invariant():
    stroke = Shape("stroke", "text", ((40, 50), (160, 50)), radius=20)
    for scale in (1, 0.5):
        mask = label_mask([stroke], (200, 100), False, (int(200 * scale), int(100 * scale)))
        assert abs(mask.sum() / scale**2 / (120 * 40 + np.pi * 400) - 1) < 0.06
    assert label_mask([Shape("stroke", "text", ((2.5, 2.5),), radius=0.1)], (5, 5), False)[2, 2] == 1


def test_compute_covered_fraction():
    assert (
        compute_covered_fraction(
            np.array([[0, 0], [4, 0], [4, 1], [0, 1]]), np.array([[True, False, False, False]])
        )
        == 0.25
    )
