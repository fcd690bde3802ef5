"""The invisible text of a searchable PDF, in logical order.

Each character is an invisible glyph whose code is its own UTF-16 unit, so no viewer reorders or respells it.
Points and directions are complex numbers, in pixels of the page image with y upwards.
"""

import cmath
import math
from collections.abc import Sequence
from functools import cache
from itertools import batched

import fontpkg
import pikepdf
import uharfbuzz
from pikepdf import Dictionary, Name

from paarvai.core.ocr_result import Line
from paarvai.formats.ocr_page import DESCENT_FRACTION, estimate_baseline

FONT_NAME = "/Unseen"
GLYPH_WIDTH_EMS = 0.5
# Poppler takes a sloping line for pieces of several lines, and shuffles them.
MAX_LEVELED_SLOPE = math.radians(3)  # a line that slopes less on its page is written level
COLUMN_GAP_EMS = 4  # a smaller gap between words is narrowed, or viewers take it for a column boundary
MIN_SPACE_EMS, MAX_SPACE_EMS = 0.2, 0.45


def compute_text_angle(lines: Sequence[Line]) -> float:
    """Return the mean direction of `lines`, in radians counterclockwise from the page's x axis."""
    return -cmath.phase(sum(complex(*line.outline[1]) - complex(*line.outline[0]) for line in lines))


def format_text_layer(lines: Sequence[Line], page_height: int, level: complex) -> bytes:
    """Return the content stream for `lines`. `level` is the unit vector that is displayed as level."""
    return "\n".join(_format_line(line, page_height, level) for line in lines).encode()


def format_matrix(rotation: complex, translation: complex) -> str:
    """Return the six operands of the PDF matrix for z → rotation · z + translation."""
    linear = (rotation.real, rotation.imag, -rotation.imag, rotation.real)
    return " ".join(f"{value:.5f}" for value in linear) + f" {translation.real:.2f} {translation.imag:.2f}"


def add_font(document: pikepdf.Pdf) -> pikepdf.Object:
    """Add the Type 0 font for `FONT_NAME`, which maps every code to one glyph and to itself."""
    font_program = _build_font_program()
    descriptor = Dictionary(
        Type=Name.FontDescriptor,
        FontName=Name(FONT_NAME),
        Flags=4,
        FontBBox=[0, -300, 500, 900],
        ItalicAngle=0,
        Ascent=900,
        Descent=-300,
        CapHeight=700,
        StemV=80,
        FontFile2=document.make_stream(font_program, Length1=len(font_program)),
    )
    descendant = Dictionary(
        Type=Name.Font,
        Subtype=Name.CIDFontType2,
        BaseFont=Name(FONT_NAME),
        DW=round(1000 * GLYPH_WIDTH_EMS),
        FontDescriptor=document.make_indirect(descriptor),
        CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
        CIDToGIDMap=document.make_stream(b"\x00\x01" * 65536),
    )
    font = Dictionary(
        Type=Name.Font,
        Subtype=Name.Type0,
        BaseFont=Name(FONT_NAME),
        Encoding=Name("/Identity-H"),
        DescendantFonts=[document.make_indirect(descendant)],
        ToUnicode=document.make_stream(_format_identity_cmap()),
    )
    return document.make_indirect(font)


def _format_line(line: Line, page_height: int, level: complex) -> str:
    """Stretch each word over its own extent along the baseline."""

    def flip(x: float, y: float) -> complex:
        return complex(x, page_height - y)

    top_left, top_right, _, bottom_left = (flip(*corner) for corner in line.outline)
    length, origin = abs(top_right - top_left), flip(*estimate_baseline(line)[0])
    direction = (top_right - top_left) / length if length else 1
    font_size = max((1 - DESCENT_FRACTION) * abs(top_left - bottom_left), 1)
    if abs(cmath.phase(direction / level)) < MAX_LEVELED_SLOPE:
        origin, direction = origin + (direction - level) * length / 2, level
    spans = []
    for word in line.words:
        left, top, right, bottom = word.box
        offsets = [((flip(x, y) - origin) / direction).real for x in (left, right) for y in (top, bottom)]
        spans.append((min(offsets), max(offsets)))
    operators = [f"BT 3 Tr {FONT_NAME} {font_size:.1f} Tf {format_matrix(direction, origin)} Tm"]
    previous_start, next_starts = 0.0, [*(start for start, _ in spans[1:]), math.inf]
    for word, (start, end), next_start in zip(line.words, spans, next_starts, strict=False):
        if next_start - end < COLUMN_GAP_EMS * font_size:
            end = max(end, next_start - MAX_SPACE_EMS * font_size)
        end = max(min(end, next_start - MIN_SPACE_EMS * font_size), start + 1)
        operators.append(f"{start - previous_start:.1f} 0 Td")
        operators.append(_format_stretched_text(word.text, (end - start) / font_size))
        if next_start < math.inf:
            operators.append(_format_stretched_text(" ", max(next_start - end, 1) / font_size))
        previous_start = start
    return "\n".join([*operators, "ET"])


def _format_stretched_text(text: str, width_ems: float) -> str:
    codes = text.encode("utf-16-be", "replace")
    return f"{100 * width_ems / (GLYPH_WIDTH_EMS * max(len(codes) / 2, 1)):.2f} Tz <{codes.hex()}> Tj"


@cache
def _build_font_program() -> bytes:
    """Return a TrueType font whose glyph 1 has an outline. PDFium drops text whose glyphs have no extent."""
    face = uharfbuzz.Face(fontpkg.path("Catamaran").read_bytes())
    subset_input = uharfbuzz.SubsetInput()
    subset_input.unicode_set.add(ord("H"))
    subset_input.pin_all_axes_to_default(face)
    return uharfbuzz.subset(face, subset_input).blob.data


def _format_identity_cmap() -> bytes:
    ranges = (f"<{high:02x}00> <{high:02x}ff> <{high:02x}00>\n" for high in range(256))
    blocks = "".join(
        f"64 beginbfrange\n{''.join(block)}endbfrange\n" for block in batched(ranges, 64, strict=True)
    )
    return (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n"
        "/CIDSystemInfo <</Registry(Adobe)/Ordering(UCS)/Supplement 0>> def\n"
        "/CMapName /Adobe-Identity-UCS def\n"
        f"/CMapType 2 def 1 begincodespacerange <0000> <ffff> endcodespacerange\n{blocks}"
        "endcmap CMapName currentdict /CMap defineresource pop end end"
    ).encode()
