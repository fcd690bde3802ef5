"""Running batches on a Dask cluster, whose workers have Paarvai installed but share no file system."""

import io
import pickle
import time
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from paarvai.core.errors import ClusterError, InvalidInputError
from paarvai.core.threads import set_job_limit
from paarvai.tasks.io.input_files import read_file
from paarvai.tasks.jobs.parallel import PREFETCH_PER_CORE, WORKER_CRASH_MESSAGE, Work, cluster_map

RELEASE = version("paarvai")
CONNECT_TIMEOUT_SECONDS = 5
WORKER_TIMEOUT_SECONDS = 60  # how long the cluster may have no worker
POLL_INTERVAL_SECONDS = 0.2


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Within the block, find text, read and index slides on the workers of the scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError as error:
        raise ClusterError(
            "A cluster needs the dask extra. In a checkout: python start.py --install dask"
        ) from error
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address}. The address has the form tcp://HOST:PORT."
        ) from error
    token = cluster_map.set(partial(_map_on_cluster, client))
    try:
        with client:
            yield
    finally:
        cluster_map.reset(token)


def _map_on_cluster(client: Any, work: Work, inputs: Sequence[Any]) -> Iterator[Any]:
    """Yield results in order. A file is uploaded once for each run of consecutive inputs that use it."""
    pending: deque[tuple[str, Any]] = deque()  # a worker's address, and a future or an error
    uploads: dict[Path, Any] = {}
    try:
        for batch_input in inputs:
            core_counts = _wait_for_workers(client)
            while len(pending) >= PREFETCH_PER_CORE * sum(core_counts.values()):
                yield _wait_for_result(client, pending.popleft()[1])
            # Dask's own placement keeps all pages of a large file on the one worker that holds the file.
            busy_workers = [
                worker
                for worker, future in pending
                if not (isinstance(future, InvalidInputError) or future.done())
            ]
            worker = min(core_counts, key=lambda worker: busy_workers.count(worker) / core_counts[worker])
            submit = partial(client.submit, pure=False, workers=[worker], allow_other_workers=True)
            call, files = _serialize_call(work, batch_input)
            try:
                with warnings.catch_warnings(action="ignore"):  # about large arguments
                    # Not `scatter`: the scheduler keeps a task's arguments, so a file outlives its worker.
                    uploads = {file: uploads.get(file) or submit(bytes, read_file(file)) for file in files}
                pending.append((worker, submit(_execute_call, RELEASE, call, *uploads.values())))
            except InvalidInputError as error:
                pending.append(("", error))
        while pending:
            yield _wait_for_result(client, pending.popleft()[1])
    except (CancelledError, OSError, RuntimeError) as error:
        raise ClusterError(f"The cluster stopped answering, or cannot run Paarvai: {error}") from error


def _wait_for_workers(client: Any) -> dict[str, int]:
    """Return the core count of each worker, by address, once there is at least one."""
    deadline = time.monotonic() + WORKER_TIMEOUT_SECONDS
    while client.status == "running":
        if core_counts := client.nthreads():
            return core_counts
        if time.monotonic() > deadline:
            raise ClusterError(f"The cluster has had no worker for {WORKER_TIMEOUT_SECONDS} seconds.")
        time.sleep(POLL_INTERVAL_SECONDS)
    raise ConnectionError(f"the client's status is {client.status!r}")


def _wait_for_result(client: Any, future: Any) -> Any:
    from distributed import KilledWorker

    while not isinstance(future, InvalidInputError):
        try:
            return future.result(timeout=1)
        except TimeoutError:
            _wait_for_workers(client)
        except KilledWorker:
            return InvalidInputError(WORKER_CRASH_MESSAGE)
        except ImportError as error:
            raise ClusterError(f"Install Paarvai {RELEASE} on every worker: {error}") from error
    return future


def _serialize_call(work: Work, batch_input: Any) -> tuple[bytes, list[Path]]:
    """Pickle the call with an index in place of each Path, and return it with those paths."""
    indices: dict[Path, int] = {}

    class PathPickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            return indices.setdefault(value, len(indices)) if isinstance(value, Path) else None

    PathPickler(call := io.BytesIO()).dump((work, batch_input))
    return call.getvalue(), list(indices)


def _execute_call(client_release: str, call: bytes, *file_contents: bytes) -> Any:
    """On a worker, run a serialized call with each file's content in place of its Path."""
    if client_release != RELEASE:  # the pretrained models may differ
        raise ClusterError(
            f"A worker has Paarvai {RELEASE}, and the client has {client_release}. They must be the same."
        )
    set_job_limit(1)  # Dask runs one task per core

    class ContentUnpickler(pickle.Unpickler):
        def persistent_load(self, index: Any) -> bytes:
            return file_contents[index]

    work, batch_input = ContentUnpickler(io.BytesIO(call)).load()
    return work(batch_input)
