"""Building operations on labels, and the snapshot of an item's labels that results from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from paarvai.core.regions import ERASER_LABEL
from paarvai.core.shapes import Shape
from paarvai.workspace.replay import LatestAction, ShapeState
from paarvai.workspace.schemas import LogEntry, Operation
from paarvai.workspace.users import get_current_user

DONE_MARK = "done"
BLOCKS_MARK = "blocks"  # a page's blocks in reading order, which decide what is exported
ERASURE_CHECK_LONG_SIDE = 1024


def put_shape(shape: Shape, origin: str = "drawn", model: str = "") -> Operation:
    """Return an operation that adds `shape`, or replaces the one with its id at the same z-index."""
    return Operation("put", shape.id, shape.pack(), origin, model)


def delete_shape(shape_id: str, origin: str = "drawn") -> Operation:
    return Operation("delete", shape_id, origin=origin)


def set_mark(name: str, value: Any, origin: str = "drawn", model: str = "") -> Operation:
    """Return an operation that sets a fact about the whole item, such as "done", to the JSON `value`."""
    return Operation("mark", name, value, origin, model)


def classify_state(marks: Mapping[str, Any], visible_shape_count: int) -> str:
    """Return an item's state: "done", "partly" or "untouched"."""
    return "done" if marks.get(DONE_MARK) else "partly" if visible_shape_count else "untouched"


@dataclass(frozen=True)
class Labels:
    """An item's labels at one revision.

    Attributes:
        revision: The number of entries in its log.
        assisted: Whether a model's suggestion was accepted into them.
        shape_states: By shape id, in no particular order.
        latest_actions: By verb ("undo" or "redo") and then author.
        find_image_size: Returns the item's width and height, or None if its record is missing.
    """

    revision: int
    marks: dict[str, Any]
    assisted: bool
    shape_states: dict[str, ShapeState]
    latest_actions: dict[str, dict[str, LatestAction]]
    find_image_size: Callable[[], tuple[int, int] | None]

    @cached_property
    def entries(self) -> dict[str, LogEntry]:
        """By shape id, in painting order: the put that gave each shape its current value."""
        states = sorted(self.shape_states.values(), key=lambda state: state.z_index)
        return {state.entry.target: state.entry for state in states}

    @cached_property
    def creators(self) -> dict[str, str]:
        """By shape id: the name of the user who added it."""
        return {shape_id: state.creator for shape_id, state in self.shape_states.items()}

    @cached_property
    def shapes(self) -> list[Shape]:
        """In painting order."""
        return [Shape.unpack(entry.value) for entry in self.entries.values()]

    @property
    def own_shapes(self) -> list[Shape]:
        """The current user's shapes and the imported ones, in painting order."""
        username, pairs = get_current_user().name, zip(self.shapes, self.entries.values(), strict=True)
        return [shape for shape, entry in pairs if entry.author == username or entry.origin == "imported"]

    @property
    def done(self) -> bool:
        return bool(self.marks.get(DONE_MARK))

    @property
    def state(self) -> str:
        return classify_state(self.marks, self.visible_shape_count)

    @cached_property
    def visible_shape_count(self) -> int:
        """The number of shapes other than eraser strokes, or 0 if those strokes cover them all."""
        is_painted = [entry.value["label"] != ERASER_LABEL for entry in self.entries.values()]
        if not any(is_painted) or is_painted[-1] or not (size := self.find_image_size()):
            return sum(is_painted)
        from paarvai.imaging.raster import rasterize_shapes
        from paarvai.imaging.resize import fit_size

        values = {shape.label: int(shape.label != ERASER_LABEL) for shape in self.shapes}
        mask = rasterize_shapes(self.shapes, values, size, fit_size(size, ERASURE_CHECK_LONG_SIDE))
        return sum(is_painted) if mask.any() else 0

    def get_latest_action(self, verb: str, author: str) -> LatestAction | None:
        """Return the action that an "undo" or a "redo" by `author` applies to next."""
        return self.latest_actions[verb].get(author)
