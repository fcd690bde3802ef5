"""The proofreader's routes: lines, their images, undo, and the book as a file.

The handlers import the OCR tasks on use, which keeps NumPy and the models out of the server's start.
"""

import threading
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from paarvai.core.errors import InvalidInputError, NotFoundError
from paarvai.core.shapes import Shape
from paarvai.server import urls
from paarvai.server.endpoints import IMMUTABLE_HEADERS, UNCOMPRESSED_HEADERS, endpoint, inference_endpoint
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.history import step_history
from paarvai.tasks.ocr.line_labels import CONFIRMED, LINE_LAYER, validate_line_shape
from paarvai.tasks.ocr.models import METHODS, PAGE_STORE, get_active_model, recognize_text
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

if TYPE_CHECKING:
    import numpy as np

    from paarvai.tasks.ocr.lines.merging import MergedLine

QUEUE_LENGTH = 20
UNCERTAINTY_THRESHOLD = 0.85  # a letter with a lower confidence is highlighted
MAX_LINE_IMAGE_WIDTH = 2000  # pixels
LINE_IMAGE_MARGIN = 0.04  # line heights
_decode_lock = threading.Lock()  # a page's line images are requested at once, and share one decoding


@inference_endpoint
def list_page_lines(collection: Collection, item: Item, method: str) -> dict[str, Any]:
    """Return the `LinesReply` of `ui/static/tamil-types.d.ts` for one page."""
    from paarvai.tasks.ocr.lines.blocks import is_arranged
    from paarvai.tasks.ocr.lines.corrections import apply_labels
    from paarvai.tasks.ocr.lines.inference import get_ocr_result

    result = get_ocr_result(collection, item, _get_model(collection, method))
    labels, page = collection.get_annotation_store(LINE_LAYER).read(item.id), serialize_page(collection, item)
    lines = [
        _serialize_line(line, page, {"id": str(index), "kind": block.kind, "is_excluded": block.is_excluded})
        for index, block in enumerate(apply_labels(result, labels))
        for line in block.lines
    ]
    return {"lines": lines, "is_arranged": is_arranged(labels.marks)}


@inference_endpoint
def list_uncertain_lines(collection: Collection, method: str) -> dict[str, Any]:
    """Return the `LinesReply` for the book's review queue."""
    from paarvai.tasks.ocr.lines.book import build_review_queue
    from paarvai.tasks.ocr.lines.corrections import get_page_lines

    reference = _get_model(collection, method)
    queue = build_review_queue(collection, reference, QUEUE_LENGTH)
    serialized: dict[tuple[str, str], dict[str, Any]] = {}
    block = {"id": "", "kind": "paragraph", "is_excluded": False}
    for item in {summary.item.id: summary.item for summary, _ in queue}.values():
        queued_ids = {summary.id for summary, _ in queue if summary.item.id == item.id}
        lines = get_page_lines(collection, item, reference)
        unlisted_count = sum(line.state != CONFIRMED and line.id not in queued_ids for line in lines)
        page = serialize_page(collection, item) | {"unlisted_line_count": unlisted_count}
        serialized |= {
            (item.id, line.id): _serialize_line(line, page, block) for line in lines if line.id in queued_ids
        }
    queued_lines = [
        serialized[key] | {"is_random": is_random}
        for summary, is_random in queue
        if (key := (summary.item.id, summary.id)) in serialized  # unless it was edited meanwhile
    ]
    return {"lines": queued_lines, "is_arranged": False}


@endpoint
def step_line_history(collection: Collection, verb: str) -> dict[str, Any]:
    return vars(step_history(collection, LINE_LAYER, verb))


@endpoint
def get_line_image(collection: Collection, store_name: str, item: Item, points: str = "") -> Response:
    """Return the line whose corners are `points`, "x,y,x,y,…" in page pixels, as a rectified JPEG."""
    from paarvai.imaging.encode import encode_jpeg
    from paarvai.imaging.resize import fit_image

    image = fit_image(_crop_line(collection, store_name, item, points), MAX_LINE_IMAGE_WIDTH)
    return Response(encode_jpeg(image), 200, IMMUTABLE_HEADERS, "image/jpeg")


@inference_endpoint
def recognize_line(collection: Collection, store_name: str, item: Item, method: str, points: str = "") -> str:
    return recognize_text(
        _get_model(collection, method), _crop_line(collection, store_name, item, points), "line"
    )


@endpoint
def download_book(collection: Collection, method: str, format_name: str) -> Response:
    from paarvai.tasks.ocr.lines.book import export_book
    from paarvai.tasks.ocr.lines.output_formats import OUTPUT_FORMATS

    if not (output_format := OUTPUT_FORMATS.get(format_name)):
        raise NotFoundError(f"format must be one of {', '.join(OUTPUT_FORMATS)}, got {format_name!r}")
    suffix, media_type = output_format.suffix, output_format.media_type
    if output_format.is_single_page:
        suffix, media_type = ".zip", "application/zip"
    file_name = quote(collection.name + suffix, safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{file_name}", **UNCOMPRESSED_HEADERS}
    content = export_book(collection, _get_model(collection, method), format_name)
    return StreamingResponse(content, 200, headers, media_type)


def serialize_page(collection: Collection, item: Item) -> dict[str, Any]:
    """Return the `Page` of `ui/static/tamil-types.d.ts`."""
    return {
        "id": item.id,
        "title": item.title,
        "size": item.size,
        "image_url": urls.build_item_url(collection, PAGE_STORE, item),
        "labels_url": urls.build_labels_url(collection, PAGE_STORE, LINE_LAYER, item),
        "crop_url": urls.build_api_url(f"/cut/{collection.id}/{PAGE_STORE}/{item.id}"),
    }


def _get_model(collection: Collection, method: str) -> ModelReference:
    if method not in METHODS:
        raise NotFoundError(f"method must be one of {', '.join(METHODS)}, got {method!r}")
    return get_active_model(collection, method)


def _serialize_line(merged: MergedLine, page: dict[str, Any], block: dict[str, Any]) -> dict[str, Any]:
    from paarvai.tasks.ocr.line_geometry import compute_spans

    letters, end = [], 0
    spans = compute_spans(merged.line.outline, [letter.box for letter in merged.line.letters])
    for letter, (position, _) in zip(merged.line.letters, spans.round(4).tolist(), strict=True):
        if (start := merged.text.find(letter.text, end)) >= 0:
            end, is_uncertain = start + len(letter.text), letter.confidence < UNCERTAINTY_THRESHOLD
            choices = [letter.text, *(text for text, _ in letter.alternatives)] if is_uncertain else None
            letters.append({"start": start, "end": end, "position": position, "choices": choices})
    return {
        "id": merged.id,
        "state": merged.state,
        "text": merged.text,
        "outline": merged.line.outline,
        "letters": letters,
        "block": block,
        "page": page,
    }


def _crop_line(collection: Collection, store_name: str, item: Item, points: str) -> np.ndarray:
    from paarvai.tasks.ocr.line_geometry import crop_line_image

    try:
        values = [float(value) for value in points.split(",")]
        shape = Shape("polygon", CONFIRMED, tuple(zip(values[::2], values[1::2], strict=True)))
    except ValueError as error:
        raise InvalidInputError(f"points must be pairs of numbers, got {points[:100]!r}") from error
    validate_line_shape(shape)
    with _decode_lock:
        page = _load_page_image(collection.get_item_store(store_name).get_source_path(item), item.page)
    return crop_line_image(page, shape.points, LINE_IMAGE_MARGIN)


@lru_cache(maxsize=3)
def _load_page_image(source: Path, page_index: int) -> np.ndarray:
    from paarvai.imaging.decode import decode

    return decode(source, page_index)


ROUTES = [
    Route("/lines/{collection}/history/{verb}", step_line_history, methods=["POST"]),
    Route("/lines/{collection}/{method}", list_uncertain_lines),
    Route("/lines/{collection}/{method}/{store_name}/{item}", list_page_lines),
    Route("/cut/{collection}/{store_name}/{item}", get_line_image),
    Route("/cut/{collection}/{store_name}/{item}/{method}", recognize_line),
    Route("/book/{collection}/{method}/{format_name}", download_book),
]
