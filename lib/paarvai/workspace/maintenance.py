"""The lock that backups, restores and purges share, and finishing what a killed one left."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from paarvai.core.errors import WorkspaceError
from paarvai.workspace.database import hold_lock
from paarvai.workspace.purge import PURGE_RECORD_NAME, finish_purge
from paarvai.workspace.restore import RESTORE_DIRECTORY, finish_restore
from paarvai.workspace.staging import remove_abandoned_directories


@contextmanager
def lock_for_maintenance(root: Path, timeout: float = -1) -> Iterator[None]:
    """Exclude other backups, restores and purges, after finishing any that was interrupted.

    Raises:
        TimeoutError: After `timeout` seconds, unless that is negative.
    """
    with hold_lock(root / ".maintenance.lock", timeout):
        finish_restore(root)
        finish_purge(root)
        yield


def recover_workspace(root: Path) -> None:
    """Finish or remove what killed processes left. A failure is logged, so that the workspace still opens."""
    remove_abandoned_directories(root)
    if (root / RESTORE_DIRECTORY).exists() or (root / PURGE_RECORD_NAME).exists():
        try:
            with suppress(TimeoutError), lock_for_maintenance(root, timeout=0):
                pass
        except WorkspaceError as error:
            logging.getLogger("paarvai").warning("An interrupted restore or purge is pending. %s", error)
