"""Label files with one row per region: numbers, then any text. A spreadsheet may have saved them."""

import re
from collections.abc import Callable
from pathlib import Path

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.core.limits import MAX_REGION_COUNT

SEPARATORS = ",;\t"
MAX_ROW_LENGTH = 1_000_000  # characters; enough for a polygon with the most vertices allowed
MAX_LINE_COUNT = 10 * MAX_REGION_COUNT  # blank lines included
_QUOTED_FIELD = re.compile(r'"((?:[^"]|"")*)"')
_NUMBER_DIGIT = re.compile(r"(?<![^\W\d_])\d")  # not the 1 of a heading such as x1


def split_rows(path: Path, text: str) -> dict[int, str]:
    """Return the rows of `path` by line number, without blank rows, a header, or padding cells on every row.

    Raises:
        InputTooLargeError: If there are too many rows or one is too long, before any is parsed.
    """
    lines = text.split("\n", MAX_LINE_COUNT)
    rows = {n: line.strip(" ") for n, line in enumerate(lines, start=1) if line.strip(f" {SEPARATORS}")}
    if len(rows) > 1 and not _NUMBER_DIGIT.search(rows[min(rows)], endpos=MAX_ROW_LENGTH):
        del rows[min(rows)]
    if len(rows) > MAX_REGION_COUNT or len(lines) > MAX_LINE_COUNT:
        raise InputTooLargeError(f"{path.name} has more rows than the limit of {MAX_REGION_COUNT:,}")
    for line_number, row in rows.items():
        if len(row) > MAX_ROW_LENGTH:
            raise InputTooLargeError(
                f"line {line_number} of {path.name} has {len(row):,} characters, "
                f"and the limit is {MAX_ROW_LENGTH:,}"
            )
    if all(row[-1] in SEPARATORS for row in rows.values()):
        return {line_number: row.rstrip(SEPARATORS) for line_number, row in rows.items()}
    return rows


def parse_rows[Parsed](
    path: Path, rows: dict[int, str], parse_row: Callable[[str], Parsed], expected: str
) -> tuple[list[Parsed], list[str]]:
    """Apply `parse_row` to each row, and return the results and a message for each invalid row.

    Raises:
        InvalidInputError: If most rows are not `expected`, which suggests another format.
    """
    results, errors = [], []
    for line_number, row in rows.items():
        try:
            results.append(parse_row(row))
        except InputTooLargeError as error:
            errors.append(f"line {line_number} of {path.name} is invalid: {error}")
        except ValueError, InvalidInputError:
            errors.append(f"line {line_number} of {path.name} is not {expected}: {row[:60]!r}")
    if len(errors) > len(results):
        raise InvalidInputError(errors[0])
    return results, errors


def split_leading_numbers(row: str, count: int) -> tuple[list[float], str]:
    """Return the first `count` numbers and the rest, still quoted. A decimal comma is accepted."""
    for separator in (",", ";", "\t", None):
        fields = row.split(separator, count)
        try:
            numbers = [float(field.strip(' "').replace(",", ".")) for field in fields[:count]]
        except ValueError:
            continue
        if len(numbers) == count:
            return numbers, "".join(fields[count:]).strip()
    raise ValueError(f"{row[:60]!r} does not start with {count} numbers")


def unquote_field(field: str) -> str:
    """Remove CSV quoting from `field`, if it has any."""
    match = _QUOTED_FIELD.fullmatch(field)
    return match[1].replace('""', '"') if match else field
