"""Filters that make slides and photos comparable across illumination, contrast and color cast."""

import math

import cv2
import numpy as np

from paarvai.imaging.quads import make_rectangle, measure_sides, rectify_image, transform_points

MIN_CONTRAST = 0.8  # gray levels of band-pass amplitude, below which there is no text
# The regularizer of `normalize_contrast`, relative to the local energy of noise and of text.
NOISE_FLOOR_WEIGHT, MAX_TEXT_FLOOR_WEIGHT, MIN_TEXT_FLOOR_WEIGHT = 6, 0.3, 0.02
LEVEL_BIAS = 0.45  # octaves; rounds the choice of pyramid level


def blur_gaussian(image: np.ndarray, sigma_x: float, sigma_y: float | None = None) -> np.ndarray:
    """Blur with a Gaussian truncated at 2.5 sigma. Sigmas are in pixels; `sigma_y` defaults to `sigma_x`."""
    sigma_y = sigma_y or sigma_x
    size = [2 * int(2.5 * sigma + 0.5) + 1 for sigma in (sigma_x, sigma_y)]
    return cv2.GaussianBlur(image, size, sigmaX=sigma_x, sigmaY=sigma_y, borderType=cv2.BORDER_REPLICATE)


def filter_band_pass(gray: np.ndarray) -> np.ndarray:
    """Return the contrast-normalized band-pass response: about ±1 on text of any contrast, less on noise."""
    levels = gray.astype(np.float32)
    return normalize_contrast(blur_gaussian(levels, 0.7) - cv2.blur(blur_gaussian(levels, 1.0), (5, 5)))


def filter_strokes(gray: np.ndarray, blur_sigmas: tuple[float, float] = (0.7, 0.7)) -> np.ndarray:
    """Return the stroke map: a band-pass response without the bars, rules and rows that slides share."""
    levels = blur_gaussian(gray.astype(np.float32), *blur_sigmas)
    strokes = levels - cv2.blur(levels, (7, 1))
    return normalize_contrast(strokes - cv2.blur(strokes, (1, 15)))


def normalize_contrast(band: np.ndarray) -> np.ndarray:
    """Local contrast normalization: divide a zero-mean image by its regularized 7 × 7 RMS."""
    energy = cv2.blur(band * band, (7, 7))
    sample = np.sort(energy[3::8, 3::8], axis=None)
    noise_energy, text_energy = sample[len(sample) // 4], sample[len(sample) * 19 // 20]
    floor = (
        MIN_CONTRAST**2
        + min(NOISE_FLOOR_WEIGHT * noise_energy, MAX_TEXT_FLOOR_WEIGHT * text_energy)
        + MIN_TEXT_FLOOR_WEIGHT * text_energy
    )
    return band / np.sqrt(energy + np.float32(floor))


class ImagePyramid:
    """A lazily built octave pyramid, from which a quadrilateral is sampled without aliasing."""

    def __init__(self, image: np.ndarray) -> None:
        self.levels = [image]
        self.height, self.width = image.shape[:2]

    def rectify(self, corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Warp the (4, 2) pixel `corners` to `size` (width, height), from the level of the nearest scale."""
        scale = math.sqrt(math.prod(measure_sides(corners)) / math.prod(size))
        level = int(min(math.log2(max(scale, 1)) + LEVEL_BIAS, math.log2(min(self.width, self.height))))
        while len(self.levels) <= level:
            self.levels.append(
                cv2.resize(self.levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            )
        return rectify_image(self.levels[level], corners / 2**level, size)

    def compute_visibility(self, corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Return a float32 mask for `rectify(corners, size)`: 1 inside the image, and 0 outside."""
        if (corners >= 0).all() and (corners <= (self.width, self.height)).all():
            return np.ones(size[::-1], np.float32)
        border = make_rectangle(1, 1, self.width - 1, self.height - 1).astype(np.float32)
        visibility = np.zeros(size[::-1], np.float32)
        _, intersection = cv2.intersectConvexConvex(corners.astype(np.float32), border)
        if intersection is not None:
            polygon = transform_points(intersection, corners, make_rectangle(0, 0, *size))
            cv2.fillConvexPoly(visibility, np.rint(polygon).astype(np.int32), 1)
        return visibility
