"""A simulated user who corrects a prediction, one brush stroke at a time."""

import cv2
import numpy as np

from paarvai.core.regions import NON_TEXT, TEXT

POINT_SPACING = 6  # pixels between the points of a stroke
MAX_STROKE_LENGTH = 300  # pixels


def find_largest_error(predicted: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, int] | None:
    """Return the largest component of false negatives or of false positives, with its true class."""
    for min_width in (3, 1):  # 1-pixel errors are considered only when there are no others
        patches = []
        for errors, label in (
            (~predicted & (truth == TEXT), TEXT),
            (predicted & (truth == NON_TEXT), NON_TEXT),
        ):
            visible = cv2.morphologyEx(errors.view(np.uint8), cv2.MORPH_OPEN, np.ones((min_width, min_width)))
            count, components, stats, _ = cv2.connectedComponentsWithStats(visible, connectivity=4)
            if count > 1:
                largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
                patches.append((stats[largest, cv2.CC_STAT_AREA], components == largest, label))
        if patches:
            return max(patches, key=lambda patch: patch[0])[1:]
    return None


def simulate_stroke(patch: np.ndarray, max_radius: float) -> np.ndarray:
    """Return the mask of one stroke along the ridge of the boolean `patch`, no wider than the patch."""
    left, top, width, height = cv2.boundingRect(patch.view(np.uint8))
    cropped = np.pad(patch[top : top + height, left : left + width], 1)
    points = np.argwhere(cropped)[:, ::-1] + (left - 1, top - 1)
    depth = cv2.distanceTransform(cropped.view(np.uint8), cv2.DIST_L2, 5)[cropped]
    centered = points - points.mean(axis=0)
    axis = np.linalg.eigh(centered.T @ centered)[1][:, -1]
    start = (depth - 0.01 * np.abs(centered @ axis)).argmax()
    slices, offsets = np.rint((points - points[start]) @ axis / POINT_SPACING), centered @ (-axis[1], axis[0])
    path = [start]
    for direction in (1, -1):
        path.reverse()
        last = start
        for step in range(1, MAX_STROKE_LENGTH // POINT_SPACING // 2 + 1):
            candidates = np.flatnonzero(
                (slices == direction * step) & (np.abs(offsets - offsets[last]) <= POINT_SPACING)
            )
            if not len(candidates) or depth[candidates].max() < 0.5 * min(depth[start], 2 * max_radius):
                break
            last = candidates[
                (depth[candidates] - 0.1 * np.abs(offsets[candidates] - offsets[last])).argmax()
            ]
            path.append(last)
    stroke = np.zeros(patch.shape, np.uint8)
    thickness = max(1, round(2 * min(max_radius, float(np.median(depth[path]))) - 1))
    cv2.polylines(stroke, [points[[*path, path[-1]]].astype(np.int32)], False, 1, thickness)
    return stroke.view(bool)


def paint_stroke(scribbles: np.ndarray, stroke: np.ndarray, label: int, truth: np.ndarray) -> None:
    """Set `scribbles` to `label` on `stroke`, except where `truth` has another class."""
    scribbles[stroke & (truth == label)] = label
