"""The records that label readers return and label writers take, and the geometry that readers share."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from paarvai.core.errors import InputTooLargeError
from paarvai.core.limits import MAX_PIXEL_COUNT
from paarvai.core.regions import DONT_CARE_CLASS_PATTERN, PLAIN_CLASS
from paarvai.core.shapes import Point, Shape
from paarvai.formats.parsing import Outline, Size, normalize_text
from paarvai.imaging.quads import make_rectangle

NO_AREA: tuple[Outline] = ((),)  # the outlines of a point or a polyline

ELLIPSE_VERTEX_COUNT = 48
DONT_CARE_TEXT = "###"
UNNAMED_CLASS = "(no class)"
TEXT_FLAG = "is_text"  # the attribute with which an export says that a region's class is a kind of text

_TRANSCRIPTION_KEYS = ("transcription", "text", "utf8_string", "description")
_DONT_CARE_FLAGS = ("iscrowd", "ignore", "ignored", "difficult", "illegible")


@dataclass(frozen=True)
class AnnotatedRegion:
    """One annotated object.

    Attributes:
        outlines: Computes its polygons. It is lazy because tracing a mask is slow.
        category: Its class in the file, or None if the format has no classes.
        text: Its transcription.
        dont_care: Whether it is excluded from training and scoring.
        name: Identifies it in an error message, such as "annotation 4711".
        is_text: Whether the file itself says that `category` is a kind of text.
    """

    outlines: Callable[[], Iterable[Outline]]
    category: str | None = None
    text: str = ""
    dont_care: bool = False
    name: str = "a region"
    is_text: bool = False

    @classmethod
    def from_class(
        cls,
        outlines: Callable[[], Iterable[Outline]],
        class_name: Any,
        attributes: Mapping[str, Any],
        name: str,
    ) -> AnnotatedRegion:
        """Build a region, taking its transcription and don't-care flag from conventional `attributes`."""
        attributes = {key.casefold(): value for key, value in attributes.items()}
        texts = [text for key in _TRANSCRIPTION_KEYS if isinstance(text := attributes.get(key), str) and text]
        text = normalize_text(texts[0]) if texts else ""
        category = normalize_text(str(class_name or "")) or UNNAMED_CLASS
        if DONT_CARE_CLASS_PATTERN.fullmatch(category):
            return cls(outlines, None, dont_care=True, name=name)
        flags = {
            key
            for key in (*_DONT_CARE_FLAGS, TEXT_FLAG)
            if str(attributes.get(key)).casefold() in ("1", "true")
        }
        is_dont_care = text == DONT_CARE_TEXT or not flags.isdisjoint(_DONT_CARE_FLAGS)
        return cls(outlines, category, text, is_dont_care, name, TEXT_FLAG in flags)

    @classmethod
    def from_shape(cls, shape: Shape) -> AnnotatedRegion:
        """Build a region without a class from a "text" or "dont-care" shape."""
        return cls(lambda: [shape.get_outline()], None, shape.text, shape.label == "dont-care")


@dataclass(frozen=True)
class Annotation:
    """What one label file states about one image.

    Attributes:
        file: The label file.
        format: The format's display name.
        names: Candidate paths of the image, most likely first. One may lack its suffix.
        regions: The regions that could be parsed.
        size: The size of the image on which they were drawn, if the file states it.
        skipped: A noun for each entry that is not a region, such as "tag".
        errors: A message for each region that could not be parsed.
        may_be_unlabeled: Whether the format also lists images that nobody labelled, with no regions.
        is_normalized: Whether coordinates are fractions of the upright image's sides.
        load_image: Returns the image file's content, if the label file embeds it.
    """

    file: Path
    format: str
    names: tuple[str, ...]
    regions: Sequence[AnnotatedRegion]
    size: Size | None = None
    skipped: Sequence[str] = field(default_factory=list)
    errors: Sequence[str] = field(default_factory=list)
    may_be_unlabeled: bool = False
    is_normalized: bool = False
    load_image: Callable[[], bytes] | None = None


@dataclass(frozen=True)
class LabeledImage:
    """An image to export. `polygons` lists text, then don't-care, which wins where they overlap.

    `class_names` are the collection's classes, in its order, which formats with class indices follow.
    """

    name: str
    size: Size
    polygons: Sequence[Shape]
    class_names: Sequence[str] = ()


class ClassIndex:
    """Numbers the classes of an export from 0: `built_in_names`, the collection's, then any others met."""

    def __init__(self, *built_in_names: str) -> None:
        self.indices = {name: index for index, name in enumerate(built_in_names)}

    def add_image(self, image: LabeledImage) -> None:
        for name in filter(None, (*image.class_names, *(shape.category for shape in image.polygons))):
            self.indices.setdefault(name, len(self.indices))


def get_class_name(shape: Shape) -> str:
    """Return the class of `shape` in a format that marks don't-care with a flag."""
    return shape.category or PLAIN_CLASS


def order_image_names(label_file: Path, stated_name: str) -> tuple[str, ...]:
    """Return `Annotation.names` for a file that labels one image, whose path it gives as `stated_name`.

    Users rename both files together, after which the stated name is another image's.
    """
    name = normalize_text(stated_name).replace("\\", "/")
    return (name, label_file.stem) if Path(name).stem == label_file.stem else (label_file.stem, name)


def make_ellipse(center_x: float, center_y: float, radius_x: float, radius_y: float) -> np.ndarray:
    """Approximate an axis-aligned ellipse by a polygon of shape (ELLIPSE_VERTEX_COUNT, 2)."""
    angles = np.linspace(0, 2 * math.pi, ELLIPSE_VERTEX_COUNT, endpoint=False)
    return np.stack([center_x + radius_x * np.cos(angles), center_y + radius_y * np.sin(angles)], axis=1)


def make_rotated_box(left: float, top: float, right: float, bottom: float, degrees: float) -> np.ndarray:
    """Return the (4, 2) corners of a box that is rotated clockwise about its center."""
    return rotate_points(make_rectangle(left, top, right, bottom), degrees)


def rotate_points(points: np.ndarray, degrees: float, pivot: Point | None = None) -> np.ndarray:
    """Rotate (n, 2) `points` clockwise on the screen about `pivot`, which defaults to their mean."""
    center = points.mean(axis=0) if pivot is None else np.array(pivot)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (points - center) @ np.array([[cos, sin], [-sin, cos]]) + center


def check_mask_size(width: int, height: int) -> None:
    """Raise unless a mask of this size is non-empty and within `MAX_PIXEL_COUNT`."""
    if min(width, height) < 1:
        raise ValueError(f"a mask has the size {width} × {height}")
    if width * height > MAX_PIXEL_COUNT:
        raise InputTooLargeError(
            f"a mask of {width} × {height} exceeds the limit of {MAX_PIXEL_COUNT // 10**6} megapixels"
        )


def decode_rle(run_lengths: Sequence[int], row_count: int, column_count: int) -> np.ndarray:
    """Decode row-major run lengths, which alternate starting with background, to a boolean mask."""
    check_mask_size(column_count, row_count)
    if sum(run_lengths) != row_count * column_count or min(run_lengths) < 0:
        raise ValueError(f"a mask's run lengths do not add up to {row_count} × {column_count} pixels")
    return np.repeat(np.arange(len(run_lengths)) % 2 == 1, run_lengths).reshape(row_count, column_count)
