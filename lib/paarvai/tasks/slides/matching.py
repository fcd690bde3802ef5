"""Identification of photo files against a library, without storing them."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from paarvai import slides
from paarvai.core.errors import InsufficientLabelsError, InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, scale_progress
from paarvai.core.shapes import Point
from paarvai.slides.parameters import MethodParameters
from paarvai.tasks.io.input_files import IMAGE_SUFFIXES, find_files
from paarvai.tasks.jobs.parallel import run_batch
from paarvai.tasks.result import BatchErrors
from paarvai.tasks.slides.library import Library
from paarvai.tasks.slides.settings import load_parameters
from paarvai.workspace.collection import Collection

MIN_PHOTOS_PER_PROCESS = 60  # each process has to load the repository


@dataclass(frozen=True)
class Query:
    file: Path
    corners: tuple[Point, ...] | None = None  # the screen's corners, if the user has placed them


@dataclass(frozen=True)
class Matcher:
    """A library and a method's parameters: all that the prediction for a query depends on."""

    library: Library
    parameters: MethodParameters

    def identify(
        self, photo: Path | bytes | np.ndarray, corners: tuple[Point, ...] | None = None
    ) -> slides.Answer:
        screen = None if corners is None else np.array(corners)
        return slides.identify(photo, self.library.load_repository(), self.parameters, screen)

    def identify_timed(self, query: Query) -> tuple[slides.Answer, float]:
        """Return the answer, without its evidence and trace, and the CPU seconds that it took."""
        self.library.load_repository()
        start = time.process_time()
        answer = self.identify(query.file, query.corners)
        seconds = time.process_time() - start
        candidates = tuple(replace(candidate, evidence=None) for candidate in answer.candidates)
        return replace(answer, candidates=candidates, trace=None), seconds

    def identify_batch(
        self, queries: list[Query], progress: Progress
    ) -> Iterator[tuple[Query, tuple[slides.Answer, float] | InvalidInputError]]:
        return run_batch(self.identify_timed, queries, progress, "Identifying photos", MIN_PHOTOS_PER_PROCESS)


def prepare_library(collection: Collection, progress: Progress = ignore_progress) -> Library:
    """Return the decks of `collection`, after indexing whatever the cache lacks."""
    library = Library.from_collection(collection)
    if not library.decks:
        raise InsufficientLabelsError(
            f"The collection “{collection.name}” has no slides. Add decks first: paarvai slides add PATH"
        )
    for deck, error in library.build_index(progress).items():
        raise InvalidInputError(f"{deck.name}: {error}. Remove it on the Repository page.")
    return library


def prepare_matcher(collection: Collection, method: str, progress: Progress = ignore_progress) -> Matcher:
    """Return the indexed decks of `collection` with the active parameters of `method`."""
    return Matcher(prepare_library(collection, progress), load_parameters(collection, method))


def match_files(
    collection: Collection,
    paths: Iterable[Path | str],
    method: str,
    errors: BatchErrors,
    progress: Progress = ignore_progress,
) -> Iterator[tuple[Path, slides.Answer]]:
    """Identify the photos under `paths` lazily, in order. Unreadable files are added to `errors`."""
    paths = list(paths)
    files = find_files(paths, IMAGE_SUFFIXES)
    if not files:
        raise InvalidInputError(f"There are no photos in {', '.join(map(str, paths))}.")
    matcher = prepare_matcher(collection, method, scale_progress(progress, 0, 0.1))
    results = matcher.identify_batch([Query(file) for file in files], scale_progress(progress, 0.1, 1))
    answers = errors.skip_failed(results, get_name=lambda query: query.file.name)
    return ((query.file, answer) for query, (answer, _) in answers)
