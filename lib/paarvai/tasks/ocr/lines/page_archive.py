"""A book as a zip of page images with PAGE XML, which eScriptorium and Transkribus import."""

import dataclasses
import io
import zipfile
from collections.abc import Iterable, Iterator

from paarvai.core.errors import InvalidInputError
from paarvai.formats.ocr_page import OcrPage
from paarvai.formats.page_xml import write_page_xml
from paarvai.imaging.encode import encode_for_export


class _ChunkBuffer(io.RawIOBase):
    """An unseekable file, so that `zipfile` never rewrites what has been sent."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, content: bytes) -> int:  # type: ignore[override]
        self._chunks.append(bytes(content))
        return len(content)

    def drain(self) -> bytes:
        content, self._chunks = b"".join(self._chunks), []
        return content


def write_page_archive(pages: Iterable[OcrPage], stems: Iterable[str]) -> Iterator[bytes]:
    """Stream a zip with each page's image, without metadata, and its `<stem>.xml`.

    A page whose image cannot be decoded has `<stem>.error.txt` in its place.
    """
    buffer = _ChunkBuffer()
    with zipfile.ZipFile(buffer, "w") as archive:
        for page, stem in zip(pages, stems, strict=True):
            try:
                content, suffix = encode_for_export(page.source, page.page_index)
            except InvalidInputError as error:
                content, suffix = str(error).encode(), ".error.txt"
            archive.writestr(stem + suffix, content)
            document = write_page_xml(dataclasses.replace(page, name=stem + suffix))
            archive.writestr(f"{stem}.xml", document, zipfile.ZIP_DEFLATED)
            yield buffer.drain()
    yield buffer.drain()
