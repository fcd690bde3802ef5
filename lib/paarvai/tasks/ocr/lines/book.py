"""Views of a whole book: a summary of every line, the review queue, and the export."""

import hashlib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from paarvai.core.errors import InvalidInputError
from paarvai.core.ocr_result import OcrResult
from paarvai.formats.ocr_page import OcrPage
from paarvai.tasks.io.output_directory import assign_export_stems
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.line_labels import CONFIRMED, LINE_LAYER
from paarvai.tasks.ocr.lines.corrections import build_corrected_result, get_page_lines
from paarvai.tasks.ocr.lines.inference import get_ocr_result, get_result_cache
from paarvai.tasks.ocr.lines.output_formats import OUTPUT_FORMATS
from paarvai.tasks.ocr.lines.page_archive import write_page_archive
from paarvai.tasks.ocr.models import PAGE_STORE
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

RANDOM_LINE_INTERVAL = 4  # every fourth line of the review queue is drawn at random


class LineSummary(NamedTuple):
    """A line without its letters. `expected_error_count` is the sum of 1 - confidence over them."""

    item: Item
    id: str
    state: str
    text: str
    expected_error_count: float
    outline: list[list[float]]


def list_line_summaries(collection: Collection, reference: ModelReference) -> list[LineSummary]:
    """Return every line of the pages that `reference` has read, in reading order."""
    label_summaries = collection.get_annotation_store(LINE_LAYER).read_summaries()
    cache = get_result_cache(collection, reference)

    def summarize_page(item: Item) -> list[LineSummary]:
        def compute_rows() -> list[tuple[object, ...]]:
            return [
                (
                    merged.id,
                    merged.state,
                    merged.text,
                    sum(1 - letter.confidence for letter in merged.line.letters),
                    merged.line.outline,
                )
                for merged in get_page_lines(collection, item, reference)
            ]

        revision = label_summaries[item.id].revision if item.id in label_summaries else 0
        key = (*cache.get_key(item), "summaries", collection.id, revision)
        return [
            LineSummary(item, *row)
            for row in collection.workspace.cache.get_or_compute_json(key, compute_rows)
        ]

    items = filter(cache.has_prediction, collection.get_item_store(PAGE_STORE).list_items())
    return [summary for item in items for summary in summarize_page(item)]


def build_review_queue(
    collection: Collection, reference: ModelReference, line_count: int
) -> list[tuple[LineSummary, bool]]:
    """Return up to `line_count` unconfirmed lines, least certain first, each with whether it is random.

    The random lines give training an unbiased validation set.
    """
    lines = [line for line in list_line_summaries(collection, reference) if line.state != CONFIRMED]
    shuffled = sorted(lines, key=lambda line: hashlib.sha256((line.item.id + line.id).encode()).digest())
    random_lines = shuffled[: min(line_count, len(lines)) // RANDOM_LINE_INTERVAL]
    uncertain = iter(sorted(shuffled[len(random_lines) :], key=lambda line: -line.expected_error_count))
    queue = []
    for random_line in random_lines:
        queue += [(line, False) for line in itertools.islice(uncertain, RANDOM_LINE_INTERVAL - 1)]
        queue.append((random_line, True))
    return queue + [(line, False) for line in itertools.islice(uncertain, line_count - len(queue))]


def list_failed_pages(collection: Collection, reference: ModelReference) -> list[Item]:
    """Return the pages that `reference` could not read."""
    cache = get_result_cache(collection, reference)
    return [item for item in collection.get_item_store(PAGE_STORE).list_items() if cache.get_error(item)]


def export_book(collection: Collection, reference: ModelReference, format_name: str) -> Iterator[bytes]:
    """Stream the book with its corrections as one file. A page that cannot be read holds only its labels.

    Args:
        format_name: A key of `OUTPUT_FORMATS`. A single-page format gives a zip, with the page images.
    """
    store = collection.get_item_store(PAGE_STORE)

    def build_page(item: Item) -> OcrPage:
        try:
            result = get_ocr_result(collection, item, reference)
        except InvalidInputError:
            result = OcrResult(item.size, ())
        corrected = build_corrected_result(result, collection.get_annotation_store(LINE_LAYER).read(item.id))
        return OcrPage(item.name, corrected, store.get_source_path(item), item.page)

    output_format, items = OUTPUT_FORMATS[format_name], store.list_items()
    if output_format.is_single_page:
        return write_page_archive(map(build_page, items), assign_export_stems(items))
    return output_format.write(map(build_page, items))
