"""Exercises: each has a hidden reference, and one copy of the labels for each student.

All of it is stored in the host's collection, which guests cannot see. `Exercise` is their only way in.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from paarvai.core.errors import InvalidInputError, NotFoundError, PermissionDeniedError
from paarvai.core.shapes import Shape, generate_id
from paarvai.workspace.access import Access
from paarvai.workspace.annotation_store import AnnotationStore
from paarvai.workspace.collection import Collection
from paarvai.workspace.database import edit_record
from paarvai.workspace.hidden_items import EXERCISES_NAME, read_exercise_records, require_no_hidden_labels
from paarvai.workspace.item_store import Item
from paarvai.workspace.operations import DONE_MARK, Labels, put_shape, set_mark
from paarvai.workspace.schemas import (
    ExerciseKind,
    ExerciseRecord,
    ExerciseRecords,
    StudentRecord,
    get_timestamp,
)
from paarvai.workspace.store import Workspace
from paarvai.workspace.users import get_current_user, require_host

COPY_ID_LENGTH = 16
_REFERENCE_COPY_ID = "reference"


class Exercise:
    """One exercise, as it was when it was read. Every method checks the current user's permissions.

    Attributes:
        collection: The host's collection, for reading images. It must not be shown to a guest.
    """

    def __init__(self, collection: Collection, exercise_id: str, record: ExerciseRecord) -> None:
        self.collection, self.id, self._record = collection, exercise_id, record
        self.title, self.kind, self.instructions = record.title, record.kind, record.instructions
        self.created, self.has_ended = record.created, bool(record.ended)

    def list_items(self) -> list[tuple[str, Item]]:
        """Return the items outside the trash, each with the name of its item store."""
        items = (
            (store_name, self.collection.get_item_store(store_name).find_item(item_id))
            for item_id, store_name in self._record.store_names.items()
        )
        return [(store_name, item) for store_name, item in items if item and not item.trashed]

    def get_item(self, item_id: str) -> tuple[str, Item]:
        """Return the item `item_id` with the name of its item store, or raise NotFoundError."""
        if not (store_name := self._record.store_names.get(item_id)):
            raise NotFoundError(f"Image {item_id!r} is not in the exercise “{self.title}”.")
        return store_name, self.collection.get_item_store(store_name).get_item(item_id)

    def list_outlines(self, item: Item) -> list[Shape]:
        """Return where the glyphs or lines of `item` are, without their text. For images, return nothing."""
        shapes = [] if self.kind == "images" else self._open_copy(_REFERENCE_COPY_ID).read(item.id).shapes
        return [Shape(shape.kind, shape.label, shape.points, id=shape.id) for shape in shapes]

    def read_reference(self, item: Item) -> Labels:
        """Return the reference. A guest gets it only after the end, when no copy can change any more."""
        if not (get_current_user().is_host or (self.has_ended and self.own_student)):
            raise PermissionDeniedError(
                f"The reference of “{self.title}” is shown to its students when the host ends it."
            )
        return self._open_copy(_REFERENCE_COPY_ID).read(item.id)

    @property
    def own_student(self) -> StudentRecord | None:
        """The current user's record, if they have begun."""
        return self._record.students.get(self._get_own_copy_id())

    def open_own_copy(self) -> AnnotationStore:
        """Return the current user's labels, for reading."""
        return self._open_copy(self._get_own_copy_id())

    @contextmanager
    def edit_own_copy(self) -> Iterator[AnnotationStore]:
        """Yield the current user's labels, unless they have handed in or the exercise has ended."""
        with self._edit_own_student() as student:
            if student.handed_in:
                raise PermissionDeniedError(f"You have handed in “{self.title}”. Take it back to change it.")
        yield self.open_own_copy()

    def set_handed_in(self, is_handed_in: bool) -> None:
        with self._edit_own_student() as student:
            student.handed_in = get_timestamp() if is_handed_in else ""

    def list_copies(self) -> list[tuple[StudentRecord, AnnotationStore]]:
        """Return every student's labels, by name. Only the host may."""
        require_host()
        copies = [(student, self._open_copy(copy_id)) for copy_id, student in self._record.students.items()]
        return sorted(copies, key=lambda copy: copy[0].name.casefold())

    def end(self) -> None:
        """Freeze every copy and reveal the reference to the students. It cannot be undone."""
        require_host()
        with self._edit_record() as record:
            record.ended = record.ended or get_timestamp()

    def _get_own_copy_id(self) -> str:
        """Hash the user's key, not their name, which another guest could take after a restore."""
        key = self.collection.workspace.users.get_user_key(get_current_user())
        return hashlib.sha256(f"{self.id} {key}".encode()).hexdigest()[:COPY_ID_LENGTH]

    def _open_copy(self, copy_id: str) -> AnnotationStore:
        access = Access(self.title, get_current_user(), is_open=False)
        return self.collection.get_annotation_store(f"exercise-{self.id}-{copy_id}", access)

    @contextmanager
    def _edit_own_student(self) -> Iterator[StudentRecord]:
        copy_id = self._get_own_copy_id()
        with self._edit_record() as record:
            if record.ended:
                raise PermissionDeniedError(f"The exercise “{self.title}” has ended.")
            yield record.students.setdefault(copy_id, StudentRecord(get_current_user().name))

    @contextmanager
    def _edit_record(self) -> Iterator[ExerciseRecord]:
        with edit_record(self.collection.directory / EXERCISES_NAME, ExerciseRecords, dict) as records:
            yield records[self.id]
        self._record, self.has_ended = records[self.id], bool(records[self.id].ended)


def add_exercise(
    collection: Collection,
    title: str,
    instructions: str,
    kind: ExerciseKind,
    store_names: Mapping[str, str],
    reference: Mapping[str, Sequence[Shape]],
) -> Exercise:
    """Start an exercise in one of the host's closed collections.

    Args:
        store_names: The name of each item's item store, by item id.
        reference: The correct shapes by item id. An item that is absent has no reference.

    Raises:
        InvalidInputError: If a guest can see `collection`, or an open one has labels on the same images.
    """
    require_host()
    workspace = collection.workspace
    record = ExerciseRecord(title, instructions, kind, get_timestamp(), dict(store_names))
    exercise = Exercise(collection, generate_id(), record)
    with workspace.manifest.edit() as manifest:  # the lock keeps a collection from being opened meanwhile
        source = manifest.collections[collection.id]
        if source.is_open or source.owner != get_current_user().name:
            raise InvalidInputError(
                f"Guests can see “{source.name}”, so its labels cannot be a hidden reference. "
                "Use a collection of yours that is not open to all."
            )
        for collection_id, other in manifest.collections.items():
            if other.is_open:
                require_no_hidden_labels(workspace.root, collection_id, other.name, store_names.keys())
        exercise._open_copy(_REFERENCE_COPY_ID).apply_bulk(
            {key: [*map(put_shape, shapes), set_mark(DONE_MARK, True)] for key, shapes in reference.items()}
        )
        with edit_record(collection.directory / EXERCISES_NAME, ExerciseRecords, dict) as records:
            records[exercise.id] = record
    return exercise


def list_exercises(workspace: Workspace) -> list[Exercise]:
    """Return the exercises of all collections outside the trash, newest first. Every user sees them."""
    collections = workspace.manifest.read().collections
    exercises = [
        Exercise(Collection(workspace, collection_id, collections[collection_id]), exercise_id, record)
        for collection_id, records in read_exercise_records(workspace.root).items()
        if collection_id in collections and not collections[collection_id].trashed
        for exercise_id, record in records.items()
    ]
    return sorted(exercises, key=lambda exercise: exercise.created, reverse=True)


def get_exercise(workspace: Workspace, exercise_id: str) -> Exercise:
    if exercise := next((other for other in list_exercises(workspace) if other.id == exercise_id), None):
        return exercise
    raise NotFoundError(f"There is no exercise {exercise_id!r}.")
