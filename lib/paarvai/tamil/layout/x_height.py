"""Estimation of a straight line's center and x-height from its horizontal projection profile."""

import numpy as np

# In Tamil print, the mean absolute deviation of the foreground from the center line, in x-heights.
DEVIATION_PER_X_HEIGHT = 0.35


def estimate_center_and_x_height(profile: np.ndarray) -> tuple[float, float]:
    """Return the centroid row and the x-height (the height of ப) for the foreground mass in each row."""
    rows = np.arange(len(profile)) + 0.5
    weights = profile / max(profile.sum(), 1e-6)
    center = float(weights @ rows)
    return center, float(weights @ np.abs(rows - center)) / DEVIATION_PER_X_HEIGHT
