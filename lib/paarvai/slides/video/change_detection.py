"""Frame differencing, which detects a change on the screen at a fraction of the cost of identification."""

import cv2
import numpy as np

from paarvai.imaging.resize import get_size
from paarvai.imaging.video import Frame

CHANGE_VIEW_SIZE = (320, 240)
MIN_DIFFERENCE = 5  # gray levels
RELATIVE_TOLERANCE = 0.1  # of each view's amplitude, for flicker
NOISE_WEIGHT = 4
MIN_CHANGED_FRACTION = 0.0004  # of the view: about one short word


def extract_change_view(frame: Frame, corners: np.ndarray) -> np.ndarray:
    """Return the int16 band-pass response in the bounding box of `corners`, which ignores exposure."""
    last = np.subtract(get_size(frame.decoded), 1)
    (left, top), (right, bottom) = np.clip([corners.min(axis=0), corners.max(axis=0)], 0, last).astype(int)
    crop = frame.decoded[top : bottom + 1, left : right + 1]
    green = cv2.extractChannel(cv2.resize(crop, CHANGE_VIEW_SIZE), 1)
    return cv2.subtract(cv2.blur(green, (3, 3)), cv2.blur(green, (15, 15)), dtype=cv2.CV_16S)


def compute_changed_fraction(first: np.ndarray, second: np.ndarray) -> float:
    """Return the fraction of the pixels of two change views that differ by more than noise and flicker."""
    difference = cv2.absdiff(first, second)
    noise = float(np.minimum(difference[::6, ::6], 3 * MIN_DIFFERENCE).mean())
    floor = MIN_DIFFERENCE + min(NOISE_WEIGHT * noise, 2 * MIN_DIFFERENCE)
    tolerance = cv2.addWeighted(np.abs(first), RELATIVE_TOLERANCE, np.abs(second), RELATIVE_TOLERANCE, floor)
    return np.count_nonzero(difference > tolerance) / difference.size
