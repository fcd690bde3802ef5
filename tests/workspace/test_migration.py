"""Format 1 to format 2, on both fixtures."""

import ast
import inspect
import json
import shutil
from pathlib import Path

import msgspec
import pytest

from paarvai.core.errors import WorkspaceError
from paarvai.tasks.jobs.registry import load_task
from paarvai.workspace import migration, quarantine, schemas
from paarvai.workspace.job_store import JobStore
from paarvai.workspace.store import Workspace
from tests.workspace.factories import crash_at_each_write, read_files

FIXTURES = [Path(__file__).with_name("format-1"), Path(__file__).with_name("format-1-full") / "workspace"]
LOG_GLOB = "collections/*/labels/*/*.json"
# The worker passes a job's stored `uploads` as `paths`.
STORED_ARGUMENT_NAMES = {
    "backup.restore": "paths",
    "glyphs.learning-curve": "split",
    "glyphs.save-parameters": "settings",
    "glyphs.train": "split",
    "labels.pack": "kind format",
    "lines.add-book": "paths method",
    "lines.read": "method",
    "model.import": "paths",
    "samples.load": "engines",
    "slides.add-decks": "paths",
    "slides.add-photos": "paths method",
    "slides.add-recordings": "paths",
    "slides.identify": "method",
    "slides.import-truth": "paths",
    "slides.score": "source count conditions seed",
    "slides.track-recording": "source",
    "tamil.import": "paths",
    "text.import": "paths text_classes",
    "text.rank": "method most",
    "text.save-parameters": "method version_id settings",
    "text.train": "methods",
}


def copy_records(fixture, directory):
    """Copy a fixture without its sources and bundles, which the migration does not read."""
    return shutil.copytree(fixture, directory / "store", ignore=shutil.ignore_patterns("sources", "*.npz"))


def read_documents(path):
    return list(json.loads(path.read_text())["_default"].values())


@pytest.fixture
def root(tmp_path):
    return copy_records(FIXTURES[1], tmp_path)


@pytest.mark.parametrize("fixture", FIXTURES, ids=["first", "full"])
def test_every_log_entry_is_kept(fixture, tmp_path):
    root = Workspace(copy_records(fixture, tmp_path)).root
    for old_path in fixture.glob(LOG_GLOB):
        lines = (root / old_path.relative_to(fixture).with_suffix(".jsonl")).read_text().splitlines()
        entries = [entry for line in lines for entry in json.loads(line)]
        for old_entry, entry in zip(read_documents(old_path), entries, strict=True):
            if old_entry["author"] == "local, by find and replace":
                old_entry |= {"author": "local", "action": f"replace-{old_entry['action']}"}
            assert old_entry | {"bulk": None} == entry | {"bulk": None}
    assert not list(root.glob(LOG_GLOB))


@pytest.mark.parametrize("fixture", FIXTURES, ids=["first", "full"])
def test_killed_migration_is_finished_by_the_next_process(fixture, tmp_path):
    def read_records(root):
        return {name: content for name, content in read_files(root).items() if not name.endswith(".draft")}

    original_root = copy_records(fixture, tmp_path)
    expected = read_records(Workspace(shutil.copytree(original_root, tmp_path / "expected")).root)
    crash_count = 0
    for root in crash_at_each_write(original_root, tmp_path, Workspace, stride=3):
        if read_documents(root / "workspace.json")[0]["format"] == 1:  # the last release still opens it
            assert not list(root.rglob("*.jsonl"))
        assert read_records(Workspace(root).root) == expected
        crash_count += 1
    assert crash_count > 8


def test_bulk_actions_are_still_undone_whole(root):
    workspace = Workspace(root)
    lines = workspace.collection("book").get_annotation_store("lines")
    [replacement] = lines.list_bulk_actions()
    [item_id] = replacement.item_ids
    assert "பொன்னி" in lines.read(item_id).shapes[1].text
    assert lines.undo_action(replacement.id) == []
    assert "காவிரி" in lines.read(item_id).shapes[1].text
    assert len(workspace.collection("crash").get_annotation_store("regions").undo()) == 2


def test_jobs_get_registered_task_ids(root):
    jobs = Workspace(root).jobs.list_jobs()
    assert [(job.task, job.username, job.state) for job in jobs] == [
        ("text.import", "first", "interrupted"),
        ("text.import", "local", "done"),
    ]


@pytest.mark.parametrize("task_id", migration.TASK_IDS.values())
def test_task_accepts_the_arguments_that_format_1_stored(task_id):
    arguments = dict.fromkeys(STORED_ARGUMENT_NAMES.get(task_id, "").split())
    inspect.signature(load_task(task_id)).bind("collection", progress=None, **arguments)


def test_migration_waits_for_a_running_job_of_the_last_release(root):
    job_store = JobStore(root)
    with (
        job_store.get_lock(job_store.list_jobs()[0].id),
        pytest.raises(WorkspaceError, match="still running"),
    ):
        Workspace(root)
    assert read_documents(root / "workspace.json")[0]["format"] == 1


def test_log_with_another_schema_stops_the_migration_before_any_change(root):
    path = max(root.glob(LOG_GLOB))
    path.write_text(path.read_text().replace('"beneath"', '"below"'))
    before = read_files(root)
    with pytest.raises(WorkspaceError, match="does not match the schema"):
        Workspace(root)
    assert read_files(root) == before


def test_complete_entries_of_a_corrupt_log_are_migrated(root):
    path = max(root.glob("collections/*/labels/glyphs/*.json"))
    entry_count = len(read_documents(path))
    path.write_bytes(path.read_bytes()[:-20])
    glyphs = Workspace(root).collection("book").get_annotation_store("glyphs")
    assert glyphs.get_revision(path.stem) == entry_count - 1
    assert quarantine.list_unacknowledged(root) == [path.relative_to(root)]


def test_logs_are_migrated_when_the_manifest_is_lost(root):
    for path in root.glob("workspace*.json"):
        path.unlink()
    Workspace(root)
    assert not list(root.glob(LOG_GLOB))


@pytest.mark.parametrize(
    ("glob", "schema"),
    [
        ("workspace.json", schemas.ManifestRecord),
        ("class.json", schemas.ClassRecord),
        ("collections/*/items/*/*.json", schemas.SourceRecord),
        ("collections/*/recordings.json", schemas.RecordingRecords),
        (LOG_GLOB, schemas.LogEntry),
        ("models/*/version.json", schemas.ModelVersion),
        ("jobs/*/job.json", schemas.Job),
    ],
)
def test_schemas_write_the_keys_and_values_of_format_1(glob, schema):
    def contains(written, stored):
        if isinstance(stored, dict):
            return all(contains(written[key], value) for key, value in stored.items())
        return json.dumps(written) == json.dumps(stored)

    documents = [document for path in FIXTURES[1].glob(glob) for document in read_documents(path)]
    assert documents
    for document in documents:
        record = msgspec.convert(document, schema, str_keys=True)
        assert contains(msgspec.to_builtins(record, str_keys=True), document)


def test_every_schema_field_names_its_key():
    """Otherwise renaming the attribute would change the stored key."""
    classes = ast.parse(Path(schemas.__file__).read_text()).body
    fields = [node for cls in classes if isinstance(cls, ast.ClassDef) for node in cls.body]
    for node in (node for node in fields if isinstance(node, ast.AnnAssign)):
        assert node.value and "field(name=" in ast.unparse(node.value), ast.unparse(node)
