"""The detector as ONNX graphs. `find` and the exported file run the same graph, so they agree.

The whole-image graph scales the image to a fixed area and runs the network. While much of the text is too
small to detect, it doubles the scale and runs again, in overlapping tiles.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser

from paarvai.textfind.auto import network
from paarvai.textfind.auto.network import Operators, Tensor, Weights

OPSET, IR_VERSION = 20, 9
MAX_FIRST_SCALE = 2.0  # network pixels per image pixel
MAX_LATER_SCALE = 1.25
MIN_SCALE_GAIN = 1.25  # another pass is run only at this many times the last scale, or more
MAX_PASS_COUNT = 5
MAX_PASS_AREA = 50e6  # network pixels
MAX_TILE_SIDE, TILE_MARGIN = 1280, 96  # network pixels; the margin is context, and is cut from the output
# Another pass is run if the fine print covers this fraction of the found text, plus that of the image.
FINE_PRINT_TEXT_FRACTION, FINE_PRINT_IMAGE_FRACTION = 0.1, 0.002

_WHOLE_IMAGE_GRAPH = """
detector (uint8[height, width, 3] image) => (float[1, 2, ?, ?] probabilities) {
    image_shape = Shape<end = 2>(image)
    size = Cast<to = 1>(image_shape)
    area = ReduceProd<keepdims = 0>(size)
    side = Sqrt(area)
    fitted_scale = Div(first_side, side)
    first_scale = Min(fitted_scale, max_first_scale)
    area_limited_scale = Div(max_pass_side, side)
    max_scale = Min(area_limited_scale, max_later_scale)
    planes = Transpose<perm = [2, 0, 1]>(image)
    batch = Unsqueeze(planes, axis_0)
    unused_scale, probabilities = Loop(max_pass_count, true_value, first_scale, no_maps) <body = run_pass (
        int64 pass_index, bool is_running, float scale, float[1, 2, ?, ?] previous_maps
    ) => (bool needs_another_pass, float next_scale, float[1, 2, ?, ?] maps) {
        scaled_size = Mul(size, scale)
        fractional_counts = Div(scaled_size, max_tile_side)
        rounded_counts = Ceil(fractional_counts)
        block_size = Mul(rounded_counts, input_multiple)
        fractional_blocks = Div(scaled_size, block_size)
        rounded_blocks = Round(fractional_blocks)
        blocks = Max(rounded_blocks, one)
        float_core = Mul(blocks, input_multiple)
        core = Cast<to = 7>(float_core)
        counts = Cast<to = 7>(rounded_counts)
        is_tiled = Greater(rounded_counts, one)
        margin = Where(is_tiled, tile_margin, no_margin)
        tiled_size = Mul(counts, core)
        resized = Resize<mode = "linear", antialias = 1, axes = [2, 3]>(batch, "", "", tiled_size)
        pads = Concat<axis = 0>(margin, margin)
        padded = Pad<mode = "edge">(resized, pads, "", spatial_axes)
        both_margins = Add(margin, margin)
        tile_size = Add(core, both_margins)
        output_core = Div(core, output_stride)
        output_start = Div(margin, output_stride)
        output_end = Add(output_start, output_core)
        row_count, column_count = Split<num_outputs = 2>(counts)
        tile_count = ReduceProd<keepdims = 0>(counts)
        tile_maps, fine_print_fractions = Loop(tile_count, "") <body = run_tile (
            int64 tile_index, bool is_tiling
        ) => (bool keeps_tiling, float[1, 2, ?, ?] core_maps, float fine_print_fraction) {
            keeps_tiling = Identity(is_tiling)
            row = Div(tile_index, column_count)
            column = Mod(tile_index, column_count)
            position = Concat<axis = 0>(row, column)
            start = Mul(position, core)
            end = Add(start, tile_size)
            sliced = Slice(padded, start, end, spatial_axes)
            tile_shape = Concat<axis = 0>(one_rgb_image, tile_size)
            pixels = Reshape(sliced, tile_shape)
            logits, fine_print_logits = Network(pixels)
            core_logits = Slice(logits, output_start, output_end, spatial_axes)
            core_maps = Sigmoid(core_logits)
            fine_print = Sigmoid(fine_print_logits)
            confident_fine_print = Mul(fine_print, fine_print)
            fine_print_fraction = ReduceMean<keepdims = 0>(confident_fine_print)
        }>
        grid_shape = Concat<axis = 0>(counts, two_maps, output_core)
        grid = Reshape(tile_maps, grid_shape)
        interleaved = Transpose<perm = [2, 0, 3, 1, 4]>(grid)
        output_size = Mul(counts, output_core)
        maps_shape = Concat<axis = 0>(axis_1, two_maps, output_size)
        maps = Reshape(interleaved, maps_shape)
        extent = Gather<axis = 1>(maps, axis_0)
        text_fraction = ReduceMean<keepdims = 0>(extent)
        relative_limit = Mul(text_fraction, fine_print_text_fraction)
        limit = Add(relative_limit, fine_print_image_fraction)
        mean_fine_print = ReduceMean<keepdims = 0>(fine_print_fractions)
        has_fine_print = Greater(mean_fine_print, limit)
        doubled_scale = Add(scale, scale)
        next_scale = Min(doubled_scale, max_scale)
        gain = Div(next_scale, scale)
        can_enlarge = Greater(gain, min_scale_gain)
        needs_another_pass = And(has_fine_print, can_enlarge)
    }>
}
"""
_FULL_SIZE_OUTPUTS = """
outputs () => (float[height, width] text_probability, float[height, width] kernel_probability) {
    full_size = Resize<mode = "linear", axes = [2, 3]>(probabilities, "", "", image_shape)
    both_maps = Squeeze(full_size, axis_0)
    text_probability = Gather(both_maps, extent_index)
    kernel_probability = Gather(both_maps, kernel_index)
}
"""


class OnnxOperators:
    """Implements `network.Operators` by recording nodes. A tensor is the name of an NCHW value."""

    def __init__(self, weights: Weights) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []
        self._weights = weights

    def convolve(self, inputs: Tensor, name: str, stride: int = 1) -> Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        size = weight.shape[2]
        return self.add_node(
            "Conv",
            inputs,
            weight,
            bias,
            strides=(stride, stride),
            pads=2 * [(size - 1) // 2] + 2 * [size // 2],
            group=len(weight) if weight.shape[1] == 1 else 1,
        )

    def relu(self, inputs: Tensor) -> Tensor:
        return self.add_node("Relu", inputs)

    def gelu(self, inputs: Tensor) -> Tensor:
        return self.add_node("Gelu", inputs)

    def hard_sigmoid(self, inputs: Tensor) -> Tensor:
        return self.add_node("HardSigmoid", inputs, alpha=1 / 6)

    def add(self, first: Tensor, second: Tensor) -> Tensor:
        return self.add_node("Add", first, second)

    def multiply(self, first: Tensor, second: Tensor) -> Tensor:
        return self.add_node("Mul", first, second)

    def concatenate(self, first: Tensor, second: Tensor) -> Tensor:
        return self.add_node("Concat", first, second, axis=1)

    def average_globally(self, inputs: Tensor) -> Tensor:
        return self.add_node("GlobalAveragePool", inputs)

    def max_pool(self, inputs: Tensor) -> Tensor:
        return self.add_node("MaxPool", inputs, kernel_shape=(2, 2), pads=(0, 0, 1, 1))

    def upsample(self, inputs: Tensor) -> Tensor:
        scales = np.array([1, 1, 2, 2], np.float32)
        return self.add_node(
            "Resize", inputs, "", scales, coordinate_transformation_mode="asymmetric", nearest_mode="floor"
        )

    def shuffle_pixels(self, inputs: Tensor) -> Tensor:
        return self.add_node("DepthToSpace", inputs, blocksize=2, mode="CRD")

    def normalize_pixels(self, pixels: Tensor) -> Tensor:
        """Map uint8 `pixels` to floats in [−1, 1]."""
        floats = self.add_node("Cast", pixels, to=onnx.TensorProto.FLOAT)
        return self.add_node("Sub", self.add_node("Div", floats, np.float32(127.5)), np.float32(1))

    def add_node(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Append a node and return the name of its output. An input is a name, or an array of constants."""
        output = output or f"network/{len(self.nodes)}"
        names = [value if isinstance(value, str) else f"{output}/{i}" for i, value in enumerate(inputs)]
        for name, value in zip(names, inputs, strict=True):
            if not isinstance(value, str):
                self.initializers.append(numpy_helper.from_array(np.asarray(value), name))
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output


def build_batch_graph(weights: Weights, run: Callable[[Operators, Tensor], list[Tensor]]) -> bytes:
    """Return an ONNX model of the part of the network that `run` applies to normalized images.

    Its input `images` is (batch, height, width, 3) uint8, with sides that are multiples of
    `network.INPUT_MULTIPLE`. Its outputs are those of `run`, each (batch, height, width, channels).
    """
    operators = OnnxOperators(weights)
    images = operators.normalize_pixels(operators.add_node("Transpose", "images", perm=(0, 3, 1, 2)))
    names = [operators.add_node("Transpose", tensor, perm=(0, 2, 3, 1)) for tensor in run(operators, images)]
    inputs = [helper.make_tensor_value_info("images", onnx.TensorProto.UINT8, [None, None, None, 3])]
    outputs = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * 4) for name in names]
    return _build_model(
        helper.make_graph(operators.nodes, "batch", inputs, outputs, operators.initializers)
    ).SerializeToString()


def build_whole_image_graph(
    weights: Weights, granularity: str, first_side: float, full_size: bool
) -> onnx.ModelProto:
    """Return an ONNX model whose input `image` is (height, width, 3) uint8 RGB, of any size.

    Args:
        weights: The network's.
        granularity: The name of the head to use.
        first_side: The square root of the first pass's area, in network pixels.
        full_size: If true, the outputs are `text_probability` and `kernel_probability`, each (height, width).
            Otherwise the one output holds both, (1, 2, rows, columns), at the resolution of the last pass.
    """
    operators = OnnxOperators(weights)
    pyramid = network.run_backbone(operators, operators.normalize_pixels("pixels"))
    logits = network.run_head(operators, network.run_decoder(operators, pyramid), granularity)
    operators.add_node("Identity", logits, output="logits")
    operators.add_node(
        "Identity", network.run_fine_print_head(operators, pyramid), output="fine_print_logits"
    )
    graph = parser.parse_graph(_WHOLE_IMAGE_GRAPH)
    tile_graph = _get_loop_body(_get_loop_body(graph))
    nodes = [
        new for old in tile_graph.node for new in (operators.nodes if old.op_type == "Network" else [old])
    ]
    del tile_graph.node[:]
    tile_graph.node.extend(nodes)
    tile_graph.initializer.extend(operators.initializers)
    # Knowing the channel count lets onnxruntime keep its blocked layout through the whole network.
    tile_graph.value_info.append(
        helper.make_tensor_value_info("pixels", onnx.TensorProto.UINT8, [1, 3, None, None])
    )
    constants = _list_constants(first_side)
    if full_size:
        ending = parser.parse_graph(_FULL_SIZE_OUTPUTS)
        graph.node.extend(ending.node)
        del graph.output[:]
        graph.output.extend(ending.output)
        constants = {**constants, "extent_index": np.int64(0), "kernel_index": np.int64(1)}
    graph.initializer.extend(numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items())
    return _build_model(graph)


def compute_first_scale(image_size: tuple[int, int], first_side: float) -> float:
    """Return the scale of the whole-image graph's first pass, for an image of `image_size`."""
    return min(first_side / np.sqrt(image_size[0] * image_size[1]), MAX_FIRST_SCALE)


def _list_constants(first_side: float) -> Mapping[str, Any]:
    floats = {
        "one": 1,
        "first_side": first_side,
        "max_first_scale": MAX_FIRST_SCALE,
        "max_later_scale": MAX_LATER_SCALE,
        "min_scale_gain": MIN_SCALE_GAIN,
        "max_pass_side": np.sqrt(MAX_PASS_AREA),
        "max_tile_side": MAX_TILE_SIDE,
        "input_multiple": network.INPUT_MULTIPLE,
        "fine_print_text_fraction": FINE_PRINT_TEXT_FRACTION,
        "fine_print_image_fraction": FINE_PRINT_IMAGE_FRACTION,
        "no_maps": np.zeros((1, 2, 1, 1)),
    }
    integers = {
        "max_pass_count": MAX_PASS_COUNT,
        "tile_margin": TILE_MARGIN,
        "no_margin": 0,
        "output_stride": network.OUTPUT_STRIDE,
        "axis_0": [0],
        "axis_1": [1],
        "spatial_axes": [2, 3],
        "two_maps": [2],
        "one_rgb_image": [1, 3],
    }
    return {
        "true_value": np.True_,
        **{name: np.array(value, np.float32) for name, value in floats.items()},
        **{name: np.array(value, np.int64) for name, value in integers.items()},
    }


def _get_loop_body(graph: onnx.GraphProto) -> onnx.GraphProto:
    return next(node for node in graph.node if node.op_type == "Loop").attribute[0].g


def _build_model(graph: onnx.GraphProto) -> onnx.ModelProto:
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets, producer_name="paarvai")
