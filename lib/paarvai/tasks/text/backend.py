"""The text engine's side of the model lifecycle."""

from typing import Any

import numpy as np

from paarvai import textfind
from paarvai.core.bundle import Bundle
from paarvai.core.errors import InvalidInputError
from paarvai.core.parameters import Parameters
from paarvai.core.progress import Progress
from paarvai.imaging.quads import make_rectangle
from paarvai.tasks.models.backend import ModelBackend, Trainer
from paarvai.textfind.region_classifier import RegionClassifier, get_classifier
from paarvai.workspace.collection import Collection


class TextBackend(ModelBackend[textfind.Model]):
    def load_pretrained(self) -> textfind.Model:
        return textfind.load_pretrained(self.method)

    def from_bundle(self, bundle: Bundle) -> textfind.Model:
        if (method := bundle.settings.get("method")) != self.method:
            raise InvalidInputError(f"its arrays belong to the method {method!r}, not {self.method!r}")
        model = textfind.from_bundle(bundle)
        if classifier := RegionClassifier.from_bundle(bundle):
            from paarvai.textfind.classifying_model import replace_classifier  # imports onnxruntime

            return replace_classifier(model, classifier)
        return model

    def run_smoke_test(self, model: textfind.Model) -> None:
        model.find(image := np.random.default_rng(0).integers(0, 256, (64, 160, 3), np.uint8))
        if classifier := get_classifier(model):
            classifier.predict(image, [make_rectangle(8, 8, 152, 56)])

    def to_onnx(self, model: textfind.Model) -> bytes:
        return textfind.export_onnx(model)

    def keeps_predictions(self, old: Parameters, new: Parameters) -> bool:
        """A prediction is the probability maps, which the threshold does not affect."""
        return old.replace(threshold=0.5) == new.replace(threshold=0.5)

    def create_trainer(
        self, collection: Collection, active: textfind.Model, progress: Progress, **options: Any
    ) -> Trainer[textfind.Model]:
        """With the option `quick=True`, the trainer continues `active` for a few seconds."""
        from paarvai.tasks.text.trainer import QuickTextTrainer, TextTrainer  # `find` does not need them

        return (QuickTextTrainer if options.get("quick") else TextTrainer)(collection, active, progress)
