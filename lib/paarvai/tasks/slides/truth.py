"""Ground truth from users: the slide that a photo shows, and the corners of its screen."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.core.shapes import Point, Shape
from paarvai.formats.slide_truth import TruthTable, normalize_file_name
from paarvai.imaging.quads import order_corners
from paarvai.slides import Location
from paarvai.tasks.slides.library import Library
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item
from paarvai.workspace.operations import delete_shape, set_mark

SLIDE_LAYER, SCREEN_LAYER = "slide", "screen"
DECK_REMOVED, DECK_NOT_INDEXED = "its deck was removed", "its deck is not yet indexed"


@dataclass(frozen=True)
class Confirmation:
    """A user's statement of which slide a photo shows."""

    locations: tuple[Location, ...]  # the slide and its duplicates; empty for "none of the slides"
    unavailable_reason: str = ""  # set if the confirmed slide is not in the library


def confirm_slides(
    collection: Collection, item: Item, library: Library, locations: Iterable[Location], model: str = ""
) -> None:
    """Record that `item` shows `locations`, or none of the slides if there are none.

    `model` names the method whose prediction this accepts, and is empty for a correction.
    """
    origin = "accepted" if model else "drawn"
    slide_ids = [library.get_slide_id(location) for location in locations]
    operations = [set_mark("slides", slide_ids, origin, model), set_mark("done", True, origin, model)]
    collection.get_annotation_store(SLIDE_LAYER).apply(item.id, operations)


def withdraw_confirmation(collection: Collection, item: Item) -> None:
    collection.get_annotation_store(SLIDE_LAYER).apply(item.id, [set_mark("done", False)])


def load_confirmations(collection: Collection, library: Library) -> dict[str, Confirmation]:
    """Return the confirmations by photo id. `library` may omit decks that await indexing."""
    confirmations, all_decks = {}, Library.from_collection(collection)
    for item_id, summary in collection.get_annotation_store(SLIDE_LAYER).read_summaries().items():
        if summary.state == "done":
            slide_ids = summary.marks.get("slides", [])
            locations, reason = tuple(library.resolve_locations(slide_ids)), ""
            if slide_ids and not locations:
                reason = DECK_NOT_INDEXED if all_decks.resolve_locations(slide_ids) else DECK_REMOVED
            confirmations[item_id] = Confirmation(locations, reason)
    return confirmations


def load_confirmed_slides(collection: Collection, library: Library) -> dict[str, list[Location]]:
    """Return the locations of the confirmations that are in force, by photo id."""
    return {
        item_id: list(confirmation.locations)
        for item_id, confirmation in load_confirmations(collection, library).items()
        if not confirmation.unavailable_reason
    }


def load_manual_corners(collection: Collection) -> dict[str, tuple[Point, ...]]:
    """Return the screen corners that users have placed, by photo id. Non-convex outlines are omitted."""
    annotations, corners_by_id = collection.get_annotation_store(SCREEN_LAYER), {}
    for item_id, summary in annotations.read_summaries().items():
        if summary.shape_count and (corners := get_screen_corners(annotations.read(item_id).shapes[-1])):
            corners_by_id[item_id] = corners
    return corners_by_id


def get_screen_corners(shape: Shape) -> tuple[Point, ...] | None:
    """Return the clockwise corners of `shape`, or None unless it is a convex quadrilateral."""
    try:
        return tuple((x, y) for x, y in order_corners(np.array(shape.get_outline())).tolist())
    except InvalidInputError:
        return None


def delete_manual_corners(collection: Collection, item: Item) -> None:
    annotations = collection.get_annotation_store(SCREEN_LAYER)
    annotations.apply(item.id, [delete_shape(shape.id) for shape in annotations.read(item.id).shapes])


def resolve_truth_csv(
    table: TruthTable, library: Library, photo_names: Iterable[str]
) -> tuple[dict[str, list[Location]], list[str]]:
    """Return the true slides of those `photo_names` that `table` lists, and a message per unusable row."""
    find_decks, find_photos = _build_name_lookup(library.decks_by_name), _build_name_lookup(photo_names)
    truth: dict[str, list[Location]] = {}
    errors = list(table.errors)
    for photo, slides in table.slides_by_photo.items():
        locations = [
            Location(decks[0], page)
            for deck, page in slides
            if len(decks := find_decks(deck)) == 1 and page <= library.decks_by_name[decks[0]].page_count
        ]
        if len(names := find_photos(photo)) != 1:
            errors.append(f"{photo}: {table.name} lists it, but {len(names) or 'no'} photos have that name")
        elif slides and not locations:
            deck, page = min(slides)
            errors.append(f"{photo}: {table.name} gives page {page} of {deck}, which is not among the slides")
        else:
            truth[names[0]] = sorted({*truth.get(names[0], ()), *locations})
    return truth, errors


def _build_name_lookup(names: Iterable[str]) -> Callable[[str], list[str]]:
    """Return a function that finds `names` exactly, or else ignoring the letter case and the suffix."""
    exact, loose = defaultdict(list), defaultdict(list)
    for name in names:
        exact[key := normalize_file_name(name)].append(name)
        for variant in {key, Path(key).stem}:
            loose[variant.casefold()].append(name)
    return lambda query: exact[query] or loose[query.casefold()]
