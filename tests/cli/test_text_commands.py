import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import ExifTags, Image

from paarvai.imaging.decode import decode
from paarvai.synth.scenes import scene
from paarvai.tasks.models.lifecycle import save_parameters
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.text.measure_analysis import load_working_image


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """A directory of three generated scenes with ICDAR 2015 label files."""
    directory = tmp_path_factory.mktemp("photos")
    for seed in range(3):
        image, shapes = scene(seed)
        Image.fromarray(image).save(directory / f"{seed}.jpg")
        rows = [
            [*np.ravel(shape.points), "###" if shape.label == "dont-care" else "word"] for shape in shapes
        ]
        (directory / f"{seed}.txt").write_text("\n".join(",".join(map(str, row)) for row in rows))
    return directory


def test_help_loads_no_numerical_library():
    code = "import sys, paarvai.cli.main; print({'numpy', 'streamlit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_find_gives_upright_masks_and_names_the_bad_file(paarvai, photos, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(decode(photos / "0.jpg"))).save(tmp_path / "0.png", exif=exif)
    (tmp_path / "bad.jpg").write_text("?")
    output_directory = tmp_path / "out"
    result = paarvai(
        "find", photos / "0.jpg", tmp_path / "bad.jpg", tmp_path / "0.png", "--out", output_directory
    )
    assert (result.exit_code, result.stdout) == (1, "")
    assert "bad.jpg: it is not" in result.stderr
    mask = np.array(Image.open(output_directory / "0.mask.png"))
    assert (mask.shape, np.unique(mask).tolist()) == ((768, 1024), [0, 255])
    assert np.array_equal(mask, Image.open(output_directory / "0-2.mask.png"))
    regions = json.loads((output_directory / "0.json").read_text())["regions"]
    assert regions
    assert all(len(region["polygon"]) >= len(region["points"]) == 4 for region in regions)
    assert all(0 < region["confidence"] <= 1 for region in regions)


@pytest.mark.parametrize("name", ["0.json", "0.mask.png"])
def test_find_replaces_its_own_results_but_a_users_file_only_with_force(paarvai, photos, tmp_path, name):
    arguments = ("find", photos / "0.jpg", "--method", "paper", "--out", tmp_path)
    (tmp_path / name).write_text("made by the user")
    result = paarvai(*arguments)
    assert (result.exit_code, f"{name} already exists" in result.stderr) == (1, True)
    assert [path.read_text() for path in tmp_path.glob("0.*")] == ["made by the user"]
    assert paarvai(*arguments, "--force").exit_code == 0
    assert paarvai(*arguments, "--threshold", 0.4).exit_code == 0


def test_import_train_and_evaluate(paarvai, photos):
    assert paarvai("import", "text", photos, "--collection", "signs").exit_code == 0
    assert "has no text labels" in paarvai("train", "text").stderr
    result = paarvai("--collection", "signs", "train", "text", "--method", "paper", "--activate")
    assert "paper v1 trained on 3 images. Box H-mean" in result.stderr
    trained, pretrained = (
        json.loads(paarvai("evaluate", "text", photos, "--method", "paper", "--json", *options).stdout)
        for options in (["--collection", "signs"], [])
    )
    assert (trained["model"], pretrained["model"], trained["images"]) == ("paper v1", "paper (shipped)", 3)
    assert trained["pooled_f1"] > pretrained["pooled_f1"]


def test_evaluate_scores_the_regions_of_find_as_perfect_boxes(paarvai, photos, tmp_path):
    (tmp_path / "0.jpg").write_bytes((photos / "0.jpg").read_bytes())
    paarvai("find", tmp_path / "0.jpg", "--out", tmp_path / "out")
    regions = json.loads((tmp_path / "out/0.json").read_text())["regions"]
    rows = [",".join(map(str, [*np.ravel(region["points"]), "word"])) for region in regions]
    (tmp_path / "0.txt").write_text("\n".join(rows[1:]))
    scores = json.loads(paarvai("evaluate", "text", tmp_path / "0.jpg", "--json").stdout)
    box_count = len(rows) - 1
    assert (scores["boxes"], scores["box_recall"], scores["box_precision"]) == (
        box_count,
        1,
        box_count / len(rows),
    )
    assert scores["box_hmean"] == pytest.approx(2 * box_count / (2 * box_count + 1))


def test_evaluate_gives_no_score_when_the_labels_have_no_text(paarvai, tmp_path):
    Image.new("RGB", (200, 100), "white").save(image_path := tmp_path / "blank.png")
    (tmp_path / "blank.txt").write_text("10,10,50,10,50,30,10,30,###")
    scores = json.loads(paarvai("evaluate", "text", image_path, "--json").stdout)
    assert {scores[key] for key in ("pooled_f1", "mean_f1", "recall", "box_hmean")} == {None}
    assert list(scores["per_image"].values()) == [None]
    assert "Pooled F1      undefined" in paarvai("evaluate", "text", image_path).stdout


def test_find_gives_the_mask_that_the_measures_page_previews(paarvai, collection, photos, tmp_path):
    [item] = collection.get_item_store("photos").add_source("0.jpg", (photos / "0.jpg").read_bytes())
    reference = ModelReference.from_active(collection, "text", "paper")
    parameters = reference.load().parameters.replace(density_radius=9, working_side=480)
    stages = reference.load().with_parameters(parameters).stages(load_working_image(collection, item, 480))
    expected = stages.detection.mask(item.size)
    save_parameters(collection, reference, parameters.to_dict())
    paarvai("find", photos / "0.jpg", "--method", "paper", "--out", tmp_path)
    assert expected.any()
    assert np.array_equal(np.array(Image.open(tmp_path / "0.mask.png")) == 255, expected)


def test_usage_errors_get_a_message(paarvai, tmp_path):
    for arguments, message in (
        (["find", tmp_path, "--out", tmp_path], "no pictures"),
        (["evaluate", "text", tmp_path], "label file"),
        (["train", "text", "--collection", "typo"], "no collection named “typo”"),
    ):
        result = paarvai(*arguments)
        assert (result.exit_code, message in result.stderr) == (1, True)
