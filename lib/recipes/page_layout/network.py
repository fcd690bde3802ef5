"""The layout network, a small U-Net, and its export to ONNX."""

import itertools
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from paarvai.tamil.detection import network_output
from recipes.training_loop import build_conv_block

CHANNEL_COUNTS = (16, 32, 48, 80, 96)  # at strides 2, 4, 8, 16 and 32
CONTEXT_KERNEL_SIZE = 7
CONTEXT_DILATIONS = (1, 2, 3)


def _build_square_block(in_channels: int, out_channels: int, stride: int = 1) -> nn.Sequential:
    return build_conv_block(in_channels, out_channels, (3, 3), stride=(stride, stride), padding=(1, 1))


class LayoutNetwork(nn.Module):
    """Long horizontal and vertical kernels at stride 32 let it see whole rows and columns."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = build_conv_block(3, CHANNEL_COUNTS[0], (4, 4), stride=(2, 2), padding=(1, 1))
        self.encoder = nn.ModuleList(
            nn.Sequential(_build_square_block(finer, coarser, 2), _build_square_block(coarser, coarser))
            for finer, coarser in itertools.pairwise(CHANNEL_COUNTS)
        )
        width, length = CHANNEL_COUNTS[-1], CONTEXT_KERNEL_SIZE
        self.context = nn.ModuleList(
            nn.Sequential(
                build_conv_block(
                    width, width, (1, length), dilation=(1, step), padding=(0, length // 2 * step)
                ),
                build_conv_block(
                    width, width, (length, 1), dilation=(step, 1), padding=(length // 2 * step, 0)
                ),
            )
            for step in CONTEXT_DILATIONS
        )
        pairs = list(zip(CHANNEL_COUNTS[:1:-1], CHANNEL_COUNTS[-2:0:-1], strict=True))
        self.projections = nn.ModuleList(build_conv_block(coarser, finer, (1, 1)) for coarser, finer in pairs)
        self.decoder = nn.ModuleList(_build_square_block(finer, finer) for _, finer in pairs)
        self.upscale = network_output.ATTRIBUTE_STRIDE // network_output.BAND_STRIDE
        # Linear layers, so that AdamW and not Muon optimizes them.
        self.band_head = nn.Linear(CHANNEL_COUNTS[1], self.upscale**2)
        self.attribute_head = nn.Linear(CHANNEL_COUNTS[1], network_output.ATTRIBUTE_COUNT)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Map RGB images (batch × 3 × height × width, -1 to 1) to the outputs in `network_output`."""
        skips = [self.stem(images)]
        for stage in self.encoder:
            skips.append(stage(skips[-1]))
        features = skips.pop()
        for block in self.context:
            features = features + block(features)
        for projection, block in zip(self.projections, self.decoder, strict=True):
            features = block(skips.pop() + functional.interpolate(projection(features), scale_factor=2))
        bands, attributes = (
            functional.conv2d(features, head.weight[..., None, None], head.bias)
            for head in (self.band_head, self.attribute_head)
        )
        return functional.pixel_shuffle(bands, self.upscale), attributes


def export_network(network: LayoutNetwork, path: Path) -> None:
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 3, 64, 64),),
        path,
        input_names=["image"],
        output_names=["bands", "attributes"],
        dynamic_axes={
            name: {2: f"{name}_height", 3: f"{name}_width"} for name in ("image", "bands", "attributes")
        },
        dynamo=False,
    )
