import math
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from paarvai.core.errors import InvalidInputError, NotFoundError, PermissionDeniedError
from paarvai.core.shapes import Shape
from paarvai.tasks.exercises import consensus, scoring
from paarvai.tasks.exercises.samples import (
    create_exercise,
    list_candidates,
    list_samples,
    read_answers,
    read_reference_answers,
    save_text_answer,
)
from paarvai.tasks.models.reference import ModelReference
from paarvai.workspace.backup import restore_backup, write_backup
from paarvai.workspace.database import write_record
from paarvai.workspace.exercise_store import get_exercise, list_exercises
from paarvai.workspace.operations import put_shape, set_mark
from paarvai.workspace.store import Workspace
from paarvai.workspace.trash import delete_trash_contents, list_trash

STUDENTS = ("Arun", "Kavin", "Nila")


def create_box(index, offset=0, label="text", text=""):
    return Shape.from_box(10 + offset, 10 + 40 * index, 110 + offset, 40 + 40 * index, label, text)


@pytest.fixture
def start(workspace, collection, make_png):
    """`start(kind, shapes)` labels one image with `shapes`, and starts an exercise on all of them."""
    for name in STUDENTS:
        workspace.users.register_user(name)

    def start_exercise(kind, shapes):
        store_name, layer = ("photos", "regions") if kind == "images" else ("pages", kind)
        [item] = collection.get_item_store(store_name).add_source("a.png", make_png())
        collection.get_annotation_store(layer).apply(
            item.id, [*map(put_shape, shapes), set_mark("done", True)]
        )
        candidates = list_candidates(collection, kind)
        return create_exercise(collection, kind, "Week 1", candidates, len(candidates)), item

    return start_exercise


def draw_answer(exercise, item, shapes):
    with exercise.edit_own_copy() as copy:
        copy.apply(item.id, list(map(put_shape, shapes)))


def test_image_scores_agreement_and_consensus(start, collection, switch_user):
    reference = [create_box(0, text="exit"), create_box(1), create_box(4, label="dont-care")]
    exercise, item = start("images", reference)
    answers = [
        [create_box(0), create_box(4)],
        [create_box(0, 4), create_box(2)],
        [create_box(0, 9), create_box(2)],
    ]
    for name, shapes in zip(STUDENTS, answers, strict=True):
        switch_user(name)
        draw_answer(exercise, item, shapes)
        assert exercise.open_own_copy().read(item.id).shapes == shapes
    switch_user()
    samples, store = list_samples(exercise), collection.get_annotation_store("regions")
    results = scoring.list_results(exercise, samples)
    assert [(r.name, r.score) for r in results] == [("Arun", 2 / 3), ("Kavin", 0.5), ("Nila", 0.5)]
    expected = [[math.nan, 0.5, 0.5], [0.5, math.nan, 1], [0.5, 1, math.nan]]
    np.testing.assert_equal(scoring.compute_agreement_matrix("images", samples, results), expected)
    majority = consensus.build_consensus("images", samples, [result.answers for result in results])
    with pytest.raises(InvalidInputError, match="End"):
        consensus.adopt_consensus(exercise, samples, majority)
    assert store.read(item.id).shapes == reference
    exercise.end()
    consensus.adopt_consensus(exercise, samples, majority)
    assert [replace(shape, id="") for shape in store.read(item.id).shapes] == [
        replace(shape, id="") for shape in (reference[2], create_box(0, 4, text="exit"), create_box(2))
    ]
    assert scoring.list_results(exercise, samples) == results
    consensus.undo_adoption(exercise)
    assert store.read(item.id).shapes == reference


@pytest.mark.parametrize(
    ("kind", "reference", "answers", "scores", "majority"),
    [
        ("glyphs", ["க", "ச"], [["க", "ச"], ["க", "த"], ["", "த"]], [1, 0.5, 0], ["க", "த"]),
        (
            "lines",
            ["abcd", "ef"],
            [["abcd", "ef"], ["abxd", "ef"], ["abxd", ""]],
            [0, 1 / 6, 0.5],
            ["abxd", "ef"],
        ),
    ],
)
def test_text_scores_and_consensus(
    start, collection, switch_user, kind, reference, answers, scores, majority
):
    exercise, item = start(
        kind, [create_box(i, label=kind[:-1], text=text) for i, text in enumerate(reference)]
    )
    for name, texts in zip(STUDENTS, answers, strict=True):
        switch_user(name)
        samples = sorted(list_samples(exercise), key=lambda sample: sample.shape.points)
        assert [sample.shape.text for sample in samples] == ["", ""]
        for sample, text in zip(samples, texts, strict=True):
            save_text_answer(exercise, sample, text)
    switch_user()
    results = scoring.list_results(exercise, samples)
    assert [result.score for result in results] == pytest.approx(scores)
    exercise.end()
    consensus.adopt_consensus(
        exercise, samples, consensus.build_consensus(kind, samples, [r.answers for r in results])
    )
    assert [shape.text for shape in collection.get_annotation_store(kind).read(item.id).shapes] == majority


def test_cohens_kappa_matches_scikit_learn():
    first, second = np.random.default_rng(0).choice(list("aabc"), (2, 50)).tolist()
    assert scoring.compute_cohens_kappa(first, second) == pytest.approx(cohen_kappa_score(first, second))
    assert math.isnan(scoring.compute_cohens_kappa(["a"], ["a"]))


def test_tied_vote_has_no_consensus():
    assert consensus.select_medoid_text(["a", "b"], use_edit_distance=False) == ""
    assert consensus.vote_on_boxes([[create_box(0)], [create_box(1)]]) == []


def test_reference_is_revealed_only_to_students_after_copies_freeze(start, workspace, switch_user):
    exercise, item = start("images", reference := [create_box(0)])
    switch_user("Nila")
    draw_answer(exercise, item, [create_box(1)])
    exercise.set_handed_in(True)
    samples = list_samples(exercise)
    for action in (
        lambda: read_reference_answers(exercise, samples),
        lambda: draw_answer(exercise, item, reference),
        exercise.list_copies,
        exercise.end,
    ):
        with pytest.raises(PermissionDeniedError):
            action()
    exercise.set_handed_in(False)
    switch_user()
    get_exercise(workspace, exercise.id).end()
    switch_user("Nila")
    with pytest.raises(PermissionDeniedError, match="has ended"):
        draw_answer(exercise, item, reference)  # through an object that was read before the end
    ended = get_exercise(workspace, exercise.id)
    assert list(read_reference_answers(ended, samples).values()) == [reference]
    switch_user("Kavin")
    with pytest.raises(PermissionDeniedError):
        ended.read_reference(item)


def test_no_open_collection_has_labels_on_a_running_exercises_images(start, workspace, collection):
    exercise, item = start("images", [create_box(0)])
    other = workspace.collection("other", create=True)
    other.get_annotation_store("regions").apply(item.id, [put_shape(create_box(0))])
    for closed in (collection, other):
        with pytest.raises(InvalidInputError, match="cannot be open"):
            workspace.set_collection_open(closed, True)
    exercise.end()
    workspace.set_collection_open(other, True)
    with pytest.raises(InvalidInputError, match="“other” has labels"):
        start("images", [])
    workspace.set_collection_open(collection, True)
    with pytest.raises(InvalidInputError, match="Guests can see"):
        start("images", [])


def test_model_trained_on_the_reference_is_hidden_until_the_end(
    start, workspace, collection, publish_model, switch_user
):
    exercise, item = start("images", [create_box(0)])
    version = msgspec.structs.replace(publish_model(collection), learnt_from={item.id: 2})
    write_record(workspace.root / "models" / version.id / "version.json", version)
    shared = workspace.collection("shared", create=True)
    workspace.set_collection_open(shared, True)
    shared.activate_version("text", "paper", version)
    switch_user("Nila")
    shared = workspace.collection("shared")
    assert ModelReference.from_active(shared, "text", "paper").version_id == ""
    assert workspace.models.list_versions() == []
    with pytest.raises(NotFoundError):
        workspace.models.get_version(version.id)
    assert publish_model(workspace.collection()).number == version.number + 1
    switch_user()
    assert ModelReference.from_active(shared, "text", "paper").version_id == version.id
    exercise.end()
    switch_user("Nila")
    assert ModelReference.from_active(shared, "text", "paper").version_id == version.id


def test_backup_keeps_answers_and_purge_deletes_them(start, workspace, collection, switch_user, tmp_path):
    exercise, item = start("images", [create_box(0)])
    switch_user("Nila")
    draw_answer(exercise, item, [create_box(0)])
    switch_user()
    write_backup(workspace, tmp_path / "backup")
    restore_backup(restored := Workspace(tmp_path / "restored"), tmp_path / "backup")
    [copy] = list_exercises(restored)
    assert [(r.name, r.score) for r in scoring.list_results(copy, list_samples(copy))] == [("Nila", 1)]
    restored.users.register_user("Nila")
    switch_user("Nila")  # another person, who took the same name
    assert read_answers(copy.open_own_copy(), list_samples(copy)) == {}
    switch_user()
    collection.get_item_store("photos").trash_items([item])
    delete_trash_contents(workspace, list_trash(workspace, [collection]))
    assert list_samples(get_exercise(workspace, exercise.id)) == []
    assert not list(collection.directory.rglob("*.jsonl"))
