import errno
import json
import os
import shutil
import time
from types import SimpleNamespace

import numpy as np
import pytest

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InvalidInputError, NotFoundError, WorkspaceError
from paarvai.workspace import cache
from paarvai.workspace.operations import set_mark
from paarvai.workspace.store import Workspace


def test_collections_are_independent_and_keep_their_items_when_renamed(workspace, make_png):
    book = workspace.collection("என் நூல்", create=True)
    book.get_item_store("photos").add_source("a.png", make_png())
    workspace.rename_collection(book, "../Book")
    assert len(Workspace().collection("../book").get_item_store("photos").list_items()) == 1
    assert not workspace.collection().get_item_store("photos").list_items()
    with pytest.raises(NotFoundError, match=r"There are: default, \.\./Book"):
        workspace.collection("என் நூல்")
    with pytest.raises(InvalidInputError, match="already"):
        workspace.rename_collection(book, "Default")


def test_restored_collection_gets_a_unique_name(workspace, collection, make_png):
    collection.get_item_store("photos").add_source("a.png", make_png())
    workspace.trash_collection(collection)
    assert not workspace.collection().get_item_store("photos").list_items()
    workspace.restore_collection(collection)
    assert len(workspace.collection("default (2)").get_item_store("photos").list_items()) == 1


def test_items_are_identified_by_content_and_listed_in_natural_order(collection, make_png):
    photos = collection.get_item_store("photos")
    for name, seed in (("p10.png", 0), ("p2.png", 1), ("p2.png", 2), ("copy.png", 0)):
        photos.add_source(name, make_png(seed))
    items = photos.list_items()
    assert [item.name for item in items] == ["p2.png", "p2.png", "p10.png"]
    assert photos.get_source_path(items[2]).read_bytes() == make_png(0)
    for missing_id in ("../../workspace", items[0].id.replace("-0", "-1")):
        with pytest.raises(NotFoundError):
            photos.get_item(missing_id)


def test_undecodable_file_name_and_nan_detail_round_trip(collection, make_png):
    photos = collection.get_item_store("photos")
    photos.add_source("\udcff.png", make_png(), score=float("nan"))
    [item] = photos.list_items()
    assert (item.name, repr(item.details["score"])) == ("\udcff.png", "nan")


def test_numpy_scalars_are_stored_as_numbers(collection):
    store = collection.get_annotation_store("regions")
    assert store.apply("a", [set_mark("scores", [np.float64(0.5), np.int32(2)])]).marks == {
        "scores": [0.5, 2]
    }


def test_record_that_could_not_be_read_back_is_not_written(workspace, collection):
    job = workspace.jobs.create(collection.id, "text", "Import", "text.import", {})
    store = collection.get_annotation_store("regions")
    for invalid_write in (
        lambda: workspace.jobs.update(job.id, state="paused"),
        lambda: store.apply("a", [set_mark("done", True, model=None)]),
        lambda: store.apply_bulk({item_id: [set_mark(7, True)] for item_id in "ab"}),
    ):
        with pytest.raises(WorkspaceError, match="does not match the schema"):
            invalid_write()
    assert (workspace.jobs.get(job.id), store.get_revision("a")) == (job, 0)


def test_labels_survive_the_trash_and_a_deleted_cache(workspace, collection, make_png):
    photos, store = collection.get_item_store("photos"), collection.get_annotation_store("regions")
    [item] = photos.add_source("a.png", make_png())
    store.apply(item.id, [set_mark("done", True)])
    photos.trash_items([item])
    assert (photos.list_items(), [trashed.id for trashed in photos.list_trashed_items()]) == ([], [item.id])
    shutil.rmtree(workspace.cache.directory)
    photos.restore_items([item])
    assert photos.list_items() == [item]
    assert store.read_summaries()[item.id].state == "done"


def test_index_sees_a_change_without_file_numbers_or_fine_times(workspace, tmp_path, monkeypatch):
    frozen_ns = time.time_ns()

    def stat_as_on_fat(path):
        return SimpleNamespace(st_ino=0, st_mtime_ns=frozen_ns, st_size=os.stat(path).st_size)  # noqa: PTH116

    monkeypatch.setattr(cache, "os", SimpleNamespace(stat=stat_as_on_fat, scandir=os.scandir))
    for text in ("old", "new"):
        (tmp_path / "a.json").write_text(text)
        index = workspace.cache.index_directory(
            "test", tmp_path, ".json", lambda path: path.read_text(), dict
        )
        assert index == {"a": text}


def test_newer_workspace_is_refused_untouched(workspace):
    (workspace.root / "workspace.json").write_text(json.dumps({"_default": {"1": {"format": 99}}}))
    before = {path: path.stat().st_mtime_ns for path in workspace.root.rglob("*")}
    with pytest.raises(WorkspaceError, match="format 99"):
        Workspace()
    assert before == {path: path.stat().st_mtime_ns for path in workspace.root.rglob("*")}


def test_each_collection_has_its_own_active_version(workspace, collection, publish_model):
    first, second = publish_model(collection), publish_model(collection)
    assert (first.title, second.title) == ("paper v1", "paper v2")
    collection.activate_version("text", "paper", first)
    assert collection.get_active_version("text", "paper") == first
    assert workspace.collection("other", create=True).get_active_version("text", "paper") is None
    assert Bundle.read(workspace.models.get_bundle_path(first)).arrays["weights"].tolist() == [1, 1, 1]


def test_failed_publish_leaves_no_version_or_staging_files(workspace, collection, publish_model, monkeypatch):
    def raise_disk_full(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("paarvai.workspace.model_store.sync_to_disk", raise_disk_full)
    with pytest.raises(WorkspaceError, match="No space left"):
        publish_model(collection)
    assert (workspace.models.list_versions(), list(workspace.root.glob("staging/*"))) == ([], [])
