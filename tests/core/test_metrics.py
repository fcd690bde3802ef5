import math

import numpy as np
import pytest

from paarvai.core.metrics import ConfusionCounts, compute_mean_f1, compute_pooled_f1
from paarvai.core.regions import DONT_CARE, NON_TEXT, TEXT, UNKNOWN


def test_from_masks_ignores_unknown_and_dont_care_pixels():
    labels = np.array([[TEXT, TEXT, TEXT, NON_TEXT], [NON_TEXT, UNKNOWN, DONT_CARE, DONT_CARE]])
    predicted = np.array([[1, 0, 0, 1], [0, 1, 1, 0]], bool)
    assert ConfusionCounts.from_masks(predicted, labels) == ConfusionCounts(1, 1, 2)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((1, 1, 2), (1 / 2, 1 / 3, 2 / 5)),
        ((0, 0, 4), (math.nan, 0, 0)),
        ((0, 3, 0), (0, math.nan, math.nan)),
        ((0, 0, 0), (math.nan, math.nan, math.nan)),
    ],
)
def test_precision_recall_and_f1_are_nan_where_undefined(counts, expected):
    counts = ConfusionCounts(*counts)
    assert (counts.precision, counts.recall, counts.f1) == pytest.approx(expected, nan_ok=True)


def test_pooled_f1_weights_pixels_and_mean_f1_weights_images_with_text():
    images = [ConfusionCounts(9, 0, 0), ConfusionCounts(0, 0, 1), ConfusionCounts(0, 1, 0)]
    assert compute_pooled_f1(images) == 0.9
    assert compute_mean_f1(images) == 0.5
    assert math.isnan(compute_mean_f1(images[2:]))
