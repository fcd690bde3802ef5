"""Drawing polygons on an image."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from paarvai.core.palette import parse_hex_color
from paarvai.imaging.resize import get_size

OUTLINE_THICKNESS = 2


def draw_outlines(
    image: np.ndarray, polygons: Mapping[str, Sequence[ArrayLike]], size: tuple[int, int] | None = None
) -> np.ndarray:
    """Return a copy of the RGB `image` with the outlines of `polygons`, each on a dark rim.

    Args:
        polygons: By color ("#RRGGBB"). Each is (point count, 2).
        size: The width and height of the polygons' coordinate system. The default is the image's.
    """
    result, scale = image.copy(), np.divide(get_size(image), size or get_size(image))
    for color, outlines in polygons.items():
        contours = [np.rint(np.asarray(outline) * scale - 0.5).astype(np.int32) for outline in outlines]
        cv2.polylines(result, contours, True, (0, 0, 0), OUTLINE_THICKNESS + 1, cv2.LINE_AA)
        cv2.polylines(result, contours, True, parse_hex_color(color), OUTLINE_THICKNESS, cv2.LINE_AA)
    return result
