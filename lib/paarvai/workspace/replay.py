"""The state that a label log describes, updated one entry at a time.

The state is that of applying, in order, every entry whose action is not undone and whose origin is not
"suggested". An edit takes constant time. An undo or redo replays only the targets that its action changed.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from paarvai.workspace.schemas import LogEntry

HISTORY_VERBS = ("undo", "redo")


class ShapeState(NamedTuple):
    """A shape, or its tombstone if `entry` is a delete.

    Attributes:
        z_index: The log index of the put that inserted it. Shapes are painted in ascending order.
        creator: The author of that put. An action that deletes and puts a shape keeps its creator.
        entry: The entry that changed it last, which is at `log_index`.
    """

    z_index: int
    creator: str
    entry: LogEntry
    log_index: int


class LatestAction(NamedTuple):
    id: str
    time: str  # when it was last applied, undone or redone


class Target(NamedTuple):
    is_mark: bool
    name: str  # a mark's name or a shape's id


@dataclass
class Action:
    author: str
    time: str
    is_bulk: bool
    is_undone: bool = False
    targets: dict[Target, int] = field(default_factory=dict)  # the log index of its last entry for each


class LabelReplay:
    def __init__(self) -> None:
        self.entry_ids: set[str] = set()
        self.shapes: dict[str, ShapeState] = {}
        self.marks: dict[str, Any] = {}
        self.actions: dict[str, Action] = {}
        self.edit_times: dict[str, str] = {}  # by author: the time of their last put, delete or mark
        self._log: list[LogEntry] = []
        self._tombstones: dict[str, ShapeState] = {}
        self._log_indices: dict[Target, list[int]] = defaultdict(list)
        self._assisted_actions: set[str] = set()
        # By verb and then author: the times of the actions that the verb can apply to, by id, latest last.
        self._stacks: dict[str, dict[str, dict[str, str]]] = {v: defaultdict(dict) for v in HISTORY_VERBS}

    @property
    def revision(self) -> int:
        return len(self._log)

    @property
    def is_assisted(self) -> bool:
        """Whether an action that is not undone accepted a model's suggestion."""
        return any(not self.actions[action_id].is_undone for action_id in self._assisted_actions)

    def append(self, entry: LogEntry) -> None:
        self._log.append(entry)
        self.entry_ids.add(entry.id)
        if entry.verb in HISTORY_VERBS:
            self._apply_history_entry(entry)
        else:
            self._apply_edit(entry, self.revision - 1)

    def get_latest_action(self, verb: str, author: str) -> LatestAction | None:
        """Return the action that an "undo" or a "redo" by `author` applies to next."""
        stack = self._stacks[verb].get(author)
        return LatestAction(*next(reversed(stack.items()))) if stack else None

    def get_latest_actions(self) -> dict[str, dict[str, LatestAction]]:
        """Return `get_latest_action` by verb and then author."""
        return {
            verb: {author: action for author in stacks if (action := self.get_latest_action(verb, author))}
            for verb, stacks in self._stacks.items()
        }

    def list_changed_targets(self, since_revision: int) -> set[Target]:
        """Return the shapes and marks that may differ from what they were at `since_revision`."""
        targets: set[Target] = set()
        for entry in self._log[since_revision:]:
            if entry.verb not in HISTORY_VERBS:
                targets.add(_get_target(entry))
            elif action := self.actions.get(entry.target):
                targets.update(action.targets)
        return targets

    def _apply_edit(self, entry: LogEntry, log_index: int) -> None:
        action = self.actions.setdefault(entry.action, Action(entry.author, entry.time, entry.is_bulk))
        if not action.is_undone:
            self._stacks["undo"][entry.author][entry.action] = entry.time
        self._stacks["redo"][entry.author].clear()
        self.edit_times[entry.author] = entry.time
        if entry.origin == "suggested":
            return
        if entry.origin == "accepted":
            self._assisted_actions.add(entry.action)
        action.targets[target := _get_target(entry)] = log_index
        self._log_indices[target].append(log_index)
        if not action.is_undone:
            self._update_target(log_index)

    def _apply_history_entry(self, entry: LogEntry) -> None:
        is_undo, action = entry.verb == "undo", self.actions.get(entry.target)
        if not action or action.author != entry.author or action.is_undone == is_undo:
            return
        action.is_undone = is_undo
        self._stacks[entry.verb][entry.author].pop(entry.target, None)
        self._stacks["redo" if is_undo else "undo"][entry.author][entry.target] = entry.time
        for target in action.targets:
            self._replay_target(target)

    def _replay_target(self, target: Target) -> None:
        if target.is_mark:
            self.marks.pop(target.name, None)
        else:
            self.shapes.pop(target.name, None)
            self._tombstones.pop(target.name, None)
        for log_index in self._log_indices[target]:
            if not self.actions[self._log[log_index].action].is_undone:
                self._update_target(log_index)

    def _update_target(self, log_index: int) -> None:
        entry = self._log[log_index]
        if entry.verb == "mark":
            self.marks[entry.target] = entry.value
        elif shape := self.shapes.pop(entry.target, None):
            states = self.shapes if entry.verb == "put" else self._tombstones
            states[entry.target] = shape._replace(entry=entry, log_index=log_index)
        elif entry.verb == "put":
            tombstone = self._tombstones.pop(entry.target, None)
            creator = tombstone.creator if tombstone and tombstone.entry.action == entry.action else None
            self.shapes[entry.target] = ShapeState(log_index, creator or entry.author, entry, log_index)


def _get_target(entry: LogEntry) -> Target:
    return Target(entry.verb == "mark", entry.target)
