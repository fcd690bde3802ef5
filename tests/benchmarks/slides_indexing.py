"""The cost of indexing a slide, the peak memory for a 1,000-page PDF, and a cold `slides match`."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import pypdfium2

from tests.benchmarks.tables import print_table

LONG_PAGE_COUNT = 1000


def run_command(store, *arguments):
    """Return the CPU seconds and the peak megabytes of `paarvai slides ARGUMENTS` in a new process."""
    command = [
        sys.executable,
        "-m",
        "paarvai",
        "--jobs=1",
        f"--store={store}",
        "slides",
        *map(str, arguments),
    ]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def write_long_pdf(decks_directory, path):
    """Join the decks, up to `LONG_PAGE_COUNT` pages. Return the page count of all decks."""
    total = 0
    with pypdfium2.PdfDocument.new() as joined:
        for deck in sorted(decks_directory.iterdir(), reverse=True):
            with pypdfium2.PdfDocument(deck) as source:
                total += len(source)
                if count := min(len(source), LONG_PAGE_COUNT - len(joined)):
                    joined.import_pages(source, list(range(count)))
        joined.save(path)
    return total


def main(data, scratch):
    decks, photos, store = (
        data / "slides/decks",
        sorted((data / "slides/photos").iterdir()),
        scratch / "store",
    )
    slide_count = write_long_pdf(decks, scratch / "long.pdf")
    _, peak_megabytes = run_command(scratch / "long-store", "add", scratch / "long.pdf")
    seconds, _ = run_command(store, "add", decks)
    stored_bytes = sum(path.stat().st_size for path in store.glob("cache/slide-*/*"))
    run_command(store, "match", photos[0])
    cold = [run_command(store, "match", photo)[0] for photo in photos[::50]]
    rows = [
        (
            f"`slides add`, {slide_count:,} slides: CPU a slide",
            f"{1000 * seconds / slide_count:.0f} ms",
            "≤ 60 ms",
        ),
        ("Stored a slide", f"{stored_bytes / slide_count / 1000:.1f} KB", "≤ 40 KB"),
        (
            f"`slides add`, a PDF of {LONG_PAGE_COUNT:,} pages: peak memory",
            f"{peak_megabytes:.0f} MB",
            "< 1 GB",
        ),
        ("`slides match`, one photo, new process: median CPU", f"{statistics.median(cold):.2f} s", "< 2 s"),
        (f"The slowest of those {len(cold)}", f"{max(cold):.2f} s", "< 2 s"),
    ]
    print_table(("", "Measured", "Target"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(sys.argv[1]), Path(directory))
