"""The file formats in which OCR results are written."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from paarvai.formats.alto import write_alto
from paarvai.formats.hocr import write_hocr
from paarvai.formats.ocr_page import OcrPage
from paarvai.formats.page_xml import write_page_xml
from paarvai.tasks.ocr.lines.markdown import write_markdown


@dataclass(frozen=True)
class OutputFormat:
    """`write` streams one file for the given pages, of which there is just one if `is_single_page`."""

    title: str
    suffix: str
    media_type: str
    write: Callable[[Iterable[OcrPage]], Iterator[bytes]]
    is_single_page: bool = False


def _write_lines(pages: Iterable[OcrPage]) -> Iterator[bytes]:
    return _join_with_form_feeds(page.reading.text for page in pages)


def _write_paragraphs(pages: Iterable[OcrPage]) -> Iterator[bytes]:
    from paarvai.tamil.auto.line_joining import join_paragraphs

    return _join_with_form_feeds(join_paragraphs(page.reading.lines) for page in pages)


def _write_pdf(pages: Iterable[OcrPage]) -> Iterator[bytes]:
    from paarvai.formats.searchable_pdf import write_searchable_pdf  # pikepdf is slow to import

    return write_searchable_pdf(pages)


def _join_with_form_feeds(texts: Iterable[str]) -> Iterator[bytes]:
    for index, text in enumerate(texts):
        yield (("\f" if index else "") + text + ("\n" if text else "")).encode()


OUTPUT_FORMATS = {
    "txt": OutputFormat("Text, line by line", ".txt", "text/plain", _write_lines),
    "paragraphs": OutputFormat("Text in paragraphs", ".txt", "text/plain", _write_paragraphs),
    "md": OutputFormat("Markdown", ".md", "text/markdown", write_markdown),
    "pdf": OutputFormat("Searchable PDF", ".pdf", "application/pdf", _write_pdf),
    "hocr": OutputFormat("hOCR", ".hocr", "text/vnd.hocr+html", write_hocr),
    "alto": OutputFormat("ALTO XML", ".xml", "application/xml", write_alto),
    "page": OutputFormat(
        "PAGE XML", ".xml", "application/xml", lambda pages: map(write_page_xml, pages), True
    ),
}
