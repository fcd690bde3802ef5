"""An image's labels as what training and scoring need: a pixel mask, and one polygon for each region."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from paarvai.core.regions import NON_TEXT, TEXT, UNKNOWN
from paarvai.core.shapes import Shape
from paarvai.imaging.raster import compute_covered_fraction, label_mask
from paarvai.imaging.resize import fit_size
from paarvai.tasks.text.labels import ANNOTATION_STORE, ITEM_STORE
from paarvai.textfind import Example
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

MAX_OVERPAINTED_FRACTION = 0.5  # a shape that is erased or painted non-text beyond this is no region


@dataclass(frozen=True)
class GroundTruth:
    """Labels at one resolution. Each polygon is an (n, 2) float array of x, y in pixels of `mask`.

    Attributes:
        mask: (height, width) uint8, with the values of `core.regions`.
        polygons: The text boxes and polygons.
        ignored_polygons: Don't-care shapes, and the convex hulls of text strokes outside `polygons`,
            which mark text without saying where one region ends and the next begins.
        categories: The class of each of `polygons`; "" is plain text.
    """

    mask: np.ndarray
    polygons: list[np.ndarray]
    ignored_polygons: list[np.ndarray]
    categories: tuple[str, ...] = ()

    @property
    def has_classes(self) -> bool:
        """Whether the labels state classes. If none has one, they may predate the collection's classes."""
        return any(self.categories)

    @property
    def has_boxes(self) -> bool:
        """Whether box metrics apply: False if the image has text, but only as brush strokes."""
        return bool(self.polygons) or not (self.mask == TEXT).any()


def build_ground_truth(
    shapes: Sequence[Shape], size: tuple[int, int], done: bool, long_side: int | None = None
) -> GroundTruth:
    """Convert the `shapes` of an image of `size` (width, height), shrunk to `long_side` pixels if given."""
    scaled_size = fit_size(size, long_side) if long_side else size
    mask, scale = label_mask(shapes, size, done, scaled_size), np.divide(scaled_size, size)
    regions = [shape for shape in shapes if shape.label in ("text", "dont-care")]
    if len(regions) < len(shapes):
        background = (mask == NON_TEXT) | (mask == UNKNOWN)
        regions = [shape for shape in regions if not _lies_mostly_on(shape, scale, background)]
    boxes = [shape for shape in regions if shape.label == "text" and shape.kind != "stroke"]
    ignored = [shape for shape in regions if shape.label == "dont-care"]
    if strokes := [shape for shape in regions if (shape.label, shape.kind) == ("text", "stroke")]:
        box_mask = label_mask(boxes, size, False, scaled_size) == TEXT
        ignored += [stroke for stroke in strokes if not _lies_mostly_on(stroke, scale, box_mask)]
    return GroundTruth(
        mask,
        [_build_polygon(shape) * scale for shape in boxes],
        [_build_polygon(shape) * scale for shape in ignored],
        tuple(shape.category for shape in boxes),
    )


def read_ground_truth(collection: Collection, item: Item, long_side: int) -> GroundTruth:
    labels = collection.get_annotation_store(ANNOTATION_STORE).read(item.id)
    return build_ground_truth(labels.shapes, item.size, labels.done, long_side)


class LazyExamples(Sequence[Example]):
    """Items as the engine's training examples, each decoded when it is indexed."""

    def __init__(self, collection: Collection, items: Sequence[Item], long_side: int) -> None:
        self.collection, self.items, self.long_side = collection, items, long_side

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> Any:
        item = self.items[index]
        truth = read_ground_truth(self.collection, item, self.long_side)
        image = self.collection.get_item_store(ITEM_STORE).load_image(item, self.long_side)
        return Example(image, truth.mask, tuple(truth.polygons), tuple(truth.ignored_polygons))


def _build_polygon(shape: Shape) -> np.ndarray:
    """Return the outline of a box or polygon, or the convex hull of a stroke."""
    points = np.array(shape.get_outline())
    if shape.kind != "stroke":
        return points
    offsets = shape.radius * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    corners = (points[:, None] + offsets).reshape(-1, 2).astype(np.float32)
    return cv2.convexHull(corners).reshape(-1, 2).astype(float)


def _lies_mostly_on(shape: Shape, scale: np.ndarray, mask: np.ndarray) -> bool:
    """Return whether a polygon's area, or a stroke's path, lies mostly on the true pixels of `mask`."""
    points = np.array(shape.get_outline()) * scale
    if shape.kind != "stroke":
        return compute_covered_fraction(points, mask) > MAX_OVERPAINTED_FRACTION
    columns, rows = np.clip(points, 0, np.subtract(mask.shape[::-1], 1)).astype(int).T
    return mask[rows, columns].mean() > MAX_OVERPAINTED_FRACTION
