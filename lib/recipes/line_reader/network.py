"""The line recognizer in PyTorch, and its export: the backbone as ONNX, the sequence layers as arrays."""

import copy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from paarvai.core.bundle import Bundle
from paarvai.tamil.auto import alphabet
from paarvai.tamil.auto.sequence import DILATIONS
from recipes.training_loop import build_conv_block

FEATURE_COUNT = 192
KERNEL_RMS = 0.05  # loaded kernels are rescaled to this, which sets their effective learning rate


class LineNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = nn.Sequential(
            build_conv_block(1, 32, (6, 6), stride=(2, 2), padding=(2, 2)),
            build_conv_block(32, 48, (3, 3), stride=(2, 1), padding=(1, 1)),
            build_conv_block(48, 64, (3, 3), stride=(1, 2), padding=(1, 1)),
            build_conv_block(64, 96, (3, 3), stride=(2, 1), padding=(1, 1)),
            build_conv_block(96, 96, (3, 3), padding=(1, 1)),
            build_conv_block(96, FEATURE_COUNT, (4, 1)),
        )
        self.sequence = nn.ModuleList(
            build_conv_block(FEATURE_COUNT, FEATURE_COUNT, (1, 3), dilation=(1, step), padding=(0, step))
            for step in DILATIONS
        )
        self.output = nn.Linear(FEATURE_COUNT, len(alphabet.SYMBOLS))
        self.script = nn.Linear(FEATURE_COUNT, 1)

    def forward(self, line_images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Map lines × 1 × height × width to symbol logits (lines × frames × symbols) and Tamil log odds."""
        features = self.backbone(line_images)
        for layer in self.sequence:
            features = features + layer(features)
        frames = features[:, :, 0].transpose(1, 2)
        return self.output(frames), self.script(frames)[..., 0]


@torch.no_grad()
def load_exported(network: LineNetwork, directory: Path, line_images: torch.Tensor) -> None:
    """Invert `export_network`, estimating on `line_images` the batch statistics that it folded in."""
    initializers = onnx.load(directory / "backbone.onnx").graph.initializer
    exported = [numpy_helper.to_array(initializer) for initializer in initializers]
    arrays = Bundle.read(directory / "sequence.npz").arrays
    for index in range(len(DILATIONS)):
        kernel = arrays[f"layer{index}"].reshape(3, FEATURE_COUNT, FEATURE_COUNT).T[:, :, None]
        exported += [kernel, arrays[f"layer{index}_bias"]]
    tensors = [torch.tensor(array, dtype=torch.float32) for array in exported]
    features = line_images
    for layer, weight, bias in zip(
        [*network.backbone, *network.sequence], tensors[::2], tensors[1::2], strict=True
    ):
        convolution, norm = layer[:2]
        gain = weight.square().mean((1, 2, 3)).sqrt().clamp(1e-8) / KERNEL_RMS
        convolution.weight.copy_(weight / gain[:, None, None, None])
        variance, mean = torch.var_mean(convolution(features), (0, 2, 3))
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)
        norm.weight.copy_(gain * (variance + norm.eps).sqrt())
        norm.bias.copy_(bias + gain * mean)
        features = layer.eval()(features) + (features if layer in network.sequence else 0)
    for name, head in (("output", network.output), ("script", network.script)):
        head.weight.copy_(torch.tensor(arrays[name].T))
        head.bias.copy_(torch.tensor(arrays[f"{name}_bias"]))
    network.train()


def export_network(network: LineNetwork, directory: Path) -> None:
    """Write `backbone.onnx`, and `sequence.npz` in the form that `tamil.auto.sequence` evaluates."""
    network = copy.deepcopy(network).eval().to(memory_format=torch.contiguous_format)
    torch.onnx.export(
        network.backbone,
        (torch.zeros(1, 1, alphabet.LINE_IMAGE_HEIGHT, 64),),
        directory / "backbone.onnx",
        input_names=["strip"],
        output_names=["features"],
        dynamic_axes={"strip": {3: "width"}, "features": {3: "frames"}},
        dynamo=False,
    )
    weights = {"output": network.output.weight.T, "output_bias": network.output.bias}
    weights |= {"script": network.script.weight.T, "script_bias": network.script.bias}
    for index, layer in enumerate(network.sequence):
        fused = nn.utils.fuse_conv_bn_eval(layer[0], layer[1])
        weights[f"layer{index}"] = fused.weight[:, :, 0].permute(2, 1, 0).flatten(0, 1)
        weights[f"layer{index}_bias"] = fused.bias
    arrays = {name: tensor.detach().numpy().astype(np.float16) for name, tensor in weights.items()}
    Bundle({"name": Bundle({}, arrays).compute_digest()}, arrays).write(directory / "sequence.npz")
