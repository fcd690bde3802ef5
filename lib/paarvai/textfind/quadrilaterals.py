"""Covering a mask with oriented rectangles, for methods without a kernel map."""

from collections.abc import Iterator

import cv2
import numpy as np

MIN_PIXEL_COUNT = 24
# Another rectangle must save RECTANGLE_COST × area + RECTANGLE_SIDE_COST × √area of its component, in pixels.
RECTANGLE_COST, RECTANGLE_SIDE_COST = 0.025, 8
MAX_SPLIT_DEPTH = 5
HORIZONTAL_CUT_COST, VERTICAL_CUT_COST = 4, 100  # for each text pixel on a cut: between lines, through lines
MIN_FILL_FRACTION = 0.8  # a part that fills this much of its tightest rectangle takes that rectangle's angle
MIN_STRIP_FILL = 0.4  # of the median row or column
MIN_OUTLINE_GRADIENT = 200  # the L1 Sobel magnitude of the blurred 0-255 mask

type Part = tuple[np.ndarray, float]  # the x, y of its pixels (pixel count, 2), and its angle in radians


def cover_with_quadrilaterals(mask: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each rectangle's corners (4, 2), and the x, y of its pixels in the boolean `mask`."""
    count, components, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    for index in range(1, count):
        left, top, width, height, area = stats[index]
        if area >= MIN_PIXEL_COUNT:
            inside = (components[top : top + height, left : left + width] == index).view(np.uint8)
            pixels = cv2.findNonZero(inside).reshape(-1, 2) + stats[index, :2]
            part_cost = RECTANGLE_COST * area + RECTANGLE_SIDE_COST * np.sqrt(area)
            _, parts = _split_component(pixels, _estimate_orientation(inside), part_cost, MAX_SPLIT_DEPTH)
            for part, angle in parts:
                yield fit_rectangle(part, angle).clip(0, mask.shape[::-1]), part


def fit_rectangle(pixels: np.ndarray, angle: float, min_strip_fill: float = MIN_STRIP_FILL) -> np.ndarray:
    """Return the corners (4, 2) of a rectangle around `pixels`, clockwise from the top left.

    Args:
        pixels: Column and row indices, (pixel count, 2).
        angle: The rectangle's, in radians.
        min_strip_fill: Outer rows and columns with fewer pixels than this times the median are left out.
    """
    rotation, limits = _build_rotation_matrix(angle), []
    for coordinates in rotation @ (pixels + 0.5).T:
        start = coordinates.min() - 0.5
        counts = np.bincount((coordinates - start).astype(np.intp))
        filled = np.flatnonzero(counts >= min_strip_fill * np.median(counts))
        limits.append((start + filled[0], start + filled[-1] + 1))
    (left, right), (top, bottom) = limits
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) @ rotation


def _estimate_orientation(inside: np.ndarray) -> float:
    """Return the circular mean, modulo 90°, of the outline's gradient direction, in radians."""
    blurred = cv2.GaussianBlur(np.pad(inside * np.uint8(255), 5), (0, 0), 1.5)
    dx, dy = cv2.spatialGradient(blurred)
    on_outline = np.abs(dx) + np.abs(dy) > MIN_OUTLINE_GRADIENT
    return float(np.angle(np.exp(4j * np.arctan2(dy[on_outline], dx[on_outline])).sum()) / 4)


def _split_component(
    pixels: np.ndarray, angle: float, part_cost: float, depth: int
) -> tuple[float, list[Part]]:
    """Cut `pixels` recursively to minimize the rectangles' area plus `part_cost` each. Return both."""
    _, (width, height), degrees = cv2.minAreaRect(pixels)
    if len(pixels) >= MIN_FILL_FRACTION * (width + 1) * (height + 1):
        angle = np.radians((degrees + 45) % 90 - 45)
    rotated = _build_rotation_matrix(angle) @ pixels.T
    area = np.prod(np.ptp(rotated, axis=1) + 1)
    unsplit = area + part_cost, [(pixels, angle)]
    if not depth or area - len(pixels) <= part_cost:
        return unsplit
    x, y = np.rint(rotated - rotated.min(axis=1, keepdims=True)).astype(np.intp)
    cuts = _find_best_cut(x, y, VERTICAL_CUT_COST), _find_best_cut(y, x, HORIZONTAL_CUT_COST)
    _, is_first = min(cuts, key=lambda cut: cut[0])
    if not MIN_PIXEL_COUNT <= is_first.sum() <= len(pixels) - MIN_PIXEL_COUNT:
        return unsplit
    (first_cost, first_parts), (second_cost, second_parts) = (
        _split_component(pixels[side], angle, part_cost, depth - 1) for side in (is_first, ~is_first)
    )
    cost = first_cost + second_cost
    return (cost, first_parts + second_parts) if cost < unsplit[0] else unsplit


def _find_best_cut(positions: np.ndarray, offsets: np.ndarray, pixel_cost: float) -> tuple[float, np.ndarray]:
    """Return the cost of the best cut in `positions`, and the pixels before it. `offsets` run along it."""
    length = positions.max() + 1
    lows, highs = np.full(length, offsets.max()), np.zeros(length, np.intp)
    np.minimum.at(lows, positions, offsets)
    np.maximum.at(highs, positions, offsets)
    areas_before, areas_after = (
        (np.maximum.accumulate(highs[::step]) - np.minimum.accumulate(lows[::step]) + 1)
        * np.arange(1, length + 1)
        for step in (1, -1)
    )
    counts = np.bincount(positions)
    cut_costs = pixel_cost * np.minimum(counts[:-1], counts[1:])
    costs = areas_before + np.append(areas_after[-2::-1] + cut_costs, np.inf)
    return costs.min(), positions <= costs.argmin()


def _build_rotation_matrix(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
