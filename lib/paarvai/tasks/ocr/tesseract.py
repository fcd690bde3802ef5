"""Running Tesseract, where it is installed with Tamil data, as a baseline."""

import os
import shutil
import subprocess
from functools import cache

import numpy as np

from paarvai.core.errors import InvalidInputError, NotFoundError
from paarvai.imaging.encode import png

LANGUAGES = ("Tamil", "script/Tamil", "tam")  # by preference: the script model reads old books better
PAGE_SEGMENTATION_MODES = {"page": "3", "line": "7"}


@cache
def find_language() -> str | None:
    """Return the first of `LANGUAGES` that Tesseract has, or None."""
    if not shutil.which("tesseract"):
        return None
    installed = subprocess.run(["tesseract", "--list-langs"], capture_output=True).stdout.split()
    return next((language for language in LANGUAGES if language.encode() in installed), None)


def read_text(image: np.ndarray, unit: str) -> str:
    """Return Tesseract's text for a uint8 `image` that holds one `unit`: "page" or "line"."""
    if not (language := find_language()):
        raise NotFoundError(f"Tesseract is not installed with its Tamil data ({' or '.join(LANGUAGES)}).")
    command = ["tesseract", "stdin", "stdout", "-l", language, "--psm", PAGE_SEGMENTATION_MODES[unit]]
    process = subprocess.run(
        command, input=png(image), capture_output=True, env={**os.environ, "OMP_THREAD_LIMIT": "1"}
    )
    if process.returncode:
        reason = process.stderr.decode(errors="replace").strip()
        raise InvalidInputError(f"Tesseract exited with status {process.returncode} ({reason})")
    return process.stdout.decode()
