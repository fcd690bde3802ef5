"""The Tamil editors' route handlers, called without a server."""

import contextlib
import inspect

import pytest

from paarvai.core.errors import InvalidInputError, PermissionDeniedError
from paarvai.core.shapes import generate_id
from paarvai.server.routes import glyph_canvas, glyphs
from paarvai.tasks.ocr.glyph_labels import GLYPH_LAYER, create_glyph_shape
from paarvai.tasks.ocr.importing import import_tamil
from paarvai.tasks.ocr.models import PAGE_STORE
from paarvai.workspace.operations import put_shape

LABEL = create_glyph_shape((10, 20, 40, 60), "க")
RELABEL = {"verb": "put", "target": LABEL.id, "value": LABEL.pack() | {"text": "ம"}}
DELETE = {"verb": "delete", "target": LABEL.id}


@pytest.fixture
def item(collection, make_png):
    (item,) = collection.get_item_store(PAGE_STORE).add_source("a.png", make_png())
    collection.get_annotation_store(GLYPH_LAYER).apply_bulk({item.id: [put_shape(LABEL)]}, action="by-host")
    return item


@pytest.fixture
def guest_collection(collection, item, switch_user):
    collection.workspace.set_collection_open(collection, True)
    switch_user("guest")
    return collection.workspace.get_collection_by_id(collection.id)


def write_in_grid(collection, item, operation):
    inspect.unwrap(glyphs.write_grid_labels)(collection, {generate_id(): [{"item": item.id, **operation}]})


def write_on_canvas(collection, item, operation):
    inspect.unwrap(glyph_canvas.write_rotated_labels)(collection, item, 1, {generate_id(): [operation]})


def list_shapes(collection, item):
    return collection.get_annotation_store(GLYPH_LAYER).read(item.id).shapes


@pytest.mark.parametrize("write", [write_in_grid, write_on_canvas])
def test_guest_cannot_change_delete_or_undo_another_users_glyph(guest_collection, item, write):
    for operation in (RELABEL, DELETE):
        with pytest.raises(PermissionDeniedError):
            write(guest_collection, item, operation)
    with contextlib.suppress(PermissionDeniedError):
        write(guest_collection, item, {"verb": "undo", "target": "by-host"})
    assert inspect.unwrap(glyphs.step_glyph_history)(guest_collection, "undo")["item_ids"] == []
    assert list_shapes(guest_collection, item) == [LABEL]


def test_guest_import_keeps_labels_that_another_user_imported(collection, make_png, tmp_path, switch_user):
    (tmp_path / "a.png").write_bytes(make_png())
    (tmp_path / "a.box").write_text("க 10 20 40 60 0\n", "utf-8")
    import_tamil(collection, [tmp_path / "a.png"])
    collection.workspace.set_collection_open(collection, True)
    switch_user("guest")
    (tmp_path / "a.box").write_text("ம 10 20 40 60 0\n", "utf-8")
    result = import_tamil(collection.workspace.get_collection_by_id(collection.id), [tmp_path / "a.png"])
    (item,) = collection.get_item_store(PAGE_STORE).list_items()
    assert [shape.text for shape in list_shapes(collection, item)] == ["க"]
    assert result.errors or "Left out 1" in result.message


@pytest.mark.parametrize("body", [None, {"a": [DELETE]}, {"a": [{"item": "other", **DELETE}]}, {"a": [3]}])
def test_malformed_grid_action_is_rejected(collection, item, body):
    with pytest.raises(InvalidInputError):
        inspect.unwrap(glyphs.write_grid_labels)(collection, body)
    assert list_shapes(collection, item) == [LABEL]
