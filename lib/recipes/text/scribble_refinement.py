"""Training the scribble refinement network on simulated corrections of one method's errors."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from paarvai.core.regions import NON_TEXT, TEXT
from paarvai.imaging.resize import fit_image, get_size, resize_image
from paarvai.textfind import Example, Model
from paarvai.textfind.affinity import AffinityFeatures
from paarvai.textfind.examples import compute_class_fractions, sample_cells
from paarvai.textfind.feature_maps import blur_triangular
from paarvai.textfind.mlp import Mlp, fit_mlp
from recipes.text.strokes import find_largest_error, paint_stroke, simulate_stroke

SAMPLES_PER_CLASS = 500


def train_refinement_network(model: Model, examples: Iterable[Example]) -> Mlp:
    rng = np.random.default_rng(0)
    samples = [rows for example in examples for rows in simulate_sessions(model, example, rng)]
    return fit_refinement_network(samples)


def fit_refinement_network(samples: list[tuple[np.ndarray, ...]]) -> Mlp:
    inputs, targets, weights = (np.concatenate(column) for column in zip(*samples, strict=True))
    return fit_mlp(
        inputs,
        targets,
        weights,
        hidden_layer_sizes=(48, 24),
        alpha=0.05,
        batch_size=1024,
        max_iter=10,
        learning_rate_init=0.002,
    )[0]


def simulate_sessions(
    model: Model, example: Example, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield inputs, targets and weights at several stroke counts of one session, 0 among them."""
    image = fit_image(example.image, model.parameters.working_side)
    maps = model.compute_feature_maps(image)
    affinity = AffinityFeatures(image, maps)
    base = affinity.probability
    truth = compute_class_fractions(example.labels, base.shape)
    stroke_counts = {0, int(rng.integers(1, 4)), int(rng.integers(4, 9)), int(rng.integers(9, 14))}
    predicted = resize_image(maps.probability, get_size(example.labels)) > 0.5
    for stroke_count, scribbles in enumerate(
        _simulate_scribbles(predicted, example.labels, max(stroke_counts), rng)
    ):
        if stroke_count in stroke_counts:
            text, non_text = compute_class_fractions(scribbles, base.shape)
            importance = (
                0.02
                + blur_triangular(base, 5)
                + truth[0]
                + 4 * np.sqrt(blur_triangular(text + non_text, 9).clip(0))
            )
            for fractions in truth:
                cells = sample_cells(fractions * importance, SAMPLES_PER_CLASS, rng)
                if len(cells):
                    weights = (
                        (fractions * importance).sum()
                        / importance.take(cells)
                        / np.sqrt(truth[0].sum() + 300)
                    )
                    yield (
                        affinity.build_inputs(text, non_text, cells),
                        np.full(len(cells), fractions is truth[0]),
                        weights,
                    )


def _simulate_scribbles(
    predicted: np.ndarray, truth: np.ndarray, count: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield the scribbles after 0 to `count` strokes. Some strokes confirm the prediction, as users' do."""
    scribbles, radius, confirm_probability = (
        np.zeros_like(truth),
        rng.uniform(2, 14),
        rng.choice((0.0, 0.15, 0.5)),
    )
    yield scribbles
    for _ in range(count):
        error = None if rng.random() < confirm_probability else find_largest_error(predicted, truth)
        patch, label = error or _sample_patch(truth, rng)
        if patch.any():
            stroke = simulate_stroke(patch, radius)
            paint_stroke(scribbles, stroke, label, truth)
            # In place of the untrained network, assume that the stroke corrects the patch within some radius.
            corrected = cv2.dilate(
                stroke.view(np.uint8), np.ones((int(rng.integers(15, 150)),) * 2, np.uint8)
            )
            predicted[patch & corrected.view(bool)] = label == TEXT
        yield scribbles


def _sample_patch(truth: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    label = int(rng.choice((TEXT, NON_TEXT)))
    disc = np.zeros_like(truth)
    for cell in sample_cells(truth == (TEXT if rng.random() < 0.7 else label), 1, rng):
        cv2.circle(disc, divmod(int(cell), truth.shape[1])[::-1], int(rng.integers(15, 90)), 1, -1)
    return disc.view(bool) & (truth == label), label
