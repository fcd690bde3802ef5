"""Find and replace over a whole book."""

import re
from collections import defaultdict

from paarvai.core.errors import InvalidInputError
from paarvai.core.shapes import Shape, generate_id
from paarvai.tamil import script
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.line_geometry import contains_center
from paarvai.tasks.ocr.line_labels import CONFIRMED, EDITED, LINE_LAYER, REMOVED, validate_line_shape
from paarvai.tasks.ocr.lines.book import LineSummary, list_line_summaries
from paarvai.tasks.ocr.models import PAGE_STORE
from paarvai.tasks.result import TaskResult, format_count
from paarvai.workspace.collection import Collection
from paarvai.workspace.operations import put_shape
from paarvai.workspace.schemas import Operation

REPLACE_ACTION_PREFIX = "replace-"
_COMBINING_SIGN = "[\u0b82\u0bbe-\u0bcd\u0bd7]"


def find_matching_lines(
    collection: Collection, reference: ModelReference, query: str
) -> list[tuple[LineSummary, int]]:
    """Return the lines that hold `query` as whole letters, with the match count: க is not found in கா."""
    pattern = _compile_search_pattern(query)
    lines = list_line_summaries(collection, reference)
    counts = (len(pattern.findall(script.normalize_text(line.text))) for line in lines)
    return [(line, count) for line, count in zip(lines, counts, strict=True) if count]


def replace_all(
    collection: Collection, reference: ModelReference, query: str, replacement: str
) -> TaskResult:
    """Replace every match of `query`, as one action in the user's undo history. It confirms no line.

    Returns:
        The count of replacements, with an error for each line that belongs to another user and is skipped.
    """
    if not script.is_well_formed(replacement := script.normalize_text(replacement)):
        raise InvalidInputError(
            f"The replacement “{replacement}” has a vowel sign with no consonant before it."
        )
    pattern, store = _compile_search_pattern(query), collection.get_annotation_store(LINE_LAYER)
    operations: dict[str, list[Operation]] = defaultdict(list)
    replacement_count, skipped = 0, []
    with store.lock():  # or a correction that arrives meanwhile would be overwritten
        matches = find_matching_lines(collection, reference, query)
        labels = {item_id: store.read(item_id) for item_id in {line.item.id for line, _ in matches}}
        for line, count in matches:
            if not store.can_modify(labels[line.item.id], line.id):
                skipped.append(f"{line.item.title}: {line.text}")
                continue
            text = pattern.sub(lambda _: replacement, script.normalize_text(line.text))
            state = CONFIRMED if line.state == CONFIRMED else EDITED
            shape = Shape("polygon", state, tuple((x, y) for x, y in line.outline), text=text, id=line.id)
            validate_line_shape(shape)
            operations[line.item.id].append(put_shape(shape))
            replacement_count += count
        if operations:
            store.apply_bulk(operations, action=REPLACE_ACTION_PREFIX + generate_id())
    message = f"Made {format_count(replacement_count, 'replacement')}."
    if skipped:
        message += f" Skipped {format_count(len(skipped), 'line')} that someone else typed:"
    return TaskResult(message, skipped)


def undo_replace_all(collection: Collection) -> TaskResult:
    """Undo the current user's latest `replace_all`, whatever they have done since.

    Returns:
        An error for each line that was confirmed or edited after the replacement, and so keeps its text.
    """
    store = collection.get_annotation_store(LINE_LAYER)
    actions = (action for action in store.list_bulk_actions() if action.id.startswith(REPLACE_ACTION_PREFIX))
    if not (action := next(actions, None)):
        return TaskResult("There is no replacement to undo.")
    titles = {item.id: item.title for item in collection.get_item_store(PAGE_STORE).list_items()}
    superseded = {}
    for item_id, shape_id in store.undo_action(action.id):
        shapes = store.read(item_id).shapes
        # A line that was merged into another is a tombstone now, and its text is in the label above it.
        tombstones = [
            shape.get_outline() for shape in shapes if shape.id == shape_id and shape.label == REMOVED
        ]
        for shape in shapes:
            is_successor = any(contains_center(shape.get_outline(), outline) for outline in tombstones)
            if shape.label != REMOVED and (shape.id == shape_id or is_successor):
                superseded[item_id, shape.id] = f"{titles.get(item_id, 'A page in the trash')}: {shape.text}"
    if not superseded:
        return TaskResult("Undid the last replacement.")
    lines = format_count(len(superseded), "line")
    return TaskResult(
        f"Undid the last replacement, except in {lines} confirmed or edited since:", list(superseded.values())
    )


def _compile_search_pattern(query: str) -> re.Pattern[str]:
    if not (query := script.normalize_text(query)) or not script.is_well_formed(query):
        raise InvalidInputError(f"Find whole letters: in “{query}”, a vowel sign needs its consonant.")
    return re.compile(f"{re.escape(query)}(?!{_COMBINING_SIGN})")
