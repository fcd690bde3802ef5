"""Searchable PDFs: the user's own PDF, or their images at true size, with an invisible text layer."""

import cmath
import itertools
import math
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from decimal import Decimal
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import pikepdf
from pikepdf import Dictionary, Name

from paarvai.core.errors import InvalidInputError
from paarvai.core.ocr_result import Line
from paarvai.formats import pdf_text_layer
from paarvai.formats.ocr_page import OcrPage
from paarvai.formats.pdf_existing_text import find_missing_lines
from paarvai.formats.pdf_images import embed_image, strip_image_metadata
from paarvai.imaging.decode import is_pdf, read_dpi
from paarvai.imaging.pdf import DPI as DEFAULT_DPI

LAYER_NAME = "/PaarvaiText"
MAX_UNCORRECTED_SKEW = math.radians(0.5)  # an image whose text slopes more is rotated on its page
# Beyond these, the document is written to a temporary file, which bounds memory and file descriptors.
MAX_PENDING_BYTES, MAX_OPEN_SOURCE_COUNT = 150_000_000, 64
CHUNK_BYTES = 2**20
LETTER_BOX = pikepdf.Rectangle(0, 0, 612, 792)  # what PDFium assumes for a page without a valid box


def write_searchable_pdf(pages: Iterable[OcrPage]) -> Iterator[bytes]:
    """Yield one PDF of `pages`, in chunks.

    A page of a PDF is kept as it is, and gains only the lines that it does not already hold as text. If the
    first page is a PDF's, that file's bookmarks, page labels and metadata are kept too.

    Raises:
        InvalidInputError: If a source PDF is too damaged to be rewritten. `pages` is consumed even then.
    """
    pages = iter(pages)
    with closing(_PdfBuilder()) as builder:
        try:
            for source, source_pages in itertools.groupby(pages, lambda page: page.source):
                builder.add_source(source, source_pages)
            file = builder.save()
        except pikepdf.PdfError as error:
            deque(pages, maxlen=0)
            raise InvalidInputError(f"the PDF is too damaged to take a text layer ({error})") from error
        with file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")


class _PdfBuilder:
    def __init__(self) -> None:
        self._open_files = ExitStack()  # pikepdf reads a source's streams only when it saves
        self._set_document(pikepdf.new())
        self._document.Root.Lang = "ta"

    def add_source(self, source: Path | bytes, pages: Iterable[OcrPage]) -> None:
        """Append `pages`, which are all from `source` and in its order."""
        original, offset = self._open_original(source), len(self._document.pages)
        if original is None:
            for page in pages:
                self._add_image_page(page)
                self._flush_if_full()
            return
        if offset:
            self._document.add_pages_from(original)
        else:
            self._set_document(original)
        unused_indices = set(range(offset, len(self._document.pages)))
        for page in pages:
            if (index := offset + page.page_index) in unused_indices:
                unused_indices.remove(index)
                self._overlay_text(self._document.pages[index], page)
            else:  # only PDFium finds this page
                self._add_image_page(page)
        self._remove_pages(unused_indices)
        self._flush_if_full()

    def save(self) -> BinaryIO:
        """Write the document to a temporary file, which is returned open at its start."""
        strip_image_metadata(self._document)
        file, is_encrypted = tempfile.TemporaryFile(), self._document.is_encrypted  # noqa: SIM115
        self._document.save(
            file, encryption=is_encrypted, deterministic_id=not is_encrypted, fix_metadata_version=False
        )
        file.seek(0)
        return file

    def close(self) -> None:
        self._open_files.close()

    def _set_document(self, document: pikepdf.Pdf) -> None:
        self._document, self._font = document, pdf_text_layer.add_font(document)
        self._pending_bytes = self._source_count = 0

    def _open_original(self, source: Path | bytes) -> pikepdf.Pdf | None:
        """Return None for an image, and for a PDF that only PDFium can repair, whose pages are rendered."""
        with suppress(InvalidInputError, pikepdf.PdfError, pikepdf.PasswordError):
            if is_pdf(source):
                self._source_count += 1
                file = BytesIO(source) if isinstance(source, bytes) else source
                return self._open_files.enter_context(pikepdf.open(file))
        return None

    def _flush_if_full(self) -> None:
        if self._pending_bytes > MAX_PENDING_BYTES or self._source_count > MAX_OPEN_SOURCE_COUNT:
            file = self.save()
            self.close()
            self._open_files.enter_context(file)
            self._set_document(self._open_files.enter_context(pikepdf.open(file)))

    def _remove_pages(self, indices: set[int]) -> None:
        for index in sorted(indices, reverse=True):
            page = self._document.pages[index].obj
            del self._document.pages[index]
            for key in page.keys() & {"/Contents", "/Resources", "/Annots", "/Thumb"}:
                del page[key]  # a bookmark may still refer to the page, which would keep its content

    def _add_image_page(self, page: OcrPage) -> None:
        """Add a page at the image's resolution, rotated so that its text is level. It is blank on error."""
        width, height = page.reading.size
        angle = pdf_text_layer.compute_text_angle(page.reading.lines)
        right_angle = _round_to_right_angle(angle)
        level = cmath.rect(1, angle if abs(angle - right_angle) > MAX_UNCORRECTED_SKEW else right_angle)
        text = pdf_text_layer.format_text_layer(page.reading.lines, height, level)
        xobjects, drawing, dpi = Dictionary({LAYER_NAME: self._make_layer(text, page)}), "", None
        with suppress(InvalidInputError):  # the caller has already reported it, when recognition failed
            xobjects.Image = embed_image(self._document, page.source, page.page_index)
            self._pending_bytes += len(xobjects.Image.get_raw_stream_buffer())
            drawing = f"q {width} 0 0 {height} 0 0 cm /Image Do Q"
            dpi = None if is_pdf(page.source) else read_dpi(page.source, page.page_index)
        transform = 72 / (dpi or DEFAULT_DPI) / level
        size = abs(transform.real) * complex(width, height) + abs(transform.imag) * complex(height, width)
        matrix = pdf_text_layer.format_matrix(transform, (size - transform * complex(width, height)) / 2)
        pdf_page = self._document.add_blank_page()
        pdf_page.MediaBox = pikepdf.Array([0, 0, round(size.real, 2), round(size.imag, 2)])
        pdf_page.Resources = Dictionary(XObject=xobjects)
        pdf_page.Contents = self._document.make_stream(f"q {matrix} cm {drawing} Q".encode())
        xobjects[LAYER_NAME].Matrix = pikepdf.Array(map(float, matrix.split()))
        pdf_page.contents_add(f"\n{LAYER_NAME} Do".encode())

    def _overlay_text(self, pdf_page: pikepdf.Page, page: OcrPage) -> None:
        """Add the lines that `pdf_page` lacks, in place of any layer that an earlier run added."""
        if not (lines := list(page.reading.lines)):
            return
        resources = _copy_dictionary(pdf_page.obj.get("/Resources"))  # other pages may share the original
        resources.XObject = _copy_dictionary(resources.get("/XObject"))
        pdf_page.Resources = resources
        source, page_index = page.source, page.page_index
        if had_layer := LAYER_NAME in resources.XObject:
            resources.XObject[LAYER_NAME] = self._make_layer(b"", page)
            source, page_index = _extract_page(pdf_page), 0
        with suppress(InvalidInputError):  # then every line is added
            lines = find_missing_lines(source, page_index, page.reading)
        matrix = _compute_pixel_matrix(pdf_page, page.reading.size)
        if not (lines := _exclude_form_fields(lines, pdf_page, matrix, page.reading.size[1])):
            return
        level = cmath.rect(1, _round_to_right_angle(pdf_text_layer.compute_text_angle(lines)))
        layer = self._make_layer(pdf_text_layer.format_text_layer(lines, page.reading.size[1], level), page)
        layer.Matrix = matrix
        resources.XObject[LAYER_NAME] = layer
        if not had_layer:
            pdf_page.contents_add(b"q\n", prepend=True)
            pdf_page.contents_add(f"\nQ\n{LAYER_NAME} Do\n".encode())

    def _make_layer(self, content: bytes, page: OcrPage) -> pikepdf.Stream:
        self._pending_bytes += len(content)
        return self._document.make_stream(
            content,
            Type=Name.XObject,
            Subtype=Name.Form,
            BBox=[0, 0, *page.reading.size],
            Resources=Dictionary(Font=Dictionary({pdf_text_layer.FONT_NAME: self._font})),
        )


def _round_to_right_angle(angle: float) -> float:
    return round(angle / (math.pi / 2)) * math.pi / 2


def _copy_dictionary(dictionary: object) -> Dictionary:
    return Dictionary(dict(dictionary.items()) if isinstance(dictionary, Dictionary) else {})


def _exclude_form_fields(
    lines: list[Line], pdf_page: pikepdf.Page, matrix: list[float], page_height: int
) -> list[Line]:
    """Drop the lines within text fields, whose values are already text and may yet be edited."""
    field_boxes = []
    annotations: Any = pdf_page.obj.get("/Annots")
    annotation: Any
    for annotation in annotations if isinstance(annotations, pikepdf.Array) else ():
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            if annotation.get("/FT", annotation.get("/Parent", {}).get("/FT")) in (Name.Tx, Name.Ch):
                field_boxes.append(pikepdf.Rectangle(annotation["/Rect"]))

    def is_in_field(line: Line) -> bool:
        left, top, right, bottom = line.box
        inset = (bottom - top) / 2
        ends = [
            pikepdf.Matrix(*matrix).transform((x, page_height - top - inset))
            for x in (left + inset, right - inset)
        ]
        return any(
            all(box.llx <= x <= box.urx and box.lly <= y <= box.ury for x, y in ends) for box in field_boxes
        )

    return [line for line in lines if not (field_boxes and is_in_field(line))]


def _extract_page(pdf_page: pikepdf.Page) -> bytes:
    with pikepdf.new() as document:
        document.pages.append(pdf_page)
        document.save(file := BytesIO())
    return file.getvalue()


def _compute_pixel_matrix(pdf_page: pikepdf.Page, size: tuple[int, int]) -> list[float]:
    """Return the matrix from pixels of the page as rendered at `size`, with y upwards, to its user space."""
    media_box = _parse_box(pdf_page.mediabox, LETTER_BOX)
    box = media_box & _parse_box(pdf_page.cropbox, media_box)
    if not box.width * box.height:
        box = media_box
    corners = [(box.llx, box.lly), (box.urx, box.lly), (box.urx, box.ury), (box.llx, box.ury)]
    turn_count = (
        int(rotation) // 90 if isinstance(rotation := pdf_page.obj.get("/Rotate"), int | Decimal) else 0
    )
    origin, right, top = (complex(*corners[(turn_count + offset) % 4]) for offset in (0, 1, 3))
    x_axis, y_axis = (right - origin) / size[0], (top - origin) / size[1]
    return [x_axis.real, x_axis.imag, y_axis.real, y_axis.imag, origin.real, origin.imag]


def _parse_box(array: Any, default: pikepdf.Rectangle) -> pikepdf.Rectangle:
    try:
        return pikepdf.Rectangle(array)
    except TypeError:
        return default
