"""A GIST-like global descriptor: horizontal and vertical gradient energy on a coarse grid."""

import cv2
import numpy as np

from paarvai.imaging.quads import UNIT_SQUARE, make_rectangle
from paarvai.slides.auto.filters import blur_gaussian, filter_band_pass

DESCRIPTOR_VIEW_SIZE = (128, 96)
DESCRIPTOR_GRID = (14, 16)
BORDER_PIXELS = 4  # excluded on every side, where the screen's edge or its surroundings may be visible
SURROUND_WEIGHT, SURROUND_SIGMA = 0.8, 1.5  # center-surround subtraction, in grid cells
MIN_BODY_INSET, MIN_BODY_EXTENT = 0.03, 0.55  # fractions of the slide
BRIGHT_FRACTION = 0.75  # of the slide's median gray level


def compute_global_descriptor(view: np.ndarray, visibility: np.ndarray | float = 1.0) -> np.ndarray:
    """Return a unit vector for a gray `view` of `DESCRIPTOR_VIEW_SIZE`, masked by `visibility`."""
    band = (filter_band_pass(view) * visibility)[BORDER_PIXELS:-BORDER_PIXELS, BORDER_PIXELS:-BORDER_PIXELS]
    dx, dy = band[1:, 1:] - band[1:, :-1], band[1:, 1:] - band[:-1, 1:]
    energy = cv2.resize(cv2.blur(cv2.merge([dx * dx, dy * dy]), (9, 7)), DESCRIPTOR_GRID)
    energy = np.sqrt(np.abs(energy))
    vector = (energy - SURROUND_WEIGHT * blur_gaussian(energy, SURROUND_SIGMA)).ravel()
    vector -= vector.mean()
    return vector / (np.linalg.norm(vector) + 1e-6)


def find_framings(gray: np.ndarray) -> list[np.ndarray]:
    """Return the (4, 2) regions of a slide, in unit coordinates, that may be detected as the screen.

    Dark bars and borders are invisible in a dark room, so a slide that has them also gets its bright body.
    """
    (top, bottom), (left, right) = (_find_bright_span(np.median(gray, axis=axis), gray) for axis in (1, 0))
    body = make_rectangle(left, top, right, bottom)
    return [UNIT_SQUARE, body] if np.abs(body - UNIT_SQUARE).max() > MIN_BODY_INSET else [UNIT_SQUARE]


def _find_bright_span(profile: np.ndarray, gray: np.ndarray) -> tuple[float, float]:
    """Return the fractional extent of the bright entries of `profile`, or (0, 1) if it is too short."""
    is_bright = profile > BRIGHT_FRACTION * np.median(gray[::4, ::4])
    bright = np.flatnonzero(cv2.medianBlur(is_bright.astype(np.uint8), 5))
    start, end = (bright[0] / len(profile), (bright[-1] + 1) / len(profile)) if len(bright) else (0, 1)
    return (start, end) if end - start > MIN_BODY_EXTENT else (0, 1)
