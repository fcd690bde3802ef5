"""Precision, recall and F1, of pixels or of boxes. An undefined metric is NaN."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from paarvai.core.regions import NON_TEXT, TEXT


@dataclass(frozen=True)
class ConfusionCounts:
    """True positives (TP), false positives (FP) and false negatives (FN). Add counts to pool them."""

    true_positives: int = 0
    false_positives: int = 0
    false_negatives: int = 0

    @classmethod
    def from_masks(cls, predicted: np.ndarray, labels: np.ndarray) -> Self:
        """Count pixels, ignoring those that are unknown or don't-care.

        Args:
            predicted: (height, width) bool.
            labels: (height, width), with the values of `core.regions`.
        """
        is_text = labels == TEXT
        true_positives = int(np.count_nonzero(predicted & is_text))
        false_positives = int(np.count_nonzero(predicted & (labels == NON_TEXT)))
        return cls(true_positives, false_positives, int(np.count_nonzero(is_text)) - true_positives)

    def __add__(self, other: ConfusionCounts) -> ConfusionCounts:
        return ConfusionCounts(
            self.true_positives + other.true_positives,
            self.false_positives + other.false_positives,
            self.false_negatives + other.false_negatives,
        )

    @property
    def positive_count(self) -> int:
        """TP + FN: the number of positives in the ground truth."""
        return self.true_positives + self.false_negatives

    @property
    def precision(self) -> float:
        """TP / (TP + FP); NaN if nothing was predicted."""
        predicted_count = self.true_positives + self.false_positives
        return self.true_positives / predicted_count if predicted_count else math.nan

    @property
    def recall(self) -> float:
        """TP / (TP + FN); NaN if the ground truth has no positive."""
        return self.true_positives / self.positive_count if self.positive_count else math.nan

    @property
    def f1(self) -> float:
        """2 TP / (2 TP + FP + FN), the harmonic mean of precision and recall; NaN where recall is."""
        if not self.positive_count:
            return math.nan
        return 2 * self.true_positives / (self.true_positives + self.false_positives + self.positive_count)


def compute_pooled_f1(images: Sequence[ConfusionCounts]) -> float:
    """Return the F1 of the summed counts."""
    return sum(images, ConfusionCounts()).f1


def compute_mean_f1(images: Sequence[ConfusionCounts]) -> float:
    """Return the mean F1 of the images whose ground truth has a positive; NaN if there is none."""
    scores = [counts.f1 for counts in images if counts.positive_count]
    return sum(scores) / len(scores) if scores else math.nan
