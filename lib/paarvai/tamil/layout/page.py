"""Component-based layout analysis of a page or of one line, and the mapping of results to the page."""

import itertools
from collections.abc import Sequence

import numpy as np

from paarvai.core.ocr_result import BlockTag, Line, OcrResult, Word
from paarvai.core.shapes import Box
from paarvai.tamil.layout.connected_components import Components
from paarvai.tamil.layout.line_segmentation import segment_lines
from paarvai.tamil.layout.preprocessing import PreprocessedPage, deskew_page, preprocess_page
from paarvai.tamil.layout.text_line import TextLine

# In x-heights:
LINE_HALF_HEIGHT, LINE_MARGIN = 1.3, 0.25  # of a line's outline
MIN_DOT_SIZE, MAX_DOT_SIZE = 0.12, 0.55
MIN_DOT_OFFSET, MAX_DOT_OFFSET = 0.62, 1.4  # from the center curve
MIN_DOT_FILL = 0.55  # area / size²


def analyze_page_layout(page: np.ndarray) -> tuple[PreprocessedPage, list[TextLine]]:
    """Return an RGB or gray `page` of any orientation upright, with its lines in reading order."""
    preprocessed = deskew_page(preprocess_page(page))
    lines = segment_lines(preprocessed.components)
    if is_upside_down(preprocessed.components, lines):
        preprocessed = preprocessed.rotate(180)
        lines = segment_lines(preprocessed.components)
    return preprocessed, lines


def analyze_line_layout(image: np.ndarray) -> tuple[PreprocessedPage, list[TextLine]]:
    """Return the same for an upright `image` of one line. A blank image has no line."""
    preprocessed = deskew_page(preprocess_page(image), may_be_sideways=False)
    return preprocessed, segment_lines(preprocessed.components, is_single_line=True)


def transform_boxes_to_page(
    page: PreprocessedPage, line: TextLine, boxes: Sequence[Box] | np.ndarray, x_height: float
) -> list[Box]:
    """Map `boxes` of an image of `line` with the given `x_height` to enclosing boxes on the input page."""
    corners = np.reshape(boxes, (-1, 4))[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)
    corners = page.transform_to_page(line.transform_from_line_image(corners, x_height))
    corners = corners.reshape(-1, 4, 2).clip(0, page.page_size)
    return [tuple(box) for box in np.hstack([corners.min(axis=1), corners.max(axis=1)]).round(1).tolist()]


def assemble_result(page: PreprocessedPage, segments: Sequence[tuple[TextLine, Sequence[Word]]]) -> OcrResult:
    """Build a result with one line per row of `segments`, omitting the segments without words."""
    rows = itertools.groupby((segment for segment in segments if segment[1]), lambda segment: segment[0].row)
    return OcrResult(page.page_size, tuple(assemble_line(page, list(row)) for _, row in rows))


def assemble_line(
    page: PreprocessedPage, segments: Sequence[tuple[TextLine, Sequence[Word]]], block: BlockTag | None = None
) -> Line:
    """Join the `segments` of one row, from left to right, into a line on the input page."""
    lines, words = zip(*segments, strict=True)
    outline = page.transform_to_page(_compute_row_outline(lines)).round(1).tolist()
    return Line(tuple((x, y) for x, y in outline), tuple(itertools.chain(*words)), block)


def is_upside_down(components: Components, lines: Sequence[TextLine]) -> bool:
    """Estimate the orientation from pulli dots: 28% of Tamil letters have one above, and none below."""
    above_count = below_count = 0
    size = np.maximum(components.width, components.height)
    is_round = (components.area > MIN_DOT_FILL * size**2) & (components.area > 2)
    for line in lines:
        center_y, margin = line.compute_center_y(np.linspace(line.left, line.right, 9)), 2 * line.x_height
        dots = components.centroid_index.query(
            line.left, center_y.min() - margin, line.right, center_y.max() + margin
        )
        is_dot_sized = (size[dots] > MIN_DOT_SIZE * line.x_height) & (
            size[dots] < MAX_DOT_SIZE * line.x_height
        )
        dots = dots[is_round[dots] & is_dot_sized & ~line.is_foreign(dots)]
        offsets = (components.y[dots] - line.compute_center_y(components.x[dots])) / line.x_height
        offsets = offsets[(np.abs(offsets) > MIN_DOT_OFFSET) & (np.abs(offsets) < MAX_DOT_OFFSET)]
        above_count, below_count = (
            above_count + int((offsets < 0).sum()),
            below_count + int((offsets > 0).sum()),
        )
    return below_count > 1.5 * above_count + 2


def _compute_row_outline(lines: Sequence[TextLine]) -> np.ndarray:
    """Return the 4 × 2 corners of a parallelogram that follows a row's slope and contains its `lines`."""
    x_heights = np.array([[line.x_height] for line in lines])
    ends = np.array([(line.left, line.right) for line in lines]) + LINE_MARGIN * x_heights * (-1, 1)
    x = np.linspace(ends[:, 0], ends[:, 1], 9, axis=1)
    y = np.array([line.compute_center_y(line_x) for line, line_x in zip(lines, x, strict=True)])
    slope = (y[-1, -1] - y[0, 0]) / (x[-1, -1] - x[0, 0])
    top = (y - slope * x - LINE_HALF_HEIGHT * x_heights).min()
    bottom = (y - slope * x + LINE_HALF_HEIGHT * x_heights).max()
    corners = (x.min(), top), (x.max(), top), (x.max(), bottom), (x.min(), bottom)
    return np.array([(corner_x, intercept + slope * corner_x) for corner_x, intercept in corners])
