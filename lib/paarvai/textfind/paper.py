"""The method of Clark and Mirmehdi: five measures, normalized, combined, smoothed and thresholded."""

import dataclasses
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Self

import cv2
import numpy as np

from paarvai.core.bundle import Bundle
from paarvai.textfind import measures
from paarvai.textfind.detection import Detection
from paarvai.textfind.discs import build_disc_mask, sum_over_discs
from paarvai.textfind.examples import resize_to_working_side
from paarvai.textfind.feature_maps import FeatureMaps, resize_to_grid
from paarvai.textfind.measure_table import MEASURES
from paarvai.textfind.mlp import Mlp, sigmoid
from paarvai.textfind.parameters import PaperParameters

SCORE_UNIT = 2.0**-20  # scores are summed as integer multiples of this
MIN_RELATIVE_DEVIATION = 1e-6  # a map whose standard deviation is less than this times its mean is constant


@dataclass(frozen=True)
class Stages:
    """The maps at the working size. `raw`, `normalised` and `passes` are (5, height, width)."""

    parameters: PaperParameters
    gray: np.ndarray
    raw: np.ndarray
    normalised: np.ndarray
    passes: np.ndarray  # where each measure lies within its thresholds
    output: np.ndarray  # text minus non-text, from −1 to 1; with thresholds, 1 where all five pass
    smoothed: np.ndarray
    detection: Detection


@dataclass(frozen=True)
class PaperModel:
    """`network` is the 5-5-2 perceptron, and `loss_curve` its training loss in each epoch."""

    method: ClassVar[str] = "paper"
    requires_retraining: ClassVar[bool] = False
    parameters: PaperParameters
    network: Mlp
    loss_curve: tuple[float, ...] = ()

    @property
    def max_input_side(self) -> int:
        return self.parameters.working_side

    def find(self, image: np.ndarray) -> Detection:
        return self.stages(image).detection

    def compute_feature_maps(self, image: np.ndarray) -> FeatureMaps:
        stages = self.stages(image)
        return FeatureMaps(
            stages.detection.probability, lambda: np.arcsinh(resize_to_grid(stages.normalised, stages.gray))
        )

    def stages(self, image: np.ndarray, previous: Stages | None = None) -> Stages:
        """Run the method on `image`, reusing the measures of `previous` whose parameters are equal."""
        gray = convert_to_working_gray(image, self.parameters)
        raw = compute_five_measures(gray, self.parameters, previous)
        normalized = normalize_measures(raw)
        passes = apply_thresholds(normalized, self.parameters)
        if self.parameters.combine == "network":
            output = compute_network_output(self.network, normalized)
        else:
            output = np.where(passes.all(axis=0), np.float32(1), np.float32(-1))
        smoothed = smooth_over_discs(output, self.parameters.smoothing_radius)
        detection = Detection((smoothed + 1) / 2, self.parameters.threshold)
        return Stages(self.parameters, gray, raw, normalized, passes, output, smoothed, detection)

    def with_parameters(self, parameters: PaperParameters) -> Self:
        return dataclasses.replace(self, parameters=parameters)

    def needs_retraining(self, parameters: PaperParameters) -> bool:
        return any(
            measure.get_parameter_values(parameters) != measure.get_parameter_values(self.parameters)
            for measure in MEASURES
        )

    def to_bundle(self) -> Bundle:
        settings = {"parameters": self.parameters.to_dict(), "loss_curve": list(self.loss_curve)}
        return Bundle({"method": self.method, **settings}, self.network.to_arrays("network"))

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(
            PaperParameters.from_dict(bundle.settings["parameters"]),
            Mlp.from_arrays(bundle.arrays, "network", "logistic"),
            tuple(bundle.settings["loss_curve"]),
        )


def convert_to_working_gray(image: np.ndarray, parameters: PaperParameters) -> np.ndarray:
    return cv2.cvtColor(resize_to_working_side(image, parameters.working_side), cv2.COLOR_RGB2GRAY)


def compute_five_measures(
    gray: np.ndarray, parameters: PaperParameters, previous: Stages | None = None
) -> np.ndarray:
    """Return M1 to M5 of the uint8 `gray`, as (5, height, width) float32. See `PaperModel.stages`."""
    get_edges = cache(lambda: measures.compute_sobel_edges(gray))
    compute_orientation = cache(
        lambda radius: measures.compute_orientation_measures(get_edges(), radius, parameters.directions)
    )
    computations = (
        lambda: measures.compute_gray_variance(gray, parameters.variance_radius),
        lambda: measures.compute_edge_density(get_edges(), parameters.density_radius),
        lambda: measures.compute_histogram_change(gray, parameters.change_radius, parameters.grey_bins),
        lambda: compute_orientation(parameters.asymmetry_radius)[0],
        lambda: compute_orientation(parameters.concentration_radius)[1],
    )
    if previous and not np.array_equal(previous.gray, gray):
        previous = None
    raw = np.empty((5, *gray.shape), np.float32)
    for index, (measure, compute) in enumerate(zip(MEASURES, computations, strict=True)):
        if previous and measure.get_parameter_values(previous.parameters) == measure.get_parameter_values(
            parameters
        ):
            raw[index] = previous.raw[index]
        else:
            raw[index] = compute()
    return raw


def normalize_measures(raw: np.ndarray) -> np.ndarray:
    """Return each map of `raw` with mean 0 and standard deviation 1. A constant map becomes 0."""
    normalized = np.zeros_like(raw)
    for plane, result in zip(raw, normalized, strict=True):
        mean, deviation = (value.item() for value in cv2.meanStdDev(plane))
        if deviation > MIN_RELATIVE_DEVIATION * mean:
            np.subtract(plane, mean, out=result)
            result /= deviation
    return normalized


def apply_thresholds(normalized: np.ndarray, parameters: PaperParameters) -> np.ndarray:
    """Return where each of the five `normalized` measures lies strictly between its thresholds."""
    bands = [measure.get_threshold_band(parameters) for measure in MEASURES]
    return np.stack(
        [(plane > low) & (plane < high) for plane, (low, high) in zip(normalized, bands, strict=True)]
    )


def compute_network_output(network: Mlp, normalized: np.ndarray) -> np.ndarray:
    """Return the text output minus the non-text output, in [−1, 1], for (measure count, height, width)."""
    text, non_text = sigmoid(network.compute_logits(normalized.reshape(len(normalized), -1).T)).T
    return (text - non_text).reshape(normalized.shape[1:])


def smooth_over_discs(score: np.ndarray, radius: int) -> np.ndarray:
    """Return the mean of `score`, which is in [−1, 1], over a disc of `radius` pixels at each pixel."""
    return sum_over_discs(
        np.rint(score / SCORE_UNIT).astype(np.int32), radius, SCORE_UNIT / build_disc_mask(radius).sum()
    )
