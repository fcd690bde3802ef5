"""What OpenCV does not report about MP4 and Matroska files: their video tracks, duration and integrity."""

import io
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO

MAX_ELEMENT_COUNT = 200_000  # siblings; a fragmented MP4 of 24 hours has fewer
_SEGMENT, _TRACKS, _TRACK_ENTRY, _TRACK_TYPE = 0x18538067, 0x1654AE6B, 0xAE, 0x83
_VIDEO_TRACK_TYPE, _CONTROL_TRACK_TYPE = b"\x01", b"\x20"

Patch = tuple[int, bytes]  # a file offset, and the bytes that replace those at it


@dataclass
class ContainerInfo:
    seconds: float = 0.0  # the duration of the longest track; 0 if it is unknown
    is_complete: bool = False  # whether the file is known to be as long as its headers declare
    track_patches: list[Patch] = field(default_factory=list)  # for each video track, the patch that hides it


class PatchedFile(io.BufferedReader):
    """A file that reads as if `patches` were applied to it. OpenCV decodes only the first visible track."""

    def __init__(self, path: Path, patches: Sequence[Patch]) -> None:
        super().__init__(io.FileIO(path))
        self._patches = patches

    def read(self, size: int | None = -1, /) -> bytes:
        start, content = self.tell(), bytearray(super().read(size))
        for offset, replacement in self._patches:
            for index, value in enumerate(replacement, offset - start):
                if 0 <= index < len(content):
                    content[index] = value
        return bytes(content)


def inspect_container(path: Path, media_type: str) -> ContainerInfo:
    """Read the headers of `path`. What is malformed, or in another container, keeps its default."""
    info = ContainerInfo()
    with path.open("rb") as file, suppress(struct.error, IndexError, ZeroDivisionError):
        if media_type == "video/mp4":
            _inspect_mp4(file, path.stat().st_size, info)
        elif media_type == "video/webm":
            _inspect_matroska(file, path.stat().st_size, info)
    return info


def _inspect_mp4(file: BinaryIO, size: int, info: ContainerInfo) -> None:
    boxes = list(_iterate_boxes(file, 0, size))
    info.is_complete = boxes[-1][3] == size
    _, _, *movie = [box for box in boxes if box[0] == b"moov"][0]  # noqa: RUF015 - IndexError if absent
    for kind, offset, start, end in _iterate_boxes(file, *movie):
        if kind == b"mvhd":
            file.seek(start)
            header = file.read(32)
            timescale, duration = struct.unpack_from(">20xIQ" if header[0] else ">12xII", header)
            info.seconds = duration / timescale
        elif kind == b"trak":
            for box_type in (b"mdia", b"hdlr"):
                start, end = [box[2:] for box in _iterate_boxes(file, start, end) if box[0] == box_type][0]  # noqa: RUF015
            file.seek(start + 8)
            if file.read(4) == b"vide":
                info.track_patches.append((offset + 4, b"free"))


def _iterate_boxes(file: BinaryIO, offset: int, limit: int) -> Iterator[tuple[bytes, int, int, int]]:
    """Yield the type, offset, content start and end of each ISO base media box up to `limit`."""
    for _ in range(MAX_ELEMENT_COUNT):
        if offset + 8 > limit:
            return
        file.seek(offset)
        size, kind = struct.unpack(">I4s", file.read(8))
        size = struct.unpack(">Q", file.read(8))[0] if size == 1 else size or limit - offset
        yield kind, offset, file.tell(), offset + size
        offset += max(size, 8)


def _inspect_matroska(file: BinaryIO, size: int, info: ContainerInfo) -> None:
    def find_elements(element_id: int, start: int, end: int) -> Iterator[tuple[int, int]]:
        return (
            element[1:]
            for element in _iterate_elements(file, start, min(end, size))
            if element[0] == element_id
        )

    for segment in islice(find_elements(_SEGMENT, 0, size), 1):
        info.is_complete = segment[1] <= size
        for tracks in islice(find_elements(_TRACKS, *segment), 1):
            for entry in find_elements(_TRACK_ENTRY, *tracks):
                for _, end in find_elements(_TRACK_TYPE, *entry):
                    file.seek(min(end - 1, size))
                    if file.read(1) == _VIDEO_TRACK_TYPE:
                        info.track_patches.append((end - 1, _CONTROL_TRACK_TYPE))


def _iterate_elements(file: BinaryIO, offset: int, limit: int) -> Iterator[tuple[int, int, int]]:
    """Yield the id, content start and end of each EBML element up to `limit`."""
    for _ in range(MAX_ELEMENT_COUNT):
        if offset >= limit:
            return
        file.seek(offset)
        header = file.read(12)
        id_length = 9 - header[0].bit_length()
        size_length = 9 - header[id_length].bit_length()
        mask = (1 << 7 * size_length) - 1
        size = int.from_bytes(header[id_length : id_length + size_length]) & mask
        start = offset + id_length + size_length
        offset = limit + 1 if size == mask else start + size  # all ones means "unknown", as in a live stream
        yield int.from_bytes(header[:id_length]), start, offset
