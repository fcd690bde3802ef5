"""Contour tracing from a mask to polygons: the inverse of the rasterizer."""

from collections.abc import Iterator

import cv2
import numpy as np

from paarvai.core.shapes import MAX_POINT_COUNT
from paarvai.imaging.raster import compute_polygon_window

# The boolean mask of one 4-connected component, and the x, y of that mask's top-left corner.
Component = tuple[np.ndarray, np.ndarray]


def trace_polygons(mask: np.ndarray, origin: tuple[int, int] = (0, 0)) -> Iterator[np.ndarray]:
    """Yield clockwise (n, 2) polygons along pixel edges that rasterize to exactly the boolean `mask`.

    A component with holes or more than `MAX_POINT_COUNT` vertices is split. `origin` is added to each.
    """
    stack = _find_components(mask, np.array(origin))
    while stack:
        component, offset = stack.pop()
        # OpenCV traces the centers of border pixels. At twice the size, each is next to a pixel's corner.
        doubled = component.view(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
        contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        outer, *holes = sorted(
            ((contour.reshape(-1, 2) + 1) // 2 for contour in contours), key=lambda ring: ring[:, 1].min()
        )
        outer = outer[(outer != np.roll(outer, -1, axis=0)).any(axis=1)]
        if holes:
            stack += _split_component(component, offset, 0, int(holes[len(holes) // 2][:, 1].min()))
        elif len(outer) > MAX_POINT_COUNT:
            stack += _bisect_component(component, offset)
        else:
            yield np.roll(outer[::-1], 1, axis=0) + offset


def compute_covering_quads(
    mask: np.ndarray, origin: tuple[int, int], max_overshoot: float
) -> Iterator[np.ndarray]:
    """Yield integer (4, 2) quadrilaterals, shifted by `origin`, that together cover the boolean `mask`.

    Each exceeds its part of the mask by at most one pixel, or by at most `max_overshoot` of that part's area.
    """
    stack = _find_components(mask, np.array(origin))
    while stack:
        component, offset = stack.pop()
        candidates = _propose_enclosing_quads(component)
        quad = next((quad for quad in candidates if _is_tight_cover(quad, component, max_overshoot)), None)
        if quad is None:
            stack += _bisect_component(component, offset)
        else:
            yield quad + offset


def _find_components(mask: np.ndarray, origin: np.ndarray) -> list[Component]:
    """Return the components in reverse raster order, for use as a stack."""
    foreground = np.ascontiguousarray(mask, bool).view(np.uint8)
    left, top, width, height = cv2.boundingRect(foreground)
    if not width:
        return []
    cropped = foreground[top : top + height, left : left + width]
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(cropped, connectivity=4)
    return [
        (labels[y : y + box_height, x : x + box_width] == label, origin + np.array((left + x, top + y)))
        for label, (x, y, box_width, box_height, _) in enumerate(statistics.tolist())
        if label
    ][::-1]


def _split_component(component: np.ndarray, offset: np.ndarray, axis: int, index: int) -> list[Component]:
    first, second = np.split(component, [index], axis)
    second_offset = offset + np.array((index, 0) if axis else (0, index))
    return _find_components(second, second_offset) + _find_components(first, offset)


def _bisect_component(component: np.ndarray, offset: np.ndarray) -> list[Component]:
    axis = int(np.argmax(component.shape))
    return _split_component(component, offset, axis, component.shape[axis] // 2)


def _propose_enclosing_quads(component: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the bounding box, then a quadrilateral around the convex hull."""
    height, width = component.shape
    yield np.array([(0, 0), (width, 0), (width, height), (0, height)])
    contours, _ = cv2.findContours(component.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = contours[0].reshape(-1, 1, 2) + np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    hull = cv2.convexHull(corners.reshape(-1, 2).astype(np.float32))
    yield np.rint(cv2.approxPolyN(hull, 4, ensure_convex=False).reshape(-1, 2)).astype(int)


def _is_tight_cover(quad: np.ndarray, component: np.ndarray, max_overshoot: float) -> bool:
    size = np.array(component.shape[::-1])
    pad_before, pad_after = -quad.min(axis=0).clip(max=0), (quad.max(axis=0) - size).clip(min=0)
    if len(quad) != 4 or max(*pad_before, *pad_after) > size.max():
        return False
    padded = np.pad(component, np.stack([pad_before, pad_after], axis=1)[::-1])
    window, inside = compute_polygon_window(padded, quad + pad_before)
    area = np.count_nonzero(component)
    if np.count_nonzero(window & inside) < area:
        return False
    dilated = cv2.dilate(window.astype(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    return bool(np.count_nonzero(inside) <= area * (1 + max_overshoot)) or not (inside & ~dilated).any()
