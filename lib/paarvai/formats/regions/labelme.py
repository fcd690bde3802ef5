"""LabelMe: a JSON file per image, which may embed the image."""

import base64
import json
import math
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from paarvai.formats.parsing import (
    Outline,
    catch_parse_error,
    parse_points,
    parse_size,
    translate_parse_errors,
)
from paarvai.formats.regions.records import (
    DONT_CARE_TEXT,
    NO_AREA,
    TEXT_FLAG,
    AnnotatedRegion,
    Annotation,
    LabeledImage,
    make_ellipse,
    order_image_names,
)
from paarvai.formats.text_files import read_text
from paarvai.imaging.contours import trace_polygons
from paarvai.imaging.decode import decode
from paarvai.imaging.quads import make_rectangle

FORMAT_NAME = "LabelMe"
EXPORT_VERSION = "5.2.0"  # the first with descriptions


def is_labelme(document: Any) -> bool:
    """Return whether parsed JSON has LabelMe's list of shapes."""
    return isinstance(document, dict) and "shapes" in document


def read(path: Path, document: Any) -> list[Annotation]:
    """Return the one Annotation of `document`, the parsed content of `path`."""
    regions, errors = [], list[str]()
    for number, shape in enumerate(document["shapes"], start=1):
        with catch_parse_error(errors, name := f"shape {number}", path):
            outlines, attributes = partial(_compute_outlines, shape), {**shape, **(shape.get("flags") or {})}
            regions.append(AnnotatedRegion.from_class(outlines, shape["label"], attributes, name))
    names = order_image_names(path, document.get("imagePath") or "")
    size = parse_size(document.get("imageWidth"), document.get("imageHeight"))
    load_image = partial(_load_embedded_image, path) if document.get("imageData") else None
    return [Annotation(path, FORMAT_NAME, names, regions, size, errors=errors, load_image=load_image)]


def _load_embedded_image(path: Path) -> bytes:
    """Read the file again, so that the images of a whole data set are never in memory together."""
    with translate_parse_errors(path, FORMAT_NAME):
        return base64.b64decode(json.loads(read_text(path))["imageData"])


def _compute_outlines(shape: Any) -> Iterable[Outline]:
    shape_type, points = (shape.get("shape_type") or "polygon").strip().lower(), parse_points(shape["points"])
    if shape_type == "rectangle" and len(points) == 2:
        return [make_rectangle(*points.min(axis=0), *points.max(axis=0))]
    if shape_type == "circle":
        radius = math.dist(points[0], points[1])
        return [make_ellipse(points[0, 0], points[0, 1], radius, radius)]
    if shape_type == "mask":
        left, top = map(int, points.min(axis=0))
        return trace_polygons(decode(base64.b64decode(shape["mask"]))[..., 0] > 0, (left, top))
    if shape_type in ("polygon", "rectangle", "rotation", "oriented_rectangle"):
        return [points]
    if shape_type in ("point", "points", "line", "linestrip"):
        return NO_AREA
    raise ValueError(f"shape_type {shape_type!r} is unknown")


def write(images: Iterable[LabeledImage], directory_name: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of a file of polygons for each image."""
    for image in images:
        shapes: list[dict[str, Any]] = [
            {
                "label": polygon.category or polygon.label,
                "points": polygon.points,
                "group_id": None,
                "description": polygon.text if polygon.text != DONT_CARE_TEXT else "",
                "shape_type": "polygon",
                "flags": {TEXT_FLAG: True} if polygon.category else {},
            }
            for polygon in image.polygons
        ]
        document: dict[str, Any] = {
            "version": EXPORT_VERSION,
            "flags": {},
            "shapes": shapes,
            "imagePath": image.name,
            "imageData": None,
            "imageHeight": image.size[1],
            "imageWidth": image.size[0],
        }
        yield f"{Path(image.name).stem}.json", json.dumps(document).encode()
