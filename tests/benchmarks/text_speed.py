"""The CPU time of the whole `find` command on 100 photos, beside a script around RapidOCR's detector."""

import shutil
import tempfile
from pathlib import Path

from tests.benchmarks.tables import print_table
from tests.benchmarks.text_scoring import run_benchmark, time_paarvai, time_python

PHOTO_COUNT = 100
BASELINE_SCRIPT = Path(__file__).with_name("text_baseline.py")


def main(directory):
    paths = sorted(directory.glob("test/*.jpg")) + sorted(directory.glob("train/*.jpg"))[::12]
    with tempfile.TemporaryDirectory() as temporary:
        photos, store, output, baseline_output = (
            Path(temporary, name) for name in ("photos", "store", "a", "b")
        )
        photos.mkdir()
        for path in paths[:PHOTO_COUNT]:
            shutil.copy(path, photos)
        # One run on each side of the baseline's, so that a change in the machine's load affects both alike.
        _, first_seconds, _ = time_paarvai(store, "find", photos, "--out", output)
        _, baseline_seconds, _ = time_python(BASELINE_SCRIPT, photos, baseline_output)
        _, second_seconds, _ = time_paarvai(store, "find", photos, "--out", output)
    seconds = (first_seconds + second_seconds) / 2
    rows = [
        ["`paarvai find`", f"{seconds:.1f}", f"{seconds / baseline_seconds:.2f}", "0.50"],
        ["RapidOCR's detector", f"{baseline_seconds:.1f}", "1.00", ""],
    ]
    print_table([f"{PHOTO_COUNT} photos", "CPU s", "Ratio", "Target"], rows)


if __name__ == "__main__":
    run_benchmark(main)
