"""A temporary directory that is deleted even if the process is killed."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paarvai.tasks.io.processes import start_detached_process

# Reading stdin returns when the parent's end of the pipe closes, however the parent ends.
_CLEANUP_SCRIPT = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def create_temporary_directory() -> Iterator[Path]:
    """Yield a new directory under the system's temporary directory, and delete it afterwards."""
    directory = Path(tempfile.mkdtemp(prefix="paarvai-"))
    command = [sys.executable, "-I", "-S", "-c", _CLEANUP_SCRIPT, str(directory)]
    with start_detached_process(command, subprocess.PIPE, subprocess.DEVNULL) as cleaner:
        try:
            yield directory
        finally:
            shutil.rmtree(directory, ignore_errors=True)
            cleaner.kill()
