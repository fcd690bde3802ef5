"""Mapping a pure function over a batch of inputs, in local processes or on a Dask cluster."""

import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress
from paarvai.core.threads import get_job_limit, set_job_limit

Work = Callable[[Any], Any]

WORKER_CRASH_MESSAGE = "it crashed the process that worked on it, perhaps for lack of memory"
PREFETCH_PER_CORE = 4  # submitted inputs; their results wait in memory until they are yielded in order
MAX_WINDOWS_PROCESS_COUNT = 61  # ProcessPoolExecutor's limit there

# Set by `cluster.on_cluster`: maps a function over inputs on the cluster.
cluster_map: ContextVar[Callable[[Work, Sequence[Any]], Iterator[Any]] | None] = ContextVar(
    "cluster_map", default=None
)


def run_batch[Input, Result](
    work: Callable[[Input], Result],
    inputs: Sequence[Input],
    progress: Progress,
    message: str,
    min_inputs_per_process: int = 8,
    allow_cluster: bool = False,
) -> Iterator[tuple[Input, Result | InvalidInputError]]:
    """Yield each input with `work(input)`, or with the InvalidInputError that it raised, in order.

    Args:
        work: Pickled for each input: a module-level function, or a `partial` of one with small arguments.
        inputs: The batch.
        progress: Receives the fraction done and `message`.
        message: Describes the work.
        min_inputs_per_process: The number of inputs that justifies starting another process.
        allow_cluster: Whether `work` writes nothing and accepts a file's content in place of each Path.
    """
    guarded_work = partial(_call_catching_input_error, work)
    process_count = min(get_job_limit(), len(inputs) // min_inputs_per_process)
    if sys.platform == "win32":
        process_count = min(process_count, MAX_WINDOWS_PROCESS_COUNT)
    if allow_cluster and (map_on_cluster := cluster_map.get()):
        results = map_on_cluster(guarded_work, inputs)
    elif process_count > 1:
        results = _map_with_crash_recovery(guarded_work, inputs, process_count)
    else:
        results = map(guarded_work, inputs)
    progress(0.0, message)
    for done_count, pair in enumerate(zip(inputs, results, strict=True), start=1):
        yield pair
        progress(done_count / len(inputs), f"{message}: {done_count:,} of {len(inputs):,}")


def _call_catching_input_error(work: Work, batch_input: Any) -> Any:
    try:
        return work(batch_input)
    except InvalidInputError as error:
        return error


def _map_with_crash_recovery(work: Work, inputs: Sequence[Any], process_count: int) -> Iterator[Any]:
    """After a process dies, retry the next input alone, to determine whether it was the cause."""
    done_count = 0
    while done_count < len(inputs):
        try:
            for result in _map_in_pool(work, inputs[done_count:], process_count):
                done_count += 1
                yield result
        except BrokenProcessPool:
            try:
                yield from _map_in_pool(work, inputs[done_count : done_count + 1], 1)
            except BrokenProcessPool:
                yield InvalidInputError(WORKER_CRASH_MESSAGE)
            done_count += 1


def _map_in_pool(work: Work, inputs: Sequence[Any], process_count: int) -> Iterator[Any]:
    context, thread_count = multiprocessing.get_context("spawn"), get_job_limit() // process_count
    with ProcessPoolExecutor(process_count, context, _initialize_worker, (thread_count,)) as pool:
        pending: deque[Future[Any]] = deque()
        for batch_input in inputs:
            pending.append(pool.submit(work, batch_input))
            if len(pending) > PREFETCH_PER_CORE * process_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _initialize_worker(thread_count: int) -> None:
    set_job_limit(thread_count)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
