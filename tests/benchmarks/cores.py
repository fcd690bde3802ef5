"""`find`, `read` and `slides add` on two cores against one, from the command's start to its end."""

import os
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from paarvai.imaging.decode import read_page_sizes
from tests.benchmarks.importing import time_command

TARGET = 1.7


def list_batches(data, scratch):
    """Yield (command arguments, input files, description of their size)."""
    photos = sorted(data.glob("text/*/*.jpg"))
    pages = [scratch / f"{index}.png" for index in range(200)]
    for copy, page in zip(
        pages, islice(cycle(sorted(data.glob("tamil/pages/*.png"))), len(pages)), strict=True
    ):
        copy.write_bytes(page.read_bytes())
    decks = sorted(data.glob("slides/decks/*.pdf"))
    for arguments, files, unit in (
        (["find"], photos, "photos"),
        (["read"], pages, "pages"),
        (["slides", "add"], decks, "slides"),
    ):
        for subset in (files[::9], files):
            yield arguments, subset, f"{sum(len(read_page_sizes(file)) for file in subset):,} {unit}"


def run_on_cores(cores, arguments, files, directory):
    os.sched_setaffinity(0, cores)
    out = [] if arguments[0] == "slides" else ["--out", directory / "out"]
    wall, cpu, run = time_command(*arguments, *files, *out, "--store", directory, "--jobs", len(cores))
    if run.returncode:
        sys.exit(run.stderr)
    results = directory.glob("out/*" if out else "cache/slide-signatures/*")
    return wall, cpu, {file.name: file.read_bytes() for file in results}


def main(data):
    cores = sorted(os.sched_getaffinity(0))
    print(
        "| Command | Input | One core, s (CPU) | Two cores, s (CPU) | Times as fast | Target | Same results |"
    )
    print("|---|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for arguments, files, size in list_batches(data, Path(scratch)):
            run_on_cores(
                cores[:1], arguments, files[:1], Path(scratch, f"{arguments[0]}-warm")
            )  # compiles the kernels
            one, two = (
                run_on_cores(cores[:n], arguments, files, Path(scratch, f"{size}-{n}")) for n in (1, 2)
            )
            times = " | ".join(f"{wall:.1f} ({cpu:.1f})" for wall, cpu, _ in (one, two))
            same = "yes" if one[2] and one[2] == two[2] else "NO"
            print(
                f"| `{' '.join(arguments)}` | {size} | {times} | {one[0] / two[0]:.2f} | {TARGET} | {same} |"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
