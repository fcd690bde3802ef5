"""Full-text search of a collection's slides. The text is extracted on first use, and cached."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache, partial

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, scale_progress
from paarvai.imaging import pdf
from paarvai.imaging.decode import is_pdf
from paarvai.slides import Location
from paarvai.slides.text_index import TextIndex, tokenize
from paarvai.tasks.jobs.parallel import run_batch
from paarvai.tasks.result import BatchErrors, TaskResult, format_count
from paarvai.tasks.slides.library import Library, PageChunk
from paarvai.tasks.slides.matching import prepare_library
from paarvai.tasks.slides.slide_images import render_slide
from paarvai.workspace.cache import Cache
from paarvai.workspace.collection import Collection

TEXTS = "slide-text"  # the kind of cache entry
MIN_WORD_LENGTH = 2  # a text layer with no such word, such as a lone page number, counts as absent
MIN_CHUNKS_PER_PROCESS = 8
# The text layer of Tamil is often in visual order, or in a font's private encoding.
_UNRELIABLE_PATTERN = re.compile("[\u0b80-\u0bff]|[\ue000-\uf8ff\ufffd]{3}")


@dataclass(frozen=True)
class SearchHit:
    location: Location
    score: float  # BM25


def index_text(collection: Collection, progress: Progress = ignore_progress) -> TaskResult:
    """Extract the text of the slides that lack it in the cache."""
    library = prepare_library(collection, scale_progress(progress, 0, 0.1))
    chunks, errors = list_chunks_without_text(library), BatchErrors()
    extract, step = partial(_extract_chunk_text, library), scale_progress(progress, 0.1, 1)
    results = run_batch(extract, chunks, step, "Reading the slides' text", MIN_CHUNKS_PER_PROCESS)
    for chunk, (rows, page_errors) in errors.skip_failed(results, lambda chunk: chunk.deck.name):
        collection.workspace.cache.put(chunk.build_cache_key(TEXTS), json.dumps(rows).encode())
        errors += page_errors
    return TaskResult(f"{format_count(library.slide_count, 'slide')} can be searched.", errors)


def list_chunks_without_text(library: Library) -> list[PageChunk]:
    return library.list_uncached_chunks(TEXTS)


def search_slides(library: Library, query: str, pending_count: int = 0) -> list[SearchHit]:
    """Search the text that has been extracted, best hit first.

    `pending_count` is the length of `list_chunks_without_text`. The index is rebuilt when it changes.
    """
    locations, index = _load_text_index(library, pending_count)
    return [SearchHit(locations[row], score) for row, score in index.search(query)]


@lru_cache(maxsize=2)
def _load_text_index(library: Library, pending_count: int) -> tuple[list[Location], TextIndex]:
    cache, locations, texts = Cache(library.cache_directory), [], []
    for deck in library.decks:
        for chunk in deck.split_chunks():
            for page, position, text in json.loads(cache.get(chunk.build_cache_key(TEXTS)) or "[]"):
                locations.append(Location(deck.name, page, "", position))
                texts.append(text)
    return locations, TextIndex(texts)


def _extract_chunk_text(library: Library, chunk: PageChunk) -> tuple[list[tuple[int, int, str]], list[str]]:
    """Return the page, position and text of each slide of `chunk`, and the errors of the others."""
    rows, errors, has_text_layer = [], [], is_pdf(chunk.deck.path)
    slides = library.list_slides(chunk.deck)
    for location, box in slides.items():
        if location.page - 1 not in chunk.pages:
            continue
        # The only slide on a page also gets the text around it, which on a notes page is its notes.
        is_alone = location.position == 1 and Location(location.deck, location.page, "", 2) not in slides
        boxes = [box, (0, box[3], 1, 1)] if is_alone else [box]
        try:
            texts = (
                pdf.read_text_in_boxes(chunk.deck.path, location.page - 1, boxes) if has_text_layer else [""]
            )
            has_words = any(
                len(term) >= MIN_WORD_LENGTH and not term.isdigit() for term in tokenize(texts[0])
            )
            if not has_words or _UNRELIABLE_PATTERN.search(texts[0]):
                from paarvai.tasks.slides.slide_ocr import recognize_text  # loads two more engines

                texts.append(recognize_text(render_slide(library, location)))
            rows.append((location.page, location.position, "\n".join(texts)))
        except InvalidInputError as error:
            errors.append(f"{chunk.deck.name}: {error}")
    return rows, errors
