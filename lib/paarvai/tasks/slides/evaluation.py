"""Evaluation of a method on a directory of decks, photos and ground truth."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, scale_progress
from paarvai.formats.slide_truth import read_truth
from paarvai.imaging.decode import read_page_sizes
from paarvai.slides import Location
from paarvai.slides.scoring import Outcome, compute_scores
from paarvai.tasks.io.input_files import IMAGE_SUFFIXES, find_files
from paarvai.tasks.result import BatchErrors, TaskResult, format_count
from paarvai.tasks.slides.library import DeckFile, Library
from paarvai.tasks.slides.matching import Matcher, Query
from paarvai.tasks.slides.presentations import (
    convert_presentation,
    find_deck_files,
    hash_file,
    is_presentation,
)
from paarvai.tasks.slides.settings import load_parameters
from paarvai.tasks.slides.truth import resolve_truth_csv
from paarvai.workspace.collection import Collection

NO_SLIDE = "(no slide)"


def evaluate(
    collection: Collection, directory: Path, method: str, progress: Progress = ignore_progress
) -> tuple[dict[str, Any], TaskResult]:
    """Score `method` on `directory`, which holds truth.csv, photos/ and decks/, in any letter case.

    Without decks/, the decks of `collection` are searched. Nothing is added to the collection.

    Returns:
        The `Scores` as JSON, in all and under "decks", and the report.
    """
    entries = {path.name.lower(): path for path in sorted(directory.iterdir())} if directory.is_dir() else {}
    if "truth.csv" not in entries:
        raise InvalidInputError(
            f"{directory} has no truth.csv. It should hold truth.csv, photos/ and decks/."
        )
    table, errors = read_truth(entries["truth.csv"]), BatchErrors()
    if "decks" in entries:
        library = _load_directory_library(collection, entries["decks"], errors)
    else:
        library = Library.from_collection(collection)
    files = find_files([entries.get("photos", directory)], IMAGE_SUFFIXES)
    failures = library.build_index(scale_progress(progress, 0, 0.6))
    for deck, error in failures.items():
        errors.add(deck.name, error)
    library = library.exclude_decks(failures)
    errors += [f"{deck.name}: {error}" for deck in library.decks for error in library.list_page_errors(deck)]
    truth, row_errors = resolve_truth_csv(table, library, [file.name for file in files])
    errors += row_errors
    if not library.decks or not truth:
        raise InvalidInputError(
            f"There is nothing to score in {directory}: {errors[0] if errors else 'it has no decks'}"
        )
    matcher = Matcher(library, load_parameters(collection, method))
    queries = [Query(file) for file in files if file.name in truth]
    results = matcher.identify_batch(queries, scale_progress(progress, 0.6, 1))
    outcomes, truths = [], []
    for query, (answer, seconds) in errors.skip_failed(results, get_name=lambda query: query.file.name):
        truths.append(truth[query.file.name])
        outcomes.append(Outcome.from_answer(answer, truths[-1], seconds))

    def score_outcomes(group: Sequence[Outcome]) -> dict[str, Any]:
        return dataclasses.asdict(compute_scores(group, matcher.parameters.threshold))

    scores = {
        "method": method,
        "slides": library.slide_count,
        **score_outcomes(outcomes),
        "decks": {deck: score_outcomes(group) for deck, group in group_by_deck(outcomes, truths).items()},
    }
    message = (
        f"Scored {format_count(len(outcomes), 'photo')} on {format_count(library.slide_count, 'slide')}."
    )
    return scores, TaskResult(message, errors)


def group_by_deck(
    outcomes: Sequence[Outcome], truths: Sequence[Sequence[Location]]
) -> dict[str, list[Outcome]]:
    """Group `outcomes` by the name of their true deck. Photos of no slide come last, as `NO_SLIDE`."""
    groups = defaultdict(list)
    for outcome, truth in zip(outcomes, truths, strict=True):
        groups[truth[0].deck if truth else NO_SLIDE].append(outcome)
    return dict(sorted(groups.items(), key=lambda group: (group[0] == NO_SLIDE, group[0].casefold())))


def _load_directory_library(collection: Collection, directory: Path, errors: BatchErrors) -> Library:
    decks = []
    for file in find_deck_files([directory]):
        with errors.catch(file.name):
            source, path, cache = hash_file(file), file, collection.workspace.cache
            if is_presentation(file):
                cache.get_or_compute_bytes(
                    key := ("converted-decks", source), partial(convert_presentation, file)
                )
                path = cache.get_path(key)
            decks.append(DeckFile(file.name, source, path, len(read_page_sizes(path))))
    return Library.from_files(collection, decks)
