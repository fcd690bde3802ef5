"""Writing one action to the logs of several items, so that it completes even after a crash."""

from pathlib import Path

from paarvai.core.files import remove_file
from paarvai.core.shapes import generate_id
from paarvai.workspace.database import lock_directory, read_record, validate_record, write_record
from paarvai.workspace.label_log import get_label_log, get_log_path
from paarvai.workspace.schemas import JournalRecord, LogEntry

JOURNAL_DIRECTORY = "journal"


def write_action(layer_directory: Path, entries_by_item: JournalRecord) -> None:
    """Append the entries to their items' logs, through the journal if there are several items."""
    if len(entries_by_item) > 1:
        path = layer_directory / JOURNAL_DIRECTORY / f"{generate_id()}.json"
        write_record(path, entries_by_item, JournalRecord)
        finish_journal(layer_directory)
    else:
        validate_record(list(entries_by_item.values()), list[list[LogEntry]], layer_directory)
        _append_entries(layer_directory, entries_by_item)


def finish_journal(layer_directory: Path) -> None:
    """Complete the journalled actions that are in progress or were interrupted."""
    for path in sorted((layer_directory / JOURNAL_DIRECTORY).glob("*.json")):
        with lock_directory(layer_directory):
            _append_entries(layer_directory, read_record(path, JournalRecord) or {})
            remove_file(path)


def _append_entries(layer_directory: Path, entries_by_item: JournalRecord) -> None:
    for item_id, entries in entries_by_item.items():
        get_label_log(get_log_path(layer_directory, item_id)).append(entries)
