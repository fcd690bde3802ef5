"""Page preprocessing: downscaling, background normalization, stamp removal and deskewing."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from paarvai.imaging.resize import fit_image, get_size, resize_image
from paarvai.tamil.layout.background_normalization import (
    compute_darkness,
    compute_foreground_threshold,
    convert_to_gray,
    downscale_image,
    normalize_polarity,
)
from paarvai.tamil.layout.connected_components import Components
from paarvai.tamil.layout.stamp_removal import remove_stamps

INITIAL_MAX_SIDE, INITIAL_MIN_SIDE = 2200, 200  # pixels, for the first estimate of the x-height
MAX_SIDE = 16_000  # pixels; OpenCV's remapping is limited to 16-bit coordinates
MAX_SKEW, MIN_CORRECTED_SKEW = 20, 0.3  # degrees; the lines' center curves follow a smaller skew
SKEW_SAMPLE_COUNT = 4000
# In x-heights:
MIN_GLYPH_LENGTH, MAX_GLYPH_LENGTH, MAX_GLYPH_BREADTH = 0.5, 15, 4
MIN_SKEW_TEXT_WIDTH = 8
SMEARING_LENGTH = 0.7


@dataclass(frozen=True)
class PreprocessedPage:
    """A page at the working resolution and orientation.

    Attributes:
        darkness: uint8; 0 on the background, and above `threshold` on the foreground.
        threshold: The binarization threshold.
        transform: The 3 × 3 affine matrix from its coordinates to those of the input page.
        page_size: The input page's (width, height).
        rotation: From the input page, in degrees counterclockwise.
        stamps: The corners, on the input page, of the stamps that were removed from `darkness`.
    """

    darkness: np.ndarray
    threshold: float
    transform: np.ndarray
    page_size: tuple[int, int]
    rotation: float = 0.0
    stamps: tuple[np.ndarray, ...] = ()

    @property
    def foreground(self) -> np.ndarray:
        return self.darkness > int(self.threshold)  # an integer keeps the comparison in uint8

    @cached_property
    def components(self) -> Components:
        return Components.from_mask(self.foreground)

    def transform_to_page(self, points: np.ndarray) -> np.ndarray:
        """Map `points` (n × 2) to the input page."""
        return points @ self.transform[:2, :2].T + self.transform[:2, 2]

    def is_in_stamp(self, x: float, y: float) -> bool:
        [point] = self.transform_to_page(np.array([(x, y)])).tolist()
        return any(cv2.pointPolygonTest(corners, point, False) > 0 for corners in self.stamps)

    def rotate(self, degrees: float) -> Self:
        """Return the page rotated counterclockwise, and enlarged so that nothing is cropped."""
        if not degrees:
            return self
        cos, sin = np.round([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], 12)
        linear = np.array([[cos, -sin], [sin, cos]])
        size = np.ceil(np.abs(linear) @ get_size(self.darkness))
        inverse = np.eye(3)
        inverse[:2, :2], inverse[:2, 2] = linear, np.divide(get_size(self.darkness), 2) - linear @ size / 2
        darkness = warp_image(self.darkness, inverse, (int(size[0]), int(size[1])), cv2.BORDER_CONSTANT)
        return dataclasses.replace(
            self, darkness=darkness, transform=self.transform @ inverse, rotation=self.rotation + degrees
        )

    def resample(self, page: np.ndarray, scale: float, size: tuple[int, int]) -> np.ndarray:
        """Return the input `page` in this geometry times `scale`, padded to `size` with its median color."""
        factor = max(float(np.hypot(*self.transform[0, :2])) / scale, 1)
        width, height = (max(round(side / factor), 1) for side in get_size(page))
        to_resized = np.diag([*np.divide((width, height), get_size(page)), 1])
        resized = resize_image(page, (width, height))
        color = np.median(resized[::8, ::8], axis=(0, 1)).tolist()
        return warp_image(
            resized,
            to_resized @ self.transform @ np.diag([1 / scale, 1 / scale, 1]),
            size,
            cv2.BORDER_CONSTANT,
            color,
        )

    def resample_gray(self, page: np.ndarray) -> np.ndarray:
        """Return the gray levels of the input `page` in this geometry, without normalization."""
        scale = float(np.hypot(*self.transform[0, :2]))
        width, height = (max(round(side / scale), 1) for side in get_size(page))
        gray = resize_image(convert_to_gray(page), (width, height))
        transform = np.diag([1 / scale, 1 / scale, 1]) @ self.transform
        return warp_image(gray, transform, get_size(self.darkness), cv2.BORDER_REPLICATE)


def preprocess_page(page: np.ndarray, min_x_height: float = 14) -> PreprocessedPage:
    """Normalize an RGB or gray `page`, downscaled by the largest integer that keeps `min_x_height` pixels."""
    page_size, page = get_size(page), fit_image(page, MAX_SIDE)
    short_side = min(page.shape[:2])
    factor = max(min(-(-max(page.shape) // INITIAL_MAX_SIDE), short_side // INITIAL_MIN_SIDE), 1)
    image, preprocessed, x_height = _preprocess_at_scale(page, factor, page_size)
    max_factor = min(max(int(x_height * factor / min_x_height), 1), short_side) if x_height else factor
    if max_factor < factor or max_factor >= 4 * factor:
        # Large type is downscaled only half as much, since a title page also has small print.
        factor = max_factor if max_factor < factor else max_factor // 2
        image, preprocessed, x_height = _preprocess_at_scale(page, factor, page_size)
    darkness, frames = remove_stamps(preprocessed.darkness, image, x_height) if x_height else (image, [])
    if not frames:
        return preprocessed
    stamps = tuple(preprocessed.transform_to_page(corners).astype(np.float32) for corners in frames)
    return dataclasses.replace(
        preprocessed, darkness=darkness, threshold=compute_foreground_threshold(darkness), stamps=stamps
    )


def deskew_page(page: PreprocessedPage, may_be_sideways: bool = True) -> PreprocessedPage:
    """Rotate `page` so that its lines are horizontal. They may still be upside down."""
    components = page.components
    if not (x_height := components.estimate_x_height()):
        return page
    length = np.maximum(components.width, components.height)
    is_glyph = (length > MIN_GLYPH_LENGTH * x_height) & (length < MAX_GLYPH_LENGTH * x_height)
    is_glyph &= np.minimum(components.width, components.height) < MAX_GLYPH_BREADTH * x_height
    mask = is_glyph.astype(np.uint8).take(components.labels[::2, ::2])
    quarter_turn = 90 if may_be_sideways and _is_vertical_text(mask, x_height / 2) else 0
    skew = estimate_skew(np.rot90(mask) if quarter_turn else mask, x_height / 2)
    return page.rotate(quarter_turn - (skew if abs(skew) > MIN_CORRECTED_SKEW else 0))


def estimate_skew(mask: np.ndarray, x_height: float) -> float:
    """Return the angle, in degrees counterclockwise, that maximizes the energy of the projection profile."""
    y, x = np.divmod(np.flatnonzero(mask > 0), mask.shape[1])
    if not len(x) or np.ptp(x) < MIN_SKEW_TEXT_WIDTH * x_height:
        return 0.0
    sample = np.random.default_rng(0).integers(len(x), size=SKEW_SAMPLE_COUNT)
    x, y = x[sample], y[sample] + np.linspace(-0.5, 0.5, len(sample))

    def compute_energy(degrees: float) -> float:
        bins = (y * np.cos(np.radians(degrees)) + x * np.sin(np.radians(degrees))) * 3 / x_height
        return float(np.square(np.bincount((bins - bins.min()).astype(int))).sum())

    coarse_angle = max(np.arange(-MAX_SKEW, MAX_SKEW + 0.1, 0.5), key=compute_energy)
    return round(float(max(coarse_angle + np.arange(-0.4, 0.41, 0.1), key=compute_energy)), 1)


def warp_image(
    image: np.ndarray,
    transform: np.ndarray,
    size: tuple[int, int],
    border: int,
    border_color: float | list[float] = 0,
) -> np.ndarray:
    """Resample `image` to `size`. The 3 × 3 affine `transform` maps output to input coordinates."""
    matrix = transform[:2].copy()
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV's origin is the center of the first pixel
    return cv2.warpAffine(
        image,
        matrix,
        size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=border,
        borderValue=border_color,
    )


def _preprocess_at_scale(
    page: np.ndarray, factor: int, page_size: tuple[int, int]
) -> tuple[np.ndarray, PreprocessedPage, float]:
    """Return the downscaled image with dark text, its preprocessed form, and its x-height."""
    image = normalize_polarity(downscale_image(page, factor))
    darkness = compute_darkness(convert_to_gray(image))
    scale = factor * max(page_size) / max(get_size(page))
    preprocessed = PreprocessedPage(
        darkness, compute_foreground_threshold(darkness), np.diag([scale, scale, 1.0]), page_size
    )
    return image, preprocessed, preprocessed.components.estimate_x_height()


def _is_vertical_text(mask: np.ndarray, x_height: float) -> bool:
    """Glyphs are closer than lines are, so smearing along the lines leaves fewer components."""
    length = max(round(SMEARING_LENGTH * x_height), 2)
    horizontal_count, vertical_count = (
        cv2.connectedComponents(cv2.dilate(mask, np.ones(shape, np.uint8)))[0]
        for shape in ((1, length), (length, 1))
    )
    return vertical_count + 2 < 0.75 * horizontal_count
