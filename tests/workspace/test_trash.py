import threading
import zipfile

import pytest

from paarvai.core.bundle import Bundle
from paarvai.core.errors import NotFoundError, PermissionDeniedError, WorkspaceError
from paarvai.core.shapes import Shape
from paarvai.synth.decks import generate_deck
from paarvai.tasks import downloads
from paarvai.workspace import item_store, purge, users
from paarvai.workspace.backup import write_backup
from paarvai.workspace.model_store import PREDICTIONS_BUNDLE_NAME
from paarvai.workspace.operations import put_shape
from paarvai.workspace.prediction_bundle import pack_predictions, unpack_predictions
from paarvai.workspace.store import Workspace
from paarvai.workspace.trash import delete_trash_contents, list_trash
from tests.workspace.factories import crash_at_each_write, read_files

SECRET = "private-transcription"


def add_labelled_photo(collection, content, text=SECRET):
    """Add a photo with a label, a split entry and two cache entries, all of which hold `text` or its id."""
    [item] = collection.get_item_store("photos").add_source(f"{text}.png", content)
    store = collection.get_annotation_store("regions")
    store.apply(item.id, [put_shape(Shape.from_box(0, 0, 9, 9, "text", text))])
    store.read_summaries()
    with collection.edit_document("text-split") as sides:
        sides[item.id] = "train"
    collection.workspace.cache.put(("preview", item.id), text.encode())
    collection.workspace.cache.put(("scores", collection.id, text), text.encode())
    return item


def empty_trash(workspace):
    return delete_trash_contents(workspace, list_trash(workspace, workspace.list_collections()))


def find_traces(workspace, item):
    """Return the files whose path or content mentions `item` or its label."""
    needles = item.source[:24].encode(), SECRET.encode()
    files = read_files(workspace.root)
    return [name for name, content in files.items() if any(n in name.encode() + content for n in needles)]


@pytest.fixture
def photos(collection):
    return collection.get_item_store("photos")


@pytest.fixture
def trashed_item(collection, photos, make_png):
    photos.trash_items([item := add_labelled_photo(collection, make_png(0))])
    return item


def test_emptying_removes_every_trace_and_keeps_the_rest(
    workspace, collection, photos, trashed_item, make_png, tmp_path
):
    kept_item = add_labelled_photo(collection, make_png(1), "kept")
    downloads.pack_backup(collection)
    assert empty_trash(workspace) == []
    assert find_traces(workspace, trashed_item) == []
    assert not downloads.find_download(collection, "backup")
    assert (photos.list_items(), photos.list_trashed_items()) == ([kept_item], [])
    assert collection.get_annotation_store("regions").read(kept_item.id).shapes[0].text == "kept"
    assert collection.read_document("text-split") == {kept_item.id: "train"}
    assert workspace.cache.get(("preview", kept_item.id)) == b"kept"
    write_backup(workspace, tmp_path / "backup")
    with zipfile.ZipFile(tmp_path / "backup") as archive:
        assert not [name for name in archive.namelist() if trashed_item.source[:24] in name]


def test_file_added_again_after_emptying_has_no_labels(workspace, collection, photos, trashed_item, make_png):
    empty_trash(workspace)
    photos.add_source("again.png", make_png(0))
    assert collection.get_annotation_store("regions").read(trashed_item.id).revision == 0


def test_source_that_another_collection_uses_is_kept_and_named(workspace, trashed_item, make_png):
    other = workspace.collection("other", create=True)
    add_labelled_photo(other, make_png(0), "other")
    assert empty_trash(workspace) == [trashed_item.name]
    assert other.get_item_store("photos").load_image(trashed_item).shape == (240, 320, 3)
    assert other.get_annotation_store("regions").read(trashed_item.id).shapes


def test_pdf_is_deleted_with_its_last_page(workspace, collection):
    pages = collection.get_item_store("pages")
    first, *others = pages.add_source("book.pdf", generate_deck(0, pages=8))
    pages.trash_items([first])
    assert empty_trash(workspace) == ["book.pdf"]
    assert (pages.list_items(), pages.list_trashed_items()) == (others, [])
    with pytest.raises(NotFoundError):
        pages.get_item(first.id)
    pages.trash_items(others)
    assert (empty_trash(workspace), workspace.sources.list_sources()) == ([], [])


def test_recording_and_its_abandoned_upload_are_deleted(workspace, collection):
    upload_path = workspace.root / "uploads" / "abc" / "talk.mp4"
    upload_path.parent.mkdir(parents=True)
    upload_path.write_bytes(SECRET.encode())
    job = workspace.jobs.create(
        collection.id, "slides", "Adding", "slides.add-recordings", {"uploads": "abc"}
    )
    workspace.jobs.update(job.id, state="cancelled")
    collection.recordings.set_trashed(recording := collection.recordings.add(upload_path, "video/mp4"), True)
    empty_trash(workspace)
    assert (collection.recordings.list_recordings(), find_traces(workspace, recording)) == ([], [])


def test_collection_is_deleted_with_the_models_that_no_other_uses(
    workspace, collection, make_png, publish_model
):
    private = workspace.collection(SECRET, create=True)
    item = add_labelled_photo(private, make_png())
    private.activate_version("text", "paper", publish_model(private))
    collection.activate_version("text", "paper", borrowed := publish_model(private))
    job = workspace.jobs.create(private.id, "text", SECRET, "text.train", {})
    workspace.trash_collection(private)
    with pytest.raises(WorkspaceError, match="still running"):
        empty_trash(workspace)
    workspace.jobs.update(job.id, state="done")
    empty_trash(workspace)
    with pytest.raises(NotFoundError):  # as in an import that is still running
        private.get_item_store("photos").add_source("late.png", make_png())
    assert find_traces(workspace, item) == []
    assert [(v.id, v.collection) for v in workspace.models.list_versions()] == [(borrowed.id, collection.id)]


def test_predictions_on_a_deleted_item_leave_the_model_version(
    workspace, collection, trashed_item, make_png, publish_model
):
    kept_id = add_labelled_photo(collection, make_png(1), "kept").id
    kept = {f"{kept_id}/line-1": "kept", kept_id: b"kept map"}
    deleted = {f"{trashed_item.id}/line-1": SECRET, trashed_item.id: b"map"}
    path = workspace.models.get_bundle_path(publish_model(collection), PREDICTIONS_BUNDLE_NAME)
    pack_predictions(deleted | kept).write(path)
    empty_trash(workspace)
    assert unpack_predictions(Bundle.read(path)) == kept


def test_only_what_was_confirmed_and_is_still_trashed_is_deleted(
    workspace, collection, photos, trashed_item, make_png
):
    confirmed = list_trash(workspace, [collection])
    photos.add_source("again.png", make_png(0))
    photos.trash_items([later_item := add_labelled_photo(collection, make_png(1))])
    delete_trash_contents(workspace, confirmed)
    assert [item.id for item in photos.list_items()] == [trashed_item.id]
    assert [item.id for item in photos.list_trashed_items()] == [later_item.id]
    assert collection.get_annotation_store("regions").read(trashed_item.id).shapes


def test_source_that_is_being_imported_is_kept(workspace, trashed_item, make_png, monkeypatch):
    """The import is paused after it has found the source, and before it records its reference."""
    other_photos = workspace.collection("other", create=True).get_item_store("photos")
    is_paused, has_checked = threading.Event(), threading.Event()
    write_record, is_referenced = item_store.write_record, purge._is_referenced

    def write_after_pause(path, record):
        is_paused.set()
        has_checked.wait(timeout=0.5)  # times out, since the purge must wait for this import
        write_record(path, record)

    def check_references(root, source):
        result = is_referenced(root, source)
        has_checked.set()
        return result

    def import_photo():
        users.set_current_user(users.HOST)
        other_photos.add_source("a.png", make_png(0))

    monkeypatch.setattr(item_store, "write_record", write_after_pause)
    monkeypatch.setattr(purge, "_is_referenced", check_references)
    (importer := threading.Thread(target=import_photo)).start()
    assert is_paused.wait(timeout=30)
    empty_trash(workspace)
    importer.join()
    assert other_photos.get_source_path(other_photos.list_items()[0]).read_bytes() == make_png(0)


def test_guest_cannot_empty_the_trash_of_an_open_collection(workspace, collection, trashed_item, switch_user):
    workspace.set_collection_open(collection, True)
    hosts_contents = list_trash(workspace, [collection])
    switch_user("one")
    assert not list_trash(workspace, workspace.list_collections())
    with pytest.raises(PermissionDeniedError):
        delete_trash_contents(workspace, hosts_contents)


def test_killed_purge_deletes_everything_or_nothing(
    workspace, trashed_item, make_png, publish_model, tmp_path
):
    private = workspace.collection("private", create=True)
    private_item = add_labelled_photo(private, make_png(1))
    publish_model(private)
    workspace.trash_collection(private)
    original_traces, outcomes = sorted(find_traces(workspace, trashed_item)), []
    for root in crash_at_each_write(workspace.root, tmp_path, lambda root: empty_trash(Workspace(root))):
        reopened = Workspace(root)
        if is_purged := not list_trash(reopened, reopened.list_collections()):
            assert find_traces(reopened, trashed_item) + find_traces(reopened, private_item) == []
            assert reopened.models.list_versions() == []
        else:
            assert set(original_traces) <= set(find_traces(reopened, trashed_item))
        outcomes.append(is_purged)
    assert set(outcomes) == {False, True}
