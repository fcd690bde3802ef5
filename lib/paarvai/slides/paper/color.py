"""The paper's color signature: rg histogram, kernel density estimate, and equivalent ellipse."""

from typing import NamedTuple

import cv2
import numpy as np

from paarvai.slides.parameters import PaperParameters

SAMPLE_GRID = (256, 192)
MAX_PEAK_COUNT = 3
MIN_PEAK_MASS = 0.02  # fraction of the density
MIN_PEAK_HEIGHT = 0.005  # fraction of the highest peak
BASELINE_BITS = 5  # bits per channel of the histogram that is stored for the baseline filter

COLOR_DTYPE = np.dtype([
    ("ellipse", "f4", 6),
    ("peaks", "f4", (MAX_PEAK_COUNT, 7)),  # an ellipse and its fraction of the density
    ("spread", "f4", 18),
    ("histogram", "f2", 4**BASELINE_BITS),
])  # fmt: skip


class Ellipse(NamedTuple):
    """The color feature c_f. `angle` is that of the major axis, in radians from -π/2 to π/2."""

    mean_r: float
    mean_g: float
    sigma_r: float
    sigma_g: float
    angle: float
    density: float  # the fraction of the density inside the ellipse

    @property
    def axes(self) -> tuple[float, float]:
        """The semi-major and semi-minor axes."""
        return max(self.sigma_r, self.sigma_g), min(self.sigma_r, self.sigma_g)

    def compute_outline(self, point_count: int = 40) -> np.ndarray:
        """Return (`point_count`, 2) rows of r and g."""
        angles, (a, b) = np.linspace(0, 2 * np.pi, point_count), self.axes
        points = (a * np.cos(angles) + 1j * b * np.sin(angles)) * np.exp(1j * self.angle)
        return np.column_stack([self.mean_r + points.real, self.mean_g + points.imag])


def compute_chromaticity(image: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Return r = R / I and g = G / I, with I = R + G + B, from each channel's top `bits`. Black is gray."""
    red, green, blue = (channel.astype(np.float32) for channel in cv2.split(image >> (8 - bits)))
    is_black = (red + green + blue == 0).astype(np.float32)
    intensity = red + green + blue + 3 * is_black
    return (red + is_black) / intensity, (green + is_black) / intensity


def compute_rg_histogram(image: np.ndarray, bits: int) -> np.ndarray:
    """Equation 1: h[int(M r), int(M g)] is the fraction of the RGB pixels in that bin; M = 2^`bits` - 1."""
    return _bin_chromaticity(*compute_chromaticity(image, bits), bits)


def build_epanechnikov_kernel(bandwidth: float, bits: int) -> np.ndarray:
    """Equation 4 on the histogram grid: K(u) ∝ 1 - u·u inside the unit disc, normalized to sum 1."""
    radius = bandwidth * (2**bits - 1)
    u = np.arange(-int(radius), int(radius) + 1) / radius
    kernel = np.maximum(1 - u[:, None] ** 2 - u**2, 0)
    return (kernel / kernel.sum()).astype(np.float32)


def estimate_kernel_density(histogram: np.ndarray, bandwidth: float) -> np.ndarray:
    """Convolve an rg `histogram` with the radial kernel of equation 4. The result sums to 1.

    Equation 3 writes a product of one-dimensional kernels instead. `bandwidth` is in units of r and g.
    """
    kernel = build_epanechnikov_kernel(bandwidth, len(histogram).bit_length() - 1)
    density = np.maximum(cv2.filter2D(histogram, -1, kernel, borderType=cv2.BORDER_CONSTANT), 0)
    return density / density.sum()


def fit_equivalent_ellipse(density: np.ndarray) -> Ellipse:
    """Equation 5: the moments of a square `density`, indexed [r, g], with the angle from the covariance."""
    steps = len(density) - 1
    moments = cv2.moments(density)  # OpenCV's x is g, and its y is r
    mass = moments["m00"]
    mean_r, mean_g = moments["m01"] / mass, moments["m10"] / mass
    # The variance of a uniform bin, 1/12, keeps the ellipse of a single color from degenerating.
    sigma_r, sigma_g = (np.sqrt(moments[name] / mass + 1 / 12) for name in ("mu02", "mu20"))
    angle = 0.5 * np.arctan2(2 * moments["mu11"], moments["mu02"] - moments["mu20"])
    r, g = np.divmod(np.flatnonzero(density > 0), len(density))
    rotated = ((r - mean_r) + 1j * (g - mean_g)) * np.exp(-1j * angle)
    inside = (rotated.real / max(sigma_r, sigma_g)) ** 2 + (rotated.imag / min(sigma_r, sigma_g)) ** 2 <= 1
    center = (mean_r + 0.5) / steps, (mean_g + 0.5) / steps
    return Ellipse(
        *center, sigma_r / steps, sigma_g / steps, angle, float(density[r, g][inside].sum() / mass)
    )


def fit_peak_ellipses(density: np.ndarray) -> list[tuple[Ellipse, float]]:
    """The paper's first extension: an ellipse for each main peak of `density`, with its mass.

    Each bin is assigned to the nearest peak.
    """
    window = np.ones((2 * (len(density) // 32) + 3,) * 2, np.uint8)
    is_peak = (density >= cv2.dilate(density, window)) & (density >= MIN_PEAK_HEIGHT * density.max())
    centers = cv2.connectedComponentsWithStats(is_peak.astype(np.uint8))[3][1:]
    r, g = np.divmod(np.flatnonzero(density > 1e-7), len(density))
    assignments = ((g[:, None] - centers[:, 0]) ** 2 + (r[:, None] - centers[:, 1]) ** 2).argmin(axis=1)
    masses = np.bincount(assignments, density[r, g])
    ellipses: list[tuple[Ellipse, float]] = []
    for peak in np.argsort(-masses)[:MAX_PEAK_COUNT]:
        if masses[peak] >= MIN_PEAK_MASS or not ellipses:
            peak_density, bins = np.zeros_like(density), (r[assignments == peak], g[assignments == peak])
            peak_density[bins] = density[bins]
            ellipses.append((fit_equivalent_ellipse(peak_density), float(masses[peak])))
    return ellipses


def compute_spatial_spread(r: np.ndarray, g: np.ndarray) -> np.ndarray:
    """The second extension: 18 values, the mean r and g of each of 3 × 3 blocks minus the image's mean."""
    blocks = cv2.resize(cv2.merge([r, g]), (3, 3), interpolation=cv2.INTER_AREA)
    return (blocks - blocks.mean(axis=(0, 1))).ravel()


def subsample_pixels(image: np.ndarray) -> np.ndarray:
    """Sample `image` on `SAMPLE_GRID` by nearest neighbor, since averaging would create new colors."""
    return cv2.resize(image, SAMPLE_GRID, interpolation=cv2.INTER_NEAREST)


def compute_color_signature(image: np.ndarray, parameters: PaperParameters) -> np.ndarray:
    """Return one `COLOR_DTYPE` record for an RGB `image`, with the features of every color filter."""
    r, g = compute_chromaticity(subsample_pixels(image), parameters.bits)
    density = estimate_kernel_density(_bin_chromaticity(r, g, parameters.bits), parameters.bandwidth)
    record = np.zeros(1, COLOR_DTYPE)
    record["ellipse"] = fit_equivalent_ellipse(density)
    for index, (ellipse, mass) in enumerate(fit_peak_ellipses(density)):
        record["peaks"][0, index] = (*ellipse, mass)
    record["spread"] = compute_spatial_spread(r, g)
    record["histogram"] = _bin_chromaticity(r, g, BASELINE_BITS).ravel()
    return record


def _bin_chromaticity(r: np.ndarray, g: np.ndarray, bits: int) -> np.ndarray:
    side = 2**bits
    bins = (r * (side - 1)).astype(np.int32) * side + (g * (side - 1)).astype(np.int32)
    counts = np.bincount(bins.ravel(), minlength=side * side)
    return (counts / bins.size).astype(np.float32).reshape(side, side)
