"""A collection's photos of slides. `PhotoRecord` is the one source of the answer for each."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, scale_progress
from paarvai.slides import Answer, Location
from paarvai.slides.repository import have_overlap
from paarvai.tasks.images import add_images
from paarvai.tasks.io.input_files import IMAGE_SUFFIXES, find_files
from paarvai.tasks.result import TaskResult, format_count
from paarvai.tasks.slides.library import CAPTURES, Library
from paarvai.tasks.slides.matching import Matcher, Query, prepare_matcher
from paarvai.tasks.slides.truth import Confirmation, load_confirmations, load_manual_corners
from paarvai.workspace.cache import CacheKey
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

MAX_NO_MATCH_CERTAINTY = 0.9  # "no match" may be a missed slide


@dataclass(frozen=True)
class Prediction:
    """The cached summary of a method's answer."""

    locations: tuple[Location, ...] = ()  # empty for "no match"
    confidence: float = 0.0
    error: str = ""  # why the photo could not be read
    is_current: bool = False  # False if it is missing, or the decks, parameters or corners have changed


@dataclass(frozen=True)
class PhotoRecord:
    """A stored photo, with the method's prediction and the user's confirmation, which overrides it."""

    item: Item = field(compare=False)  # `query.file` identifies it
    query: Query
    prediction: Prediction
    confirmation: Confirmation | None

    @property
    def is_confirmed(self) -> bool:
        """Whether a confirmation is in force. One whose deck is unavailable is not."""
        return self.confirmation is not None and not self.confirmation.unavailable_reason

    @property
    def has_answer(self) -> bool:
        return self.is_confirmed or self.prediction.is_current

    @property
    def locations(self) -> tuple[Location, ...]:
        """The answer: the confirmed slide, else the predicted one, with its duplicates. Empty for none."""
        if self.confirmation and self.is_confirmed:
            return self.confirmation.locations
        return self.prediction.locations if self.prediction.is_current else ()

    @property
    def is_corrected(self) -> bool:
        """Whether the confirmation contradicts the current prediction."""
        predicted, answer = self.prediction.locations, self.locations
        return (
            self.prediction.is_current and bool(predicted or answer) and not have_overlap(predicted, answer)
        )

    @property
    def confidence(self) -> float | None:
        """The method's confidence in `locations`, or None if it did not give that answer."""
        return self.prediction.confidence if self.prediction.is_current and not self.is_corrected else None

    @property
    def status(self) -> str:
        if self.is_confirmed:
            return "corrected" if self.is_corrected else "confirmed"
        if self.confirmation:
            return self.confirmation.unavailable_reason
        if not self.prediction.is_current:
            return "not yet identified"
        return self.prediction.error or ("" if self.locations else "no match")


def list_photos(collection: Collection, matcher: Matcher) -> list[PhotoRecord]:
    """Return every photo with its cached prediction by `matcher`. Nothing is identified."""
    store, corners = collection.get_item_store(CAPTURES), load_manual_corners(collection)
    confirmations, photos = load_confirmations(collection, matcher.library), []
    for item in store.list_items():
        if item.page:  # a photo is the first page of its file
            continue
        query = Query(store.get_source_path(item), corners.get(item.id))
        cached = json.loads(
            collection.workspace.cache.get(_build_cache_key(collection, matcher, item)) or "{}"
        )
        prediction = Prediction(
            tuple(Location(*fields) for fields in cached.get("match", ())),
            cached.get("confidence", 0),
            cached.get("failure", ""),
            cached.get("stamp") == _build_fingerprint(matcher, query),
        )
        photos.append(PhotoRecord(item, query, prediction, confirmations.get(item.id)))
    return photos


def sort_by_uncertainty(photos: Iterable[PhotoRecord]) -> list[PhotoRecord]:
    """Put the least certain predictions first, and the confirmed photos last."""

    def get_certainty(photo: PhotoRecord) -> tuple[bool, float]:
        confidence = photo.prediction.confidence
        if not photo.prediction.locations:
            confidence = min(1 - confidence, MAX_NO_MATCH_CERTAINTY)
        return photo.status == "confirmed", confidence

    return sorted(photos, key=get_certainty)


def add_photos(
    collection: Collection,
    paths: Iterable[Path | str],
    method: str = "auto",
    progress: Progress = ignore_progress,
) -> TaskResult:
    """Store the photos under `paths`, and identify them with `method` if the collection has decks."""
    added = add_images(
        collection, find_files(paths, IMAGE_SUFFIXES), CAPTURES, scale_progress(progress, 0, 0.3)
    )
    if not Library.from_collection(collection).decks:
        return added
    identified = identify_photos(collection, method, scale_progress(progress, 0.3, 1))
    return TaskResult(f"{added.message} {identified.message}", added.errors + identified.errors)


def identify_photos(collection: Collection, method: str, progress: Progress = ignore_progress) -> TaskResult:
    """Bring the prediction of `method` for every photo up to date."""
    matcher = prepare_matcher(collection, method)
    photos = refresh_answers(collection, matcher, list_photos(collection, matcher), progress)
    match_count = sum(bool(photo.locations) for photo in photos)
    errors = [f"{photo.item.name}: {photo.prediction.error}" for photo in photos if photo.prediction.error]
    return TaskResult(f"Found a slide in {match_count:,} of {format_count(len(photos), 'photo')}.", errors)


def reidentify_photos(collection: Collection, progress: Progress) -> int:
    """Refresh the `auto` predictions after decks were added. Return how many gained a match.

    Matched photos are refreshed too, last, because a new deck may hold a closer step of their slide.
    """
    matcher = prepare_matcher(collection, "auto")
    photos = sorted(list_photos(collection, matcher), key=lambda photo: bool(photo.prediction.locations))
    unmatched_ids = {photo.item.id for photo in photos if not photo.prediction.locations}
    photos = refresh_answers(collection, matcher, photos, progress)
    return sum(bool(photo.prediction.locations) for photo in photos if photo.item.id in unmatched_ids)


def refresh_answers(
    collection: Collection, matcher: Matcher, photos: list[PhotoRecord], progress: Progress = ignore_progress
) -> list[PhotoRecord]:
    """Identify those of `photos` whose prediction is stale, in order. Return all photos of `collection`."""
    stale = [photo for photo in photos if not photo.prediction.is_current]
    results = matcher.identify_batch([photo.query for photo in stale], progress)
    for photo, (query, result) in zip(stale, results, strict=True):
        summary = (
            {"failure": str(result)}
            if isinstance(result, InvalidInputError)
            else _summarize_answer(result[0])
        )
        content = json.dumps({"stamp": _build_fingerprint(matcher, query), **summary}).encode()
        collection.workspace.cache.put(_build_cache_key(collection, matcher, photo.item), content)
    return list_photos(collection, matcher)


def _summarize_answer(answer: Answer) -> dict[str, object]:
    locations = answer.match.locations if answer.match else ()
    return {
        "confidence": answer.confidence,
        "match": [tuple(vars(location).values()) for location in locations],
    }


def _build_fingerprint(matcher: Matcher, query: Query) -> str:
    return repr((matcher.library.fingerprint, matcher.parameters, query.corners))


def _build_cache_key(collection: Collection, matcher: Matcher, item: Item) -> CacheKey:
    return "slide-answers", collection.id, type(matcher.parameters).__name__, item.id
