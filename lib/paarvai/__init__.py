"""Paarvai: a workbench for document images.

The engines load on first use: `paarvai.textfind`, `paarvai.slides` and `paarvai.tamil`.
"""

import importlib
import os
from types import ModuleType

# onnxruntime reads this once, on import; its API switch takes effect too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> ModuleType:
    if name in ("textfind", "slides", "tamil", "imaging"):
        return importlib.import_module(f"paarvai.{name}")
    raise AttributeError(f"module 'paarvai' has no attribute {name!r}")
