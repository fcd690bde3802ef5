"""hmmlearn's Gaussian HMM for whitened frames, in its own module because hmmlearn is slow to import."""

import numpy as np
from hmmlearn.hmm import GaussianHMM


class UnitHmm(GaussianHMM):
    """Every state has unit variance, and the caller sets every parameter before `fit`."""

    def _init(self, frames: np.ndarray, lengths: list[int] | None = None) -> None:
        # The base method warns of a degenerate solution, although the variances are not estimated.
        self._check_and_set_n_features(frames)

    def _compute_likelihood(self, frames: np.ndarray) -> np.ndarray:
        """Return the likelihoods up to a per-frame factor, which Baum-Welch ignores, floored against
        underflow.
        """
        exponents = frames @ self.means_.T - 0.5 * np.square(self.means_).sum(axis=1)
        return np.exp(np.maximum(exponents - exponents.max(axis=1, keepdims=True), -40))
