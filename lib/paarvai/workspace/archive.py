"""The zip files that hold a backup or a model. Nothing in a file from elsewhere is trusted."""

import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.core.files import convert_os_errors, create_draft, sync_to_disk
from paarvai.core.progress import Progress, track_progress
from paarvai.workspace.database import encode_json
from paarvai.workspace.manifest import require_supported_format
from paarvai.workspace.schemas import ArchiveHeader
from paarvai.workspace.staging import create_staging_directory

MANIFEST_NAME = "paarvai.json"
MAX_RECORD_BYTES = 200_000_000  # records are read whole; other members are streamed
_RECORD_SUFFIXES = (".json", ".jsonl")
_CORRUPTION_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, ValueError)


def write_archive(path: Path, manifest: ArchiveHeader, members: Iterable[tuple[str, Path | bytes]]) -> None:
    """Write the zip `path` atomically. `members` pairs each name with a record's content or another file."""
    with (
        create_draft(path) as draft_path,
        zipfile.ZipFile(draft_path, "w", strict_timestamps=False) as archive,
    ):
        archive.writestr(MANIFEST_NAME, encode_json(manifest), zipfile.ZIP_DEFLATED)
        for name, content in members:
            if isinstance(content, bytes):
                archive.writestr(name, content, zipfile.ZIP_DEFLATED)
            else:  # images, videos and arrays are compressed already
                archive.write(content, name, zipfile.ZIP_STORED)


@contextmanager
def extract_archive[Header: ArchiveHeader](
    path: Path,
    kind: str,
    schema: type[Header],
    member_pattern: re.Pattern[str],
    root: Path,
    progress: Progress,
) -> Iterator[tuple[Header, Path]]:
    """Yield the manifest of the zip `path`, and a staging directory of the workspace `root` with its members.

    Raises:
        InvalidInputError: If the file is corrupt or not of this `kind`, its manifest does not match `schema`,
            or a member's name does not match `member_pattern`.
        WorkspaceError: If its format version is too new.
    """
    with create_staging_directory(root) as directory:
        with open_archive(path, kind, schema) as (manifest, archive):
            members = [m for m in archive.infolist() if m.filename != MANIFEST_NAME and not m.is_dir()]
            _validate_members(path.name, members, member_pattern, shutil.disk_usage(root).free)
            for member in track_progress(members, progress, "Unpacking"):
                sync_to_disk(Path(archive.extract(member, directory)))
        yield manifest, directory


@contextmanager
def open_archive[Header: ArchiveHeader](
    path: Path, kind: str, schema: type[Header]
) -> Iterator[tuple[Header, zipfile.ZipFile]]:
    """Yield the manifest and the open zip `path`. The errors are those of `extract_archive`."""
    try:
        with convert_os_errors(f"unpack {path.name}"), zipfile.ZipFile(path) as archive:
            yield _read_manifest(archive, path.name, kind, schema), archive
    except _CORRUPTION_ERRORS as error:
        raise InvalidInputError(f"{path.name} is not a Paarvai {kind} file, or is damaged.") from error


def _read_manifest[Header](
    archive: zipfile.ZipFile, filename: str, kind: str, schema: type[Header]
) -> Header:
    with archive.open(MANIFEST_NAME) as file:
        document = json.loads(file.read(MAX_RECORD_BYTES))
    header = msgspec.convert(document, ArchiveHeader)
    require_supported_format(header.format_version, filename)
    if header.kind != kind:
        raise InvalidInputError(f"{filename} is not a {kind} file, but a {header.kind} file.")
    try:
        return msgspec.convert(document, schema)
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"{filename} has a damaged record, {MANIFEST_NAME}: {error}.") from error


def _validate_members(
    filename: str, members: list[zipfile.ZipInfo], member_pattern: re.Pattern[str], free_bytes: int
) -> None:
    for member in members:
        if not member_pattern.fullmatch(member.filename):
            raise InvalidInputError(f"{filename} holds {member.filename!r}, which Paarvai never puts there.")
        if member.filename.endswith(_RECORD_SUFFIXES) and member.file_size > MAX_RECORD_BYTES:
            raise InputTooLargeError(
                f"{filename} holds {member.filename!r}, a record of over {MAX_RECORD_BYTES // 10**6} MB."
            )
    if (required_bytes := sum(member.file_size for member in members)) > free_bytes:
        raise InputTooLargeError(
            f"{filename} needs {required_bytes // 10**6:,} MB, and the disk has {free_bytes // 10**6:,} free."
        )
