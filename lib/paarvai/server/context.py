"""Process-wide state of the server: its workspace and its public addresses."""

import os
from functools import cache

from paarvai.workspace.store import Workspace

CLASS_ADDRESSES_VARIABLE = "PAARVAI_CLASS_ADDRESSES"


@cache
def get_workspace() -> Workspace:
    """Return the workspace that this process serves."""
    return Workspace()


def get_class_addresses() -> list[str]:
    """Return the base URLs at which guests reach the server. Empty if it listens only on loopback."""
    return os.environ.get(CLASS_ADDRESSES_VARIABLE, "").split()
