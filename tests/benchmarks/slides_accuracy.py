"""The accuracy of each method against all slides, with default parameters: `DATA auto` or `DATA paper`."""

import sys
from pathlib import Path

from paarvai.slides.parameters import METHODS
from paarvai.slides.scoring import compute_reliability, compute_scores
from tests.benchmarks.slides_sets import (
    compute_outcomes,
    format_percent,
    limit_to_one_core,
    load_library,
    load_photos,
    simulate_photos,
)
from tests.benchmarks.tables import print_table

SIMULATED_COUNT, SEED = 300, 100
PREFIXES = {"Hall frames": "brno", "Cropped frames": "iiit"}


def benchmark_auto(library, photos):
    repository, threshold = library.load_repository(), METHODS["auto"].threshold
    results = list(zip(photos, compute_outcomes(photos, repository, "auto"), strict=True))

    def build_row(title, prefix, rate, target):
        cells = []
        for splits in ([False], [True], [False, True]):
            outcomes = [
                outcome
                for photo, outcome in results
                if photo.name.startswith(prefix) and photo.is_held_out in splits
            ]
            scores = compute_scores(outcomes, threshold)
            counts = {
                "identification": scores.with_slide,
                "correct_refusals": scores.photos - scores.with_slide,
            }
            cells.append(f"{format_percent(getattr(scores, rate))} of {counts.get(rate, scores.photos)}")
        return title, *cells, target

    simulated = simulate_photos(library, SIMULATED_COUNT, "handheld", SEED)
    scores = compute_scores(compute_outcomes(simulated, repository, "auto"), threshold)
    rows = [
        build_row("Hall frames identified", "brno", "identification", "≥ 95%"),
        build_row("Cropped frames identified", "iiit", "identification", "≥ 98%"),
        (
            "Simulated handheld identified",
            "",
            "",
            f"{format_percent(scores.identification)} of {scores.photos}",
            "≥ 98%",
        ),
        build_row("Correct refusals", "", "correct_refusals", "≥ 90%"),
        build_row("Wrong answers", "", "wrong", "≤ 2%"),
    ]
    print_table(("`auto`", "Tuned on", "Held out", "All", "Target"), rows)
    print()
    rows = [
        (
            f"{row.low:.0%} to {row.high:.0%}",
            row.photo_count,
            format_percent(row.confidence),
            format_percent(row.accuracy),
        )
        for row in reversed(compute_reliability([outcome for _, outcome in results]))
    ]
    print_table(("Confidence, real frames", "Photos", "Mean confidence", "Best slide is right"), rows)


def benchmark_paper(library, photos):
    repository, default = library.load_repository(), METHODS["paper"]
    simulated = simulate_photos(library, len(repository), "camcorder", SEED)
    tighter = default.replace(colour_threshold=round(default.colour_threshold - 0.02, 2))
    runs = [
        (
            f"Simulated, Tc = {default.colour_threshold} (default)",
            simulated,
            default,
            "≥ 90%; published space 0.42",
        ),
        (f"Simulated, Tc = {tighter.colour_threshold}", simulated, tighter, ""),
        ("Simulated, layout only", simulated, default.replace(colour_filter="none"), "published 88%"),
        *(
            (title, [photo for photo in photos if photo.name.startswith(prefix)], default, "")
            for title, prefix in PREFIXES.items()
        ),
    ]
    rows = []
    for title, queries, parameters, target in runs:
        scores = compute_scores(compute_outcomes(queries, repository, parameters), parameters.threshold)
        rates = map(format_percent, (scores.identification, scores.rejection, scores.wrong))
        rows.append(
            (
                title,
                scores.photos,
                *rates,
                f"{scores.search_space:.2f}",
                f"{1000 * scores.seconds:.0f} ms",
                target,
            )
        )
    print_table(
        ("`paper`", "Photos", "Identified", "Rejected", "Wrong", "Search space", "CPU", "Target"), rows
    )


if __name__ == "__main__":
    limit_to_one_core()
    data = Path(sys.argv[1])
    library = load_library(data)
    {"auto": benchmark_auto, "paper": benchmark_paper}[sys.argv[2]](library, load_photos(data, library))
