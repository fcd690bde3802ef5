"""Zip archives as input: each stands for the directory that it contains."""

import re
import shutil
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from paarvai.core import limits
from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.tasks.io.file_names import make_local_parts
from paarvai.tasks.io.temporary_directory import create_temporary_directory
from paarvai.tasks.result import BatchErrors

_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError)


@dataclass
class ExtractedArchives:
    """The input `paths` after extraction, the `errors` of unreadable zips, and each directory's zip."""

    paths: list[Path] = field(default_factory=list)
    errors: BatchErrors = field(default_factory=BatchErrors)
    archives: dict[Path, Path] = field(default_factory=dict)

    def restore_archive_names(self, message: str) -> str:
        """Replace each temporary directory in `message` with the path of its zip."""
        for directory, archive in self.archives.items():
            message = message.replace(str(directory), str(archive))
        return message


@contextmanager
def extract_archives(paths: Iterable[Path | str]) -> Iterator[ExtractedArchives]:
    """Yield `paths` with a temporary directory in place of each zip. Zips inside directories are ignored.

    Raises:
        InvalidInputError: If every path is an unreadable zip.
    """
    extracted = ExtractedArchives()
    with ExitStack() as cleanup:
        temporary_root = None
        for index, path in enumerate(map(Path, paths)):
            if not _is_zip(path):
                extracted.paths.append(path)
                continue
            temporary_root = temporary_root or cleanup.enter_context(create_temporary_directory())
            directory = temporary_root / str(index) / _get_directory_name(path)
            extracted.archives[directory] = path
            with extracted.errors.catch(path):
                extract_zip(path, directory)
                extracted.paths.append(directory)
        if extracted.errors and not extracted.paths:
            raise InvalidInputError("\n".join(extracted.errors))
        yield extracted


def extract_uploads(directory: Path) -> list[str]:
    """Replace each zip directly in `directory` with its content, and return the errors. Idempotent.

    Raises:
        InvalidInputError: If `directory` holds nothing but unreadable zips.
    """
    errors, staging_directory = BatchErrors(), directory / ".extracting"
    for archive in sorted(filter(_is_zip, directory.glob("*"))):
        shutil.rmtree(staging_directory, ignore_errors=True)
        with errors.catch(archive.name):
            extract_zip(archive, staging_directory)
            staging_directory.rename(_find_unused_path(directory / _get_directory_name(archive)))
            archive.unlink()
    shutil.rmtree(staging_directory, ignore_errors=True)
    if errors and all(map(_is_zip, directory.glob("*"))):
        raise InvalidInputError("\n".join(errors))
    return errors


def extract_zip(path: Path, directory: Path) -> None:
    """Extract regular files, and only into `directory`. A top directory named like the zip is dropped."""
    try:
        with zipfile.ZipFile(path) as archive:
            directory.mkdir(parents=True, exist_ok=True)
            _check_size(archive.infolist(), path.stat().st_size, shutil.disk_usage(directory).free)
            members = {member: parts for member in archive.infolist() if (parts := _get_member_parts(member))}
            top_name = _get_directory_name(path)
            has_top_directory = all(len(parts) > 1 and parts[0] == top_name for parts in members.values())
            for member, parts in members.items():
                target = directory.joinpath(*parts[has_top_directory:])
                target.parent.mkdir(parents=True, exist_ok=True)
                # The reader stops at the declared size, so a false declaration cannot exceed the limit.
                with archive.open(member) as source, _find_unused_path(target).open("xb") as destination:
                    shutil.copyfileobj(source, destination)
    except _ZIP_ERRORS as error:
        raise InvalidInputError(f"it is not a zip, or is damaged ({error})") from error
    except OSError as error:
        raise InvalidInputError(f"it cannot be extracted ({error.strerror})") from error


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def _get_directory_name(archive: Path) -> str:
    return unicodedata.normalize("NFC", archive.stem).lstrip(".") or "zip"


def _check_size(members: list[zipfile.ZipInfo], compressed_bytes: int, free_bytes: int) -> None:
    if len(members) > limits.MAX_ZIP_MEMBER_COUNT:
        raise InputTooLargeError(
            f"it holds {len(members):,} files, and the limit is {limits.MAX_ZIP_MEMBER_COUNT:,}"
        )
    size = sum(member.file_size for member in members)
    ratio_limit = max(limits.COMPRESSION_CHECK_MIN_BYTES, limits.MAX_COMPRESSION_RATIO * compressed_bytes)
    for bound, description in (
        (min(limits.MAX_UNPACKED_BYTES, ratio_limit), "the limit for a zip of its size is"),
        (free_bytes, "the disk has only"),
    ):
        if size > bound:
            raise InputTooLargeError(
                f"it extracts to {size // 10**6:,} MB, and {description} {bound // 10**6:,} MB"
            )


def _get_member_parts(member: zipfile.ZipInfo) -> list[str]:
    """Return the components of a member's path, or [] for a directory, a link or a hidden file."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):  # macOS writes UTF-8 without setting the flag
            name = name.encode("cp437").decode()
    parts = [part for part in re.split(r"[/\\]", unicodedata.normalize("NFC", name)) if part not in ("", ".")]
    if any(not part.strip(". ") for part in parts):
        raise InvalidInputError(f"its member {name!r} would lie outside the target directory")
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in parts)
    if is_hidden or name.endswith(("/", "\\")) or stat.S_ISLNK(member.external_attr >> 16):
        return []
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise InvalidInputError(f"its member {name!r} is encrypted; extract the zip and give the directory")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidInputError(
            f"its member {name!r} uses compression method {member.compress_type}, not Deflate; "
            "extract the zip and give the directory"
        )
    return make_local_parts(parts)


def _find_unused_path(preferred: Path) -> Path:
    path, number = preferred, 1
    while path.exists():
        number += 1
        path = preferred.with_stem(f"{preferred.stem}-{number}")
    return path
