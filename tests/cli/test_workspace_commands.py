import json
import shutil
import zipfile

import pytest

from paarvai.workspace.store import Workspace
from tests.workspace.factories import put_box, read_files

OUTSIDE_JOURNAL = json.dumps({"_default": {"1": {"../../../../../outside": []}}})


@pytest.fixture
def backup_path(workspace, collection, make_png, publish_model, paarvai, tmp_path):
    book = workspace.collection("என் நூல்", create=True)
    for target in (collection, book):
        [item] = target.get_item_store("photos").add_source("a.png", make_png())
        target.get_annotation_store("regions").apply(item.id, [put_box(target.id)], author="one")
    collection.activate_version("text", "paper", publish_model(collection))
    workspace.trash_collection(book)
    workspace.users.register_user("one")
    path = tmp_path / "work.paarvai-backup"
    assert paarvai("backup", path).exit_code == 0
    return path


def read_contents(collection):
    """Return the collection's items with their sources and labels, and its active model's bundle."""
    photos, store = collection.get_item_store("photos"), collection.get_annotation_store("regions")
    items = [
        (item, photos.get_source_path(item).read_bytes(), store.read(item.id).entries)
        for item in photos.list_items()
    ]
    version = collection.get_active_version("text", "paper")
    return items, version and collection.workspace.models.get_bundle_path(version).read_bytes()


def edit_archive(path, edit):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    edit(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def add_member(name, content=b""):
    return lambda members: members.update({name: content})


def replace_in_member(name_part, old, new):
    def edit(members):
        name = next(name for name in members if name_part in name)
        assert old in members[name]
        members[name] = members[name].replace(old, new)

    return edit


def test_backup_restores_completely_and_holds_no_secret(workspace, backup_path, paarvai, tmp_path):
    result = paarvai("restore", backup_path, "--store", tmp_path / "other")
    assert result.stderr == "Restored 1 collection: default.\n"
    other = Workspace(tmp_path / "other")
    assert read_contents(other.collection()) == read_contents(workspace.collection())
    [trashed], [restored] = workspace.list_collections(trashed=True), other.list_collections(trashed=True)
    assert read_contents(restored) == read_contents(trashed)
    with zipfile.ZipFile(backup_path) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert not any(secret.encode() in content for secret in (workspace.token, workspace.users.token))


def test_restore_replaces_nothing(workspace, collection, backup_path, paarvai):
    backed_up, [item] = read_contents(collection), collection.get_item_store("photos").list_items()
    collection.get_annotation_store("regions").apply(item.id, [put_box("later")])
    current = read_contents(collection)
    assert paarvai("restore", backup_path).exit_code == 0
    assert read_contents(workspace.collection()) == current
    assert read_contents(workspace.collection("default (2)")) == backed_up
    assert sorted(version.title for version in workspace.models.list_versions()) == ["paper v1", "paper v2"]


def test_backup_replaces_only_its_own_earlier_backup(workspace, backup_path, paarvai, tmp_path):
    shutil.rmtree(workspace.cache.directory, ignore_errors=True)
    assert paarvai("backup", backup_path).exit_code == 0
    (notes_path := tmp_path / "notes.txt").write_text("notes")
    other = Workspace(tmp_path / "other")
    for path in (backup_path, notes_path):
        original = path.read_bytes()
        assert "--force" in paarvai("backup", path, "--store", other.root).stderr
        assert path.read_bytes() == original
    assert paarvai("backup", notes_path, "--force").exit_code == 0
    assert zipfile.is_zipfile(notes_path)


def test_backup_of_a_mistyped_store_is_refused(paarvai, tmp_path):
    assert "no workspace" in paarvai("backup", tmp_path / "backup", "--store", tmp_path / "typo").stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("edit", "expected_error"),
    [
        (add_member("../outside"), "never puts there"),
        (add_member("/outside"), "never puts there"),
        (add_member("sources/../../outside"), "never puts there"),
        (add_member("jobs/a/job.json", b"{}"), "never puts there"),
        (add_member("collections/a/labels/b/journal/c.json", OUTSIDE_JOURNAL), "damaged record"),
        (replace_in_member("items", b'"source": "', b'"source": "../../'), "damaged record"),
        (replace_in_member("version", b'"id": "', b'"id": "../'), "damaged record"),
        (replace_in_member(".jsonl", b"]\n", b""), "damaged record"),
        (replace_in_member("paarvai.json", b'"collections": {"', b'"collections": {"../'), "damaged record"),
        (replace_in_member("paarvai.json", b'"format": 2', b'"format": 3'), "Upgrade Paarvai"),
        (lambda members: members.pop("paarvai.json"), "not a Paarvai backup"),
    ],
)
def test_invalid_backup_changes_nothing(backup_path, paarvai, tmp_path, edit, expected_error):
    other = Workspace(tmp_path / "deep" / "other")
    edit_archive(backup_path, edit)
    before = read_files(tmp_path)
    result = paarvai("restore", backup_path, "--store", other.root)
    assert result.exit_code == 1
    assert expected_error in result.stderr
    assert read_files(tmp_path) == before


def test_truncated_backup_is_named_in_the_error(backup_path, paarvai):
    backup_path.write_bytes(backup_path.read_bytes()[:-300])
    expected = "work.paarvai-backup is not a Paarvai backup file, or is damaged"
    assert expected in paarvai("restore", backup_path).stderr
