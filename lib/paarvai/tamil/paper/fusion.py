"""The radial basis function network that decides when the HMM and the SVM disagree (section 2.6).

The network scores one candidate class at a time from both classifiers' scores, so it generalizes to unseen
classes. Its hidden units are Gaussians around k-means centers, and its output is linear.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

CANDIDATE_COUNT = 4
HIDDEN_UNIT_COUNT = 24
HMM_SCALE = 1.2  # the log-likelihood margin per frame that is equivalent to an SVM margin of 1
INPUT_SCALES = (0.5, 0.8, 0.8)  # SVM score, SVM margin, HMM margin
HIDDEN_UNIT_WIDTH = 0.6
NEWTON_ITERATION_COUNT = 30
MAX_LOGIT_STEP = 4


@dataclass(frozen=True)
class FusionInputs:
    """`classes` is (glyphs, CANDIDATE_COUNT), the SVM's prediction first; `inputs` has 3 values for each."""

    classes: np.ndarray
    inputs: np.ndarray

    @classmethod
    def from_scores(cls, svm: np.ndarray, hmm: np.ndarray) -> Self:
        """Build the inputs from (glyphs, classes) scores. A margin is a score minus the best other score."""
        svm_margins, hmm_margins = _compute_margins(svm), _compute_margins(hmm) / HMM_SCALE
        priority = svm_margins + hmm_margins
        rows = np.arange(len(svm))
        priority[rows, hmm.argmax(axis=1)] = 1e8
        priority[rows, svm.argmax(axis=1)] = 1e9
        classes = np.argsort(-priority, axis=1)[:, :CANDIDATE_COUNT]
        inputs = [np.take_along_axis(values, classes, axis=1) for values in (svm, svm_margins, hmm_margins)]
        return cls(classes, np.tanh(np.stack(inputs, axis=-1) * INPUT_SCALES))


@dataclass(frozen=True)
class FusionNetwork:
    centers: np.ndarray
    width: float
    weights: np.ndarray

    @classmethod
    def from_kmeans(cls, fusion_inputs: FusionInputs) -> Self:
        """Return a network with zero output weights whose centers are k-means clusters of `fusion_inputs`."""
        from sklearn.cluster import KMeans

        centers = (
            KMeans(HIDDEN_UNIT_COUNT, n_init=1, random_state=0)
            .fit(fusion_inputs.inputs.reshape(-1, 3))
            .cluster_centers_
        )
        return cls(centers, HIDDEN_UNIT_WIDTH, np.zeros(HIDDEN_UNIT_COUNT))

    def compute_activations(self, inputs: np.ndarray) -> np.ndarray:
        """Return φⱼ(x) = exp(−‖x − cⱼ‖² / 2σ²) for every hidden unit j, along a new last axis."""
        return np.exp(-np.square(inputs[..., None, :] - self.centers).sum(axis=-1) / (2 * self.width**2))

    def predict_probabilities(self, fusion_inputs: FusionInputs) -> np.ndarray:
        """Return (glyphs, candidates) probabilities. The remainder to 1 is the probability that none is
        correct.
        """
        return _compute_softmax(self.compute_activations(fusion_inputs.inputs) @ self.weights)

    def fit(
        self, fusion_inputs: FusionInputs, true_classes: np.ndarray, regularization: float
    ) -> FusionNetwork:
        """Return the network with its output weights fitted by Newton's method on the cross-entropy.

        Args:
            fusion_inputs: Out-of-fold inputs.
            true_classes: (glyphs,) class indices.
            regularization: The weight of the L2 penalty on the distance from the current weights.
        """
        hidden, targets = (
            self.compute_activations(fusion_inputs.inputs),
            fusion_inputs.classes == true_classes[:, None],
        )
        weights = self.weights.astype(float)
        for _ in range(NEWTON_ITERATION_COUNT):
            probabilities = _compute_softmax(hidden @ weights)
            gradient = np.einsum("gc,gcu->u", probabilities - targets, hidden) + regularization * (
                weights - self.weights
            )
            expected = np.einsum("gc,gcu->gu", probabilities, hidden)
            flat = hidden.reshape(-1, len(weights))
            hessian = (flat * probabilities.reshape(-1, 1)).T @ flat - expected.T @ expected
            step = np.linalg.solve(hessian + regularization * np.eye(len(weights)), gradient)
            weights -= step / max(1, np.abs(flat @ step).max() / MAX_LOGIT_STEP)  # a full step can overshoot
        return FusionNetwork(self.centers, self.width, weights)


def _compute_margins(scores: np.ndarray) -> np.ndarray:
    ordered = np.partition(scores, -2, axis=1)
    second, best = ordered[:, -2:-1], ordered[:, -1:]
    return scores - np.where(scores == best, second, best)


def _compute_softmax(logits: np.ndarray) -> np.ndarray:
    """Return the softmax over each row and an implicit logit of 0."""
    offset = np.maximum(logits.max(axis=1, keepdims=True), 0)
    exponentials = np.exp(logits - offset)
    return exponentials / (exponentials.sum(axis=1, keepdims=True) + np.exp(-offset))
