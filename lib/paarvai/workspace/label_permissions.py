"""Which operations the current user may apply to an item's labels."""

from collections.abc import Sequence

from paarvai.core.errors import PermissionDeniedError
from paarvai.core.regions import MASK_VALUES
from paarvai.core.shapes import Shape
from paarvai.workspace.access import Access
from paarvai.workspace.operations import BLOCKS_MARK, DONE_MARK
from paarvai.workspace.replay import LabelReplay, ShapeState
from paarvai.workspace.schemas import Operation
from paarvai.workspace.users import HOST, get_current_user


def can_modify_shape(access: Access, shape: ShapeState | None) -> bool:
    """Return whether `shape` is new, or the current user created it or owns the collection."""
    return not shape or shape.creator == get_current_user().name or access.is_owned


def filter_permitted(access: Access, operations: Sequence[Operation], replay: LabelReplay) -> list[Operation]:
    """Return `operations` without an imported "done" mark on an item that another user is labelling.

    Raises:
        PermissionDeniedError: If a new operation puts or deletes a shape that the user may not modify,
            paints over one, or rearranges the blocks of a page on which another user has worked.
    """
    for operation in operations:
        if (
            (operation.verb, operation.target) == ("mark", BLOCKS_MARK)
            and not access.is_owned
            and operation.id not in replay.entry_ids
            and _has_other_users_work(replay)
        ):
            raise PermissionDeniedError(
                "Someone else has corrected this page, so only the host changes its blocks."
            )
        if operation.verb in ("put", "delete") and operation.id not in replay.entry_ids:
            shape = replay.shapes.get(operation.target)
            if shape and not can_modify_shape(access, shape):
                raise _build_ownership_error("That label is", shape)
            if operation.verb == "put" and (covered := _find_covered_shape(access, operation, replay)):
                raise _build_ownership_error("That would cover a label", covered)
    return [
        operation
        for operation in operations
        if not (_is_imported_done_mark(operation) and _has_other_users_work(replay))
    ]


def _find_covered_shape(access: Access, put: Operation, replay: LabelReplay) -> ShapeState | None:
    """Return another user's region that `put` would erase or repaint, if the current user may not."""
    if access.is_owned or put.value["label"] not in MASK_VALUES:
        return None
    previous = replay.shapes.get(put.target)
    if previous and {**previous.entry.value, "text": put.value["text"]} == put.value:  # only transcribed
        return None
    username = get_current_user().name
    if not (protected_ids := {key for key, state in replay.shapes.items() if state.creator != username}):
        return None
    from paarvai.workspace.painting import find_overpainted_shape  # imports shapely

    states = sorted(replay.shapes.values(), key=lambda state: state.z_index)
    existing = [Shape.unpack(state.entry.value) for state in states if state is not previous]
    covered = find_overpainted_shape(Shape.unpack(put.value), existing, protected_ids)
    return replay.shapes[covered.id] if covered else None


def _build_ownership_error(subject: str, shape: ShapeState) -> PermissionDeniedError:
    creator = "the host" if shape.creator == HOST.name else shape.creator
    return PermissionDeniedError(
        f"{subject} by {creator}. In a shared collection, only the host changes or deletes someone else's "
        "labels."
    )


def _is_imported_done_mark(operation: Operation) -> bool:
    is_done_mark = (operation.verb, operation.target) == ("mark", DONE_MARK) and bool(operation.value)
    return is_done_mark and operation.origin == "imported"


def _has_other_users_work(replay: LabelReplay) -> bool:
    username, entries = get_current_user().name, (shape.entry for shape in replay.shapes.values())
    return any(entry.origin != "imported" and entry.author != username for entry in entries)
