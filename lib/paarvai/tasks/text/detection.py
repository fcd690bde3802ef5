"""The `find` command: text regions of image files, written as masks and JSON."""

import dataclasses
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress
from paarvai.core.regions import PLAIN_CLASS
from paarvai.imaging.decode import decode
from paarvai.imaging.encode import png
from paarvai.imaging.resize import get_size
from paarvai.tasks.io.input_files import InputPage, assign_output_stems, find_files, list_pages
from paarvai.tasks.io.output_directory import OutputDirectory
from paarvai.tasks.jobs.parallel import run_batch
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import BatchErrors, TaskResult, format_count
from paarvai.tasks.text.labels import ENGINE
from paarvai.textfind import Detection, Region
from paarvai.textfind.region_classifier import ClassifiedDetection, get_classifier
from paarvai.workspace.collection import Collection

MIN_PAGES_PER_PROCESS = 4
MAX_READING_LONG_SIDE = 8192


def find_text(
    collection: Collection,
    paths: Sequence[Path],
    out: Path,
    method: str,
    progress: Progress = ignore_progress,
    *,
    model: ModelReference | None = None,
    threshold: float | None = None,
    transcribe: bool = False,
    force: bool = False,
) -> TaskResult:
    """Write `<stem>.mask.png` and `<stem>.json` into the directory `out` for each image in `paths`.

    The pages of a multi-page file get the stems `<stem>-page-N`.

    Args:
        model: The model to use instead of the collection's active one for `method`.
        threshold: The probability threshold to use instead of the model's.
        transcribe: Whether to read each region's text.
        force: Whether to replace files that Paarvai did not write.
    """
    reference, errors = model or ModelReference.from_active(collection, ENGINE, method), BatchErrors()
    files = find_files(paths)
    pages: dict[Path, InputPage] = {}  # by the path from which the output stem derives
    for file in files:
        with errors.catch(file):
            file_pages = list_pages(file)
            for page in file_pages:
                page_path = file / f"{file.stem}-page-{page.index + 1}{file.suffix}"
                pages[file if len(file_pages) == 1 else page_path] = page
    if not pages and not errors:
        raise InvalidInputError(f"There are no pictures or PDFs in {', '.join(map(str, paths))}.")

    output, written_count = OutputDirectory(collection.workspace, out, force, files), 0
    results = run_batch(
        partial(_build_output_files, reference, threshold, transcribe),
        list(pages.values()),
        progress,
        "Finding text",
        min_inputs_per_process=MIN_PAGES_PER_PROCESS,
        allow_cluster=True,
    )
    for (page, result), stem in zip(results, assign_output_stems(list(pages)).values(), strict=True):
        if isinstance(result, InvalidInputError):
            errors.add(page.file, result)
            continue
        with errors.catch(page.file):
            output.write_all({f"{stem}{suffix}": content for suffix, content in result.items()})
            written_count += 1
    message = f"Found text in {format_count(written_count, 'picture')} with {reference.title}."
    return TaskResult(" ".join([message, *get_model_notes(reference)]), errors)


def get_model_notes(reference: ModelReference) -> list[str]:
    """Return a sentence for the user if the model is a version that only approximates its old results."""
    if reference.version_id and reference.load().requires_retraining:
        return [
            f"{reference.title} was trained by release 0.1.0, so its results are approximate. "
            "Run `paarvai train text --method auto` in this collection to train the new detector."
        ]
    return []


def detect_in_file(
    reference: ModelReference, file: Path | bytes, page_index: int = 0, threshold: float | None = None
) -> Detection:
    """Run the model on one page of `file`, at `threshold` if given."""
    model = reference.load()
    detection = model.find(image := decode(file, page_index, model.max_input_side))
    if not threshold or threshold == detection.threshold:
        return detection
    detection, classifier = dataclasses.replace(detection, threshold=threshold), get_classifier(model)
    return classifier.classify_detection(detection, image) if classifier else detection


def _build_output_files(
    reference: ModelReference, threshold: float | None, transcribe: bool, page: InputPage
) -> dict[str, bytes]:
    """Return the content of each output file of `page`, by suffix."""
    detection = detect_in_file(reference, page.file, page.index, threshold)
    regions = [
        _serialize_region(region, isinstance(detection, ClassifiedDetection))
        for region in detection.regions(page.size)
    ]
    if transcribe and regions:
        _add_transcriptions(regions, page)
    record = {
        "image": page.name,
        "page": page.index + 1,
        "width": page.size[0],
        "height": page.size[1],
        "method": reference.method,
        "model": reference.title,
        "threshold": detection.threshold,
        "regions": regions,
    }
    mask = detection.mask(page.size).view(np.uint8) * np.uint8(255)
    return {".mask.png": png(mask), ".json": json.dumps(record).encode()}


def _serialize_region(region: Region, has_classes: bool) -> dict[str, Any]:
    record = {"points": region.corners, "polygon": region.polygon, "confidence": round(region.confidence, 4)}
    return record | {"class": region.category or PLAIN_CLASS} if has_classes else record


def _add_transcriptions(regions: Sequence[dict[str, Any]], page: InputPage) -> None:
    from paarvai.tasks.text.transcription import transcribe_region  # imports the Tamil engine

    image = decode(page.file, page.index, MAX_READING_LONG_SIDE)
    scale = np.divide(get_size(image), page.size)
    for region in regions:
        text, confidence = transcribe_region(image, region["points"] * scale)
        region |= {"text": text, "text_confidence": round(confidence, 4)}
