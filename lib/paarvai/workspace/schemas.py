"""The schema of every stored record.

Each field names its JSON key, so an attribute can be renamed without changing a file. Adding a required key,
or removing or renaming one, needs a new FORMAT_VERSION and a step in `migration`.
"""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct, field

from paarvai.core.errors import InvalidInputError
from paarvai.core.shapes import ID_PATTERN, PackedShape, generate_id
from paarvai.workspace.users import HOST

FORMAT_VERSION = 2

Id = Annotated[str, Meta(pattern=rf"\A{ID_PATTERN}\Z")]
SourceHash = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Token = Annotated[str, Meta(pattern=r"\A[0-9A-Za-z]+\Z")]
PositiveInt = Annotated[int, Meta(gt=0)]
Timestamp = str  # ISO 8601 in UTC with microseconds, so that timestamps sort as strings

Verb = Literal["put", "delete", "mark", "undo", "redo"]
Origin = Literal["drawn", "imported", "suggested", "accepted"]
JobState = Literal["starting", "running", "done", "failed", "cancelled", "interrupted"]
ReviewState = Literal["submitted", "approved", "returned"]
ExerciseKind = Literal["images", "glyphs", "lines"]
ENGINE_TITLES = {"text": "Text regions", "slides": "Slides", "tamil": "Tamil"}


def get_timestamp() -> Timestamp:
    return datetime.now(UTC).isoformat(timespec="microseconds")


class StrictRecord(Struct, forbid_unknown_fields=True):
    """A record whose unknown keys are errors, since rewriting it would drop them."""


class CollectionRecord(StrictRecord):
    """A collection's entry in the manifest."""

    name: str = field(name="name")
    created: Timestamp = field(name="created")
    trashed: Timestamp = field(name="trashed", default="")  # empty unless it is in the trash
    owner: str = field(name="owner", default=HOST.name)
    is_open: bool = field(name="open", default=False)
    purpose: str = field(name="purpose", default="")  # see `Workspace.get_own_collection`


class ManifestRecord(StrictRecord):
    """`workspace.json`."""

    format_version: int = field(name="format")
    id: Token = field(name="id")
    token: Token = field(name="token")
    collections: dict[Id, CollectionRecord] = field(name="collections")
    is_migrating: bool = field(name="migrating", default=False)


class ClassRecord(StrictRecord):
    """`class.json`."""

    token: Token = field(name="token")
    keys_by_username: dict[str, Token] = field(name="keys")


class SourceRecord(StrictRecord):
    """`collections/*/items/*/*.json`: the pages of one source in one item store."""

    source: SourceHash = field(name="source")
    name: str = field(name="name")
    page_sizes: list[tuple[PositiveInt, PositiveInt]] = field(name="sizes")
    added: Timestamp = field(name="added")
    details: dict[str, Any] = field(name="details", default_factory=dict)
    trashed_pages: dict[int, Timestamp] = field(name="trashed", default_factory=dict)
    deleted_pages: list[int] = field(name="deleted", default_factory=list)


class RecordingRecord(StrictRecord):
    """An entry of `collections/*/recordings.json`."""

    name: str = field(name="name")
    media_type: str = field(name="media_type")
    added: Timestamp = field(name="added")
    trashed: Timestamp = field(name="trashed", default="")


RecordingRecords = dict[SourceHash, RecordingRecord]
ActiveVersionIds = dict[str, Id | None]  # `collections/*/active.json`, by "engine/method"


class ReviewRecord(StrictRecord):
    """An entry of `collections/*/text-reviews.json`.

    Attributes:
        labeler: The name of the user who submitted the image, and to whom it is returned.
        comment: Why it was last returned. It is kept until approval.
        revision: The revision of its labels when the state was set.
    """

    state: ReviewState = field(name="state")
    labeler: str = field(name="labeler")
    comment: str = field(name="comment")
    revision: int = field(name="revision")
    time: Timestamp = field(name="time")


ReviewRecords = dict[Id, ReviewRecord]  # by item id


class StudentRecord(StrictRecord):
    """A user who has begun an exercise."""

    name: str = field(name="name")
    handed_in: Timestamp = field(name="handed_in", default="")


class ExerciseRecord(StrictRecord):
    """An entry of `collections/*/exercises.json`.

    Attributes:
        store_names: The name of each item's item store, by item id.
        students: By the id of their copy of the labels.
        ended: Empty while it runs.
    """

    title: str = field(name="title")
    instructions: str = field(name="instructions")
    kind: ExerciseKind = field(name="kind")
    created: Timestamp = field(name="created")
    store_names: dict[Id, Id] = field(name="items")
    students: dict[Id, StudentRecord] = field(name="students", default_factory=dict)
    ended: Timestamp = field(name="ended", default="")


ExerciseRecords = dict[Id, ExerciseRecord]  # by exercise id


class Operation(Struct, frozen=True, forbid_unknown_fields=True):
    """A change to an item's labels, as code or the browser submits it.

    Attributes:
        target: The id of a shape (put, delete), the name of a mark, or the id of an action (undo, redo).
            An undo or redo without one applies to its author's latest action.
        value: A `PackedShape` (put), or any JSON value (mark).
        model: The title of the model that proposed it.
    """

    verb: str = field(name="verb")
    target: str = field(name="target", default="")
    value: Any = field(name="value", default=None)
    origin: str = field(name="origin", default="drawn")
    model: str = field(name="model", default="")
    id: str = field(name="id", default_factory=generate_id)

    def __post_init__(self) -> None:
        if self.verb not in get_args(Verb) or self.origin not in get_args(Origin):
            raise InvalidInputError(f"There is no operation {self.verb!r} of origin {self.origin!r}.")


class LogEntry(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """An `Operation` as it stands in a label log. The entries of one `action` are undone together."""

    verb: Verb = field(name="verb")
    target: str = field(name="target")
    value: Any = field(name="value")
    origin: Origin = field(name="origin")
    model: str = field(name="model")
    id: str = field(name="id")
    action: str = field(name="action")
    author: str = field(name="author")
    time: Timestamp = field(name="time")
    is_bulk: bool = field(name="bulk", default=False)  # whether the action may have entries in other logs

    def __post_init__(self) -> None:
        if self.verb == "put":
            msgspec.convert(self.value, PackedShape)


JournalRecord = dict[Id, list[LogEntry]]  # `collections/*/labels/*/journal/*.json`, by item id


class ModelVersion(Struct, frozen=True, forbid_unknown_fields=True):
    """`models/*/version.json`.

    Attributes:
        collection: The id of the collection whose labels it was trained on.
        base: The digest of the model that it started from.
        scores: Its top-level numbers are shown on the Models page.
        learnt_from: By item id, the revision of the labels that it was trained on.
    """

    id: Id = field(name="id")
    number: PositiveInt = field(name="number")
    engine: str = field(name="engine")
    method: str = field(name="method")
    collection: str = field(name="collection")
    created: Timestamp = field(name="created")
    note: str = field(name="note")
    base: str = field(name="base")
    parameters: dict[str, Any] = field(name="parameters")
    scores: dict[str, Any] = field(name="scores")
    learnt_from: dict[str, int] = field(name="learnt_from")

    def __post_init__(self) -> None:
        datetime.fromisoformat(self.created)
        if self.engine not in ENGINE_TITLES:
            raise ValueError(f"Unknown engine {self.engine!r}")

    @property
    def title(self) -> str:
        return f"{self.method} v{self.number}"


class Job(Struct, frozen=True, forbid_unknown_fields=True):
    """`jobs/*/job.json`.

    Attributes:
        collection: The id of the collection that it works in.
        topic: Selects the pages that show it.
        task: A stable id from the task registry, such as "text.import".
        launched: When its process was last started, in seconds since the epoch.
        username: The user who started it, and whose permissions it has.
    """

    id: Id = field(name="id")
    collection: str = field(name="collection")
    topic: str = field(name="topic")
    title: str = field(name="title")
    task: str = field(name="task")
    arguments: dict[str, Any] = field(name="arguments")
    created: Timestamp = field(name="created")
    launched: float = field(name="launched")
    username: str = field(name="person")
    state: JobState = field(name="state", default="starting")
    fraction: float = field(name="fraction", default=0.0)
    message: str = field(name="message", default="")
    errors: list[str] = field(name="problems", default_factory=list)
    dismissed: bool = field(name="dismissed", default=False)

    @property
    def is_active(self) -> bool:
        return self.state in ("starting", "running")

    def is_superseded_by(self, jobs: list[Job]) -> bool:
        """Return whether this job did not finish, and a later one of `jobs` finished the same work."""
        return self.state != "done" and any(
            job.state == "done"
            and job.created > self.created
            and (job.collection, job.task, job.arguments) == (self.collection, self.task, self.arguments)
            for job in jobs
        )


class PurgedPages(StrictRecord):
    """Trashed pages of one source in one item store."""

    collection_id: Id = field(name="collection")
    store_name: Id = field(name="store")
    source: SourceHash = field(name="source")
    pages: list[int] = field(name="pages")


class PurgeRecord(StrictRecord):
    """`purge.json`: what emptying the trash has yet to delete."""

    pages: list[PurgedPages] = field(name="pages")
    recordings: list[tuple[Id, SourceHash]] = field(name="recordings")  # collection id, source
    collection_ids: list[Id] = field(name="collections")
    sources: list[SourceHash] = field(name="sources")  # each is deleted unless something else refers to it


class ArchiveHeader(Struct):
    """The keys that the manifest of an archive has in every format version."""

    kind: str = field(name="kind")
    format_version: int = field(name="format")


class BackupManifest(ArchiveHeader, forbid_unknown_fields=True):
    collections: dict[Id, CollectionRecord] = field(name="collections")


class ModelManifest(ArchiveHeader, forbid_unknown_fields=True):
    version: ModelVersion = field(name="version")
