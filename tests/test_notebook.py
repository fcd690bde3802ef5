"""The notebook API. `test_docs.py` runs the example of docs/python.md, which covers ONNX."""

import numpy as np
import pytest

from paarvai.core import palette
from paarvai.core.errors import InsufficientLabelsError, InvalidInputError, NotFoundError
from paarvai.imaging.decode import decode
from paarvai.imaging.encode import png
from paarvai.notebook import load_model, open_collection
from paarvai.synth.scenes import scene


def count_pixels(displayable, color):
    return np.all(decode(displayable._repr_png_()) == palette.parse_hex_color(color), axis=2).sum()


@pytest.fixture
def photos(tmp_path, make_png):
    (tmp_path / "a.png").write_bytes(make_png())
    (tmp_path / "a.txt").write_text("10,10,90,10,90,40,10,40,word\n")
    (tmp_path / "b.png").write_bytes(make_png(1))
    photos = open_collection("signs")
    assert not photos.add(tmp_path / "a.png", tmp_path / "b.png").errors
    return photos


def test_photos_are_listed_with_their_annotations_and_display_them(photos):
    assert [(photo.name, photo.state) for photo in photos] == [("a.png", "done"), ("b.png", "untouched")]
    assert [(shape.get_bounds(), shape.text) for shape in photos["a.png"].annotations] == [
        ((10, 10, 90, 40), "word")
    ]
    assert photos[-1].load_pixels().shape == (240, 320, 3)
    assert [count_pixels(photo, palette.SKY) > 100 for photo in photos[:]] == [True, False]
    with pytest.raises(NotFoundError, match=r"c\.png"):
        photos["c.png"]


def test_adding_predictions_twice_adds_them_once(photos, workspace):
    predictions = [(10, 10, 90, 41), np.array([(100, 100), (200, 100), (150, 150)])]
    assert [photos[0].add_predictions(predictions, "mine") for _ in range(2)] == [1, 0]
    labels = workspace.collection("signs").get_annotation_store("regions").read(photos[0].id)
    assert [(entry.origin, entry.model) for entry in labels.entries.values()] == [
        ("imported", ""),
        ("accepted", "mine"),
    ]
    with pytest.raises(InvalidInputError, match=r"\(3,\)"):
        photos[1].add_predictions([(0, 0, 5, 5), (1, 2, 3)])
    assert photos[1].state == "untouched"


def test_trained_model_is_evaluated_exported_and_loaded(tmp_path, make_png):
    photos = open_collection("scenes")
    with pytest.raises(InsufficientLabelsError):
        photos.evaluate()
    for seed in range(2):
        image, shapes = scene(seed)
        (path := tmp_path / f"{seed}.png").write_bytes(png(image))
        photos.add(path)
        photos[path.name].add_predictions(
            [shape.get_outline() for shape in shapes if shape.label == "text"], done=True
        )
    outcome = photos.train("paper", activate=True)
    assert photos.evaluate("paper")["pooled_f1"] == pytest.approx(outcome.version.scores["pooled_f1"])
    photos.export_model(tmp_path / "scenes.paarvai-model", "paper")
    active, loaded = photos.get_model("paper"), load_model(tmp_path / "scenes.paarvai-model")
    prediction = loaded.predict(tmp_path / "0.png")
    assert prediction.regions == active.predict(photos[0]).regions != []
    assert count_pixels(prediction, palette.PREDICTION) > 100
    assert photos.evaluate(loaded)["images"] == 2
