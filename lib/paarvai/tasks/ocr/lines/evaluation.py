"""Evaluating OCR models: on files with transcripts, and on the confirmed lines of a book."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.progress import Progress, ignore_progress, track_progress
from paarvai.core.shapes import Shape
from paarvai.imaging.decode import decode, read_page_sizes
from paarvai.tamil.scoring import Errors, diff_letters
from paarvai.tasks.io.input_files import find_files
from paarvai.tasks.jobs.parallel import run_batch
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr import tesseract
from paarvai.tasks.ocr.input_files import TRANSCRIPT_SUFFIX, find_sidecar_files, read_label_file
from paarvai.tasks.ocr.line_geometry import crop_line_image
from paarvai.tasks.ocr.line_labels import LINE_LAYER, get_confirmed_lines
from paarvai.tasks.ocr.lines.importing import is_single_line
from paarvai.tasks.ocr.models import (
    METHODS,
    PAGE_STORE,
    TESSERACT,
    get_active_model,
    get_model_key,
    get_pretrained_model,
    recognize_text,
)
from paarvai.tasks.result import BatchErrors, TaskResult, format_count, format_names
from paarvai.workspace.cache import CacheKey
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

MAX_SCORED_LINE_COUNT = 200
MIN_FILES_PER_PROCESS = 16


@dataclass(frozen=True)
class ScoredLine:
    """A confirmed line, with the text of each compared model that has read it so far."""

    item: Item
    shape: Shape
    texts: dict[ModelReference, str]


def evaluate_files(
    collection: Collection, paths: Sequence[Path], method: str, progress: Progress = ignore_progress
) -> tuple[dict[str, Any], TaskResult]:
    """Return the error rates, as JSON, on the images under `paths` that have a `<stem>.gt.txt`.

    Each image is read as a line or as a page, as its transcript indicates.
    """
    reference, files, errors = get_active_model(collection, method), find_files(paths), BatchErrors()
    transcripts = find_sidecar_files(files, TRANSCRIPT_SUFFIX)
    # A missing file is included, so that it is reported as an error.
    inputs = [
        (file, transcripts.get(file, file)) for file in files if file in transcripts or not file.exists()
    ]
    results = run_batch(
        partial(_read_with_reference, reference), inputs, progress, "Scoring", MIN_FILES_PER_PROCESS
    )
    pairs = {str(file): pair for (file, _), pair in errors.skip_failed(results, lambda paths: str(paths[0]))}
    if not pairs:
        reason = f"No picture in {format_names(map(str, paths))} has a readable .gt.txt beside it."
        raise InsufficientLabelsError("\n".join([*errors, reason]))
    file_errors = {file: Errors.of(*pair) for file, pair in pairs.items()}
    total = sum(file_errors.values(), Errors())
    if not total.characters:
        raise InsufficientLabelsError(
            f"Every .gt.txt of the {format_count(len(pairs), 'picture')} is empty, so there is no error rate."
        )
    unspaced_pairs = (["".join(text.split()) for text in pair] for pair in pairs.values())
    scores = {
        "method": method,
        "model": reference.title,
        "images": len(pairs),
        "characters": total.characters,
        "cer": total.cer,
        "cer_without_spaces": sum((Errors.of(*pair) for pair in unspaced_pairs), Errors()).cer,
        "wer": total.wer,
        "per_image": {
            file: {"cer": counts.cer, "wer": counts.wer, "difference": format_difference(*pairs[file])}
            for file, counts in file_errors.items()
        },
    }
    message = f"Scored {format_count(len(pairs), 'picture')}."
    if len(files) > len(inputs):
        message += f" {format_count(len(files) - len(inputs), 'picture')} had no .gt.txt."
    return scores, TaskResult(message, errors)


def format_difference(expected: str, actual: str) -> str:
    """Return `expected` with each difference from `actual` written as [expected→actual]."""
    return "".join(old if old == new else f"[{old}→{new}]" for old, new in diff_letters(expected, actual))


def list_compared_models(collection: Collection) -> list[ModelReference]:
    """Return a model of each method, and Tesseract if it is installed.

    The pretrained model stands in for a trained version, which may have trained on the scored lines.
    """
    references = []
    for method in METHODS:
        active = get_active_model(collection, method)
        version = active.get_version(collection)
        references.append(get_pretrained_model(method) if version and version.learnt_from else active)
    return [*references, TESSERACT] if tesseract.find_language() else references


def list_scored_lines(collection: Collection) -> list[ScoredLine]:
    """Return the confirmed lines, or a seeded sample of `MAX_SCORED_LINE_COUNT`, in reading order."""
    labeled_ids = collection.get_annotation_store(LINE_LAYER).read_summaries().keys()
    items = [item for item in collection.get_item_store(PAGE_STORE).list_items() if item.id in labeled_ids]
    lines = [(item, shape) for item in items for shape in get_confirmed_lines(collection, item)]
    references, cache, scored = list_compared_models(collection), collection.workspace.cache, []
    for index in sorted(random.Random(0).sample(range(len(lines)), min(len(lines), MAX_SCORED_LINE_COUNT))):
        cached = {
            reference: cache.get(_build_cache_key(*lines[index], reference)) for reference in references
        }
        scored.append(
            ScoredLine(
                *lines[index], {reference: text.decode() for reference, text in cached.items() if text}
            )
        )
    return scored


def score_book(collection: Collection, progress: Progress = ignore_progress) -> TaskResult:
    """Read each of `list_scored_lines` with each of `list_compared_models`, and cache the texts."""
    lines, references, errors = list_scored_lines(collection), list_compared_models(collection), BatchErrors()
    loaded_item = None
    for line in track_progress(lines, progress, "Line"):
        with errors.catch(line.item.title):
            for reference in set(references) - set(line.texts):
                if line.item != loaded_item:
                    page, loaded_item = collection.get_item_store(PAGE_STORE).load_image(line.item), line.item
                text = recognize_text(reference, crop_line_image(page, line.shape.get_outline()), "line")
                key = _build_cache_key(line.item, line.shape, reference)
                collection.workspace.cache.put(key, f"{text}\n".encode())
    return TaskResult(f"Scored {format_count(len(lines) - len(errors), 'line')}.", errors)


def _build_cache_key(item: Item, shape: Shape, reference: ModelReference) -> CacheKey:
    return "line-text", item.id, shape.points, *get_model_key(reference)


def _read_with_reference(reference: ModelReference, paths: tuple[Path, Path]) -> tuple[str, str]:
    """Return the transcript and the recognized text of `paths`: an image file and its transcript."""
    image_path, transcript_path = paths
    sizes, transcript = read_page_sizes(image_path), read_label_file(transcript_path)
    unit = "line" if len(sizes) == 1 and is_single_line(sizes[0], transcript) else "page"
    texts = (recognize_text(reference, decode(image_path, index), unit) for index in range(len(sizes)))
    return transcript, "\n".join(texts)
