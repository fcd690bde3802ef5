"""CER of `auto` and of Tesseract, on scanned books and on generated pages in unseen fonts.

python -m tests.benchmarks.reading DATA [--keep DIRECTORY]
"""

import argparse
import tempfile
from pathlib import Path

from paarvai import tamil
from tests.benchmarks.ocr_baseline import compute_cer, run_best_tesseract
from tests.benchmarks.reading_sets import CLEAN, LOW_RESOLUTION, write_sets
from tests.benchmarks.tables import print_table

CONFIGURATIONS = [(language, use_sauvola) for language in ("tam", "Tamil") for use_sauvola in (False, True)]
TARGETS = {CLEAN: 0.003, LOW_RESOLUTION: 0.02}


def generate_rows(data, cache_directory):
    real_sets = {"Real pages": data / "tamil/pages", "Real lines": data / "tamil/lines"}
    for name, directory in (real_sets | write_sets(data, cache_directory)).items():
        files, unit = sorted(directory.glob("*.png")), "line" if name == "Real lines" else "page"
        texts = [tamil.read(file, unit=unit).text for file in files]
        tuning_files = files if name in real_sets else files[:2]
        baseline, (language, use_sauvola) = run_best_tesseract(
            files, tuning_files, unit, CONFIGURATIONS, cache_directory
        )
        target = compute_cer(files, baseline) / 2 if name in real_sets else TARGETS.get(name)
        yield [
            name,
            len(files),
            f"**{compute_cer(files, texts):.2%}** ({compute_cer(files, texts, keep_spaces=False):.2%})",
            f"≤ {target:.2%}" if target else "",
            f"{compute_cer(files, baseline):.2%} ({compute_cer(files, baseline, keep_spaces=False):.2%})",
            f"`{language}`{', Sauvola' if use_sauvola else ''}",
        ]


def run_benchmark(description, heading, generate_rows):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="A cache for generated pages and Tesseract's output.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        print_table(heading, generate_rows(options.data, options.keep or Path(temporary)))


if __name__ == "__main__":
    run_benchmark(
        __doc__, ["Set", "Images", "`auto`", "Target", "Tesseract's best", "Its settings"], generate_rows
    )
