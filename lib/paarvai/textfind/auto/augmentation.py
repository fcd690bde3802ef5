"""Random crops of an image and its target maps."""

from collections.abc import Sequence

import cv2
import numpy as np

from paarvai.textfind.auto.network import OUTPUT_STRIDE

PADDING_COLOR = (128, 128, 128)


def sample_transform(
    image_size: tuple[int, int],
    center: np.ndarray,
    crop_side: int,
    scale: float,
    angle: float,
    rng: np.random.Generator,
    distortion: float = 0.08,
) -> np.ndarray:
    """Return a 2 × 3 affine matrix from image pixels to crop pixels.

    Args:
        image_size: Width and height.
        center: The x, y to put in the middle of the crop. It is clipped to keep the crop in the image.
        crop_side: In pixels.
        scale: Crop pixels per image pixel.
        angle: The rotation, in radians.
        rng: Draws the distortion.
        distortion: The standard deviation of the log aspect ratio. Half of it is that of the shear.
    """
    stretch, shear = np.exp(rng.normal(0, distortion)), rng.normal(0, distortion / 2)
    cos, sin = np.cos(angle), np.sin(angle)
    linear = scale * np.array([[cos, -sin], [sin, cos]]) @ np.array([[stretch, shear], [0, 1]])
    margin = np.minimum(0.45 * crop_side / scale, np.divide(image_size, 2))
    center = np.clip(center, margin, image_size - margin)
    return np.column_stack([linear, crop_side / 2 - linear @ center])


def crop_example(
    image: np.ndarray, target_maps: Sequence[np.ndarray], transform: np.ndarray, crop_side: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Warp `image` to a square of `crop_side`, and each of `target_maps` to that over `OUTPUT_STRIDE`.

    Outside the image, the targets and their weights are 0.
    """
    if np.linalg.det(transform[:, :2]) < 0.5:  # bilinear sampling would alias
        image = cv2.GaussianBlur(image, (3, 3), 0.4 / np.sqrt(abs(np.linalg.det(transform[:, :2]))))
    crop = _warp_affine(image, transform, crop_side, PADDING_COLOR)
    side = crop_side // OUTPUT_STRIDE
    return crop, [_warp_affine(targets, transform / OUTPUT_STRIDE, side, (0,)) for targets in target_maps]


def _warp_affine(pixels: np.ndarray, transform: np.ndarray, side: int, fill: tuple[int, ...]) -> np.ndarray:
    # OpenCV's origin is the center of the first pixel; ours is its corner.
    matrix = np.column_stack([transform[:, :2], transform @ (0.5, 0.5, 1) - 0.5])
    return cv2.warpAffine(pixels, matrix, (side, side), borderValue=fill)
