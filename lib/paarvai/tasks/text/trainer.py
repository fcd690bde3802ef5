"""One training run of a text method: its split, its fits and its metric."""

from collections.abc import Mapping, Sequence
from typing import Any

from paarvai import textfind
from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.progress import Progress, ignore_progress, scale_progress, track_progress
from paarvai.tasks.models.backend import Candidate, DataSplit, Predictions, Score, Trainer
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import format_count
from paarvai.tasks.text.class_training import fit_classifier
from paarvai.tasks.text.duplicates import find_duplicates, group_duplicates
from paarvai.tasks.text.ground_truth import LazyExamples, read_ground_truth
from paarvai.tasks.text.labels import ANNOTATION_STORE, ENGINE, ITEM_STORE
from paarvai.tasks.text.metrics import compute_deciding_score
from paarvai.tasks.text.predictions import (
    decode_detection,
    detect_in_item,
    encode_detection,
    get_validation_detection,
    list_scorable_items,
)
from paarvai.tasks.text.scoring import MAX_SCORING_LONG_SIDE, score_item
from paarvai.tasks.text.split import HOLDOUT_INTERVAL, Split, assign_folds, update_split
from paarvai.textfind.classifying_model import replace_classifier
from paarvai.textfind.region_classifier import get_classifier
from paarvai.workspace.collection import Collection

FOLD_COUNTS = {"auto": 2, "measures": 3, "paper": 3}
# Fractions of the full schedule of `auto`. The folds and the final fit, which continues from them, share it.
FOLD_EFFORT, REFIT_EFFORT = 0.18, 0.64
CLASSIFIER_PROGRESS = 0.05  # the fraction of a fit that learning the classes takes
SUFFICIENT_COMPARISON_COUNT = 5  # images; below 20 finished images, a quarter of them suffices


class TextTrainer(Trainer[textfind.Model]):
    """Trains on every labelled image. Sample keys are item ids; predictions come from `encode_detection`."""

    def __init__(self, collection: Collection, active: textfind.Model, progress: Progress) -> None:
        self._collection, self._active = collection, active
        self._images = update_split(collection, scale_progress(progress, 0, 0.9))
        store = collection.get_annotation_store(ANNOTATION_STORE)
        self._items = {item.id: item for item in self._images.labeled}
        self._trainable_ids = []  # without the images that hold nothing but don't-care shapes
        for item_id in self._items:
            labels = store.read(item_id)
            if labels.done or any(shape.label in ("text", "non-text") for shape in labels.shapes):
                self._trainable_ids.append(item_id)
        if not self._trainable_ids:
            raise InsufficientLabelsError(
                f"“{collection.name}” has no text labels yet. Draw some, or import some."
            )
        self._duplicates = find_duplicates(collection, self._images.labeled, scale_progress(progress, 0.9, 1))
        self._fold_models: list[textfind.Model] = []
        finished_count = len(self._images.unassisted) + len(self._images.assisted)
        self.min_comparison_count = min(
            max(finished_count // HOLDOUT_INTERVAL, 1), SUFFICIENT_COMPARISON_COUNT
        )
        self.split = self._build_split()
        self.advice = _build_advice(self._images, self.split)
        self.notes = self._build_notes()

    def fit(self, keys: Sequence[str], progress: Progress) -> textfind.Model | None:
        if not self.split.folds:
            return self.fit_with_effort(keys, progress, 1.0)
        if keys is self.split.training:
            return self.fit_with_effort(keys, progress, REFIT_EFFORT, self._fold_models)
        model = self.fit_with_effort(keys, progress, FOLD_EFFORT)
        self._fold_models += [model] if model else []
        return model

    def fit_candidate(self, progress: Progress) -> Candidate[textfind.Model]:
        """Keep the active detector under a first classifier, if it scores better than the fine-tuned one.

        Any model with classes beats one without, so the lifecycle's comparison cannot protect that detector.
        """
        candidate = super().fit_candidate(progress)
        classifier = get_classifier(candidate.model)
        if not classifier or get_classifier(self._active) or self._active.requires_retraining:
            return candidate
        predictions = self._classify_active_detections()
        score = self.score(predictions) if predictions else None
        tuned = {key: candidate.predictions[key] for key in predictions if key in candidate.predictions}
        if score and (tuned_score := self.score(tuned)) and tuned_score.is_worse_than(score):
            self.notes = [*self.notes, "Fine-tuning made the boxes worse, so only the classes were learned."]
            return Candidate(replace_classifier(self._active, classifier), predictions)
        return candidate

    def _classify_active_detections(self) -> Predictions:
        """Return the active model's validation detections, each classified without its own labels."""
        collection, predictions = self._collection, {}
        reference = ModelReference.from_active(collection, ENGINE, self._active.method)
        for training_ids, validation_ids in self.split.folds or [(self.split.training, self.split.holdout)]:
            classifier = fit_classifier(
                collection, [self._items[key] for key in training_ids], ignore_progress
            )
            for item in list_scorable_items(
                collection, reference, [self._items[key] for key in validation_ids]
            ):
                detection = get_validation_detection(
                    collection, reference, item, self._active.parameters.threshold
                )
                if classifier:
                    image = collection.get_item_store(ITEM_STORE).load_image(
                        item, self._active.max_input_side
                    )
                    detection = classifier.classify_detection(detection, image)
                predictions[item.id] = encode_detection(detection)
        return predictions

    def fit_with_effort(
        self,
        keys: Sequence[str],
        progress: Progress,
        effort: float,
        initial_models: Sequence[textfind.Model] = (),
    ) -> textfind.Model | None:
        """Fit for the fraction `effort` of the full schedule, from `initial_models` or the pretrained one."""
        items, classifier = [self._items[key] for key in keys], None
        if self._active.method == "auto":
            classifier = fit_classifier(
                self._collection, items, scale_progress(progress, 0, CLASSIFIER_PROGRESS)
            )
        model = textfind.train(
            self._active.method,
            LazyExamples(self._collection, items, self._active.max_input_side),
            self._active.parameters,
            scale_progress(progress, CLASSIFIER_PROGRESS, 1),
            effort=effort,
            initial_models=initial_models,
        )
        model = replace_classifier(model, classifier)
        return None if textfind.is_pretrained(model) else model

    def predict(self, model: textfind.Model, keys: Sequence[str], progress: Progress) -> Predictions:
        return {
            key: encode_detection(detect_in_item(self._collection, model, self._items[key]))
            for key in track_progress(keys, progress, "Scoring")
        }

    def score(self, predictions: Mapping[str, Any]) -> Score | None:
        scores = []
        for item_id, content in predictions.items():
            item = self._items[item_id]
            truth = read_ground_truth(self._collection, item, MAX_SCORING_LONG_SIDE)
            scores.append(
                score_item(decode_detection(content, self._active.parameters.threshold), truth, item)
            )
        if score := compute_deciding_score(scores):
            score.metrics["held_out"] = sorted(predictions)
        return score

    def get_revisions(self, keys: Sequence[str]) -> dict[str, int]:
        return {key: self._images.revisions[key] for key in keys}

    def _build_split(self) -> DataSplit:
        validation_ids = [item.id for item in self._images.validation]
        if not self._images.is_cross_validated:
            return self._hold_out(validation_ids)
        groups = group_duplicates(self._duplicates)
        folds = [
            (
                [key for key in self._trainable_ids if key not in fold],
                [key for key in validation_ids if key in fold],
            )
            for fold in assign_folds(groups, set(validation_ids), FOLD_COUNTS[self._active.method])
        ]
        return DataSplit(self._trainable_ids, folds=[fold for fold in folds if fold[0]])

    def _hold_out(self, holdout_ids: Sequence[str]) -> DataSplit:
        """Train on every image but `holdout_ids` and their near-duplicates."""
        excluded = set(holdout_ids).union(*(self._duplicates[key] for key in holdout_ids))
        return DataSplit([key for key in self._trainable_ids if key not in excluded], holdout_ids)

    def _build_notes(self) -> list[str]:
        notes = []
        validation_ids = {*self.split.holdout, *(key for _, keys in self.split.folds for key in keys)}
        if count := sum(item.id in validation_ids for item in self._images.assisted):
            notes.append(
                f"The comparison includes {format_count(count, 'image')} labelled from suggestions, "
                "which favours the model that made them."
            )
        if count := len(self._trainable_ids) - len(self.split.training) - len(self.split.holdout):
            notes.append(f"Left out {format_count(count, 'near-duplicate')} of held-out images.")
        return notes


class QuickTextTrainer(TextTrainer):
    """Continues the active model briefly, and validates on a few finished images that are new to it."""

    activity = "Quick fit"

    def fit(self, keys: Sequence[str], progress: Progress) -> textfind.Model | None:
        return self.fit_with_effort(keys, progress, textfind.QUICK_EFFORT, [self._active])

    def _build_split(self) -> DataSplit:
        version = self._collection.get_active_version(ENGINE, self._active.method)
        trained_ids = version.learnt_from.keys() if version else set()
        finished = self._images.unassisted + self._images.assisted
        unseen_ids = [
            item.id for item in finished if trained_ids.isdisjoint({item.id, *self._duplicates[item.id]})
        ]
        count = self.min_comparison_count
        split = self._hold_out(unseen_ids[:count])
        if len(unseen_ids) < count or not split.training:
            raise InsufficientLabelsError(
                f"A quick fit needs {format_count(count, 'finished image')} that the active model has not "
                "trained on, and another to train on."
            )
        return split


def _build_advice(images: Split, split: DataSplit) -> str:
    """Return a sentence on what to label next, for when the active model stays."""
    if split.folds or split.holdout:
        return "Label more images with text, above all those that the model gets wrong."
    if len(images.labeled) > 1 and images.validation:
        return "The images are near-duplicates of each other. Finish an image of another scene or page."
    return "Finish two or more images with text, so that each can score a model trained on the others."
