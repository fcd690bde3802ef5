import cv2
import numpy as np

from paarvai.core.regions import DONT_CARE, NON_TEXT, TEXT, UNKNOWN
from paarvai.textfind.auto.augmentation import crop_example, sample_transform
from paarvai.textfind.auto.targets import (
    EXTENT,
    EXTENT_WEIGHT,
    KERNEL,
    KERNEL_WEIGHT,
    UNIT_WEIGHT,
    build_targets,
    fill_unlabeled,
)

LINES = [np.array([(10, top), (90, top), (90, top + 20), (10, top + 20)]) for top in (10, 30)]


def paint_lines(background):
    labels = np.full((60, 100), background, np.uint8)
    labels[10:50, 10:90] = TEXT
    return labels


def count_kernels(targets):
    return cv2.connectedComponents(targets[..., KERNEL].copy())[0] - 1


def test_touching_polygons_have_separate_kernels():
    targets, thicknesses = build_targets(paint_lines(NON_TEXT), LINES)
    assert count_kernels(targets) == 2
    assert np.count_nonzero(targets[..., EXTENT]) == 40 * 80
    np.testing.assert_allclose(thicknesses, 20, atol=1)


def test_erased_polygon_is_no_instance():
    labels = paint_lines(NON_TEXT)
    labels[30:] = NON_TEXT
    assert len(build_targets(labels, LINES)[1]) == 1


def test_painted_area_is_an_instance_only_in_a_finished_image():
    assert count_kernels(build_targets(paint_lines(NON_TEXT), ())[0]) == 1
    targets, thicknesses = build_targets(paint_lines(UNKNOWN), ())
    assert not thicknesses
    assert not targets[..., KERNEL_WEIGHT].any()


def test_unlabeled_pixels_follow_the_model_weakly_and_dont_care_pixels_have_no_weight():
    labels = np.zeros((60, 100), np.uint8)
    labels[10:20, 10:90], labels[50:] = TEXT, DONT_CARE
    targets, _ = build_targets(labels, ())
    probabilities = np.zeros((60, 100, 2), np.uint8)
    probabilities[:, 50:] = (200, 40)
    fill_unlabeled(targets, labels, probabilities)
    assert targets[30, 80].tolist() == [200, 40, UNIT_WEIGHT // 2, UNIT_WEIGHT // 2]
    assert not targets[30, 30, EXTENT_WEIGHT:].any()  # near the corrected error
    assert targets[15, 30, :2].tolist() == [255, 255]  # missed by the model, so the scribble is the kernel
    assert targets[15, 70, :2].tolist() == [255, 40]
    assert not targets[50:, :, EXTENT_WEIGHT:].any()


def test_crop_keeps_the_image_and_its_targets_aligned():
    targets, _ = build_targets(paint_lines(NON_TEXT), LINES)
    image = cv2.merge([targets[..., EXTENT]] * 3)
    transform = sample_transform((100, 60), np.array([40, 30]), 128, 1.3, 0.4, np.random.default_rng(0))
    crop, [cropped] = crop_example(image, [targets], transform, 128)
    is_inside = cropped[..., EXTENT_WEIGHT] == UNIT_WEIGHT
    halved = cv2.resize(crop[..., 0], (64, 64), interpolation=cv2.INTER_AREA)
    assert np.abs(halved.astype(int) - cropped[..., EXTENT])[is_inside].mean() < 2
    assert not cropped[0, 0].any()
