import pytest

from paarvai.core.errors import InvalidInputError
from paarvai.tasks.backups import restore_uploaded_backup
from paarvai.workspace.backup import restore_backup, write_backup
from paarvai.workspace.staging import create_staging_directory
from paarvai.workspace.store import Workspace
from tests.workspace.factories import crash_at_each_write, list_shape_ids, put_box, read_files


@pytest.fixture
def backup_path(workspace, make_png, publish_model, tmp_path):
    book = workspace.collection("book", create=True)
    [item] = book.get_item_store("photos").add_source("a.png", make_png())
    book.get_annotation_store("regions").apply(item.id, [put_box("x")])
    book.activate_version("text", "paper", publish_model(book))
    write_backup(workspace, path := tmp_path / "upload" / "zip" / "work.paarvai-backup")
    return path


def test_killed_restore_adds_everything_or_leaves_nothing(backup_path, tmp_path):
    target = Workspace(tmp_path / "target")
    original_files, outcomes = read_files(target.root), []
    for root in crash_at_each_write(
        target.root, tmp_path, lambda root: restore_backup(Workspace(root), backup_path)
    ):
        reopened = Workspace(root)
        if is_restored := len(reopened.list_collections()) > 1:
            assert [collection.name for collection in reopened.list_collections()] == ["default", "book"]
            book = reopened.collection("book")
            [item] = book.get_item_store("photos").list_items()
            assert reopened.sources.list_sources() == [item.source]
            assert list_shape_ids(book.get_annotation_store("regions"), item.id) == ["x"]
            assert reopened.models.list_versions() == [book.get_active_version("text", "paper")]
        else:
            assert read_files(root) == original_files
        assert [*root.glob("staging/*/"), *root.glob("restore")] == []
        outcomes.append(is_restored)
    assert set(outcomes) == {False, True}


def test_opening_the_workspace_keeps_a_staging_directory_that_is_in_use(workspace):
    with create_staging_directory(workspace.root) as directory:
        Workspace()
        assert directory.exists()
    assert not list(directory.parent.iterdir())


def test_guests_collection_becomes_the_hosts_but_not_their_default(workspace, switch_user, tmp_path):
    switch_user("one")
    workspace.get_own_collection()
    switch_user()
    write_backup(workspace, tmp_path / "backup")
    restore_backup(target := Workspace(tmp_path / "target"), tmp_path / "backup")
    assert target.collection("one").owner.is_host
    assert target.get_own_collection().name == "default"


def test_uploaded_zip_is_restored_if_it_holds_one_backup(collection, backup_path):
    upload_paths = [backup_path.parents[1]]
    assert "book (2)" in restore_uploaded_backup(collection, upload_paths).message
    backup_path.rename(backup_path.with_suffix(".png"))
    with pytest.raises(InvalidInputError, match="holds 0 files that end in"):
        restore_uploaded_backup(collection, upload_paths)
