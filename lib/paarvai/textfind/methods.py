"""The three methods by name. Each is imported on first use, since their libraries are slow to load."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress
from paarvai.textfind.detection import Detection
from paarvai.textfind.examples import Example
from paarvai.textfind.feature_maps import FeatureMaps
from paarvai.textfind.parameters import FindParameters, PaperParameters

METHODS = ("auto", "measures", "paper")
MODELS_DIRECTORY = Path(__file__).with_name("models")
QUICK_EFFORT = 0.09  # up to this effort, `auto` trains only its decoder, in half the time per step


class Model(Protocol):
    @property
    def method(self) -> str: ...

    @property
    def parameters(self) -> FindParameters: ...

    @property
    def loss_curve(self) -> tuple[float, ...]: ...

    @property
    def max_input_side(self) -> int:
        """The long side, in pixels, beyond which the model gains nothing from an image."""

    @property
    def requires_retraining(self) -> bool:
        """Whether the model was trained by release 0.1.0 and can only approximate its results."""

    def find(self, image: np.ndarray) -> Detection:
        """Detect the text in `image`, which is uint8 RGB (height, width, 3) or gray (height, width)."""

    def compute_feature_maps(self, image: np.ndarray) -> FeatureMaps: ...

    def with_parameters(self, parameters: Any) -> Self: ...

    def needs_retraining(self, parameters: Any) -> bool:
        """Return whether `parameters` change the inputs that the weights were trained on."""

    def to_bundle(self) -> Bundle: ...


def find(image: np.ndarray, method: str = "auto") -> Detection:
    """Detect the text in `image`, uint8 RGB or gray of any size, with the pretrained model of `method`."""
    return load_pretrained(method).find(image)


@cache
def load_pretrained(method: str) -> Model:
    return from_bundle(Bundle.read(MODELS_DIRECTORY / f"{_validate_method(method)}.npz"))


def is_pretrained(model: Model) -> bool:
    """Return whether `model` has the pretrained model's arrays, whatever its parameters."""
    arrays, pretrained = model.to_bundle().arrays, load_pretrained(model.method).to_bundle().arrays
    return arrays.keys() == pretrained.keys() and all(
        np.array_equal(arrays[k], pretrained[k]) for k in arrays
    )


def from_bundle(bundle: Bundle) -> Model:
    """Invert `Model.to_bundle`."""
    match _validate_method(bundle.settings.get("method")):
        case "paper":
            from paarvai.textfind.paper import PaperModel

            return PaperModel.from_bundle(bundle)
        case "measures":
            from paarvai.textfind.mlp_ensemble import MeasuresModel

            return MeasuresModel.from_bundle(bundle)
        case _:
            from paarvai.textfind.auto.migration import is_legacy_bundle, migrate_bundle
            from paarvai.textfind.auto.model import DetectorModel

            if is_legacy_bundle(bundle):
                bundle = migrate_bundle(bundle, load_pretrained("auto").to_bundle())
            return DetectorModel.from_bundle(bundle)


def train(
    method: str,
    examples: Sequence[Example],
    parameters: FindParameters | None = None,
    progress: Progress = ignore_progress,
    *,
    effort: float = 1.0,
    initial_models: Sequence[Model] = (),
) -> Model:
    """Train a model on all of `examples`, which may load lazily.

    Args:
        method: `auto` fine-tunes the pretrained detector, `measures` fits an adapter on top of its pretrained
            model, and `paper` learns from the examples alone.
        examples: The labelled images.
        parameters: Those of the result. The default is the pretrained model's.
        progress: Called with the fraction done.
        effort: For `auto`, the fraction of the full schedule to run. `QUICK_EFFORT` is a quick fit.
        initial_models: For `auto`, models whose mean weights replace the pretrained ones as the start.

    Raises:
        InsufficientLabelsError: No pixel is labelled text, or none non-text.
    """
    pretrained: Any = load_pretrained(method)
    parameters = parameters or pretrained.parameters
    match method:
        case "paper":
            from paarvai.textfind.paper_training import train_paper

            return train_paper(examples, PaperParameters.from_dict(parameters.to_dict()), progress)
        case "measures":
            return pretrained.with_parameters(parameters).fit(examples, progress)
        case _:
            from paarvai.textfind.auto.fine_tuning import average_models, fine_tune

            initial = average_models([*initial_models] or [pretrained]).with_parameters(parameters)
            return fine_tune(initial, examples, effort, effort <= QUICK_EFFORT, progress)


def export_onnx(model: Model) -> bytes:
    """Return an `auto` model as one ONNX file that needs only standard operators.

    Its input `image` is uint8 RGB, (height, width, 3). Its outputs `text_probability` and
    `kernel_probability` are float32, (height, width). The metadata key `threshold` holds the model's
    threshold.
    """
    from paarvai.textfind.auto.model import DetectorModel

    if not isinstance(model, DetectorModel):
        raise InvalidInputError(f"Only the method 'auto' can be exported as ONNX, not {model.method!r}.")
    return model.export_onnx()


def _validate_method(method: object) -> str:
    if method not in METHODS:
        raise InvalidInputError(f"method must be one of {', '.join(METHODS)}, not {method!r}.")
    return str(method)
