import subprocess
import sys

import pytest

from paarvai.core.errors import InvalidInputError, NotFoundError, PermissionDeniedError
from paarvai.tasks import downloads
from paarvai.workspace import users
from paarvai.workspace.operations import BLOCKS_MARK, delete_shape, set_mark
from tests.workspace.factories import list_shape_ids, put_box


def list_names(workspace):
    return [collection.name for collection in workspace.list_collections()]


@pytest.fixture
def shared(workspace, collection):
    workspace.set_collection_open(collection, True)
    return workspace.collection()


@pytest.fixture
def store(shared):
    return shared.get_annotation_store("regions")


def test_guest_sees_only_own_and_open_collections(workspace, shared, switch_user):
    private = workspace.collection("marks", create=True)
    switch_user("one")
    own = workspace.get_own_collection()
    workspace.rename_collection(own, "mine")
    assert workspace.get_own_collection().id == own.id
    assert workspace.get_own_collection("Samples").name == "one: Samples"
    assert list_names(workspace) == ["default", "mine", "one: Samples"]
    switch_user("marks")
    assert workspace.get_own_collection().name == "marks (2)"
    for hidden in (own, private):
        with pytest.raises(NotFoundError):
            workspace.get_collection_by_id(hidden.id)
    with pytest.raises(InvalidInputError, match="Someone else"):
        workspace.collection("MINE", create=True)
    switch_user()
    assert len(list_names(workspace)) == 5


def test_host_does_not_get_a_guests_collection_of_the_same_name(workspace, collection, switch_user):
    workspace.rename_collection(collection, "book")
    switch_user("one")
    workspace.collection("Samples", create=True)
    workspace.rename_collection(workspace.get_own_collection(), "default")
    switch_user()
    for get_collection, expected_name in (
        (lambda: workspace.get_own_collection("Samples"), "Samples (2)"),
        (workspace.collection, "default (2)"),
    ):
        assert [(get_collection().name, get_collection().owner)] == [(expected_name, users.HOST)]


def test_only_the_host_deletes_or_retrains_in_an_open_collection(
    workspace, shared, switch_user, make_png, publish_model
):
    photos = shared.get_item_store("photos")
    [item] = photos.add_source("a.png", make_png())
    version = publish_model(shared)
    switch_user("one")
    for denied_call in (
        lambda: photos.trash_items([item]),
        lambda: publish_model(shared),
        lambda: shared.activate_version("text", "paper", version),
        lambda: workspace.trash_collection(shared),
        lambda: workspace.rename_collection(shared, "x"),
        lambda: workspace.set_collection_open(shared, False),
        lambda: downloads.find_download(shared, "backup"),
    ):
        with pytest.raises(PermissionDeniedError):
            denied_call()
    own = workspace.get_own_collection()
    own.activate_version("text", "paper", publish_model(own))
    assert own.get_active_version("text", "paper").number == 2
    assert shared.get_active_version("text", "paper") is None


@pytest.mark.parametrize(
    "operations", [[delete_shape("x")], [put_box("x", right=9)], [delete_shape("x"), put_box("x", right=9)]]
)
def test_guest_cannot_change_another_users_shape(store, switch_user, operations):
    switch_user("one")
    before = store.apply("a", [put_box("x")])
    switch_user("two")
    assert not store.can_modify(before, "x")
    with pytest.raises(PermissionDeniedError, match="by one"):
        store.apply_bulk({"b": [put_box("y")], "a": operations})
    with pytest.raises(PermissionDeniedError, match="by one"):
        store.apply_actions("a", {"denied": operations, "permitted": [put_box("own")]})
    assert (list_shape_ids(store), list_shape_ids(store, "b")) == (["x", "own"], [])
    assert store.read("a").entries["x"] == before.entries["x"]


def test_guest_keeps_a_shape_that_the_host_moved(store, switch_user):
    switch_user("one")
    store.apply("a", [put_box("x")])
    switch_user()
    store.apply("a", [delete_shape("x"), put_box("x", right=9)])
    switch_user("one")
    assert not store.apply("a", [delete_shape("x")]).shapes


def test_import_has_its_users_name_and_does_not_finish_anothers_image(store, switch_user):
    switch_user("one")
    store.apply("started", [put_box("drawn")])
    switch_user("two")
    for item_id, expected_done in (("started", False), ("untouched", True)):
        labels = store.apply(item_id, [put_box("x", origin="imported"), set_mark("done", True, "imported")])
        assert (labels.entries["x"].author, labels.done) == ("two", expected_done)
    assert (store.undo(), store.undo(), store.undo()) == (["untouched"], ["started"], [])
    assert list_shape_ids(store, "started") == ["drawn"]


def test_guest_adding_a_trashed_file_is_told_why(shared, switch_user, make_png, tmp_path):
    photos, video_path = shared.get_item_store("photos"), tmp_path / "talk.mp4"
    video_path.write_bytes(b"video")
    photos.trash_items(photos.add_source("a.png", make_png()))
    shared.recordings.set_trashed(shared.recordings.add(video_path, "video/mp4"), True)
    switch_user("one")
    with pytest.raises(PermissionDeniedError, match=r"The host moved a\.png to the trash"):
        photos.add_source("copy.png", make_png())
    with pytest.raises(PermissionDeniedError, match=r"The host moved talk\.mp4 to the trash"):
        shared.recordings.add(video_path, "video/mp4")
    assert photos.list_items() == []


def test_own_shapes_are_the_users_and_the_imported_ones(store, switch_user):
    store.apply("a", [put_box("given", origin="imported")])
    for name in ("one", "two"):
        switch_user(name)
        store.apply("a", [put_box(name)])
    assert [shape.id for shape in store.read("a").own_shapes] == ["given", "two"]


def test_code_without_a_user_has_no_permissions(workspace, shared, store, make_png, publish_model):
    users.set_current_user(None)
    for denied_call in (
        workspace.collection,
        workspace.list_collections,
        lambda: workspace.get_collection_by_id(shared.id),
        lambda: workspace.jobs.create(shared.id, "text", "Import", "text.import", {}),
        lambda: store.apply("a", [put_box("x")], author="generator"),
        lambda: shared.get_item_store("photos").add_source("a.png", make_png()),
        lambda: shared.edit_document("split"),
        lambda: publish_model(shared),
    ):
        with pytest.raises(PermissionDeniedError, match="No user is set"):
            denied_call()


def test_script_is_the_host_only_until_a_guest_joins(workspace):
    command = [
        sys.executable,
        "-c",
        "from paarvai.workspace.store import Workspace; Workspace().collection()",
    ]
    assert subprocess.run(command).returncode == 0
    workspace.users.register_user("one")
    assert "No user is set" in subprocess.run(command, capture_output=True, text=True).stderr


def test_guest_cannot_rearrange_blocks_over_another_users_work(store, switch_user):
    switch_user("one")
    store.apply("page", [put_box("a"), set_mark(BLOCKS_MARK, ["first"])])
    switch_user("two")
    with pytest.raises(PermissionDeniedError, match="blocks"):
        store.apply("page", [set_mark(BLOCKS_MARK, [])])
    assert store.read("page").marks[BLOCKS_MARK] == ["first"]
    switch_user()
    store.apply("page", [set_mark(BLOCKS_MARK, [])])
    assert store.read("page").marks[BLOCKS_MARK] == []
