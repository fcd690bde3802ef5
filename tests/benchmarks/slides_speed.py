"""CPU time per query of `auto` and of the SIFT baseline, interleaved photo by photo."""

import sys
import time
from pathlib import Path

import numpy as np

from paarvai.slides import identify
from tests.benchmarks.slides_baseline import SiftBaseline
from tests.benchmarks.slides_sets import (
    format_percent,
    limit_to_one_core,
    load_library,
    load_photos,
    simulate_photos,
)
from tests.benchmarks.tables import print_table

PHOTO_STRIDE = 3


def main(data):
    limit_to_one_core()
    library = load_library(data)
    repository, baseline = library.load_repository(), SiftBaseline(library)
    photos = load_photos(data, library)[::PHOTO_STRIDE]

    def identify_auto(content):
        match = identify(content, repository).match
        return match and (match.locations[0].deck, match.locations[0].page)

    def measure_method(method, photo):
        start = time.process_time()
        answer, seconds = method(photo.content), time.process_time() - start
        return answer in ([(location.deck, location.page) for location in photo.truth] or [None]), seconds

    query_sets = {
        "Hall frames": [photo for photo in photos if photo.name.startswith("brno")],
        "Cropped frames": [photo for photo in photos if photo.name.startswith("iiit")],
        "Simulated handheld": simulate_photos(library, 40, "handheld", seed=100),
    }
    identify_auto(next(photo for photo in photos if not photo.truth).content)  # a refusal loads every kernel
    results = {
        name: [
            (*measure_method(identify_auto, photo), *measure_method(baseline.identify, photo))
            for photo in queries
        ]
        for name, queries in query_sets.items()
    }
    results["All"] = [result for group in results.values() for result in group]
    rows = []
    for name, group in results.items():
        accuracy, seconds, sift_accuracy, sift_seconds = np.mean(group, axis=0)
        times = f"{1000 * seconds:.0f} ms", f"{1000 * sift_seconds:.0f} ms", f"{seconds / sift_seconds:.2f}"
        rows.append((name, len(group), *times, format_percent(accuracy), format_percent(sift_accuracy)))
    print_table(("", "Photos", "`auto`", "SIFT", "Ratio (≤ 0.2)", "`auto` right", "SIFT right"), rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
