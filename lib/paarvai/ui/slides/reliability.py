"""The reliability diagram of an experiment: how often answers of each confidence are right."""

import plotly.graph_objects as go
import streamlit as st

from paarvai.core import palette
from paarvai.slides.scoring import compute_reliability
from paarvai.tasks.slides.experiments import Experiment
from paarvai.ui.charts import render_chart
from paarvai.ui.slides.scores import format_percent

MARKER_SIZE_RANGE = (8, 26)  # pixels, for one photo and for all


def render_reliability(experiment: Experiment) -> None:
    """Render the diagram of `auto`. The score of `paper` is a similarity, and not a probability."""
    bins = compute_reliability(experiment.outcomes["auto"])
    smallest, largest = MARKER_SIZE_RANGE
    sizes = [
        smallest + (largest - smallest) * (row.photo_count / len(experiment.queries)) ** 0.5 for row in bins
    ]
    figure = go.Figure(layout={"xaxis_title": "Confidence", "yaxis_title": "Best slide is right"})
    figure.add_scatter(
        x=[0, 1], y=[0, 1], mode="lines", name="Ideal", line={"color": palette.GRAY, "dash": "dash"}
    )
    figure.add_scatter(
        x=[row.confidence for row in bins],
        y=[row.accuracy for row in bins],
        name="auto",
        mode="lines+markers",
        marker={"color": palette.BLUE, "size": sizes},
        line={"color": palette.BLUE},
    )
    axis = {"range": [-0.06, 1.06], "tickformat": ".0%"}
    chart, side = st.columns([2, 1], gap="medium")
    with chart:
        render_chart(figure.update_xaxes(axis).update_yaxes(axis), 370, key="reliability")
    rows = [
        {
            "Confidence": f"{row.low:.0%} to {row.high:.0%}",
            "Photos": row.photo_count,
            "Right": format_percent(row.accuracy),
        }
        for row in reversed(bins)
    ]
    side.dataframe(rows, hide_index=True, row_height=30)
    side.caption("Below the line is overconfident, and above it cautious. A point of few photos says little.")
