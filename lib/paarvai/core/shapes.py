"""The one record for regions, strokes, glyphs, lines and screen corners.

Coordinates are float pixels of the upright, full-size image. The origin is its top-left corner, so the
pixel in row r and column c covers x from c to c + 1 and y from r to r + 1.
"""

import re
import secrets
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NotRequired, Self, TypedDict

from paarvai.core.errors import InvalidInputError

Point = tuple[float, float]  # x, y
Box = tuple[float, float, float, float]  # left, top, right, bottom; right and bottom are exclusive

MIN_POINT_COUNTS = {"box": 2, "polygon": 3, "stroke": 1}
MAX_POINT_COUNT = 20_000
MAX_COORDINATE = 1_000_000
STORED_DECIMAL_COUNT = 2
ID_PATTERN = r"[0-9a-z][0-9a-z-]{0,63}"


def generate_id() -> str:
    """Return 16 random hex digits."""
    return secrets.token_hex(8)


def is_valid_id(text: str) -> bool:
    """Return whether `text` is safe as a file name. Ids also arrive in backups that were made elsewhere."""
    return re.fullmatch(ID_PATTERN, text) is not None


class PackedShape(TypedDict):
    """The schema of a shape in the store and in the browser."""

    kind: str
    label: str
    points: str  # "x y x y ...": JSON parses one string ten times faster than a list of numbers
    radius: float
    text: str
    id: str
    beneath: bool
    category: NotRequired[str]


@dataclass(frozen=True)
class Shape:
    """A `box` (two opposite corners), a `polygon`, or a `stroke` (a path swept by a disc of `radius`).

    Attributes:
        label: What it is in its layer: "text" or "non-text" for a region, the letter for a glyph.
        text: Its transcription.
        beneath: Whether a box or polygon paints only unpainted pixels, so that accepted and imported shapes
            never cover drawn ones.
        category: For a text region, its class among those that the collection defines, or "" for none.
    """

    kind: str
    label: str
    points: tuple[Point, ...]
    radius: float = 0.0
    text: str = ""
    id: str = field(default_factory=generate_id)
    beneath: bool = False
    category: str = ""

    def __post_init__(self) -> None:
        if self.kind not in MIN_POINT_COUNTS:
            raise InvalidInputError(f"A shape is a box, a polygon or a stroke, not {self.kind!r}.")
        max_point_count = 2 if self.kind == "box" else MAX_POINT_COUNT
        if not MIN_POINT_COUNTS[self.kind] <= len(self.points) <= max_point_count:
            raise InvalidInputError(f"A {self.kind} cannot have {len(self.points)} points.")
        for x, y in self.points:
            if not abs(x) <= MAX_COORDINATE >= abs(y):  # also true for NaN
                raise InvalidInputError(
                    f"A shape's coordinates must be numbers within {MAX_COORDINATE:,} pixels, not {x}, {y}."
                )
        if not 0 <= self.radius <= MAX_COORDINATE:
            raise InvalidInputError(f"A radius must be 0 to {MAX_COORDINATE:,} pixels, not {self.radius}.")

    @classmethod
    def from_box(
        cls, left: float, top: float, right: float, bottom: float, label: str, text: str = ""
    ) -> Self:
        return cls("box", label, ((left, top), (right, bottom)), text=text)

    def get_bounds(self) -> Box:
        """Return the bounding box, which includes a stroke's radius."""
        xs, ys = zip(*self.points, strict=True)
        return min(xs) - self.radius, min(ys) - self.radius, max(xs) + self.radius, max(ys) + self.radius

    def get_outline(self) -> tuple[Point, ...]:
        """Return a polygon's corners, a box's four corners clockwise, or a stroke's path."""
        if self.kind != "box":
            return self.points
        left, top, right, bottom = self.get_bounds()
        return (left, top), (right, top), (right, bottom), (left, bottom)

    def pack(self) -> PackedShape:
        """Return the stored form, with lengths rounded to hundredths of a pixel."""
        coordinates = (round(float(value), STORED_DECIMAL_COUNT) for point in self.points for value in point)
        packed: PackedShape = {
            "kind": self.kind,
            "label": self.label,
            "points": " ".join(f"{coordinate:.10g}" for coordinate in coordinates),
            "radius": round(float(self.radius), STORED_DECIMAL_COUNT),
            "text": self.text,
            "id": self.id,
            "beneath": self.beneath,
        }
        if self.category:
            packed["category"] = self.category
        return packed

    @classmethod
    def unpack(cls, value: Any) -> Self:
        """Invert `pack`. Raise InvalidInputError if `value` is not a valid `PackedShape`."""
        import msgspec  # only stored shapes need it, and every command imports this module

        try:
            packed = msgspec.convert(value, PackedShape)
            points = _parse_points(packed["points"])
        except ValueError as error:
            raise InvalidInputError(f"Invalid shape: {error}.") from error
        return cls(
            packed["kind"],
            packed["label"],
            points,
            packed["radius"],
            packed["text"],
            packed["id"],
            packed["beneath"],
            packed.get("category", ""),
        )


@lru_cache(maxsize=4096)  # the live refinement unpacks an image's shapes again after every stroke
def _parse_points(points: str) -> tuple[Point, ...]:
    coordinates = list(map(float, points.split()))
    return tuple(zip(coordinates[::2], coordinates[1::2], strict=True))
