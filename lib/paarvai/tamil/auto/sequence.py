"""The recognizer's sequence layers in NumPy, with backpropagation, so that fine-tuning needs no PyTorch.

Each layer is a residual dilated convolution: it adds relu(W · [x(t - d), x(t), x(t + d)] + b) to x(t).
Lines are concatenated, since one large matrix product is much faster than many small ones.
"""

from collections.abc import Sequence

import numpy as np

from paarvai.tamil.auto.matmul import matmul

DILATIONS = (1, 2, 5, 11, 1)

Weights = dict[str, np.ndarray]
Activations = list[tuple[np.ndarray, np.ndarray]]  # the input and output of each layer


def compute_log_probabilities(
    lines: Sequence[np.ndarray], weights: Weights, activations: Activations | None = None
) -> list[np.ndarray]:
    """Map each line's frames × features to frames × symbols. `activations` is filled for backpropagation."""
    features = apply_sequence_layers(lines, weights, activations)
    logits = matmul(features, weights["output"]) + weights["output_bias"]
    if activations is not None:
        activations.append((features, logits))
    logits = logits - logits.max(axis=1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
    return np.split(logits, np.cumsum([len(line) for line in lines[:-1]], dtype=int))


def apply_sequence_layers(
    lines: Sequence[np.ndarray], weights: Weights, activations: Activations | None = None
) -> np.ndarray:
    """Return the last layer's frames × features for the concatenated `lines`."""
    features, line_ends = np.vstack(lines), np.cumsum([len(line) for line in lines])
    for index, dilation in enumerate(DILATIONS):
        taps = np.empty((len(features), 3, features.shape[1]), features.dtype)
        taps[dilation:, 0], taps[:, 1], taps[:-dilation, 2] = (
            features[:-dilation],
            features,
            features[dilation:],
        )
        inputs = _mask_line_boundaries(taps, line_ends, dilation).reshape(len(features), -1)
        outputs = matmul(inputs, weights[f"layer{index}"])
        outputs += weights[f"layer{index}_bias"]
        features += np.maximum(outputs, 0, out=outputs)
        if activations is not None:
            activations.append((inputs, outputs))
    return features


def compute_gradients(
    line_gradients: Sequence[np.ndarray], weights: Weights, activations: Activations
) -> Weights:
    """Backpropagate `line_gradients`, a loss's gradient for each line's logits, to all `weights`."""
    logit_gradient, line_ends = np.vstack(line_gradients), np.cumsum([len(line) for line in line_gradients])
    gradients = {
        "output": matmul(activations[-1][0].T, logit_gradient),
        "output_bias": logit_gradient.sum(axis=0),
    }
    feature_gradient = matmul(logit_gradient, weights["output"].T)
    for index, dilation in reversed(list(enumerate(DILATIONS))):
        inputs, outputs = activations[index]
        output_gradient = feature_gradient * (outputs > 0)
        gradients[f"layer{index}"] = matmul(inputs.T, output_gradient)
        gradients[f"layer{index}_bias"] = output_gradient.sum(axis=0)
        tap_gradient = matmul(weights[f"layer{index}"], output_gradient.T).T.reshape(len(inputs), 3, -1)
        tap_gradient = _mask_line_boundaries(tap_gradient, line_ends, dilation)
        feature_gradient += tap_gradient[:, 1]
        feature_gradient[:-dilation] += tap_gradient[dilation:, 0]
        feature_gradient[dilation:] += tap_gradient[:-dilation, 2]
    return gradients


def _mask_line_boundaries(taps: np.ndarray, line_ends: np.ndarray, dilation: int) -> np.ndarray:
    """Zero, in place, the `taps` that lie outside their frame's line."""
    for start, end in zip([0, *line_ends], line_ends, strict=False):
        taps[start : start + dilation, 0] = taps[max(end - dilation, 0) : end, 2] = 0
    return taps
