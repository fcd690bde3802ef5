"""The images of running exercises, whose labels guests must not learn through a collection or a model."""

from collections.abc import Set
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.workspace.database import read_record
from paarvai.workspace.label_log import get_label_log, get_log_path
from paarvai.workspace.manifest import Manifest
from paarvai.workspace.schemas import ExerciseRecords, ModelVersion
from paarvai.workspace.users import get_current_user

EXERCISES_NAME = "exercises.json"


def read_exercise_records(root: Path) -> dict[str, ExerciseRecords]:
    """Return the exercises of each collection that has any, by collection id."""
    paths = root.glob(f"collections/*/{EXERCISES_NAME}")
    return {path.parent.name: read_record(path, ExerciseRecords) or {} for path in paths}


def list_hidden_item_ids(root: Path) -> set[str]:
    """Return the ids of the items of every exercise that has not ended."""
    records = (record for records in read_exercise_records(root).values() for record in records.values())
    return {item_id for record in records if not record.ended for item_id in record.store_names}


def is_version_hidden(root: Path, version: ModelVersion) -> bool:
    """Return whether the current user is a guest, and the host trained `version` on a hidden item."""
    hidden_ids = list_hidden_item_ids(root) if version.learnt_from else set()
    if hidden_ids.isdisjoint(version.learnt_from) or (user := get_current_user()).is_host:
        return False
    source = Manifest(root).read().collections.get(version.collection)
    return not source or source.owner != user.name


def require_no_hidden_labels(root: Path, collection_id: str, name: str, item_ids: Set[str]) -> None:
    """Raise InvalidInputError if the collection called `name` has shapes on any of `item_ids`."""
    for layer in root.glob(f"collections/{collection_id}/labels/*/"):
        for item_id in item_ids:
            with get_label_log(get_log_path(layer, item_id)).open_replay() as replay:
                if replay.shapes:
                    raise InvalidInputError(
                        f"“{name}” has labels on images of the exercise, so it cannot be open to all "
                        "while the exercise runs."
                    )
