"""Matrix multiplication by ONNX Runtime, which is three times as fast as NumPy's on some processors."""

from functools import cache
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from paarvai.core.onnx_session import open_session

GRAPH_PATH = Path(__file__).parent / "models" / "matmul.onnx"  # one MatMul node with two inputs


def matmul(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return `left @ right` for float32 matrices."""
    return _get_session().run(None, {"left": left, "right": right})[0]


@cache
def _get_session() -> InferenceSession:
    return open_session(GRAPH_PATH)
