"""Detection of the slides on a handout or notes page."""

from collections.abc import Callable

import cv2
import numpy as np

from paarvai.core.shapes import Box
from paarvai.imaging.resize import get_size

PAPER_ASPECT_RATIOS = (297 / 210, 11 / 8.5)  # ISO A and US Letter, which slides rarely have
SLIDE_ASPECT_RATIOS = (5 / 4, *PAPER_ASPECT_RATIOS, 4 / 3, 3 / 2, 16 / 10, 16 / 9)
PAPER_TOLERANCE, SLIDE_TOLERANCE, SIZE_TOLERANCE = 0.01, 0.025, 0.03  # relative
AREA_RANGE = (0.025, 0.6)  # a slide's fraction of the page, from 16 to a page up to a notes page
MAX_FIRST_TOP, MAX_FIRST_RIGHT = 0.2, 0.51  # fractions of the page
MAX_SLIDE_COUNT = 16
MIN_FILL = 0.95  # of the bounding box
MIN_CONTRAST = 12  # gray levels below the paper


def find_slide_boxes(page: np.ndarray, read_placed_boxes: Callable[[], list[Box]] = list) -> list[Box]:
    """Find the slides on an RGB `page` that is portrait, or landscape with the proportions of paper.

    Args:
        read_placed_boxes: Returns the boxes in which the PDF embeds other pages. They locate slides that
            have no visible outline. Without them, the framed or filled rectangles of `page` are used.

    Returns:
        The slides' boxes in fractions of the page, row by row. Empty if the page is not a handout.
    """
    size = width, height = get_size(page)
    if width >= height and not _is_near(width / height, PAPER_ASPECT_RATIOS, PAPER_TOLERANCE):
        return []
    return _select_slides(read_placed_boxes(), size) or _select_slides(_detect_rectangles(page), size)


def crop_box(page: np.ndarray, box: Box) -> np.ndarray:
    """Return the part of `page` inside `box`, which is in fractions of the page."""
    left, top, right, bottom = np.rint(np.multiply(box, get_size(page) * 2)).astype(int)
    return np.ascontiguousarray(page[top:bottom, left:right])


def compute_page_side(box: Box, slide_side: int) -> int:
    """Return a long side for the page at which the slide in `box` is at least `slide_side` pixels wide."""
    return round(slide_side * PAPER_ASPECT_RATIOS[0] / (box[2] - box[0]))


def _detect_rectangles(page: np.ndarray) -> list[Box]:
    """Return the outer contours of the non-paper pixels that fill their bounding box."""
    darkest = np.minimum(np.minimum(page[..., 0], page[..., 1]), page[..., 2])
    paper_level = np.median(np.concatenate([darkest[0], darkest[-1], darkest[:, 0], darkest[:, -1]]))
    foreground, (width, height) = (darkest < paper_level - MIN_CONTRAST).astype(np.uint8), get_size(page)
    boxes = []
    for contour in cv2.findContours(foreground, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, w, h = cv2.boundingRect(contour)
        if cv2.contourArea(contour) >= MIN_FILL * w * h:
            boxes.append((x / width, y / height, (x + w) / width, (y + h) / height))
    return boxes


def _select_slides(boxes: list[Box], page_size: tuple[int, int]) -> list[Box]:
    """Keep those `boxes` with a slide's area and aspect ratio that are as large as the largest such box."""
    page_ratio = page_size[0] / page_size[1]
    sizes = {
        box: (width, height)
        for box in boxes
        if min(width := box[2] - box[0], height := box[3] - box[1]) > 0
        and AREA_RANGE[0] <= width * height <= AREA_RANGE[1]
        and _is_near(page_ratio * width / height, SLIDE_ASPECT_RATIOS, SLIDE_TOLERANCE)
    }
    if not sizes:
        return []
    slide_width, slide_height = max(sizes.values())
    slides = [
        box
        for box, (width, height) in sizes.items()
        if _is_near(width, (slide_width,), SIZE_TOLERANCE)
        and _is_near(height, (slide_height,), SIZE_TOLERANCE)
    ]
    first_top = min(box[1] for box in slides)
    slides.sort(key=lambda box: (round((box[1] - first_top) / slide_height), box[0]))
    # A single rectangle is a figure, unless it is where a notes page or a handout has its first slide.
    is_first_cell = first_top <= MAX_FIRST_TOP and (page_ratio < 1 or slides[0][2] <= MAX_FIRST_RIGHT)
    return slides if 1 < len(slides) <= MAX_SLIDE_COUNT or (len(slides) == 1 and is_first_cell) else []


def _is_near(value: float, targets: tuple[float, ...], tolerance: float) -> bool:
    return any(abs(value / target - 1) <= tolerance for target in targets)
