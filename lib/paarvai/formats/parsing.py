"""Parsing and validating the fields of label files, and turning failures into messages."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.core.shapes import MAX_COORDINATE, MAX_POINT_COUNT, Point

Size = tuple[int, int]  # width, height
Outline = Sequence[Point] | np.ndarray

MAX_TEXT_LENGTH = 10_000  # characters of one transcription, name or row

# What a missing field, or one of the wrong type, raises.
_PARSE_ERRORS = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


@contextmanager
def translate_parse_errors(file: Path, format_name: str) -> Iterator[None]:
    """Turn a missing or mistyped field in the block into an InvalidInputError that names `file`."""
    try:
        with np.errstate(all="ignore"):  # Shape rejects what is not finite
            yield
    except InvalidInputError as error:
        if file.name in str(error):
            raise
        raise type(error)(f"{file.name} cannot be used: {error}") from error
    except _PARSE_ERRORS as error:
        raise InvalidInputError(f"{file.name} is not valid {format_name}: {_describe(error)}") from error


@contextmanager
def catch_parse_error(errors: list[str], region_name: str, file: Path) -> Iterator[None]:
    """Append to `errors` a message for a failure to parse one region in the block, and continue."""
    try:
        yield
    except (InvalidInputError, *_PARSE_ERRORS) as error:
        errors.append(
            _replace_surrogates(f"{region_name[:80]} of {file.name} is invalid: {_describe(error)}")
        )


def check_text_length(text: str) -> None:
    """Raise InputTooLargeError if `text` is longer than `MAX_TEXT_LENGTH`."""
    if len(text) > MAX_TEXT_LENGTH:
        raise InputTooLargeError(f"a text has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}")


def normalize_text(text: str) -> str:
    """Return `text` stripped and in NFC, after checking its length."""
    check_text_length(text)
    return unicodedata.normalize("NFC", _replace_surrogates(text).strip())


def parse_size(width: Any, height: Any) -> Size | None:
    """Return the rounded size, or None if a side is absent or not positive."""
    size = (round(float(width or 0)), round(float(height or 0)))
    return size if min(size) > 0 else None


def parse_points(numbers: Any) -> np.ndarray:
    """Convert `[x, y, x, y, ...]` or `[[x, y], ...]` to a float array of shape (n, 2)."""
    points = np.array(numbers, float)
    if points.size % 2 or (points.ndim != 1 and points.shape[1:] != (2,)):
        raise ValueError(f"coordinates of shape {points.shape} are not pairs")
    return points.reshape(-1, 2)


def validate_polygon(outline: Outline) -> np.ndarray:
    """Return `outline` as a float array of shape (n, 2), or raise ValueError if it cannot be a Shape."""
    points = np.array(outline, float)
    if not 3 <= len(points) <= MAX_POINT_COUNT:
        raise ValueError(f"a polygon has {len(points):,} vertices instead of 3 to {MAX_POINT_COUNT:,}")
    if not (extent := np.abs(points).max()) <= MAX_COORDINATE:
        raise ValueError(f"the coordinate {extent} is not a number within {MAX_COORDINATE:,}")
    return points


def _describe(error: Exception) -> str:
    return f"{str(error)[:60]} is missing" if isinstance(error, KeyError) else str(error)[:120]


def _replace_surrogates(text: str) -> str:
    """JSON can hold half a surrogate pair, which no UTF-8 file can."""
    return text.encode(errors="replace").decode()
