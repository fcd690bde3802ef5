"""Evaluate and tune the methods on photos whose slide is known."""

import dataclasses
from typing import Any

import streamlit as st

from paarvai.synth.captures import CONDITIONS
from paarvai.tasks.io.input_files import IMAGE_SUFFIXES
from paarvai.tasks.jobs import launcher
from paarvai.tasks.result import format_count
from paarvai.tasks.slides.experiments import (
    QuerySelection,
    load_experiment,
    load_variant_parameters,
    run_experiment,
)
from paarvai.tasks.slides.labeled_queries import import_truth, list_confirmed_queries, list_import_warnings
from paarvai.ui.downloads import render_csv_button
from paarvai.ui.page import render_heading
from paarvai.ui.session import get_current_collection, set_query_parameter
from paarvai.ui.slides import scores
from paarvai.ui.slides.decks import TOPIC, require_indexed_decks
from paarvai.ui.slides.reliability import render_reliability
from paarvai.ui.slides.tuning import render_tuner
from paarvai.ui.uploads import render_uploader

SOURCES = {"confirmed": "Confirmed answers", "listed": "A truth CSV", "simulated": "Simulated captures"}
ADVICE = {
    "confirmed": "Confirm or correct some answers on the Identify page, and they are scored here.",
    "listed": "Upload a CSV with the columns photo, deck and page, with any photos that are not here yet.",
}
PERSISTENT: dict[str, Any] = {"persist_state": "session"}

collection = get_current_collection()
toolbar = render_heading("Score")
library, is_busy = require_indexed_decks(collection)

toolbar.space("stretch")
if "score-source" not in st.session_state:
    default = "confirmed" if list_confirmed_queries(collection, library) else "simulated"
    st.session_state["score-source"] = (
        linked if (linked := st.query_params.get("from")) in SOURCES else default
    )
source = toolbar.segmented_control(
    "Photos", list(SOURCES), format_func=SOURCES.__getitem__, required=True, key="score-source",
    label_visibility="collapsed", **PERSISTENT,
)  # fmt: skip
set_query_parameter("from", source)
selection = QuerySelection(source)
if source == "simulated":
    with toolbar.popover("Simulator", icon=":material/tune:"):
        titles = {name: conditions.title for name, conditions in CONDITIONS.items()}
        conditions = st.radio(
            "Conditions", titles, format_func=titles.__getitem__, key="conditions", **PERSISTENT
        )
        count = st.number_input("Photos", 1, 2000, 60, 20, key="simulated-count", **PERSISTENT)
        seed = st.number_input("Seed", 0, 10**6, key="simulated-seed", **PERSISTENT)
    selection = QuerySelection(source, count, conditions, seed)
elif source == "listed":
    with toolbar.popover("Upload", icon=":material/upload:"):
        render_uploader(
            collection, TOPIC, "Reading the truth", import_truth, {*IMAGE_SUFFIXES, ".csv"}, key="truth"
        )
    if warnings := list_import_warnings(collection):
        with st.expander(
            f"{format_count(len(warnings), 'row')} of the CSV left out", icon=":material/warning:"
        ):
            st.code(
                "\n".join(warnings),
                language=None,
                wrap_lines=True,
                height=160 if len(warnings) > 5 else "content",
            )


def start_experiment() -> None:
    launcher.start_job(collection, TOPIC, "Scoring", run_experiment, **dataclasses.asdict(selection))


queries = selection.list_queries(collection, library)
experiment = load_experiment(collection, library, queries)
noun = "simulated photo" if source == "simulated" else "photo"
if not experiment or not experiment.queries:
    if not is_busy:
        with st.container(horizontal_alignment="center"), st.container(border=True, width=680):
            if queries:
                st.subheader(f"{format_count(len(queries), noun)}, ready to score", anchor=False)
                st.markdown("Each is put to layout alone, to colour with layout, and to `auto`.")
                st.button(
                    "Score them", type="primary", icon=":material/play_arrow:", on_click=start_experiment
                )
            else:
                st.subheader("No photos to score yet", anchor=False)
                st.markdown(ADVICE[source] + " With only PDFs, use simulated captures.")
    st.stop()

thresholds = {
    variant: parameters.threshold for variant, parameters in load_variant_parameters(collection).items()
}
table = scores.compute_deck_scores(experiment, thresholds)
is_simulated = any(query.is_simulated for query in experiment.queries)
prefix = "simulated " if is_simulated else ""
with st.container(horizontal=True, vertical_alignment="center"):
    badge = ":orange-badge[Simulated] Real photos may score lower. " if is_simulated else ""
    counts = format_count(len(experiment.queries), noun), format_count(library.slide_count, "slide")
    st.markdown(f"{badge}{counts[0]} against {counts[1]}, with the saved settings.", width="stretch")
    render_csv_button(scores.build_deck_rows(table, is_simulated), f"{prefix}slide scores.csv", "Scores")
    render_csv_button(
        scores.build_photo_rows(experiment, thresholds), f"{prefix}slide results.csv", "Every photo"
    )
scores.render_headline(table[scores.ALL_DECKS])

deck_tab, tune_tab, reliability_tab, failure_tab = st.tabs(
    ["By deck", "Tune", "Confidence", "Failures"], key="score-tab", on_change="rerun"
)
if deck_tab.open:
    with deck_tab:
        scores.render_deck_table(table)
        scores.render_top_k(table[scores.ALL_DECKS])
elif tune_tab.open:
    with tune_tab:
        if render_tuner(collection, experiment, f"{prefix}photos"):
            if not load_experiment(collection, library, queries):
                start_experiment()
            st.rerun()
elif reliability_tab.open:
    with reliability_tab:
        render_reliability(experiment)
else:
    with failure_tab:
        scores.render_failures(collection, experiment, thresholds)
