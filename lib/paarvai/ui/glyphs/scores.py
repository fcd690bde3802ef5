"""The charts and tables of the Train and score page."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from paarvai.core import palette
from paarvai.tasks.ocr.glyphs.scores import ValidationPredictions
from paarvai.ui.charts import render_chart
from paarvai.ui.glyphs.common import CLASSIFIER_COLORS, format_label
from paarvai.ui.markdown import escape_markdown

MAX_PAIR_COUNT = 12


def render_accuracies(validation: ValidationPredictions) -> None:
    error_counts = {name: int((~validation.get_correct_mask(name)).sum()) for name in CLASSIFIER_COLORS}
    fusion_excess = error_counts["Fusion"] - min(error_counts["HMM"], error_counts["SVM"])
    for column, (name, error_count) in zip(st.columns(len(error_counts)), error_counts.items(), strict=True):
        delta = f"{fusion_excess:+,} against the better one" if name == "Fusion" and fusion_excess else None
        title = f"{name} · {error_count:,} of {len(validation.truth):,} wrong"
        accuracy = validation.get_correct_mask(name).mean()
        column.metric(title, f"{accuracy:.1%}", delta, "inverse", border=True, height="stretch")


def render_agreement_chart(validation: ValidationPredictions) -> None:
    """Chart how the fusion did on the glyphs that the HMM, the SVM or both got wrong."""
    st.markdown("##### How often each rescues the other")
    (_, both_correct_count, _), *cases = validation.count_agreement_cases()
    titles = [title for title, _, _ in cases]
    figure = go.Figure()
    for name, counts, color in (
        ("Fusion right", [correct for _, _, correct in cases], CLASSIFIER_COLORS["Fusion"]),
        ("Fusion wrong", [count - correct for _, count, correct in cases], palette.GRAY),
    ):
        texts = [count or "" for count in counts]
        figure.add_bar(y=titles, x=counts, name=name, orientation="h", marker_color=color, text=texts)
    figure.update_layout(
        barmode="stack", yaxis_autorange="reversed", xaxis_title="Glyphs", legend_traceorder="normal"
    )
    render_chart(figure.update_traces(textangle=0), 190)
    st.caption(f"Both were right about the other {both_correct_count:,}.")


def render_confused_pairs(validation: ValidationPredictions) -> None:
    """Render a button for each frequent confusion, which opens its glyphs in the grid."""
    st.markdown("##### The most confused pairs")
    confusions = validation.count_confusions()[:MAX_PAIR_COUNT]
    with st.container(horizontal=True, gap="xsmall"):
        for pair, count in confusions:
            title, group = " → ".join(escape_markdown(format_label(label)) for label in pair), " ".join(pair)
            if st.button(f"{title} :gray-badge[{count}]", key=f"pair-{group}"):
                st.session_state.update(view="grid", queue="confused")
                st.switch_page("pages/tamil_label.py", query_params={"group": group})
    explanation = (
        "Labelled as the first and read as the second. Click a pair to see its glyphs and relabel them."
    )
    st.caption(explanation if confusions else "None.")


def render_learning_curve(points: Sequence[dict[str, Any]]) -> None:
    figure, label_counts = go.Figure(), [point["labels"] for point in points]
    for name, color in CLASSIFIER_COLORS.items():
        figure.add_scatter(x=label_counts, y=[point[name] for point in points], name=name, line_color=color)
    render_chart(figure.update_layout(xaxis_title="Labels learnt", yaxis_tickformat=".1%"), 230)


def render_table_one(rows: Sequence[dict[str, Any]]) -> None:
    columns = ("Paper", *CLASSIFIER_COLORS)
    header = "".join(f"<th>{column}</th>" for column in columns)
    body = "".join(
        f"<tr><td>{row['kurals']}</td>{''.join(f'<td>{row[column]:.1%}</td>' for column in columns)}</tr>"
        for row in rows
    )
    st.html(f"<table class='figures'><tr><th style='text-align: left'>Kurals</th>{header}</tr>{body}</table>")
