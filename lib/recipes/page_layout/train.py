"""Train the layout network on synthetic pages, on a GPU if there is one. It resumes from CHECKPOINT.

python -m recipes.page_layout.train CORPUS FONTS CHECKPOINT --photos DIRECTORY [--rounds N] [--out FILE]

A round adds one new page to a replay buffer, and takes one step on a batch from that buffer.
"""

import argparse
from functools import partial
from pathlib import Path

import torch
from torch.nn import functional

from paarvai.tamil.detection import network_output
from recipes.font_set import FontSet
from recipes.line_reader.text_generator import load_corpus_words
from recipes.page_layout.network import LayoutNetwork, export_network
from recipes.page_layout.samples import (
    X_HEIGHT_CODE_OFFSET,
    X_HEIGHT_CODE_SCALE,
    generate_sample,
    load_photos,
)
from recipes.page_layout.typesetter import Resources
from recipes.training_loop import DEVICE, Trainer, autocast, build_argument_parser, generate_in_parallel

ROUND_COUNT = 10_000
LEARNING_RATE = 3e-3
BUFFER_SIZE = 6000 if DEVICE.type == "cuda" else 100  # pages
VOCABULARY_SIZE = 60
GAP_WEIGHT = 2.5  # bridging a gutter is worse than splitting a line
LOSS_WEIGHTS = (6, 4, 2.5, 0.8, 1, 0.8)  # in the order of `compute_losses`
# The statistics of a small batch differ from those at inference, so batch normalization is frozen early.
FROZEN_NORM_PROGRESS, NORM_MOMENTUM = 0.25, 0.02
SEEDS_PER_RUN = 1_000_000


def augment_colors(images: torch.Tensor) -> torch.Tensor:
    """Map uint8 `images` (batch × height × width × 3) to network inputs, with random color and noise."""

    def sample_uniform(low: float, high: float, channel_count: int = 1) -> torch.Tensor:
        return torch.empty(len(images), channel_count, 1, 1, device=DEVICE).uniform_(low, high)

    values = images.permute(0, 3, 1, 2) / 255
    values = values.lerp(values.mean(1, keepdim=True), (sample_uniform(0, 1) < 0.3).float())
    values = values ** sample_uniform(-0.5, 0.5).exp() * (
        sample_uniform(0.65, 1.15) * sample_uniform(0.95, 1.05, 3)
    ) + sample_uniform(-0.05, 0.12)
    values = values + torch.randn_like(values[:, :1]) * (0.06 * sample_uniform(0, 1) ** 3)
    return (2 * values.clamp(0, 1) - 1).contiguous(memory_format=torch.channels_last)


def compute_losses(
    network: LayoutNetwork, images: torch.Tensor, bands: torch.Tensor, attributes: torch.Tensor
) -> torch.Tensor:
    """Return the losses of bands, blocks, tables, polarity, x-height and kinds, for stacked samples."""
    with autocast():
        band_logits, outputs = (output.float() for output in network(augment_colors(images)))
    band, gap = (bands / 255).unbind(3)
    block, table, light, size_code, kind = attributes.float().unbind(3)
    # Every page counts alike, so that a sign with two lines is learned as well as a dense page.
    on_lines = (kind > 0) / ((kind > 0).sum((1, 2), keepdim=True) + 100) / len(images)
    log_x_height = (size_code - X_HEIGHT_CODE_OFFSET) / X_HEIGHT_CODE_SCALE
    cross_entropy = functional.binary_cross_entropy_with_logits
    kind_losses = functional.cross_entropy(
        outputs[:, network_output.KINDS], (kind.long() - 1).clamp(0), reduction="none"
    )
    losses = [
        cross_entropy(band_logits[:, 0], band, 1 + (GAP_WEIGHT - 1) * gap),
        cross_entropy(outputs[:, network_output.BLOCK], block / 255),
        cross_entropy(outputs[:, network_output.TABLE], table / 255),
        cross_entropy(outputs[:, network_output.LIGHT_TEXT], light / 255, on_lines, reduction="sum"),
        ((outputs[:, network_output.LOG_X_HEIGHT] - log_x_height).abs() * on_lines).sum(),
        (kind_losses * on_lines).sum(),
    ]
    return torch.stack([weight * loss for weight, loss in zip(LOSS_WEIGHTS, losses, strict=True)])


def train_network(options: argparse.Namespace) -> None:
    torch.manual_seed(options.seed)
    photos = load_photos(options.photos) if options.photos else []
    resources = Resources(
        FontSet.load(options.fonts), load_corpus_words(options.corpus), photos, VOCABULARY_SIZE
    )
    network = LayoutNetwork()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = NORM_MOMENTUM
    trainer = Trainer(network, LEARNING_RATE, options.checkpoint, options.max_seconds)
    first_seed = options.seed * SEEDS_PER_RUN + trainer.round_index
    samples = generate_in_parallel(
        partial(generate_sample, resources, options.side), first_seed, options.workers
    )
    buffers = [
        torch.empty(BUFFER_SIZE, *array.shape, dtype=torch.uint8, device=DEVICE) for array in next(samples)
    ]
    for sample_count, progress in enumerate(trainer.iterate_rounds(options.rounds)):
        network.train(progress < FROZEN_NORM_PROGRESS)
        for buffer, array in zip(buffers, next(samples), strict=True):
            buffer[sample_count % BUFFER_SIZE] = array
        indices = torch.randint(min(sample_count + 1, BUFFER_SIZE), (options.batch_size,), device=DEVICE)
        trainer.step(compute_losses(network, *(buffer[indices] for buffer in buffers)))
    if options.out:
        export_network(network.to("cpu", memory_format=torch.contiguous_format), options.out)


if __name__ == "__main__":
    parser = build_argument_parser(__doc__, ROUND_COUNT)
    parser.add_argument("--photos", type=Path, help="JPEG photos with ICDAR text labels, for backgrounds.")
    parser.add_argument("--side", type=int, default=768, help="The side of a training crop, in pixels.")
    parser.add_argument("--batch-size", type=int, default=12)
    parser.add_argument("--out", type=Path, help="The ONNX file to write.")
    train_network(parser.parse_args())
