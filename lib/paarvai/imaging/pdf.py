"""Reading PDFs through worker processes with CPU time and memory limits.

PDFium is not thread-safe, cannot be interrupted, and aborts when memory runs out. Each concurrent request
therefore has a process of its own (`pdf_worker`), which is reused afterwards.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.imaging.pdf_worker import CPU_LIMIT_EXIT_CODE, MEMORY_LIMIT_EXIT_CODE
from paarvai.imaging.resize import fit_size, resize_image

DPI = 300
MAX_LONG_SIDE = 7000  # pixels; some decks declare pages that are metres wide
MAX_CPU_SECONDS = 30  # for one page; CPU time, so that a busy machine rejects nothing
MAX_MEMORY_BYTES = 1_500_000_000  # for one page, beyond the content of the file
MAX_IDLE_WORKER_COUNT = 2

_idle_workers: list[subprocess.Popen[bytes]] = []  # list.pop and list.append are atomic


@dataclass
class _PageState:
    """Lets a page exhaust a worker only once, however many users and thumbnails request it."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    limit_message: str = ""


@lru_cache(maxsize=4096)
def _get_page_state(path: Path, size: int, mtime_ns: int, page: int) -> _PageState:
    return _PageState()


def read_page_sizes(source: Path | bytes, max_page_count: int) -> list[tuple[int, int]]:
    """Return each page's (width, height) in pixels at `DPI`, scaled down to fit `MAX_LONG_SIDE`."""
    sizes = _call_worker("the PDF", "read_page_sizes", source, max_page_count)
    return [_convert_to_pixels(size) for size in sizes]


def read_page_labels(source: Path | bytes, pages: Sequence[int]) -> list[str]:
    """Return the printed label of each zero-based page index, or "" where the PDF defines none."""
    return _call_worker("the PDF", "read_page_labels", source, pages)


def render_page(source: Path | bytes, page: int, long_side: int | None = None) -> np.ndarray:
    """Render a page with its form fields, as a uint8 RGB array of shape (height, width, 3).

    Args:
        source: The path or content of the PDF.
        page: Zero-based page index.
        long_side: If given, neither side exceeds it. Otherwise the size is that of `read_page_sizes`.

    Raises:
        InputTooLargeError: If the page exceeds `MAX_CPU_SECONDS` or `MAX_MEMORY_BYTES`.
    """
    if isinstance(source, bytes):
        return render_pages(source, [page], long_side)[0]
    status = source.stat()
    state = _get_page_state(source.absolute(), status.st_size, status.st_mtime_ns, page)
    with state.lock:
        if state.limit_message:
            raise InputTooLargeError(state.limit_message)
        try:
            return render_pages(source, [page], long_side)[0]
        except InputTooLargeError as error:
            state.limit_message = str(error)
            raise


def render_pages(
    source: Path | bytes, pages: Sequence[int], long_side: int | None = None
) -> list[np.ndarray]:
    """Render as `render_page` does, parsing shared fonts and images once. The limits apply to the total."""
    subject = f"page {', '.join(str(page + 1) for page in pages)}"
    max_side = min(long_side or MAX_LONG_SIDE, MAX_LONG_SIDE)
    images = []
    for points, (width, height), stride, pixels in _call_worker(
        subject, "render_pages", source, pages, DPI / 72, max_side
    ):
        image = np.ascontiguousarray(np.ndarray((height, width, 3), np.uint8, pixels, strides=(stride, 3, 1)))
        images.append(resize_image(image, fit_size(_convert_to_pixels(points), max_side)))
    return images


def read_text_in_boxes(source: Path | bytes, page: int, boxes: Sequence[Sequence[float]]) -> list[str]:
    """Return the PDF's own text in each (left, top, right, bottom) box, in fractions of the rendered page."""
    return _call_worker(f"page {page + 1}", "read_text_in_boxes", source, page, boxes)


def _convert_to_pixels(size_in_points: tuple[float, float]) -> tuple[int, int]:
    width, height = (max(1, round(points * DPI / 72)) for points in size_in_points)
    return fit_size((width, height), MAX_LONG_SIDE)


def _call_worker(subject: str, function_name: str, source: Path | bytes, *arguments: Any) -> Any:
    """Call a function of `pdf_worker` in a worker process. `subject` names what failed in an error."""
    source = source.absolute() if isinstance(source, Path) else source  # the worker has its own directory
    worker = _acquire_worker()
    assert worker.stdin and worker.stdout
    try:
        pickle.dump((MAX_CPU_SECONDS, MAX_MEMORY_BYTES, function_name, source, arguments), worker.stdin)
        worker.stdin.flush()
        result = pickle.load(worker.stdout)
    except (EOFError, OSError, pickle.UnpicklingError) as error:
        exit_code = _stop_worker(worker)
        limits = {
            CPU_LIMIT_EXIT_CODE: f"{MAX_CPU_SECONDS} CPU seconds",
            MEMORY_LIMIT_EXIT_CODE: f"{MAX_MEMORY_BYTES // 10**6:,} MB of memory",
        }
        if limit := limits.get(exit_code):
            raise InputTooLargeError(f"{subject} needs more than the limit of {limit}") from error
        raise InvalidInputError(f"{subject} crashed the PDF decoder (exit code {exit_code})") from error
    except BaseException:  # interrupted, so the pipe may hold part of a reply
        worker.kill()
        _stop_worker(worker)
        raise
    if len(_idle_workers) < MAX_IDLE_WORKER_COUNT:
        _idle_workers.append(worker)
    else:
        _stop_worker(worker)
    if isinstance(result, InvalidInputError):
        raise result
    return result


def _acquire_worker() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (worker := _idle_workers.pop()).poll() is not None:
            _stop_worker(worker)
        return worker
    command = [sys.executable, "-P", "-m", "paarvai.imaging.pdf_worker"]
    # Windows cannot delete a directory that is some process's working directory.
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=Path(sys.prefix))


def _stop_worker(worker: subprocess.Popen[bytes]) -> int:
    """Close the worker's pipes, which makes it exit, and return its exit code."""
    with suppress(OSError), worker:
        pass
    return worker.wait()


@atexit.register
def stop_idle_workers() -> None:
    """Stop the workers that wait for a request. The next request starts a new one."""
    with suppress(IndexError):
        while True:
            _stop_worker(_idle_workers.pop())


if hasattr(os, "register_at_fork"):  # two processes must not share one pipe
    os.register_at_fork(after_in_child=_idle_workers.clear)
