"""What an engine implements so that the lifecycle can load, train and compare its models."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InsufficientLabelsError, InvalidInputError
from paarvai.core.parameters import Parameters
from paarvai.core.progress import Progress, scale_progress, split_progress
from paarvai.workspace.collection import Collection

# A model's output for each sample, by sample key. A value is `bytes` or anything that JSON holds.
type Predictions = dict[str, Any]

CROSS_VALIDATION_PROGRESS = 0.55  # the fraction of `Trainer.fit_candidate` that the folds take


@dataclass(frozen=True)
class Score:
    """One model's result on a set of validation samples.

    Attributes:
        name: The deciding metric as the user reads it, such as "box H-mean".
        value: Its value.
        metrics: Everything to store with the version, the sample count included. Must be JSON.
        higher_is_better: False for an error rate.
        format_spec: How `value` is printed, such as ".3f" or ".1%".
        tie_breaker: Decides between equal values; higher is better.
        detail: A second metric, printed in brackets after `value`, such as "pixel F1 0.912".
    """

    name: str
    value: float
    metrics: dict[str, Any] = field(default_factory=dict)
    higher_is_better: bool = True
    format_spec: str = ".3f"
    tie_breaker: float = 0.0
    detail: str = ""

    def is_worse_than(self, other: Score) -> bool:
        sign = 1 if self.higher_is_better else -1
        return (sign * self.value, self.tie_breaker) < (sign * other.value, other.tie_breaker)

    def format_value(self) -> str:
        return format(self.value, self.format_spec) + (f" ({self.detail})" if self.detail else "")


@dataclass(frozen=True)
class DataSplit:
    """Which samples train a candidate and which validate it, as sample keys.

    A key identifies an image, line or glyph for good, whatever its label: predictions are stored under it.
    Give `holdout` or `folds`, or neither when no sample can validate.

    Attributes:
        training: Every sample that the candidate is really fitted on, after any limit.
        holdout: Validation samples outside `training`. They score the candidate's own weights.
        folds: Pairs of training keys and validation keys. Each pair fits and scores a temporary model.
    """

    training: Sequence[str]
    holdout: Sequence[str] = ()
    folds: Sequence[tuple[Sequence[str], Sequence[str]]] = ()


@dataclass(frozen=True)
class Candidate[Model]:
    """The result of fitting.

    Attributes:
        model: None if nothing was learned.
        predictions: For the validation samples, each from weights that were not fitted on it.
        bundles: Further bundles to store with the version, by name.
    """

    model: Model | None
    predictions: Predictions = field(default_factory=dict)
    bundles: Mapping[str, Bundle] = field(default_factory=dict)


class Trainer[Model](ABC):
    """One training run on a snapshot of a collection's labels. It owns the split and the metric."""

    split: DataSplit
    sample_noun = "image"  # singular, for counts in messages
    validation_noun = ""  # for validation samples, if it differs: "randomly offered line"
    min_comparison_count = 20  # samples new to the active model that suffice to compare with it
    activity = "Trained"  # begins the version's note
    advice = ""  # a sentence on what to label next, shown when the active model stays
    notes: Sequence[str] = ()  # sentences for every outcome, such as how many labels were left out

    @abstractmethod
    def fit(self, keys: Sequence[str], progress: Progress) -> Model | None:
        """Fit a model on the samples `keys`, or return None if they teach it nothing."""

    @abstractmethod
    def predict(self, model: Model, keys: Sequence[str], progress: Progress) -> Predictions:
        """Return the output of `model` for each of `keys`."""

    @abstractmethod
    def score(self, predictions: Mapping[str, Any]) -> Score | None:
        """Score `predictions`, which is not empty, against the labels. None if the metric is undefined."""

    @abstractmethod
    def get_revisions(self, keys: Sequence[str]) -> dict[str, int]:
        """Return the label revision of each item that holds one of `keys`, by item id."""

    def fit_candidate(self, progress: Progress) -> Candidate[Model]:
        """Fit the folds in order, then the candidate. Override it if the engine cross-validates itself."""
        predictions: Predictions = {}
        boundary = CROSS_VALIDATION_PROGRESS if self.split.folds else 0.0
        for (training, validation), step in split_progress(
            self.split.folds, scale_progress(progress, 0, boundary)
        ):
            try:
                fold_model = self.fit(training, scale_progress(step, 0, 0.9))
            except InsufficientLabelsError:  # the other folds hold every label of one class
                continue
            if fold_model is not None:
                predictions |= self.predict(fold_model, validation, scale_progress(step, 0.9, 1))
        model = self.fit(self.split.training, scale_progress(progress, boundary, 0.95))
        if model is not None and self.split.holdout:
            predictions = self.predict(model, self.split.holdout, scale_progress(progress, 0.95, 1))
        return Candidate(model, predictions)


class ModelBackend[Model](ABC):
    """Loads, stores and trains the models of one method.

    The defaults suit a model with `parameters`, `with_parameters` and `to_bundle`.
    """

    def __init__(self, method: str) -> None:
        self.method = method

    @abstractmethod
    def load_pretrained(self) -> Model:
        """Return the model that a collection uses until it activates a version."""

    @abstractmethod
    def from_bundle(self, bundle: Bundle) -> Model:
        """Return the model stored in `bundle`, written by this release or an earlier one."""

    @abstractmethod
    def run_smoke_test(self, model: Model) -> None:
        """Run an imported model on a small input, and raise if it cannot run."""

    def to_bundle(self, model: Any) -> Bundle:
        return model.to_bundle()

    def get_parameters(self, model: Any) -> Parameters:
        return model.parameters

    def with_parameters(self, model: Any, parameters: Parameters) -> Model:
        """Return `model` with the same weights and other `parameters`."""
        return model.with_parameters(parameters)

    def to_onnx(self, model: Model) -> bytes:
        """Return `model` as one ONNX graph that includes its preprocessing."""
        raise InvalidInputError("Only the text method auto can be exported as ONNX.")

    def keeps_predictions(self, old: Parameters, new: Parameters) -> bool:
        """Return whether `Trainer.predict` gives the same output under both sets of parameters."""
        return False

    def create_trainer(
        self, collection: Collection, active: Model, progress: Progress, **options: Any
    ) -> Trainer[Model]:
        """Read the labels of `collection` and split them.

        Args:
            active: The collection's active model, whose parameters the candidate keeps.
            options: The keyword arguments that `train_model` does not take itself.

        Raises:
            InsufficientLabelsError: The labels cannot train this method.
        """
        raise InvalidInputError(f"The method {self.method!r} has parameters, but no weights to train.")
