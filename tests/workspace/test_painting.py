from dataclasses import replace

import pytest

from paarvai.core.errors import PermissionDeniedError
from paarvai.core.shapes import Shape
from paarvai.workspace.operations import put_shape

BOX = Shape.from_box(100, 100, 200, 140, "text")


def create_stroke(label, x=150):
    return Shape("stroke", label, ((x, 90), (x, 150)), radius=10)


@pytest.fixture
def put(workspace, switch_user):
    """`put(shape, name)` saves a shape as that user, on an item of an open collection that has `BOX`."""
    workspace.set_collection_open(workspace.collection(), True)
    store = workspace.collection().get_annotation_store("regions")

    def put_as(shape, name="Kavin"):
        switch_user(name)
        return store.apply("a", [put_shape(shape)]).shapes

    put_as(BOX, "Nila")
    return put_as


@pytest.mark.parametrize(
    "shape",
    [
        create_stroke("erase"),
        create_stroke("erase", x=209),
        create_stroke("non-text"),
        replace(create_stroke("non-text"), beneath=True),
        Shape("stroke", "erase", ((150, 120),), radius=5),
        Shape.from_box(0, 0, 300, 300, "dont-care"),
    ],
)
def test_guest_cannot_paint_over_another_users_region(put, shape):
    with pytest.raises(PermissionDeniedError, match="cover a label by Nila"):
        put(shape)
    assert put(shape, "Nila") == [BOX, shape]


@pytest.mark.parametrize(
    "shape",
    [
        create_stroke("text"),
        create_stroke("erase", x=211),
        create_stroke("non-text", x=208),
        replace(Shape.from_box(0, 0, 300, 300, "non-text"), beneath=True),
    ],
)
def test_guest_may_paint_what_changes_no_other_users_region(put, shape):
    assert put(shape) == [BOX, shape]


def test_host_may_erase_and_erased_area_is_free(put):
    put(create_stroke("erase"), "local")
    assert len(put(replace(create_stroke("non-text"), radius=9))) == 3


def test_guest_cannot_move_own_shape_onto_another_users_region(put):
    put(background := Shape.from_box(0, 0, 50, 50, "non-text"))
    with pytest.raises(PermissionDeniedError):
        put(replace(background, points=BOX.points))
