"""Reranking of slides that differ by a line, a word, a shade or a color, by analysis by synthesis.

Each slide gets the photo's blur and color transform and is subtracted from the photo. The cost sums the log
residual over cells, so that a region that no slide explains (a presenter, glare) costs all of them the same.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from paarvai.slides.auto.filters import blur_gaussian
from paarvai.slides.auto.verification import compute_correlation

CELL_SIZE = 8  # pixels
GAIN_RANGE = (0.45, 1.7)  # a cell's contrast, relative to that of the whole screen
MISSING_COST_SCALE = 4  # above this, the cost of missing text grows logarithmically
BLUR_SIGMAS = (0.7, 1.1, 1.6, 2.3)
PHOTO_BLUR_SIGMA = 0.6
# The residual floor: multiples of the noise energy and of the cell's energy, and a constant.
NOISE_FLOOR_WEIGHT, RELATIVE_FLOOR, ABSOLUTE_FLOOR = 2, 0.05, 0.5
MIN_TEXT_ENERGY_RATIO = 4  # to the floor
COLOR_REGULARIZATION = 0.02
BLACK_LEVEL = 40  # gray levels that room light adds to a projected slide
MIN_UNOCCLUDED_BRIGHTNESS = 0.55  # of the expected brightness


def compute_residual_costs(
    view: np.ndarray, slides: Sequence[np.ndarray], visibility: np.ndarray
) -> np.ndarray:
    """Return each slide's cost of explaining `view`, relative to the best slide's, which is 0.

    Args:
        view: The registered (height, width, 3) RGB photo.
        slides: RGB slide images of the same shape; the first one calibrates blur and color.
        visibility: A (height, width) mask, 1 where the slide lies inside the photo.
    """
    photo = _filter_band(view, PHOTO_BLUR_SIGMA)
    photo_green, slide_green = cv2.extractChannel(photo, 1), cv2.extractChannel(slides[0], 1)
    blur = max(
        BLUR_SIGMAS, key=lambda sigma: compute_correlation(photo_green, _filter_band(slide_green, sigma))
    )
    bands = [_filter_band(slide, blur) for slide in slides]
    brightness = _pool_cells(view)
    mask = np.max([_find_unoccluded_cells(brightness, _pool_cells(slide)) for slide in slides], axis=0)
    mask = mask * (_pool_cells(visibility) > 0.99)
    mask[[0, -1]] = mask[:, [0, -1]] = 0
    color_matrix = _fit_color_matrix(photo, bands[0], mask)
    photo_energy = _pool_cells(photo * photo)
    predictions = [cv2.transform(band, color_matrix) for band in bands]
    product = np.array([_pool_cells(photo * prediction) for prediction in predictions])
    energy = np.array([_pool_cells(prediction * prediction) for prediction in predictions])
    floor = (
        NOISE_FLOOR_WEIGHT * np.quantile(photo_energy, 0.25) + RELATIVE_FLOOR * photo_energy + ABSOLUTE_FLOOR
    )

    def compute_cell_costs(min_gain: float) -> np.ndarray:
        gain = np.clip(product / (energy + floor / 4), min_gain, GAIN_RANGE[1])
        return np.log(np.maximum(photo_energy - 2 * gain * product + gain**2 * energy, 0) + floor) * mask

    # Text that the photo lacks may be a later step of a build, so its cost saturates.
    unexplained = compute_cell_costs(0)
    missing = compute_cell_costs(GAIN_RANGE[0]) - unexplained
    missing = (missing - missing.min(axis=0)).sum(axis=(1, 2))
    costs = unexplained.sum(axis=(1, 2)) + MISSING_COST_SCALE * np.log1p(missing / MISSING_COST_SCALE)
    # Pen marks in a slide raise its residual, but not its projection on the photo's text. So where the
    # photo clearly has text, a slide that lacks that very text loses, however much else the other has.
    has_text = mask * (photo_energy > MIN_TEXT_ENERGY_RATIO * floor)
    costs -= (np.clip(product / (photo_energy + floor), -1, 1) * has_text).sum(axis=(1, 2))
    return costs - costs.min()


def _filter_band(image: np.ndarray, sigma: float) -> np.ndarray:
    levels = blur_gaussian(image.astype(np.float32), sigma)
    levels -= cv2.blur(levels, (15, 15), borderType=cv2.BORDER_REPLICATE)
    return levels


def _pool_cells(values: np.ndarray) -> np.ndarray:
    """Average over each cell and over the channels."""
    means = cv2.resize(values, None, fx=1 / CELL_SIZE, fy=1 / CELL_SIZE, interpolation=cv2.INTER_AREA)
    return np.atleast_3d(means).mean(axis=2, dtype=np.float32)


def _fit_color_matrix(photo: np.ndarray, slide: np.ndarray, cell_mask: np.ndarray) -> np.ndarray:
    """Fit the 3 × 3 map from slide colors to photo colors by ridge regression toward per-channel gains."""
    mask = cell_mask.repeat(CELL_SIZE // 4, axis=0).repeat(CELL_SIZE // 4, axis=1) > 0
    source, target = slide[::4, ::4][mask], photo[::4, ::4][mask]
    covariance, products = source.T @ source, source.T @ target
    gains = np.diag(np.diag(products) / (np.diag(covariance) + 1))
    ridge = COLOR_REGULARIZATION * np.trace(covariance) / 3 + 1
    return np.linalg.solve(covariance + ridge * np.eye(3), products + ridge * gains).T


def _find_unoccluded_cells(photo: np.ndarray, slide: np.ndarray) -> np.ndarray:
    """Return 0 in and around the cells whose brightness is far below what `slide` predicts, else 1."""
    is_bright = slide >= np.median(slide) - 1
    expected = (
        np.median(photo[is_bright]) * (slide + BLACK_LEVEL) / (np.median(slide[is_bright]) + BLACK_LEVEL)
    )
    is_unoccluded = photo > MIN_UNOCCLUDED_BRIGHTNESS * expected
    return cv2.erode(is_unoccluded.astype(np.float32), np.ones((3, 3), np.uint8))
