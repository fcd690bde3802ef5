import errno
from concurrent.futures import ThreadPoolExecutor

import pytest

from paarvai.core import files
from paarvai.core.errors import WorkspaceError
from paarvai.core.shapes import Shape
from paarvai.workspace import label_log, quarantine, users
from paarvai.workspace.label_log import LabelLog
from paarvai.workspace.operations import Operation, delete_shape, put_shape, set_mark
from tests.workspace.factories import SimulatedCrash, list_shape_ids, put_box


@pytest.fixture
def store(collection):
    return collection.get_annotation_store("regions")


def run_in_threads(function, call_count):
    with ThreadPoolExecutor(4, initializer=users.set_current_user, initargs=(users.HOST,)) as pool:
        return list(pool.map(function, range(call_count)))


def test_put_keeps_the_z_index_and_records_its_provenance(store):
    entry = store.apply("a", [put_box("x", origin="accepted", model="auto v1"), put_box("y")]).entries["x"]
    assert (entry.origin, entry.model) == ("accepted", "auto v1")
    labels = store.apply("a", [put_box("x", right=9)], author="second")
    assert [(shape.id, shape.get_bounds()[2]) for shape in labels.shapes] == [("x", 9), ("y", 5)]
    assert (labels.entries["x"].origin, labels.entries["x"].author) == ("drawn", "second")
    assert labels.assisted


def test_snapshot_is_unaffected_by_later_writes(store):
    labels = store.apply("a", [put_box("x")])
    store.apply("a", [delete_shape("x"), set_mark("done", True)])
    assert (list(labels.entries), labels.done, labels.revision) == (["x"], False, 1)


def test_suggested_operations_have_no_effect(store):
    assert not store.apply(
        "a", [put_box("x", origin="suggested"), set_mark("done", True, "suggested")]
    ).shapes
    assert store.read_summaries()["a"].state == "untouched"


def test_repeated_operation_ids_are_skipped(store):
    store.apply("a", [put_box("x")])
    put, undo = [put_box("y")], [Operation("undo")]
    for operations in (put, put, undo, undo, put):
        store.apply("a", operations)
    assert (list_shape_ids(store), store.get_revision("a")) == (["x"], 3)


def test_undo_on_one_item_reverts_a_bulk_action_on_all(store):
    store.apply("a", [put_box("typed")])
    store.apply_bulk({item_id: [put_box("bulk")] for item_id in "ab"})
    undo = [Operation("undo")]
    for _ in range(2):  # the browser may send it again
        store.apply("a", undo)
    assert (list_shape_ids(store), list_shape_ids(store, "b")) == (["typed"], [])
    store.apply("b", [put_box("later")])
    store.apply("a", [Operation("redo")])
    assert (list_shape_ids(store), list_shape_ids(store, "b")) == (["typed", "bulk"], ["bulk", "later"])


def test_layer_undo_returns_its_items_and_an_edit_cancels_redo(store):
    store.apply_bulk({item_id: [put_box("bulk")] for item_id in "ab"})
    assert (store.undo(), store.redo(), store.redo(), store.undo()) == (
        ["a", "b"],
        ["a", "b"],
        [],
        ["a", "b"],
    )
    store.apply("c", [put_box("x")])
    assert store.redo() == []


def test_undo_action_names_the_shapes_that_were_changed_since(store):
    store.apply_bulk({item_id: [put_box("x", right=7)] for item_id in "ab"}, action="replace-1")
    store.apply("b", [put_box("x", right=8)])
    assert [(action.id, action.item_ids) for action in store.list_bulk_actions()] == [
        ("replace-1", ["a", "b"])
    ]
    assert store.undo_action("replace-1") == [("b", "x")]
    assert (list_shape_ids(store), list_shape_ids(store, "b"), store.list_bulk_actions()) == ([], ["x"], [])


@pytest.mark.parametrize(
    ("eraser_points", "expected"),
    [(((0, 10), (100, 10)), "untouched"), (((0, 10), (30, 10)), "partly")],
)
def test_fully_erased_image_is_untouched(collection, store, make_png, eraser_points, expected):
    [item] = collection.get_item_store("photos").add_source("a.png", make_png(size=(100, 80)))
    overhanging_box = Shape.from_box(5, 5, 300, 15, "text")
    eraser = Shape("stroke", "erase", eraser_points, radius=12)
    labels = store.apply(item.id, [put_shape(overhanging_box), put_shape(eraser)])
    assert labels.state == store.read_summaries()[item.id].state == expected


def test_bulk_action_completes_after_a_crash(store, monkeypatch):
    append, calls = LabelLog.append, iter([True, False])

    def crash_on_second_call(log, entries):
        if not next(calls):
            raise SimulatedCrash
        append(log, entries)

    with monkeypatch.context() as patch, pytest.raises(SimulatedCrash):
        patch.setattr(LabelLog, "append", crash_on_second_call)
        store.apply_bulk({item_id: [put_box("x")] for item_id in "abc"})
    assert [list_shape_ids(store, item_id) for item_id in "cba"] == [["x"]] * 3


def test_full_disk_raises_and_leaves_the_labels_unchanged(workspace, store, monkeypatch):
    def raise_disk_full(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    store.apply("a", [put_box("x")])
    monkeypatch.setattr(files, "sync_to_disk", raise_disk_full)
    with pytest.raises(WorkspaceError, match="No space left"):
        store.apply("a", [put_box("y")])
    assert (list_shape_ids(store), store.read_summaries()["a"].shape_count) == (["x"], 1)
    assert not quarantine.list_unacknowledged(workspace.root)


def test_concurrent_writers_lose_nothing(store):
    run_in_threads(lambda index: store.apply("a", [put_box(str(index))]), 40)
    assert len(list_shape_ids(store)) == 40


def test_lock_makes_read_and_write_atomic(store):
    def increment(_):
        with store.lock():
            store.apply("a", [set_mark("count", store.read("a").marks.get("count", 0) + 1)])

    run_in_threads(increment, 40)
    assert store.read("a").marks["count"] == 40


def test_save_reads_only_the_end_of_a_long_log(store, monkeypatch):
    revision = store.apply("a", [put_box(str(index)) for index in range(2000)]).revision
    byte_counts = []

    def count_bytes(path, offset=0):
        byte_counts.append(len(content := files.read_file_bytes(path, offset)))
        return content

    monkeypatch.setattr(label_log, "read_file_bytes", count_bytes)
    store.apply("a", [put_box("new")])
    store.apply("a", [delete_shape("7")])
    changes = store.read_changes("a", revision)
    assert ([entry.target for _, entry in changes.entries], changes.removed_ids) == (["new"], ["7"])
    assert 0 < max(byte_counts) < 1000
