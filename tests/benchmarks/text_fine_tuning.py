"""`paarvai train text` on the first images of a domain, scored on its test images.

The options select runs, as DOMAIN:IMAGE_COUNT. The domain `words` is generated pages, labelled by word.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from paarvai.imaging.encode import png
from tests.benchmarks.tables import print_table
from tests.benchmarks.text_scoring import run_benchmark, time_paarvai
from tests.textfind.word_pages import generate_word_page

TARGETS = {
    "manuscript:5": 0.9,
    "manuscript:20": 0.95,
    "plates:5": 0.8,
    "plates:20": 0.92,
    "faded:50": 0.4,
    "words:20": 0.9,
}
WORD_TEST_SEEDS = range(1000, 1010)


def write_word_pages(directory, seeds):
    directory.mkdir()
    for seed in seeds:
        page = generate_word_page(seed)
        (directory / f"{seed}.png").write_bytes(png(page.image))
        rows = (
            ",".join(f"{value:.0f}" for value in polygon.ravel()) + ",word\n" for polygon in page.polygons
        )
        (directory / f"{seed}.txt").write_text("".join(rows))


def prepare_directories(data, scratch, domain, count):
    """Return directories of labelled training images and test images."""
    if domain == "words":
        write_word_pages(scratch / "train", range(count))
        write_word_pages(scratch / "test", WORD_TEST_SEEDS)
        return scratch / "train", scratch / "test"
    (scratch / "train").mkdir()
    for image_path in sorted((data / "domains" / domain / "train").glob("*.jpg"))[:count]:
        for path in (image_path, image_path.with_suffix(".json")):
            shutil.copy(path, scratch / "train")
    return scratch / "train", data / "domains" / domain / "test"


def measure_run(data, name):
    domain, count = name.split(":")
    with tempfile.TemporaryDirectory() as temporary:
        store = Path(temporary, "store")
        training, test = prepare_directories(data, Path(temporary), domain, int(count))
        time_paarvai(store, "import", "text", training)
        report, seconds, gigabytes = time_paarvai(store, "train", "text", "--method", "auto")
        print(name, report, file=sys.stderr)
        scores = json.loads(time_paarvai(store, "evaluate", "text", test, "--json")[0])
    metrics = (f"{scores[key]:.3f}" for key in ("box_hmean", "box_precision", "box_recall"))
    return [
        domain,
        count,
        f"{TARGETS[name]:.2f}" if name in TARGETS else "",
        *metrics,
        f"{seconds:.0f}",
        f"{gigabytes:.2f}",
    ]


def main(directory):
    heading = ["Domain", "Labelled images", "Target", "H-mean", "Precision", "Recall", "CPU s", "Peak GB"]
    print_table(heading, (measure_run(directory, name) for name in sys.argv[2:] or TARGETS))


if __name__ == "__main__":
    run_benchmark(main)
