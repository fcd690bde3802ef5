"""Query time against 15,000 distinct slides, and against the real slides alone.

Each distractor is the top half of one real slide over the bottom half of another, from decks that no photo
shows. Its thumbnail and global descriptor are computed; its local features and layout are its halves'.
"""

import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from paarvai.imaging.encode import encode_jpeg
from paarvai.imaging.quads import UNIT_SQUARE
from paarvai.slides import Deck, Repository
from paarvai.slides.auto.global_descriptor import DESCRIPTOR_VIEW_SIZE, compute_global_descriptor
from paarvai.slides.paper.layout import LAYOUT_SIZE
from paarvai.slides.parameters import METHODS
from paarvai.slides.scoring import compute_scores
from tests.benchmarks.slides_sets import (
    compute_outcomes,
    format_percent,
    limit_to_one_core,
    load_library,
    load_photos,
)
from tests.benchmarks.tables import print_table

SLIDE_COUNT, SLIDES_PER_DECK, PHOTO_STRIDE = 15_000, 50, 5


def splice_signatures(top, bottom, top_gray, bottom_gray):
    gray, middle = np.vstack([top_gray[:96], bottom_gray[96:]]), LAYOUT_SIZE[1] / 2
    layout = np.vstack([top.layout[top.layout[:, 1] < middle], bottom.layout[bottom.layout[:, 1] >= middle]])
    upper, lower = top.local_features, bottom.local_features
    return replace(
        top,
        jpeg=np.frombuffer(encode_jpeg(cv2.resize(gray, None, fx=2, fy=2), 60), np.uint8),
        framings=np.float32([UNIT_SQUARE]),
        global_descriptors=np.float16([compute_global_descriptor(cv2.resize(gray, DESCRIPTOR_VIEW_SIZE))]),
        local_features=np.concatenate([upper[upper["y"] < 128], lower[lower["y"] >= 128]]),
        layout=layout[np.argsort(layout[:, 0], kind="stable")],
        body_layout=layout[:0],
    )


def add_distractors(repository):
    decks = [deck for deck in repository.decks if not deck.name.startswith(("brno", "iiit"))]
    sources = [signature for deck in decks for signature in deck.signatures]
    grays, rng = [source.decode_gray() for source in sources], np.random.default_rng(0)
    thumbnails, distractors = {signature.jpeg.tobytes() for signature in repository.signatures}, []
    while len(thumbnails) < SLIDE_COUNT:
        a, b = rng.choice(len(sources), 2, replace=False)
        signature = splice_signatures(sources[a], sources[b], grays[a], grays[b])
        if signature.jpeg.tobytes() not in thumbnails:
            thumbnails.add(signature.jpeg.tobytes())
            distractors.append(signature)
    starts = range(0, len(distractors), SLIDES_PER_DECK)
    added = (Deck(f"spliced {start}", distractors[start : start + SLIDES_PER_DECK]) for start in starts)
    return Repository([*repository.decks, *added])


def main(data):
    limit_to_one_core()
    library = load_library(data)
    repositories = library.load_repository(), add_distractors(library.load_repository())
    photos, rows = load_photos(data, library)[::PHOTO_STRIDE], []
    for method, parameters in METHODS.items():
        for repository in repositories:
            compute_outcomes([photo for photo in photos if not photo.truth][:1], repository, method)
        # Interleaved, so that other load on the machine affects both alike.
        pairs = [
            [compute_outcomes([photo], repository, method, warm_up=False)[0] for repository in repositories]
            for photo in photos
        ]
        small, large = (
            compute_scores(outcomes, parameters.threshold) for outcomes in zip(*pairs, strict=True)
        )
        cells = (
            f"{1000 * scores.seconds:.0f} ms, {format_percent(scores.identification)}"
            for scores in (small, large)
        )
        rows.append((f"`{method}`", *cells, f"{large.seconds / small.seconds:.2f}"))
    sizes = (f"{len(repository):,} slides" for repository in repositories)
    print_table((f"CPU and identified, {len(photos)} real photos", *sizes, "Ratio (≤ 2)"), rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
