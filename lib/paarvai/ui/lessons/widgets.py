"""Widgets and URL state of the Lessons page."""

import html

import streamlit as st

from paarvai.ui.components import STATIC_DIRECTORY
from paarvai.ui.lessons.lesson import Figure

STYLESHEET = STATIC_DIRECTORY / "lessons.css"


def navigate_to_step(lesson: str, step: str = "") -> None:
    """Set the query to `lesson` and `step`. Slider values are dropped; the image is kept within a lesson."""
    preserved_keys = ("collection", "picture") if st.query_params.get("lesson") == lesson else ("collection",)
    query = {name: st.query_params[name] for name in preserved_keys if name in st.query_params}
    st.query_params.from_dict({**query, "lesson": lesson, "step": step})


def render_figure_image(url: str, description: str) -> None:
    st.html(f'<img class="lesson-figure" src="{url}" alt="{html.escape(description)}">')


def render_metrics(figure: Figure) -> None:
    with st.container(horizontal=True, gap="medium"):
        for name, value in figure.metrics.items():
            st.metric(name, format(value, figure.metric_format), width="content")
