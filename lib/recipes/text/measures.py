"""Training `measures` from random weights. Each network gets its own augmented views of the photos."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from paarvai.imaging.resize import fit_image, get_size
from paarvai.textfind import Example, FindParameters
from paarvai.textfind.examples import compute_class_fractions, sample_cells
from paarvai.textfind.mlp import Mlp, fit_mlp
from paarvai.textfind.mlp_ensemble import MeasuresModel, build_context_inputs
from paarvai.textfind.pyramid import OCTAVES, build_measure_pyramid, stack_octave_features
from recipes.text.datasets import warp_randomly
from recipes.text.hard_negatives import add_hard_negative

WORKING_SIDE = 640
TEXT_CELL_COUNT = 250  # from each view, with twice as many background cells
LEARNING_RATES = [0.002 * (1 - epoch / 6) ** 2 for epoch in range(6)]
MAX_ZOOMS = (1.9, 2.4, 2.1)  # the greatest zoom of each pair's views
EDGE_DENSITY_INDEX = 1  # M2 among the measures of a level
LOCAL_TEXT_WEIGHT, CONTEXT_TEXT_WEIGHT = 2, 1.4  # relative to background
type Samples = tuple[np.ndarray, np.ndarray, np.ndarray]


def train_measures(examples: Sequence[Example], pair_count: int = 3, view_count: int = 10) -> MeasuresModel:
    downscaled = [_downscale_example(example) for example in examples]
    trained = [_train_pair(downscaled, view_count, seed) for seed in range(pair_count)]
    losses = np.mean([curve for _, curve in trained], axis=0)
    return MeasuresModel(
        FindParameters(WORKING_SIDE), tuple(pair for pair, _ in trained), tuple(losses.tolist())
    )


def _train_pair(
    examples: Sequence[Example], view_count: int, seed: int
) -> tuple[tuple[Mlp, Mlp], list[float]]:
    rng, max_zoom = np.random.default_rng(seed), MAX_ZOOMS[seed % len(MAX_ZOOMS)]
    samples = []
    for view in _generate_views(examples, view_count, max_zoom, rng):
        levels = build_measure_pyramid(view.image)
        for octave in OCTAVES:
            inputs, targets, weights = _sample_training_cells(
                stack_octave_features(levels, octave),
                view.labels,
                levels[1],
                TEXT_CELL_COUNT // (1 + octave),
                rng,
            )
            samples.append((inputs, targets, weights * np.where(targets, LOCAL_TEXT_WEIGHT, 1) * 2**octave))
    local, _ = _fit_stage(samples, (128, 24), 0.1, seed)
    samples = []
    for view in _generate_views(examples, view_count, max_zoom, rng):
        levels = build_measure_pyramid(view.image)
        inputs, targets, weights = _sample_training_cells(
            build_context_inputs(local, levels), view.labels, levels[1], TEXT_CELL_COUNT, rng
        )
        samples.append((inputs, targets, weights * np.where(targets, CONTEXT_TEXT_WEIGHT, 1)))
    context, losses = _fit_stage(samples, (64,), 0.5, seed)
    return (local, context), losses


def _sample_training_cells(
    features: np.ndarray, labels: np.ndarray, level: np.ndarray, count: int, rng: np.random.Generator
) -> Samples:
    """Return inputs, targets and weights. Background is importance-sampled by its edge density."""
    text, non_text = compute_class_fractions(labels, features.shape)
    importance = np.exp(0.7 * cv2.resize(level[..., EDGE_DENSITY_INDEX], get_size(text)))
    text_cells = sample_cells(text, int(min(count, 20 + 2 * text.sum())), rng)
    background_cells = sample_cells(non_text * importance, 2 * count, rng)
    weights = [
        np.full(len(text_cells), text.sum() / max(1, len(text_cells))),
        (non_text * importance).sum() / max(1, len(background_cells)) / importance.take(background_cells),
    ]
    inputs = features.reshape(text.size, -1)[np.concatenate([text_cells, background_cells])]
    return inputs, np.repeat([True, False], [len(text_cells), len(background_cells)]), np.concatenate(weights)


def _fit_stage(
    samples: list[Samples], hidden: tuple[int, ...], penalty: float, seed: int
) -> tuple[Mlp, list[float]]:
    inputs, targets, weights = (np.concatenate(column) for column in zip(*samples, strict=True))
    return fit_mlp(
        inputs,
        targets,
        weights,
        LEARNING_RATES,
        hidden_layer_sizes=hidden,
        alpha=penalty,
        batch_size=1024,
        random_state=np.random.RandomState(seed),  # an integer would give every epoch the same order
    )


def _downscale_example(example: Example) -> Example:
    image = fit_image(example.image, WORKING_SIDE)
    return Example(image, cv2.resize(example.labels, get_size(image), interpolation=cv2.INTER_NEAREST_EXACT))


def _generate_views(
    examples: Sequence[Example], count: int, max_zoom: float, rng: np.random.Generator
) -> Iterator[Example]:
    for example in examples:
        yield example
        for _ in range(count):
            view = warp_randomly(example, rng, angle_deviation=float(rng.choice((8, 30))), max_zoom=max_zoom)
            if rng.random() < 0.5:
                view = Example(cv2.flip(view.image, 1), cv2.flip(view.labels, 1))
            yield _jitter_colors(add_hard_negative(view, rng) if rng.random() < 0.5 else view, rng)


def _jitter_colors(example: Example, rng: np.random.Generator) -> Example:
    lookup_table = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.3)) * rng.uniform(150, 255)
    lookup_table = 255 - lookup_table if rng.random() < 0.3 else lookup_table
    channels = cv2.split(cv2.LUT(example.image, lookup_table.astype(np.uint8)))
    return Example(cv2.merge([channels[index] for index in rng.permutation(3)]), example.labels)
