"""Describing the trash for a confirmation, and emptying it."""

from paarvai.tasks.result import TaskResult, format_count, format_names
from paarvai.workspace.store import Workspace
from paarvai.workspace.trash import TrashContents, delete_trash_contents


def describe_trash(contents: TrashContents) -> list[str]:
    """Return one line, with a count and the first names, for each kind of thing in `contents`."""
    return [
        f"{format_count(len(names), noun)}: {format_names(names)}"
        for noun, names in _list_names_by_noun(contents).items()
    ]


def empty_trash(workspace: Workspace, contents: TrashContents) -> TaskResult:
    """Permanently delete `contents`, and name the files that must stay on the disk."""
    retained_names = delete_trash_contents(workspace, contents)
    counts = [format_count(len(names), noun) for noun, names in _list_names_by_noun(contents).items()]
    message = f"Deleted {', '.join(counts)}."
    if retained_names:
        message += f" Still on the disk, for another page or collection: {format_names(retained_names)}."
    return TaskResult(message)


def _list_names_by_noun(contents: TrashContents) -> dict[str, list[str]]:
    names_by_noun = {
        "picture": [item.title for _, _, item in contents.items],
        "recording": [recording.name for _, recording in contents.recordings],
        "collection": [collection.name for collection in contents.collections],
    }
    return {noun: names for noun, names in names_by_noun.items() if names}
