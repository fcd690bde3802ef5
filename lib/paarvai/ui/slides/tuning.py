"""Live curves of the rates over each threshold and weight, on the queries of an experiment."""

from collections.abc import Callable, Sequence

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from paarvai.core import palette
from paarvai.slides import PaperParameters
from paarvai.slides.parameters import NODES, MethodParameters
from paarvai.slides.scoring import Scores, compute_scores
from paarvai.tasks.slides.experiments import Experiment
from paarvai.ui.charts import render_chart
from paarvai.ui.slides.drafts import ParameterDraft
from paarvai.ui.slides.scores import format_percent
from paarvai.workspace.collection import Collection

# The method and the parameters of each tab. The curve sweeps the first parameter, or any one of the weights.
SUBJECTS = {
    "Colour filter Tc": ("paper", ("colour_threshold", "colour_filter", "peaks", "spread")),
    "Elements Tv": ("paper", ("element_threshold", "two_sided")),
    "Weights": ("paper", NODES),
    "Rejection, paper": ("paper", ("threshold",)),
    "Rejection, auto": ("auto", ("threshold",)),
}
RATE_STYLES = {
    "identification": ("Identified", palette.BLUE),
    "wrong": ("Wrong", palette.VERMILION),
    "rejection": ("Rejected", palette.ORANGE),
    "correct_refusals": ("Right refusals", palette.GREEN),
    "search_space": ("Search space", palette.GRAY),
}
UNIT_GRID = np.linspace(0, 1, 51).round(2).tolist()
SWEEP_VALUES = {
    "colour_threshold": UNIT_GRID,
    "threshold": UNIT_GRID,
    "element_threshold": [4.0, 8.0, 12.0, 20.0, 30.0, 45.0, 60.0],
}


def render_tuner(collection: Collection, experiment: Experiment, query_noun: str) -> bool:
    """Render the Tune tab. Return True once new parameters are saved. `query_noun` describes the queries."""
    subject = st.segmented_control(
        "Tune", list(SUBJECTS), default="Colour filter Tc", required=True, label_visibility="collapsed",
        key="tune", persist_state="session",
    )  # fmt: skip
    method, names = SUBJECTS[subject]
    draft = ParameterDraft(
        collection, method, "score", (name for _, group in SUBJECTS.values() for name in group)
    )

    def evaluate_parameters(parameters: MethodParameters) -> Scores:
        if isinstance(parameters, PaperParameters):
            return compute_scores(
                experiment.parameter_sweep.compute_outcomes(parameters), parameters.threshold
            )
        return compute_scores(experiment.outcomes["auto"], parameters.threshold)

    chart, side = st.columns([2, 1], gap="medium")
    with side:
        swept_name = names[0]
        if names == NODES:
            labels = {node: draft.saved.get_specs()[node].label for node in NODES}
            swept_name = st.selectbox(
                "Curve for", NODES, format_func=labels.__getitem__, key="tuned-node", persist_state="session"
            )
        with st.container(height=250 if names == NODES else "content", border=False):
            draft.render_widgets(names)
        scores = evaluate_parameters(draft.parameters)
        rates = _list_rates(swept_name, scores)
        st.markdown(
            " · ".join(
                f"{RATE_STYLES[rate][0]} **{format_percent(getattr(scores, rate))}**" for rate in rates
            )
        )
        is_saved = draft.render_save_controls(
            {
                "identification": scores.identification,
                "wrong": scores.wrong,
                "scored_on": f"{scores.photos} {query_noun}",
            }
        )
    with chart:
        with st.spinner("Matching again"):
            figure = _plot_curves(draft.parameters, swept_name, evaluate_parameters, rates)
        render_chart(figure, 370, key="curves")
        if method == "paper":
            st.caption("Curves reuse the screens that were found in scoring. Saving scores afresh.")
    return is_saved


def _list_rates(swept_name: str, scores: Scores) -> list[str]:
    rates = [rate for rate in RATE_STYLES if rate != "search_space" or swept_name == "colour_threshold"]
    return [rate for rate in rates if getattr(scores, rate) is not None]


def _plot_curves(
    parameters: MethodParameters,
    name: str,
    evaluate: Callable[[MethodParameters], Scores],
    rates: Sequence[str],
) -> go.Figure:
    current = getattr(parameters, name)
    values = sorted({*SWEEP_VALUES.get(name, UNIT_GRID[::10]), current})
    results = [evaluate(parameters.replace(**{name: value})) for value in values]
    figure = go.Figure(layout={"xaxis_title": parameters.get_specs()[name].label, "hovermode": "x unified"})
    for rate in rates:
        title, color = RATE_STYLES[rate]
        line = {"color": color, "width": 3 if rate == "identification" else 2}
        figure.add_scatter(
            x=values, y=[getattr(scores, rate) for scores in results], name=title, mode="lines", line=line
        )
    figure.add_vline(current, line_dash="dash", line_color=palette.GRAY)
    return figure.update_yaxes(range=[-0.02, 1.02], tickformat=".0%", hoverformat=".1%")
