"""`format-1/` was written by release 0.1.0, from generated images, and is never edited."""

import shutil
from pathlib import Path

import pytest

from paarvai.core.metrics import ConfusionCounts, compute_pooled_f1
from paarvai.imaging.decode import decode
from paarvai.imaging.raster import label_mask
from paarvai.tasks.slides.library import Library
from paarvai.tasks.slides.settings import load_paper_parameters
from paarvai.tasks.slides.truth import load_confirmed_slides, load_manual_corners
from paarvai.workspace.store import Workspace
from tests.printed import LINES


@pytest.fixture
def workspace(tmp_path):
    return Workspace(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "store"))


def copy_source(collection, store_name, name, directory):
    """Return the item called `name`, and a copy of its source in `directory`."""
    item_store = collection.get_item_store(store_name)
    item = next(item for item in item_store.list_items() if item.name == name)
    return item, shutil.copy(item_store.get_source_path(item), directory / name)


def test_collections_trash_and_versions_are_kept(workspace):
    assert {collection.name for collection in workspace.list_collections()} == {"default", "நூல்"}
    assert [collection.name for collection in workspace.list_collections(trashed=True)] == ["old"]
    assert len(workspace.collection().get_item_store("photos").list_items()) == 5
    assert [item.name for item in workspace.collection().get_item_store("photos").list_trashed_items()] == [
        "trashed.jpg"
    ]
    assert len(workspace.models.list_versions()) == 5
    assert not (workspace.root / "damaged").exists()


def test_labels_keep_their_authors_origins_and_history(workspace, tmp_path):
    item, _ = copy_source(workspace.collection(), "photos", "partly.jpg", tmp_path)
    labels = workspace.collection().get_annotation_store("regions").read(item.id)
    assert [(shape.kind, shape.label, shape.text, shape.get_bounds()) for shape in labels.shapes] == [
        ("box", "text", "வாழ்க", (10, 20, 110, 60)),
        ("stroke", "non-text", "", (-3, 92, 208, 128)),
    ]
    provenance = [(entry.author, entry.origin) for entry in labels.entries.values()]
    assert provenance == [("first", "accepted"), ("second", "drawn")]
    assert labels.get_latest_action("redo", "first")


@pytest.mark.parametrize("method", ["auto", "measures", "paper"])
def test_text_models_detect_the_labelled_text(workspace, method, paarvai, tmp_path):
    collection = workspace.collection()
    item, path = copy_source(collection, "photos", "scene 1.jpg", tmp_path)
    assert collection.get_active_version("text", method).title == f"{method} v1"
    assert paarvai("find", path, "--out", tmp_path, "--method", method).exit_code == 0
    predicted_mask = decode(tmp_path / "scene 1.mask.png")[..., 0] > 0
    expected_mask = label_mask(
        collection.get_annotation_store("regions").read(item.id).shapes, predicted_mask.shape[::-1], done=True
    )
    assert compute_pooled_f1([ConfusionCounts.from_masks(predicted_mask, expected_mask)]) > 0.5


def test_slides_are_identified_and_confirmations_are_kept(workspace, paarvai, tmp_path):
    collection = workspace.collection()
    item, path = copy_source(collection, "captures", "photo.jpg", tmp_path)
    assert "photo.jpg,talk.pdf,7," in paarvai("slides", "match", path).stdout
    [location] = load_confirmed_slides(collection, Library.from_collection(collection))[item.id]
    assert (location.deck, location.page) == ("talk.pdf", 7)
    assert len(load_manual_corners(collection)[item.id]) == 4
    assert load_paper_parameters(collection).colour_threshold == 0.7


def test_book_is_read_with_its_trained_model(workspace, paarvai, tmp_path):
    book = workspace.collection("நூல்")
    item, path = copy_source(book, "pages", "page.jpg", tmp_path)
    assert tuple(shape.text for shape in book.get_annotation_store("lines").read(item.id).shapes) == LINES[:3]
    assert [shape.text for shape in book.get_annotation_store("glyphs").read(item.id).shapes] == ["க"]
    assert book.get_active_version("tamil", "auto").title == "auto v1"
    assert paarvai("read", path, "--out", tmp_path, "--collection", "நூல்").exit_code == 0
    assert (tmp_path / "page.txt").read_text(encoding="utf-8").split() == " ".join(LINES[:3]).split()
