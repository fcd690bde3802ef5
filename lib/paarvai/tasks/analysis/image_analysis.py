"""Text detection, Tamil recognition and slide identification on one image."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, scale_progress, track_progress
from paarvai.imaging.quads import UNIT_SQUARE, measure_sides, transform_points
from paarvai.imaging.resize import get_size
from paarvai.slides.answer import Candidate
from paarvai.tamil.auto.reader import LineReader
from paarvai.tamil.auto.script_identification import read_tamil_in_crop, read_tamil_on_page
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.line_geometry import contains_points, crop_line_image
from paarvai.tasks.ocr.models import get_active_model
from paarvai.tasks.rectification import estimate_text_corners, rectify_text
from paarvai.tasks.slides.library import Library
from paarvai.tasks.slides.matching import prepare_matcher
from paarvai.workspace.collection import Collection

MAX_REGION_COUNT = 150  # the largest regions are read
UPSIDE_DOWN_TRIAL_COUNT = 3  # regions that are read upside down when no upright one is Tamil
MIN_VERTICAL_ASPECT_RATIO = 1.5  # height / width; such a region is also read at ±90°
MAX_SIGN_LINE_COUNT = 6  # an image with more Tamil lines is also read as a page
MIN_COVERED_FRACTION = 0.3  # of a region's probe points, for page lines to replace it
MAX_UNCOVERED_LETTER_FRACTION = 0.1
ROW_TOLERANCE = 0.4  # of the text height
_PROBE_POINTS = np.array([(x, y) for x in (0.1, 0.3, 0.5, 0.7, 0.9) for y in (0.25, 0.5, 0.75)])


@dataclass(frozen=True)
class TextDetection:
    corners: np.ndarray  # (4, 2) in image pixels, clockwise from the top of the first letter
    rectified_image: np.ndarray
    tamil_lines: tuple[str, ...]  # empty for another script or illegible text


@dataclass(frozen=True)
class ImageAnalysis:
    detections: tuple[TextDetection, ...]  # in reading order
    region_count: int  # before the limit of `MAX_REGION_COUNT`
    slide: Candidate | None
    slide_error: str = ""

    @property
    def tamil_detections(self) -> list[TextDetection]:
        return [detection for detection in self.detections if detection.tamil_lines]


def analyze_image(
    collection: Collection, image: np.ndarray, progress: Progress = ignore_progress
) -> ImageAnalysis:
    """Analyze an RGB `image` with the active models and the decks of `collection`, without storing it."""
    progress(0, "Finding text")
    result = ModelReference.from_active(collection, "text", "auto").load().find(image)
    regions = [np.array(region.corners, float) for region in result.regions(get_size(image))]
    regions.sort(key=lambda corners: -cv2.contourArea(corners.astype(np.float32)))
    reader = get_active_model(collection, "auto").load()
    detections = read_regions(image, regions[:MAX_REGION_COUNT], reader, scale_progress(progress, 0.25, 0.75))
    slide, slide_error = None, ""
    if Library.from_collection(collection).decks:
        progress(0.75, "Looking for a slide")
        try:
            matcher = prepare_matcher(collection, "auto", scale_progress(progress, 0.75, 1))
            slide = matcher.identify(image).match
        except InvalidInputError as error:
            slide_error = str(error)
    return ImageAnalysis(tuple(detections), len(regions), slide, slide_error)


def read_regions(
    image: np.ndarray,
    regions: Sequence[np.ndarray],
    reader: LineReader,
    progress: Progress = ignore_progress,
) -> list[TextDetection]:
    """Rectify and read `regions`, which are (4, 2) rectangles in pixels of the RGB `image`, largest first."""

    def read_region(region: np.ndarray, quarter_turns: int) -> TextDetection:
        corners = estimate_text_corners(image, np.roll(region, -quarter_turns, axis=0))
        crop = rectify_text(image, corners)
        return TextDetection(
            corners, crop, tuple(line.text for line in read_tamil_in_crop(crop, reader).lines)
        )

    def read_best_rotation(region: np.ndarray) -> TextDetection:
        width, height = measure_sides(region)
        rotations = (0, 1, 3) if height > MIN_VERTICAL_ASPECT_RATIO * width else (0,)
        trials = (read_region(region, quarter_turns) for quarter_turns in rotations)
        return max(trials, key=lambda trial: len("".join(trial.tamil_lines)))

    detections = [read_best_rotation(region) for region in track_progress(regions, progress, "Reading")]
    if not _count_letters(detections) and _count_letters(
        [read_region(region, 2) for region in regions[:UPSIDE_DOWN_TRIAL_COUNT]]
    ):
        detections = [read_region(region, 2) for region in regions]
    detections = _sort_reading_order(detections)
    line_counts = [len(detection.tamil_lines) for detection in detections if detection.tamil_lines]
    may_be_page = len(line_counts) > MAX_SIGN_LINE_COUNT or max(line_counts, default=0) > 1
    return _read_as_page(image, detections, reader) if may_be_page else detections


def _read_as_page(
    image: np.ndarray, detections: list[TextDetection], reader: LineReader
) -> list[TextDetection]:
    """Replace `detections` with the lines of page layout analysis, if those cover nearly all of the Tamil.

    The detector merges the lines of dense print, while layout analysis misses most text in a street scene.
    """
    lines = read_tamil_on_page(image, reader).lines

    def is_covered(detection: TextDetection) -> bool:
        probes = transform_points(_PROBE_POINTS, UNIT_SQUARE, detection.corners)
        is_inside = np.any([contains_points(line.outline, probes) for line in lines], axis=0)
        return bool(is_inside.mean() > MIN_COVERED_FRACTION)

    uncovered = [detection for detection in detections if not is_covered(detection)]
    if _count_letters(uncovered) > MAX_UNCOVERED_LETTER_FRACTION * _count_letters(detections):
        return detections
    return [
        TextDetection(np.array(line.outline), crop_line_image(image, line.outline, margin=0), (line.text,))
        for line in lines
    ] + uncovered


def _count_letters(detections: list[TextDetection]) -> int:
    return sum(len(line.replace(" ", "")) for detection in detections for line in detection.tamil_lines)


def _sort_reading_order(detections: list[TextDetection]) -> list[TextDetection]:
    """Group `detections` into rows along the dominant text direction, and sort each row."""
    if not detections:
        return []
    references = [detection for detection in detections if detection.tamil_lines] or detections
    tangent = sum((detection.corners[1] - detection.corners[0] for detection in references), np.zeros(2))
    tangent = tangent / max(np.hypot(*tangent), 1e-9)
    normal = np.array([-tangent[1], tangent[0]])
    rows: list[list[TextDetection]] = []
    row_end = -np.inf
    for detection in sorted(detections, key=lambda detection: detection.corners.mean(axis=0) @ normal):
        if (center := detection.corners.mean(axis=0) @ normal) > row_end:
            rows.append([])
            row_end = center + ROW_TOLERANCE * min(measure_sides(detection.corners))
        rows[-1].append(detection)
    return [
        detection
        for row in rows
        for detection in sorted(row, key=lambda detection: detection.corners[0] @ tangent)
    ]
