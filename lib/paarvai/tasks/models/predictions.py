"""A version's out-of-fold predictions: the only fair basis for scoring it on samples that it trained on."""

from functools import lru_cache
from pathlib import Path

from paarvai.core.bundle import Bundle
from paarvai.tasks.models.backend import Predictions
from paarvai.tasks.models.reference import ModelReference
from paarvai.workspace.collection import Collection
from paarvai.workspace.model_store import PREDICTIONS_BUNDLE_NAME
from paarvai.workspace.prediction_bundle import unpack_predictions


def read_out_of_fold_predictions(collection: Collection, reference: ModelReference) -> Predictions:
    """Return predictions by sample key, or {} if `reference` was not cross-validated. Do not modify them."""
    if version := reference.get_version(collection):
        path = collection.workspace.models.get_bundle_path(version, PREDICTIONS_BUNDLE_NAME)
        if path.exists():
            return _read_predictions(path)
    return {}


@lru_cache(maxsize=8)
def _read_predictions(path: Path) -> Predictions:
    return unpack_predictions(Bundle.read(path))
