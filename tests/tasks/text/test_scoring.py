import dataclasses

import numpy as np
import pytest

from paarvai.core.metrics import ConfusionCounts
from paarvai.core.palette import parse_hex_color
from paarvai.core.shapes import Shape
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.text import scoring
from paarvai.tasks.text.ground_truth import build_ground_truth, read_ground_truth
from paarvai.tasks.text.learning_curve import judge_last_gain
from paarvai.tasks.text.metrics import ImageScore, compute_deciding_score, score_detection, summarize_scores
from paarvai.tasks.text.predictions import detect_in_item
from paarvai.tasks.text.split import update_split
from paarvai.textfind import Detection
from paarvai.ui.text.error_view import BOX_COLORS, draw_box_errors

SIZE = (400, 300)


def make_stroke(label, y, radius=12):
    return Shape("stroke", label, ((30, y), (60, y), (90, y)), radius)


def make_detection(*boxes):
    probability = np.zeros(SIZE[::-1], np.float32)
    for left, top, right, bottom in boxes:
        probability[top:bottom, left:right] = 1
    return Detection(probability)


def test_ground_truth_drops_erased_boxes_and_ignores_unboxed_strokes():
    shapes = [
        Shape.from_box(20, 20, 100, 40, "text"),
        make_stroke("text", 30, radius=4),  # inside that box
        Shape.from_box(20, 90, 100, 110, "text"),
        make_stroke("erase", 100),
        make_stroke("text", 200),
        Shape.from_box(200, 20, 300, 40, "dont-care"),
    ]
    truth = build_ground_truth(shapes, SIZE, done=True, long_side=200)
    assert [polygon.tolist() for polygon in truth.polygons] == [[[10, 10], [50, 10], [50, 20], [10, 20]]]
    assert [polygon.min(axis=0).tolist() for polygon in truth.ignored_polygons] == [[100, 10], [9, 94]]


def test_each_box_error_is_counted_and_drawn_in_its_color():
    matched, missed, split = (10, 10, 110, 30), (10, 60, 110, 80), (10, 110, 310, 130)
    merged = [(10, 200, 110, 220), (120, 200, 220, 220), (230, 200, 330, 220)]
    truth = build_ground_truth(
        [Shape.from_box(*box, "text") for box in (matched, missed, split, *merged)], SIZE, True
    )
    halves = [(10, 110, 140, 130), (180, 110, 310, 130)]
    detection = make_detection(matched, *halves, (10, 200, 330, 220), (250, 20, 350, 50))
    metrics = summarize_scores([score_detection(detection, truth)])
    assert metrics["box_errors"] == {"merged": 1, "split": 1, "missed": 1, "false": 1}
    assert (metrics["box_precision"], metrics["box_recall"], metrics["boxes"]) == (1 / 5, 1 / 6, 6)
    image = draw_box_errors(np.zeros((*SIZE[::-1], 3), np.uint8), detection, truth)
    for kind, (x, y) in {
        "missed": (60, 60),
        "split": (160, 110),
        "merged": (115, 200),
        "false": (300, 20),
    }.items():
        assert tuple(image[y, x]) == parse_hex_color(BOX_COLORS[kind])


@pytest.mark.parametrize(
    ("shapes", "expected_metric"),
    [
        ([Shape.from_box(20, 20, 100, 40, "text")], "box H-mean"),
        ([make_stroke("text", 30)], "pixel F1"),
        ([], None),
    ],
)
def test_deciding_metric_follows_the_kind_of_label(shapes, expected_metric):
    truth = build_ground_truth(shapes, SIZE, done=True)
    score = compute_deciding_score([score_detection(make_detection((20, 20, 100, 40)), truth)])
    assert (score and score.name) == expected_metric


def test_scores_equal_those_of_the_masks_and_lapse_when_labels_change(collection, add_scene, finish_item):
    item, reference = add_scene(0), ModelReference.from_pretrained("text", "paper")
    split, truth = update_split(collection), read_ground_truth(collection, item, 9999)
    assert scoring.get_cached_scores(collection, reference, [item], split) is None
    curve = scoring.score_model(collection, reference, [item], split).compute_curve()
    for threshold in (0.25, 0.5, 0.73):
        detection = dataclasses.replace(
            detect_in_item(collection, reference.load(), item), threshold=threshold
        )
        expected_f1 = ConfusionCounts.from_masks(detection.mask(item.size), truth.mask).f1
        [score] = scoring.score_model(collection, reference, [item], split, threshold).image_scores
        assert score.pixels.f1 == curve[threshold].f1 == pytest.approx(expected_f1, abs=0.003)
    assert scoring.get_cached_scores(collection, reference, [item], split).items == [item]
    finish_item(item)
    assert scoring.get_cached_scores(collection, reference, [item], update_split(collection)) is None


def test_scoring_says_when_no_image_is_finished(collection):
    assert scoring.score_models(collection).message == "No image is finished, so no model can be scored."


@pytest.mark.parametrize(
    ("matches_after", "expected"),
    [
        ([8, 7, 9, 8, 8], "are likely to help"),
        ([5, 5, 5, 5, 5], "unlikely to help"),
        ([10, 1, 9, 2, 5], "too few to tell"),
        ([9, 9], "too few to tell"),
    ],
)
def test_learning_curve_conclusion_needs_a_consistent_gain(matches_after, expected):
    def make_scores(match_counts):
        return [
            ImageScore(ConfusionCounts(1), ConfusionCounts(count, 0, 10 - count)) for count in match_counts
        ]

    assert expected in judge_last_gain(
        make_scores([5] * len(matches_after)), make_scores(matches_after), 8, 16
    )
