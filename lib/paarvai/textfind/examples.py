"""Labelled images, and sampling training pixels from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from paarvai.core.errors import InsufficientLabelsError, InvalidInputError
from paarvai.core.progress import Progress
from paarvai.core.regions import NON_TEXT, TEXT
from paarvai.core.shapes import Shape
from paarvai.imaging.raster import label_mask
from paarvai.imaging.resize import fit_image, get_size


@dataclass(frozen=True)
class Example:
    """A labelled image.

    Attributes:
        image: RGB pixels, (height, width, 3) uint8.
        labels: (height, width) uint8, with the values of `core.regions`. Most may be unknown.
        polygons: The outline of each text instance, (point count, 2) as x, y in pixels of `image`.
        ignored_polygons: The outlines of the don't-care areas, likewise.
    """

    image: np.ndarray
    labels: np.ndarray
    polygons: tuple[np.ndarray, ...] = ()
    ignored_polygons: tuple[np.ndarray, ...] = ()

    @classmethod
    def from_shapes(
        cls, image: np.ndarray, shapes: Sequence[Shape], size: tuple[int, int], done: bool
    ) -> Self:
        """Build an example from `shapes`, drawn at `size` (width, height). `image` may be smaller.

        If `done`, unlabelled pixels are non-text; otherwise they are unknown.
        """
        scale = np.divide(get_size(image), size)

        def get_outlines(label: str) -> tuple[np.ndarray, ...]:
            outlined = (shape for shape in shapes if shape.label == label and shape.kind != "stroke")
            return tuple(np.array(shape.get_outline()) * scale for shape in outlined)

        labels = label_mask(shapes, size, done, get_size(image))
        return cls(image, labels, get_outlines("text"), get_outlines("dont-care"))


def convert_to_rgb(image: np.ndarray) -> np.ndarray:
    """Return `image`, which is uint8 RGB or gray, as a contiguous (height, width, 3) array."""
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)) or not image.size:
        raise InvalidInputError(
            f"image must be 8-bit RGB or gray pixels, not {image.dtype} with shape {image.shape}."
        )
    image = np.ascontiguousarray(image)
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def resize_to_working_side(image: np.ndarray, working_side: int) -> np.ndarray:
    """Return `image` as RGB, downscaled if its long side exceeds `working_side` pixels."""
    return fit_image(convert_to_rgb(image), working_side)


def iterate_labeled_examples(examples: Sequence[Example], progress: Progress) -> Iterator[Example]:
    """Yield the `examples` that have a text or non-text pixel, loading one at a time."""
    for index in range(len(examples)):
        progress(index / len(examples), f"Measuring image {index + 1} of {len(examples)}")
        example = examples[index]
        if ((example.labels == TEXT) | (example.labels == NON_TEXT)).any():
            yield example


def compute_class_fractions(labels: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return the fraction of each cell of a grid of `shape` that is labelled text, and non-text."""
    return compute_cell_fractions(labels == TEXT, shape), compute_cell_fractions(labels == NON_TEXT, shape)


def compute_cell_fractions(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return the mean of `mask` in each cell of a grid of `shape` (rows, columns), as float32."""
    return cv2.resize(mask.astype(np.float32), shape[1::-1], interpolation=cv2.INTER_AREA)


def sample_cells(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` flat indices, drawn with replacement in proportion to `weights`; none if all are 0."""
    if not weights.any():
        return np.empty(0, np.intp)
    cumulative = np.cumsum(weights, dtype=np.float64)
    return np.searchsorted(cumulative, rng.random(count) * cumulative[-1], "right")


def require_both_classes(text_count: float, non_text_count: float) -> None:
    """Raise `InsufficientLabelsError` if either count of labelled pixels is 0."""
    if not (text_count and non_text_count):
        missing = "text" if non_text_count else "non-text" if text_count else "text or non-text"
        raise InsufficientLabelsError(
            f"Nothing is labelled as {missing} yet. Paint some of each, or mark an image with text as done."
        )
