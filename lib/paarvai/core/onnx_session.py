"""Running ONNX networks within the thread limit."""

from pathlib import Path

import onnxruntime

from paarvai.core.threads import get_job_limit

LOG_ERRORS_ONLY = 3


def open_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    """Return a CPU session for the ONNX file or serialized graph `model`."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = get_job_limit()
    options.log_severity_level = LOG_ERRORS_ONLY
    # Idle threads would otherwise busy-wait.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
