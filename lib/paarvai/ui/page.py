"""Page layout: the heading, the empty state and tabs."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from paarvai.server.context import get_workspace
from paarvai.tasks.jobs import launcher
from paarvai.tasks.samples import ENGINES, SAMPLES_COLLECTION, load_samples
from paarvai.ui.session import select_collection, set_query_parameter

SAMPLES_TOPIC = "samples"  # every page passes it to `render_job_panel`


def render_heading(title: str, description: str = "") -> DeltaGenerator:
    """Render the title row, and return it. Widgets added to it are placed at its right end."""
    row = st.container(horizontal=True, vertical_alignment="center", key="heading")
    row.title(title, width="content", anchor=False)
    if description:
        row.caption(description, width="stretch")
    return row


def render_empty_state(title: str, instructions: str, engine: str) -> DeltaGenerator:
    """Render `instructions` and a button for the samples of `engine`. Return the container between them."""
    with st.container(horizontal_alignment="center"), st.container(border=True, width=680):
        st.subheader(title, anchor=False)
        st.markdown(instructions)
        container = st.container()
        with st.container(horizontal=True, vertical_alignment="center"):
            render_samples_button([engine])
            st.caption("Generated examples, in a collection of their own.")
    return container


def render_tabs(renderers: Mapping[str, Callable[[], None]]) -> None:
    """Render a tab for each key of `renderers`, and call only the open tab's. The URL records it."""
    linked_tab = st.query_params.get("tab")
    initial_tab = st.session_state.setdefault("initial-tab", linked_tab if linked_tab in renderers else None)
    default = initial_tab if initial_tab in renderers else None  # the session may have begun on another page
    tabs = st.tabs(list(renderers), default=default, key="tabs", on_change="rerun")
    for name, tab in zip(renderers, tabs, strict=True):
        if tab.open:
            set_query_parameter("tab", name)
            with tab:
                renderers[name]()


def format_local_time(timestamp: str) -> str:
    """Format an ISO 8601 `timestamp` in the server's time zone, to the minute."""
    return datetime.fromisoformat(timestamp).astimezone().strftime("%Y-%m-%d %H:%M")


def render_samples_button(engines: Sequence[str] = ENGINES, primary: bool = False) -> None:
    """Render a button that generates the samples of `engines` and selects their collection."""

    def start_sample_job() -> None:
        collection = get_workspace().get_own_collection(SAMPLES_COLLECTION)
        launcher.start_job(collection, SAMPLES_TOPIC, "Making samples", load_samples, engines=list(engines))
        select_collection(collection)

    st.button(
        "Load samples",
        icon=":material/auto_awesome:",
        on_click=start_sample_job,
        type="primary" if primary else "secondary",
    )
