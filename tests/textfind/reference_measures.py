"""The five measures as the paper writes them, with SciPy doing the sums."""

import numpy as np
from scipy import ndimage, signal


def compute_reference_measures(
    gray, radii=(3, 6, 3, 16, 16), bins=16, directions=16, convolve=signal.convolve2d
):
    def sum_over_disc(plane, radius, margin=0):
        y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
        padded = np.pad(plane.astype(float), radius + margin, mode="symmetric")
        return convolve(padded, (x * x + y * y <= radius * radius).astype(float), mode="valid")

    levels = gray.astype(float)
    pixel_count = sum_over_disc(np.ones((1, 1)), radii[0]).item()
    m1 = sum_over_disc(levels**2, radii[0]) - sum_over_disc(levels, radii[0]) ** 2 / pixel_count

    dx, dy = ndimage.sobel(levels, axis=1), ndimage.sobel(levels, axis=0)
    magnitude = np.hypot(dx, dy)
    m2 = sum_over_disc(magnitude, radii[1])

    height, width = gray.shape
    m3 = np.zeros(gray.shape)
    for j in range(bins):
        counts = sum_over_disc(levels * bins // 256 == j, radii[2], margin=1)
        for y, x in np.ndindex(3, 3):
            if (y, x) != (1, 1):
                m3 += (counts[1:-1, 1:-1] - counts[y : y + height, x : x + width]) ** 2

    direction = np.rint(np.arctan2(dy, dx) * directions / (2 * np.pi)) % directions
    histograms = {
        radius: np.stack(
            [sum_over_disc(magnitude * (direction == theta), radius) for theta in range(directions)]
        )
        for radius in set(radii[3:])
    }
    histogram, half = histograms[radii[3]], directions // 2
    m4 = ((histogram[:half] - histogram[half:]) ** 2).sum(axis=0) / histogram.sum(axis=0).clip(1e-6)
    histogram = histograms[radii[4]]
    m5 = ((histogram - histogram.mean(axis=0)) ** 2).sum(axis=0)
    return np.stack([m1, m2, m3, m4, m5])
