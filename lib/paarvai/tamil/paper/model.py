"""The glyph model: HMMs, an SVM and their fusion network, with the parameters of page reading."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InvalidInputError
from paarvai.tamil import script
from paarvai.tamil.paper.features import GlyphFeatures, Projection, extract_features
from paarvai.tamil.paper.fusion import HMM_SCALE, FusionInputs, FusionNetwork
from paarvai.tamil.paper.hmm import Hmm
from paarvai.tamil.paper.parameters import PaperParameters
from paarvai.tamil.paper.spelling import NUMERAL_LETTERS
from paarvai.tamil.paper.svm import BinarySvm, Svm

PRETRAINED_PATH = Path(__file__).parents[1] / "models" / "paper.npz"
NOISE = ""  # the label of foreground that is not a glyph
CLASSIFIERS = ("HMM", "SVM", "Fusion")
RARITY_WEIGHT = 0.025  # SVM score per unit of log frequency
PRIOR_SAMPLE_COUNT, PRIOR_PSEUDOCOUNT = 300, 0.003  # the weight of the corpus frequencies, in labels
UNLABELED_NUMERAL_PENALTY = np.float32(0.5)
EXCLUDED_CLASS_PENALTY = np.float32(99)
HMM_POSITION_WEIGHT = 3.0  # the HMMs train on no missegmentations
SHORTLIST_LENGTH = 48  # classes that are scored for an isolated glyph
QUANTIZATION_SCALE = 320  # support vectors are stored as bytes, in steps of 1/320


@dataclass(frozen=True)
class GlyphPredictions:
    """`svm` and `hmm` are (glyphs, classes) scores; `probabilities` matches `fusion_inputs.classes`."""

    labels: tuple[str, ...]
    svm: np.ndarray
    hmm: np.ndarray
    fusion_inputs: FusionInputs
    probabilities: np.ndarray

    @cached_property
    def agreed(self) -> np.ndarray:
        return self.svm.argmax(axis=1) == self.hmm.argmax(axis=1)

    @cached_property
    def candidate_indices(self) -> np.ndarray:
        """The index of each prediction among its candidates. The network decides only on disagreement."""
        return np.where(self.agreed, 0, self.probabilities.argmax(axis=1))

    @cached_property
    def confidences(self) -> np.ndarray:
        return self.probabilities[np.arange(len(self.candidate_indices)), self.candidate_indices]

    def get_labels(self, classifier: str = "Fusion") -> list[str]:
        """Return each glyph's label according to `classifier`, one of CLASSIFIERS."""
        if classifier == "Fusion":
            class_indices = self.fusion_inputs.classes[
                np.arange(len(self.candidate_indices)), self.candidate_indices
            ]
        else:
            class_indices = {"HMM": self.hmm, "SVM": self.svm}[classifier].argmax(axis=1)
        return [self.labels[index] for index in class_indices]

    def get_alternatives(self, glyph_index: int) -> tuple[tuple[str, float], ...]:
        """Return (label, probability) of the glyph's other candidates, in descending probability."""
        probabilities, classes = (
            self.probabilities[glyph_index].tolist(),
            self.fusion_inputs.classes[glyph_index].tolist(),
        )
        candidates = sorted(
            set(range(len(probabilities))) - {self.candidate_indices[glyph_index]},
            key=lambda candidate: -probabilities[candidate],
        )
        return tuple(
            (self.labels[classes[candidate]], round(probabilities[candidate], 3)) for candidate in candidates
        )


@dataclass(frozen=True)
class GlyphModel:
    """A glyph classifier. Each array has one row for each of `labels`.

    Attributes:
        vertical_extents: The mean and deviation of a class's top, then of its bottom, in x-heights above the
            baseline.
        frequencies: The relative frequency of each class in a corpus.
        example_counts: The number of the user's labels of each class.
    """

    labels: tuple[str, ...]
    projection: Projection
    svm: Svm
    hmm: Hmm
    fusion: FusionNetwork
    vertical_extents: np.ndarray
    frequencies: np.ndarray
    example_counts: np.ndarray
    parameters: PaperParameters = dataclasses.field(default_factory=PaperParameters)

    @staticmethod
    @cache
    def shipped() -> GlyphModel:
        """Return the pretrained model."""
        return GlyphModel.from_bundle(Bundle.read(PRETRAINED_PATH))

    def with_parameters(self, parameters: PaperParameters) -> Self:
        return dataclasses.replace(self, parameters=parameters)

    def extract_features(self, glyphs: Sequence[np.ndarray]) -> GlyphFeatures:
        return extract_features(glyphs, self.projection)

    def predict(self, features: GlyphFeatures, penalty: np.ndarray | float = 0.0) -> GlyphPredictions:
        """Classify glyphs without context. `penalty` is subtracted from the (glyphs, classes) scores.

        A numeral that looks like a letter is penalized until the user has labeled one.
        """
        is_unlabeled_numeral = np.isin(self.labels, list(NUMERAL_LETTERS)) & (self.example_counts == 0)
        shortlist = self.svm.select_shortlist(features.vectors, SHORTLIST_LENGTH)
        svm, hmm = (
            self.svm.compute_scores(features.vectors, shortlist),
            self.hmm.compute_scores(features.frames, shortlist),
        )
        return self.fuse_scores(svm, hmm, penalty + UNLABELED_NUMERAL_PENALTY * is_unlabeled_numeral)

    def predict_letters(self, features: GlyphFeatures) -> GlyphPredictions:
        """Classify isolated glyphs as `predict` does, excluding bare vowel signs."""
        return self.predict(features, EXCLUDED_CLASS_PENALTY * np.isin(self.labels, (*script.LEFT_SIGNS, "ா")))

    def fuse_scores(
        self, svm: np.ndarray, hmm: np.ndarray, penalty: np.ndarray | float = 0.0
    ) -> GlyphPredictions:
        """Return predictions from (glyphs, classes) scores, less the class prior's penalty and `penalty`."""
        svm, hmm = (
            svm - self.prior_penalty - penalty,
            hmm - HMM_SCALE * (self.prior_penalty + HMM_POSITION_WEIGHT * penalty),
        )
        fusion_inputs = FusionInputs.from_scores(svm, hmm)
        return GlyphPredictions(
            self.labels, svm, hmm, fusion_inputs, self.fusion.predict_probabilities(fusion_inputs)
        )

    @cached_property
    def prior_penalty(self) -> np.ndarray:
        counts = PRIOR_SAMPLE_COUNT * self.frequencies + self.example_counts + PRIOR_PSEUDOCOUNT
        return (RARITY_WEIGHT * np.log(counts.max() / counts)).astype(np.float32)

    @cached_property
    def is_punctuation(self) -> np.ndarray:
        return np.isin(self.labels, script.PUNCTUATION)

    @cached_property
    def page_model(self) -> GlyphModel:
        """The model restricted to shapes and user-labeled classes: on a page, கொ is read as three shapes."""
        page_classes = np.flatnonzero(np.isin(self.labels, script.SHAPES) | (self.example_counts > 0))
        return dataclasses.replace(
            self,
            labels=tuple(self.labels[index] for index in page_classes),
            svm=self.svm.select_classes(page_classes),
            hmm=self.hmm.select_classes(page_classes),
            vertical_extents=self.vertical_extents[page_classes],
            frequencies=self.frequencies[page_classes],
            example_counts=self.example_counts[page_classes],
        )

    def to_bundle(self) -> Bundle:
        svm, (supports, weights, biases) = self.svm, zip(*self.svm.binary_svms, strict=True)
        settings = {"labels": list(self.labels), "gamma": svm.gamma, "width": self.fusion.width}
        arrays = {
            "mean": self.projection.mean,
            "basis": self.projection.basis,
            "vectors": np.rint(svm.vectors * QUANTIZATION_SCALE).clip(-127, 127).astype(np.int8),
            "classes": svm.classes.astype(np.int16),
            "weights": np.concatenate(weights),
            "supports": np.concatenate(supports).astype(np.int32),
            "starts": np.cumsum([0, *map(len, supports)], dtype=np.int32),
            "biases": np.array(biases, np.float32),
            "means": self.hmm.means.astype(np.float16),
            "moves": self.hmm.transitions,
            "covariance": self.hmm.covariance,
            "centres": self.fusion.centers,
            "outputs": self.fusion.weights,
            "seats": self.vertical_extents,
            "frequencies": self.frequencies,
            "examples": self.example_counts,
        }
        return Bundle({**settings, "parameters": self.parameters.to_dict()}, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        settings, arrays = bundle.settings, bundle.arrays
        vectors = arrays["vectors"] / np.float32(QUANTIZATION_SCALE)
        supports, weights = (
            np.split(arrays[name], arrays["starts"][1:-1]) for name in ("supports", "weights")
        )
        binary_svms = tuple(map(BinarySvm, supports, weights, arrays["biases"].tolist(), strict=False))
        labels = tuple(settings["labels"])
        by_class = (
            binary_svms,
            *(arrays[name] for name in ("means", "moves", "seats", "frequencies", "examples")),
        )
        if not script.LABELS.issuperset(filter(None, labels)) or {*map(len, by_class)} != {len(labels)}:
            raise InvalidInputError(
                f"The glyph model's {len(labels)} labels must be Tamil classes, with one row each in its "
                f"arrays (row counts: {sorted({*map(len, by_class)})})."
            )
        return cls(
            labels,
            Projection(arrays["mean"], arrays["basis"]),
            Svm(vectors, arrays["classes"], binary_svms, settings["gamma"]),
            Hmm(arrays["means"].astype(np.float32), arrays["moves"], arrays["covariance"]),
            FusionNetwork(arrays["centres"], settings["width"], arrays["outputs"]),
            arrays["seats"],
            arrays["frequencies"],
            arrays["examples"],
            PaperParameters.from_dict(settings["parameters"]),
        )


def get_class_label(label: str) -> str:
    """Return the class of `label`. The right half of ௌ has the shape of ள, and spelling separates them."""
    return "ள" if label == "ௗ" else label
