"""Recognition of text in an unknown script, such as a sign's, that keeps only the Tamil."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from paarvai.core.ocr_result import OcrResult
from paarvai.tamil import script
from paarvai.tamil.auto import alphabet, recognizer, sequence
from paarvai.tamil.auto.beam_search import DecodedLetter, decode_ctc
from paarvai.tamil.auto.reader import LineReader
from paarvai.tamil.auto.words import build_words, find_printed_lines
from paarvai.tamil.layout.color_projection import project_to_gray
from paarvai.tamil.layout.line_segmentation import segment_lines
from paarvai.tamil.layout.page import analyze_page_layout, assemble_result
from paarvai.tamil.layout.preprocessing import PreprocessedPage, deskew_page, preprocess_page
from paarvai.tamil.layout.text_line import TextLine

FOREIGN_WORD_PLACEHOLDER = "…"
MIN_TAMIL_LOG_ODDS = 6.0  # summed over a line's Tamil letters
MIN_TAMIL_FRACTION = 1 / 3  # of the letters that were decoded as Tamil
MIN_CONFIDENCE = 0.6
MAX_SINGLE_LINE_HEIGHT = 4.5  # x-heights; a taller crop may hold several lines


def read_tamil_in_crop(crop: np.ndarray, reader: LineReader) -> OcrResult:
    """Return the legible Tamil in an upright RGB `crop` of a photo, which has a margin around its text."""
    page = deskew_page(preprocess_page(project_to_gray(crop)), may_be_sideways=False)
    is_single_line = len(page.darkness) < MAX_SINGLE_LINE_HEIGHT * page.components.estimate_x_height()
    return _read_tamil_lines(page, segment_lines(page.components, is_single_line), reader)


def read_tamil_on_page(page: np.ndarray, reader: LineReader) -> OcrResult:
    """Return the Tamil lines of an RGB or gray `page`."""
    return _read_tamil_lines(*analyze_page_layout(page), reader)


def _read_tamil_lines(page: PreprocessedPage, lines: Sequence[TextLine], reader: LineReader) -> OcrResult:
    images = [line.extract_image(page.darkness, alphabet.X_HEIGHT) for line in lines]
    crops = itertools.compress(zip(lines, images, strict=True), find_printed_lines(images))
    segments = [
        (line, build_words(_decode_tamil_letters(image, reader), image, page, line)) for line, image in crops
    ]
    return assemble_result(page, segments)


def _decode_tamil_letters(line_image: np.ndarray, reader: LineReader) -> list[DecodedLetter]:
    """Decode a line with a placeholder for each word of another script; return [] if it is not Tamil."""
    features = recognizer.extract_features(line_image)
    log_odds = recognizer.compute_tamil_log_odds(features)
    if log_odds.clip(0).sum() < MIN_TAMIL_LOG_ODDS:
        return []
    decoded = decode_ctc(sequence.compute_log_probabilities([features], reader.weights)[0], reader.prior)
    letters: list[DecodedLetter] = []
    for _, group in itertools.groupby(decoded, lambda letter: letter.text == " "):
        word = list(group)
        if sum(log_odds[letter.first_frame] for letter in _filter_tamil_letters(word)) < 0:
            word = [
                dataclasses.replace(word[0], text=FOREIGN_WORD_PLACEHOLDER, last_frame=word[-1].last_frame)
            ]
        letters += word
    tamil_letters = _filter_tamil_letters(letters)
    is_tamil = (
        sum(log_odds[letter.first_frame] for letter in tamil_letters) > MIN_TAMIL_LOG_ODDS
        and len(tamil_letters) > MIN_TAMIL_FRACTION * len(_filter_tamil_letters(decoded))
        and np.mean([letter.confidence for letter in tamil_letters]) > MIN_CONFIDENCE
    )
    return letters if is_tamil else []


def _filter_tamil_letters(letters: Sequence[DecodedLetter]) -> list[DecodedLetter]:
    return [letter for letter in letters if script.has_tamil(letter.text)]
