"""The instance detector as a `Model`."""

import dataclasses
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Self

import cv2
import numpy as np
import onnxruntime

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InvalidInputError
from paarvai.core.onnx_session import open_session
from paarvai.imaging.resize import fit_image, fit_size, get_size, resize_image
from paarvai.textfind.adapter import Adapter
from paarvai.textfind.auto import network, onnx_graph
from paarvai.textfind.auto.network import Weights
from paarvai.textfind.detection import Detection
from paarvai.textfind.examples import convert_to_rgb
from paarvai.textfind.feature_maps import FeatureMaps, get_grid_size
from paarvai.textfind.parameters import FindParameters

FIRST_PASS_FRACTION = 0.625  # the square root of the first pass's area, over `working_side`, at a zoom of 1
ZOOM_RANGE = (0.75, 1.75)
MAX_SESSION_COUNT = 2  # each keeps the memory of its largest pass, so they are not kept with the models


@dataclass(frozen=True, eq=False)
class DetectorModel:
    """The network's weights, and the choices that fine-tuning made.

    Attributes:
        parameters: The working size and the threshold.
        weights: As `network` names them; float32 values that float16 holds exactly.
        granularity: The head in use, from `network.GRANULARITIES`.
        zoom: Scales the first pass, so that the labelled text has a size that the network sees well.
        loss_curve: The training loss, averaged over equal groups of steps.
        legacy_adapter: Present only in a model that release 0.1.0 trained.
    """

    method: ClassVar[str] = "auto"
    max_input_side: ClassVar[int] = 8192
    parameters: FindParameters
    weights: Weights
    granularity: str = network.GRANULARITIES[0]
    zoom: float = 1.0
    loss_curve: tuple[float, ...] = ()
    legacy_adapter: Adapter | None = None

    def __post_init__(self) -> None:
        if self.granularity not in network.GRANULARITIES:
            raise InvalidInputError(
                f"granularity must be one of {network.GRANULARITIES}, not {self.granularity!r}."
            )
        if not ZOOM_RANGE[0] <= self.zoom <= ZOOM_RANGE[1]:
            raise InvalidInputError(f"zoom must be from {ZOOM_RANGE[0]} to {ZOOM_RANGE[1]}, not {self.zoom}.")

    @property
    def requires_retraining(self) -> bool:
        return self.legacy_adapter is not None

    @property
    def first_side(self) -> float:
        """The square root of the first pass's area, in network pixels."""
        return FIRST_PASS_FRACTION * self.zoom * self.parameters.working_side

    def find(self, image: np.ndarray) -> Detection:
        maps = self.compute_feature_maps(image)
        return Detection(maps.probability, self.parameters.threshold, maps.kernel_probability)

    def compute_feature_maps(self, image: np.ndarray) -> FeatureMaps:
        """The maps have the working size or the last pass's, whichever is larger, up to `image`'s."""
        image, working_side = convert_to_rgb(image), self.parameters.working_side
        [[planes]] = _open_detection_session(self).run(None, {"image": image})
        size = fit_size(get_size(image), max(working_side, network.OUTPUT_STRIDE * max(planes.shape[1:])))
        probability, kernel_probability = (cv2.resize(plane, size) for plane in planes)
        maps = FeatureMaps(probability, lambda: self._compute_features(image), kernel_probability)
        return (
            self.legacy_adapter.apply(fit_image(image, working_side), maps) if self.legacy_adapter else maps
        )

    def export_onnx(self) -> bytes:
        if self.requires_retraining:
            raise InvalidInputError(
                "This model was trained by release 0.1.0. Train it again to export it as ONNX."
            )
        graph = onnx_graph.build_whole_image_graph(
            self.weights, self.granularity, self.first_side, full_size=True
        )
        graph.metadata_props.add(key="threshold", value=str(self.parameters.threshold))
        return graph.SerializeToString()

    def with_parameters(self, parameters: FindParameters) -> Self:
        return dataclasses.replace(self, parameters=parameters)

    def needs_retraining(self, parameters: FindParameters) -> bool:
        return parameters.working_side != self.parameters.working_side

    def to_bundle(self) -> Bundle:
        settings = {
            "method": self.method,
            "parameters": self.parameters.to_dict(),
            "granularity": self.granularity,
            "zoom": self.zoom,
            "loss_curve": list(self.loss_curve),
        }
        arrays = {name: layer.astype(np.float16) for name, layer in self.weights.items()}
        return Bundle(settings, arrays | (self.legacy_adapter.to_arrays() if self.legacy_adapter else {}))

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        settings, arrays = bundle.settings, bundle.arrays
        return cls(
            FindParameters.from_dict(settings["parameters"]),
            {name: arrays[name].astype(np.float32) for name in arrays if name.endswith((".weight", ".bias"))},
            settings["granularity"],
            settings["zoom"],
            tuple(settings["loss_curve"]),
            Adapter.from_arrays(arrays),
        )

    def _compute_features(self, image: np.ndarray) -> np.ndarray:
        """Return the decoder's features at the first pass's scale, on the grid of the working image."""
        scale = onnx_graph.compute_first_scale(get_size(image), self.first_side)
        multiple = network.INPUT_MULTIPLE
        width, height = (max(1, round(side * scale / multiple)) * multiple for side in get_size(image))
        working_image = fit_image(image, self.parameters.working_side)
        [[features]] = _open_feature_session(self).run(
            None, {"images": resize_image(working_image, (width, height))[None]}
        )
        return cv2.resize(features, get_grid_size(working_image))


@lru_cache(maxsize=MAX_SESSION_COUNT)
def _open_detection_session(model: DetectorModel) -> onnxruntime.InferenceSession:
    graph = onnx_graph.build_whole_image_graph(
        model.weights, model.granularity, model.first_side, full_size=False
    )
    return open_session(graph.SerializeToString())


@lru_cache(maxsize=MAX_SESSION_COUNT)
def _open_feature_session(model: DetectorModel) -> onnxruntime.InferenceSession:
    def run(operators: network.Operators, images: network.Tensor) -> list[network.Tensor]:
        return [network.run_decoder(operators, network.run_backbone(operators, images))]

    return open_session(onnx_graph.build_batch_graph(model.weights, run))
