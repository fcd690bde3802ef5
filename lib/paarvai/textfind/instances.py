"""From extent and kernel maps to instances: each kernel takes the text pixels that are nearest to it."""

from collections.abc import Iterator

import cv2
import numpy as np

from paarvai.textfind.quadrilaterals import MIN_PIXEL_COUNT, fit_rectangle

MIN_KERNEL_AREA = 6  # pixels
MAX_GROWTH = 1.5  # how far an instance reaches from its kernel, in thicknesses of that kernel
# The least mean probability, as a fraction of the way from the threshold to 1:
MIN_KERNEL_MARGIN = 0.44  # of a kernel
MIN_ORPHAN_MARGIN = 0.85  # of text that no kernel reaches, such as a scribble
MAX_CURVED_FILL = 0.78  # a curved instance fills less than this of its tightest rectangle
MAX_UPRIGHT_EXCESS = 1.08  # an upright rectangle is preferred up to this many times the tightest one's area
OUTLINE_TOLERANCE = 0.08  # of the instance's thickness, for the Douglas-Peucker algorithm

type Instance = tuple[np.ndarray, float, np.ndarray]  # corners (4, 2), confidence, outline (point count, 2)


def extract_instances(
    probability: np.ndarray, kernel_probability: np.ndarray, threshold: float
) -> list[Instance]:
    """Return the instances in two maps of one shape, in their pixels. `threshold` applies to both maps."""
    instances = []
    for window, component in _iterate_components(probability > threshold, MIN_PIXEL_COUNT):
        for part_window, inside in _split_component(
            component, probability[window], kernel_probability[window], threshold
        ):
            origin = [window[axis].start + part_window[axis].start for axis in (1, 0)]
            corners, outline = (
                (points + origin).clip(0, probability.shape[::-1]) for points in _fit_outline(inside)
            )
            instances.append((corners, float(probability[window][part_window][inside].mean()), outline))
    return instances


def _iterate_components(mask: np.ndarray, min_area: int) -> Iterator[tuple[tuple[slice, slice], np.ndarray]]:
    """Yield the bounding window of each 8-connected component of `mask`, and its pixels in that window."""
    # Tracing contours is several times faster than cv2.connectedComponentsWithStats on a sparse mask.
    contours, hierarchy = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, contour in enumerate(contours):
        left, top, width, height = cv2.boundingRect(contour)
        is_hole = hierarchy[0, index, 3] >= 0
        if not is_hole and width * height >= min_area:
            window = np.s_[top : top + height, left : left + width]
            filled, seed = mask[window].astype(np.uint8), (contour[0, 0] - (left, top)).tolist()
            if cv2.floodFill(filled, None, seed, 2, flags=8)[0] >= min_area:
                yield window, filled == 2


def _split_component(
    component: np.ndarray, probability: np.ndarray, kernel_probability: np.ndarray, threshold: float
) -> Iterator[tuple[tuple[slice, slice], np.ndarray]]:
    """Yield the window and the pixels of each instance in one connected `component` of the text mask."""
    kernels = [
        (window, inside)
        for window, inside in _iterate_components(
            component & (kernel_probability > threshold), MIN_KERNEL_AREA
        )
        if kernel_probability[window][inside].mean() > threshold + MIN_KERNEL_MARGIN * (1 - threshold)
    ]
    nearest, distances = np.full(component.shape, -1, np.int32), np.full(component.shape, np.inf, np.float32)
    grown_windows = []
    for index, (window, inside) in enumerate(kernels):
        radius = int(MAX_GROWTH * min(cv2.minAreaRect(_trace_contour(inside))[1])) + 4
        grown = tuple(slice(max(0, axis.start - radius), axis.stop + radius) for axis in window)
        outside = np.ones(component[grown].shape, np.uint8)
        top, left = (inner.start - outer.start for inner, outer in zip(window, grown, strict=True))
        outside[top : top + inside.shape[0], left : left + inside.shape[1]] = ~inside
        distance = cv2.distanceTransform(outside, cv2.DIST_L2, 3)
        is_nearer = component[grown] & (distance <= radius) & (distance < distances[grown])
        np.copyto(distances[grown], distance, where=is_nearer)
        np.copyto(nearest[grown], index, where=is_nearer)
        grown_windows.append((grown[0], grown[1]))
    for index, window in enumerate(grown_windows):
        if np.count_nonzero(inside := nearest[window] == index) >= MIN_PIXEL_COUNT:
            yield window, inside
    if (orphans := component & (nearest < 0)).any():
        for window, inside in _iterate_components(orphans, MIN_PIXEL_COUNT):
            if probability[window][inside].mean() > threshold + MIN_ORPHAN_MARGIN * (1 - threshold):
                yield window, inside


def _trace_contour(inside: np.ndarray) -> np.ndarray:
    contours, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return max(contours, key=cv2.contourArea)


def _fit_outline(inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the oriented rectangle of the pixels `inside`, and their outline, which is that if it fits."""
    contour, pixels = _trace_contour(inside), cv2.findNonZero(inside.view(np.uint8)).reshape(-1, 2)
    _, (width, height), degrees = cv2.minAreaRect(contour)
    area = (width + 1) * (height + 1)
    is_upright = np.prod(cv2.boundingRect(contour)[2:]) <= MAX_UPRIGHT_EXCESS * area
    angle = 0 if is_upright else np.radians((degrees + 45) % 90 - 45)
    corners = fit_rectangle(pixels, angle)
    if len(pixels) < MAX_CURVED_FILL * cv2.contourArea(np.float32(corners)):
        thickness = len(pixels) / (max(width, height) + 1)
        outline = cv2.approxPolyDP(contour, 0.7 + OUTLINE_TOLERANCE * thickness, closed=True).reshape(-1, 2)
        if len(outline) > 3:
            outline = outline[::-1] + 0.5  # OpenCV traces counterclockwise, through the pixels' centers
            first = np.linalg.norm(outline - corners[0], axis=1).argmin()
            return fit_rectangle(pixels, angle, min_strip_fill=0), np.roll(outline, -first, axis=0)
    return corners, corners
