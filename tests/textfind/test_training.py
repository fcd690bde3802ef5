import cv2
import numpy as np
import pytest

from paarvai import textfind
from paarvai.core.bundle import Bundle
from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.regions import DONT_CARE, NON_TEXT, TEXT, UNKNOWN
from paarvai.textfind import METHODS, Example, PaperParameters
from paarvai.textfind.paper_training import sample_measures
from tests.textfind.scoring import count_pixels


def compute_f1(model, example):
    return count_pixels(model.find(example.image), example).f1


def widen_margins(example):
    wide = cv2.dilate((example.labels == TEXT).view(np.uint8), np.ones((21, 21), np.uint8))
    return Example(example.image, np.where(wide, TEXT, NON_TEXT).astype(np.uint8))


def get_small_parameters(method):
    return textfind.load_pretrained(method).parameters.replace(working_side=384)


@pytest.mark.parametrize("method", ["measures", "paper"])
def test_training_learns_wider_margins_and_survives_saving(get_example, method, tmp_path):
    *training, unseen = (widen_margins(get_example(seed, 384)) for seed in range(4))
    fractions = []
    model = textfind.train(
        method, training, get_small_parameters(method), lambda fraction, _: fractions.append(fraction)
    )
    assert (
        compute_f1(model, unseen)
        > compute_f1(textfind.load_pretrained(method).with_parameters(get_small_parameters(method)), unseen)
        + 0.03
    )
    assert model.loss_curve[-1] < model.loss_curve[0]
    assert fractions == sorted(fractions)

    model.to_bundle().write(tmp_path / "model.npz")
    loaded = textfind.from_bundle(Bundle.read(tmp_path / "model.npz"))
    assert (loaded.parameters, loaded.loss_curve) == (model.parameters, model.loss_curve)
    np.testing.assert_array_equal(loaded.find(unseen.image).probability, model.find(unseen.image).probability)


@pytest.mark.parametrize("method", METHODS)
def test_pretrained_model_has_a_decreasing_loss_curve(method):
    curve = textfind.load_pretrained(method).loss_curve
    assert curve[-1] < curve[0]


def test_train_with_noisy_scribbles_preserves_pretrained_f1(get_example):
    example = get_example(0, 384)
    labels = np.zeros_like(example.labels)
    labels[5:9, 5:60], labels[270:274, 300:360] = TEXT, NON_TEXT
    model = textfind.train("measures", [Example(example.image, labels)], get_small_parameters("measures"))
    untrained = textfind.load_pretrained("measures").with_parameters(get_small_parameters("measures"))
    assert compute_f1(model, get_example(1, 384)) >= compute_f1(untrained, get_example(1, 384)) - 0.01


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("label", "message"), [(TEXT, "as non-text"), (NON_TEXT, "as text yet"), (DONT_CARE, "text or non-text")]
)
def test_single_class_error_names_the_missing_class(get_example, method, label, message):
    image = get_example(0, 128).image
    with pytest.raises(InsufficientLabelsError, match=message):
        textfind.train(
            method, [Example(image, np.full(image.shape[:2], label, np.uint8))], get_small_parameters(method)
        )


def test_paper_samples_200_labeled_pixels_of_each_class():
    image = np.zeros((60, 200), np.uint8)
    image[:, 100:] = np.random.default_rng(0).integers(0, 256, (60, 100))
    labels = np.full(image.shape, UNKNOWN, np.uint8)
    labels[:, :20], labels[30, 180], labels[:, 120:160] = NON_TEXT, TEXT, DONT_CARE
    samples = sample_measures([Example(image, labels)], PaperParameters())
    assert (samples.is_text.sum(), len(samples.is_text)) == (200, 400)
    assert len(np.unique(samples.values, axis=0)) == 2


def test_paper_network_is_5_5_2_and_training_is_deterministic(get_example):
    first, second = (textfind.train("paper", [get_example(0, 128)]) for _ in range(2))
    assert [layer.shape for layer in first.network.weights] == [(5, 5), (5, 2)]
    assert first.to_bundle().compute_digest() == second.to_bundle().compute_digest()
