"""Download buttons for tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from paarvai.formats.csv_writer import encode_csv


def render_csv_button(rows: Sequence[Mapping[str, Any]], file_name: str, label: str = "Download CSV") -> None:
    """Render a button that downloads `rows` as CSV, with their keys as the header and formulas escaped."""
    st.download_button(
        label, lambda: encode_csv(rows), file_name, "text/csv", icon=":material/download:", on_click="ignore"
    )
