"""The process in which PDFium runs: pickled requests on stdin, pickled results on stdout. See `pdf`.

It imports neither NumPy nor OpenCV, so that it starts quickly, and keeps no file open between requests.
"""

import ctypes
import hashlib
import mmap
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any

from paarvai.core.errors import InputTooLargeError, InvalidInputError

CPU_LIMIT_EXIT_CODE, MEMORY_LIMIT_EXIT_CODE = 71, 72
WATCHDOG_INTERVAL_SECONDS = 0.05
DEVICE_SIDE = 1_000_000  # integer steps across a page, for PDFium's coordinate conversion

# The page's size in points, then the RGB bitmap's size in pixels, its bytes per row, and its buffer.
Bitmap = tuple[tuple[float, float], tuple[int, int], int, Any]

_user_units_by_source: dict[object, list[float]] = {}  # for the latest source only


def read_page_sizes(document: Any, source: Path | bytes, max_page_count: int) -> list[tuple[float, float]]:
    """Return each page's displayed (width, height) in points."""
    if len(document) > max_page_count:
        raise InputTooLargeError(f"it has more pages than the limit of {max_page_count:,}")
    user_units = _get_user_units(document, source)
    sizes = map(document.get_page_size, range(len(document)))
    return [(width * unit, height * unit) for (width, height), unit in zip(sizes, user_units, strict=True)]


def read_page_labels(document: Any, source: Path | bytes, pages: Sequence[int]) -> list[str]:
    """Return the /PageLabels entry of each page index."""
    return [document.get_page_label(page) for page in pages]


def render_pages(
    document: Any, source: Path | bytes, pages: Sequence[int], pixels_per_point: float, max_side: int
) -> list[Bitmap]:
    """Render each page index with its form fields, scaled down if a side would exceed `max_side` pixels."""
    import pypdfium2

    document.init_forms()
    if document.formenv:
        pypdfium2.raw.FPDF_SetFormFieldHighlightAlpha(document.formenv, 0)
    user_units, bitmaps = _get_user_units(document, source), []
    for page_index in pages:
        page = document[page_index]
        width, height = page.get_size()
        size_in_points = width * user_units[page_index], height * user_units[page_index]
        full_size = [max(1, round(side * pixels_per_point)) for side in size_in_points]
        reduction = min(1.0, max_side / max(full_size))
        target_width, target_height = (max(1, round(side * reduction)) for side in full_size)
        # PDFium rounds sizes up, so aim just below the target.
        scale = min((target_width - 0.01) / width, (target_height - 0.01) / height)
        bitmap = page.render(scale, rev_byteorder=True, force_bitmap_format=pypdfium2.raw.FPDFBitmap_BGR)
        pixels = pickle.PickleBuffer(bitmap.buffer)  # sent without a copy; Python owns the memory
        bitmaps.append((size_in_points, (bitmap.width, bitmap.height), bitmap.stride, pixels))
        page.close()
    return bitmaps


def read_text_in_boxes(
    document: Any, source: Path | bytes, page_index: int, boxes: Sequence[Sequence[float]]
) -> list[str]:
    """Return the text in each (left, top, right, bottom) box, given in fractions of the displayed page."""
    import pypdfium2

    page = document[page_index]
    text_page = page.get_textpage()

    def convert_to_user_space(x: float, y: float) -> tuple[float, float]:
        page_x, page_y = ctypes.c_double(), ctypes.c_double()
        point = round(x * DEVICE_SIDE), round(y * DEVICE_SIDE)
        pypdfium2.raw.FPDF_DeviceToPage(page, 0, 0, DEVICE_SIDE, DEVICE_SIDE, 0, *point, page_x, page_y)
        return page_x.value, page_y.value

    texts = []
    for left, top, right, bottom in boxes:
        xs, ys = zip(convert_to_user_space(left, top), convert_to_user_space(right, bottom), strict=True)
        texts.append(text_page.get_text_bounded(min(xs), min(ys), max(xs), max(ys)))
    return texts


def _get_user_units(document: Any, source: Path | bytes) -> list[float]:
    """Return each page's /UserUnit, the size of its unit in points, which PDFium does not expose."""
    if isinstance(source, Path):
        status = source.stat()
        key: object = source, status.st_size, status.st_mtime_ns
    else:
        key = hashlib.sha256(source).digest()
    if key not in _user_units_by_source:
        _user_units_by_source.clear()
        may_have_units = _contains(source, b"/UserUnit") or (
            (document.get_version() or 0) >= 16 and _contains(source, b"/ObjStm")  # perhaps compressed
        )
        _user_units_by_source[key] = _parse_user_units(source) if may_have_units else []
    user_units = _user_units_by_source[key]
    return user_units if len(user_units) == len(document) else [1.0] * len(document)


def _contains(source: Path | bytes, token: bytes) -> bool:
    if isinstance(source, bytes):
        return token in source
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(token) >= 0


def _parse_user_units(source: Path | bytes) -> list[float]:
    import pikepdf  # takes longer to import than a page takes to render

    with (
        suppress(pikepdf.PdfError, pikepdf.PasswordError, TypeError, ValueError),
        pikepdf.open(BytesIO(source) if isinstance(source, bytes) else source) as document,
    ):
        units = [float(page.obj.get("/UserUnit", 1)) for page in document.pages]
        return [unit if unit > 0 else 1.0 for unit in units]
    return []


@contextmanager
def _enforce_limits(max_cpu_seconds: float, max_memory_bytes: int) -> Iterator[None]:
    """Exit the process if the block exceeds a limit. `setrlimit` is absent on Windows and inert on macOS."""
    finished, deadline = threading.Event(), time.process_time() + max_cpu_seconds

    def watch_usage() -> None:  # runs while PDFium does, because ctypes releases the GIL
        while not finished.wait(WATCHDOG_INTERVAL_SECONDS):
            import psutil

            if time.process_time() > deadline:
                os._exit(CPU_LIMIT_EXIT_CODE)
            if psutil.Process().memory_info().rss > max_memory_bytes:
                os._exit(MEMORY_LIMIT_EXIT_CODE)

    threading.Thread(target=watch_usage, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _handle_request(
    max_cpu_seconds: float, max_memory_bytes: int, function_name: str, source: Path | bytes, arguments: Any
) -> Any:
    import pypdfium2

    try:
        source_size = len(source) if isinstance(source, bytes) else source.stat().st_size
        with (
            _enforce_limits(max_cpu_seconds, max_memory_bytes + source_size),
            pypdfium2.PdfDocument(source) as document,
        ):
            return globals()[function_name](document, source, *arguments)
    except InvalidInputError as error:
        return error
    except OSError as error:
        return InvalidInputError(f"it cannot be opened ({error.strerror or error})")
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            return InvalidInputError("the PDF is encrypted; save a copy without the password")
        return InvalidInputError(f"the PDF is damaged and cannot be read ({error})")


def serve_requests() -> None:
    """Answer requests until the parent closes the pipe or exits."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the parent too, which stops this process
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's output must not corrupt a reply
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            pickle.dump(_handle_request(*pickle.load(sys.stdin.buffer)), replies)
            replies.flush()
    os._exit(0)


if __name__ == "__main__":
    serve_requests()
