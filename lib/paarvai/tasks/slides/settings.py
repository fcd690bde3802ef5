"""The parameters in force: those of the collection's active model for each slide method."""

from typing import cast

from paarvai.slides.parameters import MethodParameters, PaperParameters
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.slides.library import ENGINE
from paarvai.workspace.collection import Collection


def load_parameters(collection: Collection, method: str) -> MethodParameters:
    """Return the active parameters of `method`, which is "auto" or "paper"."""
    return ModelReference.from_active(collection, ENGINE, method).load()


def load_paper_parameters(collection: Collection) -> PaperParameters:
    return cast(PaperParameters, load_parameters(collection, "paper"))
