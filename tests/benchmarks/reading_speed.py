"""CPU time and memory of whole `paarvai read` processes: one page, 40 pages beside Tesseract, and a long PDF.

python -m tests.benchmarks.reading_speed DATA [--pdf PAGES]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from paarvai.core.files import write_atomically
from paarvai.core.ocr_result import OcrResult
from paarvai.formats.ocr_page import OcrPage
from paarvai.formats.searchable_pdf import write_searchable_pdf
from paarvai.imaging.decode import decode
from paarvai.imaging.encode import encode_jpeg
from paarvai.imaging.resize import get_size

BATCH_SIZE = 40


def measure_command(*command):
    """Return the CPU seconds and peak megabytes of `command`, on one thread."""
    environment = {**os.environ, "PAARVAI_JOBS": "1", "OMP_THREAD_LIMIT": "1"}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure_reading(path, directory):
    return measure_command(
        sys.executable,
        "-m",
        "paarvai",
        "read",
        path,
        "--out",
        directory / "out",
        "--store",
        directory / "store",
    )


def compare_with_tesseract(scans, directory):
    (directory / "batch").mkdir()
    batch = [
        shutil.copy(scans[index % len(scans)], directory / f"batch/{index}.png")
        for index in range(BATCH_SIZE)
    ]
    (directory / "list.txt").write_text("\n".join(map(str, batch)))
    print("| CPU seconds | `paarvai read` | Tesseract `Tamil` | Ratio | Target |\n|---|---|---|---|---|")
    for name, input_path, baseline_input, target in (
        ("The densest page, from a cold start", scans[0], scans[0], "under 2 s"),
        (f"{BATCH_SIZE} pages", directory / "batch", directory / "list.txt", "ratio ≤ 0.5"),
    ):
        seconds, _ = measure_reading(input_path, directory)
        baseline, _ = measure_command("tesseract", baseline_input, "stdout", "-l", "Tamil")
        print(
            f"| {name} | {seconds:.1f} | {baseline:.1f} | {seconds / baseline:.2f} | {target} |", flush=True
        )


def measure_long_pdf(scans, page_count, directory):
    pages = [OcrPage("", OcrResult(get_size(image), ()), encode_jpeg(image)) for image in map(decode, scans)]
    print("| Pages in the PDF | CPU seconds a page | Peak memory | Target |\n|---|---|---|---|")
    for count, target in ((BATCH_SIZE, ""), (page_count, "under 1 GB, at the same time a page")):
        write_atomically(
            directory / "book.pdf", write_searchable_pdf(pages[index % len(pages)] for index in range(count))
        )
        seconds, megabytes = measure_reading(directory / "book.pdf", directory)
        print(f"| {count} | {seconds / count:.2f} | {megabytes:.0f} MB | {target} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pdf", type=int, help="Read a PDF of this many pages instead.")
    options = parser.parse_args()
    scans = sorted(options.data.glob("tamil/pages/*.png"))
    with tempfile.TemporaryDirectory() as temporary:
        if options.pdf:
            measure_long_pdf(scans, options.pdf, Path(temporary))
        else:
            compare_with_tesseract(scans, Path(temporary))
