"""One-versus-rest support vector machines with the Gaussian kernel (section 2.4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from paarvai.core.progress import Progress, ignore_progress

NO_CLASS = -1  # a missegmentation: a negative example of every class
NEIGHBOR_COUNT = 2000  # nearest negatives that are considered for one class
WORKING_SET_SIZE = 200  # negatives in one fit; at least as many as the positives
RANDOM_NEGATIVE_COUNT = 40  # distant examples, which determine the bias
VIOLATION_SCORE = -0.98  # a negative with a higher score joins the working set
REFIT_SCORE = -0.3  # a class is refitted if a new example scores higher
REFIT_SAMPLE_SIZE, REFIT_SHORTLIST_LENGTH = 2500, 8
PROTOTYPE_COUNT = 4
UNLISTED_CLASS_SCORE = -1.5  # the score of a class that is not on a glyph's shortlist


class BinarySvm(NamedTuple):
    """`weights[i]` is αᵢSᵢ of the support vector with index `supports[i]`."""

    supports: np.ndarray
    weights: np.ndarray
    bias: float


UNTRAINED_SVM = BinarySvm(np.zeros(0, int), np.zeros(0, np.float32), -1.0)


@dataclass(frozen=True)
class Svm:
    """Binary SVMs that share (count, dimensions) support `vectors`. `classes[i]` is the class of vector i."""

    vectors: np.ndarray
    classes: np.ndarray
    binary_svms: tuple[BinarySvm, ...]
    gamma: float

    @classmethod
    def create_empty(cls, size: int, gamma: float) -> Self:
        return cls(np.zeros((0, size), np.float32), np.zeros(0, int), (), gamma)

    def select_shortlist(self, vectors: np.ndarray, length: int) -> np.ndarray:
        """Return (glyphs, length) indices of the classes with the prototypes nearest to `vectors`."""
        similarity = _augment_columns(vectors, self.gamma) @ self._prototypes.T
        similarity = similarity.reshape(len(vectors), PROTOTYPE_COUNT, len(self.binary_svms)).max(axis=1)
        pivot = max(len(self.binary_svms) - length, 0)
        return np.argpartition(similarity, pivot, axis=1)[:, pivot:]

    def compute_scores(self, vectors: np.ndarray, shortlist: np.ndarray) -> np.ndarray:
        """Return f(T) = Σ αᵢSᵢK(T, Pᵢ) + b (equation 1) as (glyphs, classes), for `shortlist`."""
        scores = np.full((len(vectors), len(self.binary_svms)), UNLISTED_CLASS_SCORE, np.float32)
        columns, listed = _augment_columns(vectors, self.gamma), np.zeros(scores.T.shape, bool)
        np.put_along_axis(listed.T, shortlist, True, axis=1)
        for index in np.flatnonzero(listed.any(axis=1)).tolist():
            rows, (supports, weights, bias) = np.flatnonzero(listed[index]), self.binary_svms[index]
            scores[rows, index] = weights @ _compute_rbf_kernel(self._rows[supports], columns[rows]) + bias
        return scores

    def select_classes(self, class_indices: np.ndarray) -> Svm:
        return Svm(
            self.vectors, self.classes, tuple(self.binary_svms[index] for index in class_indices), self.gamma
        )

    def fit(
        self, vectors: np.ndarray, classes: np.ndarray, cost: float, progress: Progress = ignore_progress
    ) -> Svm:
        """Return the SVM refitted to its support vectors and the new examples.

        Args:
            vectors: (glyphs, dimensions) features.
            classes: (glyphs,) class indices, or NO_CLASS. An index past the last adds a class.
            cost: The soft-margin parameter C.
            progress: Called once for each class.
        """
        known_count, class_count = len(self.binary_svms), max(len(self.binary_svms), int(classes.max()) + 1)
        all_vectors, all_classes = np.concatenate([self.vectors, vectors]), np.r_[self.classes, classes]
        # A binary SVM is kept if it has no new positive and no new example near its boundary.
        stale = np.isin(np.arange(class_count), classes)
        if known_count:
            sample = vectors[:: 1 + len(vectors) // REFIT_SAMPLE_SIZE]
            stale[:known_count] |= (
                self.compute_scores(sample, self.select_shortlist(sample, REFIT_SHORTLIST_LENGTH)).max(axis=0)
                > REFIT_SCORE
            )
        trainer, binary_svms = _OneVsRestTrainer(all_vectors, all_classes, self.gamma, cost), []
        for index, binary_svm in enumerate(
            [*self.binary_svms, *[UNTRAINED_SVM] * (class_count - known_count)]
        ):
            progress(index / class_count, "Training the SVM")
            binary_svms.append(trainer.fit(index, binary_svm.supports) if stale[index] else binary_svm)
        return _prune_unused_vectors(all_vectors, all_classes, binary_svms, self.gamma)

    @cached_property
    def _rows(self) -> np.ndarray:
        return _augment_rows(self.vectors, self.gamma)

    @cached_property
    def _prototypes(self) -> np.ndarray:
        prototypes = [
            _compute_prototypes(self.vectors[supports[weights > 0]])
            for supports, weights, _ in self.binary_svms
        ]
        return _augment_rows(np.stack(prototypes, axis=1).reshape(-1, self.vectors.shape[1]), self.gamma)


class _OneVsRestTrainer:
    """Fits each class with hard negative mining, so that hundreds of classes train in seconds."""

    def __init__(self, vectors: np.ndarray, classes: np.ndarray, gamma: float, cost: float) -> None:
        self.rows, self.columns = _augment_rows(vectors, gamma), _augment_columns(vectors, gamma)
        self.classes, self.cost = classes, cost
        self.random_indices = np.random.default_rng(0).permutation(len(vectors))[:RANDOM_NEGATIVE_COUNT]
        # The newest examples may be far from the rest of their class, as handwriting is from print.
        members = [np.flatnonzero(classes == index) for index in range(classes.max() + 1)]
        newest = [positives[-1 - len(positives) // 4 :] for positives in members]
        self.similarity = np.maximum(
            self._compute_mean_similarity(members), self._compute_mean_similarity(newest)
        )

    def _compute_mean_similarity(self, groups: list[np.ndarray]) -> np.ndarray:
        return (
            np.stack([self.columns[positives].sum(axis=0) / max(len(positives), 1) for positives in groups])
            @ self.rows.T
        )

    def fit(self, index: int, supports: np.ndarray) -> BinarySvm:
        """Fit class `index`, with its previous `supports` in the initial working set."""
        positives = np.flatnonzero(self.classes == index)
        if not len(positives) or len(positives) == len(self.classes):
            return UNTRAINED_SVM._replace(bias=1.0 if len(positives) else -1.0)
        similarity = self.similarity[index]
        similarity[positives] = -np.inf
        neighbor_count = min(NEIGHBOR_COUNT, len(similarity) - len(positives))
        neighbors = np.argpartition(-similarity, neighbor_count - 1)[:neighbor_count]
        neighbors = neighbors[np.argsort(-similarity[neighbors])]
        size = max(WORKING_SET_SIZE, len(positives))
        working_set = np.unique(np.r_[positives, supports, neighbors[:size], self.random_indices])
        supports, weights, bias = initial_svm = self._solve(working_set, index)
        margins = _compute_rbf_kernel(self.rows[neighbors], self.columns[supports]) @ weights + bias
        hardest = np.argsort(-margins)[:size]
        violators = np.setdiff1d(neighbors[hardest[margins[hardest] > VIOLATION_SCORE]], working_set)
        return (
            self._solve(np.unique(np.r_[positives, supports, violators]), index)
            if len(violators)
            else initial_svm
        )

    def _solve(self, working_set: np.ndarray, index: int) -> BinarySvm:
        import sklearn
        from sklearn.svm import SVC

        kernel = _compute_rbf_kernel(self.rows[working_set], self.columns[working_set])
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            fitted = SVC(C=self.cost, kernel="precomputed", tol=0.03, shrinking=False)
            fitted.fit(kernel, self.classes[working_set] == index)
        weights = fitted.dual_coef_[0].astype(np.float32)
        return BinarySvm(working_set[fitted.support_], weights, float(fitted.intercept_[0]))


def _compute_prototypes(positives: np.ndarray) -> np.ndarray:
    """Return PROTOTYPE_COUNT cluster means, by farthest-point seeding so that a rare variant gets its own."""
    if not len(positives):
        return np.full((PROTOTYPE_COUNT, positives.shape[1]), 9, np.float32)
    distances = [np.square(positives - positives.mean(axis=0)).sum(axis=1)]
    for _ in range(PROTOTYPE_COUNT - 1):
        distances.append(np.square(positives - positives[np.min(distances, axis=0).argmax()]).sum(axis=1))
    members = (np.argmin(distances, axis=0) == np.arange(PROTOTYPE_COUNT)[:, None]) + np.float32(1e-6)
    return members @ positives / members.sum(axis=1, keepdims=True)


def _prune_unused_vectors(
    vectors: np.ndarray, classes: np.ndarray, binary_svms: Sequence[BinarySvm], gamma: float
) -> Svm:
    used = np.unique(np.concatenate([binary_svm.supports for binary_svm in binary_svms]))
    renumbered = (
        binary_svm._replace(supports=np.searchsorted(used, binary_svm.supports)) for binary_svm in binary_svms
    )
    return Svm(vectors[used], classes[used], tuple(renumbered), gamma)


# Two extra columns on each side let one matrix product give −γ‖p − q‖².
def _augment_rows(vectors: np.ndarray, gamma: float) -> np.ndarray:
    squares = np.square(vectors).sum(axis=1)
    return np.column_stack([2 * gamma * vectors, -gamma * squares, np.ones_like(squares)])


def _augment_columns(vectors: np.ndarray, gamma: float) -> np.ndarray:
    squares = np.square(vectors).sum(axis=1)
    return np.column_stack([vectors, np.ones_like(squares), -gamma * squares])


def _compute_rbf_kernel(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return K(p, q) = exp(−γ‖p − q‖²) for every pair (equation 4)."""
    exponents = rows @ columns.T
    return np.exp(exponents, out=exponents)
