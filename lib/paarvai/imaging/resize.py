"""Resizing images to a working resolution. Sizes are (width, height) in pixels."""

import cv2
import numpy as np


def get_size(image: np.ndarray) -> tuple[int, int]:
    """Return the (width, height) of an array of shape (height, width, ...)."""
    return image.shape[1], image.shape[0]


def fit_size(size: tuple[int, int], long_side: int) -> tuple[int, int]:
    """Scale `size` down, keeping its aspect ratio, so that neither side exceeds `long_side`."""
    scale = min(1.0, long_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resize_image(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize by area averaging or, when enlarging, bilinear interpolation. An equal size returns `image`."""
    if size == get_size(image):
        return image
    is_downscaling = size[0] < image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if is_downscaling else cv2.INTER_LINEAR)


def fit_image(image: np.ndarray, long_side: int) -> np.ndarray:
    """Downscale `image` so that neither side exceeds `long_side`."""
    return resize_image(image, fit_size(get_size(image), long_side))
