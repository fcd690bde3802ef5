"""Small values, snapshots and injected crashes for the workspace tests."""

import itertools
import os
import shutil
import sys
import traceback

import pytest

from paarvai.core.shapes import Shape
from paarvai.workspace.operations import put_shape

CRASH_EXIT_STATUS = 9


def put_box(shape_id, right=5, origin="drawn", model=""):
    return put_shape(Shape("box", "text", ((0, 0), (right, 5)), id=shape_id), origin, model)


def list_shape_ids(store, item_id="a"):
    return list(store.read(item_id).entries)


def read_files(directory):
    """Return the content of every file under `directory`, except lock files, by relative path."""
    paths = (path for path in directory.rglob("*") if path.is_file() and not path.name.endswith(".lock"))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


class SimulatedCrash(BaseException):
    """Stops the code under test as a kill would, since no handler in the product catches it."""


def crash_at_each_write(root, scratch_directory, work, stride=1):
    """Yield copies of the workspace `root` with `work(copy)` killed at each `stride`-th rename or delete.

    The work runs in a forked process that exits with no cleanup. The last copy is that of a complete run.
    """
    if not hasattr(os, "fork"):
        pytest.skip("The crashes are injected into forked processes.")
    for crash_index in itertools.count(0, stride):
        copy = shutil.copytree(root, scratch_directory / f"crash-{crash_index}")
        if not (process_id := os.fork()):
            _run_until_write(work, copy, crash_index)
        exit_status = os.waitstatus_to_exitcode(os.waitpid(process_id, 0)[1])
        assert exit_status in (0, CRASH_EXIT_STATUS)
        yield copy
        shutil.rmtree(copy)
        if exit_status == 0:
            return


def _run_until_write(work, root, crash_index):
    write_indices = itertools.count()

    def exit_at_write(event, arguments):
        is_write = event == "os.rename" or (event == "os.remove" and not str(arguments[0]).endswith(".lock"))
        if is_write and next(write_indices) == crash_index:
            os._exit(CRASH_EXIT_STATUS)

    sys.addaudithook(exit_at_write)
    try:
        work(root)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
