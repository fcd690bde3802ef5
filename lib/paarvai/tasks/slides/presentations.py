"""Conversion of PowerPoint, OpenDocument and Keynote presentations to PDF, by LibreOffice."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

import psutil

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.tasks.io.input_files import DOCUMENT_SUFFIXES, find_files, read_file
from paarvai.tasks.io.temporary_directory import create_temporary_directory

PRESENTATION_SUFFIXES = frozenset((".pptx", ".pptm", ".ppsx", ".ppt", ".pps", ".odp", ".key"))
DECK_SUFFIXES = DOCUMENT_SUFFIXES | PRESENTATION_SUFFIXES
CONVERSION_TIMEOUT_SECONDS = 300
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # zip, and OLE compound file
# Hidden slides are exported too, so that page numbers are slide numbers.
_EXPORT_FILTER = 'pdf:impress_pdf_Export:{"ExportHiddenSlides":{"type":"boolean","value":"true"}}'
# The settings of the temporary profile: run no macro, and load no linked file or URL.
_PROFILE_SETTINGS = """<?xml version="1.0"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
</item></oor:items>"""


def find_deck_files(paths: Iterable[Path | str]) -> list[Path]:
    """Return the PDFs, images and presentations under `paths`, without PowerPoint's lock files."""
    return [file for file in find_files(paths, DECK_SUFFIXES) if not file.name.startswith("~$")]


def is_presentation(file: Path) -> bool:
    return file.suffix.lower() in PRESENTATION_SUFFIXES


def hash_file(file: Path) -> str:
    return hashlib.sha256(read_file(file)).hexdigest()


def convert_presentation(file: Path) -> bytes:
    """Return the presentation `file` as a PDF with one page for each slide.

    Raises:
        InvalidInputError: LibreOffice is not installed, or cannot convert the file in time.
    """
    content = read_file(file)
    if not content.startswith(_SIGNATURES):
        raise InvalidInputError("it is not a presentation in a known format")
    if not (program := find_libreoffice()):
        raise InvalidInputError("converting it needs LibreOffice; install that, or export the deck as a PDF")
    with create_temporary_directory() as directory:
        (source := directory / f"deck{file.suffix.lower()}").write_bytes(content)
        (profile := directory / "profile").joinpath("user").mkdir(parents=True)
        (profile / "user/registrymodifications.xcu").write_text(_PROFILE_SETTINGS, "utf-8")
        options = [f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", _EXPORT_FILTER]
        _run_with_timeout([program, *options, "--outdir", str(directory), str(source)])
        if not (pdf := source.with_suffix(".pdf")).is_file():
            raise InvalidInputError("LibreOffice could not convert it; it may be damaged or encrypted")
        return read_file(pdf)


def find_libreoffice() -> str | None:
    """Search PATH, and then the installation directories of Windows and macOS, which are not on it."""
    directories = [os.environ.get("PATH", ""), "/Applications/LibreOffice.app/Contents/MacOS"]
    if program_files := os.environ.get("PROGRAMFILES"):
        directories.append(str(Path(program_files, "LibreOffice", "program")))
    search_path = os.pathsep.join(directories)
    return shutil.which("soffice", path=search_path) or shutil.which("libreoffice", path=search_path)


def _run_with_timeout(command: list[str]) -> None:
    """Run `command`. On a timeout or an interruption, kill its children too: the launcher is a wrapper."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        try:
            process.wait(CONVERSION_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise InputTooLargeError(
                f"LibreOffice did not convert it in {CONVERSION_TIMEOUT_SECONDS} s"
            ) from error
        finally:
            if process.poll() is None:
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
                process.kill()
