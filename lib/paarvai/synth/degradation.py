"""Degradation models for printed text. A bitmap is uint8 coverage: 0 is background and 255 foreground."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

# Correlation lengths of the three threshold noises, in x-heights.
EDGE_NOISE_LENGTH, STROKE_NOISE_LENGTH, DENSITY_NOISE_LENGTH = 0.09, 0.22, 1.3
MIN_THRESHOLD = 0.2
EDGE_GAIN = 3.5  # slope of the soft threshold
MEAN_SPECK_RADIUS, MAX_SPECK_RADIUS = 0.03, 0.12  # x-heights


@dataclass(frozen=True)
class Degradation:
    """Parameters of a blur-and-threshold defect model with a spatially varying threshold.

    Attributes:
        spread_x: Horizontal sigma of the blur, in x-heights. More blur on one axis thins the strokes that
            are perpendicular to it, as in high-contrast type.
        spread_y: Vertical sigma of the blur, in x-heights.
        threshold: Fraction of a stroke's blurred intensity. Low values thicken strokes; high ones break them.
        edge_noise: Standard deviation of the fine threshold noise, which roughens edges.
        stroke_noise: The same at a medium scale, which breaks strokes.
        density_noise: The same at a coarse scale, which varies the weight between letters.
        speck_density: Specks per square x-height.
    """

    spread_x: float = 0.035
    spread_y: float = 0.035
    threshold: float = 0.65
    edge_noise: float = 0.0
    stroke_noise: float = 0.0
    density_noise: float = 0.0
    speck_density: float = 0.0

    @classmethod
    def sample(cls, rng: np.random.Generator, severity: float = 1.0) -> Self:
        """Sample parameters for a `severity` from 0 (new type) to 1 (an old book)."""
        return cls(
            spread_x=0.025 + rng.uniform(0, 0.035),
            spread_y=0.025 + rng.uniform(0, 0.055),
            threshold=0.65 + (0.4 + 0.6 * severity) * rng.uniform(-0.35, 0.2),
            edge_noise=severity * rng.uniform(0, 0.16),
            stroke_noise=severity * rng.uniform(0, 0.24),
            density_noise=severity * rng.uniform(0, 0.13),
            speck_density=severity * rng.exponential(0.04),
        )


def apply_degradation(
    bitmap: np.ndarray, x_height: float, degradation: Degradation, rng: np.random.Generator
) -> np.ndarray:
    """Return a degraded copy of `bitmap`, whose text has an `x_height` in pixels. No glyph moves."""
    sigma_x, sigma_y = degradation.spread_x * x_height, degradation.spread_y * x_height
    blurred = cv2.GaussianBlur(bitmap.astype(np.float32), (0, 0), sigma_x, sigmaY=sigma_y)
    stroke_intensity = cv2.mean(blurred, (bitmap > 127).view(np.uint8))[0] or 255
    threshold = np.full(bitmap.shape, degradation.threshold, np.float32)
    for amplitude, correlation_length in (
        (degradation.edge_noise, EDGE_NOISE_LENGTH),
        (degradation.stroke_noise, STROKE_NOISE_LENGTH),
        (degradation.density_noise, DENSITY_NOISE_LENGTH),
    ):
        if amplitude:
            threshold += amplitude * generate_smooth_noise(bitmap.shape, correlation_length * x_height, rng)
    coverage = (blurred / stroke_intensity - np.maximum(threshold, MIN_THRESHOLD)) * EDGE_GAIN + 0.5
    result = (coverage.clip(0, 1) * 255).astype(np.uint8)
    for _ in range(rng.poisson(degradation.speck_density * bitmap.size / x_height**2)):
        center = int(rng.integers(bitmap.shape[1])), int(rng.integers(bitmap.shape[0]))
        radii = rng.exponential(MEAN_SPECK_RADIUS * x_height, 2).clip(0, MAX_SPECK_RADIUS * x_height)
        axes = np.rint(radii).astype(int).tolist()
        cv2.ellipse(result, center, axes, rng.uniform(0, 180), 0, 360, int(rng.integers(90, 256)), -1)
    return result


def generate_smooth_noise(
    shape: tuple[int, ...], correlation_length: float, rng: np.random.Generator
) -> np.ndarray:
    """Return float32 value noise of `shape[:2]` and about unit variance. The length is in pixels."""
    grid_shape = [int(side / max(correlation_length, 1)) + 2 for side in shape[:2]]
    grid = rng.standard_normal(grid_shape, np.float32)
    return cv2.resize(grid, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def apply_elastic_warp(
    bitmap: np.ndarray, amplitude: float, correlation_length: float, rng: np.random.Generator
) -> np.ndarray:
    """Displace the pixels of `bitmap` by smooth noise. `amplitude` and the length are in pixels."""
    shift_x, shift_y = (
        amplitude * generate_smooth_noise(bitmap.shape, correlation_length, rng) for _ in range(2)
    )
    x = np.arange(bitmap.shape[1], dtype=np.float32) + shift_x
    y = np.arange(bitmap.shape[0], dtype=np.float32)[:, None] + shift_y
    return cv2.remap(bitmap, x, y, cv2.INTER_LINEAR)


def simulate_sensor(
    image: np.ndarray, rng: np.random.Generator, blur: float = 0, noise: float = 0, jpeg: int | None = None
) -> np.ndarray:
    """Apply Gaussian `blur` (sigma in pixels), Gaussian `noise` (in gray levels) and a `jpeg` quality."""
    if blur:
        image = cv2.GaussianBlur(image, (0, 0), blur)
    if noise:
        image = (image + noise * rng.standard_normal(image.shape, np.float32)).clip(0, 255).astype(np.uint8)
    if jpeg:
        encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, jpeg])[1]
        image = cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED)
    return image
