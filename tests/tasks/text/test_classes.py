"""Classes of text: their definition, label files, training, suggestions and scores."""

import dataclasses
import json

import numpy as np
import pytest

from paarvai import textfind
from paarvai.core.errors import InvalidInputError
from paarvai.core.shapes import Shape
from paarvai.imaging.encode import encode_jpeg
from paarvai.synth.scenes import scene
from paarvai.tamil.script import has_tamil
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.text import categories
from paarvai.tasks.text.detection import find_text
from paarvai.tasks.text.exporting import export_text
from paarvai.tasks.text.ground_truth import build_ground_truth
from paarvai.tasks.text.importing import import_photos, store_imported_shapes
from paarvai.tasks.text.metrics import compute_deciding_score, score_detection
from paarvai.tasks.text.preannotation import preannotate_item
from paarvai.tasks.text.predictions import get_validation_detection
from paarvai.tasks.text.training import train_text_models
from paarvai.textfind.box_matching import match_boxes
from paarvai.textfind.region_classifier import ClassifiedDetection, RegionClassifier
from paarvai.workspace.operations import put_shape, set_mark

AWKWARD_NAME = 'விலை: "<a> & #1"'


def make_box(top, category="", text="", label="text"):
    return Shape("box", label, ((20, top), (120, top + 20)), text=text, category=category)


def add_labeled_item(collection, content, shapes):
    [item] = collection.get_item_store("photos").add_source("a.png", content)
    categories.add_classes(collection, [shape.category for shape in shapes if shape.category])
    collection.get_annotation_store("regions").apply(
        item.id, [*map(put_shape, shapes), set_mark("done", True)]
    )
    return item


def read_shapes(collection):
    [item] = collection.get_item_store("photos").list_items()
    shapes = collection.get_annotation_store("regions").read(item.id).shapes
    return sorted(shapes, key=lambda shape: shape.get_bounds()[1])


def test_classes_get_distinct_colors_and_keys_and_renaming_relabels(collection, make_png):
    add_labeled_item(collection, make_png(0), [make_box(10, "plate"), make_box(40, "price")])
    plate, price = categories.list_classes(collection)
    assert (plate["key"], price["key"]) == ("4", "5")
    assert plate["color"] != price["color"]
    categories.update_class(collection, "plate", new_name=" number  plate", color="#112233", key="5")
    assert categories.list_classes(collection) == [
        {"name": "number plate", "color": "#112233", "key": "5"},
        price | {"key": "4"},
    ]
    assert [shape.category for shape in read_shapes(collection)] == ["number plate", "price"]
    with pytest.raises(InvalidInputError, match="already"):
        categories.update_class(collection, "price", new_name="number plate", color="#112233", key="")
    with pytest.raises(InvalidInputError, match="in use: 1 of"):
        categories.remove_class(collection, "price")
    categories.add_classes(collection, ["unused"])
    categories.remove_class(collection, "unused")
    assert categories.list_class_names(collection) == ["number plate", "price"]


@pytest.mark.parametrize("name", [" ", "Text", "non-text", "Don't care", "###", "x" * 101])
def test_names_that_a_label_file_would_misread_are_refused(collection, name):
    with pytest.raises(InvalidInputError, match="needs a name"):
        categories.add_classes(collection, [name])


@pytest.mark.parametrize("format_name", ["coco", "labelme", "ppocr", "voc", "yolo", "yolo-obb", "yolo-seg"])
def test_round_trip_keeps_shapes_classes_and_transcriptions(collection, make_png, tmp_path, format_name):
    shapes = [
        make_box(10, "plate", "TN 09"),
        make_box(40, AWKWARD_NAME, "ரூ. 5"),
        make_box(70, "", "plain"),
        make_box(100, label="dont-care"),
    ]
    add_labeled_item(collection, make_png(0), shapes)
    export_text(collection, tmp_path / "out", format_name)
    other = collection.workspace.collection("other", create=True)
    assert not import_photos(other, [tmp_path / "out"]).errors
    assert sorted(categories.list_class_names(other)) == ["plate", AWKWARD_NAME]
    for actual, expected in zip(read_shapes(other), shapes, strict=True):
        assert (actual.label, actual.category) == (expected.label, expected.category)
        assert actual.text == ("" if format_name.startswith("yolo") else expected.text)
        assert np.allclose(actual.get_outline(), expected.get_outline(), atol=0.01)


def test_export_keeps_the_class_of_a_stroke_and_of_a_cut_box(collection, make_png, tmp_path):
    eraser = Shape("stroke", "erase", ((120, 0), (120, 40)), radius=10)
    stroke = Shape("stroke", "text", ((30, 80), (90, 80)), radius=8, category="price")
    add_labeled_item(collection, make_png(0), [make_box(10, "plate"), eraser, stroke])
    export_text(collection, tmp_path / "out", "labelme")
    document = json.loads((tmp_path / "out" / "a.json").read_bytes())
    assert [shape["label"] for shape in document["shapes"]] == ["plate", "price"]


def test_import_takes_the_collections_classes_as_text_in_their_own_spelling(collection, make_png, tmp_path):
    (directory := tmp_path / "in").mkdir()
    (directory / "a.png").write_bytes(make_png(0))
    (directory / "a.txt").write_text("0 0.5 0.2 0.4 0.1\n1 0.5 0.6 0.4 0.1\n")
    (directory / "classes.txt").write_text("PLATE\ncar\n")
    categories.add_classes(collection, ["Plate"])
    import_photos(collection, [directory])
    assert [(shape.label, shape.category) for shape in read_shapes(collection)] == [
        ("text", "Plate"),
        ("dont-care", ""),
    ]


def test_yolo_pose_labels_are_refused_by_name(collection, make_png, tmp_path):
    (directory := tmp_path / "in").mkdir()
    (directory / "a.png").write_bytes(make_png(0))
    (directory / "a.txt").write_text("0 0.5 0.5 0.4 0.2 0.3 0.4 0.7 0.6\n")
    (directory / "data.yaml").write_text("kpt_shape: [2, 2]\nnames: [text]\n")
    assert "pose" in " ".join(import_photos(collection, [directory]).errors)
    assert read_shapes(collection) == []


def test_scores_count_a_box_only_with_its_class():
    probability = np.zeros((200, 140), np.float32)
    for top in (10, 50, 90, 170):
        probability[top : top + 20, 20:120] = 1
    centers = np.array([(70, top + 10) for top in (10, 50, 90, 170)])
    detection = ClassifiedDetection(probability, centers=centers, categories=("a", "a", "", "a"))
    shapes = [make_box(10, "a"), make_box(50, "b"), make_box(90), make_box(130, "b")]
    score = compute_deciding_score([score_detection(detection, build_ground_truth(shapes, (140, 200), True))])
    assert (score.value, score.metrics["box_hmean"], score.metrics["class_accuracy"]) == (0.5, 0.75, 2 / 3)
    assert score.metrics["classes"] == {
        "a": {"boxes": 1, "box_hmean": 0.5, "box_precision": 1 / 3, "box_recall": 1.0},
        "b": {"boxes": 2, "box_hmean": 0.0, "box_precision": None, "box_recall": 0.0},
        "text": {"boxes": 1, "box_hmean": 1.0, "box_precision": 1.0, "box_recall": 1.0},
    }
    plain = compute_deciding_score(
        [score_detection(detection, build_ground_truth([make_box(10)], (140, 200), True))]
    )
    assert (plain.name, "classes" in plain.metrics) == ("box H-mean", False)


@pytest.mark.parametrize("class_count", [1, 2, 3])
def test_classifier_separates_clusters(class_count):
    targets = np.arange(30) % class_count
    features = np.random.default_rng(0).normal(size=(30, 60)) + 5 * np.eye(3)[targets].repeat(20, axis=1)
    weights = RegionClassifier.fit(features, [str(target) for target in targets]).weights
    assert np.array_equal((features @ weights[:-1] + weights[-1]).argmax(axis=1), targets)


def test_training_learns_classes_for_find_suggestions_and_out_of_fold_scores(
    collection, tmp_path, monkeypatch
):
    def label_scene(seed):
        image, shapes = scene(seed)
        names = ["Tamil" if has_tamil(shape.text) else "English" for shape in shapes]
        return encode_jpeg(image), [
            dataclasses.replace(shape, category=name) for shape, name in zip(shapes, names, strict=True)
        ]

    def compute_accuracy(polygons, names, shapes):
        matches = match_boxes(polygons, [shape.points for shape in shapes]).matches
        assert len(matches) > 5
        return np.mean([names[prediction] == shapes[label].category for prediction, label in matches])

    pretrained = textfind.load_pretrained("auto")
    biases = {"head.line.bias": pretrained.weights["head.line.bias"] - 50}
    degraded = dataclasses.replace(pretrained, weights=pretrained.weights | biases)  # it finds nothing
    monkeypatch.setattr(textfind, "train", lambda *_, **__: degraded)
    store = collection.get_item_store("photos")
    for seed in range(4):
        content, shapes = label_scene(seed)
        store_imported_shapes(collection, item := store.add_source(f"{seed}.jpg", content)[0], shapes)
    message = train_text_models(collection, ["auto"]).message
    assert "It is now active. Fine-tuning made the boxes worse, so only the classes were learned." in message
    reference = ModelReference.from_active(collection, "text", "auto")
    regions = get_validation_detection(collection, reference, item, 0.5).regions(item.size)
    assert {region.category for region in regions} == {"Tamil", "English"}

    content, shapes = label_scene(5)
    (path := tmp_path / "new.jpg").write_bytes(content)
    find_text(collection, [path], tmp_path / "out", "auto", threshold=0.45)
    regions = json.loads((tmp_path / "out" / "new.json").read_bytes())["regions"]
    assert (
        compute_accuracy(
            *zip(*((region["polygon"], region["class"]) for region in regions), strict=True), shapes
        )
        > 0.85
    )
    suggestions = preannotate_item(collection, store.add_source("new.jpg", content)[0], reference).suggestions
    assert (
        compute_accuracy(
            *zip(*((shape.points, shape.category) for shape in suggestions), strict=True), shapes
        )
        > 0.85
    )
