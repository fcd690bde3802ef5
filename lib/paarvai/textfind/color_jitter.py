"""Photometric augmentation."""

import cv2
import numpy as np

GAMMA_DEVIATION, GAIN_DEVIATION, TINT_DEVIATION, OFFSET_DEVIATION = 0.25, 0.15, 0.04, 0.05


def jitter_colors(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return RGB `image` with a random gamma, contrast, brightness and tint."""
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, GAMMA_DEVIATION))
    gains = np.exp(rng.normal(0, GAIN_DEVIATION) + rng.normal(0, TINT_DEVIATION, 3))
    levels = (
        (levels - 0.5) * gains + 0.5 + rng.normal(0, OFFSET_DEVIATION) + rng.normal(0, TINT_DEVIATION / 2, 3)
    )
    return cv2.LUT(image, np.rint(255 * levels.clip(0, 1)).astype(np.uint8)[None])
