"""Fine-tuning the line recognizer on a collection's ground-truth lines: the data set, folds and metric."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.progress import Progress, track_progress
from paarvai.core.shapes import Shape
from paarvai.tamil.auto.learning import LineExample, example_of, learnt, recognize_example
from paarvai.tamil.auto.reader import LineReader
from paarvai.tamil.scoring import Errors
from paarvai.tasks.models.backend import DataSplit, Predictions, Score, Trainer
from paarvai.tasks.models.predictions import read_out_of_fold_predictions
from paarvai.tasks.ocr.ground_truth import get_ground_truth_lines
from paarvai.tasks.ocr.line_geometry import crop_line_image
from paarvai.tasks.ocr.line_labels import LINE_LAYER, RANDOM_SAMPLE_MARK_PREFIX
from paarvai.tasks.ocr.models import LINE_METHOD, PAGE_STORE, get_active_model
from paarvai.tasks.result import BatchErrors, format_count
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

MIN_TRAINING_LINE_COUNT = 3
MIN_VALIDATION_LINE_COUNT = 4
MAX_CROSS_VALIDATED_LINE_COUNT = 60  # above this, one fold of 1 / LARGE_SET_FOLD_COUNT is precise enough
LARGE_SET_FOLD_COUNT = 5


@dataclass(frozen=True)
class _Sample:
    example: LineExample
    item_id: str
    is_random: bool  # the review queue drew it at random, so it is an unbiased sample of the book
    can_score_active: bool  # the active model did not train on it, or has an out-of-fold prediction for it


class LineTrainer(Trainer[LineReader]):
    """Every candidate starts from the pretrained weights, and is scored by character error rate."""

    sample_noun = "line"
    advice = "Correct more lines, starting with those under Least certain."

    def __init__(self, collection: Collection, active: LineReader, progress: Progress) -> None:
        self._collection, self._base = collection, LineReader(active.parameters)
        self._active = get_active_model(collection, LINE_METHOD)
        self._samples: dict[str, _Sample] = {}
        self._revisions: dict[str, int] = {}
        errors, mismatch_count = BatchErrors(), 0
        items = collection.get_item_store(PAGE_STORE).list_items()
        for item in track_progress(items, progress, "Gathering lines"):
            with errors.catch(item.title):
                mismatch_count += self._add_samples(item)
        self.notes = [f"Left out {error.rstrip('.')}." for error in errors]
        if mismatch_count:
            self.notes.append(
                f"Left out {format_count(mismatch_count, 'line')} whose text does not fit its picture."
            )
        if len(self._samples) < MIN_TRAINING_LINE_COUNT:
            requirement = (
                f"Learning a book needs {MIN_TRAINING_LINE_COUNT} confirmed lines or more, and "
                f"“{collection.name}” has {len(self._samples)}. About twenty is a good start."
            )
            raise InsufficientLabelsError(" ".join([requirement, *self.notes]))
        folds = [
            ([key for key in self._samples if key not in validation], validation)
            for validation in self._choose_validation_sets()
        ]
        self.split = DataSplit(list(self._samples), folds=folds)

    def fit(self, keys: Sequence[str], progress: Progress) -> LineReader:
        return learnt(self._base, [self._samples[key].example for key in keys], progress)

    def predict(self, model: LineReader, keys: Sequence[str], progress: Progress) -> Predictions:
        return {
            key: recognize_example(model, self._samples[key].example)
            for key in track_progress(keys, progress, "Scoring")
        }

    def score(self, predictions: Mapping[str, Any]) -> Score:
        errors = (Errors.of(self._samples[key].example.text, text) for key, text in predictions.items())
        total = sum(errors, Errors())
        metrics = {
            "cer": total.cer,
            "wer": total.wer,
            "lines": len(predictions),
            "offered": "yes" if self.validation_noun else "no",
        }
        return Score("character errors", total.cer, metrics, higher_is_better=False, format_spec=".1%")

    def get_revisions(self, keys: Sequence[str]) -> dict[str, int]:
        return {item_id: self._revisions[item_id] for item_id in (self._samples[key].item_id for key in keys)}

    def _add_samples(self, item: Item) -> int:
        """Add the lines of `item`, and return how many were left out for not matching their image."""
        collection = self._collection
        labels = collection.get_annotation_store(LINE_LAYER).read(item.id)
        if not (shapes := get_ground_truth_lines(collection, item)):
            return 0
        self._revisions[item.id] = labels.revision
        page, mismatch_count = collection.get_item_store(PAGE_STORE).load_image(item), 0
        version = self._active.get_version(collection)
        out_of_fold = read_out_of_fold_predictions(collection, self._active)
        for shape in shapes:
            if not (example := example_of(crop_line_image(page, shape.get_outline()), shape.text)):
                mismatch_count += 1
                continue
            key, entry = _build_sample_key(item, shape), labels.entries.get(shape.id)
            is_unseen = (
                version is None
                or item.id not in version.learnt_from
                or (entry is not None and entry.time > version.created)
            )
            is_random = bool(labels.marks.get(RANDOM_SAMPLE_MARK_PREFIX + shape.id))
            self._samples[key] = _Sample(example, item.id, is_random, is_unseen or key in out_of_fold)
        return mismatch_count

    def _choose_validation_sets(self) -> list[list[str]]:
        """Return the validation keys of each fold, preferring lines that favor neither model."""
        keys = [key for key, sample in self._samples.items() if sample.can_score_active]
        if len(keys) < MIN_VALIDATION_LINE_COUNT:
            keys = list(self._samples)
        random_keys = [key for key in keys if self._samples[key].is_random]
        if MIN_VALIDATION_LINE_COUNT <= len(random_keys) <= len(self._samples) - MIN_TRAINING_LINE_COUNT:
            self.validation_noun = "randomly offered line"
            return [random_keys]
        keys = np.random.default_rng(0).permutation(keys).tolist()
        if len(keys) <= MAX_CROSS_VALIDATED_LINE_COUNT:
            return [keys[0::2], keys[1::2]]
        return [keys[::LARGE_SET_FOLD_COUNT]]


def _build_sample_key(item: Item, shape: Shape) -> str:
    """Identify a line by its geometry: a split or merged line keeps its id, but is another image."""
    return f"{item.id}/{hashlib.sha256(shape.pack()['points'].encode()).hexdigest()[:16]}"
