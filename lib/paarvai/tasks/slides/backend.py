"""The model backend of the slide methods, whose model is just their parameters."""

from typing import Any

from paarvai.core.bundle import Bundle
from paarvai.core.parameters import Parameters
from paarvai.slides.parameters import METHODS
from paarvai.tasks.models.backend import ModelBackend


class SlidesBackend(ModelBackend[Parameters]):
    def load_pretrained(self) -> Parameters:
        return METHODS[self.method]

    def from_bundle(self, bundle: Bundle) -> Parameters:
        return METHODS[self.method].from_dict(bundle.settings)

    def run_smoke_test(self, model: Parameters) -> None:
        """`from_bundle` has already validated every name and range, and there are no weights to run."""

    def to_bundle(self, model: Any) -> Bundle:
        return Bundle(model.to_dict())

    def get_parameters(self, model: Any) -> Parameters:
        return model

    def with_parameters(self, model: Any, parameters: Parameters) -> Parameters:
        return parameters
