"""Simulated photos of a printed page that lies bent on a table."""

import cv2
import numpy as np

from paarvai.imaging.quads import compute_homography, make_rectangle
from paarvai.imaging.resize import fit_image, get_size
from paarvai.synth.degradation import generate_smooth_noise, simulate_sensor

PHOTO_SIDE, PAGE_SIDE = 1200, 860  # pixels
CURL_WAVELENGTH, CURL_AMPLITUDE = 420, 15  # pixels; the amplitude is a standard deviation
CREASE_WAVELENGTH, CREASE_AMPLITUDE = 110, 2.5


def simulate_printout(page: np.ndarray, seed: int, degrees: float = 0.0) -> np.ndarray:
    """Return an RGB photo of the RGB `page`, rotated clockwise by `degrees`, curled, creased and shaded."""
    rng, page, shape = np.random.default_rng(seed), fit_image(page, PAGE_SIDE), (PHOTO_SIDE, PHOTO_SIDE)
    outline = make_rectangle(0, 0, *get_size(page))
    rotation = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    corners = (outline - outline.mean(axis=0)) @ rotation + PHOTO_SIDE / 2 + rng.uniform(-35, 35, (4, 2))
    table = np.full((*shape, 3), rng.uniform(60, 150, 3), np.uint8)
    cv2.warpPerspective(
        page, compute_homography(outline, corners), shape, table, borderMode=cv2.BORDER_TRANSPARENT
    )
    y, x = (
        axis
        + CURL_AMPLITUDE * generate_smooth_noise(shape, CURL_WAVELENGTH, rng)
        + CREASE_AMPLITUDE * generate_smooth_noise(shape, CREASE_WAVELENGTH, rng)
        for axis in np.indices(shape)
    )
    photo = cv2.remap(
        table, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    shading = np.clip(0.7 + 0.1 * generate_smooth_noise(shape, CREASE_WAVELENGTH, rng), 0.3, 1)
    return simulate_sensor((photo * shading[..., None]).astype(np.uint8), rng, 0.8, 3, 85)
