"""The repository and the query sets that the slide benchmarks share."""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from paarvai.core.threads import set_job_limit
from paarvai.formats.slide_truth import read_truth
from paarvai.imaging.encode import encode_jpeg
from paarvai.slides import identify
from paarvai.slides.scoring import Outcome
from paarvai.synth.captures import CONDITIONS, simulate_capture
from paarvai.tasks.slides.decks import add_decks
from paarvai.tasks.slides.library import Library
from paarvai.tasks.slides.slide_images import render_slide
from paarvai.tasks.slides.truth import resolve_truth_csv
from paarvai.workspace import users
from paarvai.workspace.store import Workspace

HELD_OUT_PREFIXES = ("brno_PA103", "brno_PA152", "brno_PV189", "iiit_09")
# Indexing takes a minute, so the benchmarks keep one workspace between runs.
STORE = Path(tempfile.gettempdir()) / "paarvai-slide-benchmarks"


@dataclass(frozen=True)
class Photo:
    name: str
    content: bytes
    truth: tuple

    @property
    def is_held_out(self):
        return self.name.startswith(HELD_OUT_PREFIXES)


def load_library(data, dataset_names=("slides",)):
    """Index the decks of the named data sets, in a collection for that combination."""
    users.set_current_user(users.HOST)
    collection = Workspace(STORE).collection("+".join(dataset_names), create=True)
    decks = [deck for name in dataset_names for deck in (Path(data) / name / "decks").iterdir()]
    library = Library.from_collection(collection)
    if len(library.decks) < len(decks) or library.list_unindexed_chunks():
        add_decks(collection, decks)
    return Library.from_collection(collection)


def load_photos(data, library, dataset_name="slides"):
    directory = Path(data) / dataset_name
    files = sorted((directory / "photos").iterdir())
    truth, errors = resolve_truth_csv(
        read_truth(directory / "truth.csv"), library, [file.name for file in files]
    )
    assert not errors, errors
    return [Photo(file.name, file.read_bytes(), tuple(truth[file.name])) for file in files]


def simulate_photos(library, count, conditions, seed):
    """Photograph `count` random slides, blank ones included. A slide's duplicates are true as well."""
    repository, rng, photos = library.load_repository(), np.random.default_rng(seed), []
    for slide_index in rng.permutation(len(repository))[:count].tolist():
        location = repository.locations[slide_index]
        capture = simulate_capture(
            render_slide(library, location), int(rng.integers(2**31)), CONDITIONS[conditions]
        )
        truth = tuple(repository.locations[index] for index in repository.find_duplicates(slide_index))
        photos.append(Photo(f"{location.deck}-{location.page}", encode_jpeg(capture.photo, 95), truth))
    return photos


def compute_outcomes(photos, repository, method, warm_up=True):
    """Identify each photo from its file's bytes. With `warm_up`, the first is also run once untimed."""
    if warm_up:
        identify(photos[0].content, repository, method)
    outcomes = []
    for photo in photos:
        start = time.process_time()
        answer = identify(photo.content, repository, method)
        outcomes.append(Outcome.from_answer(answer, photo.truth, time.process_time() - start))
    return outcomes


def limit_to_one_core():
    set_job_limit(1)
    cv2.setNumThreads(1)
    threadpool_limits(1)


def format_percent(fraction):
    return "–" if fraction is None else f"{fraction:.1%}"
