"""Replacing the labels that an earlier import stored on an item, for every kind of label."""

import hashlib
from collections.abc import Callable, Iterable, Sequence

from paarvai.core.shapes import Shape
from paarvai.workspace.annotation_store import AnnotationStore
from paarvai.workspace.operations import delete_shape, put_shape, set_mark

ORIGIN = "imported"
DIGEST_MARK = "imported"

# Called with the new shapes and the item's other shapes. Returns a flag for each new shape: drop it.
ConflictFinder = Callable[[Sequence[Shape], Sequence[Shape]], Iterable[bool]]


def replace_imported_shapes(
    store: AnnotationStore,
    item_id: str,
    shapes: Sequence[Shape],
    is_complete: bool = True,
    find_conflicts: ConflictFinder | None = None,
) -> list[Shape]:
    """Replace an item's unedited imported shapes with `shapes`, as one action of the current user.

    Importing the same shapes again changes nothing, even concurrently, so later corrections survive.

    Args:
        store: The annotation store that holds the item's labels.
        item_id: The item.
        shapes: The new shapes. Where two overlap, the later wins, also if they lie `beneath`.
        is_complete: Whether `shapes` label the whole item. It is marked done only then, and only if no
            shape was dropped. The store never lets an import finish an item that another user is labelling.
        find_conflicts: Selects the shapes to drop in favor of shapes that were not imported.

    Returns:
        The shapes that were not dropped.
    """
    digest = compute_shape_digest(shapes) + ("" if is_complete else "-incomplete")
    with store.lock():
        labels = store.read(item_id)
        previous_ids = {key for key, entry in labels.entries.items() if entry.origin == ORIGIN}
        manual = {shape.id: shape for shape in labels.shapes if shape.id not in previous_ids}
        retained = list(shapes)
        if find_conflicts and shapes and manual:
            conflicts = find_conflicts(shapes, list(manual.values()))
            retained = [
                shape for shape, has_conflict in zip(shapes, conflicts, strict=True) if not has_conflict
            ]
        retained = [shape for shape in retained if shape.id not in manual]
        if labels.marks.get(DIGEST_MARK) == digest:
            return retained
        # Among shapes that lie beneath, the first one stored wins.
        ordered = [shape for shape in reversed(retained) if shape.beneath]
        ordered += [shape for shape in retained if not shape.beneath]
        operations = [
            *(delete_shape(shape_id, ORIGIN) for shape_id in sorted(previous_ids)),
            *(put_shape(shape, ORIGIN) for shape in ordered),
            set_mark(DIGEST_MARK, digest, ORIGIN),
        ]
        is_done = is_complete and len(retained) == len(shapes)
        if is_done or previous_ids:  # an earlier import's mark does not outlast its shapes
            operations.append(set_mark("done", is_done, ORIGIN))
        store.apply(item_id, operations)
    return retained


def compute_shape_digest(shapes: Sequence[Shape]) -> str:
    """Hash each shape's class, points and transcription. The result is stored, so it must not change."""
    serialized = repr([(shape.category or shape.label, shape.points, shape.text) for shape in shapes])
    return hashlib.sha256(serialized.encode()).hexdigest()[:16]
