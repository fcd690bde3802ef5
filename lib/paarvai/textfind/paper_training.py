"""Training the published method, and an ablation of its measures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.metrics import ConfusionCounts
from paarvai.core.progress import Progress, ignore_progress, scale_progress
from paarvai.imaging.resize import get_size
from paarvai.textfind import paper
from paarvai.textfind.detection import Detection
from paarvai.textfind.examples import (
    Example,
    compute_class_fractions,
    iterate_labeled_examples,
    require_both_classes,
    sample_cells,
)
from paarvai.textfind.measure_table import MEASURES
from paarvai.textfind.mlp import Mlp, fit_mlp
from paarvai.textfind.parameters import PaperParameters

SAMPLES_PER_CLASS = 200
EPOCH_COUNT = 300
THRESHOLD_SWEEP_COUNT = 3
MIN_BATCH_SIZE, BATCHES_PER_EPOCH = 50, 16


@dataclass(frozen=True)
class MeasureSamples:
    """`values` holds the normalized measures at labelled pixels, (sample count, 5)."""

    values: np.ndarray
    is_text: np.ndarray


def sample_measures(
    examples: Sequence[Example], parameters: PaperParameters, progress: Progress = ignore_progress
) -> MeasureSamples:
    """Draw `SAMPLES_PER_CLASS` text and as many non-text pixels from each example that has them."""
    rng = np.random.default_rng(0)
    values, is_text = [np.empty((0, 5), np.float32)], [np.empty(0, bool)]
    for example in iterate_labeled_examples(examples, progress):
        normalized = _compute_normalized_measures(example, parameters)
        for fractions, text in zip(
            compute_class_fractions(example.labels, normalized.shape[1:]), (True, False), strict=True
        ):
            cells = sample_cells(fractions, SAMPLES_PER_CLASS, rng)
            values.append(normalized.reshape(5, -1).T[cells])
            is_text.append(np.full(len(cells), text))
    return MeasureSamples(np.concatenate(values), np.concatenate(is_text))


def train_paper(
    examples: Sequence[Example], parameters: PaperParameters, progress: Progress = ignore_progress
) -> paper.PaperModel:
    """Train the network. Fit the thresholds too, unless `parameters.combine` uses the user's own."""
    samples = sample_measures(examples, parameters, scale_progress(progress, 0, 0.7))
    progress(0.7, "Training the network")
    network, losses = _fit_paper_network(samples.values, samples.is_text)
    if parameters.combine == "network":
        parameters = fit_thresholds(samples, parameters)
    return paper.PaperModel(parameters, network, tuple(losses))


def fit_thresholds(samples: MeasureSamples, parameters: PaperParameters) -> PaperParameters:
    """Minimize the class-balanced error of the five thresholds joined by AND, by coordinate descent."""
    signed_weights = np.where(samples.is_text, 1 / samples.is_text.sum(), -1 / (~samples.is_text).sum())
    limits = [(i, name, name == m.low) for i, m in enumerate(MEASURES) for name in (m.low, m.high) if name]
    for index, name, is_low in limits * THRESHOLD_SWEEP_COUNT:
        spec = parameters.get_specs()[name]
        assert spec.low is not None and spec.high is not None
        candidates = np.arange(spec.low, spec.high + 1e-6, spec.step).round(2)
        loosest = parameters.replace(**{name: spec.low if is_low else spec.high})
        others_pass = paper.apply_thresholds(samples.values.T, loosest).all(axis=0)
        histogram = np.histogram(
            samples.values[others_pass, index], candidates, weights=signed_weights[others_pass]
        )[0]
        cumulative = np.concatenate([[0], histogram.cumsum()])
        # Ties go to the loosest threshold.
        best = cumulative.argmin() if is_low else len(cumulative) - 1 - cumulative[::-1].argmax()
        parameters = parameters.replace(**{name: float(candidates[best])})
    return parameters


def run_ablation(
    training: Sequence[Example],
    validation: Sequence[Example],
    parameters: PaperParameters | None = None,
    progress: Progress = ignore_progress,
) -> dict[str | None, ConfusionCounts]:
    """Return the `validation` counts of a network trained without each measure, by name; None keeps all."""
    parameters = parameters or PaperParameters()
    if not len(validation):
        raise InsufficientLabelsError(
            "Comparing the measures needs a labelled image that is held out from training."
        )
    samples = sample_measures(training, parameters, scale_progress(progress, 0, 0.25))
    column_masks = {name: [m.name != name for m in MEASURES] for name in (None, *(m.name for m in MEASURES))}
    networks = {}
    for index, (name, columns) in enumerate(column_masks.items()):
        progress(0.25 + index / 12, f"Training without {name.lower()}" if name else "Training with all five")
        networks[name] = _fit_paper_network(samples.values[:, columns], samples.is_text)[0]
    counts = dict.fromkeys(column_masks, ConfusionCounts())
    for example in iterate_labeled_examples(validation, scale_progress(progress, 0.75, 1)):
        normalized = _compute_normalized_measures(example, parameters)
        for name, columns in column_masks.items():
            output = paper.compute_network_output(networks[name], normalized[columns])
            detection = Detection(
                (paper.smooth_over_discs(output, parameters.smoothing_radius) + 1) / 2, parameters.threshold
            )
            counts[name] += ConfusionCounts.from_masks(
                detection.mask(get_size(example.labels)), example.labels
            )
    return counts


def _compute_normalized_measures(example: Example, parameters: PaperParameters) -> np.ndarray:
    return paper.normalize_measures(
        paper.compute_five_measures(paper.convert_to_working_gray(example.image, parameters), parameters)
    )


def _fit_paper_network(values: np.ndarray, is_text: np.ndarray) -> tuple[Mlp, list[float]]:
    """Train the 5-5-2 network by back-propagation, with targets (1, 0) for text and (0, 1) otherwise."""
    require_both_classes(is_text.sum(), (~is_text).sum())
    return fit_mlp(
        values,
        np.column_stack([is_text, ~is_text]),
        hidden_layer_sizes=(5,),
        activation="logistic",
        solver="sgd",
        learning_rate_init=0.1,
        batch_size=max(MIN_BATCH_SIZE, len(values) // BATCHES_PER_EPOCH),
        max_iter=EPOCH_COUNT,
    )
