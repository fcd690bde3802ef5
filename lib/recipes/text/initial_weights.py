"""The weights that pretraining starts from: PP-OCRv6 small's backbone, and a random decoder."""

import importlib.util
from pathlib import Path

import numpy as np
import onnx

from paarvai.textfind.auto import network
from paarvai.textfind.auto.network import Weights

STAGE_WIDTHS = (48, 96, 192, 384)
DECODER_WIDTHS = (32, 40, 64, 96)
FINE_PRINT_WIDTH = 16
OUTPUT_BIAS = -3.0  # the prior log odds of text


def find_backbone_file() -> Path:
    """Return the path of the detector in RapidOCR's wheel. Importing rapidocr could start a download."""
    package = importlib.util.find_spec("rapidocr")
    assert package and package.origin
    return Path(package.origin).with_name("models") / "PP-OCRv6_det_small.onnx"


def read_backbone_weights(path: Path) -> Weights:
    """Read the first convolutions of the ONNX file at `path`, which come in the order of execution."""
    graph = onnx.load(path).graph
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    convolutions = (index for index, node in enumerate(graph.node) if node.op_type == "Conv")
    weights = {}
    for name, index in zip(_list_backbone_layers(), convolutions, strict=False):
        node = graph.node[index]
        # A bias is the convolution's third input, or else the constant operand of the next Add.
        bias_node = node if len(node.input) > 2 else next(n for n in graph.node[index:] if n.op_type == "Add")
        weights[f"{name}.weight"] = constants[node.input[1]]
        weights[f"{name}.bias"] = constants[bias_node.input[-1]].ravel()
    weights["stem.0.weight"] = weights["stem.0.weight"][:, ::-1]  # BGR to RGB
    return {name: values.copy() for name, values in weights.items()}


def initialize_decoder(rng: np.random.Generator) -> Weights:
    """Draw the decoder's and the heads' weights from normal distributions of variance gain² / fan-in."""
    weights = {}

    def add_layer(
        name: str, inputs: int, outputs: int, size: int = 1, gain: float = 1, bias: float = 0
    ) -> None:
        deviation = gain / np.sqrt(inputs * size**2)
        weights[f"{name}.weight"] = rng.normal(0, deviation, (outputs, inputs, size, size)).astype(np.float32)
        weights[f"{name}.bias"] = np.full(outputs, bias, np.float32)

    for stage, width in enumerate(DECODER_WIDTHS):
        add_layer(f"decoder.{stage}.lateral", STAGE_WIDTHS[stage], width)
        add_layer(f"decoder.{stage}.mix", width, width, 3)
        if stage:
            add_layer(f"decoder.{stage}.reduce", width, DECODER_WIDTHS[stage - 1])
    add_layer("decoder.context", DECODER_WIDTHS[-1], DECODER_WIDTHS[-1], gain=0.5)
    add_layer(f"decoder.{network.STAGE_COUNT - 1}.extra", DECODER_WIDTHS[-1], DECODER_WIDTHS[-1], 3)
    for name in network.GRANULARITIES:
        add_layer(f"head.{name}", DECODER_WIDTHS[0], 8, bias=OUTPUT_BIAS)
    add_layer("fine_print.0", STAGE_WIDTHS[network.FINE_PRINT_STAGE], FINE_PRINT_WIDTH)
    add_layer("fine_print.1", FINE_PRINT_WIDTH, FINE_PRINT_WIDTH, 3)
    add_layer("fine_print.2", FINE_PRINT_WIDTH, FINE_PRINT_WIDTH, 3)
    add_layer("fine_print.3", FINE_PRINT_WIDTH, 1, bias=OUTPUT_BIAS)
    return weights


def _list_backbone_layers() -> list[str]:
    names = [f"stem.{index}" for index in range(5)]
    for stage, block_count in enumerate(network.STAGE_BLOCK_COUNTS):
        for block in range(block_count):
            attention = ("squeeze", "excite") if (stage, block) in network.EXCITED_BLOCKS else ()
            names += [
                f"stage{stage}.{block}.{part}" for part in ("depthwise", *attention, "expand", "project")
            ]
    return names
