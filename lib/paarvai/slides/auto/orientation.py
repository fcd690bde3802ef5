"""The in-plane rotation of a page, from the dominant gradient orientation of the photo."""

import cv2
import numpy as np

from paarvai.imaging.quads import make_rectangle
from paarvai.imaging.resize import fit_image
from paarvai.slides.auto.filters import filter_band_pass

WORKING_SIDE = 480  # pixels; text lines merge into ridges at this size
SMOOTHING_DEGREES = 3


def estimate_text_angle(gray: np.ndarray) -> int:
    """Return the clockwise angle of the text lines and rules in `gray`, in degrees from -90 to 89."""
    band = filter_band_pass(fit_image(gray, WORKING_SIDE))
    magnitude, angle = cv2.cartToPolar(
        cv2.Scharr(band, -1, 1, 0), cv2.Scharr(band, -1, 0, 1), angleInDegrees=True
    )
    histogram = np.bincount(angle.astype(np.int32).ravel(), np.square(magnitude).ravel(), 361)
    kernel = cv2.getGaussianKernel(6 * SMOOTHING_DEGREES - 1, SMOOTHING_DEGREES).ravel()
    smoothed = np.convolve(np.tile(histogram[:180] + histogram[180:360], 3), kernel, "same")[180:360]
    return int(smoothed.argmax()) - 90


def build_rotated_region(photo_size: tuple[int, int], degrees: float) -> np.ndarray:
    """Return the (4, 2) corners of a rectangle at `degrees` that is centered on the photo and covers most."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    rotation, center = np.array([(cos, sin), (-sin, cos)]), np.divide(photo_size, 2)
    bounding = np.abs(rotation) @ center
    extent = (bounding + (center if abs(cos) > abs(sin) else center[::-1])) / 2
    return make_rectangle(*-extent, *extent) @ rotation + center
