import dataclasses

import numpy as np
import pytest

from paarvai.core.shapes import Shape
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.text import active_learning
from paarvai.tasks.text.preannotation import preannotate_item
from paarvai.workspace.operations import put_shape, set_mark

AUTO, PAPER = (ModelReference.from_pretrained("text", method) for method in ("auto", "paper"))


@pytest.fixture
def item(add_scene):
    return add_scene(0, is_labeled=False)


@pytest.fixture
def store(collection):
    return collection.get_annotation_store("regions")


def test_prediction_follows_scribbles_and_forgets_erased_ones(collection, item, store):
    initial = preannotate_item(collection, item, AUTO)
    assert (
        [shape.points for shape in initial.suggestions]
        == [region.polygon for region in initial.detection.regions(item.size)]
        != []
    )
    assert (store.read(item.id).revision, initial.is_refined) == (0, False)

    center = tuple(np.mean(initial.suggestions[0].points, axis=0))
    store.apply(item.id, [put_shape(Shape("stroke", "non-text", (center,), radius=30))])
    refined = preannotate_item(collection, item, AUTO)
    assert refined.is_refined and refined.detection.mask().sum() < initial.detection.mask().sum()
    store.apply(item.id, [put_shape(Shape("stroke", "erase", (center,), radius=40))])
    restored = preannotate_item(collection, item, AUTO)
    assert (restored.suggestions, restored.is_refined) == (initial.suggestions, False)


def test_another_users_scribbles_do_not_change_the_prediction(collection, item, store):
    expected = preannotate_item(collection, item, PAPER).detection.probability
    stroke = Shape("stroke", "text", ((20, 740), (900, 740)), radius=20)
    store.apply(item.id, [put_shape(stroke)], author="someone else")
    np.testing.assert_array_equal(preannotate_item(collection, item, PAPER).detection.probability, expected)


def test_incremental_result_equals_that_of_a_new_session(collection, item, store):
    box = Shape.from_box(100, 100, 500, 300, "non-text")
    for shape in (
        box,
        Shape("stroke", "erase", ((90, 200), (300, 200)), radius=30),
        dataclasses.replace(Shape.from_box(50, 50, 400, 400, "text"), beneath=True),
        dataclasses.replace(box, label="text"),
    ):
        store.apply(item.id, [put_shape(shape)])
        expected = preannotate_item(
            collection, item, dataclasses.replace(PAPER, title=shape.id + shape.label)
        )
        assert np.array_equal(
            preannotate_item(collection, item, PAPER).detection.mask(), expected.detection.mask()
        )


def test_suggestions_yield_to_labels_and_end_when_the_image_is_done(collection, item, store):
    suggestions = preannotate_item(collection, item, AUTO).suggestions
    store.apply(
        item.id, [put_shape(dataclasses.replace(shape, id=f"own-{shape.id}")) for shape in suggestions]
    )
    assert len(preannotate_item(collection, item, AUTO).suggestions) < len(suggestions) / 2
    store.apply(item.id, [set_mark("done", True)])
    assert preannotate_item(collection, item, AUTO).suggestions == []


def test_most_uncertain_unfinished_image_comes_next(collection, add_scene):
    first, second, third, done = items = [add_scene(seed, is_labeled=seed == 3) for seed in range(4)]
    active_learning.rank_images(collection, "paper")
    assert set(active_learning.get_uncertainties(collection, PAPER)) == {first.id, second.id, third.id}
    uncertainties = {first.id: 0.9, second.id: 0.1, third.id: 0.5, done.id: 1}
    assert active_learning.select_next_item(items, items[:3], first, uncertainties) == third
    assert active_learning.select_next_item(items, items[:3], third, {}) == first
    assert active_learning.select_next_item(items, [third], third, {}) == third
