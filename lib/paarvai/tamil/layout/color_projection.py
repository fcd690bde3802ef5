"""Conversion of a crop with text of any color, on any background, to dark text on light gray."""

import cv2
import numpy as np

MAX_SAMPLE_COUNT = 4000
MIN_CONTRAST = 40
LUMINANCE_WEIGHTS = (0.3, 0.59, 0.11)
BACKGROUND_LEVEL, FOREGROUND_LEVEL = 235, 35


def project_to_gray(crop: np.ndarray, is_light: bool | None = None) -> np.ndarray:
    """Project an RGB `crop`, whose text has a margin, on the first principal component of its colors.

    `is_light` says whether the text is lighter than its background. If None, that is estimated.
    """
    colors = crop.reshape(-1, 3).astype(np.float32)
    axis = cv2.PCACompute(colors[:: 1 + len(colors) // MAX_SAMPLE_COUNT].copy(), None, maxComponents=1)[1][0]
    levels = (colors @ (axis if axis @ LUMINANCE_WEIGHTS > 0 else -axis)).reshape(crop.shape[:2])
    # A detected line's crop can extend beyond its banner, so its border does not show the background.
    border = [levels[0], levels[-1]] if is_light is None else []
    levels -= np.median(np.concatenate([*border, levels[::2, ::8].ravel()]))
    # The text is on the side on which the middle rows deviate more from the background.
    low, high = np.percentile(levels[len(levels) // 4 : len(levels) - len(levels) // 4], (4, 96))
    contrast = (
        min(low, -MIN_CONTRAST)
        if (-low > high if is_light is None else not is_light)
        else max(high, MIN_CONTRAST)
    )
    return (
        (BACKGROUND_LEVEL - (BACKGROUND_LEVEL - FOREGROUND_LEVEL) * levels / contrast)
        .clip(0, 255)
        .astype(np.uint8)
    )
