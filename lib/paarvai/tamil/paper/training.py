"""Incremental training of a glyph model, with cross-validation."""

import dataclasses
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.progress import Progress, ignore_progress, scale_progress, split_progress
from paarvai.tamil.paper.augmentation import augment_glyph
from paarvai.tamil.paper.features import GlyphFeatures
from paarvai.tamil.paper.fusion import FusionInputs
from paarvai.tamil.paper.hmm import load_hmm_class
from paarvai.tamil.paper.model import CLASSIFIERS, GlyphModel, GlyphPredictions, get_class_label

FOLD_COUNT = 3
LARGE_DATASET_SIZE = 3000  # above it, two folds and half of the augmentations suffice
SVM_COST = 2.0  # the paper's C
MAX_EXAMPLES_PER_CLASS = 800
AUGMENTED_EXAMPLE_COUNT = 9000  # in total, divided equally among the classes
MAX_AUGMENTATIONS_PER_EXAMPLE = 8
AUGMENTATION_STRENGTH_RANGE = (0.5, 1.7)
EASY_MARGIN = 1.0  # an example with a higher score is not a support vector of its class
MAX_EASY_EXAMPLES_PER_CLASS = 40  # kept as negatives of the neighboring classes
FUSION_REGULARIZATION = 1.0  # L2 penalty on the change of the fusion weights
UNKNOWN_VERTICAL_EXTENT = (1.0, 9.0, 0.0, 9.0)


@dataclass(frozen=True)
class Example:
    """A cropped uint8 bitmap (255 on 0) and its label. A `group`, such as a page, stays in one fold."""

    ink: np.ndarray
    label: str
    group: Hashable = None


@dataclass(frozen=True)
class TrainingResult:
    """`model` is trained on all examples. `predictions[classifier][i]` is an out-of-fold label."""

    model: GlyphModel
    predictions: dict[str, list[str]]


class AugmentedDataset:
    """Features of the examples and of their augmentations, extracted once for training on any subset."""

    def __init__(self, base: GlyphModel, examples: Sequence[Example], seed: int = 0) -> None:
        if not examples:
            raise InsufficientLabelsError(
                "There are no labelled glyphs to learn from. Label some, or import them."
            )
        load_hmm_class()  # fail before the SVM is fitted
        self.base, self.true_labels = base, [get_class_label(example.label) for example in examples]
        self.features = base.extract_features([example.ink for example in examples])
        rng = np.random.default_rng(seed)
        self._order = rng.permutation(len(examples))
        class_indices = {label: class_index for class_index, label in enumerate(base.labels)}
        true_classes = np.array([[class_indices.get(label, 0)] for label in self.true_labels])
        margins = np.take_along_axis(
            base.svm.compute_scores(self.features.vectors, true_classes), true_classes, axis=1
        )[:, 0]
        self._is_easy = (margins > EASY_MARGIN) & np.isin(self.true_labels, base.labels)
        counts, augmentation_count = (
            Counter(self.true_labels),
            AUGMENTED_EXAMPLE_COUNT // 2 if len(examples) > LARGE_DATASET_SIZE else AUGMENTED_EXAMPLE_COUNT,
        )
        remaining_counts = {
            label: min(
                MAX_AUGMENTATIONS_PER_EXAMPLE * count,
                augmentation_count // len(counts),
                MAX_EXAMPLES_PER_CLASS - count,
            )
            for label, count in counts.items()
        }
        source_indices = []
        for index in np.tile(
            self._order[~self._is_easy[self._order]], MAX_AUGMENTATIONS_PER_EXAMPLE
        ).tolist():
            if remaining_counts[self.true_labels[index]] > 0:
                remaining_counts[self.true_labels[index]] -= 1
                source_indices.append(index)
        self._source_indices = np.array(source_indices, int)
        self._augmented_features = base.extract_features(
            [
                augment_glyph(examples[index].ink, rng, rng.uniform(*AUGMENTATION_STRENGTH_RANGE))
                for index in source_indices
            ]
        )

    def fit_model(self, selection: np.ndarray, progress: Progress = ignore_progress) -> GlyphModel:
        """Return the base model with its HMMs and SVM trained on the examples in the boolean mask
        `selection`.
        """
        base, rows = self.base, self._order[selection[self._order]]
        counts = Counter(self.true_labels[row] for row in rows)
        labels = (*base.labels, *sorted(set(counts) - set(base.labels)))
        class_indices = {label: class_index for class_index, label in enumerate(labels)}
        classes = np.array([class_indices.get(label, -1) for label in self.true_labels])
        rows, augmented_rows = (
            self._subsample_classes(rows, classes),
            np.flatnonzero(selection[self._source_indices]),
        )
        features = GlyphFeatures.concatenate([self.features[rows], self._augmented_features[augmented_rows]])
        classes = classes[np.r_[rows, self._source_indices[augmented_rows]]]
        new_class_count = len(labels) - len(base.labels)
        return dataclasses.replace(
            base,
            labels=labels,
            svm=base.svm.fit(features.vectors, classes, SVM_COST, scale_progress(progress, 0, 0.7)),
            hmm=base.hmm.fit(features.frames, classes, scale_progress(progress, 0.7, 1)),
            vertical_extents=np.vstack(
                [base.vertical_extents, np.tile(UNKNOWN_VERTICAL_EXTENT, (new_class_count, 1))]
            ).astype(np.float32),
            frequencies=np.pad(base.frequencies, (0, new_class_count)),
            example_counts=np.pad(base.example_counts, (0, new_class_count))
            + np.array([counts[label] for label in labels]),
        )

    def _subsample_classes(self, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """Cap each class's easy examples; of many hard ones, keep half by distance and half at random."""
        sampled = []
        for class_index in np.unique(classes[rows]):
            class_rows = rows[classes[rows] == class_index]
            sampled.append(class_rows[self._is_easy[class_rows]][:MAX_EASY_EXAMPLES_PER_CLASS])
            if len(class_rows := class_rows[~self._is_easy[class_rows]]) > MAX_EXAMPLES_PER_CLASS:
                vectors = self.features.vectors[class_rows]
                farthest = np.argsort(-np.linalg.norm(vectors - vectors.mean(axis=0), axis=1))
                class_rows = np.union1d(
                    class_rows[farthest[: MAX_EXAMPLES_PER_CLASS // 2]],
                    class_rows[: MAX_EXAMPLES_PER_CLASS // 2],
                )
            sampled.append(class_rows)
        return np.concatenate(sampled)


def teach(
    base: GlyphModel, examples: Sequence[Example], progress: Progress = ignore_progress
) -> TrainingResult:
    """Train `base` on `examples`. The fusion network is fitted to out-of-fold HMM and SVM scores.

    Raises:
        InsufficientLabelsError: If `examples` is empty.
        PaarvaiError: If hmmlearn is not installed.
    """
    progress(0, "Measuring the glyphs")
    dataset, fold_count = (
        AugmentedDataset(base, examples),
        2 if len(examples) > LARGE_DATASET_SIZE else FOLD_COUNT,
    )
    folds = assign_folds([example.group for example in examples], fold_count)
    held_out: list[tuple[np.ndarray, GlyphPredictions]] = []
    for fold in np.unique(folds):
        step = scale_progress(progress, fold / (fold_count + 1), (fold + 1) / (fold_count + 1))
        model = dataset.fit_model(folds != fold, step) if len(examples) > 1 else base
        held_out.append((np.flatnonzero(folds == fold), model.predict(dataset.features[folds == fold])))
    labels_by_classifier = {name: np.empty(len(examples), object) for name in CLASSIFIERS}
    for fold, (rows, predictions) in enumerate(held_out):
        # The network that is scored on a fold has not seen that fold either.
        other_folds = held_out[:fold] + held_out[fold + 1 :]
        fusion = (
            base.fusion.fit(
                *concatenate_fusion_inputs(other_folds, dataset.true_labels), FUSION_REGULARIZATION
            )
            if other_folds
            else base.fusion
        )
        predictions = dataclasses.replace(
            predictions, probabilities=fusion.predict_probabilities(predictions.fusion_inputs)
        )
        for name in CLASSIFIERS:
            labels_by_classifier[name][rows] = predictions.get_labels(name)
    model = dataset.fit_model(
        np.ones(len(examples), bool), scale_progress(progress, fold_count / (fold_count + 1), 1)
    )
    fusion = base.fusion.fit(*concatenate_fusion_inputs(held_out, dataset.true_labels), FUSION_REGULARIZATION)
    return TrainingResult(
        dataclasses.replace(model, fusion=fusion),
        {name: labels.tolist() for name, labels in labels_by_classifier.items()},
    )


def compute_learning_curve(
    base: GlyphModel, examples: Sequence[Example], progress: Progress = ignore_progress
) -> list[dict[str, float]]:
    """Return each classifier's accuracy on one validation fold, after 0, 1/16, 1/4 and all of the other
    examples.
    """
    dataset = AugmentedDataset(base, examples)
    held_out = assign_folds([example.group for example in examples]) == 0
    training_indices = np.random.default_rng(0).permutation(np.flatnonzero(~held_out))
    true_labels, curve = np.array(dataset.true_labels)[held_out], []
    sizes = sorted({0, len(training_indices) // 16, len(training_indices) // 4, len(training_indices)})
    for size, step in split_progress(sizes, progress):
        selection = np.isin(np.arange(len(examples)), training_indices[:size])
        predictions = (dataset.fit_model(selection, step) if size else base).predict(
            dataset.features[held_out]
        )
        curve.append(
            {
                "labels": size,
                **{name: float(np.mean(true_labels == predictions.get_labels(name))) for name in CLASSIFIERS},
            }
        )
    return curve


def assign_folds(groups: Sequence[Hashable], fold_count: int = FOLD_COUNT) -> np.ndarray:
    """Return a fold index per example, with whole groups and balanced folds. A single group is split at
    random.
    """
    sizes = Counter(groups)
    if len(sizes) < 2:
        return np.random.default_rng(0).permutation(len(groups)) % fold_count
    fold_sizes, fold_by_group = [0] * fold_count, {}
    for group, size in sizes.most_common():
        fold_by_group[group] = fold_sizes.index(min(fold_sizes))
        fold_sizes[fold_by_group[group]] += size
    return np.array([fold_by_group[group] for group in groups])


def concatenate_fusion_inputs(
    fold_predictions: Sequence[tuple[np.ndarray, GlyphPredictions]], true_labels: Sequence[str]
) -> tuple[FusionInputs, np.ndarray]:
    """Return the joined fusion inputs of (example indices, predictions) pairs, and the true class indices."""
    classes = []
    for rows, predictions in fold_predictions:
        class_indices = {label: class_index for class_index, label in enumerate(predictions.labels)}
        classes += [class_indices.get(true_labels[row], -1) for row in rows]
    parts = [predictions.fusion_inputs for _, predictions in fold_predictions]
    joined = FusionInputs(
        np.concatenate([part.classes for part in parts]), np.concatenate([part.inputs for part in parts])
    )
    return joined, np.array(classes)
