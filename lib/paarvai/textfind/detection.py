"""The result of every method."""

from dataclasses import dataclass

import cv2
import numpy as np

from paarvai.core.shapes import Point
from paarvai.imaging.resize import get_size, resize_image
from paarvai.textfind.instances import extract_instances
from paarvai.textfind.quadrilaterals import cover_with_quadrilaterals

type Size = tuple[int, int]  # width, height

# Without a kernel map, a region is dropped if it is both this small (in pixels) and this close to the
# threshold (as a fraction of the way from there to 1).
MAX_SPECK_AREA, MIN_CONFIDENCE_MARGIN = 1000, 0.2
UNCERTAINTY_SMOOTHING = 0.002  # a fraction of the image's area, added to the denominator


@dataclass(frozen=True)
class Region:
    """One text instance.

    Attributes:
        corners: An oriented rectangle, clockwise from its top left corner.
        confidence: The mean probability of its pixels.
        polygon: Its outline, clockwise. It follows curved text, and otherwise equals `corners`.
        category: Its class, if the model was trained with classes; otherwise "".
    """

    corners: tuple[Point, ...]
    confidence: float
    polygon: tuple[Point, ...]
    category: str = ""


@dataclass(frozen=True)
class Detection:
    """Probability maps at the working resolution, (height, width) float32.

    Attributes:
        probability: That a pixel is text.
        threshold: Text is where `probability` exceeds this.
        kernel_probability: That a pixel is in the kernel, the inner part, of an instance. Only `auto` has it.
    """

    probability: np.ndarray
    threshold: float = 0.5
    kernel_probability: np.ndarray | None = None

    def mask(self, size: Size | None = None) -> np.ndarray:
        """Return a boolean map of the text. `probability` is interpolated to `size` first."""
        return resize_image(self.probability, size or get_size(self.probability)) > self.threshold

    def regions(self, size: Size | None = None) -> list[Region]:
        """Return the instances from the top down, in pixels of an image of `size`."""
        scale = np.divide(size or get_size(self.probability), get_size(self.probability))

        def scale_points(points: np.ndarray) -> tuple[Point, ...]:
            return tuple((round(x, 2), round(y, 2)) for x, y in (points * scale).tolist())

        if self.kernel_probability is None:
            instances = self._cover_mask()
        else:
            instances = extract_instances(self.probability, self.kernel_probability, self.threshold)
        regions = [
            Region(scale_points(corners), score, scale_points(outline))
            for corners, score, outline in instances
        ]
        return sorted(regions, key=lambda region: region.corners[0][::-1])

    @property
    def uncertainty(self) -> np.ndarray:
        """1 where the probability is at the threshold, falling linearly to 0 where it is 0 or 1."""
        below, above = self.probability / self.threshold, (1 - self.probability) / (1 - self.threshold)
        return np.minimum(below, above)

    @property
    def mean_uncertainty(self) -> float:
        """The uncertain area as a fraction of that plus the text's area, from 0 to 1, for active learning."""
        # The erosion removes the uncertain rim of every outline, which says nothing about the image.
        uncertain_area = float(cv2.erode(self.uncertainty, np.ones((3, 3), np.uint8)).sum())
        smoothing = UNCERTAINTY_SMOOTHING * self.probability.size
        return uncertain_area / (uncertain_area + np.count_nonzero(self.mask()) + smoothing)

    def _cover_mask(self) -> list[tuple[np.ndarray, float, np.ndarray]]:
        min_confidence = self.threshold + MIN_CONFIDENCE_MARGIN * (1 - self.threshold)
        instances = []
        for corners, pixels in cover_with_quadrilaterals(self.mask()):
            confidence = float(self.probability[pixels[:, 1], pixels[:, 0]].mean())
            if len(pixels) > MAX_SPECK_AREA or confidence > min_confidence:
                instances.append((corners, confidence, corners))
        return instances
