"""The slide ground truth: a CSV with the columns photo, deck and page."""

import csv
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.formats.text_files import read_text

COLUMNS = ("photo", "deck", "page")
MAX_HEADER_LINE = 20
_PAGE_PATTERN = re.compile(r"0*[1-9][0-9]{0,5}([.,]00?)?")  # "1.000" is ambiguous, and is rejected


@dataclass(frozen=True)
class TruthTable:
    name: str  # of the file
    slides_by_photo: dict[str, set[tuple[str, int]]]  # deck names and pages; empty for "no slide"
    errors: list[str]  # one for each invalid row, with its line number


def read_truth(path: Path) -> TruthTable:
    """Parse a truth CSV. Names are normalized by `normalize_file_name`, and invalid rows are skipped.

    Raises:
        InvalidInputError: The file has no header, broken quoting, or no valid row.
    """
    lines = read_text(path).rstrip("\n").split("\n")
    header_line, separator, header = _find_header(lines, path.name)
    reader = csv.reader(lines[header_line:], delimiter=separator, skipinitialspace=True, strict=True)
    table = TruthTable(path.name, {}, [])
    try:
        for row in reader:
            cells = dict(zip(header, map(str.strip, row), strict=False))
            photo, deck, page = values = tuple(cells.get(column, "") for column in COLUMNS)
            if not any(values) or tuple(map(str.lower, values)) == COLUMNS:
                continue
            if error := _validate_row(photo, deck, page, row[len(header) :]):
                table.errors.append(f"{path.name}, line {header_line + reader.line_num}: {error}")
                continue
            slides = table.slides_by_photo.setdefault(normalize_file_name(photo), set())
            if deck:
                slides.add((normalize_file_name(deck), int(re.split("[.,]", page)[0])))
    except csv.Error as error:
        raise InvalidInputError(f"{path.name}, line {header_line + reader.line_num}: {error}") from error
    if not table.slides_by_photo:
        raise InvalidInputError(table.errors[0] if table.errors else f"{path.name} lists no photos")
    return table


def normalize_file_name(name: str) -> str:
    """Return `name` in NFC, without directories or the apostrophe that escapes a spreadsheet formula."""
    name = re.sub(r"^'(?=[-=+@])", "", name)
    return unicodedata.normalize("NFC", re.split(r"[/\\]", name)[-1])


def _validate_row(photo: str, deck: str, page: str, extra_cells: list[str]) -> str:
    """Return what is wrong with a row, or an empty string."""
    if any(map(str.strip, extra_cells)):
        return "it has more cells than there are columns; put a name with a comma in quotes"
    if deck and not _PAGE_PATTERN.fullmatch(page):
        return f"the page must be a whole number from 1, not “{page[:20]}”"
    if not photo or (page and not deck):
        return f"“{photo[:40]},{deck[:40]},{page[:20]}” needs a photo, with both a deck and a page or neither"
    return ""


def _find_header(lines: list[str], file_name: str) -> tuple[int, str, list[str]]:
    """Return the header's one-based line number, separator and cells. A title may precede it."""
    for line_number, line in enumerate(lines[:MAX_HEADER_LINE], 1):
        for separator in ",;\t":
            cells = [cell.strip().strip('"').strip().lower() for cell in line.split(separator)]
            if all(cells.count(column) == 1 for column in COLUMNS):
                return line_number, separator, cells
    raise InvalidInputError(f"{file_name} must begin with a row that names the columns photo, deck and page")
