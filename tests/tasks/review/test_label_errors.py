from dataclasses import replace

import pytest

from paarvai import textfind
from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.shapes import Shape
from paarvai.tasks.review.label_errors import find_label_errors
from paarvai.tasks.review.predictions import predict_out_of_fold, store_predicted_regions
from paarvai.tasks.review.queue import apply_correction, build_review_queue, dismiss_error
from paarvai.tasks.text.trainer import TextTrainer
from paarvai.workspace.operations import put_shape, set_mark


def create_label(left, right, label="text", top=0):
    return Shape.from_box(left, top, right, top + 20, label)


def create_region(left, right, confidence=0.9, top=0):
    outline = create_label(left, right, top=top).get_outline()
    return textfind.Region(outline, confidence, outline)


@pytest.mark.parametrize(
    ("labels", "regions", "expected"),
    [
        ([(0, 100)], [(1, 102)], []),
        ([(0, 45), (55, 100)], [(0, 100)], []),  # merged by the model
        ([(0, 100)], [(0, 45), (55, 100)], []),  # split by the model
        ([(0, 100, "dont-care")], [(0, 100)], []),
        ([], [(0, 100)], [("missed", 0.9, (0, 0, 100, 20))]),
        ([(0, 50)], [(0, 100)], [("missed", 0.54, (50, 0, 100, 20))]),
        ([(40, 140)], [(0, 100)], [("loose", 0.72, (0, 0, 100, 20))]),
        ([(0, 200)], [(0, 100)], [("loose", 0.315, (0, 0, 100, 20))]),
        ([(0, 100, "non-text")], [(0, 100)], [("class", 0.9, (0, 0, 100, 20))]),
        ([(0, 100)], [], [("spurious", 0.2, None)]),
        ([(5, 5)], [(7, 7)], [("spurious", 0.2, None)]),
    ],
)
def test_kind_score_and_correction(labels, regions, expected):
    errors = find_label_errors(
        [create_label(*row) for row in labels], [create_region(*row) for row in regions]
    )
    actual = [(e.kind, round(e.score, 3), e.correction and e.correction.get_bounds()) for e in errors]
    assert actual == expected


def test_correction_of_a_loose_label_leaves_out_its_merged_neighbor():
    [error] = find_label_errors([create_label(0, 100), create_label(125, 225)], [create_region(0, 200)])[:1]
    assert (error.kind, error.correction.get_bounds()) == ("loose", (100, 0, 200, 20))


def test_further_missed_text_on_one_image_scores_less():
    errors = find_label_errors([], [create_region(0, 100, top=top) for top in (0, 50)])
    assert [error.score for error in errors] == pytest.approx([0.9, 0.81])


def test_shifted_line_is_found_although_it_lies_on_its_neighbor():
    labels, regions = (
        [create_label(0, 100, top=top) for top in (8, 20)],
        [create_region(0, 100, top=top) for top in (0, 20)],
    )
    assert [(error.kind, error.label) for error in find_label_errors(labels, regions)] == [
        ("loose", labels[0])
    ]


def test_class_is_compared_only_where_both_sides_state_one():
    label, region = create_label(0, 100), replace(create_region(0, 100), category="plate")
    [error] = find_label_errors([replace(label, category="price")], [region])
    assert (error.kind, error.correction) == ("class", replace(label, category="plate"))
    assert not find_label_errors([replace(label, category="plate")], [region])
    assert not find_label_errors([replace(label, category="price")], [create_region(0, 100)])
    assert not find_label_errors([label], [region])


def test_queue_follows_corrections_and_dismissals(collection, make_png):
    [item] = collection.get_item_store("photos").add_source("a.png", make_png())
    store, loose = collection.get_annotation_store("regions"), replace(create_label(40, 140), text="exit")
    store.apply(item.id, [put_shape(loose), set_mark("done", True)])
    assert build_review_queue(collection).unchecked_count == 1
    store_predicted_regions(collection, item, [create_region(0, 100), create_region(0, 100, top=100)])
    (_, shifted), (_, missed) = build_review_queue(collection).entries
    dismiss_error(collection, item, missed)
    assert build_review_queue(collection).entries == [(item, shifted)]
    apply_correction(collection, item, shifted)
    assert build_review_queue(collection).entries == []
    assert [(s.id, s.text, s.get_bounds()) for s in store.read(item.id).shapes] == [
        (loose.id, "exit", (0, 0, 100, 20))
    ]


def test_no_image_is_predicted_by_a_model_that_trained_on_it(collection, make_png, monkeypatch):
    def fit(self, keys, *_):
        training_sets.append(set(keys))

    def predict(self, model, keys, progress):
        predicted_ids.extend(keys)
        assert training_sets[-1] and training_sets[-1].isdisjoint(keys)
        return original_predict(self, model, keys, progress)

    training_sets, predicted_ids, original_predict, item_ids = [], [], TextTrainer.predict, []
    monkeypatch.setattr(TextTrainer, "fit_with_effort", fit)
    monkeypatch.setattr(TextTrainer, "predict", predict)
    with pytest.raises(InsufficientLabelsError, match="two different"):
        predict_out_of_fold(collection)
    for seed in range(3):
        [item] = collection.get_item_store("photos").add_source(f"{seed}.png", make_png(seed))
        collection.get_annotation_store("regions").apply(item.id, [set_mark("done", True)])
        item_ids.append(item.id)
    predict_out_of_fold(collection)
    assert sorted(predicted_ids) == sorted(item_ids)
    assert build_review_queue(collection).checked_count == 3
