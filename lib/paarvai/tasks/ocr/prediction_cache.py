"""Which items a model has processed. A failure is cached too, so that one bad page does not block a book."""

from collections.abc import Iterable
from dataclasses import dataclass

from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.models import get_model_key
from paarvai.workspace.cache import CacheKey
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item


@dataclass(frozen=True)
class PredictionCache:
    """The entries of the workspace cache that hold one `kind` of prediction by the model `reference`."""

    collection: Collection
    kind: str
    reference: ModelReference

    def get_key(self, item: Item) -> CacheKey:
        return self.kind, item.id, *get_model_key(self.reference)

    def has_prediction(self, item: Item) -> bool:
        return self.collection.workspace.cache.get_path(self.get_key(item)).exists()

    def record_error(self, item: Item, error: Exception) -> None:
        self.collection.workspace.cache.put(self._get_error_key(item), str(error).encode())

    def get_error(self, item: Item) -> str:
        """Return why `item` has no prediction, or "" if it has one or has not been tried."""
        if self.has_prediction(item):
            return ""
        return (self.collection.workspace.cache.get(self._get_error_key(item)) or b"").decode()

    def list_pending(self, items: Iterable[Item]) -> list[Item]:
        """Return those of `items` that have not been tried."""
        return [item for item in items if not self.has_prediction(item) and not self.get_error(item)]

    def _get_error_key(self, item: Item) -> CacheKey:
        return *self.get_key(item), "error"
