"""Extraction of a glyph's bitmap from an image that holds one glyph."""

import cv2
import numpy as np

from paarvai.imaging.resize import resize_image

WORKING_SIDE = 192  # pixels
MIN_CONTRAST = 40  # gray levels; an image with less is blank
UNSHARP_GAIN = 1.8
MIN_COMPONENT_FRACTION = 0.004  # of the foreground area
MIN_RULE_ASPECT = 4
SPLIT_OFFSET_WEIGHT, MAX_SPLIT_OFFSET = 0.15, 0.35  # for the distance from the center, in widths
DARK_LEVEL = 110  # gray levels
MIN_DARK_BORDER_FRACTION = 0.75  # above it, the glyph is light on dark
BACKGROUND_QUANTILE, DARK_BACKGROUND_QUANTILE = 0.6, 0.95


def crop_to_foreground(bitmap: np.ndarray) -> np.ndarray:
    """Return `bitmap` without its zero margins; the result is empty if it has no foreground."""
    left, top, width, height = cv2.boundingRect(bitmap)
    return bitmap[top : top + height, left : left + width]


def find_split_position(bitmap: np.ndarray) -> float:
    """Return the likeliest boundary between two glyphs in `bitmap`, as a fraction of its width."""
    if bitmap.shape[1] < 5:
        return 0.5
    positions = (np.arange(bitmap.shape[1]) + 0.5) / bitmap.shape[1]
    offsets = np.abs(positions - 0.5)
    return float(
        positions[
            np.argmin(
                bitmap.mean(axis=0) / 255 + SPLIT_OFFSET_WEIGHT * offsets + (offsets > MAX_SPLIT_OFFSET)
            )
        ]
    )


def extract_glyph(image: np.ndarray) -> np.ndarray:
    """Return the cropped bitmap (255 on 0) of an RGB or gray image of either polarity, without specks or
    rules.
    """
    gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
    scale = WORKING_SIDE / max(gray.shape)
    gray = resize_image(gray, (max(1, round(gray.shape[1] * scale)), max(1, round(gray.shape[0] * scale))))
    darkness = _compute_darkness(gray)
    if darkness.max() < MIN_CONTRAST:
        return np.zeros((0, 0), np.uint8)
    # Sharpening reopens the small loops that a thick pen has nearly closed.
    darkness = cv2.addWeighted(darkness, UNSHARP_GAIN, cv2.blur(cv2.blur(darkness, (7, 7)), (7, 7)), -1.0, 0)
    bitmap = cv2.threshold(darkness, 0, 255, cv2.THRESH_OTSU)[1]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(bitmap)
    left, top, width, height, area = stats[1:].T
    image_height, image_width = bitmap.shape
    is_rule = ((top + height < image_height / 10) | (top > 0.9 * image_height)) & (
        width > MIN_RULE_ASPECT * height
    )
    is_rule |= ((left + width < image_width / 10) | (left > 0.9 * image_width)) & (
        height > MIN_RULE_ASPECT * width
    )
    is_glyph = (~is_rule | is_rule.all()) & (area >= MIN_COMPONENT_FRACTION * area.sum())
    return crop_to_foreground(np.r_[0, is_glyph * 255].astype(np.uint8)[labels])


def _compute_darkness(gray: np.ndarray) -> np.ndarray:
    """Return each pixel's darkness relative to the background, whose polarity the border determines."""
    threshold = cv2.threshold(gray, 0, 255, cv2.THRESH_OTSU)[0]
    border = np.concatenate([gray[0], gray[-1], gray[:, 0], gray[:, -1]])
    levels = np.sort(gray[::3, ::3], axis=None, kind="stable")
    if (
        np.mean(border <= threshold) > MIN_DARK_BORDER_FRACTION
        and levels[len(levels) // 2] <= threshold
        and np.median(border) < DARK_LEVEL
    ):
        gray, levels = 255 - gray, 255 - levels[::-1]
    background = int(
        levels[
            int(
                len(levels)
                * (BACKGROUND_QUANTILE if levels[len(levels) // 2] > DARK_LEVEL else DARK_BACKGROUND_QUANTILE)
            )
        ]
    )
    return cv2.subtract(255, cv2.convertScaleAbs(gray, alpha=255 / max(background, 1)))
