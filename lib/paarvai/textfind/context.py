"""Context features: the neighborhood of each cell in a map of the probability of text."""

import cv2
import numpy as np

from paarvai.textfind.feature_maps import blur_triangular
from paarvai.textfind.mlp import logit

BLUR_WIDTHS = (3, 7, 15, 41)  # in cells, as are all the sizes here
BAR_SHAPES = ((9, 1), (1, 9), (25, 3), (3, 25))  # width, height
CLOSING_SHAPES = ((1, 11), (11, 1), (5, 5), (11, 11), (23, 23))  # height, width
OPENING_SIDES = (7, 17)  # applied to the 11 × 11 closing


def compute_context_features(probability: np.ndarray) -> list[np.ndarray]:
    """Return 21 planes in the shape of `probability`, each scaled to about unit size.

    They are its log odds, blurs, dilations, closings (which fill the gaps between words and lines) and
    openings.
    """
    planes = [logit(probability).clip(-6, 6) / 3]
    planes += [4 * blur_triangular(probability, width) - 1 for width in BLUR_WIDTHS]
    planes += [4 * cv2.blur(probability, shape) - 1 for shape in BAR_SHAPES]
    smoothed = cv2.blur(probability, (3, 3))
    for shape in CLOSING_SHAPES:
        dilated = cv2.dilate(smoothed, np.ones(shape, np.uint8))
        planes += [3 * dilated - 1, 3 * cv2.erode(dilated, np.ones(shape, np.uint8)) - 1]
    closed = planes[-3]
    return planes + [
        cv2.morphologyEx(closed, cv2.MORPH_OPEN, np.ones((s, s), np.uint8)) for s in OPENING_SIDES
    ]
