import dataclasses
import shutil

import numpy as np
import pytest

from paarvai.core.errors import InvalidInputError
from paarvai.core.shapes import Shape
from paarvai.imaging.encode import png
from paarvai.tamil.paper.alignment import split_shape_labels
from paarvai.tasks.ocr.glyph_labels import GLYPH_LAYER, validate_glyph_shape
from paarvai.tasks.ocr.glyphs.dataset import collect_labeled_glyphs
from paarvai.tasks.ocr.glyphs.glyph_index import VERIFIED_MARK_PREFIX, count_labels, get_glyph_index
from paarvai.tasks.ocr.glyphs.inference import predict_pending_items
from paarvai.tasks.ocr.glyphs.orientation import Rotation
from paarvai.tasks.ocr.glyphs.queues import build_queue_groups
from paarvai.tasks.ocr.glyphs.text_alignment import propose_labels_from_text
from paarvai.tasks.ocr.ground_truth import assemble_labeled_lines
from paarvai.tasks.ocr.models import PAGE_STORE, get_active_model, get_pretrained_model
from paarvai.tasks.ocr.training import save_glyph_parameters
from paarvai.workspace.operations import put_shape, set_mark
from tests.glyph_images import LINES, TEXT, generate_page

MODEL = get_pretrained_model("paper").load()


@pytest.fixture
def item(collection):
    (item,) = collection.get_item_store(PAGE_STORE).add_source("a.png", png(generate_page()))
    predict_pending_items(collection)
    return item


@pytest.fixture
def shapes(collection, item):
    return propose_labels_from_text(collection, item, MODEL, TEXT).shapes


def save_shapes(collection, item, *shapes):
    collection.get_annotation_store(GLYPH_LAYER).apply(item.id, [put_shape(shape) for shape in shapes])


def count_groups(collection, queue):
    index = get_glyph_index(collection, get_active_model(collection, "paper"))
    return {group.name: len(group.rows) for group in build_queue_groups(index, queue, {}, [])}


@pytest.mark.parametrize(
    ("text", "reason"), [("கக", "2 letters"), ("ி", "no consonant"), ("க\u200c", "joiners")]
)
def test_label_that_is_not_a_letter_is_rejected(text, reason):
    with pytest.raises(InvalidInputError, match=reason):
        validate_glyph_shape(Shape.from_box(0, 0, 9, 9, "glyph", text))


@pytest.mark.parametrize("quarter_turns", range(4))
def test_rotation_matches_numpy_and_inverts(quarter_turns):
    image, box, rotation = np.zeros((5, 9), bool), (1, 2, 7, 4), Rotation((9, 5), quarter_turns)
    image[2:4, 1:7] = True
    rotated = np.rot90(image, quarter_turns)
    rows, columns = np.nonzero(rotated)
    assert rotation.size == rotated.shape[::-1]
    assert rotation.transform_box(box) == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    assert rotation.inverse.transform_box(rotation.transform_box(box)) == box


def test_groups_span_pages_and_shrink_with_labels(collection, item, shapes):
    collection.get_item_store(PAGE_STORE).add_source("b.png", png(generate_page(seed=1, noise=3)))
    predict_pending_items(collection)
    count = split_shape_labels(TEXT).count("க")
    assert count_groups(collection, "unlabelled")["க"] == 2 * count
    save_shapes(collection, item, *(shape for shape in shapes if shape.text == "க"))
    assert count_groups(collection, "unlabelled")["க"] == count
    assert count_groups(collection, "labelled") == {"க": count}


def test_labels_survive_other_parameters_and_are_counted_before_prediction(collection, item, shapes):
    save_shapes(collection, item, *shapes)
    save_glyph_parameters(collection, {"threshold_shift": -40})
    shutil.rmtree(collection.workspace.cache.directory)
    reference = get_active_model(collection, "paper")
    assert reference.load().parameters.threshold_shift == -40
    assert get_glyph_index(collection, reference) is None
    assert count_labels(collection, reference).total() == len(shapes)
    predict_pending_items(collection)
    assert count_groups(collection, "unlabelled") == {}
    assert sum(count_groups(collection, "labelled").values()) == len(shapes)


def test_drawn_box_replaces_the_predictions_under_it(collection, item, shapes):
    (left, top, *_), (*_, right, bottom) = shapes[0].get_bounds(), shapes[2].get_bounds()
    save_shapes(collection, item, Shape.from_box(left, top, right, bottom, "glyph", "கொ"))
    assert sum(count_groups(collection, "unlabelled").values()) == len(shapes) - 3
    (glyph,) = collect_labeled_glyphs(collection, MODEL).glyphs
    assert MODEL.predict(MODEL.extract_features([glyph.image])).get_labels() == ["கொ"]


def test_moving_a_label_to_another_glyph_uncovers_the_first(collection, item, shapes):
    save_shapes(collection, item, dataclasses.replace(shapes[0], points=shapes[4].points))
    table = get_glyph_index(collection, get_pretrained_model("paper")).table
    assert sorted(map(tuple, table.boxes.tolist())) == sorted(shape.get_bounds() for shape in shapes)
    assert len(set(table.ids)) == len(shapes)


def test_wrong_label_is_queued_until_verified(collection, item, shapes):
    wrong = dataclasses.replace(shapes[1], text="ம")
    save_shapes(collection, item, *shapes, wrong)
    assert count_groups(collection, "mistaken") == {"ம க": 1}
    collection.get_annotation_store(GLYPH_LAYER).apply(
        item.id, [set_mark(VERIFIED_MARK_PREFIX + wrong.id, "ம")]
    )
    assert count_groups(collection, "mistaken") == {}


def test_text_alignment_never_replaces_a_label(collection, item, shapes):
    save_shapes(collection, item, dataclasses.replace(shapes[1], text="ம"))
    result = propose_labels_from_text(collection, item, MODEL, TEXT)
    assert result.shapes == [shapes[0], *shapes[2:]]
    assert "1 already had other labels" in result.message


def test_text_alignment_skips_another_users_unnamed_box(collection, item, shapes, switch_user):
    collection.workspace.set_collection_open(collection, True)
    save_shapes(collection, item, dataclasses.replace(shapes[0], text=""))
    switch_user("guest")
    shared = collection.workspace.get_collection_by_id(collection.id)
    assert propose_labels_from_text(shared, item, MODEL, TEXT).shapes == shapes[1:]


def test_text_of_another_page_labels_nothing_though_a_word_matches(collection, item):
    text = "அவற்றுள் காவிரி மிகவும் பெரியது என்று பள்ளிக் குழந்தைகள் பறக்கும் காலை வயல்களும் உண்டு"
    result = propose_labels_from_text(collection, item, MODEL, text)
    assert (
        result.shapes == [] and "Nothing was labelled" in result.message and "only 0 " not in result.message
    )


def test_text_alignment_starts_on_the_selected_line(collection):
    (item,) = collection.get_item_store(PAGE_STORE).add_source(
        "twice.png", png(generate_page([LINES[0], LINES[1], LINES[0]]))
    )
    shapes = propose_labels_from_text(collection, item, MODEL, LINES[1] + LINES[0]).shapes
    last_line = shapes[-len(split_shape_labels(LINES[0])) :]
    assert (
        propose_labels_from_text(collection, item, MODEL, LINES[0], last_line[3].get_bounds()).shapes
        == last_line
    )


def test_fully_labeled_line_becomes_text(collection, item, shapes):
    assert assemble_labeled_lines(collection, item) == []
    save_shapes(collection, item, *shapes[:-1])
    assert [line.text for line in assemble_labeled_lines(collection, item)] == list(LINES[:2])
