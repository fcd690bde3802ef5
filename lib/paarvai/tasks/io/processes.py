"""Starting a process that outlives its parent and the parent's terminal."""

import subprocess
import sys
from collections.abc import Sequence
from typing import IO

# CreateProcess flags, which `subprocess` defines only on Windows. With DETACHED_PROCESS instead of a
# hidden console, every child of the process would open a console window.
CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW = 0x00000200, 0x08000000


def start_detached_process(
    command: Sequence[str], stdin: int, output: int | IO[bytes]
) -> subprocess.Popen[bytes]:
    """Start `command` out of reach of Ctrl+C and of a closing terminal. `output` takes stdout and stderr."""
    is_windows = sys.platform == "win32"
    return subprocess.Popen(
        command,
        stdin=stdin,
        stdout=output,
        stderr=output,
        start_new_session=not is_windows,
        creationflags=CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW if is_windows else 0,
    )
