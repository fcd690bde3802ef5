"""The instance detector together with a classifier of its regions."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np

from paarvai.core.bundle import Bundle
from paarvai.textfind.auto.model import DetectorModel
from paarvai.textfind.detection import Detection
from paarvai.textfind.methods import Model
from paarvai.textfind.region_classifier import RegionClassifier


@dataclass(frozen=True, eq=False)
class ClassifyingModel(DetectorModel):
    """Its detections' regions have a `category`. Its ONNX export is the detector's, without classes."""

    classifier: RegionClassifier = field(kw_only=True)

    def find(self, image: np.ndarray) -> Detection:
        return self.classifier.classify_detection(super().find(image), image)

    def to_bundle(self) -> Bundle:
        return self.classifier.add_to_bundle(super().to_bundle())


def replace_classifier(model: Model, classifier: RegionClassifier | None) -> Model:
    """Return `model` with `classifier`, or without any if that is None. Only `auto` can have one."""
    if not classifier and not isinstance(model, ClassifyingModel):
        return model
    fields = {entry.name: getattr(model, entry.name) for entry in dataclasses.fields(DetectorModel)}
    return ClassifyingModel(**fields, classifier=classifier) if classifier else DetectorModel(**fields)
