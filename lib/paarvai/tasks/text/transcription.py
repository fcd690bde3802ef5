"""Reading the text of a detected region: Tamil by the line reader, other text by PP-OCR's recognizer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from paarvai.imaging.quads import UNIT_SQUARE, make_rectangle, measure_sides, transform_points
from paarvai.tamil.auto.reader import LineReader
from paarvai.tamil.auto.script_identification import FOREIGN_WORD_PLACEHOLDER, read_tamil_in_crop
from paarvai.tamil.layout.color_projection import project_to_gray
from paarvai.tasks.rectification import estimate_text_corners, rectify_text
from paarvai.textfind.latin_recognizer import recognize_latin

MIN_CONFIDENCE = 0.7  # the mean probability of the characters
MIN_VERTICAL_ASPECT_RATIO = 1.5  # height / width; such a region is also read at ±90°
LATIN_INSET = 0.3  # text heights, taken off the margin of `rectify_text`, which shows the next word's letters


class Transcription(NamedTuple):
    text: str = ""
    confidence: float = 0.0


def transcribe_region(image: np.ndarray, corners: ArrayLike) -> Transcription:
    """Read the (4, 2) rectangle `corners` of the uint8 RGB `image`. The text is "" if it is illegible."""
    corners = np.array(corners, float)
    width, height = measure_sides(corners)
    rotations = (0, 1, 3) if height > MIN_VERTICAL_ASPECT_RATIO * width else (0,)
    quads = (np.roll(corners, -quarter_turns, axis=0) for quarter_turns in rotations)
    # Tamil comes first, because PP-OCR skips Tamil letters and is confident of the digits between them.
    readings = (_read_tamil(image, quad) or _read_latin(image, quad) for quad in quads)
    legible = (reading for reading in readings if reading.confidence >= MIN_CONFIDENCE)
    return max(legible, key=lambda reading: len(reading.text) * reading.confidence, default=Transcription())


def _read_tamil(image: np.ndarray, corners: np.ndarray) -> Transcription | None:
    crop, reader = rectify_text(image, estimate_text_corners(image, corners)), LineReader.get_pretrained()
    lines = read_tamil_in_crop(crop, reader).lines
    if len(lines) == 1 and FOREIGN_WORD_PLACEHOLDER in lines[0].text:  # the reader also knows English
        lines = reader.read_line(project_to_gray(crop)).lines
    if not lines:
        return None
    confidence = float(np.mean([line.confidence for line in lines]))
    return Transcription(" ".join(line.text for line in lines), confidence)


def _read_latin(image: np.ndarray, corners: np.ndarray) -> Transcription:
    width, height = np.maximum(measure_sides(corners), 1)
    inset = LATIN_INSET * height / width if width > 2 * height else 0.0
    narrowed = transform_points(make_rectangle(inset, 0, 1 - inset, 1), UNIT_SQUARE, corners)
    text, confidence = recognize_latin(rectify_text(image, narrowed))
    return Transcription(" ".join(text.split()), confidence)
