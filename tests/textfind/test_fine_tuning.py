"""Fine-tuning `auto`. The fits train only the decoder, and share one compiled step."""

import numpy as np
import pytest

from paarvai import textfind
from paarvai.core.bundle import Bundle
from paarvai.core.errors import InsufficientLabelsError, InvalidInputError
from paarvai.core.onnx_session import open_session
from paarvai.core.regions import NON_TEXT, TEXT
from paarvai.textfind import Example
from paarvai.textfind.auto import fine_tuning, network, training_data
from paarvai.textfind.auto.onnx_graph import build_batch_graph
from paarvai.textfind.auto.optimization import compute_loss
from paarvai.textfind.auto.targets import UNIT_WEIGHT
from tests.textfind.scoring import count_boxes
from tests.textfind.word_pages import generate_word_page

EFFORT = 0.04
PARAMETERS = textfind.FindParameters(working_side=512, threshold=0.45)


@pytest.fixture(autouse=True)
def use_small_crops(monkeypatch):
    monkeypatch.setattr(training_data, "CROP_SIDE", 160)


@pytest.fixture(params=["jax", "torch"])
def backend(request):
    if request.param == "jax":
        from paarvai.textfind.auto.jax_backend import JaxBackend

        return JaxBackend()
    pytest.importorskip("torch")
    from paarvai.textfind.auto.torch_backend import TorchBackend

    return TorchBackend("cpu")


def generate_page(seed):
    return generate_word_page(seed, (320, 256), font_size=17)


def test_backend_computes_what_onnxruntime_does(backend):
    def run(operators, images):
        return [
            network.run_head(
                operators, network.run_decoder(operators, network.run_backbone(operators, images))
            )
        ]

    weights, images = textfind.load_pretrained("auto").weights, generate_page(0).image[None, :64, :96].copy()
    [expected] = open_session(build_batch_graph(weights, run)).run(None, {"images": images})
    compiled = backend.compile(
        lambda layers, x: run(backend.create_operators(layers), backend.to_tensor(x / 127.5 - 1))
    )
    [actual] = compiled(
        {name: backend.from_numpy(layer) for name, layer in weights.items()}, backend.from_numpy(images)
    )
    np.testing.assert_allclose(backend.to_numpy(backend.from_tensor(actual)), expected, atol=0.05)


def test_loss_by_hand(backend):
    # At a logit of 0, the probability is 1/2. The second pixel has no weight.
    targets = backend.from_numpy(np.uint8([[[[255, UNIT_WEIGHT], [0, 0]]]]))
    logits = backend.to_tensor(backend.from_numpy(np.float32([[[[0], [9]]]])))
    expected = 2 * np.log(2) / 2 + 0.25 / (0.25 + 1 + 100)
    assert float(compute_loss(backend, logits, targets)) == pytest.approx(expected, rel=1e-5)


def test_word_labels_train_a_word_detector_that_survives_saving(tmp_path):
    fractions, unseen = [], generate_page(9)
    examples = [generate_page(0), generate_page(1)]
    model = textfind.train(
        "auto", examples, PARAMETERS, lambda fraction, _: fractions.append(fraction), effort=EFFORT
    )
    assert count_boxes(textfind.find(unseen.image), unseen).f1 < 0.1
    assert count_boxes(model.find(unseen.image), unseen).f1 > 0.85
    assert fractions == sorted(fractions)
    assert model.parameters == PARAMETERS
    assert not textfind.is_pretrained(model)
    model.to_bundle().write(tmp_path / "model.npz")
    restored = textfind.from_bundle(Bundle.read(tmp_path / "model.npz"))
    assert restored.find(unseen.image).regions() == model.find(unseen.image).regions()


def test_scribbles_teach_what_to_ignore_and_keep_the_rest():
    def draw_small_and_large_print(seed):
        return np.vstack([generate_word_page(seed, (320, 128), size).image for size in (13, 34)])

    labels = np.zeros((256, 320), np.uint8)
    labels[22:27, 30:290], labels[[*range(160, 170), *range(200, 210)], 20:300] = TEXT, NON_TEXT
    model = textfind.train(
        "auto", [Example(draw_small_and_large_print(0), labels)], PARAMETERS, effort=2 * EFFORT
    )
    before, after = (
        textfind.find(draw_small_and_large_print(1)).mask(),
        model.find(draw_small_and_large_print(1)).mask(),
    )
    assert after[140:].sum() < 0.3 * before[140:].sum()
    assert after[:110].sum() > 0.7 * before[:110].sum()


def test_every_image_is_cropped_even_without_a_cache(monkeypatch):
    widths, sample_crop = set(), training_data.sample_crop
    monkeypatch.setattr(training_data, "MAX_CACHE_BYTES", 0)
    monkeypatch.setattr(training_data, "SURVEY_COUNT", 2)
    monkeypatch.setattr(
        training_data,
        "sample_crop",
        lambda image, *rest: widths.add(image.source_size[0]) or sample_crop(image, *rest),
    )
    textfind.train("auto", [generate_word_page(seed, (160 + seed, 96)) for seed in range(7)], effort=1e-6)
    assert widths == set(range(160, 167))


def test_initial_models_are_averaged():
    pretrained = textfind.load_pretrained("auto")
    tripled = type(pretrained)(
        pretrained.parameters, {name: 3 * layer for name, layer in pretrained.weights.items()}
    )
    averaged = fine_tuning.average_models([pretrained, tripled])
    np.testing.assert_allclose(averaged.weights["head.line.bias"], 2 * pretrained.weights["head.line.bias"])


def test_invalid_arguments_are_refused():
    page = generate_page(0)
    with pytest.raises(InsufficientLabelsError, match="labelled as text"):
        textfind.train("auto", [Example(page.image, np.full_like(page.labels, NON_TEXT))])
    with pytest.raises(InvalidInputError, match="effort must be positive, not 0"):
        textfind.train("auto", [page], effort=0)
    with pytest.raises(InvalidInputError, match="not 'paper'"):
        textfind.train("auto", [page], initial_models=[textfind.load_pretrained("paper")])
