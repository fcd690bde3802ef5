"""The regions that a model suggests for the image being labelled, refined by that image's labels."""

import hashlib
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from paarvai import textfind
from paarvai.core.regions import MASK_VALUES, UNKNOWN
from paarvai.core.shapes import Shape
from paarvai.imaging.decode import decode
from paarvai.imaging.raster import compute_covered_fraction, rasterize_shapes
from paarvai.imaging.resize import get_size
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.text.categories import list_class_names
from paarvai.tasks.text.labels import ANNOTATION_STORE, ITEM_STORE
from paarvai.tasks.text.region_cache import RegionCache
from paarvai.textfind.region_classifier import RegionClassifier, get_classifier
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

MAX_SESSION_COUNT = 40  # of about 9 MB each: enough for a class, with some images prefetched
MAX_RESOLVED_FRACTION = 0.5  # a region that labels cover beyond this is not suggested
READING_SECONDS = 0.25  # of one request; the canvas asks again for the remaining transcriptions
MAX_READING_LONG_SIDE = 4096

_reading_lock = threading.Lock()  # one request reads at a time, so that others' predictions do not wait

type _ImageLoader = Callable[
    [], tuple[np.ndarray, np.ndarray]
]  # the pixels, and their scale (x, y) to the item


@dataclass(frozen=True)
class Preannotation:
    """A model's proposal for one image.

    Attributes:
        detection: The prediction, after refinement by the current user's and imported labels.
        suggestions: Its regions that no label resolves yet, in pixels of the full-size image.
        revision: The revision of the labels that it follows.
        is_refined: Whether those labels changed the predicted mask.
        unread_count: The number of suggestions whose transcription a later call will add.
    """

    detection: textfind.Detection
    suggestions: list[Shape]
    revision: int
    is_refined: bool
    unread_count: int = 0


class _IncrementalRasterizer:
    """Rasterizes one image's shapes. If shapes were only appended, it paints just the new ones."""

    def __init__(self) -> None:
        self._previous: tuple[list[Shape], np.ndarray] | None = None

    def rasterize(self, shapes: list[Shape], item: Item, size: tuple[int, int]) -> np.ndarray:
        painted_shapes, mask = self._previous or ([], np.zeros(size[::-1], np.uint8))
        new_shapes = shapes[len(painted_shapes) :]
        if shapes[: len(painted_shapes)] != painted_shapes or any(shape.beneath for shape in new_shapes):
            mask = rasterize_shapes(shapes, MASK_VALUES, item.size, size)
        else:
            shifted_values = {name: value + 1 for name, value in MASK_VALUES.items()}  # 0 is "not painted"
            update = rasterize_shapes(new_shapes, shifted_values, item.size, size)
            mask = np.where(update, update - 1, mask)
        self._previous = shapes, mask
        return mask


@dataclass
class _Session:
    """The cached state for one model and image. It holds no user's labels, so all users share it."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    refiner: textfind.ScribbleRefiner | None = None
    categories: RegionCache = field(default_factory=RegionCache)
    user_rasterizer: _IncrementalRasterizer = field(default_factory=_IncrementalRasterizer)
    resolved_rasterizer: _IncrementalRasterizer = field(default_factory=_IncrementalRasterizer)


def preannotate_item(
    collection: Collection, item: Item, reference: ModelReference, transcribe: bool = False
) -> Preannotation:
    """Return the proposal of the model `reference` for `item`. Nothing is fitted or stored.

    With `transcribe`, each call reads suggestions for `READING_SECONDS`, until `unread_count` is 0.
    """
    model, file = reference.load(), collection.get_item_store(ITEM_STORE).get_source_path(item)
    session = _get_session(reference, file, item.page)
    with session.lock:
        if session.refiner is None:
            session.refiner = textfind.ScribbleRefiner(model, decode(file, item.page, model.max_input_side))
    unrefined = session.refiner.update(np.zeros((1, 1), np.uint8))
    size = get_size(unrefined.probability)
    labels = collection.get_annotation_store(ANNOTATION_STORE).read(item.id)
    detection = session.refiner.update(session.user_rasterizer.rasterize(labels.own_shapes, item, size))
    regions = []
    if not labels.done:
        # A text scribble only hints at a region, so it resolves none.
        resolving = [shape for shape in labels.shapes if (shape.kind, shape.label) != ("stroke", "text")]
        is_resolved = session.resolved_rasterizer.rasterize(resolving, item, size) != UNKNOWN
        regions = _list_unresolved_regions(detection, is_resolved, item)

    @cache
    def load_image() -> tuple[np.ndarray, np.ndarray]:
        image = decode(file, item.page, MAX_READING_LONG_SIDE)
        return image, np.divide(get_size(image), item.size)

    class_names = list_class_names(collection)
    if class_names and (classifier := get_classifier(model)):
        _classify_regions(classifier, regions, load_image, session.categories)
    texts = _get_transcriptions(file, item.page) if transcribe else RegionCache()
    unread_count = _transcribe_regions(regions, load_image, texts) if transcribe else 0
    suggestions = []
    for region in regions:
        category = session.categories.get(region.corners) or ""
        suggestions.append(
            Shape(
                "polygon",
                "text",
                region.polygon,
                text=texts.get(region.corners) or "",
                id=hashlib.sha256(repr(region.polygon).encode()).hexdigest()[:16],
                beneath=True,
                category=category if category in class_names else "",
            )
        )
    is_refined = not np.array_equal(detection.mask(), unrefined.mask())
    return Preannotation(detection, suggestions, labels.revision, is_refined, unread_count)


@lru_cache(maxsize=MAX_SESSION_COUNT)
def _get_session(reference: ModelReference, file: Path, page: int) -> _Session:
    return _Session()


@lru_cache(maxsize=MAX_SESSION_COUNT)
def _get_transcriptions(file: Path, page: int) -> RegionCache:
    return RegionCache()


def _list_unresolved_regions(
    detection: textfind.Detection, is_resolved: np.ndarray, item: Item
) -> list[textfind.Region]:
    """Return the detected instances that lie mostly outside the boolean mask `is_resolved`."""
    scale = np.divide(get_size(is_resolved), item.size)
    return [
        region
        for region in detection.regions(item.size)
        if compute_covered_fraction(np.array(region.polygon) * scale, is_resolved) <= MAX_RESOLVED_FRACTION
    ]


def _classify_regions(
    classifier: RegionClassifier,
    regions: Sequence[textfind.Region],
    load_image: _ImageLoader,
    categories: RegionCache,
) -> None:
    """Add the `regions` that `categories` lacks to it."""
    if new_regions := [region for region in regions if categories.get(region.corners) is None]:
        image, scale = load_image()
        predicted = classifier.predict(image, [np.multiply(region.polygon, scale) for region in new_regions])
        for region, category in zip(new_regions, predicted, strict=True):
            categories.put(region.corners, category)


def _transcribe_regions(
    regions: Sequence[textfind.Region], load_image: _ImageLoader, texts: RegionCache
) -> int:
    """Add `regions` that `texts` lacks to it for `READING_SECONDS`, and return how many remain."""
    unread = [region for region in reversed(regions) if texts.get(region.corners) is None]
    if unread and _reading_lock.acquire(blocking=False):
        try:
            from paarvai.tasks.text.transcription import transcribe_region  # imports the Tamil engine

            image, scale = load_image()
            deadline = time.monotonic() + READING_SECONDS
            while unread and time.monotonic() < deadline:
                corners = unread.pop().corners
                texts.put(corners, transcribe_region(image, np.multiply(corners, scale)).text)
        finally:
            _reading_lock.release()
    return len(unread)
