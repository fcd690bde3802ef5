"""File names that stay valid and distinct on Windows, macOS and Linux."""

import sys
import unicodedata
from collections.abc import Iterable

from paarvai.core.names import make_portable_filename


def fold_name(name: str) -> str:
    """Return a key that is equal for names that a case-insensitive, normalizing file system equates."""
    return unicodedata.normalize("NFC", name).casefold()


def make_local_parts(parts: Iterable[str]) -> list[str]:
    """Adapt the components of a path from an archive or upload to this platform's file system."""
    return [make_portable_filename(part) if sys.platform == "win32" else part for part in parts]
