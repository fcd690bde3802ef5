"""A grid of captioned, clickable images."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import streamlit as st

from paarvai.ui.components import load_component


@dataclass(frozen=True)
class Tile:
    """One image of the grid. `name` identifies it in `pop_clicked_tile`."""

    name: str
    url: str
    title: str
    detail: str = ""


def render_tiles(key: str, tiles: Sequence[Tile], columns: int, height: str, current: str = "") -> None:
    """Render `tiles` in `columns` columns, each of CSS `height`, and highlight the one named `current`."""

    def record_click() -> None:
        st.session_state[f"{key}-picked"] = st.session_state[key].get("picked")

    data = {"tiles": list(map(asdict, tiles)), "columns": columns, "height": height, "current": current}
    load_component("tiles")(key=key, data=data, on_picked_change=record_click)


def pop_clicked_tile(key: str) -> str | None:
    """Return the name of the tile that was just clicked, once. Call it before or after `render_tiles`."""
    return st.session_state.pop(f"{key}-picked", None)
