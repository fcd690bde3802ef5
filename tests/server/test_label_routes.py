import json
import pkgutil
import urllib.error
import urllib.request

import pytest

from paarvai.core.shapes import Shape, generate_id
from paarvai.tasks.action_validation import SHAPE_VALIDATORS
from paarvai.workspace.operations import put_shape
from paarvai.workspace.store import Workspace
from tests.browser.driver import Server

BOX = Shape.from_box(0, 0, 5, 5, "text")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store")) as server:
        yield server


@pytest.fixture
def collection(server):
    return Workspace(server.store).collection(generate_id(), create=True)


@pytest.fixture
def item(collection, make_png):
    return collection.get_item_store("photos").add_source("a.png", make_png())[0]


@pytest.fixture
def request_labels(server, collection, item):
    """`request_labels(query, body)` returns the status and the parsed reply. With a body it is a POST."""
    url = f"{server.url}/paarvai/{collection.workspace.token}/labels/{collection.id}/photos/{item.id}/regions"

    def send(query="", body=None):
        try:
            response = urllib.request.urlopen(url + query, body and body.encode())
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, json.loads(response.read() or "null")

    return send


def encode_action(**operation):
    return json.dumps({generate_id(): [operation]})


def test_replies_hold_only_the_changes(request_labels, collection, item):
    shapes = [Shape.from_box(0, 0, 9, 9, "text") for _ in range(300)]
    collection.get_annotation_store("regions").apply(item.id, list(map(put_shape, shapes)))
    _, saved = request_labels(body=encode_action(verb="put", value=BOX.pack()))
    assert (saved["base_revision"], saved["revision"]) == (300, 301)
    assert [shape["id"] for shape in saved["shapes"]] == [BOX.id]
    assert request_labels("?revision=300") == (200, saved)
    assert request_labels("?revision=301") == (204, None)
    _, undone = request_labels(body=encode_action(verb="undo"))
    assert (undone["shapes"], undone["removed_ids"], undone["can_redo"]) == ([], [BOX.id], True)
    for query in ("", "?revision=-1", "?revision=999", "?revision=x"):
        assert [shape["id"] for shape in request_labels(query)[1]["shapes"]] == [shape.id for shape in shapes]


def test_invalid_operations_are_rejected_and_not_stored(request_labels):
    changes = ({"label": "cat"}, {"points": "0 0 nan 5"}, {"points": "0 0 5"}, {"text": 5})
    bodies = [encode_action(verb="put", value={**BOX.pack(), **change}) for change in changes]
    for body in (*bodies, encode_action(verb="paint"), encode_action(verb="mark", target=1), "{", "[]"):
        status, reply = request_labels(body=body)
        assert (status, list(reply)) == (400, ["error"]), body
    assert request_labels()[1]["revision"] == 0


def test_shape_validators_can_be_imported():
    assert all(callable(pkgutil.resolve_name(name)) for name in SHAPE_VALIDATORS.values())
