"""The images that a collection holds for one purpose, such as "photos" or "decks"."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from paarvai.core.errors import NotFoundError
from paarvai.core.names import natural_sort_key
from paarvai.workspace.access import Access
from paarvai.workspace.blob_store import SOURCE_PREFIX_LENGTH, BlobStore
from paarvai.workspace.cache import Cache
from paarvai.workspace.database import convert_record, encode_json, lock_directory, read_record, write_record
from paarvai.workspace.schemas import SourceRecord, get_timestamp

if TYPE_CHECKING:
    import numpy as np

ITEM_ID_PATTERN = re.compile(rf"(?P<prefix>[0-9a-f]{{{SOURCE_PREFIX_LENGTH}}})-(?P<page>\d{{1,5}})")


@dataclass(frozen=True)
class Item:
    """One page of a source. Its id depends only on the file's content and the page.

    Attributes:
        page: Counted from 0.
        size: The upright width and height in pixels.
        trashed: When it was moved to the trash, or empty.
        details: Facts about the whole file, such as its writer.
    """

    id: str
    source: str
    page: int
    page_count: int
    name: str
    size: tuple[int, int]
    added: str
    trashed: str
    details: dict[str, Any]

    @property
    def title(self) -> str:
        return self.name if self.page_count == 1 else f"{self.name}, page {self.page + 1}"


class ItemStore:
    def __init__(
        self,
        directory: Path,
        access: Access,
        sources: BlobStore,
        cache: Cache,
        require_collection: Callable[[], object],
    ) -> None:
        """`require_collection` raises if the collection is deleted, or the current user cannot see it."""
        self.name, self._require_collection = directory.name, require_collection
        self._directory, self._access, self._sources, self._cache = directory, access, sources, cache

    def add_source(self, name: str, content: bytes, **details: Any) -> list[Item]:
        """Store an image or PDF, and return its pages. Adding the same content again returns the same items.

        For the collection's owner, that also restores them from the trash. A guest gets those outside it.

        Raises:
            InvalidInputError: If `content` cannot be decoded.
            PermissionDeniedError: If a guest adds a file that has no page outside the trash.
        """
        from paarvai.imaging.decode import validate_source

        page_sizes = validate_source(content)
        self._require_collection()
        with self._sources.add(content) as source, lock_directory(self._directory):
            path = self._get_record_path(source)
            record = read_record(path, SourceRecord)
            if not record or self._access.is_owned:
                original = encode_json(record)
                record = record or SourceRecord(source, name, page_sizes, get_timestamp())
                record.details.update(details)
                record.trashed_pages, record.deleted_pages = {}, []
                if encode_json(record) != original:
                    write_record(path, record)
        if items := [item for item in _build_items(record) if not item.trashed]:
            return items
        raise self._access.build_trashed_error(record.name)

    def list_items(self) -> list[Item]:
        """Return the items outside the trash, in natural order of name and then by page."""
        return [item for item in self._list_all_items() if not item.trashed]

    def list_trashed_items(self) -> list[Item]:
        return [item for item in self._list_all_items() if item.trashed]

    def find_item(self, item_id: str) -> Item | None:
        """Return the item, or None. A trashed item is found too, so that a late stroke on it is saved."""
        if not (match := ITEM_ID_PATTERN.fullmatch(item_id)):
            return None
        record, page = read_record(self._get_record_path(match["prefix"]), SourceRecord), int(match["page"])
        if record and page < len(record.page_sizes) and page not in record.deleted_pages:
            return _build_item(record, page)
        return None

    def get_item(self, item_id: str) -> Item:
        """As `find_item`, but raise NotFoundError for a missing item."""
        if item := self.find_item(item_id):
            return item
        raise NotFoundError(f"Picture {item_id!r} is not in the collection “{self._access.collection_name}”.")

    def get_source_path(self, item: Item) -> Path:
        return self._sources.get_path(item.source)

    def load_image(self, item: Item, long_side: int | None = None) -> np.ndarray:
        """Return upright uint8 RGB pixels of shape (height, width, 3), shrunk to `long_side` if given."""
        from paarvai.imaging.decode import decode_stored_page

        return decode_stored_page(
            self.get_source_path(item), item.page, item.page_count, item.size, long_side
        )

    def trash_items(self, items: Iterable[Item]) -> None:
        """Hide `items`. Their labels are kept until the trash is emptied."""
        self._set_trashed(items, get_timestamp())

    def restore_items(self, items: Iterable[Item]) -> None:
        self._set_trashed(items, "")

    def _set_trashed(self, items: Iterable[Item], timestamp: str) -> None:
        self._access.require_ownership()
        pages_by_source = defaultdict(list)
        for item in items:
            pages_by_source[item.source].append(item.page)
        for source, pages in pages_by_source.items():
            with lock_directory(self._directory):
                if record := read_record(path := self._get_record_path(source), SourceRecord):
                    record.trashed_pages.update(dict.fromkeys(pages, timestamp))
                    write_record(path, record)

    def _get_record_path(self, source: str) -> Path:
        return self._directory / get_record_name(source)

    def _list_all_items(self) -> list[Item]:
        def build_items(documents: dict[str, Any]) -> list[Item]:
            records = convert_record([*filter(None, documents.values())], list[SourceRecord], self._directory)
            records.sort(key=lambda record: (natural_sort_key(record.name), record.source))
            return [item for record in records for item in _build_items(record)]

        def read_document(path: Path) -> Any:
            return msgspec.to_builtins(read_record(path, SourceRecord), str_keys=True)

        return self._cache.index_directory("items", self._directory, ".json", read_document, build_items)


def get_record_name(source: str) -> str:
    """Return the file name of the `SourceRecord` of `source`."""
    return f"{source[:SOURCE_PREFIX_LENGTH]}.json"


def get_item_id(source: str, page: int) -> str:
    return f"{source[:SOURCE_PREFIX_LENGTH]}-{page}"


def _build_items(record: SourceRecord) -> list[Item]:
    pages = set(range(len(record.page_sizes))).difference(record.deleted_pages)
    return [_build_item(record, page) for page in sorted(pages)]


def _build_item(record: SourceRecord, page: int) -> Item:
    width, height = record.page_sizes[page]
    return Item(
        get_item_id(record.source, page),
        record.source,
        page,
        len(record.page_sizes),
        record.name,
        (width, height),
        record.added,
        record.trashed_pages.get(page, ""),
        record.details,
    )
