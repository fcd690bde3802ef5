"""One segment of a text line on a preprocessed page, and its extraction as a rectified image."""

from dataclasses import dataclass

import cv2
import numpy as np

from paarvai.imaging.resize import resize_image

CROP_HEIGHT = 8 / 3  # x-heights
CROP_MARGIN = 1.0  # x-heights before the first glyph and after the last
UNASSIGNED, RULE = -1, -2  # values of `TextLine.owners`


@dataclass(frozen=True)
class TextLine:
    """A line segment, in pixels of the preprocessed page.

    Attributes:
        left: The x of its first foreground column.
        right: The x after its last one.
        curve: Polynomial coefficients of its center line y(x), highest degree first.
        x_height: Its x-height.
        row: Its position in reading order. Segments that only a wide gap separates share a row.
        labels: The page's component label image.
        owners: For each component label, the `index` of its line, `UNASSIGNED` or `RULE`.
        index: Identifies this line in `owners`.
    """

    left: float
    right: float
    curve: np.ndarray
    x_height: float
    row: int
    labels: np.ndarray
    owners: np.ndarray
    index: int

    @property
    def center(self) -> tuple[float, float]:
        x = (self.left + self.right) / 2
        return x, float(np.polyval(self.curve, x))

    def compute_center_y(self, x: np.ndarray) -> np.ndarray:
        """Evaluate `curve`, which is constant beyond `left` and `right`."""
        return np.polyval(self.curve, np.clip(x, self.left, self.right))

    def is_foreign(self, labels: np.ndarray) -> np.ndarray:
        """Return which of the component `labels` are rules or belong to another line."""
        owners = self.owners.take(labels)
        return (owners != self.index) & (owners != UNASSIGNED)

    def extract_image(self, darkness: np.ndarray, x_height: float) -> np.ndarray:
        """Return the line from the page's uint8 `darkness`, rectified and scaled to `x_height` pixels.

        Foreign components are erased, together with their anti-aliased edges.
        """
        map_x, map_y = self.build_sampling_grid(x_height)
        image = cv2.remap(darkness, map_x, map_y, cv2.INTER_LINEAR)
        labels = cv2.remap(self.labels, map_x, map_y, cv2.INTER_NEAREST)
        is_foreign = self.is_foreign(labels)
        if is_foreign.any():
            is_near_foreign = cv2.dilate(is_foreign.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
            image[is_foreign | (is_near_foreign & (labels == 0))] = 0
        return resize_image(image, self.get_image_size(x_height))

    def build_sampling_grid(self, x_height: float) -> tuple[np.ndarray, np.ndarray]:
        """Return `cv2.remap`'s maps for the line, at no less than the page's resolution to avoid aliasing."""
        width, height = self.get_image_size(x_height)
        oversampling = max(self.x_height / x_height, 1)
        column_count, row_count = round(width * oversampling), round(height * oversampling)
        x = (np.arange(column_count) + 0.5) * width / column_count
        top_edge = self.transform_from_line_image(np.stack([x, 0 * x], axis=1), x_height)
        columns, tops = top_edge.T.astype(np.float32) - 0.5
        row_step = np.float32(CROP_HEIGHT * self.x_height / row_count)
        row_offsets = (np.arange(row_count, dtype=np.float32) + 0.5) * row_step
        return np.tile(columns, (row_count, 1)), tops + row_offsets[:, None]

    def transform_from_line_image(self, points: np.ndarray, x_height: float) -> np.ndarray:
        """Map `points` (n × 2) of a line image with the given `x_height` to the preprocessed page."""
        width, height = self.get_image_size(x_height)
        margin = CROP_MARGIN * self.x_height
        x = self.left - margin + points[:, 0] / width * (self.right - self.left + 2 * margin)
        y = self.compute_center_y(x) + (points[:, 1] / height - 0.5) * CROP_HEIGHT * self.x_height
        return np.stack([x, y], axis=1)

    def get_image_size(self, x_height: float) -> tuple[int, int]:
        """Return the (width, height) of a line image with the given `x_height`."""
        relative_width = (self.right - self.left) / self.x_height + 2 * CROP_MARGIN
        return round(relative_width * x_height), round(CROP_HEIGHT * x_height)
