"""Converting labels with brush strokes, erasures and unknown areas to the plain polygons of other formats."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from paarvai.core.regions import DONT_CARE, TEXT, UNKNOWN
from paarvai.core.shapes import Shape
from paarvai.formats.parsing import Size
from paarvai.imaging.contours import trace_polygons
from paarvai.imaging.raster import compute_polygon_window, label_mask


def polygonize_labels(
    shapes: Sequence[Shape], size: Size, done: bool, round_to_pixels: bool = False
) -> list[Shape]:
    """Return text polygons, then don't-care polygons, that give the same mask, with unknown as don't-care.

    A box or polygon that no other shape cuts is kept. Everything else is traced from the mask.

    Args:
        shapes: An image's labels, in painting order.
        size: The image's (width, height).
        done: Whether unpainted pixels are non-text rather than unknown.
        round_to_pixels: Whether the vertices must be integers.
    """
    if round_to_pixels:  # before rasterizing, so that rounding opens no gap beside an unknown area
        shapes = [_round_shape(shape) if _is_region(shape) else shape for shape in shapes]
    mask = label_mask(shapes, size, done)
    text, ignored = mask == TEXT, (mask == DONT_CARE) | (mask == UNKNOWN)
    # Shapes that lie beneath are stored in reverse order.
    ordered = [shape for shape in reversed(shapes) if shape.beneath]
    ordered += [shape for shape in shapes if not shape.beneath]
    regions = list(filter(_is_region, ordered))
    polygons = _cover_with_polygons("text", regions, text, text | (mask == DONT_CARE))
    strokes = [shape for shape in shapes if shape.kind == "stroke"]
    for category in dict.fromkeys(shape.category for shape in reversed(strokes) if shape.category):
        painted = text & (
            label_mask([stroke for stroke in strokes if stroke.category == category], size, False) == TEXT
        )
        polygons += _build_shapes("text", trace_polygons(painted), category=category)
        text &= ~painted
    polygons += _build_shapes("text", trace_polygons(text))
    polygons += _cover_with_polygons("dont-care", regions, ignored, ignored.copy())
    return polygons + _build_shapes("dont-care", trace_polygons(ignored))


def _cover_with_polygons(
    label: str, regions: list[Shape], uncovered: np.ndarray, allowed: np.ndarray
) -> list[Shape]:
    """Return the `regions` of `label`, cut to the mask `allowed`, and clear them in the mask `uncovered`."""
    polygons, cut_regions = [], []
    for shape in (shape for shape in regions if shape.label == label):
        corners = np.array(shape.get_outline())
        window, inside = compute_polygon_window(allowed, corners)
        if window[inside].all():
            polygons.append(
                Shape("polygon", label, shape.get_outline(), text=shape.text, category=shape.category)
            )
            compute_polygon_window(uncovered, corners)[0][inside] = False
        elif shape.text or shape.category:
            cut_regions.append((shape, corners))
    for shape, corners in cut_regions:  # traced separately, to keep the transcription and the class
        window, inside = compute_polygon_window(uncovered, corners)
        x, y = np.ceil(corners.min(axis=0) - 0.5).clip(min=0).astype(int)
        polygons += _build_shapes(label, trace_polygons(window & inside, (x, y)), shape.text, shape.category)
        window[inside] = False
    return polygons


def _build_shapes(
    label: str, outlines: Iterable[np.ndarray], text: str = "", category: str = ""
) -> list[Shape]:
    return [
        Shape(
            "polygon",
            label,
            tuple(map(tuple, outline.tolist())),
            text="" if index else text,
            category=category,
        )
        for index, outline in enumerate(outlines)
    ]


def _is_region(shape: Shape) -> bool:
    return shape.kind != "stroke" and shape.label in ("text", "dont-care")


def _round_shape(shape: Shape) -> Shape:
    """Round half down, as the rasterizer does, so that an axis-aligned box covers the same pixels."""
    points = np.ceil(np.array(shape.points) - 0.5).astype(int)
    return dataclasses.replace(shape, points=tuple(map(tuple, points.tolist())))
