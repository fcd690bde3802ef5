"""Inference of the layout network, and sampling of its output maps."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from onnxruntime import InferenceSession

from paarvai.core.onnx_session import open_session
from paarvai.imaging.resize import get_size
from paarvai.tamil.detection import network_output
from paarvai.tamil.layout.preprocessing import PreprocessedPage
from paarvai.tamil.layout.text_line import TextLine

MODEL_PATH = Path(__file__).parent / "layout.onnx"
MAX_UPSCALE = 1.5
MAX_INPUT_PIXEL_COUNT = 8_000_000
SAMPLES_PER_LINE = 16


@dataclass(frozen=True)
class LayoutMaps:
    """The network's outputs, as `network_output` describes them, for an input of `scale` times the page."""

    band_logits: np.ndarray
    attributes: np.ndarray  # channels × height × width
    scale: float

    def sample_channel(self, channel: int, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return one attribute `channel` at each point of the preprocessed page."""
        return self.attributes[channel][self._locate(x, y)]

    def sample_line(self, line: TextLine) -> np.ndarray:
        """Return the mean of each attribute channel along the center of `line`."""
        x = np.linspace(line.left, line.right, SAMPLES_PER_LINE + 2)[1:-1]
        return self.attributes[:, *self._locate(x, line.compute_center_y(x))].mean(axis=1)

    def _locate(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        factor, (height, width) = self.scale / network_output.ATTRIBUTE_STRIDE, self.attributes.shape[1:]
        return (y * factor).astype(int).clip(0, height - 1), (x * factor).astype(int).clip(0, width - 1)


def predict_layout_maps(image: np.ndarray, page: PreprocessedPage, x_height: float) -> LayoutMaps:
    """Run the network on the input `image` of `page`, scaled for text with an `x_height` in page pixels."""
    scale = min(
        network_output.X_HEIGHT / x_height, MAX_UPSCALE, (MAX_INPUT_PIXEL_COUNT / page.darkness.size) ** 0.5
    )
    multiple = network_output.SIZE_MULTIPLE
    width, height = (int(side * scale / multiple + 1) * multiple for side in get_size(page.darkness))
    pixels = page.resample(image, scale, (width, height))
    inputs = cv2.dnn.blobFromImage(
        pixels if pixels.ndim == 3 else cv2.merge([pixels] * 3), 1 / 127.5, mean=(127.5,) * 3
    )
    band_logits, attributes = _get_session().run(None, {"image": inputs})
    return LayoutMaps(band_logits[0, 0], attributes[0], scale)


@cache
def _get_session() -> InferenceSession:
    return open_session(MODEL_PATH)
