import json

import pytest

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InvalidInputError, WorkspaceError
from paarvai.workspace import quarantine
from paarvai.workspace.label_log import get_label_log
from paarvai.workspace.store import Workspace
from tests.workspace.factories import list_shape_ids, put_box, read_files

CORRUPTIONS = {
    "emptied": lambda content: b"",
    "zeroed": lambda content: bytes(len(content)),
    "truncated": lambda content: content[: len(content) // 2],
    "not text": lambda content: b"\xff\xfe\xfa" * 9,
    "other JSON": lambda content: b"[1]\n",
    "not a document": lambda content: json.dumps({"_default": {"1": 7}}).encode(),
}
LOG_GLOB = "collections/*/labels/regions/*.jsonl"


@pytest.fixture(autouse=True)
def populate_collection(collection, make_png, publish_model):
    for seed in range(2):
        [item] = collection.get_item_store("photos").add_source(f"{seed}.png", make_png(seed))
        for index in range(5):
            collection.get_annotation_store("regions").apply(item.id, [put_box(f"box-{index}")])
    collection.activate_version("text", "paper", publish_model(collection))
    collection.workspace.jobs.create(collection.id, "text", "A job", "", {})


def summarize_workspace():
    workspace = Workspace()
    collection = workspace.collection()
    store = collection.get_annotation_store("regions")
    store.read_summaries()
    items = collection.get_item_store("photos").list_items()
    return {
        **{item.name: len(store.read(item.id).shapes) for item in items},
        "model": bool(collection.get_active_version("text", "paper")),
        "jobs": len(workspace.jobs.list_jobs()),
        "token": workspace.token,
    }


@pytest.mark.parametrize("corruption", CORRUPTIONS)
@pytest.mark.parametrize(
    ("glob", "expected_loss_count"),
    [
        ("workspace.json", 0),
        ("collections/*/items/photos/*.json", 1),
        (LOG_GLOB, 1),
        ("collections/*/active.json", 1),
        ("models/*/version.json", 1),
        ("jobs/*/job.json", 1),
    ],
)
def test_corrupt_record_is_quarantined_and_the_rest_opens(
    workspace, glob, expected_loss_count, corruption, caplog
):
    before, path = summarize_workspace(), next(workspace.root.glob(glob))
    path.write_bytes(corrupt_content := CORRUPTIONS[corruption](path.read_bytes()))
    assert len(before.items() - summarize_workspace().items()) == expected_loss_count
    assert quarantine.list_unacknowledged(workspace.root) == [
        relative_path := path.relative_to(workspace.root)
    ]
    assert next(workspace.root.glob(f"damaged/*/{relative_path}")).read_bytes() == corrupt_content
    assert str(path) in caplog.text
    quarantine.acknowledge_all(workspace.root)
    assert not quarantine.list_unacknowledged(workspace.root)


@pytest.mark.parametrize(
    ("glob", "key"),
    [
        ("workspace.json", "created"),
        ("collections/*/items/photos/*.json", "sizes"),
        (LOG_GLOB, "beneath"),
        (LOG_GLOB, "author"),
        ("models/*/version.json", "learnt_from"),
        ("jobs/*/job.json", "problems"),
    ],
)
def test_record_with_another_schema_is_refused_and_left_unchanged(workspace, glob, key):
    before, path = summarize_workspace(), next(workspace.root.glob(glob))
    original = path.read_bytes()
    path.write_bytes(original.replace(f'"{key}"'.encode(), b'"renamed"'))
    files = read_files(workspace.root)
    with pytest.raises(WorkspaceError, match=rf"{path.name} does not match the schema"):
        summarize_workspace()
    assert read_files(workspace.root) == files
    path.write_bytes(original)
    assert summarize_workspace() == before


def test_valid_lines_of_a_corrupt_log_are_kept(workspace, collection):
    path, store = next(workspace.root.glob(LOG_GLOB)), collection.get_annotation_store("regions")
    path.write_bytes(path.read_bytes().replace(b'"target": "box-1"', b"\0\0\0")[:-20])
    store.apply(path.stem, [put_box("new")])
    get_label_log.cache_clear()
    assert list_shape_ids(store, path.stem) == ["box-0", "box-2", "box-3", "new"]


def test_collections_are_recovered_without_the_manifest_and_its_spare(workspace):
    for path in workspace.root.glob("workspace*.json"):
        path.write_text("{")
    assert len(Workspace().collection("Recovered").get_item_store("photos").list_items()) == 2


def test_corrupt_cache_entry_is_recomputed(workspace):
    for get_or_compute in (workspace.cache.get_or_compute_json, workspace.cache.get_or_compute_arrays):
        workspace.cache.put(("a",), bytes(40))
        assert get_or_compute(("a",), lambda: {"x": 1}) == {"x": 1}


def test_corrupt_source_is_repaired_by_adding_it_again(collection, make_png):
    photos = collection.get_item_store("photos")
    item = photos.list_items()[0]
    photos.get_source_path(item).write_bytes(b"\0")
    assert photos.add_source("again.png", make_png(0)) == [item]
    assert photos.get_source_path(item).read_bytes() == make_png(0)


def test_corrupt_bundle_is_named_in_the_error(workspace, collection):
    path = workspace.models.get_bundle_path(collection.get_active_version("text", "paper"))
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(InvalidInputError, match=r"model\.npz is damaged"):
        Bundle.read(path)
