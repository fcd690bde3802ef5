"""Training the glyph classifiers on a collection's labels: the folds, the metric and the learning curve."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from paarvai.core.progress import Progress, ignore_progress, scale_progress
from paarvai.tamil.paper.model import CLASSIFIERS, GlyphModel
from paarvai.tamil.paper.training import Example, assign_folds, compute_learning_curve, teach
from paarvai.tasks.models.backend import Candidate, DataSplit, Predictions, Score, Trainer
from paarvai.tasks.ocr.glyphs.dataset import LabeledGlyph, collect_labeled_glyphs
from paarvai.tasks.ocr.glyphs.scores import (
    LEARNING_CURVE_RECORD,
    VALIDATION_BUNDLE,
    LearningCurve,
    ValidationPredictions,
    load_validation_predictions,
)
from paarvai.tasks.ocr.models import GLYPH_METHOD, get_active_model
from paarvai.tasks.result import TaskResult, format_count
from paarvai.workspace.collection import Collection


class GlyphTrainer(Trainer[GlyphModel]):
    """Every candidate is the pretrained model plus all labels, and is scored by the fusion's accuracy.

    A prediction is the label by each of `CLASSIFIERS`, as a list.
    """

    sample_noun = "glyph"
    advice = "Check the labels under Confused in training, and label more of the glyphs that are misread."

    def __init__(
        self, collection: Collection, active: GlyphModel, progress: Progress, split: str = "writer"
    ) -> None:
        self._base, self._active = GlyphModel.shipped().with_parameters(active.parameters), active
        active_version = get_active_model(collection, GLYPH_METHOD).get_version(collection)
        self._active_validation = load_validation_predictions(collection, active_version)
        dataset = collect_labeled_glyphs(collection, self._base, progress)
        self._glyphs = {f"{glyph.item_id}/{glyph.shape_id}": glyph for glyph in dataset.glyphs}
        self._revisions = dataset.revisions
        examples, self._group_noun = _assign_groups(list(self._glyphs.values()), split)
        self._examples = dict(zip(self._glyphs, examples, strict=True))
        keys, folds = np.array(list(self._glyphs)), assign_folds([example.group for example in examples])
        self.split = DataSplit(
            list(self._glyphs),
            folds=[(keys[folds != fold].tolist(), keys[folds == fold].tolist()) for fold in np.unique(folds)],
        )
        self.notes = [f"Held out by {self._group_noun}.", *(f"Left out {error}" for error in dataset.errors)]

    def fit(self, keys: Sequence[str], progress: Progress) -> GlyphModel:
        return teach(self._base, [self._examples[key] for key in keys], progress).model

    def fit_candidate(self, progress: Progress) -> Candidate[GlyphModel]:
        """`teach` cross-validates by itself, since the fusion network trains on out-of-fold scores."""
        result = teach(self._base, list(self._examples.values()), progress)
        predictions = _zip_classifiers(list(self._glyphs), result.predictions)
        return Candidate(
            result.model, predictions, {VALIDATION_BUNDLE: self._tabulate(predictions).to_bundle()}
        )

    def predict(self, model: GlyphModel, keys: Sequence[str], progress: Progress) -> Predictions:
        output = model.predict(model.extract_features([self._glyphs[key].image for key in keys]))
        predictions = _zip_classifiers(keys, {name: output.get_labels(name) for name in CLASSIFIERS})
        if model is self._active and (validation := self._active_validation):
            # On the glyphs that it trained on, only its out-of-fold predictions score it fairly.
            stored = _zip_classifiers(
                ["/".join(key) for key in validation.keys.tolist()], validation.predicted
            )
            return {key: stored.get(key, labels) for key, labels in predictions.items()}
        return predictions

    def score(self, predictions: Mapping[str, Any]) -> Score:
        validation = self._tabulate(predictions)
        metrics = {**validation.summarize_accuracy(), "split": self._group_noun}
        return Score(
            "accuracy", float(validation.get_correct_mask("Fusion").mean()), metrics, format_spec=".1%"
        )

    def get_revisions(self, keys: Sequence[str]) -> dict[str, int]:
        return {item_id: self._revisions[item_id] for item_id in (self._glyphs[key].item_id for key in keys)}

    def _tabulate(self, predictions: Mapping[str, Any]) -> ValidationPredictions:
        glyphs = [self._glyphs[key] for key in predictions]
        return ValidationPredictions.from_labels(
            [(glyph.item_id, glyph.shape_id) for glyph in glyphs],
            [glyph.label for glyph in glyphs],
            dict(zip(CLASSIFIERS, zip(*predictions.values(), strict=True), strict=True)),
            [glyph.aligned_box for glyph in glyphs],
        )


def measure_learning_curve(
    collection: Collection, split: str = "writer", progress: Progress = ignore_progress
) -> TaskResult:
    """Store the validation accuracy against the number of training labels in `LEARNING_CURVE_RECORD`."""
    base = GlyphModel.shipped().with_parameters(get_active_model(collection, GLYPH_METHOD).load().parameters)
    dataset = collect_labeled_glyphs(collection, base, scale_progress(progress, 0, 0.2))
    examples, group_noun = _assign_groups(dataset.glyphs, split)
    points = compute_learning_curve(base, examples, scale_progress(progress, 0.2, 1))
    with collection.edit_document(LEARNING_CURVE_RECORD, schema=LearningCurve) as record:
        record.update(points=points, split=group_noun, glyphs=len(examples))
    return TaskResult(
        f"Measured the learning curve on {format_count(len(examples), 'glyph')}.", dataset.errors
    )


def _assign_groups(glyphs: list[LabeledGlyph], split: str) -> tuple[list[Example], str]:
    """Group `glyphs` by `split`, and return the grouping used: "writer", "page" or "glyph".

    With one writer the groups are pages, and with one page they are single glyphs.
    """
    if split == "writer" and len({glyph.writer for glyph in glyphs}) < 2:
        split = "page"
    groups = [glyph.writer if split == "writer" else glyph.page for glyph in glyphs]
    examples = [Example(glyph.image, glyph.label, group) for glyph, group in zip(glyphs, groups, strict=True)]
    return examples, split if 1 < len(set(groups)) < len(groups) else "glyph"


def _zip_classifiers(keys: Sequence[str], labels: Mapping[str, Any]) -> Predictions:
    """Transpose a sequence of labels for each classifier into a list of labels for each of `keys`."""
    rows = zip(keys, *(labels[name] for name in CLASSIFIERS), strict=True)
    return {key: [str(label) for label in row] for key, *row in rows}
