"""One layer of labels in a collection, such as "regions" or "lines": a log of operations for each item."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from paarvai.core.errors import PermissionDeniedError
from paarvai.core.shapes import generate_id
from paarvai.workspace.access import Access
from paarvai.workspace.cache import Cache
from paarvai.workspace.database import lock_directory
from paarvai.workspace.journal import finish_journal, write_action
from paarvai.workspace.label_log import LOG_SUFFIX, get_label_log, get_log_path
from paarvai.workspace.label_permissions import can_modify_shape, filter_permitted
from paarvai.workspace.operations import Labels, classify_state
from paarvai.workspace.replay import HISTORY_VERBS, LabelReplay
from paarvai.workspace.schemas import JournalRecord, LogEntry, Operation, get_timestamp
from paarvai.workspace.users import get_current_user


@dataclass(frozen=True)
class LabelSummary:
    """What lists need to know about an item's labels, without replaying its log.

    Attributes:
        shape_count: `Labels.visible_shape_count`.
        latest_actions: `Labels.latest_actions`, each as an id and a time.
        edit_times: By author, the time of their last put, delete or mark.
    """

    revision: int = 0
    shape_count: int = 0
    assisted: bool = False
    marks: dict[str, Any] = field(default_factory=dict)
    latest_actions: dict[str, Any] = field(default_factory=dict)
    edit_times: dict[str, str] = field(default_factory=dict)

    @property
    def state(self) -> str:
        return classify_state(self.marks, self.shape_count)


@dataclass(frozen=True)
class LabelChanges:
    """The difference between an item's labels at `base_revision` and at `revision`.

    Attributes:
        base_revision: 0 if this is the whole state.
        entries: The z-index and current put of each added or changed shape, in ascending z-index.
        marks: The changed marks, with None for one that is no longer set.
        can_undo: Whether the current user has an action to undo on this item; likewise `can_redo`.
    """

    base_revision: int
    revision: int
    entries: list[tuple[int, LogEntry]]
    removed_ids: list[str]
    marks: dict[str, Any]
    can_undo: bool
    can_redo: bool


@dataclass(frozen=True)
class BulkAction:
    id: str
    author: str
    time: str
    is_undone: bool
    item_ids: list[str]


class AnnotationStore:
    """`author` defaults to the current user, whose permissions apply whatever the author.

    A write is on the disk when it returns, and an operation whose id is already in a log is skipped.
    """

    def __init__(
        self,
        directory: Path,
        access: Access,
        cache: Cache,
        find_image_size: Callable[[str], tuple[int, int] | None],
    ) -> None:
        self.name = directory.name
        self._directory, self._access, self._cache = directory, access, cache
        self._find_image_size = find_image_size

    def read(self, item_id: str) -> Labels:
        with self._open_replay(item_id) as replay:
            return self._take_snapshot(item_id, replay)

    def get_revision(self, item_id: str) -> int:
        with self._open_replay(item_id) as replay:
            return replay.revision

    def read_changes(self, item_id: str, since_revision: int) -> LabelChanges:
        """Return what changed after `since_revision`, or everything if the log has no such revision."""
        username = get_current_user().name
        with self._open_replay(item_id) as replay:
            base_revision = since_revision if 0 < since_revision <= replay.revision else 0
            if base_revision:
                targets = replay.list_changed_targets(base_revision)
                shape_ids = [target.name for target in targets if not target.is_mark]
                marks = {target.name: replay.marks.get(target.name) for target in targets if target.is_mark}
            else:
                shape_ids, marks = list(replay.shapes), dict(replay.marks)
            states = [replay.shapes[shape_id] for shape_id in shape_ids if shape_id in replay.shapes]
            return LabelChanges(
                base_revision,
                replay.revision,
                sorted((state.z_index, state.entry) for state in states),
                sorted(shape_id for shape_id in shape_ids if shape_id not in replay.shapes),
                marks,
                bool(replay.get_latest_action("undo", username)),
                bool(replay.get_latest_action("redo", username)),
            )

    def read_summaries(self) -> dict[str, LabelSummary]:
        """Return the summaries by item id. An item without a log is absent."""

        def build_summaries(rows: dict[str, Any]) -> dict[str, LabelSummary]:
            return {item_id: LabelSummary(*row) for item_id, row in rows.items()}

        return dict(self._index_logs("label-summaries", self._summarize_log, build_summaries))

    def can_modify(self, labels: Labels, shape_id: str) -> bool:
        """Return whether the current user may put or delete the shape `shape_id` of `labels`."""
        return can_modify_shape(self._access, labels.shape_states.get(shape_id))

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Exclude all other writers of this layer, so that a read and a write in the block are atomic."""
        with lock_directory(self._directory):
            finish_journal(self._directory)
            yield

    def apply(
        self, item_id: str, operations: Sequence[Operation], author: str = "", action: str = ""
    ) -> Labels:
        """Record `operations` on one item as one action, with the id `action` if given; return the result."""
        self.apply_actions(item_id, {action or generate_id(): operations}, author)
        return self.read(item_id)

    def apply_actions(
        self, item_id: str, actions: Mapping[str, Sequence[Operation]], author: str = ""
    ) -> None:
        """Record `actions`, by id, on one item. An undo or redo of a bulk action applies to all its items.

        Raises:
            PermissionDeniedError: If an action changes another user's shape. The others are still recorded.
        """
        errors = []
        with self.lock():
            for action_id, operations in actions.items():
                try:
                    self._commit({item_id: operations}, action_id, author, is_bulk=False)
                except PermissionDeniedError as error:
                    errors.append(error)
        if errors:
            raise errors[0]

    def apply_bulk(
        self, operations: Mapping[str, Sequence[Operation]], author: str = "", action: str = ""
    ) -> None:
        """Record `operations`, by item id, as one action: on every item or on none, even after a crash."""
        with self.lock():
            self._commit(operations, action or generate_id(), author, is_bulk=True)

    def undo(self, author: str = "") -> list[str]:
        """Revert the author's latest action in the whole layer, and return the ids of its items."""
        return self._apply_to_latest_action("undo", author)

    def redo(self, author: str = "") -> list[str]:
        """Reapply the action that the author undid last, unless they edited since; return its item ids."""
        return self._apply_to_latest_action("redo", author)

    def list_bulk_actions(self) -> list[BulkAction]:
        """Return the current user's bulk actions that are not undone, newest first."""
        username, actions = get_current_user().name, self._index_bulk_actions().values()
        own_actions = [action for action in actions if action.author == username and not action.is_undone]
        return sorted(own_actions, key=lambda action: action.time, reverse=True)

    def undo_action(self, action_id: str) -> list[tuple[str, str]]:
        """Revert the current user's bulk action `action_id`, even if it is not their latest.

        Returns:
            The item id and shape id of each shape that keeps the value which a later action gave it.
        """
        superseded = []
        with self.lock():
            item_ids = action.item_ids if (action := self._index_bulk_actions().get(action_id)) else []
            self.apply_bulk({item_id: [Operation("undo", action_id)] for item_id in item_ids})
            for item_id in item_ids:
                with self._open_replay(item_id) as replay:
                    for target, log_index in replay.actions[action_id].targets.items():
                        shape = None if target.is_mark else replay.shapes.get(target.name)
                        if shape and shape.log_index > log_index:
                            superseded.append((item_id, target.name))
        return superseded

    def _apply_to_latest_action(self, verb: str, author: str) -> list[str]:
        author = author or get_current_user().name
        with self.lock():
            summaries = self.read_summaries()
            candidates = [
                (latest[1], latest[0], item_id)
                for item_id, summary in summaries.items()
                if (latest := summary.latest_actions[verb].get(author))
            ]
            if not candidates:
                return []
            time, action_id, item_id = max(candidates)
            if verb == "redo" and any(s.edit_times.get(author, "") > time for s in summaries.values()):
                return []
            return self._commit({item_id: [Operation(verb, action_id)]}, generate_id(), author, is_bulk=False)

    def _commit(
        self, operations: Mapping[str, Sequence[Operation]], action_id: str, author: str, is_bulk: bool
    ) -> list[str]:
        """Check and write one action under the lock, and return the ids of the items that it reached."""
        self._access.require_visibility()
        author, time = author or get_current_user().name, get_timestamp()
        entries_by_item: JournalRecord = defaultdict(list)
        propagated_entries = {}
        for item_id, item_operations in operations.items():
            with self._open_replay(item_id) as replay:
                for operation in filter_permitted(self._access, item_operations, replay):
                    fields = msgspec.structs.asdict(operation)
                    if operation.verb in HISTORY_VERBS and not operation.target:
                        latest = replay.get_latest_action(operation.verb, author)
                        fields["target"] = latest.id if latest else ""
                    entry = LogEntry(**fields, action=action_id, author=author, time=time, is_bulk=is_bulk)
                    entries_by_item[item_id].append(entry)
                    if _targets_bulk_action(entry, replay):
                        propagated_entries[entry.target] = entry
        for target_action_id, entry in propagated_entries.items():
            for item_id in set(self._index_bulk_actions()[target_action_id].item_ids) - operations.keys():
                entries_by_item[item_id].append(entry)
        write_action(self._directory, entries_by_item)
        return sorted(entries_by_item)

    def _open_replay(self, item_id: str) -> AbstractContextManager[LabelReplay]:
        finish_journal(self._directory)
        return get_label_log(get_log_path(self._directory, item_id)).open_replay()

    def _take_snapshot(self, item_id: str, replay: LabelReplay) -> Labels:
        return Labels(
            replay.revision,
            replay.marks.copy(),
            replay.is_assisted,
            replay.shapes.copy(),
            replay.get_latest_actions(),
            partial(self._find_image_size, item_id),
        )

    def _index_logs[Index](
        self, kind: str, summarize: Callable[[Path], Any], build: Callable[[dict[str, Any]], Index]
    ) -> Index:
        finish_journal(self._directory)
        return self._cache.index_directory(kind, self._directory, LOG_SUFFIX, summarize, build)

    def _summarize_log(self, path: Path) -> list[Any]:
        """Return the fields of a `LabelSummary` as JSON."""
        with get_label_log(path).open_replay() as replay:
            labels, edit_times = self._take_snapshot(path.stem, replay), replay.edit_times.copy()
        shape_count = labels.visible_shape_count
        return [
            labels.revision,
            shape_count,
            labels.assisted,
            labels.marks,
            labels.latest_actions,
            edit_times,
        ]

    def _index_bulk_actions(self) -> dict[str, BulkAction]:
        def list_rows(path: Path) -> list[Any]:
            with get_label_log(path).open_replay() as replay:
                return [
                    [key, a.author, a.time, a.is_undone] for key, a in replay.actions.items() if a.is_bulk
                ]

        def group_rows(rows_by_item: dict[str, Any]) -> dict[str, BulkAction]:
            actions: dict[str, BulkAction] = {}
            for item_id, rows in sorted(rows_by_item.items()):
                for action_id, author, time, is_undone in rows:
                    action = actions.setdefault(action_id, BulkAction(action_id, author, time, is_undone, []))
                    action.item_ids.append(item_id)
            return actions

        return self._index_logs("bulk-actions", list_rows, group_rows)


def _targets_bulk_action(entry: LogEntry, replay: LabelReplay) -> bool:
    """Return whether `entry` is a new undo or redo of a bulk action."""
    action = replay.actions.get(entry.target) if entry.verb in HISTORY_VERBS else None
    return bool(action and action.is_bulk and entry.id not in replay.entry_ids)
