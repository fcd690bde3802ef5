"""The activation rules, on a backend whose model is one number and whose score is that number."""

import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InsufficientLabelsError, InvalidInputError, PermissionDeniedError
from paarvai.tasks.models import lifecycle, reference
from paarvai.tasks.models.backend import DataSplit, ModelBackend, Score, Trainer
from paarvai.tasks.models.predictions import read_out_of_fold_predictions
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.models.registry import get_backend, list_methods
from paarvai.textfind import FindParameters

PRETRAINED_QUALITY = 0.5
HOLDOUT = DataSplit(["a", "b", "c"], ["d"])
FOLDS = DataSplit(["a", "b"], folds=[(["b"], ["a"]), (["a"], ["b"])])


@dataclass(frozen=True)
class FakeModel:
    quality: float
    parameters: FindParameters

    def with_parameters(self, parameters):
        return replace(self, parameters=parameters)

    def to_bundle(self):
        return Bundle(self.parameters.to_dict(), {"quality": np.array(self.quality)})


class FakeTrainer(Trainer):
    """Each call of `fit` takes the next of `qualities`: a number, None, an exception or a callable."""

    advice, min_comparison_count = "Label more.", 2

    def __init__(self, split, qualities, is_defined=True, higher_is_better=True):
        self.split, self.qualities = split, iter(qualities)
        self.is_defined, self.higher_is_better = is_defined, higher_is_better

    def fit(self, keys, progress):
        quality = next(self.qualities)
        if isinstance(quality, Exception):
            raise quality
        quality = quality() if callable(quality) else quality
        return quality and FakeModel(quality, FindParameters())

    def predict(self, model, keys, progress):
        return {key: model.quality if key != "b" else str(model.quality).encode() for key in keys}

    def score(self, predictions):
        mean = float(np.mean([float(value) for value in predictions.values()]))
        return Score("quality", mean, {"quality": mean}, self.higher_is_better) if self.is_defined else None

    def get_revisions(self, keys):
        return dict.fromkeys(keys, 1)


class FakeBackend(ModelBackend):
    def load_pretrained(self):
        return FakeModel(PRETRAINED_QUALITY, FindParameters())

    def from_bundle(self, bundle):
        return FakeModel(float(bundle.arrays["quality"]), FindParameters.from_dict(bundle.settings))

    def run_smoke_test(self, model):
        pass

    def keeps_predictions(self, old, new):
        return old.working_side == new.working_side

    def create_trainer(self, collection, active, progress, **options):
        return FakeTrainer(**options)


@pytest.fixture
def train(collection, monkeypatch):
    for module in (lifecycle, reference):
        monkeypatch.setattr(module, "get_backend", lambda engine, method: FakeBackend(method))
    return lambda split, *qualities, **options: lifecycle.train_model(
        collection, "text", "fake", split=split, qualities=qualities, **options
    )


@pytest.fixture
def get_active(collection):
    return lambda: ModelReference.from_active(collection, "text", "fake")


def test_holdout_score_is_that_of_the_activated_weights(train, get_active):
    outcome = train(HOLDOUT, 0.7)
    assert outcome.message == (
        "fake v1 trained on 3 images. Quality 0.700, on 1 held-out image, against 0.500 for fake (shipped). "
        "It is now active."
    )
    assert outcome.version.scores["quality"] == get_active().load().quality == 0.7
    assert (outcome.version.scores["validation_count"], list(outcome.version.learnt_from)) == (
        1,
        ["a", "b", "c"],
    )


def test_candidate_is_compared_with_the_active_version_not_the_pretrained_model(train, get_active):
    train(HOLDOUT, 0.8)
    outcome = train(HOLDOUT, 0.7)
    assert "against 0.800 for fake v1. It is saved, but not active. Label more." in outcome.message
    assert (outcome.is_activated, get_active().title) == (False, "fake v1")
    assert train(HOLDOUT, 0.6, activate=True).version.title == get_active().title == "fake v3"


def test_lower_error_rate_is_better(train):
    assert [train(HOLDOUT, rate, higher_is_better=False).is_activated for rate in (0.6, 0.4)] == [False, True]


@pytest.mark.parametrize("activate", [False, True])
@pytest.mark.parametrize(
    ("split", "qualities"),
    [(HOLDOUT, [None]), (HOLDOUT, [PRETRAINED_QUALITY]), (FOLDS, [0.9, 0.9, None])],
    ids=["nothing learned", "same weights", "refit learned nothing"],
)
def test_training_that_changes_nothing_saves_no_version(train, workspace, split, qualities, activate):
    message = train(split, *qualities, activate=activate).message
    assert message.startswith("No improvement; the model is unchanged")
    assert "0.9" not in message
    assert workspace.models.list_versions() == []


def test_refit_that_loses_what_the_folds_learned_is_discarded(train, workspace):
    assert train(FOLDS, 0.9, 0.9, 0.4).message.startswith("No improvement; the model is unchanged")
    assert workspace.models.list_versions() == []
    forced = train(FOLDS, 0.9, 0.9, 0.4, activate=True)
    assert (forced.is_activated, forced.version.scores, "0.9" in forced.message) == (True, {}, False)


@pytest.mark.parametrize(
    ("split", "qualities", "options"),
    [
        (DataSplit(["a"]), [0.9], {}),
        (HOLDOUT, [0.9], {"is_defined": False}),
        (FOLDS, [None, InsufficientLabelsError(), 0.9], {}),
    ],
    ids=["no validation sample", "undefined metric", "no fold learned"],
)
def test_uncompared_candidate_is_saved_without_a_score_and_not_activated(train, split, qualities, options):
    outcome = train(split, *qualities, **options)
    assert "could not be compared" in outcome.message
    assert (outcome.is_activated, outcome.version.scores) == (False, {})


def test_cross_validated_version_is_later_compared_by_its_out_of_fold_predictions(train):
    assert "Quality 0.650, cross-validated on 2 images" in train(FOLDS, 0.6, 0.7, 0.99).message
    outcome = train(FOLDS, 0.7, 0.7, 0.98)
    assert "against 0.650 for fake v1. It is now active." in outcome.message


def test_message_says_when_the_active_model_trained_on_the_validation_samples(train):
    train(HOLDOUT, 0.8)
    assert "which may have trained on some of them" in train(FOLDS, 0.7, 0.7, 0.9).message


def test_comparison_leaves_out_the_active_models_training_samples_if_enough_remain(train):
    train(HOLDOUT, 0.8)
    split = DataSplit(list("abde"), folds=[(["d", "e"], ["a", "b"]), (["a", "b"], ["d", "e"])])
    message = train(split, 0.1, 0.85, 0.9).message
    assert "0.850, cross-validated on 2 images, against 0.800 for fake v1. It is now active." in message


def test_rejected_candidate_is_discarded_on_request(train, workspace):
    assert train(HOLDOUT, 0.4, save_rejected=False).version is None
    assert workspace.models.list_versions() == []


def test_model_activated_during_training_is_not_replaced(train, collection, get_active):
    def save_threshold_then_fit():
        lifecycle.save_parameters(collection, get_active(), {"threshold": 0.3})
        return 0.9

    assert not train(HOLDOUT, save_threshold_then_fit).is_activated
    assert get_active().load().parameters.threshold == 0.3


def test_save_parameters_keeps_the_weights_and_drops_stale_scores(train, collection, get_active):
    train(FOLDS, 0.6, 0.7, 0.9)
    assert lifecycle.save_parameters(collection, get_active(), {"threshold": 0.5}).title == "fake v1"
    saved = lifecycle.save_parameters(collection, get_active(), {"threshold": 0.3})
    assert (saved, saved.load()) == (get_active(), FakeModel(0.9, FindParameters(threshold=0.3)))
    assert saved.get_version(collection).scores == {}
    assert read_out_of_fold_predictions(collection, saved) == {"a": 0.6, "b": b"0.7"}
    resized = lifecycle.save_parameters(collection, saved, {"working_side": 512})
    assert read_out_of_fold_predictions(collection, resized) == {}


def test_train_models_continues_after_a_method_fails(train, collection):
    failures = [InsufficientLabelsError("no labels"), InvalidInputError("no library")]
    options = {"split": HOLDOUT, "qualities": iter([*failures, 0.9])}
    result = lifecycle.train_models(collection, "text", ["first", "second", "third"], **options)
    assert result.message.startswith("third v1 trained") and result.message.endswith("first: no labels")
    assert result.errors == ["second: no library"]
    with pytest.raises(InsufficientLabelsError, match="first: no labels"):
        lifecycle.train_models(collection, "text", ["first"], split=HOLDOUT, qualities=failures)


def test_guest_cannot_train_in_the_hosts_collection(train, switch_user):
    switch_user("guest")
    with pytest.raises(PermissionDeniedError):
        train(HOLDOUT, 0.9)


@pytest.mark.parametrize("engine", ["text", "slides", "tamil"])
def test_every_registered_backend_resolves(engine):
    assert {get_backend(engine, method).method for method in list_methods(engine)} >= {"auto", "paper"}
    with pytest.raises(InvalidInputError, match="no method 'other'"):
        get_backend(engine, "other")


def test_naming_a_model_imports_no_engine():
    code = (
        "import sys, paarvai.tasks.models.reference\n"
        "print({'paarvai.textfind', 'paarvai.slides', 'paarvai.tamil'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
