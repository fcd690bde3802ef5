"""`format-1-full/` was written by release 0.1.0 from generated data, and is never edited.

It holds a workspace with a class, an interrupted job, an unfinished bulk action, and a model for every method
with a non-default value for every parameter; a backup; a model file; and, in `expected.*`, the outputs that
release 0.1.0 gave for those models. The glyph model is reduced to eight classes to keep it small.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from paarvai import slides, textfind
from paarvai.core.bundle import Bundle
from paarvai.slides.parameters import METHODS as SLIDE_DEFAULTS
from paarvai.tamil.auto.reader import LineReader
from paarvai.tamil.paper.model import GlyphModel
from paarvai.tamil.paper.reading import read_glyph
from paarvai.workspace.store import Workspace

FIXTURE = Path(__file__).with_name("format-1-full")
EXPECTED = json.loads((FIXTURE / "expected.json").read_text("utf-8"))
EXPECTED_ARRAYS = np.load(FIXTURE / "expected.npz")


@pytest.fixture
def workspace(tmp_path):
    return Workspace(shutil.copytree(FIXTURE / "workspace", tmp_path / "store"))


def read_active_bundle(collection, engine, method):
    version = collection.get_active_version(engine, method)
    assert version.parameters == EXPECTED["parameters"][f"{engine}/{method}"]
    return Bundle.read(collection.workspace.models.get_bundle_path(version))


def load_first_image(collection, store_name):
    item_store = collection.get_item_store(store_name)
    return item_store.load_image(item_store.list_items()[0])


def assert_parameters_kept(parameters, key):
    assert parameters.to_dict().items() >= EXPECTED["parameters"][key].items()


def assert_same_probabilities(model, image, array_name):
    def compute_error(compared_model):
        return np.abs(compared_model.find(image).probability - EXPECTED_ARRAYS[array_name] / 255).mean()

    if model.requires_retraining:  # its adapter runs on a newer detector, so it approximates the release
        pretrained = textfind.load_pretrained(model.method).with_parameters(model.parameters)
        assert compute_error(model) < compute_error(pretrained) / 3
    else:
        assert compute_error(model) < 0.01


def summarize_labels(collection):
    """Return the labels of `collection` in the form of `expected.json`."""
    summaries = {}
    for item_store in collection.list_item_stores():
        for item in item_store.list_items():
            for layer in ("regions", "lines", "glyphs"):
                labels = collection.get_annotation_store(layer).read(item.id)
                if labels.revision:
                    summary = {"revision": labels.revision, "shapes": len(labels.shapes), "done": labels.done}
                    summaries[f"{collection.name}/{layer}/{item.name}"] = summary
    return summaries


def test_labels_match_the_release(workspace):
    summaries = {}
    for name in ("default", "book"):
        summaries |= summarize_labels(workspace.collection(name))
    assert summaries == EXPECTED["labels"]
    assert not (workspace.root / "damaged").exists()


def test_unfinished_bulk_action_completes(workspace):
    summaries = summarize_labels(workspace.collection("crash"))
    assert [summary["shapes"] for summary in summaries.values()] == [1, 1]


def test_class_keeps_its_guests_keys_and_collections(workspace, switch_user):
    stored = json.loads((FIXTURE / "workspace" / "class.json").read_text())["_default"]["1"]
    assert workspace.users.is_valid_token(stored["token"])
    assert [workspace.users.find_user_by_key(key).name for key in stored["keys"].values()] == [
        "local",
        "first",
        "இரண்டு",
    ]
    switch_user("first")
    assert [collection.name for collection in workspace.list_collections()] == ["default", "first", "Samples"]
    assert workspace.get_own_collection().get_item_store("photos").list_items()[0].name == "own.jpg"


def test_jobs_keep_their_states(workspace):
    assert [job.state for job in workspace.jobs.list_jobs()] == ["interrupted", "done"]


@pytest.mark.parametrize("method", ["auto", "measures", "paper"])
def test_text_model_matches_the_release(workspace, method):
    collection = workspace.collection()
    model = textfind.from_bundle(read_active_bundle(collection, "text", method))
    image = load_first_image(collection, "photos")
    assert_parameters_kept(model.parameters, f"text/{method}")
    assert_same_probabilities(model, image, f"text-{method}")
    if method == "paper":
        with_network = model.with_parameters(model.parameters.replace(combine="network"))
        assert_same_probabilities(with_network, image, "text-paper-network")


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_slide_parameters_match_the_release(workspace, method, tmp_path):
    talks = workspace.collection("talks")
    parameters = SLIDE_DEFAULTS[method].from_dict(talks.get_active_version("slides", method).parameters)
    assert_parameters_kept(parameters, f"slides/{method}")
    decks = talks.get_item_store("decks")
    deck_path = shutil.copy(decks.get_source_path(decks.list_items()[0]), tmp_path / "talk.pdf")
    match = slides.identify(load_first_image(talks, "captures"), slides.index(deck_path), parameters).match
    assert (match and match.locations[0].page) == EXPECTED["slides"][method]["page"]


def test_line_reader_matches_the_release(workspace):
    book = workspace.collection("book")
    reader = LineReader.from_bundle(read_active_bundle(book, "tamil", "auto"))
    assert_parameters_kept(reader.parameters, "tamil/auto")
    assert reader.read_page(load_first_image(book, "pages")).text == EXPECTED["tamil-auto"]["text"]


def test_glyph_model_matches_the_release(workspace):
    model = GlyphModel.from_bundle(read_active_bundle(workspace.collection("book"), "tamil", "paper"))
    assert_parameters_kept(model.parameters, "tamil/paper")
    for index, expected in enumerate(EXPECTED["tamil-paper"]):
        [letter] = read_glyph(EXPECTED_ARRAYS[f"glyph-{index}"], model).lines[0].letters
        assert letter.text == expected["text"]
        assert letter.confidence == pytest.approx(expected["confidence"], abs=0.02)


def test_backup_restores(collection, paarvai):
    assert paarvai("restore", FIXTURE / "work.paarvai-backup").exit_code == 0
    restored = Workspace().collection()
    expected = {key: value for key, value in EXPECTED["labels"].items() if key.startswith("default/")}
    assert summarize_labels(restored) == expected
    model = textfind.from_bundle(read_active_bundle(restored, "text", "auto"))
    assert_same_probabilities(model, load_first_image(restored, "photos"), "text-auto")


def test_model_file_imports(workspace, paarvai):
    model_path = FIXTURE / "text-auto.paarvai-model"
    assert paarvai("import", "model", model_path, "--activate", "--collection", "other").exit_code == 0
    model = textfind.from_bundle(read_active_bundle(workspace.collection("other"), "text", "auto"))
    assert_same_probabilities(model, load_first_image(workspace.collection(), "photos"), "text-auto")
