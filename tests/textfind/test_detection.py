import cv2
import numpy as np
import pytest

from paarvai import textfind
from paarvai.core.errors import InvalidInputError
from paarvai.core.metrics import ConfusionCounts
from paarvai.imaging.resize import get_size
from paarvai.textfind import METHODS, Detection
from paarvai.textfind.box_matching import match_boxes


@pytest.mark.parametrize(("method", "min_f1"), [("auto", 0.85), ("measures", 0.65), ("paper", 0.4)])
def test_pretrained_model_reaches_min_pixel_f1(get_example, method, min_f1):
    example = get_example(1, 1024)
    mask = textfind.find(example.image, method).mask(get_size(example.image))
    assert ConfusionCounts.from_masks(mask, example.labels).f1 > min_f1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 3), (1, 900, 3), (3000, 2, 3), (33, 47, 3)])
def test_tiny_and_thin_images_give_valid_maps(method, shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    detection = textfind.find(image, method)
    assert detection.mask(get_size(image)).shape == shape[:2]
    assert 0 <= detection.probability.min() <= detection.probability.max() <= 1
    assert 0 <= detection.mean_uncertainty <= 1
    refined = textfind.ScribbleRefiner(textfind.load_pretrained(method), image).update(
        np.ones(shape[:2], np.uint8)
    )
    assert refined.mask().all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("level", [0, 128, 255])
def test_blank_image_has_no_text(method, level):
    assert not textfind.find(np.full((120, 160, 3), level, np.uint8), method).mask().any()


def test_upscaled_image_gives_the_same_regions(get_example):
    image = get_example(0, 1024).image
    upscaled = textfind.find(cv2.resize(image, None, fx=3, fy=3))
    expected = [np.multiply(region.corners, 3) for region in textfind.find(image).regions()]
    assert (
        match_boxes([region.corners for region in upscaled.regions((3072, 2304))], expected).counts.f1 > 0.9
    )


@pytest.mark.parametrize(
    "image", [np.zeros((9, 9, 3)), np.zeros((9, 9, 4), np.uint8), np.zeros((0, 9, 3), np.uint8)]
)
def test_invalid_image_array_is_refused(image):
    with pytest.raises(InvalidInputError, match="8-bit RGB"):
        textfind.find(image, "paper")


def test_unknown_method_is_refused():
    with pytest.raises(InvalidInputError, match="auto, measures, paper"):
        textfind.load_pretrained("best")


def build_detection(*rectangles):
    probability = np.zeros((200, 300), np.float32)
    for rectangle in rectangles:
        cv2.fillConvexPoly(probability, cv2.boxPoints(rectangle).round().astype(np.int32), 0.9)
    return Detection(probability)


def test_region_corners_are_clockwise_in_the_requested_size():
    probability = np.zeros((50, 100), np.float32)
    probability[10:20, 30:80], probability[40:42, 5:7] = 0.75, 1  # the speck is no region
    [region] = Detection(probability).regions((200, 100))
    assert region.corners == ((60, 20), (160, 20), (160, 40), (60, 40))
    assert region.confidence == 0.75


def test_rotated_line_is_one_rotated_region():
    [region] = build_detection(((150, 100), (200, 24), 30)).regions()
    dx, dy = np.subtract(region.corners[1], region.corners[0])
    assert (np.degrees(np.arctan2(dy, dx)), np.hypot(dx, dy)) == pytest.approx((30, 200), abs=2.5)


def test_touching_lines_are_split_without_kernels():
    detection = build_detection(((150, 40), (260, 30), 0), ((35, 120), (30, 130), 0))
    areas = [cv2.contourArea(np.float32(region.corners)) for region in detection.regions()]
    assert len(areas) == 2
    assert sum(areas) == pytest.approx(detection.mask().sum(), rel=0.1)


def test_ragged_block_is_split_into_horizontal_lines():
    probability = np.zeros((200, 300), np.float32)
    for top, left, right in ((10, 10, 110), (50, 60, 200), (90, 150, 290)):
        probability[top : top + 40, left:right] = 0.9
    probability[170:180, 10:40] = 0.55  # a faint speck
    corners = np.array([region.corners for region in Detection(probability).regions()])
    np.testing.assert_allclose(corners[:, 0], [(10, 10), (60, 50), (150, 90)], atol=1.5)
    np.testing.assert_allclose(corners[:, 2], [(110, 50), (200, 90), (290, 130)], atol=1.5)


def test_uncertainty_peaks_at_the_threshold():
    assert Detection(np.float32([[0, 0.1, 0.2, 0.6, 1]]), 0.2).uncertainty[0] == pytest.approx(
        [0, 0.5, 1, 0.5, 0]
    )


def build_instance_maps():
    """Return maps of three touching lines, 20 pixels high, with a kernel in each."""
    probability, kernel = np.zeros((2, 100, 300), np.float32)
    probability[10:70, 20:280] = 0.9
    for top in (10, 30, 50):
        kernel[top + 6 : top + 14, 26:274] = 0.9
    return probability, kernel


def test_kernels_separate_touching_lines():
    probability, kernel = build_instance_maps()
    regions = Detection(probability, 0.5, kernel).regions()
    assert [region.corners for region in regions] == [
        ((20, top), (280, top), (280, top + 20), (20, top + 20)) for top in (10, 30, 50)
    ]
    assert all(region.polygon == region.corners for region in regions)


@pytest.mark.parametrize(("level", "region_count"), [(0.7, 3), (1.0, 4)])
def test_text_without_a_kernel_is_a_region_only_if_certain(level, region_count):
    probability, kernel = build_instance_maps()
    probability[80:95, 20:100] = level
    assert len(Detection(probability, 0.5, kernel).regions()) == region_count


def test_polygon_follows_curved_text_clockwise():
    probability, kernel = np.zeros((2, 200, 300), np.float32)
    for plane, thickness in ((probability, 30), (kernel, 12)):
        cv2.ellipse(plane, (150, 160), (110, 110), 0, 200, 340, 0.9, thickness)
    [region] = Detection(probability, 0.5, kernel).regions()
    inside = cv2.fillPoly(np.zeros((200, 300), np.uint8), [np.int32(region.polygon)], 1).view(bool)
    assert (inside & (probability > 0)).sum() / (inside | (probability > 0)).sum() > 0.85
    assert len(region.corners) == 4
    assert cv2.contourArea(np.float32(region.polygon), oriented=True) > 0
    assert cv2.contourArea(np.float32(region.corners)) > 2 * inside.sum()
