"""The students' majority answer to each sample, which can replace the collection's labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from paarvai.core.errors import InvalidInputError
from paarvai.core.shapes import Shape, generate_id
from paarvai.tasks.exercises.samples import LAYER_NAMES, Answers, Sample
from paarvai.textfind.box_matching import match_boxes
from paarvai.workspace.exercise_store import Exercise
from paarvai.workspace.operations import DONE_MARK, delete_shape, put_shape, set_mark
from paarvai.workspace.schemas import Operation

MIN_LABELER_COUNT = 2


def build_consensus(kind: str, samples: Sequence[Sample], students: Sequence[Answers]) -> Answers:
    """Return the consensus on each sample that `MIN_LABELER_COUNT` students answered, unless it is a tie."""
    consensus: Answers = {}
    for sample in samples:
        answers = [student[sample.key] for student in students if sample.key in student]
        if len(answers) < MIN_LABELER_COUNT:
            continue
        if kind == "images":
            consensus[sample.key] = vote_on_boxes([a for a in answers if not isinstance(a, str)])
        elif text := select_medoid_text(list(map(str, answers)), use_edit_distance=kind == "lines"):
            consensus[sample.key] = text
    return consensus


def select_medoid_text(texts: Sequence[str], use_edit_distance: bool) -> str:
    """Return the one text with the least total distance to all, or "" for a tie.

    Without `use_edit_distance`, different texts are at distance 1, so this is a plurality vote.
    """
    costs = {
        text: sum(
            Levenshtein.distance(text, other) if use_edit_distance else text != other for other in texts
        )
        for text in set(texts)
    }
    best = [text for text, cost in costs.items() if cost == min(costs.values())]
    return best[0] if len(best) == 1 else ""


def vote_on_boxes(answers: Sequence[Sequence[Shape]]) -> list[Shape]:
    """Return one shape for each text region that more than half of `answers` have.

    Each student's shapes are matched one to one, at an IoU above 0.5, to the medoids of the clusters so far.
    """
    clusters: list[list[Shape]] = []
    for answer in answers:
        shapes = _list_text_regions(answer)
        matches = _match_shapes(shapes, list(map(_select_medoid_shape, clusters)))
        for index, shape in enumerate(shapes):
            if index in matches:
                clusters[matches[index]].append(shape)
            else:
                clusters.append([shape])
    return [_select_medoid_shape(cluster) for cluster in clusters if 2 * len(cluster) > len(answers)]


def adopt_consensus(exercise: Exercise, samples: Sequence[Sample], consensus: Answers) -> None:
    """Make `consensus` the collection's labels, as one bulk action that `undo_adoption` reverts.

    On an image, it replaces all but the don't-care shapes. A region keeps the text and class of the
    label that it matches. A glyph or line that was deleted meanwhile stays deleted.
    """
    exercise.collection.require_ownership()
    if not exercise.has_ended:
        raise InvalidInputError(f"End “{exercise.title}” before using its consensus.")
    store = exercise.collection.get_annotation_store(LAYER_NAMES[exercise.kind])
    operations: dict[str, list[Operation]] = defaultdict(list)
    with store.lock():
        for sample in (sample for sample in samples if sample.key in consensus):
            answer, existing = consensus[sample.key], store.read(sample.item.id).shapes
            if isinstance(answer, str):
                shapes = [shape for shape in existing if sample.shape and shape.id == sample.shape.id]
                operations[sample.item.id] += [put_shape(replace(shape, text=answer)) for shape in shapes]
            else:
                operations[sample.item.id] = _build_replacement(existing, answer)
        store.apply_bulk(operations, action=f"{exercise.id}-{generate_id()}")


def find_adoption(exercise: Exercise) -> str | None:
    """Return the action id of the latest `adopt_consensus` that is not undone."""
    actions = exercise.collection.get_annotation_store(LAYER_NAMES[exercise.kind]).list_bulk_actions()
    return next((action.id for action in actions if action.id.startswith(exercise.id)), None)


def undo_adoption(exercise: Exercise) -> None:
    if action_id := find_adoption(exercise):
        exercise.collection.get_annotation_store(LAYER_NAMES[exercise.kind]).undo_action(action_id)


def _build_replacement(existing: Sequence[Shape], shapes: Sequence[Shape]) -> list[Operation]:
    previous = _list_text_regions(existing)
    matches = _match_shapes(shapes, previous)
    sources = [previous[matches[index]] if index in matches else shape for index, shape in enumerate(shapes)]
    return [
        *(delete_shape(shape.id) for shape in existing if shape.label != "dont-care"),
        *(
            put_shape(replace(shape, id=generate_id(), text=source.text, category=source.category))
            for shape, source in zip(shapes, sources, strict=True)
        ),
        set_mark(DONE_MARK, True),
    ]


def _list_text_regions(shapes: Sequence[Shape]) -> list[Shape]:
    return [shape for shape in shapes if shape.label == "text" and shape.kind != "stroke"]


def _match_shapes(first: Sequence[Shape], second: Sequence[Shape]) -> dict[int, int]:
    """Return the index in `second` by the index in `first`, for the shapes that match."""
    return dict(match_boxes([s.get_outline() for s in first], [s.get_outline() for s in second]).matches)


def _select_medoid_shape(shapes: Sequence[Shape]) -> Shape:
    """Return the shape whose bounding box has the least L1 distance to the others'."""
    bounds = np.array([shape.get_bounds() for shape in shapes])
    return shapes[int(np.abs(bounds[:, None] - bounds).sum(axis=(1, 2)).argmin())]
