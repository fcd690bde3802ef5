"""The locations of the default workspace and of the app's own files."""

import os
from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
_IS_INSTALLED = (_PACKAGE_DIRECTORY / "site").is_dir()

# The directory of app.py: inside the package when installed from a wheel, else the checkout.
APP_DIRECTORY = _PACKAGE_DIRECTORY / "site" if _IS_INSTALLED else _PACKAGE_DIRECTORY.parents[1]


def get_default_store_path() -> Path:
    """Return `PAARVAI_STORE`, else the user's data directory if installed, else the checkout's `store/`."""
    if configured_path := os.environ.get("PAARVAI_STORE"):
        return Path(configured_path).expanduser()
    if _IS_INSTALLED:
        import platformdirs

        return platformdirs.user_data_path("paarvai", appauthor=False)
    return APP_DIRECTORY / "store"
