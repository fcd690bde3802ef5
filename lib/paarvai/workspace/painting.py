"""Whether a new region shape paints over an existing one. Later shapes cover earlier ones in every mask."""

from collections.abc import Sequence

from paarvai.core.geometry import build_geometry
from paarvai.core.regions import ERASER_LABEL, MASK_VALUES
from paarvai.core.shapes import Shape

MAX_OVERLAP_FRACTION = 0.05  # of the covered shape, so that neighbors of two classes may touch


def find_overpainted_shape(shape: Shape, existing: Sequence[Shape], protected_ids: set[str]) -> Shape | None:
    """Return a protected shape whose visible part `shape` would erase, or repaint with another class.

    Args:
        existing: The item's shapes, in painting order.
        protected_ids: The ids of those that must stay as they are.
    """
    if shape.label not in MASK_VALUES or (shape.beneath and shape.kind != "stroke"):
        return None
    tolerance = 0 if shape.label == ERASER_LABEL else MAX_OVERLAP_FRACTION
    remaining = build_geometry(shape)
    left, top, right, bottom = shape.get_bounds()
    # A shape that lies beneath paints only what all the others leave.
    for other in [*(s for s in reversed(existing) if not s.beneath), *(s for s in existing if s.beneath)]:
        other_left, other_top, other_right, other_bottom = other.get_bounds()
        if other_left >= right or other_right <= left or other_top >= bottom or other_bottom <= top:
            continue
        if other.label == ERASER_LABEL and any(s.beneath for s in existing):
            continue  # a later shape that lies beneath may have filled what it erased
        geometry = build_geometry(other)
        is_protected = other.id in protected_ids and other.label not in (shape.label, ERASER_LABEL)
        if is_protected and remaining.intersection(geometry).area > tolerance * geometry.area:
            return other
        remaining = remaining.difference(geometry)
    return None
