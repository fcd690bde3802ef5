"""Migrating workspaces and extracted backups from format 1 to format 2.

The manifest first gets the new format version, so that older releases refuse the workspace, and a flag that
is cleared last. Every step is idempotent, so after a crash the next process repeats them all.
"""

import json
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from paarvai.core.errors import WorkspaceError
from paarvai.core.files import convert_os_errors, read_file_bytes, remove_file
from paarvai.workspace.cache import CACHE_DIRECTORY
from paarvai.workspace.database import (
    CorruptRecordError,
    convert_record,
    lock_directory,
    parse_documents,
    read_record,
)
from paarvai.workspace.job_store import JobStore
from paarvai.workspace.journal import JOURNAL_DIRECTORY
from paarvai.workspace.label_log import LabelLog, get_log_path
from paarvai.workspace.manifest import Manifest
from paarvai.workspace.quarantine import quarantine_file
from paarvai.workspace.replay import HISTORY_VERBS
from paarvai.workspace.schemas import FORMAT_VERSION, JournalRecord, LogEntry

# Format 1 stored a job's task as "module:function".
TASK_IDS = {
    "backups:restore_uploaded": "backup.restore",
    "glyphs.evaluation:rerun_table_one": "glyphs.read-kurals",
    "glyphs.importing:import_tamil": "tamil.import",
    "glyphs.survey:survey": "glyphs.detect",
    "glyphs.training:draw_curve": "glyphs.learning-curve",
    "glyphs.training:save_settings": "glyphs.save-parameters",
    "glyphs.training:train_glyphs": "glyphs.train",
    "model_files:import_uploaded": "model.import",
    "parcels:pack_backup": "backup.pack",
    "parcels:pack_labels": "labels.pack",
    "reading.readings:add_book": "lines.add-book",
    "reading.readings:read_book": "lines.read",
    "reading.scoring:score_book": "lines.score",
    "reading.training:learn_book": "lines.train",
    "samples:load_samples": "samples.load",
    "slides.captures:add_photos": "slides.add-photos",
    "slides.captures:identify_photos": "slides.identify",
    "slides.decks:add_decks": "slides.add-decks",
    "slides.decks:index_decks": "slides.index",
    "slides.questions:import_truth": "slides.import-truth",
    "slides.timelines:add_recordings": "slides.add-recordings",
    "slides.timelines:follow_recording": "slides.track-recording",
    "slides.trials:run_trial": "slides.score",
    "text.importing:import_photos": "text.import",
    "text.measuring:compare_measures": "text.ablate",
    "text.ordering:check_images": "text.rank",
    "text.scoring:score_models": "text.score",
    "text.training:save_settings": "text.save-parameters",
    "text.training:train": "text.train",
}
# Format 1 marked a find-and-replace by its author, and format 2 marks it by its action id.
REPLACEMENT_AUTHOR_SUFFIX = ", by find and replace"
REPLACEMENT_ACTION_PREFIX = "replace-"


def migrate_workspace(root: Path) -> None:
    """Bring the workspace at `root` to FORMAT_VERSION, unless it is there already.

    Raises:
        WorkspaceError: If a job of the previous release is running, or a record does not match its schema.
    """
    manifest, job_store = Manifest(root), JobStore(root)
    if not _needs_migration(manifest):
        return
    with lock_directory(root), convert_os_errors(f"migrate {root} to format {FORMAT_VERSION}"):
        if not _needs_migration(manifest):  # another process was first
            return
        jobs = job_store.list_jobs()
        if running_job := next(
            (job for job in jobs if job.state == "running" and job.task in TASK_IDS), None
        ):
            raise WorkspaceError(
                f"The job “{running_job.title}” of the previous release is still running in {root}. "
                "Start Paarvai again when it has finished."
            )
        layers = {layer: _find_bulk_action_ids(layer) for layer in root.glob("collections/*/labels/*/")}
        with manifest.edit() as record:
            record.format_version, record.is_migrating = FORMAT_VERSION, True
        for layer, bulk_action_ids in layers.items():
            _migrate_layer(layer, bulk_action_ids)
        for job in jobs:
            if job.task in TASK_IDS:
                job_store.update(job.id, task=TASK_IDS[job.task])
        for obsolete_directory in (root / CACHE_DIRECTORY, root / "models" / ".drafts"):
            shutil.rmtree(obsolete_directory, ignore_errors=True)
        with manifest.edit() as record:
            record.is_migrating = False


def migrate_backup(directory: Path) -> None:
    """Bring the extracted backup in `directory` to FORMAT_VERSION."""
    for layer in directory.glob("collections/*/labels/*/"):
        _migrate_layer(layer, _find_bulk_action_ids(layer))


def _needs_migration(manifest: Manifest) -> bool:
    record = manifest.read()
    return record.format_version < FORMAT_VERSION or record.is_migrating


def _find_bulk_action_ids(layer: Path) -> set[str]:
    """Return the ids of the actions that are in several logs. This also checks every entry's schema."""
    pairs = {(entry.action, item_id) for item_id, entries in _read_old_entries(layer) for entry in entries}
    item_counts = Counter(action_id for action_id, _ in pairs)
    return {action_id for action_id, item_count in item_counts.items() if item_count > 1}


def _migrate_layer(layer: Path, bulk_action_ids: set[str]) -> None:
    """Rewrite each TinyDB log as JSON Lines. The old files are deleted only when all new ones are synced."""
    for item_id, entries in _read_old_entries(layer):
        migrated_entries = [_migrate_entry(entry, entry.action in bulk_action_ids) for entry in entries]
        LabelLog(get_log_path(layer, item_id)).append(migrated_entries)
    for path in sorted(layer.glob("*.json")):
        try:
            parse_documents(read_file_bytes(path))
        except CorruptRecordError:
            quarantine_file(path)
        remove_file(path)
    for path in layer.glob(f"{JOURNAL_DIRECTORY}/*.json"):
        remove_file(path)


def _migrate_entry(entry: LogEntry, is_bulk: bool) -> LogEntry:
    if not entry.author.endswith(REPLACEMENT_AUTHOR_SUFFIX):
        return msgspec.structs.replace(entry, is_bulk=is_bulk or entry.is_bulk)
    return msgspec.structs.replace(
        entry,
        author=entry.author.removesuffix(REPLACEMENT_AUTHOR_SUFFIX),
        action=REPLACEMENT_ACTION_PREFIX + entry.action,
        target=REPLACEMENT_ACTION_PREFIX + entry.target if entry.verb in HISTORY_VERBS else entry.target,
        is_bulk=True,
    )


def _read_old_entries(layer: Path) -> Iterator[tuple[str, list[LogEntry]]]:
    """Yield item ids with the entries of their format-1 logs, and then with those of unfinished actions."""
    for path in sorted(layer.glob("*.json")):
        content = read_file_bytes(path)
        try:
            entries = convert_record(parse_documents(content), list[LogEntry], path)
        except CorruptRecordError:
            entries = list(_salvage_entries(content.decode("ascii", errors="replace")))
        yield path.stem, entries
    for path in sorted(layer.glob(f"{JOURNAL_DIRECTORY}/*.json")):
        yield from (read_record(path, JournalRecord) or {}).items()


def _salvage_entries(text: str) -> Iterator[LogEntry]:
    """Yield the entries that are still complete in the `text` of a corrupt TinyDB file."""
    for match in re.finditer(r'"\d+": (?=\{)', text):
        with suppress(ValueError, RecursionError):
            yield msgspec.convert(json.JSONDecoder().raw_decode(text, match.end())[0], LogEntry)
