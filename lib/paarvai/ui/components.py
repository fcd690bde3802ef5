"""Loading the Streamlit components in `static/`."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

STATIC_DIRECTORY = Path(__file__).parent / "static"

# Streamlit loads a script from a blob URL, where relative imports fail. This imports the served module.
_LOADER_SCRIPT = """
const module = await import(`${location.origin}/paarvai/static/NAME.js`);
export default module.mount;
"""


def load_component(name: str) -> Any:
    """Return the component of `name`.js, which exports `mount`, with its .html and .css if they exist."""
    html, css = _read_static_file(f"{name}.html"), _read_static_file(f"{name}.css")
    script = _LOADER_SCRIPT.replace("NAME", name)
    return st.components.v2.component(f"paarvai_{name}", html=html, css=css, js=script)


@cache
def _read_static_file(file_name: str) -> str | None:
    path = STATIC_DIRECTORY / file_name
    return path.read_text(encoding="utf-8") if path.exists() else None
