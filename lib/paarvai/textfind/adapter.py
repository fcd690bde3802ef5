"""An adapter: a perceptron that learns how a user's labels differ from a frozen model's predictions.

It sees the model's probability, context features and colors, and optionally the model's own features. Its
output is mixed with the model's, and cross-validation chooses the mixing weight.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from paarvai.core.progress import Progress, scale_progress
from paarvai.core.regions import UNKNOWN
from paarvai.imaging.resize import get_size, resize_image
from paarvai.textfind.color_jitter import jitter_colors
from paarvai.textfind.context import compute_context_features
from paarvai.textfind.examples import (
    Example,
    compute_cell_fractions,
    compute_class_fractions,
    convert_to_rgb,
    iterate_labeled_examples,
    require_both_classes,
    sample_cells,
)
from paarvai.textfind.feature_maps import FeatureMaps, blur_triangular, get_grid_size
from paarvai.textfind.mlp import Mlp, fit_mlp, sigmoid

FOLD_COUNT = 3
FOLD_TILE_SIDE = 16  # cells; with fewer images than folds, the folds are a checkerboard of such tiles
STRENGTHS = (0.3, 0.5, 0.7, 1.0)
MAX_SAMPLE_COUNT, MAX_IMAGE_SAMPLE_COUNT, MIN_IMAGE_SAMPLE_COUNT = 120_000, 8_000, 40
MIN_VIEW_COUNT, MAX_VIEWS_PER_IMAGE = 40, 8  # few images are augmented to reach the first
LOG_ZOOM_DEVIATION = 0.25
WEIGHT_DECAY = 1.0
MIN_F1_GAIN = 0.01  # in cross-validation
CLASS_BALANCE_EXPONENT = 0.15
LAYOUT_INPUT_COUNT = 28
LAB_UNITS = (64, 20, 20)
BACKGROUND_SAMPLING_RATE = 0.03  # relative to cells in and near text
# An unlabelled pixel keeps the model's own prediction as a target of this weight. Scribbles mark mostly
# errors, and alone they would teach the adapter that the model is always wrong.
UNLABELED_WEIGHT = 0.05

type RunModel = Callable[[np.ndarray], tuple[np.ndarray, FeatureMaps]]  # to the working image and its maps


@dataclass(frozen=True)
class Adapter:
    """`network` takes the layout inputs, and maybe the model's features. `strength` is the mixing weight."""

    network: Mlp
    strength: float

    def apply(self, image: np.ndarray, maps: FeatureMaps) -> FeatureMaps:
        """Return `maps` with the adapted probability. `image` is RGB, at the working size."""
        inputs = _build_layout_inputs(image, maps)
        if len(self.network.weights[0]) > LAYOUT_INPUT_COUNT:
            inputs = np.dstack([inputs, maps.compute_features()])
        adapted = resize_image(sigmoid(self.network.compute_logit_map(inputs)), get_size(maps.probability))
        mixed = cv2.addWeighted(maps.probability, 1 - self.strength, adapted, self.strength, 0)
        return FeatureMaps(mixed, maps.compute_features)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"strength": np.array(self.strength), **self.network.to_arrays("correction")}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self | None:
        if "strength" not in arrays:
            return None
        return cls(Mlp.from_arrays(arrays, "correction"), float(arrays["strength"]))


@dataclass(frozen=True)
class _CellSamples:
    inputs: np.ndarray
    is_text: np.ndarray
    weights: np.ndarray  # the number of cells that each sample stands for
    base_probabilities: np.ndarray
    image_indices: np.ndarray
    tile_folds: np.ndarray

    def compute_f1(self, probabilities: np.ndarray) -> float:
        is_predicted = probabilities > 0.5
        total = self.weights @ is_predicted + self.weights @ self.is_text
        return float(2 * self.weights @ (is_predicted & self.is_text) / total)


def fit_adapter(
    examples: Sequence[Example], run_model: RunModel, progress: Progress
) -> tuple[Adapter | None, list[float]]:
    """Return an adapter and its loss in each epoch, or (None, []) if none raises the cross-validated F1."""
    samples = _sample_examples(examples, run_model, scale_progress(progress, 0, 0.6))
    has_image_folds = samples.image_indices.max() + 1 >= FOLD_COUNT
    folds = samples.image_indices % FOLD_COUNT if has_image_folds else samples.tile_folds
    base = samples.base_probabilities
    best_f1, best = samples.compute_f1(base) + MIN_F1_GAIN, None
    for attempt, input_count in enumerate((LAYOUT_INPUT_COUNT, samples.inputs.shape[1])):
        predictions = base.copy()
        for fold in range(FOLD_COUNT):
            progress(0.6 + 0.05 * (attempt * FOLD_COUNT + fold), "Checking what the labels teach")
            is_validation = folds == fold
            if is_validation.any() and len(np.unique(samples.is_text[~is_validation])) == 2:
                network, _ = _fit_network(samples, ~is_validation, input_count)
                logits = network.compute_logits(samples.inputs[is_validation, :input_count])
                predictions[is_validation] = sigmoid(logits[:, 0])
        for strength in STRENGTHS:
            if (f1 := samples.compute_f1(base + strength * (predictions - base))) > best_f1:
                best_f1, best = f1, (input_count, strength)
    if best is None:
        return None, []
    progress(0.9, "Training on all the labels")
    network, losses = _fit_network(samples, np.s_[:], best[0])
    return Adapter(network, best[1]), losses


def _build_layout_inputs(image: np.ndarray, maps: FeatureMaps) -> np.ndarray:
    """Return (rows, columns, `LAYOUT_INPUT_COUNT`): enough to learn margins, blocks, sizes and colors."""
    grid_size = get_grid_size(image)
    probability = resize_image(maps.probability, grid_size)
    color = cv2.cvtColor(resize_image(image, grid_size), cv2.COLOR_RGB2Lab) - np.float32(128)
    color /= LAB_UNITS
    density = blur_triangular(probability, 7) + 0.01
    text_color = blur_triangular(color * probability[..., None], 7) / density[..., None]
    depth = cv2.distanceTransform((probability > 0.5).view(np.uint8), cv2.DIST_L2, 3).clip(0, 50)
    thickness = np.log1p(blur_triangular(depth, 7) / density)
    context = cv2.merge(compute_context_features(probability))
    return np.dstack([context, text_color, blur_triangular(color, 9), 3 * thickness - 2])


def _generate_views(
    examples: Iterator[Example], view_count: int, rng: np.random.Generator
) -> Iterator[tuple[int, Example]]:
    """Yield each example with its index, then `view_count` − 1 zoomed, mirrored and recolored copies."""
    for index, example in enumerate(examples):
        yield index, example
        size = get_size(example.image)
        for view in range(1, view_count):
            center = np.multiply(size, rng.uniform(0.3, 0.7, 2)).tolist()
            transform = cv2.getRotationMatrix2D(center, 0, np.exp(rng.normal(0, LOG_ZOOM_DEVIATION)))
            if view % 2:
                transform[0] = (0, 0, size[0] - 1) - transform[0]
            image = cv2.warpAffine(
                convert_to_rgb(example.image), transform, size, borderMode=cv2.BORDER_REFLECT
            )
            labels = cv2.warpAffine(
                example.labels, transform, size, None, cv2.INTER_NEAREST, cv2.BORDER_REFLECT
            )
            yield index, Example(jitter_colors(image, rng), labels)


def _sample_examples(examples: Sequence[Example], run_model: RunModel, progress: Progress) -> _CellSamples:
    """Draw cells from every example by importance sampling, which favors those in and near text."""
    rng, class_areas, columns = np.random.default_rng(0), np.zeros(2), []
    view_count = int(np.clip(MIN_VIEW_COUNT // max(1, len(examples)), 1, MAX_VIEWS_PER_IMAGE))
    if len(examples) < FOLD_COUNT:  # the folds are then tiles, and views would put a pixel in several
        view_count = 1
    image_count = max(1, len(examples)) * view_count
    count = int(np.clip(MAX_SAMPLE_COUNT // image_count, MIN_IMAGE_SAMPLE_COUNT, MAX_IMAGE_SAMPLE_COUNT)) // 2
    for image_index, example in _generate_views(
        iterate_labeled_examples(examples, progress), view_count, rng
    ):
        image, maps = run_model(example.image)
        inputs = np.dstack([_build_layout_inputs(image, maps), maps.compute_features()])
        base = resize_image(maps.probability, get_size(inputs))
        text, non_text = compute_class_fractions(example.labels, base.shape)
        class_areas += text.sum(), non_text.sum()
        unlabeled = UNLABELED_WEIGHT * compute_cell_fractions(example.labels == UNKNOWN, base.shape)
        text, non_text = text + unlabeled * (base > 0.5), non_text + unlabeled * (base <= 0.5)
        importance = BACKGROUND_SAMPLING_RATE + blur_triangular(np.maximum(base, text), 9)
        for fractions, is_text in ((text, True), (non_text, False)):
            y, x = np.divmod(sample_cells(fractions * importance, count, rng), base.shape[1])
            weights = (fractions * importance).sum() / count / importance[y, x]
            tile_folds = (y // FOLD_TILE_SIDE + x // FOLD_TILE_SIDE) % FOLD_COUNT
            columns.append(
                (
                    inputs[y, x],
                    np.full(len(y), is_text),
                    weights,
                    base[y, x],
                    np.full(len(y), image_index),
                    tile_folds,
                )
            )
    require_both_classes(*class_areas)
    return _CellSamples(*(np.concatenate(column) for column in zip(*columns, strict=True)))


def _fit_network(
    samples: _CellSamples, rows: np.ndarray | slice, input_count: int
) -> tuple[Mlp, list[float]]:
    inputs, is_text, weights = (
        samples.inputs[rows, :input_count],
        samples.is_text[rows],
        samples.weights[rows],
    )
    # Where text is rare, F1 peaks below even odds. Partial class balancing allows for that.
    text_weight = max(1, (weights @ ~is_text / (weights @ is_text)) ** CLASS_BALANCE_EXPONENT)
    return fit_mlp(
        inputs,
        is_text,
        weights * np.where(is_text, text_weight, 1),
        hidden_layer_sizes=(32,),
        alpha=WEIGHT_DECAY,
        batch_size=512,
        learning_rate_init=0.004,
        max_iter=int(np.clip(400_000 // len(inputs), 8, 30)),
    )
