"""The name of a model: engine, method, and a version or the pretrained one."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self

from paarvai.tasks.models.registry import get_backend
from paarvai.workspace.collection import Collection
from paarvai.workspace.schemas import ModelVersion

MAX_LOADED_VERSION_COUNT = 16


@dataclass(frozen=True)
class ModelReference:
    """Names a model without holding it, so that it is cheap to hash and to send to another process.

    Attributes:
        title: What the user reads, such as "auto v3".
        version_id: Empty unless the model is a version in a workspace.
        file: The model's bundle, or its bytes on a cluster's worker. None for the pretrained model.
    """

    engine: str
    method: str
    title: str
    version_id: str = ""
    file: Path | bytes | None = None

    @classmethod
    def from_pretrained(cls, engine: str, method: str) -> Self:
        return cls(engine, method, f"{method} (shipped)")

    @classmethod
    def from_version(cls, collection: Collection, version: ModelVersion) -> Self:
        path = collection.workspace.models.get_bundle_path(version)
        return cls(version.engine, version.method, version.title, version.id, path)

    @classmethod
    def from_active(cls, collection: Collection, engine: str, method: str) -> Self:
        """Return the model that `collection` uses now."""
        version = collection.get_active_version(engine, method)
        return cls.from_version(collection, version) if version else cls.from_pretrained(engine, method)

    def load(self) -> Any:
        """Return the engine's model. It is cached and shared, so callers must not modify it."""
        if self.file is None:
            return _load_pretrained(self.engine, self.method)
        return _load_bundle(self.engine, self.method, self.file)

    def get_version(self, collection: Collection) -> ModelVersion | None:
        return collection.workspace.models.get_version(self.version_id) if self.version_id else None

    def get_cache_key(self) -> str:
        """Return a string that changes whenever the weights or parameters do. A version is not loaded."""
        return self.version_id or _compute_digest(self)


@cache
def _load_pretrained(engine: str, method: str) -> Any:
    return get_backend(engine, method).load_pretrained()


@lru_cache(maxsize=MAX_LOADED_VERSION_COUNT)
def _load_bundle(engine: str, method: str, file: Path | bytes) -> Any:
    from paarvai.core.bundle import Bundle  # imports NumPy, which naming a model does not need

    return get_backend(engine, method).from_bundle(Bundle.read(file))


@lru_cache(maxsize=MAX_LOADED_VERSION_COUNT)
def _compute_digest(reference: ModelReference) -> str:
    return get_backend(reference.engine, reference.method).to_bundle(reference.load()).compute_digest()
