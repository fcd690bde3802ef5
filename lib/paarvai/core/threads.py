"""One limit on processes and threads, kept in the environment so that child processes inherit it."""

import os

_LIMIT_VARIABLES = (
    "PAARVAI_JOBS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)


def get_job_limit() -> int:
    """Return `PAARVAI_JOBS`, or else the number of cores that this process may use."""
    return int(os.environ.get("PAARVAI_JOBS") or os.process_cpu_count() or 1)


def set_job_limit(job_count: int) -> None:
    """Set the limit. Call this before importing the numerical libraries, which read it only once."""
    os.environ.update(dict.fromkeys(_LIMIT_VARIABLES, str(job_count)))
