"""Seeded random edits by three users, compared with a reference that replays its whole history each time."""

import random
from dataclasses import dataclass

import pytest

from paarvai.core.errors import PermissionDeniedError
from paarvai.workspace.label_log import get_label_log
from paarvai.workspace.operations import Operation, delete_shape, set_mark
from tests.workspace.factories import put_box

USERNAMES, ITEM_IDS, SHAPE_IDS = ("local", "one", "two"), "abc", "uvwxyz"
STEP_COUNT = 250


@dataclass(eq=False)
class ReferenceAction:
    author: str
    operations: dict  # by item id
    is_undone: bool = False


class ReferenceStore:
    def __init__(self):
        self.actions = []
        self.stacks = {
            (verb, name, item_id): []
            for verb in ("undo", "redo")
            for name in USERNAMES
            for item_id in ITEM_IDS
        }

    def read(self, item_id):
        """Return the packed shapes in painting order, the marks, and the shapes' creators."""
        shapes, marks, creators = {}, {}, {}
        for action in self.actions:
            creators = {shape_id: creators[shape_id] for shape_id in shapes}
            for operation in () if action.is_undone else action.operations.get(item_id, ()):
                if operation.verb == "put":
                    shapes[operation.target] = operation.value
                    creators.setdefault(operation.target, action.author)
                elif operation.verb == "delete":
                    shapes.pop(operation.target, None)
                else:
                    marks[operation.target] = operation.value
        return list(shapes.values()), marks, {shape_id: creators[shape_id] for shape_id in shapes}

    def is_permitted(self, author, operations):
        return author == "local" or all(
            self.read(item_id)[2].get(operation.target, author) == author
            for item_id, item_operations in operations.items()
            for operation in item_operations
        )

    def edit(self, author, operations):
        self.actions.append(action := ReferenceAction(author, operations))
        for item_id in operations:
            self.stacks["undo", author, item_id].append(action)
            self.stacks["redo", author, item_id].clear()

    def step_history(self, verb, author, item_id):
        if stack := self.stacks[verb, author, item_id]:
            action = stack[-1]
            action.is_undone = verb == "undo"
            for affected_id in action.operations:
                if action in self.stacks[verb, author, affected_id]:
                    self.stacks[verb, author, affected_id].remove(action)
                self.stacks["redo" if action.is_undone else "undo", author, affected_id].append(action)


class DeltaClient:
    """Follows an item through `read_changes` alone, as the browser does."""

    def __init__(self):
        self.revision, self.shapes, self.marks = 0, {}, {}

    def refresh(self, store, item_id):
        changes = store.read_changes(item_id, self.revision)
        self.revision = changes.revision
        self.shapes.update({entry.target: (z_index, entry.value) for z_index, entry in changes.entries})
        self.shapes = {key: shape for key, shape in self.shapes.items() if key not in changes.removed_ids}
        self.marks = {
            name: value for name, value in (self.marks | changes.marks).items() if value is not None
        }
        return [value for _, value in sorted(self.shapes.values())], self.marks


def draw_operations(rng):
    shape_id = rng.choice(SHAPE_IDS)
    put = put_box(shape_id, right=rng.randint(1, 999))
    delete = delete_shape(shape_id)
    return rng.choice([[put], [put], [delete], [delete, put], [set_mark("done", rng.random() < 0.5)]])


@pytest.mark.parametrize("seed", range(4))
def test_store_matches_the_reference(workspace, collection, switch_user, seed):
    workspace.set_collection_open(collection, True)
    store = workspace.collection().get_annotation_store("regions")
    rng, reference = random.Random(seed), ReferenceStore()
    clients = {item_id: DeltaClient() for item_id in ITEM_IDS}
    for _ in range(STEP_COUNT):
        switch_user(author := rng.choice(USERNAMES))
        step, item_id = rng.choice(["edit", "edit", "bulk", "undo", "undo", "redo"]), rng.choice(ITEM_IDS)
        if step in ("undo", "redo"):
            operations = {item_id: [Operation(step)]}
            reference.step_history(step, author, item_id)
        else:
            item_ids = rng.sample(ITEM_IDS, 2) if step == "bulk" else [item_id]
            operations = {edited_id: draw_operations(rng) for edited_id in item_ids}
            if reference.is_permitted(author, operations):
                reference.edit(author, operations)
            else:
                with pytest.raises(PermissionDeniedError):
                    store.apply_bulk(operations)
                continue
        for _ in range(rng.choice([1, 1, 2])):  # a repeated request changes nothing
            store.apply_bulk(operations) if step == "bulk" else store.apply(item_id, operations[item_id])
        if rng.random() < 0.1:
            get_label_log.cache_clear()  # as in a new process
        for item_id in ITEM_IDS:
            shapes, marks, creators = reference.read(item_id)
            labels = store.read(item_id)
            assert [entry.value for entry in labels.entries.values()] == shapes
            assert (labels.marks, labels.creators) == (marks, creators)
            for verb in ("undo", "redo"):
                assert bool(labels.get_latest_action(verb, author)) == bool(
                    reference.stacks[verb, author, item_id]
                )
            if rng.random() < 0.3:
                assert clients[item_id].refresh(store, item_id) == (shapes, marks)
            if labels.revision:
                assert store.read_summaries()[item_id].shape_count == len(shapes)
