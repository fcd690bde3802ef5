import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from paarvai.core.shapes import Shape
from paarvai.imaging import contours
from paarvai.imaging.contours import compute_covering_quads, trace_polygons
from paarvai.imaging.raster import rasterize_shapes

masks = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12))
quick_settings = settings(max_examples=150, deadline=None, derandomize=True, database=None)


def rasterize_outlines(outlines, reference):
    shapes = [Shape("polygon", "text", tuple(map(tuple, outline))) for outline in outlines]
    return rasterize_shapes(shapes, {"text": 1}, reference.shape[::-1], reference.shape[::-1]).view(bool)


def test_trace_polygons_follows_pixel_edges_clockwise():
    [outline] = trace_polygons(np.array([[1, 0], [1, 1]], bool), (10, 20))
    assert outline.tolist() == [[10, 20], [11, 20], [11, 21], [12, 21], [12, 22], [10, 22]]


@quick_settings
@given(masks)
def test_trace_polygons_inverts_rasterization(mask):
    assert np.array_equal(rasterize_outlines(trace_polygons(mask), mask), mask)


def test_trace_polygons_splits_at_vertex_limit(monkeypatch):
    monkeypatch.setattr(contours, "MAX_POINT_COUNT", 10)
    stairs = np.tri(20, dtype=bool)
    outlines = list(trace_polygons(stairs))
    assert max(map(len, outlines)) <= 10
    assert np.array_equal(rasterize_outlines(outlines, stairs), stairs)


@quick_settings
@given(masks)
def test_covering_quads_overshoot_by_at_most_one_pixel(mask):
    quads = list(compute_covering_quads(mask, (0, 0), 0))
    assert all(quad.shape == (4, 2) for quad in quads)
    covered, dilated = (
        rasterize_outlines(quads, mask),
        cv2.dilate(mask.view(np.uint8), np.ones((3, 3))).view(bool),
    )
    assert (covered >= mask).all() and (covered <= dilated).all()


@pytest.mark.parametrize("end", [(180, 40), (170, 90), (90, 180)])
def test_straight_stroke_is_covered_by_one_quad(end):
    mask = rasterize_shapes(
        [Shape("stroke", "text", ((30, 40), end), 10)], {"text": 1}, (200, 200), (200, 200)
    )
    assert len(list(compute_covering_quads(mask, (0, 0), 0.15))) == 1
