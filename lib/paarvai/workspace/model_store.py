"""Model versions: immutable directories that the whole workspace shares."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from paarvai.core.errors import InvalidInputError, NotFoundError
from paarvai.core.files import convert_os_errors, create_draft, remove_file, replace_file, sync_to_disk
from paarvai.core.shapes import generate_id, is_valid_id
from paarvai.workspace.access import Access
from paarvai.workspace.database import lock_directory, read_record, write_record
from paarvai.workspace.hidden_items import is_version_hidden
from paarvai.workspace.manifest import Manifest
from paarvai.workspace.schemas import ModelVersion, get_timestamp
from paarvai.workspace.staging import create_staging_directory

if TYPE_CHECKING:
    from paarvai.core.bundle import Bundle

VERSION_RECORD_NAME = "version.json"
MAIN_BUNDLE_NAME = "model"
PREDICTIONS_BUNDLE_NAME = "out-of-fold"  # predictions on the collection's own items, so private
DISPOSABLE_MARKER_NAME = "disposable"  # not backed up, so a restored version is permanent


def make_permanent(bundle_path: Path) -> None:
    """Revert `ModelStore.mark_disposable` for the version that holds `bundle_path`."""
    remove_file(bundle_path.with_name(DISPOSABLE_MARKER_NAME))


class ModelStore:
    def __init__(self, root: Path) -> None:
        self._root, self._directory = root, root / "models"

    def publish_version(
        self,
        engine: str,
        method: str,
        collection: str,
        bundles: Mapping[str, Bundle],
        *,
        note: str,
        base: str,
        parameters: dict[str, Any],
        scores: dict[str, Any],
        learnt_from: dict[str, int],
    ) -> ModelVersion:
        """Store a version atomically. See `ModelVersion` for the fields.

        Args:
            collection: The id of a collection that the current user owns.
            bundles: By name. The model itself is named "model".
        """
        Access.from_record(Manifest(self._root).get_collection(collection)).require_ownership()
        version = ModelVersion(
            id=generate_id(),
            number=1,
            engine=engine,
            method=method,
            collection=collection,
            created=get_timestamp(),
            note=note,
            base=base,
            parameters=parameters,
            scores=scores,
            learnt_from=learnt_from,
        )
        with (
            create_staging_directory(self._root) as directory,
            convert_os_errors(f"save the model in {self._directory}"),
        ):
            for name, bundle in bundles.items():
                bundle.write(directory / f"{name}.npz")
                sync_to_disk(directory / f"{name}.npz")
            return self.adopt_version(directory, version)

    def adopt_version(self, directory: Path, version: ModelVersion) -> ModelVersion:
        """Move a `directory` of bundles into the store as `version`, with the next number of its method."""
        with lock_directory(self._directory):
            numbers = (other.number for other in self.list_all_versions(version.engine, version.method))
            version = msgspec.structs.replace(version, number=max(numbers, default=0) + 1)
            write_record(directory / VERSION_RECORD_NAME, version)
            replace_file(directory, self._directory / version.id)
        sync_to_disk(self._directory)
        return version

    def list_versions(self, engine: str = "", method: str = "") -> list[ModelVersion]:
        """Return `list_all_versions`, without those that a running exercise hides from the current user."""
        versions = self.list_all_versions(engine, method)
        return [version for version in versions if not is_version_hidden(self._root, version)]

    def list_all_versions(self, engine: str = "", method: str = "") -> list[ModelVersion]:
        """Return the versions, newest first. An empty `engine` or `method` matches all."""
        versions = [
            version
            for directory in self._directory.glob("*/")
            if (version := self._read_version(directory.name))
            if engine in ("", version.engine) and method in ("", version.method)
        ]
        return sorted(versions, key=lambda version: version.created, reverse=True)

    def find_version(self, version_id: str) -> ModelVersion | None:
        """Return the version, or None if it is missing or a running exercise hides it from the user."""
        version = self._read_version(version_id)
        return None if version and is_version_hidden(self._root, version) else version

    def _read_version(self, version_id: str) -> ModelVersion | None:
        if not is_valid_id(version_id):
            return None
        return read_record(self._directory / version_id / VERSION_RECORD_NAME, ModelVersion)

    def get_version(self, version_id: str) -> ModelVersion:
        if version := self.find_version(version_id):
            return version
        raise NotFoundError(f"There is no model version {version_id}.")

    def get_bundle_path(self, version: ModelVersion, name: str = MAIN_BUNDLE_NAME) -> Path:
        """Return the path for `Bundle.read`. The model never changes, so its path is a valid cache key."""
        return self._directory / version.id / f"{name}.npz"

    def transfer_version(self, version: ModelVersion, collection_id: str) -> None:
        """List `version` under another collection, because its own is being deleted."""
        transferred = msgspec.structs.replace(version, collection=collection_id)
        write_record(self._directory / version.id / VERSION_RECORD_NAME, transferred)

    def delete_predictions(self, version: ModelVersion, is_deleted: Callable[[str], bool]) -> None:
        """Remove the out-of-fold predictions of `version` whose sample keys satisfy `is_deleted`."""
        if not (path := self.get_bundle_path(version, PREDICTIONS_BUNDLE_NAME)).exists():
            return
        from paarvai.core.bundle import Bundle
        from paarvai.workspace.prediction_bundle import pack_predictions, unpack_predictions

        try:
            predictions = unpack_predictions(Bundle.read(path))
        except InvalidInputError:  # corrupt, so of no use, and it may still hold them
            return remove_file(path)
        remaining = {key: value for key, value in predictions.items() if not is_deleted(key)}
        if len(remaining) < len(predictions):
            with create_draft(path) as draft_path:
                pack_predictions(remaining).write(draft_path)

    def mark_disposable(self, version: ModelVersion) -> None:
        """Allow `version` to be deleted once superseded, until a user activates or exports it."""
        with convert_os_errors(f"save the model in {self._directory}"):
            (self._directory / version.id / DISPOSABLE_MARKER_NAME).touch()

    def is_disposable(self, version: ModelVersion) -> bool:
        return (self._directory / version.id / DISPOSABLE_MARKER_NAME).exists()

    def delete_version(self, version: ModelVersion) -> None:
        """Delete `version` atomically. No collection may have it active."""
        with create_staging_directory(self._root) as directory:
            replace_file(self._directory / version.id, directory / version.id)
