"""Quadrilaterals: (4, 2) arrays of x, y corners, clockwise from the top left, in `Shape` coordinates."""

import math

import cv2
import numpy as np

from paarvai.core.errors import InvalidInputError

MIN_SIDE_PIXELS = 8
MAX_UNFILTERED_DOWNSCALE = 1.5  # bilinear warping aliases beyond this factor


def make_rectangle(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    """Return the corners of an axis-aligned rectangle."""
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float64)


UNIT_SQUARE = make_rectangle(0, 0, 1, 1)


def compute_homography(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return the (3, 3) homography that maps quadrilateral `source` to `target`."""
    return cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))


def transform_points(points: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Map `points` of shape (..., 2) by the homography from quadrilateral `source` to `target`."""
    homography = compute_homography(source, target)
    transformed = cv2.perspectiveTransform(points.reshape(1, -1, 2).astype(np.float64), homography)
    return transformed.reshape(points.shape)


def measure_sides(corners: np.ndarray) -> tuple[float, float]:
    """Return the mean width and the mean height."""
    a, b, c, d = corners.tolist()
    return (math.dist(a, b) + math.dist(d, c)) / 2, (math.dist(a, d) + math.dist(b, c)) / 2


def is_convex(corners: np.ndarray) -> bool:
    """Return whether the quadrilateral is convex and clockwise, as a rectangle seen from the front is."""
    edges = corners[[1, 2, 3, 0]] - corners
    next_edges = edges[[1, 2, 3, 0]]
    return bool((edges[:, 0] * next_edges[:, 1] - edges[:, 1] * next_edges[:, 0] > 0).all())


def order_corners(points: np.ndarray) -> np.ndarray:
    """Return four `points` unchanged if they are clockwise, and else sorted clockwise from the top left.

    Raises:
        InvalidInputError: If they are not a convex quadrilateral with sides of `MIN_SIDE_PIXELS`.
    """
    corners = np.asarray(points, np.float64)
    if corners.shape == (4, 2) and np.isfinite(corners).all():
        if not is_convex(corners):
            x, y = (corners - corners.mean(axis=0)).T
            corners = corners[np.argsort(np.arctan2(y, x))]
        if is_convex(corners) and min(measure_sides(corners)) >= MIN_SIDE_PIXELS:
            return corners
    raise InvalidInputError(
        f"The screen needs four corners that form a convex quadrilateral with sides of at least "
        f"{MIN_SIDE_PIXELS} pixels, not {str(corners.round(1).tolist())[:100]}."
    )


def compute_corner_displacement(first: np.ndarray, second: np.ndarray) -> float:
    """Return the largest coordinate difference between corresponding corners, relative to `first`'s sides."""
    return float(np.abs((first - second) / measure_sides(first)).max())


def rectify_image(
    image: np.ndarray, corners: np.ndarray, size: tuple[int, int], outside: int | None = None
) -> np.ndarray:
    """Warp the quadrilateral `corners` of `image` to a rectangle of (width, height) `size`.

    Pixels beyond the image have the gray level `outside`, or replicate the border if it is None.
    """
    downscale = min(np.divide(measure_sides(corners), size))
    if downscale > MAX_UNFILTERED_DOWNSCALE:
        image = cv2.resize(image, None, fx=1 / downscale, fy=1 / downscale, interpolation=cv2.INTER_AREA)
        corners = corners / downscale
    # OpenCV's integer coordinates are pixel centers.
    output_to_image = compute_homography(make_rectangle(0, 0, *size) - 0.5, corners - 0.5)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    return cv2.warpPerspective(image, output_to_image, size, None, flags, border, (outside or 0,) * 3)
