"""The model files that `find --model` reads: Paarvai's own, and ONNX exports."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np

from paarvai import textfind
from paarvai.core.errors import InvalidInputError
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.models.transfer import open_model_file
from paarvai.tasks.text.labels import ENGINE
from paarvai.workspace.collection import Collection


@contextmanager
def open_text_model(collection: Collection, path: Path) -> Iterator[ModelReference]:
    """Yield a reference to the text model in `path`, without adding it to the workspace."""
    if path.suffix.lower() == ".onnx":
        reference = _OnnxReference(ENGINE, "auto", path.name, file=path)
        try:
            reference.load().find(np.zeros((64, 64, 3), np.uint8))
        except Exception as error:  # onnxruntime has no common base class for its errors
            raise InvalidInputError(
                f"{path.name} is not a text model exported by Paarvai: {error}"
            ) from error
        yield reference
    else:
        with open_model_file(collection, path, ENGINE) as archived:
            yield archived


class _OnnxReference(ModelReference):
    def load(self) -> _OnnxDetector:
        return _load_onnx_detector(self.file)


class _OnnxDetector:
    """Runs the output of `textfind.export_onnx`, with the part of `textfind.Model` that `find` uses."""

    max_input_side = 8192

    def __init__(self, file: Path | bytes) -> None:
        from paarvai.core.onnx_session import open_session

        self._session = open_session(file)

    def find(self, image: np.ndarray) -> textfind.Detection:
        text, kernel = self._session.run(["text_probability", "kernel_probability"], {"image": image})
        threshold = float(self._session.get_modelmeta().custom_metadata_map.get("threshold", 0.5))
        return textfind.Detection(text, threshold, kernel)


_load_onnx_detector = lru_cache(maxsize=1)(_OnnxDetector)
