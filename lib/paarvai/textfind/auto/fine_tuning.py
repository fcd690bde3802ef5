"""Fine-tuning the detector on a user's labels.

The first stages of the backbone stay frozen and run in onnxruntime. The rest is trained with JAX on the CPU,
or with PyTorch if it is installed and finds a GPU.
"""

import dataclasses
import importlib.util
import os
from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
import onnxruntime

from paarvai.core.errors import InvalidInputError
from paarvai.core.onnx_session import open_session
from paarvai.core.progress import Progress, scale_progress
from paarvai.core.threads import get_job_limit
from paarvai.textfind.auto import network
from paarvai.textfind.auto.calibration import calibrate_kernel
from paarvai.textfind.auto.model import ZOOM_RANGE, DetectorModel
from paarvai.textfind.auto.network import Operators, Tensor, Weights
from paarvai.textfind.auto.onnx_graph import build_batch_graph
from paarvai.textfind.auto.optimization import (
    AdamOptimizer,
    Array,
    Backend,
    compute_learning_rates,
    compute_loss,
)
from paarvai.textfind.auto.targets import KERNEL
from paarvai.textfind.auto.training_data import TrainingImage, TrainingSet, sample_crop
from paarvai.textfind.examples import Example
from paarvai.textfind.mlp import sigmoid

STEP_COUNT, BATCH_SIZE = 520, 2  # the full schedule, for up to REFERENCE_IMAGE_COUNT images
REFERENCE_IMAGE_COUNT = 20  # beyond this, the step count grows with the square root of the image count
FROZEN_STAGE_COUNT = 2  # the fine-print head reads these stages, so it stays valid
BACKBONE_RATE, DECODER_RATE = 0.003, 0.008  # relative to each filter's root mean square
TARGET_THICKNESS = 13  # network pixels, for the lower quartile of the labelled instances
ZOOM_STEP = 0.125
HEAD_SELECTION_CROP_COUNT = 8
MAX_CALIBRATION_COUNT, STEPS_PER_CALIBRATION_IMAGE = 16, 14  # a short fit gets a short calibration
LOSS_CURVE_LENGTH = 20
TRAINED_HEAD = "trained"  # the head's name during a fit, so that one compiled step serves every granularity


def average_models(models: Sequence[Any]) -> DetectorModel:
    """Return the first of `models`, with the mean weights of all that use its head (a model soup)."""
    if other := next((model for model in models if not isinstance(model, DetectorModel)), None):
        raise InvalidInputError(f"initial_models must be of the method 'auto', not {other.method!r}.")
    alike = [model for model in models if model.granularity == models[0].granularity]
    weights = {name: np.mean([model.weights[name] for model in alike], axis=0) for name in alike[0].weights}
    return dataclasses.replace(alike[0], weights=weights, legacy_adapter=None)


def fine_tune(
    initial: DetectorModel, examples: Sequence[Example], effort: float, decoder_only: bool, progress: Progress
) -> DetectorModel:
    """Return `initial` trained on every one of `examples`.

    Args:
        initial: The starting weights, and the parameters of the result.
        examples: Boxes, polygons and scribbles alike.
        effort: The fraction of the full schedule. There are always enough steps for one crop of each image.
        decoder_only: Whether to freeze the whole backbone.
        progress: Called before each step.
    """
    if not effort > 0:
        raise InvalidInputError(f"effort must be positive, not {effort}.")
    training_set, rng = (
        TrainingSet(examples, initial, scale_progress(progress, 0, 0.05)),
        np.random.default_rng(0),
    )
    model = dataclasses.replace(initial, zoom=_choose_zoom(initial, training_set.survey))
    model = dataclasses.replace(model, granularity=_choose_granularity(model, training_set.survey, rng))
    frozen_count = network.STAGE_COUNT if decoder_only else FROZEN_STAGE_COUNT
    frozen_stages = open_frozen_stages(model.weights, frozen_count)
    head_names = {
        f"head.{TRAINED_HEAD}.{part}": f"head.{model.granularity}.{part}" for part in ("weight", "bias")
    }
    layers = network.select_trainable_layers(model.weights, frozen_count)
    layers = {name: layer for name, layer in layers.items() if not name.startswith(("head.", "fine_print."))}
    layers |= {alias: model.weights[name] for alias, name in head_names.items()}
    rates = compute_learning_rates(layers, BACKBONE_RATE, DECODER_RATE)
    growth = 1 if decoder_only else max(1, np.sqrt(len(examples) / REFERENCE_IMAGE_COUNT))
    step_count = max(round(effort * STEP_COUNT * growth), -(-len(examples) // BATCH_SIZE))
    backend, crops = load_backend(), training_set.stream_crops(model, decoder_only, rng)

    def get_batch(index: int) -> tuple[list[Array], Array]:
        progress(0.05 + 0.95 * index / step_count, f"Training: step {index + 1:,} of {step_count:,}")
        images, targets = map(np.stack, zip(*islice(crops, BATCH_SIZE), strict=True))
        pyramid = frozen_stages.run(None, {"images": images})
        return [backend.from_numpy(features) for features in pyramid], backend.from_numpy(targets)

    optimizer = _create_optimizer(tuple(sorted((name, layer.shape) for name, layer in layers.items())))
    trained, losses = optimizer.minimize(layers, rates, get_batch, step_count)
    weights = model.weights | {head_names.get(name, name): layer for name, layer in trained.items()}
    model = dataclasses.replace(
        model, weights=network.round_weights(weights), loss_curve=summarize_losses(losses)
    )
    finished = [image.finished_example for image in training_set.survey if image.finished_example]
    return calibrate_kernel(
        model, finished[: min(MAX_CALIBRATION_COUNT, step_count // STEPS_PER_CALIBRATION_IMAGE)]
    )


def open_frozen_stages(weights: Weights, stage_count: int) -> onnxruntime.InferenceSession:
    """Return a session of `build_batch_graph` whose outputs are those of the first `stage_count` stages."""
    return open_session(build_batch_graph(weights, partial(network.run_backbone, stage_count=stage_count)))


def summarize_losses(losses: Sequence[float]) -> tuple[float, ...]:
    """Return the means of at most `LOSS_CURVE_LENGTH` equal groups of the per-step `losses`."""
    return tuple(float(group.mean()) for group in np.array_split(losses, min(LOSS_CURVE_LENGTH, len(losses))))


@cache
def load_backend() -> Backend:
    """Return PyTorch's backend if it is installed and has a GPU, and otherwise JAX's."""
    if importlib.util.find_spec("torch"):
        from paarvai.textfind.auto.torch_backend import TorchBackend, find_gpu

        if device := find_gpu():
            return TorchBackend(device)
    os.environ.setdefault("PJRT_NPROC", str(get_job_limit()))  # XLA's thread count
    from paarvai.textfind.auto.jax_backend import JaxBackend

    return JaxBackend()


@cache
def _create_optimizer(shapes: tuple[tuple[str, tuple[int, ...]], ...]) -> AdamOptimizer:
    backend = load_backend()

    def compute_batch_loss(layers: Mapping[str, Array], batch: tuple[list[Array], Array]) -> Array:
        frozen_pyramid, targets = batch
        operators = backend.create_operators(layers)
        pyramid = network.run_stages(operators, [backend.to_tensor(features) for features in frozen_pyramid])
        logits = network.run_head(operators, network.run_decoder(operators, pyramid), TRAINED_HEAD)
        return compute_loss(backend, logits, targets)

    return AdamOptimizer(backend, dict(shapes), compute_batch_loss)


def _choose_zoom(model: DetectorModel, images: Sequence[TrainingImage]) -> float:
    """Return the zoom that brings the smaller instances to `TARGET_THICKNESS`, or else `model`'s."""
    thicknesses = [
        thickness * image.compute_scale(model.first_side / model.zoom)
        for image in images
        for thickness in image.thicknesses
    ]
    if not thicknesses:
        return model.zoom
    zoom = np.clip(TARGET_THICKNESS / np.percentile(thicknesses, 25), *ZOOM_RANGE)
    return round(zoom / ZOOM_STEP) * ZOOM_STEP


def _choose_granularity(
    model: DetectorModel, images: Sequence[TrainingImage], rng: np.random.Generator
) -> str:
    """Return the head with the least Dice loss on the labelled instances; `model`'s if there are none."""
    outlined = [image for image in images if image.thicknesses]
    if not outlined:
        return model.granularity

    def run_heads(operators: Operators, crops: Tensor) -> list[Tensor]:
        features = network.run_decoder(operators, network.run_backbone(operators, crops))
        return [network.run_head(operators, features, name) for name in network.GRANULARITIES]

    session, losses = (
        open_session(build_batch_graph(model.weights, run_heads)),
        np.zeros(len(network.GRANULARITIES)),
    )
    for index in range(HEAD_SELECTION_CROP_COUNT):
        image = outlined[index % len(outlined)]
        crop, targets = sample_crop(image, image.targets[..., KERNEL], model.first_side, rng)
        expected, weights = targets[..., :2] / 255, targets[..., 2:]
        predicted = sigmoid(np.concatenate(session.run(None, {"images": crop[None]})))
        errors = (weights * (predicted - expected) ** 2).sum((1, 2))
        losses += (errors / ((weights * (predicted**2 + expected**2)).sum((1, 2)) + 1)).sum(axis=1)
    return network.GRANULARITIES[losses.argmin()]
