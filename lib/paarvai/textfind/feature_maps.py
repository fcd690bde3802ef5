"""A model's outputs and inner features for one image, as the adapter and scribble refinement read them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from paarvai.imaging.resize import resize_image

CELL_SIZE = 4  # working pixels along each side of a cell of the feature grid


@dataclass(frozen=True)
class FeatureMaps:
    """`probability` and `kernel_probability` are those of a `Detection`.

    `compute_features` returns (rows, columns, feature count) on the grid of the image at the working size.
    """

    probability: np.ndarray
    compute_features: Callable[[], np.ndarray]
    kernel_probability: np.ndarray | None = None


def get_grid_size(image: np.ndarray, cell_size: int = CELL_SIZE) -> tuple[int, int]:
    """Return the column and row counts of a grid over `image` with cells of at most `cell_size` pixels."""
    return -(-image.shape[1] // cell_size), -(-image.shape[0] // cell_size)


def resize_to_grid(planes: Iterable[np.ndarray], image: np.ndarray) -> np.ndarray:
    """Stack `planes` of any sizes as (rows, columns, plane count) on the grid of `image`."""
    return np.dstack([resize_image(plane, get_grid_size(image)) for plane in planes])


def blur_triangular(plane: np.ndarray, width: int) -> np.ndarray:
    """Apply a box filter of odd `width` twice. The time does not depend on `width`."""
    return cv2.blur(cv2.blur(plane, (width, width)), (width, width))
