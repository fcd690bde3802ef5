"""Listing a TIFF's pages from its chain of image file directories (IFDs). Pillow would parse every tag."""

import struct
from typing import BinaryIO

from paarvai.core.errors import InputTooLargeError

NEW_SUBFILE_TYPE_TAG = 254
THUMBNAIL_OR_MASK_BITS = 0b101
SHORT_TYPE = 3


def list_page_frames(file: BinaryIO, max_page_count: int) -> list[int]:
    """Return the indices of the IFDs that are pages: not thumbnails or masks, unless there is nothing else.

    Raises:
        InputTooLargeError: As soon as more than `max_page_count` pages are seen.
    """
    header = file.read(4)
    byte_order = "<" if header.startswith(b"II") else ">"
    is_big_tiff = b"+" in header[2:]
    count_code, offset_code, entry_size = ("Q", "Q", 20) if is_big_tiff else ("H", "I", 12)

    def read_values(codes: str) -> tuple[int, ...]:
        return struct.unpack(byte_order + codes, file.read(struct.calcsize(byte_order + codes)))

    file.seek(struct.calcsize(offset_code))
    visited_offsets: set[int] = set()
    page_frames: list[int] = []
    while (offset := read_values(offset_code)[0]) and offset not in visited_offsets:
        file.seek(offset)
        [entry_count] = read_values(count_code)
        next_link = file.tell() + entry_count * entry_size
        tag, value_type, _ = read_values("HH" + offset_code)  # entries are sorted, and 254 is the lowest tag
        [value] = read_values("H" if value_type == SHORT_TYPE else "I")
        if not (tag == NEW_SUBFILE_TYPE_TAG and value & THUMBNAIL_OR_MASK_BITS):
            page_frames.append(len(visited_offsets))
        visited_offsets.add(offset)
        if max(len(page_frames), len(visited_offsets) - len(page_frames)) > max_page_count:
            raise InputTooLargeError(f"it has more pages than the limit of {max_page_count:,}")
        file.seek(next_link)
    return page_frames or list(range(len(visited_offsets)))
