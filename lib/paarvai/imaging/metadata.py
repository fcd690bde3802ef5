"""Lossless removal of EXIF, XMP, IPTC, comments and trailers from JPEG and PNG files.

What affects the decoded colors or the print size is kept. The caller handles the EXIF orientation.
"""

import re

# A marker. Within entropy-coded data, 0xFF is followed only by a stuffed zero or a restart marker.
_JPEG_MARKER = re.compile(rb"\xff([^\x00\x01\xd0-\xd8\xff])")
_START_OF_SCAN, _END_OF_IMAGE, _COMMENT = 0xDA, 0xD9, 0xFE
_APPLICATION_MARKERS = range(0xE0, 0xF0)
_KEPT_APPLICATION_SEGMENTS = {0xE0: b"JFIF\0", 0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
_KEPT_PNG_CHUNKS = frozenset(b"IHDR PLTE tRNS IDAT IEND sBIT gAMA cHRM sRGB iCCP cICP pHYs".split())


def strip_jpeg_metadata(content: bytes) -> bytes:
    """Return the first image of a JPEG file, without metadata or any previews and video after it."""
    segments, position, is_in_scan = [content[:2]], 2, False
    while match := _JPEG_MARKER.search(content, position):
        if is_in_scan:
            segments.append(content[position : match.start()])
        marker = match[1][0]
        if marker == _END_OF_IMAGE:
            return b"".join([*segments, match[0]])
        position = match.end() + int.from_bytes(content[match.end() : match.end() + 2])
        identifier = _KEPT_APPLICATION_SEGMENTS.get(marker)
        is_metadata = marker == _COMMENT or marker in _APPLICATION_MARKERS
        if not is_metadata or (identifier and content.startswith(identifier, match.end() + 2)):
            segments.append(content[match.start() : position])
        is_in_scan = marker == _START_OF_SCAN
    return b"".join([*segments, content[position:] if is_in_scan else b""])


def strip_png_metadata(content: bytes) -> bytes:
    """Return a PNG file with only the chunks that describe its pixels."""
    chunks, position, chunk_type = [content[:8]], 8, b""
    while position < len(content) and chunk_type != b"IEND":
        end = position + 12 + int.from_bytes(content[position : position + 4])
        if (chunk_type := content[position + 4 : position + 8]) in _KEPT_PNG_CHUNKS:
            chunks.append(content[position:end])
        position = end
    return b"".join(chunks)
