import io
import json
import pickle
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

from paarvai.imaging.encode import png
from paarvai.synth.scenes import scene
from paarvai.tasks.models.lifecycle import save_parameters
from paarvai.tasks.models.reference import ModelReference
from paarvai.textfind.box_matching import match_boxes

EXPORT_PAPER = ("export", "model", "text", "--method", "paper", "--out")
TEXT_DOCS = Path(__file__).parents[2] / "docs/text.md"


@pytest.fixture
def model_file(collection, paarvai, tmp_path):
    save_parameters(collection, ModelReference.from_pretrained("text", "paper"), {"threshold": 0.3})
    path = tmp_path / "mine.paarvai-model"
    assert paarvai(*EXPORT_PAPER, path).exit_code == 0
    return path


@pytest.fixture
def find(paarvai, make_png, tmp_path):
    """`find(*options)` returns the mask's bytes and the JSON record of one image."""
    (tmp_path / "a.png").write_bytes(make_png())

    def run(*options):
        assert (
            paarvai("find", tmp_path / "a.png", "--out", tmp_path / "out", "--force", *options).exit_code == 0
        )
        return (tmp_path / "out/a.mask.png").read_bytes(), json.loads((tmp_path / "out/a.json").read_text())

    return run


def test_imported_model_gives_the_same_mask_once_active(model_file, paarvai, find, tmp_path):
    expected_mask, _ = find("--method", "paper")
    assert "not active" in paarvai("import", "model", model_file, "--store", tmp_path / "other").stderr
    assert find("--method", "paper")[0] != expected_mask
    paarvai("import", "model", model_file, "--activate")
    assert find("--method", "paper")[0] == expected_mask


def test_export_replaces_its_own_file_but_another_only_with_force(model_file, paarvai):
    assert paarvai(*EXPORT_PAPER, model_file).exit_code == 0
    model_file.write_text("notes")
    assert (paarvai(*EXPORT_PAPER, model_file).exit_code, model_file.read_text()) == (1, "notes")
    assert paarvai(*EXPORT_PAPER, model_file, "--force").exit_code == 0
    assert zipfile.is_zipfile(model_file)


class CreatesFileWhenUnpickled:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("kind", ["pickle", "pickled array", "wrong arrays"])
def test_model_file_runs_no_code(workspace, model_file, paarvai, tmp_path, kind):
    content, payload = io.BytesIO(), CreatesFileWhenUnpickled(tmp_path / "created")
    if kind == "pickle":
        pickle.dump(payload, content)
    else:
        weights = np.array([payload] if kind == "pickled array" else [1])
        np.savez(content, weights=weights, **{"settings.json": np.array('{"method": "paper"}')})
    with zipfile.ZipFile(model_file) as archive:
        manifest = archive.read("paarvai.json")
    with zipfile.ZipFile(model_file, "w") as archive:
        archive.writestr("paarvai.json", manifest)
        archive.writestr("model.npz", content.getvalue())
    assert paarvai("import", "model", model_file, "--activate").exit_code == 1
    assert (payload.path.exists(), len(workspace.models.list_versions())) == (False, 1)


def test_find_uses_a_model_file_without_importing_it(model_file, paarvai, find, tmp_path):
    expected_mask, _ = find("--method", "paper")
    mask, record = find("--model", model_file, "--store", tmp_path / "other")
    assert mask == expected_mask
    assert (record["method"], record["model"], record["threshold"]) == ("paper", model_file.name, 0.3)
    assert not list(tmp_path.glob("other/models/*/model.npz"))
    assert find("--method", "paper", "--threshold", 0.3)[0] == expected_mask != find("--method", "paper")[0]


@pytest.mark.parametrize("name", ["notes.onnx", "notes.paarvai-model"])
def test_find_names_a_file_that_is_no_model(paarvai, tmp_path, name):
    (tmp_path / name).write_text("notes")
    result = paarvai("find", tmp_path, "--out", tmp_path, "--model", tmp_path / name)
    assert (result.exit_code, name in result.stderr) == (1, True)


def test_onnx_export_agrees_with_find_through_the_documented_lines(paarvai, find, tmp_path):
    image, _ = scene(0)
    (tmp_path / "a.png").write_bytes(png(image))
    assert paarvai("export", "model", "text", "--format", "onnx", "--out", tmp_path / "a.onnx").exit_code == 0
    [source] = re.findall(r"```python\n(import cv2.*?)```", TEXT_DOCS.read_text(encoding="utf-8"), re.DOTALL)
    exec(source, namespace := {})
    expected = [region["polygon"] for region in find()[1]["regions"]]
    from_file = [region["polygon"] for region in find("--model", tmp_path / "a.onnx")[1]["regions"]]
    for boxes in (namespace["find_boxes"](tmp_path / "a.onnx", image), from_file):
        assert match_boxes(boxes, expected).counts.f1 > 0.9


def test_only_the_text_method_auto_exports_to_onnx(paarvai, tmp_path):
    for arguments in (["text", "--method", "paper"], ["slides"]):
        result = paarvai("export", "model", *arguments, "--format", "onnx", "--out", tmp_path / "a.onnx")
        assert (result.exit_code, "auto" in result.stderr, (tmp_path / "a.onnx").exists()) == (1, True, False)
