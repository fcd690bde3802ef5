"""Photos with a known slide, from confirmations, an imported truth CSV or the simulator."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress
from paarvai.core.shapes import Point
from paarvai.formats.slide_truth import read_truth
from paarvai.slides import Location
from paarvai.synth.captures import CONDITIONS, simulate_capture
from paarvai.tasks.images import add_images
from paarvai.tasks.io.input_files import IMAGE_SUFFIXES, find_files
from paarvai.tasks.result import TaskResult, format_count
from paarvai.tasks.slides.library import CAPTURES, Library
from paarvai.tasks.slides.slide_images import render_slide
from paarvai.tasks.slides.truth import load_confirmed_slides, load_manual_corners, resolve_truth_csv
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

TRUTH_RECORD = "slide-truth"  # the collection's document for the latest truth CSV


class ImportedTruth(TypedDict, total=False):
    photos: dict[str, list[str]]  # slide ids by photo id
    warnings: list[str]


@dataclass(frozen=True)
class LabeledQuery:
    """A stored photo (`item_id`), or one that is simulated from the first true slide."""

    name: str
    truth: tuple[Location, ...]
    item_id: str = ""
    corners: tuple[Point, ...] | None = None  # the screen's corners, if the user has placed them
    conditions: str = ""  # a key of the simulator's `CONDITIONS`
    seed: int = 0
    is_simulated: bool = True  # also true of the stored photos among the samples

    def load_photo(self, collection: Collection, library: Library) -> Path | np.ndarray:
        """Return the stored photo's file, or the simulated RGB pixels."""
        if self.item_id:
            store = collection.get_item_store(CAPTURES)
            return store.get_source_path(store.get_item(self.item_id))
        return simulate_capture(
            render_slide(library, self.truth[0]), self.seed, CONDITIONS[self.conditions]
        ).photo


def list_confirmed_queries(collection: Collection, library: Library) -> list[LabeledQuery]:
    return _list_stored_queries(collection, load_confirmed_slides(collection, library))


def list_imported_queries(collection: Collection, library: Library) -> list[LabeledQuery]:
    """Return the photos of the latest truth CSV, except those whose deck is not in `library`."""
    truth = {
        item_id: locations
        for item_id, slide_ids in collection.read_document(TRUTH_RECORD, ImportedTruth)
        .get("photos", {})
        .items()
        if (locations := library.resolve_locations(slide_ids)) or not slide_ids
    }
    return _list_stored_queries(collection, truth)


def list_import_warnings(collection: Collection) -> list[str]:
    """Return a message for each unusable row of the latest truth CSV."""
    return collection.read_document(TRUTH_RECORD, ImportedTruth).get("warnings", [])


def generate_simulated_queries(
    library: Library, count: int, conditions: str, seed: int
) -> list[LabeledQuery]:
    """Sample `count` slides without replacement, repeating the permutation if there are too few."""
    repository, rng = library.load_repository(), np.random.default_rng(seed)
    slide_indices = np.resize(rng.permutation(len(repository)), count)
    return [
        LabeledQuery(
            f"simulated {number}",
            (repository.locations[slide_index],),
            conditions=conditions,
            seed=int(rng.integers(2**31)),
        )
        for number, slide_index in enumerate(slide_indices, 1)
    ]


def import_truth(
    collection: Collection, paths: Iterable[Path | str], progress: Progress = ignore_progress
) -> TaskResult:
    """Import one truth CSV and the photos that come with it. Confirmations are not changed.

    The CSV replaces the previous one, together with the warnings about its unusable rows.
    """
    files = find_files(paths, IMAGE_SUFFIXES | {".csv"})
    csv_files = [file for file in files if file.suffix.lower() == ".csv"]
    photo_files = [file for file in files if file not in csv_files]
    csv_files = [file for file in csv_files if file.name.lower() == "truth.csv"] or csv_files
    if len(csv_files) != 1:
        raise InvalidInputError(
            f"Give one CSV with the columns photo, deck and page; there were {len(csv_files)}."
        )
    table = read_truth(csv_files[0])
    # A photo that is already stored keeps its first name, but the CSV uses the name of the uploaded file.
    named_ids: set[tuple[str, str]] = set()

    def record_upload(file: Path, items: list[Item]) -> None:
        named_ids.add((file.name, items[0].id))

    errors = (
        add_images(collection, photo_files, CAPTURES, progress, record_upload).errors if photo_files else []
    )
    uploaded_names = {name for name, _ in named_ids}
    items = collection.get_item_store(CAPTURES).list_items()
    named_ids.update((item.name, item.id) for item in items if item.name not in uploaded_names)
    library = Library.from_collection(collection)
    truth, warnings = resolve_truth_csv(table, library, [name for name, _ in named_ids])
    if not truth:
        raise InvalidInputError(f"No row of {table.name} can be used. {warnings[0]}.")
    with collection.edit_document(TRUTH_RECORD, ImportedTruth) as record:
        record["warnings"] = warnings
        record["photos"] = {
            item_id: [library.get_slide_id(location) for location in truth[name]]
            for name, item_id in named_ids
            if name in truth
        }
    skipped = f" Left out {format_count(len(warnings), 'row')}." if warnings else ""
    return TaskResult(f"Read the truth for {format_count(len(truth), 'photo')}.{skipped}", errors)


def _list_stored_queries(collection: Collection, truth: dict[str, list[Location]]) -> list[LabeledQuery]:
    corners = load_manual_corners(collection)
    return [
        LabeledQuery(
            item.name,
            tuple(truth[item.id]),
            item.id,
            corners.get(item.id),
            is_simulated=item.details.get("simulated", False),
        )
        for item in collection.get_item_store(CAPTURES).list_items()
        if item.id in truth
    ]
