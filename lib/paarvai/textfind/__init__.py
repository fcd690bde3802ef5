"""Text detection in photos and scans.

detection = paarvai.textfind.find(rgb)
detection.mask((width, height)), detection.regions((width, height))

Importing this loads none of scikit-learn, numba, onnxruntime and JAX. The paper's stages are in `paper` and
`measures`, and the instance detector is in `auto`.
"""

from paarvai.textfind.detection import Detection, Region
from paarvai.textfind.examples import Example
from paarvai.textfind.measure_table import MEASURES, Measure
from paarvai.textfind.methods import (
    METHODS,
    QUICK_EFFORT,
    Model,
    export_onnx,
    find,
    from_bundle,
    is_pretrained,
    load_pretrained,
    train,
)
from paarvai.textfind.parameters import FindParameters, PaperParameters
from paarvai.textfind.scribble_refinement import ScribbleRefiner

__all__ = [
    "MEASURES",
    "METHODS",
    "QUICK_EFFORT",
    "Detection",
    "Example",
    "FindParameters",
    "Measure",
    "Model",
    "PaperParameters",
    "Region",
    "ScribbleRefiner",
    "export_onnx",
    "find",
    "from_bundle",
    "is_pretrained",
    "load_pretrained",
    "train",
]
