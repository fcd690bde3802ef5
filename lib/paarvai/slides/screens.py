"""The screen detector that both methods share: ranked quadrilaterals of Hough lines."""

import cv2
import numpy as np

from paarvai.core.jit import compile_kernel
from paarvai.imaging.quads import UNIT_SQUARE, make_rectangle
from paarvai.imaging.resize import fit_image, get_size
from paarvai.slides.edges import HoughLines, detect_lines

WORKING_SIDE = 360  # pixels
MIN_SIDE_FRACTION = 0.1  # of the photo's long side
MIN_VISIBLE_FRACTION = 0.6  # of a side's length
OVERSHOOT_PIXELS = 8  # edge support this far past a corner counts against the side
OVERSHOOT_WEIGHT = 0.2
MIN_SIDE_SCORE, MIN_QUAD_SCORE = 0.15, 0.3
MAX_QUAD_COUNT, SHORTLIST_SIZE = 20_000, 3000
# Slides range from 4:3 to 16:9, and an oblique view narrows them.
TYPICAL_ASPECT_RATIO, LOG_ASPECT_TOLERANCE = 1.35, 0.3
AREA_EXPONENT = 0.08
BRIGHTNESS_OFFSET, BRIGHTNESS_EXPONENT = 20, 0.2
TEXTURE_OFFSET, TEXTURE_EXPONENT = 0.2, 0.15
# Corner displacements, as fractions of a quadrilateral's size.
DUPLICATE_DISTANCE, NEIGHBOR_DISTANCE = 0.025, 0.3
NEIGHBOR_DECAY = 0.93


def find_screens(photo: np.ndarray, max_count: int = 10) -> list[np.ndarray]:
    """Propose screens in a (height, width, 3) RGB photo.

    Returns:
        The (4, 2) pixel corners of up to `max_count` proposals, best first, followed by those of the whole
        photo, which may already be cropped to the screen.
    """
    whole = make_rectangle(0, 0, *get_size(photo))
    small = fit_image(photo, WORKING_SIDE)
    if min(small.shape[:2]) < 8:
        return [whole]
    quads, scores = _enumerate_quads(*detect_lines(small), MIN_SIDE_FRACTION * max(small.shape))
    distances_to_whole = np.abs(quads / get_size(small) - UNIT_SQUARE).reshape(-1, 8).max(axis=1, initial=0)
    scores[distances_to_whole < DUPLICATE_DISTANCE] = 0
    shortlist = np.argsort(-scores)[:SHORTLIST_SIZE]
    quads, scores = quads[shortlist] + 0.5, scores[shortlist] * _compute_saliency(small, quads[shortlist])
    scale = np.divide(get_size(photo), get_size(small))
    return [*(quad * scale for quad in _apply_soft_nms(quads, scores, max_count)), whole]


def _enumerate_quads(
    horizontal: HoughLines, vertical: HoughLines, min_length: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (n, 4, 2) plausible quadrilaterals of two lines of each direction, and their scores."""
    a, b, c, d = horizontal.offsets[:, None], horizontal.slopes[:, None], vertical.offsets, vertical.slopes
    x = (c + d * a) / (1 - np.minimum(d * b, 0.9))
    y = a + b * x
    horizontal_scores = _score_sides(horizontal.support, x, min_length)
    vertical_scores = _score_sides(vertical.support, np.ascontiguousarray(y.T), min_length)
    rows = _join_sides(horizontal_scores, vertical_scores, x, y)
    top, bottom, left, right = rows[:, :4].astype(int).T
    intersections = np.stack([x, y], axis=-1)
    quads = intersections[
        np.column_stack([top, top, bottom, bottom]), np.column_stack([left, right, right, left])
    ]
    return quads, rows[:, 4]


@compile_kernel
def _score_sides(support: np.ndarray, intersections: np.ndarray, min_length: float) -> np.ndarray:
    """Return [line, near or far, start intersection, end intersection]: mean support, less overshoot."""
    line_count, crossing_count = intersections.shape
    last = support.shape[2] - 1
    scores = np.zeros((line_count, 2, crossing_count, crossing_count), np.float32)
    for line in range(line_count):
        for i in range(crossing_count):
            for j in range(crossing_count):
                length = intersections[line, j] - intersections[line, i]
                start = max(0, int(intersections[line, i] + 1))
                end = min(last, int(intersections[line, j] + 1))
                if end - start < max(min_length, MIN_VISIBLE_FRACTION * length):
                    continue
                for side in range(2):
                    sums = support[line, side]
                    before = sums[max(0, start - 2)] - sums[max(0, start - 2 - OVERSHOOT_PIXELS)]
                    after = sums[min(last, end + 2 + OVERSHOOT_PIXELS)] - sums[min(last, end + 2)]
                    mean = (sums[end] - sums[start]) / (end - start)
                    penalty = OVERSHOOT_WEIGHT * (before + after) / OVERSHOOT_PIXELS
                    scores[line, side, i, j] = mean * (1 - penalty)
    return scores


@compile_kernel
def _join_sides(horizontal: np.ndarray, vertical: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return rows of the top, bottom, left and right line indices, and the quadrilateral's score."""
    rows = np.empty((MAX_QUAD_COUNT, 5))
    count = 0
    for top in range(len(horizontal)):
        for left in range(len(vertical)):
            for right in range(len(vertical)):
                top_score = horizontal[top, 0, left, right]
                if top_score < MIN_SIDE_SCORE:
                    continue
                for bottom in range(len(horizontal)):
                    bottom_score = horizontal[bottom, 1, left, right]
                    left_score, right_score = vertical[left, 0, top, bottom], vertical[right, 1, top, bottom]
                    if min(bottom_score, left_score, right_score) <= MIN_SIDE_SCORE:
                        continue
                    score = (top_score * bottom_score * left_score * right_score) ** 0.25
                    if score < MIN_QUAD_SCORE or count == len(rows):
                        continue
                    w1, w2 = x[top, right] - x[top, left], x[bottom, right] - x[bottom, left]
                    h1, h2 = y[bottom, left] - y[top, left], y[bottom, right] - y[top, right]
                    log_aspect = np.log((w1 + w2) / (h1 + h2) / TYPICAL_ASPECT_RATIO)
                    aspect_error = max(0.0, abs(log_aspect) - LOG_ASPECT_TOLERANCE)
                    taper = np.log(w1 / w2) ** 2 + np.log(h1 / h2) ** 2
                    score *= np.exp(-2 * aspect_error**2 - taper) * ((w1 + w2) * (h1 + h2)) ** AREA_EXPONENT
                    for column, value in enumerate((top, bottom, left, right)):
                        rows[count, column] = value
                    rows[count, 4] = score
                    count += 1
    return rows[:count]


def _compute_saliency(image: np.ndarray, quads: np.ndarray) -> np.ndarray:
    """Weight quadrilaterals by brightness and texture, to demote doors, blackboards and unlit screens."""
    gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    residual = np.minimum(cv2.absdiff(gray, cv2.medianBlur(gray, 5)), 12)
    inner_boxes = np.sort(quads, axis=1)[:, 1:3] + np.array([[3], [-3]])
    (left, top), (right, bottom) = np.clip(inner_boxes, 0, get_size(gray)).astype(int).transpose(1, 2, 0)
    area = np.maximum((right - left) * (bottom - top), 1)
    brightness, texture = (
        np.maximum(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left], 0) / area
        for sums in map(cv2.integral, (gray, residual))
    )
    return (brightness + BRIGHTNESS_OFFSET) ** BRIGHTNESS_EXPONENT * (
        texture + TEXTURE_OFFSET
    ) ** TEXTURE_EXPONENT


def _apply_soft_nms(quads: np.ndarray, scores: np.ndarray, max_count: int) -> list[np.ndarray]:
    """Soft non-maximum suppression: each selection removes its duplicates and decays its neighbors."""
    selected: list[np.ndarray] = []
    while len(selected) < max_count and scores.any():
        quad = quads[scores.argmax()]
        selected.append(quad)
        distances = np.abs((quads - quad) / np.ptp(quad, axis=0)).reshape(-1, 8).max(axis=1)
        decay = np.where(distances < NEIGHBOR_DISTANCE, NEIGHBOR_DECAY, 1)
        scores = scores * np.where(distances < DUPLICATE_DISTANCE, 0, decay)
    return selected
