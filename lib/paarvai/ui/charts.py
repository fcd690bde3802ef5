"""The common style of Plotly charts."""

from typing import TYPE_CHECKING, Any

import streamlit as st

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

FONT_FAMILY = '"Source Sans", "Paarvai Tamil", sans-serif'


def render_chart(figure: Figure, height: int = 280, **options: Any) -> Any:
    """Render `figure` by `st.plotly_chart(**options)`. Plotly parses tags, so `html.escape` users' text."""
    figure.update_layout(
        height=height,
        margin={"l": 0, "r": 8, "t": 28 if figure.layout.title.text else 8, "b": 0},
        font_family=FONT_FAMILY,
        hoverlabel_font_family=FONT_FAMILY,
        legend={"orientation": "h", "yanchor": "bottom", "y": 1, "xanchor": "right", "x": 1},
    )
    return st.plotly_chart(figure, config={"displayModeBar": False}, **options)
