"""Preprocessing and line segmentation of a page, with the image of every stage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from paarvai.core.ocr_result import Box, Point
from paarvai.tamil.layout.connected_components import Components
from paarvai.tamil.layout.line_segmentation import segment_lines
from paarvai.tamil.layout.page import is_upside_down
from paarvai.tamil.layout.preprocessing import PreprocessedPage, deskew_page, preprocess_page
from paarvai.tamil.layout.text_line import TextLine
from paarvai.tamil.paper import enhancement
from paarvai.tamil.paper.parameters import PaperParameters

MIN_X_HEIGHT = 13  # pixels; the lower limit of downscaling
NOISE_FLOOR_FRACTION = 0.7  # of the page's foreground threshold
# A component belongs to a box that holds this fraction of it, or whose foreground it makes this fraction of.
MIN_CONTAINED_FRACTION, MIN_BOX_FRACTION = 0.7, 0.3


@dataclass(frozen=True)
class PageStages:
    """All images have the geometry of `preprocessed`. The `components` outside `region` have area 0."""

    preprocessed: PreprocessedPage
    x_height: float
    equalized: np.ndarray
    kernels: list[np.ndarray]
    filtered: np.ndarray
    soft_foreground: np.ndarray
    region: np.ndarray
    components: Components
    lines: list[TextLine]

    @cached_property
    def dilated_labels(self) -> np.ndarray:
        """The component labels dilated by one pixel, to include the anti-aliased edges."""
        fits_uint16 = len(self.components.area) < 2**16  # OpenCV dilates no wider integers
        labels: np.ndarray = self.components.labels.astype(np.uint16 if fits_uint16 else np.float32)
        dilated = cv2.copyTo(
            labels, (labels > 0).view(np.uint8), cv2.dilate(labels, np.ones((3, 3), np.uint8))
        )
        return dilated if fits_uint16 else dilated.astype(np.int32)

    @cached_property
    def _inverse_transform(self) -> np.ndarray:
        return np.linalg.inv(self.preprocessed.transform)

    def transform_box_to_page(self, box: Box) -> Box:
        """Map `box` to page pixels. Its size is kept, so `transform_box_from_page` is the inverse."""
        return _transform_box(box, self.preprocessed.transform)

    def transform_box_from_page(self, box: Box) -> Box:
        return _transform_box(box, self._inverse_transform)

    def find_nearest_lines(self, page_boxes: Sequence[Box]) -> np.ndarray:
        """Return the index of the line nearest to each of `page_boxes`."""
        x, y = self._compute_box_centers(page_boxes)
        distances = [
            abs(line.compute_center_y(x) - y) + abs(x - x.clip(line.left, line.right)) / 2
            for line in self.lines
        ]
        return np.argmin(distances or [0 * x], axis=0)

    def sort_in_reading_order(self, page_boxes: Sequence[Box]) -> list[int]:
        """Return the indices of `page_boxes` in reading order."""
        return np.lexsort(
            (self._compute_box_centers(page_boxes)[0], self.find_nearest_lines(page_boxes))
        ).tolist()

    def _compute_box_centers(self, page_boxes: Sequence[Box]) -> np.ndarray:
        return (
            np.reshape([self.transform_box_from_page(box) for box in page_boxes], (-1, 2, 2)).mean(axis=1).T
        )

    def find_lines_in_polygon(self, outline: Sequence[Point]) -> list[int]:
        """Return the indices of the lines whose centers lie in `outline`, given in page pixels."""
        polygon, inside = np.array(outline, np.float32), []
        for line_index, line in enumerate(self.lines):
            x = np.array([(line.left + line.right) / 2])
            (center,) = self.preprocessed.transform_to_page(
                np.column_stack([x, line.compute_center_y(x)])
            ).tolist()
            inside += [line_index] if cv2.pointPolygonTest(polygon, center, False) >= 0 else []
        return inside

    def extract_bitmap(self, page_box: Box) -> np.ndarray:
        """Return the glyph in `page_box` without its neighbors' overhangs; empty if the box has no
        foreground.
        """
        left, top, right, bottom = (max(round(side), 0) for side in self.transform_box_from_page(page_box))
        labels = self.components.labels[top:bottom, left:right]
        inside = np.bincount(labels[labels > 0], minlength=len(self.components.area))
        is_included = (inside > 0) & (
            (inside > MIN_CONTAINED_FRACTION * self.components.area)
            | (inside > MIN_BOX_FRACTION * inside.sum())
        )
        if not is_included.any():
            return np.zeros((0, 0), np.uint8)
        x, y, width, height = cv2.boundingRect(is_included.take(labels).view(np.uint8))
        window = np.s_[top + y : top + y + height, left + x : left + x + width]
        return self.soft_foreground[window] * is_included.take(self.dilated_labels[window])


def compute_stages(page: np.ndarray, parameters: PaperParameters, one_line: bool = False) -> PageStages:
    """Run the paper's preprocessing and line segmentation on a uint8 RGB or gray `page`.

    With `one_line`, the image is taken as a single line, and is not turned by 90° or 180°.
    """
    preprocessed = preprocess_page(page, MIN_X_HEIGHT)
    if parameters.deskew:
        preprocessed = deskew_page(preprocessed, may_be_sideways=not one_line)
    stages = _run_stages(page, preprocessed, parameters, one_line)
    if not parameters.deskew or one_line:
        return stages
    # After literal equalization, the components are too noisy to estimate the orientation.
    components = preprocessed.components if parameters.literal_equalisation else stages.components
    lines = segment_lines(components) if parameters.literal_equalisation else stages.lines
    return (
        _run_stages(page, preprocessed.rotate(180), parameters, one_line)
        if is_upside_down(components, lines)
        else stages
    )


def build_gabor_bank(parameters: PaperParameters, x_height: float) -> list[np.ndarray]:
    """Return one Gabor kernel per orientation, for an `x_height` in pixels."""
    wavelength = parameters.wavelength * x_height
    psi, sigma = np.radians(parameters.phase), parameters.spread * wavelength
    thetas = np.arange(parameters.orientations) * np.pi / parameters.orientations
    return [
        enhancement.build_gabor_kernel(wavelength, theta, psi, sigma, parameters.aspect) for theta in thetas
    ]


def _run_stages(
    page: np.ndarray, preprocessed: PreprocessedPage, parameters: PaperParameters, one_line: bool
) -> PageStages:
    x_height = min(
        2 * Components.from_mask(preprocessed.darkness[::2, ::2] > preprocessed.threshold).estimate_x_height()
        or MIN_X_HEIGHT,
        5 * MIN_X_HEIGHT,
    )
    literal = parameters.literal_equalisation
    darkness = 255 - preprocessed.resample_gray(page) if literal else preprocessed.darkness
    table = enhancement.build_equalization_table(darkness, None if literal else parameters.contrast_limit)
    equalized = filtered = cv2.LUT(darkness, table)
    kernels = build_gabor_bank(parameters, x_height)
    if gabor_weight := parameters.gabor_share:
        filtered = cv2.addWeighted(
            equalized,
            1 - gabor_weight,
            enhancement.compute_gabor_response(equalized, kernels),
            gabor_weight,
            0,
        )

    # Without a noise floor, half of a blank page would be foreground.
    floor = 0 if literal else table[round(NOISE_FLOOR_FRACTION * preprocessed.threshold)]
    if parameters.threshold == "adaptive":
        threshold = enhancement.compute_bernsen_threshold(
            filtered, round(parameters.window * x_height) | 1, floor
        )
    else:
        threshold = np.full_like(filtered, max(enhancement.compute_otsu_threshold(filtered), floor))
    shift = np.clip(np.arange(256) + parameters.threshold_shift, 0, 255).astype(np.uint8)
    soft_foreground = enhancement.apply_soft_threshold(filtered, cv2.LUT(threshold, shift))
    foreground = soft_foreground > 127
    region = enhancement.compute_region_of_interest(
        foreground, round(parameters.closing * x_height), round(parameters.opening * x_height)
    )
    components = Components.from_mask(foreground)
    components = replace(
        components, area=components.area * region[components.y.astype(int), components.x.astype(int)]
    )
    return PageStages(
        preprocessed,
        x_height,
        equalized,
        kernels,
        filtered,
        soft_foreground,
        region,
        components,
        segment_lines(components, one_line),
    )


def _transform_box(box: Box, transform: np.ndarray) -> Box:
    (a, b, shift_x), (c, d, shift_y) = transform[:2].tolist()
    x, y, scale = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, (a * a + b * b) ** 0.5
    x, y = a * x + b * y + shift_x, c * x + d * y + shift_y
    half_width, half_height = (box[2] - box[0]) * scale / 2, (box[3] - box[1]) * scale / 2
    if abs(b) > abs(a):
        half_width, half_height = half_height, half_width
    return (
        round(x - half_width, 1),
        round(y - half_height, 1),
        round(x + half_width, 1),
        round(y + half_height, 1),
    )
