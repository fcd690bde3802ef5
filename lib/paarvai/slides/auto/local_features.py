"""Upright RootSIFT-like local features, quantized to visual words with a 64-bit Hamming embedding."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from paarvai.core.bundle import Bundle
from paarvai.core.jit import compile_kernel
from paarvai.imaging.resize import get_size, resize_image
from paarvai.slides.auto.filters import filter_band_pass

VOCABULARY_PATH = Path(__file__).with_name("vocabulary.npz")

# x and y are in 255ths of the image. `size` is the patch scale, in thirds of an octave.
LOCAL_FEATURE_DTYPE = np.dtype([("word", "u2"), ("code", "u8"), ("x", "u1"), ("y", "u1"), ("size", "i1")])

SLIDE_SIDES = (340, 270, 214, 170, 135)  # pyramid levels: the square root of the area, in pixels
PIXELS_PER_PATCH = 330
PATCH_RADIUS = 12
MIN_KEYPOINT_AMPLITUDE, MIN_HESSIAN_DETERMINANT = 0.3, 0.15
BLOCK_SIZE = 128  # patches per matrix product, so that their similarities to all words fit the CPU cache


@dataclass(frozen=True)
class Patches:
    descriptors: np.ndarray  # (n, 128) unit vectors: 4 × 4 cells of 8 gradient orientations
    positions: np.ndarray  # (n, 2) in unit coordinates of the image
    sizes: np.ndarray  # (n,) scales, in thirds of an octave


def describe_patches(gray: np.ndarray, levels: tuple[int, ...]) -> Patches:
    """Detect and describe keypoints in `gray`, at each of the descending pyramid `levels`."""
    shape = np.divide(get_size(gray), np.sqrt(gray.size))
    descriptors, positions, sizes = [], [], []
    for side in levels:
        width, height = np.maximum(np.rint(shape * side / 2).astype(int) * 2, 2 * PATCH_RADIUS + 4).tolist()
        resize = cv2.resize if gray.shape[1] < 1.5 * width else resize_image
        gray = resize(gray, (width, height))
        band = cv2.blur(filter_band_pass(gray), (3, 3))
        x, y = _detect_keypoints(band, band.size // PIXELS_PER_PATCH)
        descriptors.append(_compute_gradient_histograms(band, x, y))
        positions.append((np.column_stack([x, y]) + 0.5) / (width, height))
        sizes.append(np.full(len(x), round(3 * np.log2(SLIDE_SIDES[0] / side))))
    roots = np.sqrt(np.concatenate(descriptors))
    roots /= np.linalg.norm(roots, axis=1, keepdims=True) + 1e-6
    return Patches(roots, np.concatenate(positions), np.concatenate(sizes))


def extract_local_features(
    gray: np.ndarray, levels: tuple[int, ...] = SLIDE_SIDES, words_per_patch: int = 1
) -> np.ndarray:
    """Return `words_per_patch` `LOCAL_FEATURE_DTYPE` records per keypoint, one for each nearest word.

    A record's code holds the signs of the descriptor's residual from its word.
    """
    patches, vocabulary = describe_patches(gray, levels), _load_vocabulary()
    vectors = (patches.descriptors - vocabulary["mean"]) @ vocabulary["axes"]
    words = _find_nearest_words(vectors, words_per_patch)
    features = np.empty(words.shape, LOCAL_FEATURE_DTYPE)
    features["word"] = words
    features["code"] = np.packbits(vectors[:, None] > vocabulary["words"][words], axis=2).view("<u8")[..., 0]
    features["x"], features["y"] = np.rint(patches.positions.T * 255)[..., None]
    features["size"] = patches.sizes[:, None]
    return features.ravel()


def get_vocabulary_size() -> int:
    return len(_load_vocabulary()["words"])


@cache
def _load_vocabulary() -> dict[str, np.ndarray]:
    arrays = {name: array.astype(np.float32) for name, array in Bundle.read(VOCABULARY_PATH).arrays.items()}
    # [v, 1] · [w, -|w|² / 2] is largest for the word w that is nearest to v.
    columns = np.vstack([arrays["words"].T, -np.square(arrays["words"]).sum(axis=1) / 2])
    return {**arrays, "columns": columns}


def _find_nearest_words(vectors: np.ndarray, count: int) -> np.ndarray:
    homogeneous = np.column_stack([vectors, np.ones(len(vectors), np.float32)])
    words = np.empty((len(vectors), count), np.int64)
    for start in range(0, len(vectors), BLOCK_SIZE):
        similarities = homogeneous[start : start + BLOCK_SIZE] @ _load_vocabulary()["columns"]
        for rank in range(count):
            nearest = words[start : start + BLOCK_SIZE, rank] = similarities.argmax(axis=1)
            similarities[np.arange(len(nearest)), nearest] = -np.inf
    return words


def _detect_keypoints(band: np.ndarray, max_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return x and y of the extrema of `band` with the largest Hessian determinant, which rejects ridges."""
    amplitude = np.abs(band)
    is_extremum = amplitude >= cv2.dilate(amplitude, np.ones((3, 3), np.uint8))
    is_extremum &= amplitude > MIN_KEYPOINT_AMPLITUDE
    y, x = np.divmod(np.flatnonzero(is_extremum[2:-2, 2:-2]), band.shape[1] - 4)
    x, y = x + 2, y + 2
    xx = band[y, x - 2] + band[y, x + 2] - 2 * band[y, x]
    yy = band[y - 2, x] + band[y + 2, x] - 2 * band[y, x]
    xy = band[y + 1, x + 1] + band[y - 1, x - 1] - band[y + 1, x - 1] - band[y - 1, x + 1]
    determinant = xx * yy - xy * xy
    best = np.argsort(-determinant)[: min(max_count, np.count_nonzero(determinant > MIN_HESSIAN_DETERMINANT))]
    return x[best], y[best]


@compile_kernel(fastmath=True)
def _compute_gradient_histograms(band: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Return (n, 128) orientation histograms around the keypoints, from one integral image per bin."""
    height, width = band.shape
    sums = np.zeros((height, width, 8), np.float32)
    row = np.empty(8, np.float32)
    for y in range(1, height - 1):
        row[:] = 0
        for x in range(1, width - 1):
            dx, dy = band[y, x + 1] - band[y, x - 1], band[y + 1, x] - band[y - 1, x]
            axial, diagonal = abs(abs(dx) - abs(dy)), 1.414 * min(abs(dx), abs(dy))
            row[int(dx > 0) if abs(dx) > abs(dy) else 2 + int(dy > 0)] += axial
            row[4 + 2 * int(dx > 0) + int(dy > 0)] += diagonal
            for orientation in range(8):
                sums[y, x, orientation] = sums[y - 1, x, orientation] + row[orientation]
    histograms = np.zeros((len(xs), 128), np.float32)
    for i in range(len(xs)):
        for cell in range(16):
            x, y = xs[i] + 5 * (cell % 4) - 8, ys[i] + 5 * (cell // 4) - 8
            for radius in (2, 4):  # two nested boxes approximate a Gaussian window
                left, right = min(max(x - radius, 0), width - 2), min(max(x + radius, 0), width - 2)
                top, bottom = min(max(y - radius, 0), height - 2), min(max(y + radius, 0), height - 2)
                for d in range(8):
                    total = (
                        sums[bottom, right, d]
                        - sums[top, right, d]
                        - sums[bottom, left, d]
                        + sums[top, left, d]
                    )
                    histograms[i, cell * 8 + d] += max(total, 0) / radius
    return histograms
