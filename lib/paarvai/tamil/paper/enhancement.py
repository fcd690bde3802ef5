"""The paper's preprocessing (section 2.1). A darkness image is uint8 (height, width): 0 is background."""

import functools

import cv2
import numpy as np

EDGE_GAIN = 2.0  # slope of the soft threshold
MIN_SINGULAR_VALUE_RATIO = 0.12  # smaller terms of a kernel's separable approximation are dropped


def build_equalization_table(darkness: np.ndarray, limit: float | None) -> np.ndarray:
    """Return the 256-entry look-up table of histogram equalization.

    With a `limit`, the histogram is clipped at limit / 256 and the excess redistributed, as in CLAHE.
    """
    frequencies = np.bincount(darkness[::3, ::3].ravel(), minlength=256) / darkness[::3, ::3].size
    if limit is not None:
        frequencies = np.minimum(frequencies, limit / 256)
        headroom = limit / 256 - frequencies
        frequencies += headroom * (1 - frequencies.sum()) / max(headroom.sum(), 1e-9)
    return np.rint(255 * (np.cumsum(frequencies) - frequencies[0]) / max(1 - frequencies[0], 1e-9)).astype(
        np.uint8
    )


def build_gabor_kernel(wavelength: float, theta: float, psi: float, sigma: float, gamma: float) -> np.ndarray:
    """Return g(x, y) = exp(−(x′² + γ²y′²) / 2σ²) · cos(2πx′/λ + ψ), with x′ and y′ rotated by θ.

    `wavelength` and `sigma` are in pixels, `theta` and `psi` in radians. The kernel is square and float32.
    """
    radius = max(round(2 * sigma / min(gamma, 1)), 1)
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    rotated_x, rotated_y = x * np.cos(theta) + y * np.sin(theta), -x * np.sin(theta) + y * np.cos(theta)
    envelope = np.exp(-(rotated_x**2 + gamma**2 * rotated_y**2) / (2 * sigma**2))
    return (envelope * np.cos(2 * np.pi * rotated_x / wavelength + psi)).astype(np.float32)


def compute_gabor_response(darkness: np.ndarray, kernels: list[np.ndarray]) -> np.ndarray:
    """Return the uint8 maximum response over `kernels`; a black stroke of the matching width gives 255."""
    response = np.zeros(darkness.shape, np.int16)
    for kernel in kernels:
        # A low-rank approximation replaces the 2-D convolution with a few separable ones.
        columns, singular_values, rows = np.linalg.svd(kernel / max(kernel[kernel > 0].sum(), 1e-6))
        terms = (
            cv2.sepFilter2D(darkness, cv2.CV_16S, rows[rank], columns[:, rank] * singular_values[rank])
            for rank in np.flatnonzero(singular_values >= MIN_SINGULAR_VALUE_RATIO * singular_values[0])
        )
        cv2.max(response, functools.reduce(cv2.add, terms), dst=response)
    return cv2.convertScaleAbs(response)


def compute_otsu_threshold(darkness: np.ndarray) -> float:
    """Return Otsu's threshold, the level that minimizes the within-class variance."""
    return float(cv2.threshold(darkness[::2, ::2].copy(), 0, 255, cv2.THRESH_OTSU)[0])


def compute_bernsen_threshold(darkness: np.ndarray, window: int, floor: float) -> np.ndarray:
    """Return Bernsen's per-pixel threshold: the midrange in a square of `window` pixels, at least `floor`."""
    structuring_element = np.ones((window, window), np.uint8)
    midrange = cv2.addWeighted(
        cv2.dilate(darkness, structuring_element), 0.5, cv2.erode(darkness, structuring_element), 0.5, 0
    )
    return np.maximum(cv2.blur(midrange, (window, window)), np.uint8(floor))


def apply_soft_threshold(darkness: np.ndarray, threshold: np.ndarray) -> np.ndarray:
    """Return an anti-aliased uint8 image that exceeds 127 exactly where `darkness` exceeds `threshold`."""
    return cv2.addWeighted(darkness, EDGE_GAIN, threshold, -EDGE_GAIN, 127)


def compute_region_of_interest(foreground: np.ndarray, closing: int, opening: int) -> np.ndarray:
    """Return the boolean mask of the text blocks in `foreground`.

    Closing by a square of `closing` pixels joins letters. Opening by a vertical bar of `opening` pixels
    removes specks and rules.
    """
    blocks = cv2.morphologyEx(
        foreground.view(np.uint8), cv2.MORPH_CLOSE, np.ones((closing | 1, closing | 1), np.uint8)
    )
    blocks = cv2.morphologyEx(blocks, cv2.MORPH_OPEN, np.ones((opening | 1, 1), np.uint8))
    # The dilation includes adjacent dots and punctuation.
    return cv2.dilate(blocks, np.ones((2 * closing | 1, 5 * closing | 1), np.uint8)).view(bool)
