"""Validation results of the HMM, the SVM and their fusion, and the records that hold them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self, TypedDict

import numpy as np

from paarvai.core.bundle import Bundle
from paarvai.core.ocr_result import Box
from paarvai.tamil.paper.model import CLASSIFIERS, get_class_label
from paarvai.workspace.collection import Collection
from paarvai.workspace.schemas import ModelVersion

VALIDATION_BUNDLE = "held-out"
LEARNING_CURVE_RECORD, TABLE_ONE_RECORD = "glyph-curve", "glyph-kurals"
NO_BOX = (np.nan,) * 4


class LearningCurve(TypedDict, total=False):
    points: list[dict[str, int | float]]  # "labels", and the accuracy of each classifier
    split: str
    glyphs: int


class TableOne(TypedDict, total=False):
    rows: list[dict[str, int | float]]  # "kurals", and the accuracy of "Paper" and of each classifier
    model: str


@dataclass(frozen=True)
class ValidationPredictions:
    """What each classifier predicted for n glyphs that it had not trained on.

    Attributes:
        keys: Shape (n, 2): the item id and the shape id.
        truth: Shape (n,): the true class.
        predicted: Shape (n,), for each of `CLASSIFIERS`.
        aligned_boxes: Shape (n, 4): the box of a glyph that was labeled through a confirmed line, else NaN.
    """

    keys: np.ndarray
    truth: np.ndarray
    predicted: Mapping[str, np.ndarray]
    aligned_boxes: np.ndarray

    @classmethod
    def from_labels(
        cls,
        keys: Sequence[tuple[str, str]],
        labels: Sequence[str],
        predicted: Mapping[str, Sequence[str]],
        aligned_boxes: Sequence[Box | None] = (),
    ) -> Self:
        return cls(
            np.array(keys),
            np.array([get_class_label(label) for label in labels]),
            {name: np.array(predicted[name]) for name in CLASSIFIERS},
            np.array([box or NO_BOX for box in aligned_boxes or [None] * len(keys)], float),
        )

    def get_correct_mask(self, classifier: str) -> np.ndarray:
        return self.predicted[classifier] == self.truth

    def summarize_accuracy(self) -> dict[str, Any]:
        hmm, svm, fusion = (round(float(self.get_correct_mask(name).mean()), 4) for name in CLASSIFIERS)
        return {"accuracy": fusion, "hmm": hmm, "svm": svm, "glyphs": len(self.truth)}

    def count_agreement_cases(self) -> list[tuple[str, int, int]]:
        """Return (title, glyph count, fusion's correct count) for each way that HMM and SVM can be right."""
        hmm, svm, fusion = map(self.get_correct_mask, CLASSIFIERS)
        cases = {
            "Both right": hmm & svm,
            "Only the SVM right": svm & ~hmm,
            "Only the HMM right": hmm & ~svm,
            "Neither right": ~hmm & ~svm,
        }
        return [(title, int(mask.sum()), int((mask & fusion).sum())) for title, mask in cases.items()]

    def count_confusions(self) -> list[tuple[tuple[str, str], int]]:
        """Return each (true class, fusion's prediction) that differs with its count, most frequent first."""
        is_wrong = ~self.get_correct_mask("Fusion")
        pairs = zip(self.truth[is_wrong].tolist(), self.predicted["Fusion"][is_wrong].tolist(), strict=True)
        return Counter(pairs).most_common()

    @cached_property
    def confusions_by_key(self) -> dict[tuple[str, str], tuple[str, str]]:
        """The true class and the fusion's prediction for each misclassified glyph."""
        rows = np.flatnonzero(~self.get_correct_mask("Fusion"))
        pairs = zip(self.truth[rows].tolist(), self.predicted["Fusion"][rows].tolist(), strict=True)
        return dict(zip(map(tuple, self.keys[rows].tolist()), pairs, strict=True))

    def to_bundle(self) -> Bundle:
        arrays = {"keys": self.keys, "truth": self.truth, "aligned_boxes": self.aligned_boxes}
        return Bundle({}, {**arrays, **self.predicted})


def load_validation_predictions(
    collection: Collection, version: ModelVersion | None
) -> ValidationPredictions | None:
    """Return the out-of-fold predictions of `version`, or None if it was not trained."""
    path = version and collection.workspace.models.get_bundle_path(version, VALIDATION_BUNDLE)
    return _read_predictions(path) if path and path.exists() else None


@lru_cache(maxsize=2)
def _read_predictions(path: Path) -> ValidationPredictions:
    arrays = Bundle.read(path).arrays
    boxes = arrays.get("aligned_boxes", np.tile(NO_BOX, (len(arrays["keys"]), 1)))  # absent in format 1
    return ValidationPredictions(
        arrays["keys"], arrays["truth"], {name: arrays[name] for name in CLASSIFIERS}, boxes
    )
