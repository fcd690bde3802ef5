"""Pretraining the detector at all granularities at once, with the backend that fine-tuning would use."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from paarvai.textfind import Example, FindParameters
from paarvai.textfind.auto import network
from paarvai.textfind.auto.fine_tuning import load_backend, open_frozen_stages, summarize_losses
from paarvai.textfind.auto.model import DetectorModel
from paarvai.textfind.auto.network import Weights
from paarvai.textfind.auto.optimization import AdamOptimizer, Array, compute_learning_rates, compute_loss
from recipes.text.initial_weights import find_backbone_file, initialize_decoder, read_backbone_weights
from recipes.text.pretraining_data import CropSettings, stream_crops

GRANULARITY_WEIGHTS = (1.0, 0.6, 0.15, 0.15)  # in the order of `network.GRANULARITIES`
FINE_PRINT_WEIGHT = 0.2
VALIDATION_INTERVAL, VALIDATION_OFFSET = 6, 3  # the photos on which post-processing is tuned


@dataclass(frozen=True)
class Phase:
    """One run of the optimizer. The rates are relative to each filter's root mean square."""

    frozen_stage_count: int
    step_count: int
    batch_size: int
    backbone_rate: float
    decoder_rate: float
    crops: CropSettings
    uses_validation_photos: bool


PHASES = (
    Phase(4, 2400, 2, 0, 0.02, CropSettings((0.33, 0.29, 0.33, 0.05)), uses_validation_photos=False),
    Phase(2, 1500, 3, 0.002, 0.008, CropSettings((0.5, 0.22, 0.25, 0.03)), uses_validation_photos=True),
    Phase(
        2,
        950,
        2,
        0.0015,
        0.006,
        CropSettings((0.78, 0.11, 0.1, 0.01), 448, (0.55, 1), 0.4, 0.25),
        uses_validation_photos=True,
    ),
)


def pretrain_detector(
    photos: Sequence[Example], fonts: Path, phases: Sequence[Phase] = PHASES
) -> DetectorModel:
    """Train on `photos` and on images generated with `fonts`, the output of `recipes.text.fonts`."""
    weights = read_backbone_weights(find_backbone_file()) | initialize_decoder(np.random.default_rng(0))
    training_photos = [
        photo for i, photo in enumerate(photos) if i % VALIDATION_INTERVAL != VALIDATION_OFFSET
    ]
    losses: list[float] = []
    for seed, phase in enumerate(phases):
        phase_photos = photos if phase.uses_validation_photos else training_photos
        crops = stream_crops(phase_photos, fonts, phase.crops, np.random.default_rng(seed))
        trained, phase_losses = run_phase(weights, crops, phase)
        weights, losses = network.round_weights(weights | trained), losses + phase_losses
    return DetectorModel(FindParameters(), weights, loss_curve=summarize_losses(losses))


def run_phase(
    weights: Weights, crops: Iterator[tuple[np.ndarray, ...]], phase: Phase
) -> tuple[Weights, list[float]]:
    """Return the layers that `phase` trains, and the loss at each step."""
    backend, frozen_stages = load_backend(), open_frozen_stages(weights, phase.frozen_stage_count)
    layers = network.select_trainable_layers(weights, phase.frozen_stage_count)

    def compute_batch_loss(layers: Mapping[str, Array], batch: tuple[list[Array], list[Array]]) -> Array:
        frozen_pyramid, (*target_maps, fine_print_targets) = batch
        operators = backend.create_operators(layers)
        pyramid = network.run_stages(operators, [backend.to_tensor(features) for features in frozen_pyramid])
        features, fine_print = (
            network.run_decoder(operators, pyramid),
            network.run_fine_print_head(operators, pyramid),
        )
        return FINE_PRINT_WEIGHT * compute_loss(backend, fine_print, fine_print_targets) + sum(
            weight * compute_loss(backend, network.run_head(operators, features, name), targets)
            for name, weight, targets in zip(
                network.GRANULARITIES, GRANULARITY_WEIGHTS, target_maps, strict=True
            )
        )

    def get_batch(index: int) -> tuple[list[Array], list[Array]]:
        if index % 100 == 0:
            print(f"Step {index:,} of {phase.step_count:,}", flush=True)
        images, *targets = map(np.stack, zip(*islice(crops, phase.batch_size), strict=True))
        pyramid = frozen_stages.run(None, {"images": images})
        return list(map(backend.from_numpy, pyramid)), list(map(backend.from_numpy, targets))

    optimizer = AdamOptimizer(
        backend, {name: layer.shape for name, layer in layers.items()}, compute_batch_loss
    )
    rates = compute_learning_rates(layers, phase.backbone_rate, phase.decoder_rate)
    return optimizer.minimize(layers, rates, get_batch, phase.step_count)
