"""What an exercise asks about, and the answers that a copy of its labels holds."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from paarvai.core.errors import InvalidInputError
from paarvai.core.names import normalize_name
from paarvai.core.shapes import Shape
from paarvai.imaging.encode import png
from paarvai.imaging.resize import fit_size, get_size, resize_image
from paarvai.tamil.scoring import normalize_for_scoring
from paarvai.tamil.script import validate_label
from paarvai.tasks.ocr.glyph_labels import GLYPH, GLYPH_LAYER, list_glyph_items
from paarvai.tasks.ocr.glyphs.crops import load_page_image
from paarvai.tasks.ocr.line_geometry import crop_line_image
from paarvai.tasks.ocr.line_labels import LINE_LAYER, get_confirmed_lines, validate_line_shape
from paarvai.tasks.ocr.models import PAGE_STORE
from paarvai.tasks.text.labels import ANNOTATION_STORE, ITEM_STORE
from paarvai.workspace.annotation_store import AnnotationStore
from paarvai.workspace.collection import Collection
from paarvai.workspace.exercise_store import Exercise, add_exercise
from paarvai.workspace.item_store import Item
from paarvai.workspace.operations import Labels, delete_shape, put_shape
from paarvai.workspace.schemas import ExerciseKind

LAYER_NAMES = {"images": ANNOTATION_STORE, "glyphs": GLYPH_LAYER, "lines": LINE_LAYER}
MAX_SAMPLE_COUNT, MAX_TITLE_LENGTH = 200, 80
MAX_CROP_SIDE = 1600

type Answer = Sequence[Shape] | str  # an image's shapes, or the text of a glyph or line
type Answers = dict[str, Answer]  # by sample key, without the unanswered samples


@dataclass(frozen=True)
class Sample:
    """A whole image, or the glyph or line `shape` on it."""

    store_name: str
    item: Item
    shape: Shape | None = None

    @property
    def key(self) -> str:
        """An id that reveals nothing about the sample."""
        return hashlib.sha256(f"{self.item.id} {self.shape and self.shape.id}".encode()).hexdigest()[:16]


def list_candidates(collection: Collection, kind: ExerciseKind) -> list[Sample]:
    """Return what an exercise of `kind` can use: every photo, named glyph or confirmed line."""
    if kind == "images":
        return [Sample(ITEM_STORE, item) for item in collection.get_item_store(ITEM_STORE).list_items()]
    if kind == "lines":
        pages = collection.get_item_store(PAGE_STORE).list_items()
        return [
            Sample(PAGE_STORE, page, line) for page in pages for line in get_confirmed_lines(collection, page)
        ]
    store = collection.get_annotation_store(GLYPH_LAYER)
    return [
        Sample(store_name, item, shape)
        for store_name, item in list_glyph_items(collection)
        for shape in store.read(item.id).shapes
        if shape.label == GLYPH and shape.text
    ]


def create_exercise(
    collection: Collection,
    kind: ExerciseKind,
    title: str,
    candidates: Sequence[Sample],
    sample_count: int,
    instructions: str = "",
) -> Exercise:
    """Start an exercise on `sample_count` of `candidates`, drawn at random.

    The reference is a snapshot of their labels. A photo that is not done has none, and so is not scored.
    """
    if not 0 < len(title := normalize_name(title)) <= MAX_TITLE_LENGTH:
        raise InvalidInputError(f"A title needs 1 to {MAX_TITLE_LENGTH} characters, not {len(title)}.")
    if not 0 < sample_count <= (max_count := min(len(candidates), MAX_SAMPLE_COUNT)):
        raise InvalidInputError(f"This exercise can have 1 to {max_count} {kind}, not {sample_count}.")
    samples, store = (
        random.sample(candidates, sample_count),
        collection.get_annotation_store(ANNOTATION_STORE),
    )
    reference: dict[str, list[Shape]] = defaultdict(list)
    for sample in samples:
        if sample.shape:
            reference[sample.item.id].append(sample.shape)
        elif (labels := store.read(sample.item.id)).done:
            reference[sample.item.id] = labels.shapes
    store_names = {sample.item.id: sample.store_name for sample in samples}
    return add_exercise(collection, title, instructions.strip(), kind, store_names, reference)


def list_samples(exercise: Exercise) -> list[Sample]:
    """Return the samples by key, so that their order says nothing about their classes."""
    samples = [
        Sample(store_name, item, shape)
        for store_name, item in exercise.list_items()
        for shape in ([None] if exercise.kind == "images" else exercise.list_outlines(item))
    ]
    return sorted(samples, key=lambda sample: sample.key)


def read_answers(copy: AnnotationStore, samples: Sequence[Sample]) -> Answers:
    """Return a student's answers. An image counts as answered once it is done or has a shape."""
    return _collect_answers({item_id: copy.read(item_id) for item_id in _index_items(samples)}, samples)


def read_reference_answers(exercise: Exercise, samples: Sequence[Sample]) -> Answers:
    """Return the correct answers. Raise PermissionDeniedError while they are hidden from the user."""
    labels = {item_id: exercise.read_reference(item) for item_id, item in _index_items(samples).items()}
    return _collect_answers(labels, samples)


def save_text_answer(exercise: Exercise, sample: Sample, text: str) -> None:
    """Save the current user's reading of a glyph or line. An empty `text` withdraws it."""
    if sample.shape is None:
        raise InvalidInputError(f"“{exercise.title}” asks for regions, not text.")
    shape = replace(sample.shape, text=normalize_for_scoring(text))
    if exercise.kind == "lines":
        validate_line_shape(shape)
    elif shape.text:
        shape = replace(shape, text=validate_label(shape.text))
    with exercise.edit_own_copy() as copy:
        copy.apply(sample.item.id, [put_shape(shape) if shape.text else delete_shape(shape.id)])


def render_crop(exercise: Exercise, sample: Sample, shape: Shape) -> bytes:
    """Return the glyph or line `shape` of `sample` as a PNG. The result is cached."""

    def compute_crop() -> bytes:
        source = exercise.collection.get_item_store(sample.store_name).get_source_path(sample.item)
        crop = crop_line_image(load_page_image(source, sample.item.page), shape.get_outline())
        return png(resize_image(crop, fit_size(get_size(crop), MAX_CROP_SIDE)))

    key = "exercise-crop", sample.item.id, shape.points
    return exercise.collection.workspace.cache.get_or_compute_bytes(key, compute_crop)


def _index_items(samples: Sequence[Sample]) -> dict[str, Item]:
    return {sample.item.id: sample.item for sample in samples}


def _collect_answers(labels_by_item: dict[str, Labels], samples: Sequence[Sample]) -> Answers:
    answers: Answers = {}
    for sample in samples:
        labels = labels_by_item[sample.item.id]
        if sample.shape is None:
            if labels.state != "untouched":
                answers[sample.key] = labels.shapes
        elif entry := labels.entries.get(sample.shape.id):
            answers[sample.key] = entry.value["text"]
    return answers
