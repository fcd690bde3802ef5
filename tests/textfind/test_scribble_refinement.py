import numpy as np
import pytest

from paarvai import textfind
from paarvai.core.metrics import ConfusionCounts
from paarvai.core.regions import DONT_CARE, NON_TEXT, TEXT
from paarvai.imaging.resize import get_size
from paarvai.textfind import METHODS, ScribbleRefiner
from recipes.text.strokes import find_largest_error, paint_stroke, simulate_stroke


@pytest.mark.parametrize("method", METHODS)
def test_scribble_of_one_class_is_obeyed_and_erasing_restores_the_detection(get_example, method):
    image, model = get_example(0).image, textfind.load_pretrained(method)
    refiner, unrefined = ScribbleRefiner(model, image), model.find(image)
    for label in (TEXT, NON_TEXT):
        scribbles = np.zeros(image.shape[:2], np.uint8)
        scribbles[60:70, 40:400] = label
        mask = refiner.update(scribbles).mask()
        assert (mask[60:70, 40:400] == (label == TEXT)).all()
        assert (mask != unrefined.mask())[scribbles == 0].any()
    for ignored_label in (0, DONT_CARE):
        erased = refiner.update(np.full_like(scribbles, ignored_label))
        np.testing.assert_array_equal(erased.probability, unrefined.probability)


def test_strokes_correct_more_pixels_than_they_cover(get_example):
    example = get_example(2)
    refiner, scribbles = (
        ScribbleRefiner(textfind.load_pretrained("paper"), example.image),
        np.zeros_like(example.labels),
    )
    first = mask = refiner.update(scribbles).mask(get_size(scribbles))
    for _ in range(5):
        patch, label = find_largest_error(mask, example.labels)
        paint_stroke(scribbles, simulate_stroke(patch, 3), label, example.labels)
        mask = refiner.update(scribbles).mask(get_size(scribbles))
    painted = np.where(scribbles, scribbles == TEXT, first)
    assert (
        ConfusionCounts.from_masks(mask, example.labels).f1
        > ConfusionCounts.from_masks(painted, example.labels).f1 + 0.01
    )
