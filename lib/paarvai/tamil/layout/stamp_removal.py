"""Removal of library stamps from a color scan, preserving the text beneath them."""

import cv2
import numpy as np

from paarvai.imaging.resize import get_size, resize_image
from paarvai.tamil.layout.background_normalization import (
    MIN_FOREGROUND_DARKNESS,
    compute_darkness,
    convert_to_gray,
    downscale_image,
)

WORKING_X_HEIGHT = 7  # pixels
MIN_TINT = 0.05  # chromaticity difference from the text's median
STAMP_DARKNESS_PERCENTILE = 85
MIN_STAMP_BREADTH, MIN_STAMP_LENGTH, STAMP_MARGIN = 3.5, 8, 2  # x-heights
MIN_ROUND_FILL, MAX_ROUND_FILL, MAX_ROUND_ASPECT = 0.7, 0.85, 2.2  # an ellipse fills π/4 of its rectangle
MAX_STAMP_DENSITY = 0.2  # a large colored word is denser than a frame


def remove_stamps(
    darkness: np.ndarray, image: np.ndarray, x_height: float
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return `darkness` without the violet or round frames, and their content, whose hue is not the text's.

    `image` is the RGB or gray source of `darkness`. The second result has each stamp's 4 × 2 corners.
    """
    factor = max(round(x_height / WORKING_X_HEIGHT), 1)
    if image.ndim == 2 or min(darkness.shape) < MIN_STAMP_LENGTH * x_height:
        return darkness, []
    color_darkness = compute_darkness(downscale_image(image, factor))
    is_foreground = convert_to_gray(color_darkness) > MIN_FOREGROUND_DARKNESS
    if not is_foreground.any():
        return darkness, []
    # Scanners and JPEG subsample the chroma, so it is averaged over a few pixels.
    blurred = cv2.blur(
        cv2.bitwise_and(color_darkness, color_darkness, mask=is_foreground.view(np.uint8)), (5, 5)
    )
    colors = blurred.reshape(-1, 3).compress(is_foreground.ravel(), axis=0).T.astype(np.float32, "C")
    red, green, blue = colors / colors.mean(axis=0)
    magenta, cyan = green - (red + blue) / 2, (red - blue) / 2
    magenta, cyan = magenta - np.median(magenta), cyan - np.median(cyan)
    # Stains are browner than the text, which gives negative values on both axes.
    tint, violet = np.zeros((2, *is_foreground.shape), np.float32)
    tint[is_foreground], violet[is_foreground] = (
        np.maximum(magenta, cyan),
        np.minimum(magenta, magenta + 2 * cyan),
    )
    stamp_mask = np.zeros(is_foreground.shape, np.uint8)
    frames = _find_stamp_frames(tint > MIN_TINT, violet, x_height / factor)
    for corners in frames:
        cv2.fillConvexPoly(stamp_mask, corners, 1)
    if not stamp_mask.any():
        return darkness, []
    alpha = (tint / MIN_TINT * 2.5 - 1).clip(0, 1) * stamp_mask
    alpha = resize_image(cv2.dilate(alpha, np.ones((2, 2), np.uint8)), get_size(darkness))
    # Text under a stamp is darker than the stamp alone.
    stamp_darkness = (
        np.percentile(darkness[alpha > 0.5], STAMP_DARKNESS_PERCENTILE) if alpha.max() > 0.5 else 0
    )
    levels = np.arange(256)
    lookup_table = np.clip((levels - stamp_darkness) * 255 / max(255 - stamp_darkness, 1) * 2, 0, levels)
    darkness = cv2.blendLinear(darkness, cv2.LUT(darkness, lookup_table.astype(np.uint8)), 1 - alpha, alpha)
    return darkness, [corners * factor for corners in frames]


def _find_stamp_frames(is_tinted: np.ndarray, violet: np.ndarray, x_height: float) -> list[np.ndarray]:
    """Return the corners of a rotated rectangle around each stamp."""
    dilated = cv2.dilate(is_tinted.view(np.uint8), np.ones((5, 5), np.uint8))
    border = round(x_height)  # the page's edge must not connect two frames
    dilated[:border] = dilated[-border:] = dilated[:, :border] = dilated[:, -border:] = 0
    frames = []
    for contour in cv2.findContours(dilated, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if (
            min(width, height) < MIN_STAMP_BREADTH * x_height
            or max(width, height) < MIN_STAMP_LENGTH * x_height
        ):
            continue
        window = np.s_[top : top + height, left : left + width]
        center, sides, angle = cv2.minAreaRect(contour)
        fill = cv2.contourArea(cv2.convexHull(contour)) / (sides[0] * sides[1] + 1)
        is_violet = np.median(violet[window][is_tinted[window]]) > MIN_TINT / 2
        is_round = MIN_ROUND_FILL < fill < MAX_ROUND_FILL and max(sides) < MAX_ROUND_ASPECT * min(sides)
        if (is_violet or is_round) and is_tinted[window].mean() < MAX_STAMP_DENSITY:
            padded_sides = [side + 2 * STAMP_MARGIN * x_height for side in sides]  # a frame may be incomplete
            frames.append(cv2.boxPoints((center, padded_sides, angle)).astype(np.int32))
    return frames
