"""Undo and redo for both editors: one chronological history for each user and annotation layer."""

from dataclasses import dataclass

from paarvai.core.errors import NotFoundError
from paarvai.tasks.ocr.glyph_labels import list_glyph_items
from paarvai.tasks.result import format_count
from paarvai.workspace.collection import Collection


@dataclass(frozen=True)
class HistoryStep:
    """The items that an undo or redo changed, in page order, and a sentence that names them."""

    item_ids: list[str]
    message: str


def step_history(collection: Collection, layer: str, verb: str) -> HistoryStep:
    """Apply `verb`, "undo" or "redo", to the current user's latest action in `layer`, on all of its items."""
    if verb not in ("undo", "redo"):
        raise NotFoundError(f"verb must be 'undo' or 'redo', got {verb!r}")
    store = collection.get_annotation_store(layer)
    changed_ids = set(store.undo() if verb == "undo" else store.redo())
    if not changed_ids:
        return HistoryStep([], f"Nothing to {verb}.")
    items = [item for _, item in list_glyph_items(collection) if item.id in changed_ids]
    if len(changed_ids) > 1:
        location = format_count(len(changed_ids), "page")
    else:
        location = items[0].title if items else "a page in the trash"
    message = f"{'Undid' if verb == 'undo' else 'Redid'} your change on {location}."
    return HistoryStep([item.id for item in items], message)
