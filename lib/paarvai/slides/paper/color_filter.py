"""The color distance between slides: the first stage of the paper's matching (section V)."""

import numpy as np

from paarvai.slides.parameters import PaperParameters

# The six features have different units. On simulated captures, these scales minimized the search space at a
# fixed recall. The center has a low weight, because a color cast moves it.
CENTER_SCALE = 0.35
SIGMA_SCALE = 1.25  # of the logarithm, because room light shrinks an ellipse by a factor
ANGLE_SCALE = 1.4
DENSITY_SCALE = 0.6
SPREAD_SCALE = 0.2


def compute_color_distances(query: np.ndarray, slides: np.ndarray, parameters: PaperParameters) -> np.ndarray:
    """Return the (n,) distances in [0, 1] from one `COLOR_DTYPE` record to n. Those up to Tc pass."""
    if parameters.colour_filter == "none":
        return np.zeros(len(slides))
    if parameters.colour_filter == "histogram":
        bins = np.flatnonzero(query["histogram"][0])
        overlap = np.minimum(slides["histogram"][:, bins].astype(np.float32), query["histogram"][0, bins])
        return np.clip(1 - overlap.sum(axis=1), 0, 1)
    if parameters.peaks:
        distances = _compute_peak_distances(query["peaks"][0], slides["peaks"])
    else:
        distances = compute_ellipse_distances(query["ellipse"], slides["ellipse"])
    if parameters.spread:
        distances = np.hypot(
            distances, np.linalg.norm(slides["spread"] - query["spread"], axis=1) / SPREAD_SCALE
        )
    return distances / (1 + distances)


def compute_ellipse_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the Euclidean distance of scaled (..., 6) features c_f, with broadcasting.

    The angle difference wraps at π, and is weighted by the elongation of the rounder ellipse.
    """
    difference = first - second
    difference[..., 2:4] = np.log((first[..., 2:4] + 1e-9) / (second[..., 2:4] + 1e-9))
    angle = (difference[..., 4] + np.pi / 2) % np.pi - np.pi / 2
    difference[..., 4] = angle * np.minimum(_compute_elongation(first), _compute_elongation(second))
    scales = (CENTER_SCALE, CENTER_SCALE, SIGMA_SCALE, SIGMA_SCALE, ANGLE_SCALE, DENSITY_SCALE)
    return np.linalg.norm(difference / np.array(scales, np.float32), axis=-1)


def _compute_elongation(ellipses: np.ndarray) -> np.ndarray:
    sigma_r, sigma_g = ellipses[..., 2], ellipses[..., 3]
    return np.abs(sigma_r - sigma_g) / (np.maximum(sigma_r, sigma_g) + 1e-9)


def _compute_peak_distances(query: np.ndarray, slides: np.ndarray) -> np.ndarray:
    """Return the symmetric, mass-weighted Chamfer distance between sets of peak ellipses."""
    distances = compute_ellipse_distances(query[None, :, None, :6], slides[:, None, :, :6])
    query_mass, slide_mass = query[None, :, 6], slides[..., 6]
    forward = np.where(slide_mass[:, None] > 0, distances, np.inf).min(axis=2)
    backward = np.where(query_mass[..., None] > 0, distances, np.inf).min(axis=1)
    return (
        (forward * query_mass).sum(axis=1) / query_mass.sum()
        + (backward * slide_mass).sum(axis=1) / slide_mass.sum(axis=1)
    ) / 2
