"""Iterating over the pages of a file together with their printed page labels."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import batched
from pathlib import Path

import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.imaging import pdf
from paarvai.imaging.decode import Source, decode, is_pdf, read_page_sizes
from paarvai.imaging.resize import fit_size

ErrorHandler = Callable[[InvalidInputError], object]

PAGES_PER_REQUEST = 8  # PDFium keeps every image that it has drawn until the document is closed


def iterate_labeled_pages(
    source: Source,
    pages: range | None,
    long_side: int,
    on_error: ErrorHandler | None = None,
) -> Iterator[tuple[np.ndarray, str]]:
    """Yield each page's uint8 RGB image and its label, which defaults to its one-based number.

    Args:
        source: The path or content of an image file or PDF.
        pages: Zero-based page indices, or None for all.
        long_side: Maximum width and height of each image, in pixels.
        on_error: If given, receives the error of a page that cannot be decoded, and that page is white.
    """
    source = Path(source) if isinstance(source, str) else source
    pages = range(len(read_page_sizes(source))) if pages is None else pages
    is_pdf_source = is_pdf(source)
    labels = iter(pdf.read_page_labels(source, pages) if is_pdf_source else ())
    for batch in batched(pages, PAGES_PER_REQUEST, strict=False):
        images: Iterable[np.ndarray] = (_decode_or_blank(source, page, long_side, on_error) for page in batch)
        if is_pdf_source:
            with suppress(InvalidInputError):  # then each page is decoded alone, to find the cause
                images = pdf.render_pages(source, batch, long_side)
        for page, image in zip(batch, images, strict=True):
            yield image, next(labels, "") or str(page + 1)


def _decode_or_blank(
    source: Path | bytes, page: int, long_side: int, on_error: ErrorHandler | None
) -> np.ndarray:
    try:
        return decode(source, page, long_side)
    except InvalidInputError as error:
        if on_error is None:
            raise
        width, height = fit_size(read_page_sizes(source)[page], long_side)
        on_error(error)
        return np.full((height, width, 3), 255, np.uint8)
