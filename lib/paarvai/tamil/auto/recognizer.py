"""The pretrained parts of the line recognizer: backbone, sequence layers, script head and language model."""

from functools import cache
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from paarvai.core.bundle import Bundle
from paarvai.core.onnx_session import open_session
from paarvai.tamil.auto import alphabet, sequence
from paarvai.tamil.auto.language_model import LanguageModel

MODEL_DIRECTORY = Path(__file__).parent / "models"


def extract_features(line_image: np.ndarray) -> np.ndarray:
    """Return the frozen backbone's frames × features for a uint8 `line_image` with background 0."""
    inputs = {"strip": alphabet.normalize_contrast(line_image)[None, None]}
    return _get_backbone_session().run(None, inputs)[0][0, :, 0].T


def compute_log_probabilities(line_image: np.ndarray) -> np.ndarray:
    """Return the pretrained network's frames × symbols for one `line_image`."""
    return sequence.compute_log_probabilities([extract_features(line_image)], load_pretrained_weights())[0]


def compute_tamil_log_odds(features: np.ndarray) -> np.ndarray:
    """Return each frame's log odds of Tamil against other scripts. Fine-tuning does not affect them."""
    arrays = load_pretrained_bundle().arrays
    outputs = sequence.apply_sequence_layers([features], load_pretrained_weights())
    return (outputs @ arrays["script"] + arrays["script_bias"])[:, 0]


def select_weights(arrays: dict[str, np.ndarray]) -> sequence.Weights:
    """Return the sequence and output layers among `arrays`, as float32."""
    return {
        name: array.astype(np.float32, "C")
        for name, array in arrays.items()
        if name.startswith(("layer", "output"))
    }


@cache
def load_pretrained_bundle() -> Bundle:
    return Bundle.read(MODEL_DIRECTORY / "sequence.npz")


@cache
def load_pretrained_weights() -> sequence.Weights:
    return select_weights(load_pretrained_bundle().arrays)


@cache
def load_language_model() -> LanguageModel:
    return LanguageModel.from_arrays(Bundle.read(MODEL_DIRECTORY / "language_model.npz").arrays, "prose")


@cache
def _get_backbone_session() -> InferenceSession:
    return open_session(MODEL_DIRECTORY / "backbone.onnx")
