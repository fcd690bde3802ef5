"""A model version as one file, to use in another workspace or straight from a command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InvalidInputError
from paarvai.core.files import write_atomically
from paarvai.core.progress import Progress, ignore_progress
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.models.registry import get_backend
from paarvai.tasks.result import TaskResult
from paarvai.workspace.collection import Collection
from paarvai.workspace.model_archive import read_model_archive, write_model_archive
from paarvai.workspace.model_store import MAIN_BUNDLE_NAME, make_permanent
from paarvai.workspace.schemas import ModelVersion

MODEL_FILE_SUFFIX = ".paarvai-model"


def build_file_name(version: ModelVersion) -> str:
    return f"{version.engine}-{version.method}-v{version.number}{MODEL_FILE_SUFFIX}"


def export_model(collection: Collection, version: ModelVersion, path: Path) -> TaskResult:
    """Write `version` to the model file `path`."""
    make_permanent(collection.workspace.models.get_bundle_path(version))
    write_model_archive(collection.workspace.models, version, path)
    return TaskResult(f"Wrote {version.title} to {path}.")


def serialize_model(collection: Collection, version: ModelVersion) -> bytes:
    """Return the content of the model file of `version`."""
    with TemporaryDirectory() as directory:
        export_model(collection, version, path := Path(directory, "model"))
        return path.read_bytes()


def serialize_onnx(reference: ModelReference) -> bytes:
    """Return the model as an ONNX file that runs in plain onnxruntime."""
    if reference.version_id and isinstance(reference.file, Path):
        make_permanent(reference.file)
    return get_backend(reference.engine, reference.method).to_onnx(reference.load())


def export_onnx(reference: ModelReference, path: Path) -> TaskResult:
    write_atomically(path, serialize_onnx(reference))
    return TaskResult(f"Wrote {reference.title} to {path}.")


def import_model(
    collection: Collection, path: Path, activate: bool, progress: Progress = ignore_progress
) -> TaskResult:
    """Add the model file `path` as a new version in `collection`, and make it active if `activate`."""
    collection.require_ownership()
    original, bundles = _read_model_file(collection, path, progress)
    version = collection.workspace.models.publish_version(
        original.engine,
        original.method,
        collection.id,
        bundles,
        note=f"From {path.name}. {original.note}",
        base=original.base,
        parameters=original.parameters,
        scores=original.scores,
        learnt_from=original.learnt_from,
    )
    if activate:
        collection.activate_version(version.engine, version.method, version)
    return TaskResult(f"Added {version.title}" + (", now active." if activate else ". It is not active yet."))


def import_uploaded_models(
    collection: Collection, paths: list[Path], progress: Progress = ignore_progress
) -> TaskResult:
    """Import, without activating, each file in the upload directory `paths[0]`."""
    results = [import_model(collection, file, False, progress) for file in sorted(paths[0].iterdir())]
    return TaskResult(" ".join(result.message for result in results))


@contextmanager
def open_model_file(collection: Collection, path: Path, engine: str) -> Iterator[ModelReference]:
    """Yield a reference to the `engine` model in the file `path`, without adding it to the workspace."""
    version, bundles = _read_model_file(collection, path, ignore_progress)
    if version.engine != engine:
        raise InvalidInputError(f"{path.name} holds a {version.engine} model, not a {engine} model.")
    with TemporaryDirectory() as directory:
        bundles[MAIN_BUNDLE_NAME].write(bundle_path := Path(directory, "model.npz"))
        yield ModelReference(engine, version.method, path.name, file=bundle_path)


def _read_model_file(
    collection: Collection, path: Path, progress: Progress
) -> tuple[ModelVersion, dict[str, Bundle]]:
    """Return the version record and the bundles in `path`, after checking that the model runs."""
    version, bundles = read_model_archive(path, collection.workspace.root, progress)
    try:
        backend = get_backend(version.engine, version.method)
        backend.run_smoke_test(backend.from_bundle(bundles[MAIN_BUNDLE_NAME]))
    except Exception as error:  # arrays from elsewhere can fail in any way
        raise InvalidInputError(f"The model in {path.name} does not run in this Paarvai: {error}") from error
    return version, bundles
