"""Multilayer perceptrons: trained by scikit-learn, stored as plain arrays, and run with NumPy alone."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

ROW_BATCH_SIZE = 4096  # keeps the hidden layers in the processor's cache


@dataclass(frozen=True)
class Mlp:
    """Each of `weights` is (inputs, outputs). `activation` is "relu" or "logistic", for the hidden layers."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]
    activation: str = "relu"

    def compute_logits(self, inputs: np.ndarray) -> np.ndarray:
        """Map `inputs` (row count, input count) to float32 log odds (row count, output count)."""
        outputs = np.empty((len(inputs), len(self.biases[-1])), np.float32)
        for start in range(0, len(inputs), ROW_BATCH_SIZE):
            rows = slice(start, start + ROW_BATCH_SIZE)
            outputs[rows] = self.compute_last_hidden(inputs[rows]) @ self.weights[-1] + self.biases[-1]
        return outputs

    def compute_logit_map(self, inputs: np.ndarray) -> np.ndarray:
        """Map `inputs` (rows, columns, input count) to the first output's log odds (rows, columns)."""
        return self.compute_logits(inputs.reshape(-1, inputs.shape[2]))[:, 0].reshape(inputs.shape[:2])

    def compute_last_hidden(self, values: np.ndarray) -> np.ndarray:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            values = values @ weights
            values += biases
            values = np.maximum(values, 0, out=values) if self.activation == "relu" else sigmoid(values)
        return values

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        """Return `{name}.{index}` for each layer: its weights, with the biases as the last row."""
        layers = zip(self.weights, self.biases, strict=True)
        return {f"{name}.{index}": np.vstack(layer) for index, layer in enumerate(layers)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], name: str, activation: str = "relu") -> Self:
        layers = [arrays[key] for key in sorted(arrays) if key.startswith(f"{name}.")]
        return cls(tuple(layer[:-1] for layer in layers), tuple(layer[-1] for layer in layers), activation)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def logit(probability: np.ndarray) -> np.ndarray:
    probability = np.clip(probability, 1e-4, 1 - 1e-4)
    return np.log(probability / (1 - probability))


def fit_mlp(
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None = None,
    learning_rates: Sequence[float] = (),
    **settings: Any,
) -> tuple[Mlp, list[float]]:
    """Train an `MLPClassifier` without early stopping. Return it and its loss in each epoch.

    Args:
        inputs: (sample count, input count).
        targets: Boolean, (sample count,) or (sample count, output count).
        weights: Of each sample.
        learning_rates: If given, one epoch is run at each.
        settings: The classifier's keyword arguments.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    settings = {"random_state": 0, "n_iter_no_change": 10**6, **settings}
    settings["batch_size"] = min(settings.get("batch_size", 200), len(inputs))
    if weights is not None:  # scikit-learn's penalty on large weights grows as the samples' weights shrink
        weights = (weights / weights.mean()).astype(np.float32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        classifier = MLPClassifier(**settings)
        if not learning_rates:
            classifier.fit(inputs, targets, sample_weight=weights)
        for rate in learning_rates:
            classifier.set_params(learning_rate_init=rate, max_iter=1, warm_start=True)
            classifier.fit(inputs, targets, sample_weight=weights)
    network = Mlp(
        tuple(layer.astype(np.float32) for layer in classifier.coefs_),
        tuple(layer.astype(np.float32) for layer in classifier.intercepts_),
        classifier.activation,
    )
    return network, [float(loss) for loss in classifier.loss_curve_]
