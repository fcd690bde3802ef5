"""A book, a photo set or a student's work, with its own items, labels, split and active models."""

from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any

from paarvai.workspace.access import Access
from paarvai.workspace.annotation_store import AnnotationStore
from paarvai.workspace.database import Document, edit_record, read_record
from paarvai.workspace.item_store import Item, ItemStore
from paarvai.workspace.model_store import make_permanent
from paarvai.workspace.recording_store import RecordingStore
from paarvai.workspace.schemas import ActiveVersionIds, CollectionRecord, ModelVersion

if TYPE_CHECKING:
    from paarvai.workspace.store import Workspace


class Collection:
    def __init__(self, workspace: Workspace, collection_id: str, record: CollectionRecord) -> None:
        self.workspace, self.id, self.name = workspace, collection_id, record.name
        self._access = Access.from_record(record)
        self.owner, self.is_open, self.is_trashed = self._access.owner, record.is_open, bool(record.trashed)
        self.directory = workspace.root / "collections" / collection_id
        self.recordings = RecordingStore(self.directory, self._access, workspace.sources)

    @property
    def is_owned(self) -> bool:
        """Whether the current user may delete and retrain here."""
        return self._access.is_owned

    @property
    def is_visible(self) -> bool:
        return self._access.is_visible

    def require_ownership(self) -> None:
        self._access.require_ownership()

    def get_item_store(self, name: str) -> ItemStore:
        workspace = self.workspace
        directory = self.directory / "items" / name
        require_collection = partial(workspace.manifest.get_collection, self.id)
        return ItemStore(directory, self._access, workspace.sources, workspace.cache, require_collection)

    def list_item_stores(self) -> list[ItemStore]:
        return [self.get_item_store(path.name) for path in sorted(self.directory.glob("items/*/"))]

    def find_item(self, item_id: str) -> Item | None:
        """Return the item `item_id` from whichever item store has it, or None."""
        return next(filter(None, (store.find_item(item_id) for store in self.list_item_stores())), None)

    def get_annotation_store(self, name: str, access: Access | None = None) -> AnnotationStore:
        """Return the layer `name`, with the permissions of `access` or else of the collection."""
        directory = self.directory / "labels" / name
        return AnnotationStore(directory, access or self._access, self.workspace.cache, self._find_image_size)

    def read_document(self, name: str, schema: Any = Document) -> Any:
        """Return a small document of the collection, such as its split, or an empty dict.

        Args:
            schema: A TypedDict or dict type. A stored document that does not match raises WorkspaceError.
        """
        return read_record(self.directory / f"{name}.json", schema) or {}

    def edit_document(self, name: str, schema: Any = Document) -> AbstractContextManager[Any]:
        """Yield what `read_document` returns under a lock, and write it if the block modifies it."""
        self._access.require_visibility()
        return edit_record(self.directory / f"{name}.json", schema, dict)

    def get_active_version(self, engine: str, method: str) -> ModelVersion | None:
        """Return the version in use, or None for the pretrained model, which also replaces a hidden one."""
        version_id = self.read_document("active", ActiveVersionIds).get(f"{engine}/{method}")
        return self.workspace.models.find_version(version_id) if version_id else None

    def activate_version(self, engine: str, method: str, version: ModelVersion | None) -> None:
        """Use `version` from now on, or the pretrained model if it is None."""
        self.require_ownership()
        if version:
            make_permanent(self.workspace.models.get_bundle_path(version))
        with self.edit_document("active", ActiveVersionIds) as version_ids:
            version_ids[f"{engine}/{method}"] = version.id if version else None

    def _find_image_size(self, item_id: str) -> tuple[int, int] | None:
        return item.size if (item := self.find_item(item_id)) else None
