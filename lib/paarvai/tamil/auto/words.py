"""Localization of decoded letters on the page."""

import dataclasses
import itertools
import string
from collections.abc import Sequence

import numpy as np

from paarvai.core.ocr_result import Letter, Word
from paarvai.tamil.auto import alphabet
from paarvai.tamil.auto.beam_search import DecodedLetter
from paarvai.tamil.layout.connected_components import compute_weighted_median
from paarvai.tamil.layout.page import transform_boxes_to_page
from paarvai.tamil.layout.preprocessing import PreprocessedPage
from paarvai.tamil.layout.text_line import TextLine

MIN_RELATIVE_CONTRAST = 0.5  # of a short line, to the page's median
MAX_SHORT_LINE_WIDTH = 6  # x-heights
MAX_LETTER_GAP = 3  # x-heights
MIN_LATIN_PAIR_COUNT = 4
MIN_SPACE_EXCESS = 0.33  # x-heights, over the median gap between letters
FOREGROUND_FRACTION = 0.35  # of a line image's maximum


def find_printed_lines(
    line_images: Sequence[np.ndarray], is_in_stamp: Sequence[bool] | bool = False
) -> list[bool]:
    """Return which of a page's `line_images` are not short and faint, as creases and pencil marks are.

    A faint line of any length that `is_in_stamp` is a remnant of that stamp.
    """
    if not line_images:
        return []
    peaks, widths = np.array([(image.max(), image.shape[1]) for image in line_images], int).T
    has_contrast = peaks > MIN_RELATIVE_CONTRAST * compute_weighted_median(peaks, widths)
    return (
        has_contrast | ((widths > MAX_SHORT_LINE_WIDTH * alphabet.X_HEIGHT) & np.logical_not(is_in_stamp))
    ).tolist()


def build_words(
    letters: Sequence[DecodedLetter], line_image: np.ndarray, page: PreprocessedPage, line: TextLine
) -> list[Word]:
    """Split `letters` into words with boxes, cutting `line_image` at the profile's minima between them."""
    if not (visible := [letter for letter in letters if letter.text != " "]):
        return []
    profile = np.convolve(line_image.sum(axis=0, dtype=np.float32), np.ones(3), "same")
    cuts = [0]
    for previous, letter in itertools.pairwise(visible):
        start, end = (
            int((frame + 0.5) * alphabet.STRIDE) for frame in (previous.last_frame, letter.first_frame)
        )
        cuts.append(start + 1 + int(profile[start + 1 : end].argmin()) if end > start + 1 else start)
    mask = line_image > FOREGROUND_FRACTION * line_image.max()
    line_boxes = _compute_foreground_boxes(mask, np.minimum(cuts, line_image.shape[1] - 1))
    letters = _restore_spaces(letters, line_boxes)
    boxes = iter(transform_boxes_to_page(page, line, line_boxes, alphabet.X_HEIGHT))
    return [
        Word(
            tuple(Letter(letter.text, next(boxes), letter.confidence, letter.alternatives) for letter in word)
        )
        for is_space, word in itertools.groupby(letters, lambda letter: letter.text == " ")
        if not is_space
    ]


def _restore_spaces(letters: Sequence[DecodedLetter], boxes: np.ndarray) -> list[DecodedLetter]:
    """Insert the spaces that are outside the recognizer's training range: very wide, or narrow in Latin.

    `boxes` are those of the visible letters in the line image.
    """
    positions = [position for position, letter in enumerate(letters) if letter.text != " "]
    gaps, is_adjacent = (boxes[1:, 0] - boxes[:-1, 2]) / alphabet.X_HEIGHT, np.diff(positions) == 1
    is_latin = np.array([letters[position].text in string.ascii_letters for position in positions])
    is_space, is_latin_pair = (
        is_adjacent & (gaps > MAX_LETTER_GAP),
        is_adjacent & is_latin[1:] & is_latin[:-1],
    )
    if is_latin_pair.sum() >= MIN_LATIN_PAIR_COUNT:
        is_space |= is_latin_pair & (gaps >= np.median(gaps[is_latin_pair]) + MIN_SPACE_EXCESS)
    word_starts, spaced = set(itertools.compress(positions[1:], is_space)), []
    for position, letter in enumerate(letters):
        spaced += [dataclasses.replace(letter, text=" "), letter] if position in word_starts else [letter]
    return spaced


def _compute_foreground_boxes(mask: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Return the box of the foreground from each of `cuts` to the next; an empty interval keeps its size."""
    height, width = mask.shape
    row_masks, column_mask, x = np.logical_or.reduceat(mask, cuts, axis=1), mask.any(axis=0), np.arange(width)
    left = np.minimum.reduceat(np.where(column_mask, x, width), cuts)
    right = np.maximum.reduceat(np.where(column_mask, x + 1, 0), cuts)
    left, right = np.where(left < right, (left, right), (cuts, np.append(cuts[1:], width) + 1))
    return np.stack([left, row_masks.argmax(axis=0), right, height - row_masks[::-1].argmax(axis=0)], axis=1)
