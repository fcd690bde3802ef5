"""The layout signature (section IV B): boxes of eight kinds, extracted alike from a slide and its photo.

The paper defines the kinds and their feature vectors, and defers the extraction to an earlier paper. The
morphological extraction here is this project's own. Lengths are in pixels of `LAYOUT_SIZE`.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from paarvai.core.ocr_result import PixelBox
from paarvai.slides.parameters import NODES

LAYOUT_SIZE = (560, 448)  # about the size of the paper's captures; every image is stretched to it
TEXT, IMAGE, BULLET, RULE, VERTICAL_RULE, BAR, VERTICAL_TEXT, VERTICAL_BAR = range(len(NODES))
LAYOUT_COLUMNS = ("kind", "y", "x", "h", "w", "words", "density")  # the paper's feature vector

BORDER_PIXELS = 7  # excluded on every side, where the screen's surroundings may be visible
BACKGROUND_STRIDE = 4
MIN_CONTRAST, MIN_RELATIVE_CONTRAST = 5.0, 0.2
MIN_RULE_LENGTH, MAX_RULE_THICKNESS = 90, 15
WORD_GAP = 23
MIN_TEXT_WIDTH, MIN_TEXT_HEIGHT, MAX_TEXT_HEIGHT = 14, 3, 56
MIN_CORE_DENSITY = 0.45  # relative to the densest nearby row
MIN_BULLET_GAP, MIN_BULLET_SIDE, MAX_BULLET_SIDE, MIN_BULLET_FILL = 6, 3, 16, 0.65
MIN_PANEL_AREA = 150  # pixels of the strided background
MIN_BAR_ASPECT_RATIO = 3
MAX_ELEMENT_COUNT = 120

Element = tuple[float, ...]  # one row of `LAYOUT_COLUMNS`


def extract_layout(page: np.ndarray) -> np.ndarray:
    """Return (n, 7) float32 `LAYOUT_COLUMNS` for an RGB image of `LAYOUT_SIZE`, sorted by kind, then y."""
    gray = cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)
    scale = 1 / BACKGROUND_STRIDE
    background = cv2.medianBlur(cv2.resize(gray, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), 11)
    foreground = segment_foreground(gray, background)
    horizontal = _open_mask(foreground, MIN_RULE_LENGTH, 1)
    vertical = _open_mask(foreground, 1, MIN_RULE_LENGTH)
    text = foreground & ~cv2.dilate(horizontal | vertical, _build_kernel(5, 5))
    panels = _find_panels(background)
    elements = [
        *(
            _build_element(RULE if _measure_box(box)[1] <= MAX_RULE_THICKNESS else IMAGE, box, foreground)
            for box in _find_boxes(_close_mask(horizontal, 15, 3))
        ),
        *(
            _build_element(VERTICAL_RULE, box, foreground)
            for box in _find_boxes(_close_mask(vertical, 3, 15))
            if _measure_box(box)[0] <= MAX_RULE_THICKNESS
        ),
        *(_build_element(IMAGE, box, foreground) for box in panels if _classify_bar(box) is None),
        *_find_text_elements(text, panels),
    ]
    largest = sorted(elements, key=lambda element: -element[3] * element[4])[:MAX_ELEMENT_COUNT]
    return np.array(sorted(largest), np.float32).reshape(-1, len(LAYOUT_COLUMNS))


def segment_foreground(gray: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Return 255 where the contrast of `gray` with the strided `background` is half its local maximum."""
    smoothed = cv2.GaussianBlur(gray, (0, 0), 1.0)
    # At a step in the background, such as a bar's edge, every level between its two sides is background.
    upper, lower = (
        cv2.resize(operation(background, _build_kernel(3, 3)), LAYOUT_SIZE)
        for operation in (cv2.dilate, cv2.erode)
    )
    contrast = cv2.max(cv2.subtract(smoothed, upper), cv2.subtract(lower, smoothed))
    contrast[:BORDER_PIXELS] = contrast[-BORDER_PIXELS:] = 0
    contrast[:, :BORDER_PIXELS] = contrast[:, -BORDER_PIXELS:] = 0
    local_max = cv2.dilate(contrast, _build_kernel(15, 9))
    threshold = max(MIN_CONTRAST, MIN_RELATIVE_CONTRAST * np.quantile(local_max[::4, ::4], 0.98))
    return cv2.compare(contrast, local_max // 2, cv2.CMP_GT) & cv2.compare(local_max, threshold, cv2.CMP_GT)


def _find_text_elements(text: np.ndarray, panels: list[PixelBox]) -> Iterator[Element]:
    horizontal_text = text.copy()
    for box in _find_boxes(_close_mask(text, 1, 13)):
        if _is_vertical_text(box, text):
            _crop(horizontal_text, box)[:] = 0
            kind = VERTICAL_BAR if _is_on_bar(box, panels, VERTICAL_BAR) else VERTICAL_TEXT
            yield _build_element(kind, box, text, _count_words(_crop(text, box).T))
    cores = _find_line_cores(horizontal_text)
    for box in _find_boxes(cores):
        left, top, right, bottom = box
        line, (width, height) = _crop(horizontal_text, box), _measure_box(box)
        if height > MAX_TEXT_HEIGHT:
            yield _build_element(IMAGE, box, text)
        elif width >= MIN_TEXT_WIDTH and height >= MIN_TEXT_HEIGHT:
            yield _build_element(BAR if _is_on_bar(box, panels, BAR) else TEXT, box, text, _count_words(line))
            if width > 3 * WORD_GAP and (bullet := _find_leading_bullet(line)):
                bullet = left + bullet[0], top + bullet[1], left + bullet[2], top + bullet[3]
                yield _build_element(BULLET, bullet, text)
        elif _is_dot(line) and cores[top:bottom, right : right + 2 * WORD_GAP].any():
            yield _build_element(BULLET, box, text)


def _find_line_cores(text: np.ndarray) -> np.ndarray:
    """Merge words into lines by run-length smoothing, without the ascenders and descenders between lines."""
    density = cv2.blur(text, (41, 1))
    threshold = cv2.multiply(cv2.dilate(density, _build_kernel(1, 11)), MIN_CORE_DENSITY)
    return _open_mask(_close_mask(text & cv2.compare(density, threshold, cv2.CMP_GT), WORD_GAP, 1), 1, 2)


def _is_vertical_text(box: PixelBox, text: np.ndarray) -> bool:
    """Accept a tall, narrow, isolated box whose rows are filled as letters fill them, unlike bullets."""
    (left, top, right, bottom), (width, height) = box, _measure_box(box)
    if not (5 <= width <= 30 and height >= max(40, 3 * width)):
        return False
    inside, widened = _crop(text, box), text[top:bottom, max(0, left - 8) : right + 8]
    is_isolated = np.count_nonzero(widened) / np.count_nonzero(inside) < 1.05
    return bool(is_isolated and 0.7 < inside.any(axis=1).mean() < 0.99)


def _find_column_runs(line: np.ndarray) -> np.ndarray:
    """Return the (n, 2) start and end of each run of foreground columns."""
    is_foreground = np.zeros(line.shape[1] + 2, bool)
    is_foreground[1:-1] = line.max(axis=0)
    return (is_foreground[1:] != is_foreground[:-1]).nonzero()[0].reshape(-1, 2)


def _count_words(line: np.ndarray) -> int:
    runs = _find_column_runs(line)
    return 1 + int(np.count_nonzero(runs[1:, 0] - runs[:-1, 1] >= max(3, 0.4 * len(line))))


def _find_leading_bullet(line: np.ndarray) -> PixelBox | None:
    runs = _find_column_runs(line)
    if len(runs) < 2 or runs[1, 0] - runs[0, 1] < MIN_BULLET_GAP:
        return None
    box = _convert_rect(*cv2.boundingRect(line[:, : runs[0, 1]]))
    return box if _is_dot(_crop(line, box)) else None


def _is_dot(patch: np.ndarray) -> bool:
    short_side, long_side = sorted(patch.shape)
    return (
        short_side >= MIN_BULLET_SIDE
        and long_side <= min(MAX_BULLET_SIDE, 2 * short_side)
        and cv2.countNonZero(patch) > MIN_BULLET_FILL * patch.size
    )


def _find_panels(background: np.ndarray) -> list[PixelBox]:
    """Return the flat regions of `background`, except the largest, which is the page itself."""
    gradient = cv2.morphologyEx(background, cv2.MORPH_GRADIENT, _build_kernel(3, 3))
    is_flat = (gradient < max(10, 0.1 * int(background.max()))).astype(np.uint8)
    stats = cv2.connectedComponentsWithStats(is_flat, connectivity=4)[2][1:]
    stats = stats[np.argsort(-stats[:, 4])][1:]
    return [
        _convert_rect(*(BACKGROUND_STRIDE * row[:4]).tolist()) for row in stats if row[4] >= MIN_PANEL_AREA
    ]


def _classify_bar(panel: PixelBox) -> int | None:
    width, height = _measure_box(panel)
    if width > MIN_BAR_ASPECT_RATIO * height:
        return BAR
    return VERTICAL_BAR if height > MIN_BAR_ASPECT_RATIO * width else None


def _is_on_bar(box: PixelBox, panels: list[PixelBox], kind: int) -> bool:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return any(
        _classify_bar((left, top, right, bottom)) == kind and left <= x <= right and top <= y <= bottom
        for left, top, right, bottom in panels
    )


def _build_element(kind: int, box: PixelBox, foreground: np.ndarray, word_count: int = 0) -> Element:
    width, height = _measure_box(box)
    density = cv2.countNonZero(_crop(foreground, box)) / (width * height)
    return kind, box[1], box[0], height, width, word_count, density


def _find_boxes(mask: np.ndarray) -> list[PixelBox]:
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [_convert_rect(*cv2.boundingRect(contour)) for contour in contours]


def _convert_rect(x: int, y: int, width: int, height: int) -> PixelBox:
    return x, y, x + width, y + height


def _measure_box(box: PixelBox) -> tuple[int, int]:
    return box[2] - box[0], box[3] - box[1]


def _crop(image: np.ndarray, box: PixelBox) -> np.ndarray:
    return image[box[1] : box[3], box[0] : box[2]]


def _build_kernel(width: int, height: int) -> np.ndarray:
    return np.ones((height, width), np.uint8)


def _open_mask(mask: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, _build_kernel(width | 1, height | 1))


def _close_mask(mask: np.ndarray, width: int, height: int) -> np.ndarray:
    # Zero padding keeps the closing from extending a line to the image border.
    padded = cv2.copyMakeBorder(mask, height, height, width, width, cv2.BORDER_CONSTANT, value=0)
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, _build_kernel(width, height))
    return closed[height:-height, width:-width]
