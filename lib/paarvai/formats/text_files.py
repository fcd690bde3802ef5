"""Reading label and transcript files as text."""

from pathlib import Path

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.core.limits import MAX_LABEL_FILE_BYTES


def read_text(path: Path, max_bytes: int = MAX_LABEL_FILE_BYTES) -> str:
    """Read UTF-8 with an optional byte-order mark and any line ending, unless it exceeds `max_bytes`."""
    try:
        if (size := path.stat().st_size) > max_bytes:
            raise InputTooLargeError(
                f"{path.name} has {size:,} bytes, and the limit is {max_bytes / 10**6:g} MB"
            )
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"{path.name} is not UTF-8 text; save it again as UTF-8") from error
    except OSError as error:
        raise InvalidInputError(f"{path.name} cannot be opened ({error.strerror})") from error
