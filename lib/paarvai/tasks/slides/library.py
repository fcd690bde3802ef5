"""A collection's decks, and their cached signatures."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import msgspec

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress
from paarvai.core.shapes import Box
from paarvai.slides.repository import (
    Deck,
    Location,
    Repository,
    compute_page_signatures,
    deduplicate_names,
    read_signatures,
    write_signatures,
)
from paarvai.slides.signature import SIGNATURE_VERSION, WHOLE_PAGE
from paarvai.tasks.jobs.parallel import run_batch
from paarvai.workspace.cache import Cache, CacheKey
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

ENGINE, DECKS, CAPTURES = "slides", "decks", "captures"
SIGNATURES, SUMMARIES = "slide-signatures", "slide-summaries"  # kinds of cache entry
PAGES_PER_CHUNK = 16  # the unit of caching: an interrupted indexing job loses at most this many pages


@dataclass(frozen=True)
class DeckFile:
    name: str
    source: str  # the SHA-256 of its content
    path: Path
    page_count: int

    @property
    def id(self) -> str:
        """The prefix of the item ids of its pages."""
        return self.source[:24]

    def split_chunks(self) -> list[PageChunk]:
        return [
            PageChunk(self, range(first, min(first + PAGES_PER_CHUNK, self.page_count)))
            for first in range(0, self.page_count, PAGES_PER_CHUNK)
        ]


@dataclass(frozen=True)
class PageChunk:
    deck: DeckFile
    pages: range  # zero-based

    def build_cache_key(self, kind: str) -> CacheKey:
        return kind, SIGNATURE_VERSION, self.deck.source, self.pages.start, self.pages.stop


class ChunkSummary(msgspec.Struct):
    """What lists need to know about the pages of a chunk, without loading their signatures."""

    errors: list[str] = []  # of the pages that could not be rendered
    boxes_by_page: dict[int, list[Box]] = {}  # the slides on each handout page, by page number


@dataclass(frozen=True)
class Library:
    """References decks without loading them, so it is cheap to hash and to send to another process."""

    cache_directory: Path
    decks: tuple[DeckFile, ...]

    @classmethod
    def from_collection(cls, collection: Collection) -> Self:
        store = collection.get_item_store(DECKS)
        items = sorted(
            {item.source: item for item in store.list_items()}.values(), key=lambda item: item.added
        )
        files = [
            DeckFile(item.name, item.source, store.get_source_path(item), item.page_count) for item in items
        ]
        return cls.from_files(collection, files)

    @classmethod
    def from_files(cls, collection: Collection, files: Sequence[DeckFile]) -> Self:
        """Sort `files` by name. Of two files with one name, the later one is numbered."""
        names = deduplicate_names([file.name for file in files])
        decks = (replace(file, name=name) for file, name in zip(files, names, strict=True))
        directory = collection.workspace.cache.directory
        return cls(directory, tuple(sorted(decks, key=lambda deck: deck.name.casefold())))

    @property
    def slide_count(self) -> int:
        return sum(map(self.count_slides, self.decks))

    @cached_property
    def decks_by_name(self) -> dict[str, DeckFile]:
        return {deck.name: deck for deck in self.decks}

    @cached_property
    def decks_by_id(self) -> dict[str, DeckFile]:
        return {deck.id: deck for deck in self.decks}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything in the library that an answer depends on."""
        key = SIGNATURE_VERSION, *((deck.name, deck.source) for deck in self.decks)
        return Cache(self.cache_directory).get_path(key).name

    def list_unindexed_chunks(self) -> list[PageChunk]:
        return self.list_uncached_chunks(SIGNATURES)

    def list_uncached_chunks(self, kind: str) -> list[PageChunk]:
        """Return the chunks that have no cache entry of `kind`."""
        return [
            chunk
            for deck in self.decks
            for chunk, path in _list_cache_paths(self.cache_directory, deck, kind)
            if not _has_content(path)
        ]

    def list_page_errors(self, deck: DeckFile) -> list[str]:
        """Return a message for each page of `deck` that could not be rendered, and is indexed as blank."""
        summaries = _load_summaries(self.cache_directory, deck)
        return [error for summary in summaries for error in summary.errors]

    def exclude_decks(self, decks: Iterable[DeckFile]) -> Self:
        excluded = set(decks)
        return replace(self, decks=tuple(deck for deck in self.decks if deck not in excluded))

    def build_index(self, progress: Progress = ignore_progress) -> dict[DeckFile, InvalidInputError]:
        """Compute the missing signatures. Return the error of each deck that could not be opened."""
        cache, chunks, failures = Cache(self.cache_directory), self.list_unindexed_chunks(), {}
        page_count = sum(len(chunk.pages) for chunk in chunks)
        chunks_per_process = 2 if page_count > 3 * PAGES_PER_CHUNK else PAGES_PER_CHUNK
        for chunk, result in run_batch(
            _compute_chunk_signatures,
            chunks,
            lambda fraction, _: progress(fraction, "Indexing slides"),
            "",
            chunks_per_process,
            allow_cluster=True,
        ):
            if isinstance(result, InvalidInputError):
                failures[chunk.deck] = result
            else:
                _store_chunk(cache, chunk, *result)
        return failures

    def load_repository(self) -> Repository:
        """Return the search indexes, computing any missing signatures. The result is cached and shared."""
        return _load_repository(self)

    def count_slides(self, deck: DeckFile) -> int:
        summaries = _load_summaries(self.cache_directory, deck)
        return deck.page_count + sum(
            len(boxes) - 1 for summary in summaries for boxes in summary.boxes_by_page.values()
        )

    def list_slides(self, deck: DeckFile) -> dict[Location, Box]:
        """Return the box of each slide of `deck` on its page. An unindexed page counts as one slide."""
        slides: dict[Location, Box] = {}
        summaries = _load_summaries(self.cache_directory, deck)
        boxes_by_page = {
            page: boxes for summary in summaries for page, boxes in summary.boxes_by_page.items()
        }
        for page in range(1, deck.page_count + 1):
            boxes = dict(enumerate(boxes_by_page.get(page, ()), 1)) or {0: WHOLE_PAGE}
            slides |= {Location(deck.name, page, "", position): box for position, box in boxes.items()}
        return slides

    def get_item_id(self, location: Location) -> str:
        """Return the id of the page of `location`, which does not depend on the deck's name."""
        return f"{self.decks_by_name[location.deck].id}-{location.page - 1}"

    def get_slide_id(self, location: Location) -> str:
        """Return the item id, followed by the position if the slide is on a handout page."""
        return self.get_item_id(location) + (f"-{location.position}" if location.position else "")

    def resolve_locations(self, slide_ids: Iterable[str]) -> list[Location]:
        """Invert `get_slide_id`, omitting the slides that are not in this library."""
        parts = (slide_id.split("-") for slide_id in slide_ids)
        return [
            Location(deck.name, int(page_index) + 1, "", int(position[0]) if position else 0)
            for deck_id, page_index, *position in parts
            if (deck := self.decks_by_id.get(deck_id)) and int(page_index) < deck.page_count
        ]


def list_deck_items(collection: Collection, deck: DeckFile) -> list[Item]:
    return [item for item in collection.get_item_store(DECKS).list_items() if item.source == deck.source]


def _compute_chunk_signatures(chunk: PageChunk) -> tuple[bytes, ChunkSummary]:
    """Return the serialized signatures of `chunk`, and their summary."""
    buffer, summary, page = io.BytesIO(), ChunkSummary(), chunk.pages.start
    signatures = list(
        compute_page_signatures(chunk.deck.path, chunk.pages, lambda error: summary.errors.append(str(error)))
    )
    for signature in signatures:
        if signature.position:
            summary.boxes_by_page.setdefault(page, []).append(signature.box)
        else:
            page += 1
    write_signatures(signatures, buffer)
    return buffer.getvalue(), summary


def _store_chunk(cache: Cache, chunk: PageChunk, signatures: bytes, summary: ChunkSummary) -> bytes:
    if summary != ChunkSummary():
        cache.put(chunk.build_cache_key(SUMMARIES), msgspec.json.encode(summary))
    cache.put(chunk.build_cache_key(SIGNATURES), signatures)
    return signatures


def _load_summaries(cache_directory: Path, deck: DeckFile) -> list[ChunkSummary]:
    """Return the summaries of `deck` that are not empty."""
    paths = (path for _, path in _list_cache_paths(cache_directory, deck, SUMMARIES) if _has_content(path))
    return [msgspec.json.decode(path.read_bytes(), type=ChunkSummary) for path in paths]


@lru_cache(maxsize=8192)  # pages check every chunk on every run
def _list_cache_paths(cache_directory: Path, deck: DeckFile, kind: str) -> list[tuple[PageChunk, Path]]:
    cache = Cache(cache_directory)
    return [(chunk, cache.get_path(chunk.build_cache_key(kind))) for chunk in deck.split_chunks()]


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0  # a power cut can leave an empty file


@lru_cache(maxsize=2)
def _load_repository(library: Library) -> Repository:
    cache = Cache(library.cache_directory)

    def load_deck(deck: DeckFile) -> Deck:
        signatures = []
        for chunk in deck.split_chunks():
            content = cache.get(chunk.build_cache_key(SIGNATURES)) or _store_chunk(
                cache, chunk, *_compute_chunk_signatures(chunk)
            )
            signatures += read_signatures(io.BytesIO(content))
        return Deck(deck.name, signatures)

    return Repository(map(load_deck, library.decks))
