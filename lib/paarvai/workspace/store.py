"""A workspace: one directory that holds everything a user has."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paarvai.core.errors import InvalidInputError, NotFoundError, WorkspaceError
from paarvai.core.names import normalize_name
from paarvai.core.shapes import generate_id
from paarvai.workspace.blob_store import BlobStore
from paarvai.workspace.cache import CACHE_DIRECTORY, Cache
from paarvai.workspace.collection import Collection
from paarvai.workspace.hidden_items import list_hidden_item_ids, require_no_hidden_labels
from paarvai.workspace.job_store import JobStore
from paarvai.workspace.location import get_default_store_path
from paarvai.workspace.maintenance import recover_workspace
from paarvai.workspace.manifest import (
    DEFAULT_COLLECTION,
    CollectionRecords,
    Manifest,
    find_collection_id,
    make_unique_name,
)
from paarvai.workspace.migration import migrate_workspace
from paarvai.workspace.model_store import ModelStore
from paarvai.workspace.schemas import CollectionRecord, get_timestamp
from paarvai.workspace.user_store import UserStore
from paarvai.workspace.users import HOST, get_current_user, has_user_source, require_host, set_current_user

MAX_COLLECTION_NAME_LENGTH = 80


class Workspace:
    def __init__(self, root: Path | str | None = None) -> None:
        """Open the workspace at `root`, creating or migrating it if necessary.

        Until a guest joins, the host is the workspace's only user, so a script that has set no user becomes
        the host. After that, a script must call `set_current_user`.
        """
        self.root = Path(root or get_default_store_path()).resolve()
        if self.root.is_file():
            raise WorkspaceError(f"{self.root} is a file; a workspace is a folder.")
        self.manifest = Manifest(self.root)
        record = self.manifest.read()
        self.id, self.token = record.id, record.token
        self.cache = Cache(self.root / CACHE_DIRECTORY)
        self.sources = BlobStore(self.root)
        self.models = ModelStore(self.root)
        self.jobs = JobStore(self.root)
        self.users = UserStore(self.root)
        migrate_workspace(self.root)
        recover_workspace(self.root)
        if not has_user_source() and not self.users.list_guests():
            set_current_user(HOST)

    def list_collections(self, trashed: bool = False) -> list[Collection]:
        """Return the collections, in or outside the trash, that the current user can see, oldest first."""
        collections = (Collection(self, *pair) for pair in self.manifest.read().collections.items())
        return [c for c in collections if c.is_trashed == trashed and c.is_visible]

    def collection(self, name: str = DEFAULT_COLLECTION, create: bool = False) -> Collection:
        """Return the collection called `name`, in any letter case. "default" is the user's own, and exists.

        Raises:
            NotFoundError: If there is none and `create` is false.
            InvalidInputError: If it is another user's and not open.
        """
        name, user = _validate_name(name), get_current_user()
        records = self.manifest.read().collections
        record = records.get(find_collection_id(records, name) or "")
        if name.casefold() == DEFAULT_COLLECTION and not (
            record and (record.owner == user.name or record.is_open)
        ):
            return self.get_own_collection()
        if not record and create:
            with self.manifest.edit() as manifest:
                if not find_collection_id(records := manifest.collections, name):
                    records[generate_id()] = CollectionRecord(name, get_timestamp(), owner=user.name)
        if not (collection_id := find_collection_id(records, name)):
            names = ", ".join(collection.name for collection in self.list_collections())
            raise NotFoundError(f"There is no collection named “{name}”. There are: {names}.")
        collection = Collection(self, collection_id, records[collection_id])
        if not collection.is_visible:
            raise InvalidInputError(f"Someone else has a collection named “{name}”.")
        return collection

    def get_own_collection(self, purpose: str = DEFAULT_COLLECTION) -> Collection:
        """Return the current user's collection for `purpose`, such as "Samples", creating it if necessary.

        It is found by owner and purpose, so it may be renamed, and another user's collection is never taken.
        """
        user, records = get_current_user(), self.manifest.read().collections
        if not (collection_id := _find_own_collection_id(records, user.name, purpose)):
            guest_name = user.name if purpose == DEFAULT_COLLECTION else f"{user.name}: {purpose}"
            with self.manifest.edit() as manifest:
                records = manifest.collections
                if not (collection_id := _find_own_collection_id(records, user.name, purpose)):
                    name = make_unique_name(records, purpose if user.is_host else guest_name)
                    collection_id = generate_id()
                    records[collection_id] = CollectionRecord(
                        name, get_timestamp(), owner=user.name, purpose=purpose
                    )
        return Collection(self, collection_id, records[collection_id])

    def get_collection_by_id(self, collection_id: str) -> Collection:
        """Return a visible collection. A trashed one is found too, so that a late stroke in it is saved."""
        return Collection(self, collection_id, self.manifest.get_collection(collection_id))

    def rename_collection(self, collection: Collection, name: str) -> None:
        name = _validate_name(name)
        with self._edit_collections(collection) as records:
            if find_collection_id(records, name) not in (None, collection.id):
                raise InvalidInputError(f"There is already a collection named “{name}”.")
            records[collection.id].name = name

    def set_collection_open(self, collection: Collection, is_open: bool) -> None:
        """Open `collection` to every guest, or close it again.

        Raises:
            InvalidInputError: If opening it would reveal labels on the images of a running exercise.
        """
        require_host()
        with self._edit_collections(collection) as records:
            if is_open:
                hidden_ids = list_hidden_item_ids(self.root)
                require_no_hidden_labels(self.root, collection.id, collection.name, hidden_ids)
            records[collection.id].is_open = is_open

    def trash_collection(self, collection: Collection) -> None:
        with self._edit_collections(collection) as records:
            records[collection.id].trashed = get_timestamp()

    def restore_collection(self, collection: Collection) -> None:
        """Take `collection` out of the trash, as "name (2)" if its name has been taken."""
        with self._edit_collections(collection) as records:
            if (record := records[collection.id]).trashed:
                record.name, record.trashed = make_unique_name(records, record.name), ""

    @contextmanager
    def _edit_collections(self, collection: Collection) -> Iterator[CollectionRecords]:
        """Yield the records under a lock, if `collection` still exists and the current user owns it."""
        with self.manifest.edit() as manifest:
            self.get_collection_by_id(collection.id).require_ownership()
            yield manifest.collections


def _find_own_collection_id(records: CollectionRecords, username: str, purpose: str) -> str | None:
    """Prefer a collection that was created for `purpose`, and then one that its owner named so."""
    own = {key: record for key, record in records.items() if record.owner == username and not record.trashed}
    matching_ids = (key for key, record in own.items() if record.purpose == purpose)
    return next(matching_ids, None) or find_collection_id(own, purpose)


def _validate_name(name: str) -> str:
    name = normalize_name(name)
    if not 0 < len(name) <= MAX_COLLECTION_NAME_LENGTH:
        raise InvalidInputError(
            f"A collection's name needs 1 to {MAX_COLLECTION_NAME_LENGTH} characters, not {len(name)}."
        )
    return name
