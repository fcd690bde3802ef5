"""Temperature scaling of the kernel output, which sets how many doubtful regions a trained model keeps.

The temperature leaves a kernel's outline at a probability of 0.5 where it is, but moves its mean probability,
on which `instances` drops kernels.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from paarvai.core.metrics import ConfusionCounts
from paarvai.imaging.resize import get_size
from paarvai.textfind.auto import network
from paarvai.textfind.auto.model import DetectorModel
from paarvai.textfind.box_matching import match_boxes
from paarvai.textfind.examples import Example
from paarvai.textfind.mlp import logit, sigmoid

LOGIT_GAINS = (1.0, 0.75, 1.35, 0.55, 1.8)  # inverse temperatures, the mildest first
MIN_HMEAN_GAIN = 0.02  # over the best milder gain; smaller differences on training images did not generalize
KERNEL_CHANNELS = np.s_[4:]  # of a head, before its pixels are shuffled


def calibrate_kernel(model: DetectorModel, examples: Sequence[Example]) -> DetectorModel:
    """Return `model` with the gain that has the best box H-mean on `examples`, which are finished."""
    if not examples:
        return model
    counts = dict.fromkeys(LOGIT_GAINS, ConfusionCounts())
    for example in examples:
        detection = model.find(example.image)
        assert detection.kernel_probability is not None
        logits = logit(detection.kernel_probability)
        for gain in LOGIT_GAINS:
            scaled = dataclasses.replace(detection, kernel_probability=sigmoid(gain * logits))
            polygons = [region.polygon for region in scaled.regions(get_size(example.image))]
            counts[gain] += match_boxes(polygons, example.polygons, example.ignored_polygons).counts
    best_gain = LOGIT_GAINS[0]
    for gain in LOGIT_GAINS:
        if counts[gain].f1 > counts[best_gain].f1 + MIN_HMEAN_GAIN:
            best_gain = gain
    head = {
        name: layer.copy() for name, layer in model.weights.items() if f"head.{model.granularity}." in name
    }
    for layer in head.values():
        layer[KERNEL_CHANNELS] *= best_gain
    return dataclasses.replace(model, weights=model.weights | network.round_weights(head))
