"""MSRA-TD500's `.gt` files: `index difficult x y width height angle`, a box rotated about its center."""

import math
from pathlib import Path

from paarvai.core.shapes import Shape
from paarvai.formats.parsing import translate_parse_errors
from paarvai.formats.regions.records import make_rotated_box
from paarvai.formats.regions.rows import parse_rows, split_leading_numbers

FORMAT_NAME = "MSRA-TD500"


def parse_msra(path: Path, rows: dict[int, str]) -> tuple[list[Shape], list[str]]:
    """Parse the `split_rows` of `path`. Returns the shapes and the invalid rows' errors."""
    with translate_parse_errors(path, FORMAT_NAME):
        expected = "index, difficult (0 or 1), x, y, width, height and angle"
        return parse_rows(path, rows, _parse_rotated_box, expected)


def _parse_rotated_box(row: str) -> Shape:
    (_, difficult, x, y, width, height, radians), _ = split_leading_numbers(row, 7)
    if difficult not in (0, 1) or min(width, height) < 0 or not abs(radians) <= 2 * math.pi:
        raise ValueError(f"{row[:60]!r} is not a rotated box")
    corners = make_rotated_box(x, y, x + width, y + height, math.degrees(radians))
    return Shape("polygon", "dont-care" if difficult else "text", tuple(map(tuple, corners.tolist())))
