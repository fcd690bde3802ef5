"""One left-to-right hidden Markov model per class, over a glyph's frames (section 2.3).

Each state emits one Gaussian. All states of all classes share a full covariance, so one example suffices to
train a class. The transitions are self-loop, next state and skip.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from paarvai.core.errors import PaarvaiError
from paarvai.core.progress import Progress, ignore_progress
from paarvai.tamil.paper.features import FRAME_COUNT, FRAME_SIZE

if TYPE_CHECKING:
    from hmmlearn.hmm import GaussianHMM

STATE_COUNT = 13
INITIAL_TRANSITIONS = np.array([0.08, 0.84, 0.08])  # stay, step, skip
PRIOR_WEIGHT = 30.0  # pseudocount of a class's previous means, in glyphs
COVARIANCE_PRIOR_WEIGHT = 200  # pseudocount of the previous covariance, in glyphs
BAUM_WELCH_SAMPLE_COUNT = 16  # glyphs per class; the rest contribute by uniform segmentation
COVARIANCE_SHRINKAGE = 0.6  # of the mean variance, added to every variance
TEMPERATURE = 4.0  # compensates for the correlation of neighboring frames
BATCH_SIZE = 32
UNLISTED_CLASS_PENALTY = 3.0  # below the lowest score on the glyph's shortlist


@dataclass(frozen=True)
class Hmm:
    """`means` is (classes, STATE_COUNT, FRAME_SIZE); `transitions` is (classes, STATE_COUNT, 3)."""

    means: np.ndarray
    transitions: np.ndarray
    covariance: np.ndarray

    @classmethod
    def create_empty(cls) -> Self:
        return cls(np.zeros((0, STATE_COUNT, FRAME_SIZE)), np.zeros((0, STATE_COUNT, 3)), np.eye(FRAME_SIZE))

    def compute_scores(self, frames: np.ndarray, shortlist: np.ndarray) -> np.ndarray:
        """Return the Viterbi log-likelihood per frame, as (glyphs, classes).

        Args:
            frames: (glyphs, FRAME_COUNT, FRAME_SIZE).
            shortlist: (glyphs, k) indices of the classes to score.
        """
        whitened = (frames.reshape(-1, FRAME_SIZE) @ self._whitening).reshape(frames.shape)
        # log N(x | μ) = x·μ − ‖μ‖²/2 − ‖x‖²/2 − a constant, and the last two are the same for every state.
        frame_terms = 0.5 * np.square(whitened).sum(axis=(1, 2)) + FRAME_COUNT * FRAME_SIZE / 2 * np.log(
            2 * np.pi
        )
        best = np.empty(shortlist.shape, np.float32)
        for batch in (slice(start, start + BATCH_SIZE) for start in range(0, len(frames), BATCH_SIZE)):
            listed_classes = shortlist[batch]
            means = self._whitened_means[listed_classes].reshape(len(listed_classes), -1, FRAME_SIZE)
            products = (means @ whitened[batch].transpose(0, 2, 1)).reshape(-1, STATE_COUNT, FRAME_COUNT)
            emissions = products - self._half_squared_norms[listed_classes.ravel(), :, None]
            best[batch] = (
                _run_viterbi(emissions, self.transitions[listed_classes.ravel()])[-1]
                .max(axis=0)
                .reshape(listed_classes.shape)
            )
        best = ((best - frame_terms[:, None]) / FRAME_COUNT).astype(np.float32)
        scores = np.tile(best.min(axis=1, keepdims=True) - UNLISTED_CLASS_PENALTY, len(self.means))
        np.put_along_axis(scores, shortlist, best, axis=1)
        return scores

    def decode_state_path(self, frames: np.ndarray, index: int) -> np.ndarray:
        """Return the Viterbi state of each of one glyph's (FRAME_COUNT, FRAME_SIZE) `frames`, for class
        `index`.
        """
        emissions = (
            self._whitened_means[index] @ (frames @ self._whitening).T
            - self._half_squared_norms[index, :, None]
        )
        *earlier, last = _run_viterbi(emissions[None], self.transitions[index][None])
        states, log_transitions = [int(last.argmax())], np.log(self.transitions[index] + 1e-30)
        for best in reversed(earlier):
            steps = np.arange(min(states[-1], 2) + 1)
            sources = states[-1] - steps
            states.append(int(sources[np.argmax(best[sources, 0] + log_transitions[sources, steps])]))
        return np.array(states[::-1])

    def select_classes(self, class_indices: np.ndarray) -> Hmm:
        return Hmm(self.means[class_indices], self.transitions[class_indices], self.covariance)

    def fit(self, frames: np.ndarray, classes: np.ndarray, progress: Progress = ignore_progress) -> Hmm:
        """Return the models after MAP adaptation to the examples. A class index past the last adds a model.

        Args:
            frames: (glyphs, FRAME_COUNT, FRAME_SIZE).
            classes: (glyphs,) class indices; negative ones are ignored.
            progress: Called once for each class.
        """
        known_count, class_count = len(self.means), max(len(self.means), int(classes.max()) + 1)
        members = {int(index): np.flatnonzero(classes == index) for index in np.unique(classes[classes >= 0])}
        means = np.concatenate([self.means, np.zeros((class_count - known_count, STATE_COUNT, FRAME_SIZE))])
        transitions = np.concatenate(
            [self.transitions, np.tile(_build_initial_transitions(), (class_count - known_count, 1, 1))]
        )
        segmentation = _build_uniform_segmentation()
        scatter, degrees_of_freedom = (
            self.covariance * (COVARIANCE_PRIOR_WEIGHT if known_count else 0),
            COVARIANCE_PRIOR_WEIGHT if known_count else 0,
        )
        weights = {}
        for index, rows in members.items():
            mean_frames = frames[rows].mean(axis=0)
            residuals = (frames[rows] - mean_frames).reshape(-1, FRAME_SIZE)
            scatter, degrees_of_freedom = (
                scatter + residuals.T @ residuals / FRAME_COUNT,
                degrees_of_freedom + len(rows) - 1,
            )
            weights[index] = len(rows) + (PRIOR_WEIGHT if index < known_count else 0)
            means[index] += (segmentation @ mean_frames - means[index]) * len(rows) / weights[index]
        initial_model = Hmm(
            means, transitions, scatter / degrees_of_freedom if degrees_of_freedom else self.covariance
        )
        for step_index, (index, rows) in enumerate(members.items()):
            progress(step_index / len(members), "Training the HMMs")
            sample = frames[rows[:: -(-len(rows) // BAUM_WELCH_SAMPLE_COUNT)]]
            means[index], transitions[index] = initial_model._run_baum_welch(
                index, sample, weights[index] - len(sample)
            )
        return Hmm(
            means.astype(np.float32),
            transitions.astype(np.float32),
            initial_model.covariance.astype(np.float32),
        )

    def _run_baum_welch(
        self, index: int, frames: np.ndarray, prior_weight: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return (means, transitions) after Baum-Welch, with the current model as a prior of `prior_weight`
        glyphs.
        """
        model = self._build_hmmlearn_model(self.means[index], self.transitions[index])
        model.means_prior, model.means_weight = (
            model.means_.copy(),
            (prior_weight + 1) * FRAME_COUNT / STATE_COUNT,
        )
        model.transmat_prior = 1 + BAUM_WELCH_SAMPLE_COUNT * model.transmat_
        model.fit((frames @ self._whitening).reshape(-1, FRAME_SIZE), [FRAME_COUNT] * len(frames))
        transitions = np.stack(
            [np.pad(np.diagonal(model.transmat_, step), (0, step)) for step in range(3)], axis=1
        )
        return model.means_ @ self._inverse_whitening, transitions

    def _build_hmmlearn_model(self, means: np.ndarray, transitions: np.ndarray) -> GaussianHMM:
        model = load_hmm_class()(STATE_COUNT, n_iter=1, params="tm", init_params="", implementation="scaling")
        matrix = sum(
            np.diag(transitions[: STATE_COUNT - step, step].astype(float), step) for step in range(3)
        )
        model.startprob_, model.transmat_ = (
            np.eye(STATE_COUNT)[0],
            matrix / np.sum(matrix, axis=1)[:, None],
        )
        model.means_, model.covars_ = means @ self._whitening, np.ones((STATE_COUNT, FRAME_SIZE))
        return model

    @cached_property
    def _whitening(self) -> np.ndarray:
        variances, eigenvectors = np.linalg.eigh(self.covariance.astype(float))
        return (
            eigenvectors
            / np.sqrt(TEMPERATURE * (variances + COVARIANCE_SHRINKAGE * variances.mean()) + 1e-12)
        ).astype(np.float32)

    @cached_property
    def _inverse_whitening(self) -> np.ndarray:
        return np.linalg.inv(self._whitening.astype(float))

    @cached_property
    def _whitened_means(self) -> np.ndarray:
        return (self.means.reshape(-1, FRAME_SIZE) @ self._whitening).reshape(self.means.shape)

    @cached_property
    def _half_squared_norms(self) -> np.ndarray:
        return 0.5 * np.square(self._whitened_means).sum(axis=2)


def load_hmm_class() -> type[GaussianHMM]:
    """Import hmmlearn's model class, or raise a PaarvaiError that says what to install."""
    try:
        from paarvai.tamil.paper.unit_hmm import UnitHmm
    except ImportError as error:
        raise PaarvaiError(
            f"Glyph training needs hmmlearn, which cannot be imported ({error}). It builds with a C++ "
            "compiler. Install g++ on Linux, the Xcode Command Line Tools on macOS or the Microsoft C++ "
            "Build Tools on Windows. Then delete the checkout's .venv and start again, or repeat your "
            "install command."
        ) from error
    return UnitHmm


def _build_initial_transitions() -> np.ndarray:
    transitions = INITIAL_TRANSITIONS * (np.arange(STATE_COUNT)[:, None] + np.arange(3) < STATE_COUNT)
    return transitions / transitions.sum(axis=1, keepdims=True)


def _build_uniform_segmentation() -> np.ndarray:
    """Return the (STATE_COUNT, FRAME_COUNT) weight of each frame in each state under uniform segmentation."""
    subdivisions = np.arange(STATE_COUNT * FRAME_COUNT)
    segmentation = np.zeros((STATE_COUNT, FRAME_COUNT))
    np.add.at(segmentation, (subdivisions // FRAME_COUNT, subdivisions // STATE_COUNT), 1 / FRAME_COUNT)
    return segmentation


def _run_viterbi(emissions: np.ndarray, transitions: np.ndarray) -> list[np.ndarray]:
    """Return, for each frame, the (states, pairs) score of the best path into each state.

    `emissions` is (pairs, states, frames), where a pair is one glyph with one model.
    """
    by_frame = np.ascontiguousarray(emissions.T)
    stay, step, skip = np.log(transitions.T + 1e-30, order="C", dtype=np.float32)
    best = [np.where(np.arange(STATE_COUNT)[:, None], np.float32(-1e30), by_frame[0])]
    for emitted in by_frame[1:]:
        incoming = best[-1] + stay
        np.maximum(incoming[1:], (best[-1] + step)[:-1], out=incoming[1:])
        np.maximum(incoming[2:], (best[-1] + skip)[:-2], out=incoming[2:])
        best.append(incoming + emitted)
    return best
