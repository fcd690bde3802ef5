"""Text training through the lifecycle, with an engine whose models are scripted."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from paarvai import textfind
from paarvai.core.bundle import Bundle
from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.shapes import Shape
from paarvai.imaging.encode import encode_jpeg
from paarvai.tasks.jobs import launcher
from paarvai.tasks.models import reference as reference_module
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.models.transfer import export_model
from paarvai.tasks.text import scoring, training
from paarvai.tasks.text import split as split_module
from paarvai.tasks.text.learning_curve import get_cached_learning_curve, measure_learning_curve
from paarvai.tasks.text.measure_analysis import get_cached_ablation, run_measure_ablation
from paarvai.tasks.text.split import update_split
from paarvai.workspace.operations import put_shape

EXACT, TOO_NARROW = [(40, 40, 120, 70)], [(40, 40, 60, 70)]  # `finish_item` labels the first
FRAGMENTED = [(40, 40, 64, 70), (68, 40, 92, 70), (96, 40, 120, 70)]  # high pixel F1, no matching box
LOOSE = [(30, 35, 130, 75)]  # lower pixel F1, but a matching box


@dataclass(frozen=True)
class ScriptedModel:
    """Detects `boxes` in every image."""

    boxes: list
    trained_ids: list = field(default_factory=list)
    parameters: textfind.FindParameters = field(default_factory=textfind.FindParameters)
    method, max_input_side, requires_retraining = "auto", 320, False

    def find(self, image):
        probability = np.zeros(image.shape[:2], np.float32)
        for left, top, right, bottom in self.boxes:
            probability[top:bottom, left:right] = 1
        return textfind.Detection(probability, self.parameters.threshold)

    def with_parameters(self, parameters):
        return replace(self, parameters=parameters)

    def to_bundle(self):
        return Bundle(
            {"method": "auto", "fields": [self.boxes, self.trained_ids], **self.parameters.to_dict()}
        )


@pytest.fixture
def engine(monkeypatch):
    """Training gives a model that detects `engine.boxes(example_count)`, and logs it in `engine.calls`."""

    def train(method, examples, parameters, progress, effort, initial_models=()):
        item_ids = [item.id for item in examples.items]
        assert [polygon.shape for polygon in examples[0].polygons] == [(4, 2)]
        train.calls.append({"ids": set(item_ids), "effort": effort, "initial_models": initial_models})
        return ScriptedModel(train.boxes(len(item_ids)), item_ids)

    train.calls, train.boxes = [], lambda example_count: EXACT
    monkeypatch.setattr(textfind, "train", train)
    monkeypatch.setattr(textfind, "is_pretrained", lambda model: not model.trained_ids)
    monkeypatch.setattr(textfind, "load_pretrained", lambda method: ScriptedModel(FRAGMENTED))
    monkeypatch.setattr(textfind, "from_bundle", lambda bundle: ScriptedModel(*bundle.settings["fields"]))
    cached_functions = (reference_module._load_pretrained, reference_module._compute_digest)
    for function in cached_functions:
        function.cache_clear()
    yield train
    for function in cached_functions:
        function.cache_clear()


def train_auto(collection):
    return training.train_text_models(collection, ["auto"]).message


def get_active(collection):
    return ModelReference.from_active(collection, "text", "auto")


def test_few_labels_are_cross_validated_and_all_train_the_final_model(collection, add_finished, engine):
    item_ids = {item.id for item in add_finished(range(6))}
    assert train_auto(collection).startswith(
        "auto v1 trained on 6 images. Box H-mean 1.000 (pixel F1 1.000), cross-validated on 6 images, "
        "against 0.000 (pixel F1 0.947) for auto (shipped). It is now active."
    )
    first, second, final = (call["ids"] for call in engine.calls)
    assert (first & second, first | second, final) == (set(), item_ids, item_ids)
    assert sum(call["effort"] for call in engine.calls) <= 1


def test_page_scores_a_version_out_of_fold_and_never_on_its_training_images(collection, add_finished, engine):
    add_finished(range(4))
    engine.boxes = lambda example_count: EXACT if example_count == 4 else LOOSE
    train_auto(collection)
    split, version = update_split(collection), get_active(collection).get_version(collection)
    scores = scoring.score_model(collection, get_active(collection), split.validation, split)
    assert (
        [score.pixels.f1 for score in scores.image_scores] == [version.scores["pooled_f1"]] * 4 == [0.75] * 4
    )
    training.save_settings(collection, "auto", version.id, {"working_side": 512})
    assert scoring.score_model(collection, get_active(collection), split.validation, split).items == []


def test_large_holdout_set_scores_the_activated_weights(collection, add_finished, engine, monkeypatch):
    monkeypatch.setattr(split_module, "MIN_HOLDOUT_IMAGE_COUNT", 2)
    add_finished(range(8))
    message = train_auto(collection)
    assert "trained on 6 images" in message and "on 2 held-out images" in message
    [call], version = engine.calls, get_active(collection).get_version(collection)
    assert call["ids"] == set(get_active(collection).load().trained_ids) == set(version.learnt_from)
    assert call["ids"].isdisjoint(version.scores["held_out"])


def test_box_hmean_decides_over_pixel_f1(collection, add_finished, engine):
    add_finished(range(2))
    engine.boxes = lambda example_count: LOOSE
    assert "(pixel F1 0.750)" in train_auto(collection)
    engine.boxes = lambda example_count: FRAGMENTED
    assert "saved, but not active" in train_auto(collection)
    assert get_active(collection).title == "auto v1"


def test_labels_accepted_from_suggestions_still_get_a_comparison(collection, add_finished, engine):
    add_finished(range(3), "accepted")
    engine.boxes = lambda example_count: TOO_NARROW
    message = train_auto(collection)
    assert "not active" in message and "includes 3 images labelled from suggestions" in message


def test_one_image_or_its_copies_cannot_activate_a_model(collection, add_scene, finish_item, engine):
    finish_item(item := add_scene(0, is_labeled=False))
    assert "Finish two or more images" in train_auto(collection)
    store = collection.get_item_store("photos")
    finish_item(store.add_source("copy.jpg", encode_jpeg(store.load_image(item), 60))[0])
    assert "near-duplicates of each other" in train_auto(collection)
    assert not get_active(collection).version_id


def test_quick_fit_continues_the_active_model_and_saves_only_what_it_activates(
    collection, add_finished, engine
):
    add_finished([0], "accepted")
    assert "A quick fit needs" in training.run_quick_fit(collection).message
    add_finished([1, 2], "accepted")
    assert "trained on 2 images" in training.run_quick_fit(collection).message
    add_finished([3], "accepted")
    engine.boxes = lambda example_count: TOO_NARROW
    assert training.run_quick_fit(collection).message.startswith("No improvement")
    assert [version.title for version in collection.workspace.models.list_versions()] == ["auto v1"]
    assert engine.calls[-1]["initial_models"] == [get_active(collection).load()]
    assert engine.calls[-1]["ids"] > engine.calls[0]["ids"]


def test_superseded_quick_fits_are_deleted_unless_a_user_trained_activated_or_exported_them(
    collection, add_finished, engine, tmp_path
):
    models = collection.workspace.models
    add_finished(range(2))
    train_auto(collection)
    for number in range(2, 10):
        add_finished([2 * number, 2 * number + 1])
        training.run_quick_fit(collection)
        version = get_active(collection).get_version(collection)
        assert (version.number, version.note[:9]) == (number, "Quick fit")
        if number == 3:
            export_model(collection, version, tmp_path / "kept.paarvai-model")
        elif number == 5:
            collection.workspace.collection("other", create=True).activate_version("text", "auto", version)
    assert [version.number for version in models.list_versions()] == [9, 8, 7, 5, 3, 1]


def test_model_of_the_previous_release_is_retrained_once(collection, add_finished, engine, monkeypatch):
    monkeypatch.setattr(launcher, "_launch_worker", lambda workspace, job: None)
    add_finished(range(2))
    train_auto(collection)
    assert training.start_retraining_if_needed(collection) is None
    monkeypatch.setattr(ScriptedModel, "requires_retraining", True)
    job = training.start_retraining_if_needed(collection)
    assert (job.task, job.arguments) == ("text.train", {"methods": ["auto"]})
    collection.workspace.jobs.update(job.id, state="cancelled")
    assert training.start_retraining_if_needed(collection) is None


def test_learning_curve_trains_on_nested_subsets_and_saves_no_version(collection, add_finished, engine):
    add_finished(range(12))
    engine.boxes = lambda example_count: EXACT if example_count > 5 else TOO_NARROW
    assert measure_learning_curve(collection, "auto").message.startswith("More labels are likely to help.")
    points = get_cached_learning_curve(collection, "auto").points
    assert [(point["training_images"], point["box_hmean"]) for point in points] == [
        (0, 0),
        (2, 0),
        (4, 0),
        (9, 1),
    ]
    assert collection.workspace.models.list_versions() == []


def test_save_settings_never_retrains(collection, add_scene):
    add_scene(0)
    training.save_settings(collection, "paper", "", {"density_radius": 9})
    saved, pretrained = (
        ModelReference.from_active(collection, "text", "paper").load(),
        textfind.load_pretrained("paper"),
    )
    expected = pretrained.with_parameters(pretrained.parameters.replace(density_radius=9))
    assert saved.to_bundle().compute_digest() == expected.to_bundle().compute_digest()


def test_labels_of_one_class_are_explained(collection, add_scene):
    item = add_scene(0, is_labeled=False)
    collection.get_annotation_store("regions").apply(
        item.id, [put_shape(Shape.from_box(0, 0, 99, 99, "text"))]
    )
    with pytest.raises(InsufficientLabelsError, match="non-text"):
        training.train_text_models(collection, ["paper"])


def test_ablation_lapses_when_labels_change(collection, add_scene, finish_item):
    items = [add_scene(seed) for seed in (0, 1)]
    run_measure_ablation(collection)
    assert len(set(get_cached_ablation(collection, update_split(collection)).values())) == 6
    finish_item(items[0])
    assert not get_cached_ablation(collection, update_split(collection))
