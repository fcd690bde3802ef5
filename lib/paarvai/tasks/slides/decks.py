"""Adding, indexing and removing decks."""

from collections.abc import Iterable
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, scale_progress, track_progress
from paarvai.tasks.images import add_images
from paarvai.tasks.io.input_files import read_file
from paarvai.tasks.result import BatchErrors, TaskResult, format_count, format_names
from paarvai.tasks.slides.captures import reidentify_photos
from paarvai.tasks.slides.library import DECKS, DeckFile, Library, list_deck_items
from paarvai.tasks.slides.presentations import (
    convert_presentation,
    find_deck_files,
    hash_file,
    is_presentation,
)
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item


def add_decks(
    collection: Collection, paths: Iterable[Path | str], progress: Progress = ignore_progress
) -> TaskResult:
    """Store and index the PDFs, presentations and images under `paths`, then identify the photos again."""
    previous_sources = {deck.source for deck in Library.from_collection(collection).decks}
    inputs: list[tuple[str, str]] = []  # the name and the source of each stored file

    def record_input(file: Path, items: list[Item]) -> None:
        inputs.append((file.name, items[0].source))

    errors, files = BatchErrors(), find_deck_files(paths := list(paths))
    if not files:
        raise InvalidInputError(
            f"There are no PDFs, presentations or pictures in {format_names(map(str, paths))}."
        )
    if documents := [file for file in files if not is_presentation(file)]:
        errors += add_images(
            collection, documents, DECKS, scale_progress(progress, 0, 0.05), record_input
        ).errors
    presentations = list(filter(is_presentation, files))
    for file in track_progress(
        presentations, scale_progress(progress, 0.05, 0.1), "Converting presentations"
    ):
        with errors.catch(file.name):
            record_input(file, _add_presentation(collection, file))
    indexed = index_decks(collection, scale_progress(progress, 0.1, 1))
    deck_names = {deck.source: deck.name for deck in Library.from_collection(collection).decks}
    seen_sources, duplicates = set(previous_sources), []
    for name, source in inputs:
        if source in seen_sources and source in deck_names:
            duplicates.append(name if name == deck_names[source] else f"{name} (as {deck_names[source]})")
        seen_sources.add(source)
    sentences = [
        f"Added {format_count(len(deck_names.keys() - previous_sources), 'new deck')}.",
        *([f"Already here: {format_names(duplicates)}."] if duplicates else []),
        indexed.message,
    ]
    return TaskResult(" ".join(sentences), errors + indexed.errors)


def index_decks(collection: Collection, progress: Progress = ignore_progress) -> TaskResult:
    """Index the pages that lack signatures. Unreadable decks go to the trash, and bad pages are named."""
    library, errors = Library.from_collection(collection), BatchErrors()
    pending_decks = dict.fromkeys(chunk.deck for chunk in library.list_unindexed_chunks())
    for deck, error in library.build_index(scale_progress(progress, 0, 0.85)).items():
        errors.add(deck.name, error)
        if collection.is_owned:
            remove_deck(collection, deck)
    errors += [f"{deck.name}: {error}" for deck in pending_decks for error in library.list_page_errors(deck)]
    library = Library.from_collection(collection)
    slides, decks = format_count(library.slide_count, "slide"), format_count(len(library.decks), "deck")
    message = f"The repository has {slides} in {decks}."
    if (
        library.decks
        and not library.list_unindexed_chunks()
        and (match_count := reidentify_photos(collection, scale_progress(progress, 0.85, 1)))
    ):
        message += f" Found the slide in {format_count(match_count, 'photo')} that had no match."
    return TaskResult(message, errors)


def remove_deck(collection: Collection, deck: DeckFile) -> None:
    """Move `deck` to the trash. Confirmations of its slides are kept, and apply again if it is restored."""
    collection.get_item_store(DECKS).trash_items(list_deck_items(collection, deck))


def _add_presentation(collection: Collection, file: Path) -> list[Item]:
    """Store `file` as a PDF under its own name. Conversions differ, so an earlier one is reused."""
    store, digest = collection.get_item_store(DECKS), hash_file(file)
    items = store.list_items() + store.list_trashed_items()
    earlier = next((item for item in items if item.details.get("converted_from") == digest), None)
    content = read_file(store.get_source_path(earlier)) if earlier else convert_presentation(file)
    return store.add_source(file.name, content, converted_from=digest)
