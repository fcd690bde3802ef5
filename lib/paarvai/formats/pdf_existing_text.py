"""Deciding which recognized lines a PDF page already holds as usable text."""

import re
import unicodedata
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from paarvai.core.ocr_result import Line, OcrResult
from paarvai.imaging import pdf
from paarvai.tamil import script

MIN_LENGTH_RATIO = 0.5  # existing to recognized characters; less is a stamp or a page number over a scan
MIN_SIMILARITY = 0.6  # normalized Levenshtein; existing Tamil text below it is from a failed OCR run
MIN_TAMIL_CONFIDENCE = 0.8  # a less certain line may be another script, misread as Tamil
VERTICAL_INSET = 0.35  # of a line's height, so that its box meets no character of a neighboring line

_TAMIL = re.compile("[\u0b80-\u0bff]")
# What a font without a Unicode mapping gives: control, private-use and replacement characters.
_UNMAPPED = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]")
# Legacy Tamil encodings such as TSCII and Bamini put their glyphs on the code points of Western code pages.
_WESTERN = re.compile("[\x20-\u02ff\u2000-\u22ff\ufb00-\ufb06]*")


def find_missing_lines(source: Path | bytes, page_index: int, result: OcrResult) -> list[Line]:
    """Return the lines of `result` under which the PDF page has no text, or only wrongly encoded text."""
    width, height = result.size
    boxes = []
    for line in result.lines:
        left, top, right, bottom = line.box
        inset = VERTICAL_INSET * min(right - left, bottom - top)
        left, top, right, bottom = left + inset, top + inset, right - inset, bottom - inset
        boxes.append((left / width, top / height, right / width, bottom / height))
    texts = pdf.read_text_in_boxes(source, page_index, boxes)
    return [line for line, text in zip(result.lines, texts, strict=True) if not is_usable_text(text, line)]


def is_usable_text(existing_text: str, line: Line) -> bool:
    """Return whether `existing_text`, which lies under `line`, can be searched in its place."""
    existing, recognized = ("".join(text.split()) for text in (existing_text, line.text))
    if not existing or len(existing) < MIN_LENGTH_RATIO * len(recognized):
        return False
    is_tamil = (
        2 * len(_TAMIL.findall(recognized)) > len(recognized) and line.confidence >= MIN_TAMIL_CONFIDENCE
    )
    unmapped_count = len(_UNMAPPED.findall(existing))
    if not is_tamil:
        return 2 * unmapped_count < len(existing)
    if unmapped_count or _WESTERN.fullmatch(existing):
        return False
    if not _TAMIL.search(existing):
        return True
    # Text in visual order has vowel signs before their consonants.
    is_logical = script.is_well_formed(script.normalize_text(existing_text))
    similarity = Levenshtein.normalized_similarity(unicodedata.normalize("NFC", existing), recognized)
    return is_logical and similarity >= MIN_SIMILARITY
