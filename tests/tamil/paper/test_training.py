import sys

import numpy as np
import pytest

from paarvai.core.errors import InsufficientLabelsError, PaarvaiError
from paarvai.tamil.paper.model import GlyphModel
from paarvai.tamil.paper.reading import read_glyph, read_page
from paarvai.tamil.paper.training import Example, assign_folds, compute_learning_curve, teach
from tests.glyph_images import (
    TEXT,
    generate_handwritten_glyph,
    generate_page,
    generate_star_glyph,
    render_on_white,
)


@pytest.mark.parametrize("label", ["x", "ஙூ"])
def test_teach_adds_class_from_one_example_and_preserves_print(label):
    result = teach(GlyphModel.shipped(), [Example(generate_star_glyph(0), label)])
    assert [
        read_glyph(render_on_white(generate_star_glyph(seed)), result.model).text for seed in (1, 2, 3)
    ] == [label] * 3
    assert result.predictions["Fusion"] != [label]  # compute_all_scores without it
    assert read_page(generate_page(), result.model).text == TEXT


def test_predictions_are_out_of_fold_by_group():
    examples = [Example(generate_handwritten_glyph("க", seed), "க", seed % 2) for seed in range(4)]
    examples += [Example(generate_star_glyph(seed), "x", "the only writer of stars") for seed in range(3)]
    predictions = teach(GlyphModel.shipped(), examples).predictions
    assert all(labels[:4] == ["க"] * 4 and "x" not in labels for labels in predictions.values())


def test_accuracy_grows_with_the_labels():
    curve = compute_learning_curve(
        GlyphModel.shipped(), [Example(generate_star_glyph(seed), "x") for seed in range(6)]
    )
    assert [(point["labels"], point["Fusion"]) for point in (curve[0], curve[-1])] == [(0, 0), (4, 1)]


def test_folds_keep_groups_whole_and_even():
    groups = np.repeat(np.arange(7), [9, 5, 4, 3, 3, 2, 1])
    folds = assign_folds(groups.tolist())
    assert len(set(zip(groups, folds, strict=True))) == 7
    assert np.bincount(folds).tolist() == [9, 9, 9]


def test_teach_without_examples_raises():
    with pytest.raises(InsufficientLabelsError):
        teach(GlyphModel.shipped(), [])


def test_without_hmmlearn_pages_are_read_and_training_names_the_compiler(monkeypatch):
    monkeypatch.delitem(sys.modules, "paarvai.tamil.paper.unit_hmm", raising=False)
    monkeypatch.setitem(sys.modules, "hmmlearn.hmm", None)
    assert read_page(generate_page()).text == TEXT
    with pytest.raises(PaarvaiError, match=r"hmmlearn.*C\+\+ compiler"):
        teach(GlyphModel.shipped(), [Example(generate_star_glyph(0), "x")])
