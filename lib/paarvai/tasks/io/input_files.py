"""Expanding the paths that a user gives into input files and their pages."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.core.limits import MAX_FILE_BYTES
from paarvai.core.names import natural_sort_key
from paarvai.tasks.io.file_names import fold_name

IMAGE_SUFFIXES = frozenset(
    (".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif", ".avif", ".bmp", ".gif")
) | {".pbm", ".pgm", ".ppm", ".jp2"}
DOCUMENT_SUFFIXES = IMAGE_SUFFIXES | {".pdf"}


@dataclass(frozen=True)
class InputPage:
    """Page `index` (from 0) of `file`, of (width, height) `size`. On a Dask worker, `file` is the content."""

    file: Path | bytes
    name: str
    index: int
    size: tuple[int, int]


def list_pages(file: Path) -> list[InputPage]:
    """Return the pages of an image file or PDF, from its headers."""
    from paarvai.imaging.decode import read_page_sizes

    _check_size(file)
    return [InputPage(file, file.name, index, size) for index, size in enumerate(read_page_sizes(file))]


def find_files(paths: Iterable[Path | str], suffixes: Collection[str] = DOCUMENT_SUFFIXES) -> list[Path]:
    """Return each file in `paths`, and the files with one of `suffixes` under each directory, except masks.

    A missing path is returned too, so that it fails by itself while the rest are processed.
    """

    def is_input(file: Path) -> bool:
        return file.suffix.lower() in suffixes and not file.name.lower().endswith(".mask.png")

    files: dict[Path, Path] = {}  # by absolute path
    for path in map(Path, paths):
        for file in filter(is_input, list_files(path)) if path.is_dir() else [path]:
            files.setdefault(file.absolute(), file)
    return list(files.values())


def list_files(directory: Path) -> list[Path]:
    """Return the non-hidden files under `directory`, recursively, in natural sort order."""
    files = []
    for parent, subdirectories, names in os.walk(directory):
        subdirectories[:] = [name for name in subdirectories if not name.startswith((".", "__MACOSX"))]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(files, key=lambda file: natural_sort_key(str(file)))


def read_file(path: Path) -> bytes:
    """Return the content of `path`, or raise InvalidInputError if it is unreadable or too large."""
    _check_size(path)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InvalidInputError(f"it cannot be opened ({error.strerror})") from error


def assign_output_stems(files: Sequence[Path]) -> dict[Path, str]:
    """Return each file's stem, with -2, -3 and so on where stems collide on a case-insensitive disk."""
    original_stems = {fold_name(file.stem) for file in files}
    stems: dict[Path, str] = {}
    used_stems: set[str] = set()
    last_numbers: dict[str, int] = {}  # by folded original stem
    for file in files:
        stem, number = file.stem, last_numbers.get(fold_name(file.stem), 1)
        while fold_name(stem) in used_stems or (number > 1 and fold_name(stem) in original_stems):
            number += 1
            stem = f"{file.stem}-{number}"
        used_stems.add(fold_name(stem))
        last_numbers[fold_name(file.stem)] = number
        stems[file] = stem
    return stems


def _check_size(path: Path) -> None:
    if path.is_file() and (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputTooLargeError(f"it has {size:,} bytes, and the limit is {MAX_FILE_BYTES // 10**6:,} MB")
