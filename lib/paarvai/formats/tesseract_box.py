"""Tesseract's `.box` files. A row is `symbol left bottom right top page`, with y measured from the bottom.

There are three styles: each symbol has its own box; each repeats its line's box (`lstmbox`); or a line is
one row, `WordStr left bottom right top page #text`. A row whose symbol is a tab ends a line.
"""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.core.limits import MAX_REGION_COUNT
from paarvai.core.ocr_result import Box, compute_enclosing_box
from paarvai.formats.parsing import check_text_length
from paarvai.tamil import script

_NUMBERS = r"((?:[ \t]+-?\d{1,7}){4})(?:[ \t]+(\d{1,7}))?"
_LINE_ROW = re.compile(rf"[ \t]*wordstr{_NUMBERS}[ \t]+#(.*)", re.IGNORECASE | re.ASCII)
_SEPARATOR_ROW = re.compile(rf"([ \t]){_NUMBERS}\s*", re.ASCII)
_SYMBOL_ROW = re.compile(rf"[ \t]*(\S+){_NUMBERS}\s*", re.ASCII)
LINE_END = "\t"
_SEPARATORS = (" ", LINE_END)


@dataclass(frozen=True)
class BoxEntry:
    """`box` is (left, top, right, bottom) in pixels, with y measured from the top. `page` is zero-based."""

    text: str
    box: Box
    page: int = 0


@dataclass(frozen=True)
class BoxFile:
    """The entries of a file that give one glyph each, and those that give one line each."""

    glyphs: list[BoxEntry]
    lines: list[BoxEntry]


def parse_boxes(content: str, sizes: Sequence[tuple[int, int]]) -> BoxFile:
    """Parse a box file of any style, for an image whose pages have the (width, height) `sizes`."""
    if (row_count := content.count("\n")) > (max_row_count := MAX_REGION_COUNT * len(sizes)):
        raise InputTooLargeError(f"it has {row_count:,} rows, and the limit is {max_row_count:,}")
    symbols, lines = [], []
    for row_number, row in enumerate(content.split("\n"), start=1):
        try:
            check_text_length(row)
            if match := _LINE_ROW.fullmatch(row):
                lines.append(_parse_entry(match[3], match[1], match[2], sizes))
            elif match := _SEPARATOR_ROW.fullmatch(row):
                symbols.append(BoxEntry(match[1], (0, 0, 0, 0)))
            elif match := _SYMBOL_ROW.fullmatch(row):
                symbols.append(_parse_entry(match[1], match[2], match[3], sizes))
            elif row.strip():
                raise InvalidInputError(f"“{row.strip()[:40]}” is not “symbol left bottom right top page”")
        except InvalidInputError as error:
            raise InvalidInputError(f"row {row_number}: {error}") from error
    visible = [symbol for symbol in symbols if symbol.text not in _SEPARATORS]
    has_line_ends = any(symbol.text == LINE_END for symbol in symbols)
    repeat_count = sum(_get_location(a) == _get_location(b) for a, b in itertools.pairwise(visible))
    if 2 * repeat_count >= len(visible) or (has_line_ends and len(visible) == 1):  # lstmbox
        return BoxFile([], lines + _group_lines(symbols, split_by_box=True))
    lines += _group_lines(symbols, split_by_box=False) if has_line_ends else []
    return BoxFile(_group_letters(visible), lines)


def format_glyph_rows(glyphs: Iterable[BoxEntry], height: int) -> str:
    """Format one row per glyph, for an image of `height` pixels."""
    return "".join(f"{glyph.text} {_format_box(glyph.box, height)} {glyph.page}\n" for glyph in glyphs)


def format_line_rows(lines: Iterable[BoxEntry], height: int) -> str:
    """Format a WordStr row and an end-of-line row per line, for an image of `height` pixels."""
    rows = []
    for line in lines:
        _, top, right, bottom = line.box
        rows.append(f"WordStr {_format_box(line.box, height)} {line.page} #{line.text}\n")
        rows.append(f"{LINE_END} {_format_box((right + 1, top, right + 5, bottom), height)} {line.page}\n")
    return "".join(rows)


def _format_box(box: Box, height: int) -> str:
    left, top, right, bottom = map(round, box)
    return f"{left} {height - max(bottom, top + 1)} {max(right, left + 1)} {height - top}"


def _parse_entry(
    text: str, box_field: str, page_field: str | None, sizes: Sequence[tuple[int, int]]
) -> BoxEntry:
    page, (left, bottom, right, top) = int(page_field or 0), map(int, box_field.split())
    if page >= len(sizes):
        raise InvalidInputError(f"it is for page {page}, and the image's last page is {len(sizes) - 1}")
    width, height = sizes[page]
    (left, right), (top, bottom) = sorted((left, right)), sorted((height - top, height - bottom))
    if not (0 <= left + right <= 2 * width and 0 <= top + bottom <= 2 * height):
        raise InvalidInputError(
            f"its box lies outside the image, which is {width} × {height}; was that resized?"
        )
    return BoxEntry(text, (max(left, 0), max(top, 0), min(right, width), min(bottom, height)), page)


def _get_location(symbol: BoxEntry) -> tuple[int, Box]:
    return symbol.page, symbol.box


def _merge_entries(entries: Sequence[BoxEntry], text: str) -> BoxEntry:
    return BoxEntry(text, compute_enclosing_box([entry.box for entry in entries]), entries[0].page)


def _group_lines(symbols: list[BoxEntry], split_by_box: bool) -> list[BoxEntry]:
    """End a line at a tab, at the end of a page and, if `split_by_box`, wherever the box changes."""
    lines: list[tuple[list[BoxEntry], list[str]]] = [([], [])]  # each line's visible symbols, and all texts
    for symbol in symbols:
        visible, is_separator = lines[-1][0], symbol.text in _SEPARATORS
        has_moved = (
            visible
            and not is_separator
            and (symbol.page != visible[0].page or (split_by_box and symbol.box != visible[0].box))
        )
        if has_moved or symbol.text == LINE_END:
            lines.append(([], []))
        lines[-1][0].extend([] if is_separator else [symbol])
        lines[-1][1].append(symbol.text)
    return [_merge_entries(visible, "".join(texts)) for visible, texts in lines if visible]


def _group_letters(symbols: list[BoxEntry]) -> list[BoxEntry]:
    """Merge each vowel sign into the preceding row, if the file has one row per code point (`makebox`)."""
    texts = [script.normalize_text(symbol.text) for symbol in symbols]
    is_per_code_point = not {*script.JOINED_SIGNS, *"ொோௌ"}.isdisjoint(texts)
    letters: list[BoxEntry] = []
    for symbol, text in zip(symbols, texts, strict=True):
        combined = script.normalize_text(letters[-1].text + text) if letters else ""
        if is_per_code_point and combined in script.LABELS and letters[-1].page == symbol.page:
            letters[-1] = _merge_entries([letters[-1], symbol], combined)
        elif text:
            letters.append(BoxEntry(text, symbol.box, symbol.page))
    return letters
