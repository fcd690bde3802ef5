from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from paarvai.core.shapes import Shape
from paarvai.tasks.imported_labels import replace_imported_shapes
from paarvai.workspace.operations import put_shape


@pytest.fixture
def store(collection):
    return collection.get_annotation_store("regions")


@pytest.fixture
def item_id(collection, make_png):
    return collection.get_item_store("photos").add_source("a.png", make_png())[0].id


def make_boxes():
    return [Shape.from_box(0, 0, 9, 9, "text", "a"), Shape.from_box(20, 0, 29, 9, "text", "b")]


def test_concurrent_imports_store_each_shape_once(collection, item_id, switch_user):
    barrier = Barrier(8)

    def run_import(_):
        switch_user()
        barrier.wait()
        replace_imported_shapes(collection.get_annotation_store("regions"), item_id, make_boxes())

    with ThreadPoolExecutor(8) as executor:
        list(executor.map(run_import, range(8)))
    labels = collection.get_annotation_store("regions").read(item_id)
    assert [shape.text for shape in labels.shapes] == ["a", "b"] and labels.revision == 4


def test_guest_import_has_their_name_and_undo_and_leaves_classmates_image_unfinished(
    workspace, collection, store, item_id, switch_user
):
    workspace.set_collection_open(collection, True)
    store = workspace.collection().get_annotation_store("regions")
    switch_user("first")
    store.apply(item_id, [put_shape(Shape.from_box(50, 50, 60, 60, "text"))])
    switch_user("second")
    replace_imported_shapes(store, item_id, make_boxes())
    labels = store.read(item_id)
    assert [entry.author for entry in labels.entries.values()] == ["first", "second", "second"]
    assert not labels.done
    assert store.undo() and len(store.read(item_id).shapes) == 1


def test_conflicting_shape_is_dropped_and_item_stays_unfinished(store, item_id):
    store.apply(item_id, [put_shape(Shape.from_box(0, 0, 9, 9, "text", "typed"))])

    def find_conflicts(shapes, manual_shapes):
        return [shape.points == manual_shapes[0].points for shape in shapes]

    retained = replace_imported_shapes(store, item_id, make_boxes(), find_conflicts=find_conflicts)
    labels = store.read(item_id)
    assert [shape.text for shape in retained] == ["b"]
    assert [shape.text for shape in labels.shapes] == ["typed", "b"] and not labels.done


def test_done_mark_follows_completeness_of_latest_import(store, item_id):
    for is_complete in (True, False, True):
        replace_imported_shapes(store, item_id, make_boxes(), is_complete)
        assert (store.read(item_id).done, len(store.read(item_id).shapes)) == (is_complete, 2)
