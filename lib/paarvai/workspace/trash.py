"""Listing the trash, and emptying it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from paarvai.core.errors import WorkspaceError
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item
from paarvai.workspace.maintenance import lock_for_maintenance
from paarvai.workspace.purge import commit_purge
from paarvai.workspace.recording_store import Recording
from paarvai.workspace.schemas import PurgedPages, PurgeRecord
from paarvai.workspace.store import Workspace

MAINTENANCE_TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class TrashContents:
    """What the user is asked to confirm, and so all that `delete_trash_contents` deletes."""

    items: list[tuple[Collection, str, Item]]  # with the name of the item store
    recordings: list[tuple[Collection, Recording]]
    collections: list[Collection]

    def __bool__(self) -> bool:
        return bool(self.items or self.recordings or self.collections)


def list_trash(workspace: Workspace, collections: Sequence[Collection]) -> TrashContents:
    """Return the trashed items and recordings of `collections`, and the trashed collections, if owned."""
    owned = [collection for collection in collections if collection.is_owned]
    return TrashContents(
        [
            (collection, item_store.name, item)
            for collection in owned
            for item_store in collection.list_item_stores()
            for item in item_store.list_trashed_items()
        ],
        [
            (collection, recording)
            for collection in owned
            for recording in collection.recordings.list_recordings()
            if recording.trashed
        ],
        [collection for collection in workspace.list_collections(trashed=True) if collection.is_owned],
    )


def delete_trash_contents(workspace: Workspace, contents: TrashContents) -> list[str]:
    """Permanently delete those of `contents` that are still in the trash.

    Returns:
        The names of the files that stay on the disk because another page or collection uses them.

    Raises:
        WorkspaceError: If a backup or restore is running, or a job is running in one of the collections.
    """
    affected = contents.collections + [collection for collection, _, _ in contents.items]
    affected += [collection for collection, _ in contents.recordings]
    for collection_id in {collection.id for collection in affected}:
        workspace.get_collection_by_id(collection_id).require_ownership()
    for collection in contents.collections:
        for job in workspace.jobs.list_jobs(collection.id):
            if job.is_active:
                raise WorkspaceError(
                    f"“{job.title}” is still running in “{collection.name}”. Empty the trash when it ends."
                )
    pages_by_source = defaultdict(list)
    for collection, store_name, item in contents.items:
        pages_by_source[collection.id, store_name, item.source].append(item.page)
    names_by_source = _collect_source_names(contents)
    purge = PurgeRecord(
        [PurgedPages(*key, pages) for key, pages in pages_by_source.items()],
        [(collection.id, recording.source) for collection, recording in contents.recordings],
        [collection.id for collection in contents.collections],
        list(names_by_source),
    )
    try:
        with lock_for_maintenance(workspace.root, MAINTENANCE_TIMEOUT_SECONDS):
            commit_purge(workspace.root, purge)
    except TimeoutError as error:
        raise WorkspaceError("A backup or restore is running. Empty the trash when it ends.") from error
    return [name for source, name in names_by_source.items() if workspace.sources.get_path(source).exists()]


def _collect_source_names(contents: TrashContents) -> dict[str, str]:
    """Return the file name, by source, of everything in `contents`."""
    files: list[Item | Recording] = [item for _, _, item in contents.items]
    files += [recording for _, recording in contents.recordings]
    for collection in contents.collections:
        files += collection.recordings.list_recordings()
        for item_store in collection.list_item_stores():
            files += [*item_store.list_items(), *item_store.list_trashed_items()]
    return {file.source: file.name for file in files}
