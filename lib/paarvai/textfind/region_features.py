"""A fixed-length description of each text region, from which its class is predicted."""

from collections.abc import Sequence
from functools import cache, partial

import cv2
import numpy as np
import onnxruntime

from paarvai.core.bundle import Bundle
from paarvai.core.onnx_session import open_session
from paarvai.imaging.quads import (
    UNIT_SQUARE,
    compute_homography,
    make_rectangle,
    measure_sides,
    transform_points,
)
from paarvai.imaging.resize import get_size
from paarvai.textfind.auto import network, onnx_graph
from paarvai.textfind.auto.network import Weights
from paarvai.textfind.examples import convert_to_rgb
from paarvai.textfind.methods import MODELS_DIRECTORY

# Deeper stages classify no better. Stored classifiers depend on these stages' weights, which are PP-OCRv6's.
STAGE_COUNT = 2
VIEW_HEIGHT, TEXT_HEIGHT = 64, 44  # pixels of the close view, and of the region within it
VIEW_WIDTH_RANGE = (64, 320)  # a longer line is cropped to its middle
CONTEXT_SIDE, CONTEXT_MARGIN = 64, 2.0  # the context view, in pixels; its margin, in region heights
COLOR_PERCENTILES = (10, 50, 90)
LAYOUT_FEATURE_COUNT = 6 + 2 * 3 * len(COLOR_PERCENTILES)  # geometry and color, which come last


def compute_region_features(image: np.ndarray, polygons: Sequence[np.ndarray]) -> np.ndarray:
    """Return a float32 row for each of `polygons`, which are (n, 2) outlines in pixels of the uint8 `image`.

    A row holds the pretrained backbone's activations, pooled over a close view and a context view, and then
    the region's geometry and colors. It does not depend on a fine-tuned detector, so it can be cached.
    """
    pyramid = [convert_to_rgb(image)]
    while min(get_size(pyramid[-1])) > VIEW_HEIGHT:
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    return np.array([_describe_region(pyramid, _fit_rectangle(polygon)) for polygon in polygons], np.float32)


def _describe_region(pyramid: Sequence[np.ndarray], corners: np.ndarray) -> np.ndarray:
    width, height = measure_sides(corners)
    text_width = TEXT_HEIGHT * width / height
    multiple = network.INPUT_MULTIPLE
    view_width = int(np.clip(np.ceil(text_width / multiple) * multiple, *VIEW_WIDTH_RANGE))
    view = _extract_view(
        pyramid, corners, (view_width / text_width, VIEW_HEIGHT / TEXT_HEIGHT), (view_width, VIEW_HEIGHT)
    )
    context_extent = 1 + 2 * CONTEXT_MARGIN * height / width, 1 + 2 * CONTEXT_MARGIN
    context = _extract_view(pyramid, corners, context_extent, (CONTEXT_SIDE, CONTEXT_SIDE))
    pooled = []
    for [stage] in _load_backbone().run(None, {"images": view[None]}):
        pooled += [stage.mean(axis=(0, 1)), stage.std(axis=(0, 1))]
    pooled += [stage.mean(axis=(0, 1)) for [stage] in _load_backbone().run(None, {"images": context[None]})]
    size = get_size(pyramid[0])
    geometry = [
        *np.log([width / max(size), height / max(size), width / height]),
        *corners.mean(axis=0) / size,
        abs(corners[1, 1] - corners[0, 1]) / width,  # the sine of the slope
    ]
    colors = [
        np.percentile(cv2.cvtColor(pixels[::2, ::2], cv2.COLOR_RGB2LAB), COLOR_PERCENTILES, axis=(0, 1))
        for pixels in (view, context)
    ]
    return np.concatenate([*pooled, geometry, np.ravel(colors)])


def _fit_rectangle(polygon: np.ndarray) -> np.ndarray:
    """Return the minimum-area rectangle, clockwise, starting with the side that points most to the right."""
    center, sides, angle = cv2.minAreaRect(np.asarray(polygon, np.float32))
    corners = cv2.boxPoints((center, (max(sides[0], 2), max(sides[1], 2)), angle)).astype(float)
    edges = np.roll(corners, -1, axis=0) - corners
    return np.roll(corners, -np.argmax(edges[:, 0] / np.hypot(*edges.T)), axis=0)


def _extract_view(
    pyramid: Sequence[np.ndarray], corners: np.ndarray, extent: tuple[float, float], size: tuple[int, int]
) -> np.ndarray:
    """Warp the rectangle `corners`, scaled about its center by `extent` (x, y), to `size` pixels.

    It samples the coarsest level of the image `pyramid` that has enough resolution, to limit aliasing.
    """
    half = np.divide(extent, 2)
    quad = transform_points(make_rectangle(*0.5 - half, *0.5 + half), UNIT_SQUARE, corners)
    level = int(np.clip(np.log2(min(np.divide(measure_sides(quad), size))), 0, len(pyramid) - 1))
    homography = compute_homography(quad / 2**level, make_rectangle(0, 0, *size))
    return cv2.warpPerspective(pyramid[level], homography, size, borderMode=cv2.BORDER_REPLICATE)


@cache
def _load_backbone() -> onnxruntime.InferenceSession:
    arrays = Bundle.read(MODELS_DIRECTORY / "auto.npz").arrays
    weights: Weights = {name: array.astype(np.float32) for name, array in arrays.items()}
    return open_session(
        onnx_graph.build_batch_graph(weights, partial(network.run_backbone, stage_count=STAGE_COUNT))
    )
