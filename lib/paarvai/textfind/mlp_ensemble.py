"""The `measures` method: one perceptron classifies the measures at three octaves; a second adds context."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from typing import ClassVar, Self

import cv2
import numpy as np

from paarvai.core.bundle import Bundle
from paarvai.core.progress import Progress
from paarvai.imaging.resize import get_size, resize_image
from paarvai.textfind.adapter import Adapter, fit_adapter
from paarvai.textfind.context import compute_context_features
from paarvai.textfind.detection import Detection
from paarvai.textfind.examples import Example, resize_to_working_side
from paarvai.textfind.feature_maps import FeatureMaps, resize_to_grid
from paarvai.textfind.mlp import Mlp, sigmoid
from paarvai.textfind.parameters import FindParameters
from paarvai.textfind.pyramid import OCTAVES, build_measure_pyramid, stack_octave_features

FEATURE_LEVEL_COUNT = 5  # pyramid levels that the adapter and scribble refinement see
SMOOTHING_SIGMA = 0.6  # grid cells


@dataclass(frozen=True)
class MeasuresModel:
    """A frozen ensemble of (local, context) perceptron `pairs`, and the `adapter` trained on user labels."""

    method: ClassVar[str] = "measures"
    requires_retraining: ClassVar[bool] = False
    parameters: FindParameters
    pairs: tuple[tuple[Mlp, Mlp], ...]
    loss_curve: tuple[float, ...] = ()
    adapter: Adapter | None = None

    @property
    def max_input_side(self) -> int:
        return self.parameters.working_side

    def find(self, image: np.ndarray) -> Detection:
        return Detection(self.compute_feature_maps(image).probability, self.parameters.threshold)

    def compute_feature_maps(self, image: np.ndarray) -> FeatureMaps:
        image, maps = self._run_ensemble(image)
        return self.adapter.apply(image, maps) if self.adapter else maps

    def fit(self, examples: Sequence[Example], progress: Progress) -> Self:
        """Return this model with a new adapter, or with none if cross-validation shows no gain."""
        adapter, losses = fit_adapter(examples, self._run_ensemble, progress)
        return dataclasses.replace(self, adapter=adapter, loss_curve=tuple(losses))

    def with_parameters(self, parameters: FindParameters) -> Self:
        return dataclasses.replace(self, parameters=parameters)

    def needs_retraining(self, parameters: FindParameters) -> bool:
        return parameters.working_side != self.parameters.working_side

    def to_bundle(self) -> Bundle:
        settings = {"parameters": self.parameters.to_dict(), "loss_curve": list(self.loss_curve)}
        arrays: dict[str, np.ndarray] = {}
        for index, (local, context) in enumerate(self.pairs):
            arrays |= local.to_arrays(f"local{index}") | context.to_arrays(f"in_context{index}")
        return Bundle(
            {"method": self.method, **settings}, arrays | (self.adapter.to_arrays() if self.adapter else {})
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        settings, arrays = bundle.settings, bundle.arrays
        pairs = tuple(
            (Mlp.from_arrays(arrays, f"local{index}"), Mlp.from_arrays(arrays, f"in_context{index}"))
            for index in takewhile(lambda index: f"local{index}.0" in arrays, count())
        )
        parameters = FindParameters.from_dict(settings["parameters"])
        return cls(parameters, pairs, tuple(settings["loss_curve"]), Adapter.from_arrays(arrays))

    def _run_ensemble(self, image: np.ndarray) -> tuple[np.ndarray, FeatureMaps]:
        """Return `image` at the working size, and the maps of the pairs' mean log odds."""
        image = resize_to_working_side(image, self.parameters.working_side)
        levels = build_measure_pyramid(image)
        logits = [
            context.compute_logit_map(build_context_inputs(local, levels)) for local, context in self.pairs
        ]
        smoothed = cv2.GaussianBlur(np.mean(logits, axis=0), (3, 3), SMOOTHING_SIGMA)
        probability = resize_image(sigmoid(smoothed), get_size(image))
        return image, FeatureMaps(probability, lambda: resize_to_grid(levels[:FEATURE_LEVEL_COUNT], image))


def build_context_inputs(local: Mlp, levels: Sequence[np.ndarray]) -> np.ndarray:
    """Return the context perceptron's inputs, (rows, columns, input count), from the pyramid `levels`.

    They are the last hidden layer of `local` at each octave, and the context features of its predictions.
    """
    grid_size, hidden_layers, predictions, contexts = get_size(levels[0]), [], [], []
    for octave in OCTAVES:
        features = stack_octave_features(levels, octave)
        hidden = local.compute_last_hidden(features.reshape(-1, features.shape[2]))
        hidden = hidden.reshape(*features.shape[:2], -1)
        prediction = sigmoid(hidden @ local.weights[-1] + local.biases[-1])[..., 0]
        hidden_layers.append(resize_image(hidden, grid_size))
        predictions.append(resize_image(prediction, grid_size))
        contexts.append(resize_image(cv2.merge(compute_context_features(prediction)), grid_size))
    mean_context = cv2.merge(compute_context_features(np.mean(predictions, axis=0)))
    return np.dstack([*hidden_layers, *contexts, mean_context])
