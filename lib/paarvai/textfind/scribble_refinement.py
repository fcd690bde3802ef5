"""Propagating the scribbles on one image to similar areas, as they are drawn."""

from functools import cache

import cv2
import numpy as np

from paarvai.core.bundle import Bundle
from paarvai.core.regions import NON_TEXT, TEXT
from paarvai.imaging.resize import get_size, resize_image
from paarvai.textfind.affinity import MAX_LOGIT, AffinityFeatures
from paarvai.textfind.detection import Detection
from paarvai.textfind.examples import compute_class_fractions, convert_to_rgb
from paarvai.textfind.methods import MODELS_DIRECTORY, Model
from paarvai.textfind.mlp import Mlp, logit, sigmoid

SMOOTHING_SIGMA = 0.6  # grid cells


class ScribbleRefiner:
    """Refines `model`'s detection on `image` (uint8 RGB or gray) with scribbles.

    A pretrained perceptron, trained on simulated corrections, maps each cell's affinity with the scribbled
    cells to a change in the model's log odds. It keeps no state between updates, so erasing undoes a
    scribble.
    """

    def __init__(self, model: Model, image: np.ndarray) -> None:
        image = convert_to_rgb(image)
        maps = model.compute_feature_maps(image)
        self._initial = Detection(maps.probability, model.parameters.threshold, maps.kernel_probability)
        self._affinity = AffinityFeatures(image, maps)
        self._network = _load_refinement_network(model.method)
        empty = np.zeros_like(self._affinity.probability)
        self._initial_logits = self._network.compute_logits(self._affinity.build_inputs(empty, empty))

    def update(self, labels: np.ndarray) -> Detection:
        """Return the detection that obeys `labels`, a `core.regions` mask of any size."""
        initial, grid_shape = self._initial, self._affinity.probability.shape
        text, non_text = compute_class_fractions(labels, grid_shape)
        if not (text.any() or non_text.any()):
            return initial
        size = get_size(initial.probability)
        change = (
            self._network.compute_logits(self._affinity.build_inputs(text, non_text)) - self._initial_logits
        )
        change = resize_image(cv2.GaussianBlur(change.reshape(grid_shape), (3, 3), SMOOTHING_SIGMA), size)
        probability = sigmoid(logit(initial.probability).clip(-MAX_LOGIT, MAX_LOGIT) + change)
        painted = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
        probability[painted == TEXT], probability[painted == NON_TEXT] = 1, 0
        return Detection(probability, initial.threshold, initial.kernel_probability)


@cache
def _load_refinement_network(method: str) -> Mlp:
    return Mlp.from_arrays(Bundle.read(MODELS_DIRECTORY / "live.npz").arrays, method)
