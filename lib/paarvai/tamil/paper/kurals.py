"""Reproduction of the paper's Table 1: accuracy on simulated scans of 50 to 250 kurals."""

import dataclasses
import importlib.metadata
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from paarvai.core.progress import Progress, ignore_progress
from paarvai.synth.degradation import Degradation
from paarvai.synth.pages import printed_page, simulate_scan
from paarvai.synth.typeset import Font
from paarvai.tamil.paper import spelling
from paarvai.tamil.paper.model import CLASSIFIERS, GlyphModel
from paarvai.tamil.paper.reading import build_result, find_glyphs
from paarvai.tamil.paper.stages import compute_stages
from paarvai.tamil.scoring import Errors

PUBLISHED_ACCURACIES = {50: 0.941, 100: 0.943, 150: 0.925, 200: 0.942, 250: 0.923}
KURALS_PER_PAGE = 10


def load_kurals(count: int) -> list[str]:
    """Return the first `count` kurals, two lines each. The package fails on import, so read its database."""
    path = importlib.metadata.distribution("thirukkural").locate_file("thirukkural/kural.db")
    with closing(sqlite3.connect(str(path))) as database:
        return [
            text for (text,) in database.execute("SELECT kural_ta FROM kural ORDER BY no LIMIT ?", (count,))
        ]


def generate_kural_scans(fonts: Sequence[Font], count: int = 250) -> Iterator[tuple[np.ndarray, str]]:
    """Yield (gray scan, text) of 12-point pages at 300 dpi with up to 3° of skew, cycling through `fonts`."""
    couplets = load_kurals(count)
    for page_number, start in enumerate(range(0, count, KURALS_PER_PAGE)):
        rng = np.random.default_rng(page_number)
        lines = "\n\n".join(couplets[start : start + KURALS_PER_PAGE]).splitlines()
        page = printed_page(lines, fonts[page_number % len(fonts)])
        degradation = Degradation(edge_noise=0.06, density_noise=0.04, speck_density=0.003)
        yield (
            simulate_scan(page, rng, skew=rng.uniform(-3, 3), blur=0.9, noise=14, degradation=degradation),
            page.text,
        )


def read_with_each_classifier(image: np.ndarray, model: GlyphModel, one_line: bool = False) -> dict[str, str]:
    """Return the text that each of CLASSIFIERS gives for one shared segmentation of `image`."""
    stages, texts = compute_stages(image, model.parameters, one_line), {}
    glyphs = find_glyphs(stages, model)
    for name in CLASSIFIERS:
        labels = spelling.disambiguate_words(glyphs.predictions.get_labels(name), glyphs.starts_word)
        texts[name] = build_result(stages, dataclasses.replace(glyphs, labels=labels)).text
    return texts


def reproduce_table_one(
    model: GlyphModel, fonts: Sequence[Font], progress: Progress = ignore_progress
) -> list[dict[str, float]]:
    """Return each row of Table 1: the kural count, the published accuracy and each classifier's 1 − CER."""
    errors, rows = dict.fromkeys(CLASSIFIERS, Errors()), []
    for page_number, (scan, text) in enumerate(
        generate_kural_scans(fonts, max(PUBLISHED_ACCURACIES)), start=1
    ):
        kural_count = page_number * KURALS_PER_PAGE
        progress(
            kural_count / max(PUBLISHED_ACCURACIES),
            f"Reading kural {kural_count} of {max(PUBLISHED_ACCURACIES)}",
        )
        for name, prediction in read_with_each_classifier(scan, model).items():
            errors[name] += Errors.of(text, prediction)
        if kural_count in PUBLISHED_ACCURACIES:
            rows.append(
                {
                    "kurals": kural_count,
                    "Paper": PUBLISHED_ACCURACIES[kural_count],
                    **{name: 1 - counts.cer for name, counts in errors.items()},
                }
            )
    return rows
