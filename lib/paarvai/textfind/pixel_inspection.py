"""The histograms and the five measures at one pixel."""

from dataclasses import dataclass

import numpy as np

from paarvai.textfind import measures
from paarvai.textfind.discs import build_disc_mask, pad_symmetric
from paarvai.textfind.measure_table import MEASURES
from paarvai.textfind.paper import Stages


@dataclass(frozen=True)
class PixelMeasures:
    """Direction bins start at +x and turn towards +y, clockwise on the screen. Tuples run from M1 to M5."""

    x: int
    y: int
    radii: tuple[int, ...]
    gray_histogram: np.ndarray  # counts in M3's disc
    asymmetry_histogram: np.ndarray  # edge magnitude by direction in M4's disc
    concentration_histogram: np.ndarray  # the same in M5's disc
    raw: tuple[float, ...]
    normalized: tuple[float, ...]
    passes: tuple[bool, ...]
    output: float
    probability: float


def inspect_pixel(stages: Stages, x: float, y: float) -> PixelMeasures:
    """Return the values at (`x`, `y`) in working pixels. A point outside the image is clipped to it."""
    parameters, (height, width) = stages.parameters, stages.gray.shape
    column, row = int(np.clip(x, 0, width - 1)), int(np.clip(y, 0, height - 1))

    def get_disc_values(plane: np.ndarray, radius: int) -> np.ndarray:
        side = 2 * radius + 1
        return pad_symmetric(plane, radius)[row : row + side, column : column + side][build_disc_mask(radius)]

    edges = measures.compute_sobel_edges(stages.gray)
    direction = edges.compute_direction_bins(parameters.directions)
    asymmetry_histogram, concentration_histogram = (
        np.bincount(
            get_disc_values(direction, r),
            get_disc_values(edges.magnitude, r) * measures.EDGE_UNIT,
            parameters.directions,
        )
        for r in (parameters.asymmetry_radius, parameters.concentration_radius)
    )
    gray_bins = get_disc_values(
        measures.compute_gray_bins(stages.gray, parameters.grey_bins), parameters.change_radius
    )
    return PixelMeasures(
        column,
        row,
        tuple(getattr(parameters, measure.radius) for measure in MEASURES),
        np.bincount(gray_bins, minlength=parameters.grey_bins),
        asymmetry_histogram,
        concentration_histogram,
        tuple(stages.raw[:, row, column].tolist()),
        tuple(stages.normalised[:, row, column].tolist()),
        tuple(stages.passes[:, row, column].tolist()),
        float(stages.output[row, column]),
        float(stages.detection.probability[row, column]),
    )
