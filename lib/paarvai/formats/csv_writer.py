"""CSV in which no text is evaluated as a formula when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_FORMULA_START = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def format_csv(rows: Iterable[Iterable[Any]], line_terminator: str = "\n") -> str:
    """Format rows of cells. A string that a spreadsheet would evaluate is prefixed with an apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator=line_terminator).writerows(map(_escape_formula, row) for row in rows)
    return text.getvalue()


def encode_csv(records: Sequence[Mapping[str, Any]]) -> bytes:
    """Encode records under a header of their keys, as UTF-8 with the byte-order mark that Excel needs."""
    rows: list[Iterable[Any]] = (
        [records[0].keys(), *(record.values() for record in records)] if records else []
    )
    return format_csv(rows, "\r\n").encode("utf-8-sig", "replace")


def _escape_formula(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA_START.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
