"""Training targets: the extent and the kernel of each instance, as in PSENet (Wang et al., 2019).

A target map is (height, width, 4) uint8. Its channels are the extent, the kernel (both 0 to 255), and the
loss weight of each, in units of 1 / `UNIT_WEIGHT`.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from paarvai.core.regions import NON_TEXT, TEXT, UNKNOWN
from paarvai.imaging.raster import compute_polygon_window

EXTENT, KERNEL, EXTENT_WEIGHT, KERNEL_WEIGHT = range(4)
UNIT_WEIGHT = 40
KERNEL_DEPTH = 0.55  # a kernel pixel is this fraction of its instance's greatest depth from the outline
MIN_LABELED_FRACTION = 0.5  # a polygon with less of its area still labelled text was erased or painted over
NEAR_TEXT_WEIGHT = 3  # of the kernel, in and around text, where instances are merged or split
NEAR_TEXT_SIDE = 9  # pixels
ERROR_MARGIN_SIDE = 41  # pixels; an error that a label corrects is likely to continue this far around it
UNLABELED_WEIGHT = 0.5  # of the starting model's own prediction, where nothing is labelled


def build_targets(labels: np.ndarray, polygons: Iterable[np.ndarray]) -> tuple[np.ndarray, list[float]]:
    """Return the target map, and the thickness of each instance in pixels.

    Args:
        labels: A `core.regions` mask, (height, width).
        polygons: The instances' outlines, each (point count, 2). A painted area outside them is an instance
            too if it is surrounded by non-text. Otherwise it is a scribble, which leaves the kernel unknown.
    """
    text, background = labels == TEXT, labels == NON_TEXT
    kernel, outlined = np.zeros((2, *labels.shape), bool)
    thicknesses = []
    for polygon in polygons:
        text_window, inside = compute_polygon_window(text, polygon)
        if inside.any() and text_window[inside].mean() >= MIN_LABELED_FRACTION:
            rows, columns = _get_window(polygon, inside.shape, labels.shape)
            outlined[rows, columns] |= inside
            thicknesses.append(_add_kernel(kernel[rows, columns], inside))
    if (painted := text & ~outlined).any():
        thicknesses += _add_painted_instances(painted, labels == UNKNOWN, kernel, outlined)
    near_text = cv2.dilate(text.view(np.uint8), np.ones((NEAR_TEXT_SIDE, NEAR_TEXT_SIDE), np.uint8))
    kernel_weight = (background | (text & outlined)) * (1 + (NEAR_TEXT_WEIGHT - 1) * near_text)
    planes = (text, kernel & text, text | background, kernel_weight)
    units = np.array([255, 255, UNIT_WEIGHT, UNIT_WEIGHT], np.uint8)
    return cv2.merge([plane * unit for plane, unit in zip(planes, units, strict=True)]), thicknesses


def fill_unlabeled(targets: np.ndarray, labels: np.ndarray, probabilities: np.ndarray) -> None:
    """Complete `targets` in place where `labels` are sparse, so that a model keeps what nobody corrected.

    Args:
        targets: From `build_targets`.
        labels: The mask that they were built from.
        probabilities: The starting model's extent and kernel, (height, width, 2) uint8. Unlabelled pixels
            keep them as weak targets, except near a corrected error. Under a text scribble the kernel stays
            too, unless the model missed the
            text: then the scribble is the kernel.
    """
    unknown = labels == UNKNOWN
    scribbled = (labels == TEXT) & (targets[..., KERNEL_WEIGHT] == 0)
    targets[unknown, :2] = probabilities[unknown]
    errors = np.where(probabilities[..., EXTENT] < 128, labels == TEXT, labels == NON_TEXT)
    errors = cv2.morphologyEx(errors.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    near_error = cv2.dilate(errors, np.ones((ERROR_MARGIN_SIDE, ERROR_MARGIN_SIDE), np.uint8)).view(bool)
    targets[unknown & ~near_error, EXTENT_WEIGHT:] = round(UNLABELED_WEIGHT * UNIT_WEIGHT)
    targets[scribbled, KERNEL] = np.where(errors, 255, probabilities[..., KERNEL])[scribbled]
    targets[scribbled, KERNEL_WEIGHT] = UNIT_WEIGHT


def _get_window(
    polygon: np.ndarray, window_shape: tuple[int, ...], shape: tuple[int, ...]
) -> tuple[slice, slice]:
    left, top = np.clip(np.ceil(polygon.min(axis=0) - 0.5), 0, shape[::-1]).astype(int)
    return np.s_[top : top + window_shape[0], left : left + window_shape[1]]


def _add_kernel(kernel_window: np.ndarray, inside: np.ndarray) -> float:
    """Mark the kernel of the instance `inside` in `kernel_window`, and return its thickness in pixels."""
    padded = cv2.copyMakeBorder(inside.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, 3)[1:-1, 1:-1]
    max_depth = float(depth.max())
    kernel_window |= depth >= min(KERNEL_DEPTH * max_depth + 0.3, max_depth)
    return 2 * max_depth


def _add_painted_instances(
    painted: np.ndarray, unknown: np.ndarray, kernel: np.ndarray, outlined: np.ndarray
) -> list[float]:
    """Add each component of `painted` that touches neither `unknown` nor a polygon; return thicknesses."""
    count, components, stats, _ = cv2.connectedComponentsWithStats(painted.view(np.uint8), connectivity=4)
    adjacent = cv2.dilate((unknown | outlined).view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    thicknesses = []
    for index in np.setdiff1d(np.arange(1, count), components[adjacent]):
        left, top, width, height, _ = stats[index]
        window = np.s_[top : top + height, left : left + width]
        inside = components[window] == index
        outlined[window] |= inside
        thicknesses.append(_add_kernel(kernel[window], inside))
    return thicknesses
