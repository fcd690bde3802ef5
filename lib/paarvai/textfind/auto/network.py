"""The detector's architecture, written once against `Operators`, which ONNX, JAX and PyTorch each implement.

The backbone has the layout of PP-OCRv6 small's. The decoder is a feature pyramid network (Lin et al., 2017).
Weights are a flat dictionary: `NAME.weight` is (output channels, input channels / groups, height, width), and
`NAME.bias` is (output channels,).
"""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

type Tensor = Any  # a batch of feature maps, in the layout of the `Operators` that made it
type Weights = dict[str, np.ndarray]

INPUT_MULTIPLE = 32  # the input's height and width are multiples of this
OUTPUT_STRIDE = 2  # input pixels per output pixel, along each axis
STAGE_BLOCK_COUNTS = (2, 3, 5, 3)  # the stages have strides 4, 8, 16 and 32
STAGE_COUNT = len(STAGE_BLOCK_COUNTS)
EXCITED_BLOCKS = frozenset({(0, 0), (1, 1), (2, 1), (2, 3), (3, 1)})  # (stage, block) with channel attention
FINE_PRINT_STAGE = 1
GRANULARITIES = (
    "line",
    "word",
    "paragraph",
    "sign",
)  # the pretrained output layers; the first is the default


class Operators(Protocol):
    def convolve(self, inputs: Tensor, name: str, stride: int = 1) -> Tensor:
        """Apply the layer `name`, zero-padded by (size − 1) // 2 before and size // 2 after."""

    def relu(self, inputs: Tensor) -> Tensor: ...

    def gelu(self, inputs: Tensor) -> Tensor: ...

    def hard_sigmoid(self, inputs: Tensor) -> Tensor:
        """Return clip(inputs / 6 + 1 / 2, 0, 1)."""

    def add(self, first: Tensor, second: Tensor) -> Tensor: ...

    def multiply(self, first: Tensor, second: Tensor) -> Tensor: ...

    def concatenate(self, first: Tensor, second: Tensor) -> Tensor:
        """Join along the channel axis."""

    def average_globally(self, inputs: Tensor) -> Tensor: ...

    def max_pool(self, inputs: Tensor) -> Tensor:
        """Take the maximum of non-negative `inputs` over 2 × 2 windows at stride 1, padded after."""

    def upsample(self, inputs: Tensor) -> Tensor:
        """Repeat each pixel 2 × 2 times."""

    def shuffle_pixels(self, inputs: Tensor) -> Tensor:
        """Move channel 4 c + 2 y + x to offset (y, x) of channel c, doubling the height and width."""


def run_stem(operators: Operators, images: Tensor) -> Tensor:
    """Map RGB `images`, scaled to [−1, 1], to features at stride 4."""
    features = operators.relu(operators.convolve(images, "stem.0", stride=2))
    branch = operators.relu(operators.convolve(features, "stem.1"))
    branch = operators.relu(operators.convolve(branch, "stem.2"))
    features = operators.concatenate(operators.max_pool(features), branch)
    features = operators.relu(operators.convolve(features, "stem.3", stride=2))
    return operators.relu(operators.convolve(features, "stem.4"))


def run_backbone(operators: Operators, images: Tensor, stage_count: int = STAGE_COUNT) -> list[Tensor]:
    """Return the outputs of the first `stage_count` stages."""
    return run_stages(operators, [_run_stage(operators, run_stem(operators, images), 0)], stage_count)


def run_stages(
    operators: Operators, pyramid: Sequence[Tensor], stage_count: int = STAGE_COUNT
) -> list[Tensor]:
    """Extend `pyramid`, the outputs of the first stages, to `stage_count` stages."""
    pyramid = list(pyramid)
    for stage in range(len(pyramid), stage_count):
        pyramid.append(_run_stage(operators, pyramid[-1], stage))
    return pyramid


def run_decoder(operators: Operators, pyramid: Sequence[Tensor]) -> Tensor:
    """Merge the outputs of all stages, from coarse to fine, into features at stride 4."""
    features = operators.convolve(pyramid[-1], f"decoder.{STAGE_COUNT - 1}.lateral")
    context = operators.convolve(operators.average_globally(features), "decoder.context")
    features = _run_residual(operators, operators.add(features, context), f"decoder.{STAGE_COUNT - 1}.extra")
    for stage in reversed(range(STAGE_COUNT - 1)):
        features = _run_residual(operators, features, f"decoder.{stage + 1}.mix")
        coarse = operators.upsample(operators.convolve(features, f"decoder.{stage + 1}.reduce"))
        features = operators.add(operators.convolve(pyramid[stage], f"decoder.{stage}.lateral"), coarse)
    return operators.relu(operators.convolve(operators.relu(features), "decoder.0.mix"))


def run_head(operators: Operators, features: Tensor, name: str = GRANULARITIES[0]) -> Tensor:
    """Map the decoder's `features` to two channels of logits, extent and kernel, at `OUTPUT_STRIDE`."""
    return operators.shuffle_pixels(operators.convolve(features, f"head.{name}"))


def run_fine_print_head(operators: Operators, pyramid: Sequence[Tensor]) -> Tensor:
    """Return one channel of logits, at stride 16, for text that is too small to detect at this scale."""
    features = operators.relu(operators.convolve(pyramid[FINE_PRINT_STAGE], "fine_print.0"))
    features = operators.relu(operators.convolve(features, "fine_print.1", stride=2))
    features = operators.relu(operators.convolve(features, "fine_print.2"))
    return operators.convolve(features, "fine_print.3")


def select_trainable_layers(weights: Weights, frozen_stage_count: int) -> Weights:
    """Return `weights` without the stem and the first `frozen_stage_count` stages."""
    frozen = ("stem.", *(f"stage{stage}." for stage in range(frozen_stage_count)))
    return {name: layer for name, layer in weights.items() if not name.startswith(frozen)}


def round_weights(weights: Weights) -> Weights:
    """Round `weights` to the float16 values that a bundle stores, so that saving changes no prediction."""
    return {name: layer.astype(np.float16).astype(np.float32) for name, layer in weights.items()}


def _run_stage(operators: Operators, features: Tensor, stage: int) -> Tensor:
    for block in range(STAGE_BLOCK_COUNTS[stage]):
        name, downsamples = f"stage{stage}.{block}", stage > 0 and block == 0
        features = operators.convolve(features, f"{name}.depthwise", stride=2 if downsamples else 1)
        if (stage, block) in EXCITED_BLOCKS:  # squeeze-and-excitation (Hu et al., 2018)
            gate = operators.relu(operators.convolve(operators.average_globally(features), f"{name}.squeeze"))
            gate = operators.hard_sigmoid(operators.convolve(gate, f"{name}.excite"))
            features = operators.multiply(features, gate)
        hidden = operators.gelu(operators.convolve(features, f"{name}.expand"))
        projected = operators.convolve(hidden, f"{name}.project")
        features = projected if downsamples else operators.add(features, projected)
    return features


def _run_residual(operators: Operators, features: Tensor, name: str) -> Tensor:
    features = operators.relu(features)
    return operators.relu(operators.add(features, operators.convolve(features, name)))
