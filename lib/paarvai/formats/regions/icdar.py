"""ICDAR label files. The transcription `###` marks don't-care.

2015: `x1,y1,x2,y2,x3,y3,x4,y4,transcription`. MLT has a script name before the transcription.
2013: `left top right bottom "transcription"`, separated by spaces or commas.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.core.shapes import Point, Shape
from paarvai.formats.parsing import Size, check_text_length, normalize_text
from paarvai.formats.regions.records import DONT_CARE_TEXT, LabeledImage
from paarvai.formats.regions.rows import (
    SEPARATORS,
    parse_rows,
    split_leading_numbers,
    split_rows,
    unquote_field,
)
from paarvai.formats.text_files import read_text
from paarvai.imaging.contours import compute_covering_quads
from paarvai.imaging.raster import rasterize_shapes

FORMAT_NAME = "ICDAR"
MAX_TEXT_OVERSHOOT = 0.1  # of its area; lets a straight stroke with round caps stay one quadrilateral

_EXTRA_CORNERS = re.compile(r"(-?[\d.]+ *[,;\t ] *){4}")
_ONLY_NUMBERS = re.compile(r"[-\d.,;\s]+")
_MLT_SCRIPT = re.compile(
    r'("?)(Arabic|Bangla|Chinese|Hindi|Japanese|Korean|Latin|Tamil|Symbols|Mixed|None)\1[,;\t] *'
)


def read_icdar(path: Path) -> list[Shape]:
    """Read a file whose rows must all be valid. Text precedes don't-care, which wins any overlap."""
    shapes, errors = parse_icdar(path, split_rows(path, read_text(path)))
    if errors:
        raise InvalidInputError(errors[0])
    return sorted(shapes, key=lambda shape: shape.label == "dont-care")


def parse_icdar(path: Path, rows: dict[int, str]) -> tuple[list[Shape], list[str]]:
    """Parse the `split_rows` of `path` in any variant. Returns the shapes and the invalid rows' errors."""
    if _is_2013(list(rows.values())):
        return parse_rows(path, rows, _parse_box, "left, top, right, bottom and a transcription")
    parse_row = partial(_parse_quadrilateral, has_script=_has_script_column(rows.values()))
    return parse_rows(path, rows, parse_row, "eight numbers and a transcription")


def _is_2013(rows: list[str]) -> bool:
    """Return whether most of the first rows, preferring those with text, start with just four numbers."""
    rows_with_text = (row for row in rows if not _ONLY_NUMBERS.fullmatch(row.replace('"', "")))
    votes = []
    for row in list(islice(rows_with_text, 5)) or rows[:5]:
        with suppress(ValueError):
            rest = split_leading_numbers(row, 4)[1]
            is_quoted_text = re.fullmatch(r'"[^"]*"', rest)
            votes.append(bool(is_quoted_text or not re.match(r'"?-?[\d.]+"? *([,;\t]|$| -?\d)', rest)))
    return 2 * sum(votes) > len(votes)


def _has_script_column(rows: Iterable[str]) -> bool:
    for row in rows:
        with suppress(ValueError):
            if not _MLT_SCRIPT.match(split_leading_numbers(row, 8)[1]):
                return False
    return True


def _parse_box(row: str) -> Shape:
    (left, top, right, bottom), text = split_leading_numbers(row, 4)
    check_text_length(text)
    if right < left or bottom < top or _EXTRA_CORNERS.match(text):
        raise ValueError(f"{row[:60]!r} is not a box")
    if '\\"' in text:
        text = text.replace('\\"', '""')
    text = unquote_field(unquote_field(text).strip())  # a spreadsheet quotes the format's own quotes again
    return _build_shape(Shape.from_box(left, top, right, bottom, "text").get_outline(), text)


def _parse_quadrilateral(row: str, has_script: bool) -> Shape:
    numbers, text = split_leading_numbers(row, 8)
    check_text_length(text)
    if _EXTRA_CORNERS.match(text.replace(" ", "")):
        raise ValueError(f"{row[:60]!r} has more than four corners")
    if has_script:
        text = _MLT_SCRIPT.sub("", text, count=1)
    return _build_shape(tuple(zip(numbers[::2], numbers[1::2], strict=True)), unquote_field(text))


def _build_shape(corners: tuple[Point, ...], text: str) -> Shape:
    if _is_dont_care(text):
        return Shape("polygon", "dont-care", corners)
    return Shape("polygon", "text", corners, text=normalize_text(text))


def _is_dont_care(text: str) -> bool:
    """Any column, such as a script name, may precede the marker."""
    return text.rstrip(SEPARATORS).rpartition(",")[2].strip() == DONT_CARE_TEXT


def write(images: Iterable[LabeledImage], directory_name: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of an ICDAR 2015 file for each image."""
    for image in images:
        rows = [row for polygon in image.polygons for row in _format_rows(polygon, image.size)]
        yield f"gt_{Path(image.name).stem}.txt", "".join(rows).encode()


def _format_rows(polygon: Shape, image_size: Size) -> Iterator[str]:
    """A polygon of more than four corners becomes several quadrilaterals; the first has the transcription."""
    is_dont_care = polygon.label == "dont-care"
    corners = np.array(polygon.points, int)
    quads: Iterable[np.ndarray] = [corners[[0, 1, 2, -1]]]
    if len(corners) > 4:
        origin = corners.min(axis=0).clip(min=0)
        size = tuple((np.minimum(corners.max(axis=0), image_size) - origin).clip(min=1))
        translated = Shape("polygon", "text", tuple(map(tuple, corners - origin)))
        mask = rasterize_shapes([translated], {"text": 1}, size, size)
        quads = compute_covering_quads(mask, tuple(origin), 0 if is_dont_care else MAX_TEXT_OVERSHOOT)
    for index, quad in enumerate(quads):
        (x, y), (next_x, next_y) = quad.T, np.roll(quad, -1, axis=0).T
        clockwise = quad if (x * next_y - next_x * y).sum() >= 0 else quad[[0, 3, 2, 1]]
        text = DONT_CARE_TEXT if is_dont_care else "" if index else _format_transcription(polygon.text)
        yield ",".join([*map(str, clockwise.ravel()), text]) + "\n"


def _format_transcription(text: str) -> str:
    """Quote `text` if it would otherwise be read back differently."""
    text = " ".join(text.split())
    if _is_dont_care(text):
        return ""
    is_ambiguous = _EXTRA_CORNERS.match(text.replace(" ", "")) or _MLT_SCRIPT.match(text)
    if is_ambiguous or text != unquote_field(text).rstrip(SEPARATORS):
        return '"{}"'.format(text.replace('"', '""'))
    return text
