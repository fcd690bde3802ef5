"""The forward-backward algorithm of connectionist temporal classification (CTC)."""

from collections.abc import Sequence

import numpy as np

from paarvai.tamil.auto.alphabet import BLANK

MIN_PROBABILITY = 1e-30


def compute_ctc_posteriors(probabilities: np.ndarray, symbols: Sequence[int]) -> tuple[np.ndarray, float]:
    """Align the target `symbols` with the network's output `probabilities` (frames × alphabet).

    Returns:
        The posterior of each symbol at each frame, and the log-likelihood of `symbols`. The gradient of the
        CTC loss for the logits is `probabilities` minus the posteriors. If there are too few frames, the
        gradient is zero and the log-likelihood is -inf.
    """
    states = np.full(2 * len(symbols) + 1, BLANK)
    states[1::2] = symbols
    log_emissions = np.log(np.maximum(probabilities[:, states], MIN_PROBABILITY), dtype=np.float64)
    forward = _compute_log_alphas(log_emissions, states) + log_emissions
    backward = _compute_log_alphas(log_emissions[::-1, ::-1], states[::-1])[::-1, ::-1]
    log_likelihood = float(np.logaddexp.reduce(forward[-1, -2:]))
    if not np.isfinite(log_likelihood):
        return probabilities, log_likelihood
    state_posteriors = np.exp(forward + backward - log_likelihood).astype(probabilities.dtype)
    return state_posteriors @ np.eye(probabilities.shape[1], dtype=probabilities.dtype)[
        states
    ], log_likelihood


def _compute_log_alphas(log_emissions: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Return the forward log probabilities (frames × states), excluding each frame's own emission."""
    # A path may skip a blank, unless that blank separates two equal symbols.
    skip_costs = np.where(states[2:] != states[:-2], 0, -np.inf)
    alphas = np.full(log_emissions.shape, -np.inf)
    alphas[0, :2] = 0
    for frame in range(1, len(log_emissions)):
        previous, current = alphas[frame - 1] + log_emissions[frame - 1], alphas[frame]
        current[0], current[1:] = previous[0], np.logaddexp(previous[1:], previous[:-1])
        current[2:] = np.logaddexp(current[2:], previous[:-2] + skip_costs)
    return alphas
