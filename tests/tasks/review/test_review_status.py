import threading

import pytest

from paarvai.core.errors import InvalidInputError, PermissionDeniedError
from paarvai.core.shapes import Shape
from paarvai.tasks.review import assignment
from paarvai.tasks.review.status import approve_item, read_reviews, return_item, submit_item
from paarvai.workspace.operations import put_shape


@pytest.fixture
def collection(workspace):
    workspace.set_collection_open(workspace.collection(), True)
    return workspace.collection()


@pytest.fixture
def items(collection, make_png):
    store = collection.get_item_store("photos")
    return [store.add_source(f"{seed}.png", make_png(seed))[0] for seed in range(6)]


def draw_box(collection, item):
    collection.get_annotation_store("regions").apply(item.id, [put_shape(Shape.from_box(0, 0, 9, 9, "text"))])


def claim_first(collection, items, tab_id):
    return assignment.claim_next_item(collection, items, tab_id, lambda available: available[0])


def test_review_cycle_keeps_labeler_comment_and_shapes(collection, items, switch_user):
    item, store = items[0], collection.get_annotation_store("regions")

    def get_state():
        review = read_reviews(collection)[item.id]
        return review.state, review.labeler, review.comment, store.read(item.id).done

    switch_user("Nila")
    draw_box(collection, item)
    submit_item(collection, item)
    assert get_state() == ("submitted", "Nila", "", True)
    with pytest.raises(PermissionDeniedError):
        approve_item(collection, item)
    with pytest.raises(PermissionDeniedError):
        return_item(collection, item, "no")
    switch_user()
    with pytest.raises(InvalidInputError, match="comment"):
        return_item(collection, item, " ")
    return_item(collection, item, "The sign is missing")
    assert get_state() == ("returned", "Nila", "The sign is missing", False)
    switch_user("Nila")
    submit_item(collection, item)
    assert get_state() == ("submitted", "Nila", "The sign is missing", True)
    switch_user()
    approve_item(collection, item)
    switch_user("Kavin")
    submit_item(collection, item)
    assert get_state() == ("approved", "Nila", "", True)
    draw_box(collection, item)
    assert get_state()[0] == "submitted"
    assert len(store.read(item.id).shapes) == 2


def test_concurrent_claims_never_share_an_image(collection, items, switch_user):
    claims, barrier = [], threading.Barrier(10)

    def claim_as(name):
        switch_user(name)
        barrier.wait()
        claims.append(claim_first(collection, items, f"{collection.id}-{name}"))

    threads = [threading.Thread(target=claim_as, args=(f"guest {index}",)) for index in range(10)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(item.id for item in claims if item) == sorted(item.id for item in items)
    assert claims.count(None) == 4


def test_lease_shows_presence_and_expires(collection, items, switch_user, monkeypatch):
    for name in ("Nila", "Kavin"):
        switch_user(name)
        assignment.acquire_lease(collection, items[0], name)
    assert assignment.renew_lease(collection, "Kavin") == ["Nila"]
    assert assignment.renew_lease(collection, "Nila") == []  # another user's tab
    assert items[0] not in assignment.list_available_items(collection, items)
    monkeypatch.setattr(assignment, "LEASE_SECONDS", 0)
    assert assignment.renew_lease(collection, "Kavin") == []
    assert items[0] in assignment.list_available_items(collection, items)


def test_returned_images_go_to_their_labeler_and_begun_ones_come_last(collection, items, switch_user):
    switch_user("Nila")
    draw_box(collection, items[0])
    submit_item(collection, items[1])
    switch_user()
    return_item(collection, items[1], "Again")
    switch_user("Nila")
    assert assignment.list_available_items(collection, items) == [items[1]]
    switch_user("Kavin")
    assert assignment.list_available_items(collection, items) == items[2:]
    assert assignment.list_available_items(collection, items[:2]) == items[:2]
