"""Phone photos of bent pages, for `auto` and the SIFT baseline, with the lecture slides as distractors."""

import sys
import time
from pathlib import Path

import numpy as np

from paarvai.slides import Repository, identify
from tests.benchmarks.slides_baseline import SiftBaseline
from tests.benchmarks.slides_sets import limit_to_one_core, load_library, load_photos
from tests.benchmarks.tables import print_table

TUNING_PREFIXES = ("00745", "04345", "07723", "11079", "12675")


def count_results(results):
    """Return the cells for `results`, each a true deck name (or None), the answer's, and CPU seconds."""
    present = [answer == truth for truth, answer, _ in results if truth]
    absent = [answer is None for truth, answer, _ in results if not truth]
    wrong_count = sum(answer not in (None, truth) for truth, answer, _ in results)
    milliseconds = 1000 * np.mean([seconds for *_, seconds in results])
    return (
        f"{sum(present)} of {len(present)}",
        f"{sum(absent)} of {len(absent)}",
        wrong_count,
        f"{milliseconds:.0f} ms",
    )


def main(data):
    limit_to_one_core()
    library = load_library(data, ("slides", "slides_handheld"))
    repository, baseline = library.load_repository(), SiftBaseline(library)
    photos, rows = load_photos(data, library, "slides_handheld"), []

    def identify_auto(content, searched=repository):
        match = identify(content, searched).match
        return match and match.locations[0].deck

    def identify_sift(content):
        return (baseline.identify(content) or [None])[0]

    def measure_method(method, truth, *arguments):
        start = time.process_time()
        return truth, method(*arguments), time.process_time() - start

    identify_auto(next(photo for photo in photos if not photo.truth).content)  # a refusal loads every kernel
    for name, method in (("`auto`", identify_auto), ("SIFT", identify_sift)):
        results = [
            measure_method(method, photo.truth[0].deck if photo.truth else None, photo.content)
            for photo in photos
        ]
        is_tuning = [photo.name.startswith(TUNING_PREFIXES) for photo in photos]
        for title, splits in (("tuned on", [True]), ("held out", [False]), ("all", [True, False])):
            selected = [result for result, flag in zip(results, is_tuning, strict=True) if flag in splits]
            rows.append((f"{name}, {title}", *count_results(selected)))
    # Each photo again without its own PDF, while the invoices of the same template stay.
    results = []
    for deck_name in sorted({photo.truth[0].deck for photo in photos if photo.truth}):
        others = Repository(deck for deck in repository.decks if deck.name != deck_name)
        contents = [photo.content for photo in photos if photo.truth and photo.truth[0].deck == deck_name]
        results += [measure_method(identify_auto, None, content, others) for content in contents]
    rows.append(("`auto`, own PDF removed", "", *count_results(results)[1:3], ""))
    print_table(("Photos of paper", "Identified (≥ 94%)", "Refused (all)", "Wrong (0)", "CPU"), rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
