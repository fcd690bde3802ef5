"""Local normalization of a detected line, for text that the page's global binarization does not capture."""

import dataclasses

import cv2
import numpy as np

from paarvai.imaging.resize import get_size, resize_image
from paarvai.tamil.layout.color_projection import BACKGROUND_LEVEL, FOREGROUND_LEVEL, project_to_gray
from paarvai.tamil.layout.connected_components import Components
from paarvai.tamil.layout.page import analyze_line_layout
from paarvai.tamil.layout.preprocessing import PreprocessedPage, warp_image
from paarvai.tamil.layout.text_line import TextLine

CROP_X_HEIGHT = 18  # pixels
CROP_MARGIN_X, CROP_MARGIN_Y = 1.0, 1.45  # x-heights beyond the band's ends and center curve


def normalize_line(
    image: np.ndarray, page: PreprocessedPage, band: TextLine, is_light: bool, stretch: float = 1.0
) -> tuple[PreprocessedPage, list[TextLine]]:
    """Analyze a crop of the input `image` around `band` as an image of one line, with its own colors.

    Args:
        image: The input page, RGB or gray.
        page: Its preprocessed form, in whose coordinates `band` is.
        band: The detected line.
        is_light: Whether the text is lighter than its background.
        stretch: A horizontal scale factor, above 1 for condensed type.

    Returns:
        The result of `analyze_line_layout`, whose transform maps to the input page.
    """
    x = np.linspace(band.left, band.right, 9)
    y = band.compute_center_y(x)
    slope = (y[-1] - y[0]) / (x[-1] - x[0])
    offsets = y - slope * (x - x[0])
    margin_x, margin_y = CROP_MARGIN_X * band.x_height, CROP_MARGIN_Y * band.x_height
    step_y = band.x_height / CROP_X_HEIGHT
    step_x, top = step_y / stretch, offsets.min() - margin_y - slope * margin_x
    size = round((x[-1] - x[0] + 2 * margin_x) / step_x), round((np.ptp(offsets) + 2 * margin_y) / step_y)
    transform = page.transform @ np.array(
        [[step_x, 0, x[0] - margin_x], [slope * step_x, step_y, top], [0, 0, 1]]
    )
    gray = _extract_gray(image, transform, size, is_light)
    _erase_border_clutter(gray)
    local_page, lines = analyze_line_layout(gray)
    return dataclasses.replace(
        local_page, transform=transform @ local_page.transform, page_size=get_size(image)
    ), lines


def _extract_gray(
    image: np.ndarray, transform: np.ndarray, size: tuple[int, int], is_light: bool
) -> np.ndarray:
    """Return a crop of `size` as dark text on light gray. What lies outside `image` is background."""
    oversampling = max(round(float(np.hypot(*transform[:2, 1]))), 1)
    fine_transform = transform @ np.diag([1 / oversampling, 1 / oversampling, 1])
    fine_size = size[0] * oversampling, size[1] * oversampling
    crop = resize_image(warp_image(image, fine_transform, fine_size, cv2.BORDER_REPLICATE), size)
    gray = project_to_gray(crop if crop.ndim == 3 else cv2.merge([crop] * 3), is_light)
    width, height = get_size(image)
    corners = (
        np.array([(0, 0, 1), (width, 0, 1), (width, height, 1), (0, height, 1)])
        @ np.linalg.inv(transform)[:2].T
    )
    gray[cv2.fillConvexPoly(np.zeros_like(gray), np.rint(corners).astype(np.int32), 1) == 0] = (
        BACKGROUND_LEVEL
    )
    return gray


def _erase_border_clutter(gray: np.ndarray) -> None:
    """Erase the components that touch the crop's border and are off its center, or span its height."""
    components = Components.from_mask(gray < (BACKGROUND_LEVEL + FOREGROUND_LEVEL) / 2)
    touches_top, touches_bottom = components.top == 0, components.bottom == len(gray)
    is_off_center = (components.bottom < len(gray) / 2) | (components.top > len(gray) / 2)
    is_clutter = ((touches_top | touches_bottom) & is_off_center) | (touches_top & touches_bottom)
    is_clutter[0] = False
    gray[cv2.dilate(is_clutter[components.labels].view(np.uint8), np.ones((3, 3), np.uint8)) > 0] = (
        BACKGROUND_LEVEL
    )
