"""One model version as a zip file."""

import re
from pathlib import Path

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress
from paarvai.workspace.archive import extract_archive, write_archive
from paarvai.workspace.model_store import MAIN_BUNDLE_NAME, PREDICTIONS_BUNDLE_NAME, ModelStore
from paarvai.workspace.schemas import FORMAT_VERSION, ModelManifest, ModelVersion

_KIND = "model"
_MEMBER_PATTERN = re.compile(r"[a-z][a-z-]*\.npz")


def write_model_archive(models: ModelStore, version: ModelVersion, path: Path) -> None:
    """Write the record and the bundles of `version`, except its predictions, to `path`."""
    bundle_paths = sorted(models.get_bundle_path(version).parent.glob("*.npz"))
    members = ((bundle.name, bundle) for bundle in bundle_paths if bundle.stem != PREDICTIONS_BUNDLE_NAME)
    write_archive(path, ModelManifest(_KIND, FORMAT_VERSION, version), members)


def read_model_archive(
    path: Path, root: Path, progress: Progress = ignore_progress
) -> tuple[ModelVersion, dict[str, Bundle]]:
    """Return the record and the bundles, by name, in `path`. It is extracted inside the workspace `root`."""
    with extract_archive(path, _KIND, ModelManifest, _MEMBER_PATTERN, root, progress) as (
        manifest,
        directory,
    ):
        bundles = {bundle_path.stem: Bundle.read(bundle_path) for bundle_path in directory.glob("*.npz")}
    if MAIN_BUNDLE_NAME not in bundles:
        raise InvalidInputError(f"{path.name} is not a whole model file: it lacks {MAIN_BUNDLE_NAME}.npz.")
    return manifest.version, bundles
