"""Conversion of an image to darkness relative to the local background: 0 is background, 255 is black."""

import cv2
import numpy as np

from paarvai.imaging.resize import get_size, resize_image

MIN_FOREGROUND_DARKNESS, MAX_THRESHOLD = 36, 90
BACKGROUND_DOWNSCALE = 4  # the background is smooth, so it is estimated at a lower resolution
LIGHT_BACKGROUND_LEVEL = 170  # an image with a higher median is never inverted
MIN_LOCAL_CONTRAST = 40  # gray levels, for a pixel to vote on the polarity
OTSU_FRACTION = 0.8  # Otsu's threshold itself breaks thin strokes
NOISE_PERCENTILE, NOISE_MARGIN = 70, 4


def convert_to_gray(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def downscale_image(image: np.ndarray, factor: int) -> np.ndarray:
    """Average `factor` × `factor` blocks. Partial blocks are cropped, since that is much faster in OpenCV."""
    width, height = (max(side // factor, 1) for side in get_size(image))
    return resize_image(image[: height * factor, : width * factor], (width, height))


def normalize_polarity(image: np.ndarray) -> np.ndarray:
    """Invert `image` if most of the pixels that differ from their local median are lighter than it."""
    if np.median(convert_to_gray(image[::8, ::8].copy())) > LIGHT_BACKGROUND_LEVEL:
        return image
    gray = convert_to_gray(image[::2, ::2].copy())
    contrast = gray.astype(np.int16) - cv2.medianBlur(gray, min(_get_kernel_size(gray) | 1, 99))
    is_light_text = (contrast > MIN_LOCAL_CONTRAST).sum() > 2 * (contrast < -MIN_LOCAL_CONTRAST).sum()
    return 255 - image if is_light_text else image


def compute_darkness(image: np.ndarray) -> np.ndarray:
    """Return 255 × (background - pixel) / background per channel; the background is a grayscale closing."""
    size = get_size(image)
    kernel = np.ones((max(_get_kernel_size(image) // BACKGROUND_DOWNSCALE, 3) | 1,) * 2, np.uint8)
    closed = cv2.morphologyEx(downscale_image(image, BACKGROUND_DOWNSCALE), cv2.MORPH_CLOSE, kernel)
    background = cv2.blur(closed, (3, 3))
    # On a dark border, dividing by the background would amplify noise into foreground.
    divisor = np.maximum(background, np.uint8(max(0.5 * np.percentile(background, 90), 1)))
    difference = cv2.subtract(resize_image(background, size), image)
    darkness = cv2.divide(difference, resize_image(divisor, size), scale=255)
    # A closing follows the maxima of the background's noise, so the median is subtracted as its bias.
    return cv2.addWeighted(darkness, 1, darkness, 0, -float(np.median(darkness[::5, ::5])))


def compute_foreground_threshold(darkness: np.ndarray) -> float:
    """Return a threshold slightly below Otsu's, but above the noise of a blank page."""
    sample = darkness[::2, ::2].copy()
    otsu_threshold = cv2.threshold(sample, 0, 255, cv2.THRESH_OTSU)[0]
    noise_floor = NOISE_MARGIN * float(np.percentile(sample[::3, ::3], NOISE_PERCENTILE))
    return min(max(OTSU_FRACTION * otsu_threshold, MIN_FOREGROUND_DARKNESS, noise_floor), MAX_THRESHOLD)


def _get_kernel_size(image: np.ndarray) -> int:
    """Return a length in pixels that exceeds any stroke width, on a page or on an image of one word."""
    short_side, long_side = sorted(image.shape[:2])
    return max(long_side // 36, min(short_side // 2, 48), 3)
