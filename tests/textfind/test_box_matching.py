import numpy as np
import pytest

from paarvai.core.metrics import ConfusionCounts
from paarvai.textfind.box_matching import match_boxes


def build_box(left, right, top=0, bottom=10):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


@pytest.mark.parametrize(("right", "match_count"), [(50, 0), (51, 1), (199, 1), (200, 0)])
def test_match_requires_iou_above_one_half(right, match_count):
    assert len(match_boxes([build_box(0, right)], [build_box(0, 100)]).matches) == match_count


def test_duplicate_prediction_is_a_false_positive_and_the_best_one_matches():
    matching = match_boxes([build_box(0, 80), build_box(0, 95)], [build_box(0, 100)])
    assert (matching.matches, matching.false) == (((1, 0),), (0,))


def test_each_kind_of_error_is_classified():
    truth = [build_box(0, 40), build_box(60, 100), build_box(200, 300), build_box(400, 450)]
    predicted = [
        build_box(0, 100),
        build_box(200, 240),
        build_box(260, 300),
        build_box(500, 550),
        build_box(600, 620),
    ]
    matching = match_boxes(predicted, truth, ignored=[build_box(590, 700)])
    assert (matching.merged, matching.merged_labels) == ((0,), (0, 1))
    assert (matching.split, matching.split_predictions) == ((2,), (1, 2))
    assert (matching.missed, matching.false, matching.ignored) == ((3,), (3,), (4,))
    assert matching.counts == ConfusionCounts(0, 4, 4)


def test_empty_inputs_count_only_the_other_side():
    assert match_boxes([], []).counts == ConfusionCounts()
    assert match_boxes([build_box(0, 9)], []).counts == ConfusionCounts(0, 1, 0)
    assert match_boxes([], [build_box(0, 9)]).counts == ConfusionCounts(0, 0, 1)


def test_self_intersecting_and_degenerate_polygons_are_accepted():
    bow_tie, line = [(0, 0), (10, 10), (10, 0), (0, 10)], [(20, 0), (30, 0), (40, 0)]
    assert match_boxes([bow_tie, line], [bow_tie, line]).counts == ConfusionCounts(1, 1, 1)


@pytest.mark.parametrize("seed", range(5))
def test_groups_partition_both_inputs(seed):
    rng = np.random.default_rng(seed)
    predicted, truth, ignored = (
        [build_box(left, left + rng.integers(5, 80)) for left in rng.integers(0, 600, count)]
        for count in (20, 20, 2)
    )
    matching = match_boxes(predicted, truth, ignored)
    rows, columns = zip(*matching.matches, strict=True)
    predictions = rows + matching.merged + matching.split_predictions + matching.false + matching.ignored
    assert sorted(predictions) == list(range(20))
    assert sorted(columns + matching.split + matching.merged_labels + matching.missed) == list(range(20))
