"""The host's side of an exercise: starting it, progress and scores, agreement, and the consensus."""

import math
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
import streamlit as st

from paarvai.core.errors import InvalidInputError
from paarvai.tasks.exercises import consensus as consensus_tasks
from paarvai.tasks.exercises.samples import (
    MAX_SAMPLE_COUNT,
    Sample,
    create_exercise,
    list_candidates,
    list_samples,
    read_reference_answers,
)
from paarvai.tasks.exercises.scoring import (
    AGREEMENT_NAMES,
    SCORE_NAMES,
    StudentResult,
    compute_agreement_matrix,
    compute_score,
    list_results,
)
from paarvai.tasks.result import format_count
from paarvai.tasks.review.predictions import list_finished_items
from paarvai.ui.downloads import render_csv_button
from paarvai.ui.exercises.differences import format_score, render_differences
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.page import render_tabs
from paarvai.ui.session import set_query_parameter
from paarvai.ui.shell import render_error
from paarvai.workspace.collection import Collection
from paarvai.workspace.exercise_store import Exercise
from paarvai.workspace.schemas import ExerciseKind

DEFAULT_SAMPLE_COUNTS = {"images": 5, "glyphs": 24, "lines": 10}
CANDIDATE_NOUNS = {"images": "photos", "glyphs": "named glyphs", "lines": "confirmed lines"}
AGREEMENT_HELP = {
    "images": "1 means that two students drew the same boxes, at an overlap above one half.",
    "glyphs": "1 means that two students agree on every glyph, and 0 that they agree only by chance.",
    "lines": "0 means that two students typed the same text.",
}


@st.dialog("New exercise")
def open_creation_dialog(collection: Collection) -> None:
    kind: ExerciseKind = st.segmented_control(
        "Students label", get_args(ExerciseKind), default="images", required=True, format_func=str.capitalize
    )
    if not (candidates := list_candidates(collection, kind)):
        st.info(f"“{escape_markdown(collection.name)}” has no {CANDIDATE_NOUNS[kind]}.")
        return
    title = st.text_input("Title", f"{collection.name[:60]}: {kind}")
    instructions = st.text_input("Instructions", placeholder="One box for each word, for example")
    finished = list_finished_items(collection) if kind == "images" else []
    if finished and st.toggle("Only finished images, whose labels are the reference", True):
        candidates = [sample for sample in candidates if sample.item in finished]
    titles = {sample.item.id: sample.item.title for sample in candidates}
    if item_ids := st.multiselect(
        "From", titles, format_func=titles.__getitem__, placeholder="Every picture"
    ):
        candidates = [sample for sample in candidates if sample.item.id in item_ids]
    max_count = min(len(candidates), MAX_SAMPLE_COUNT)
    default_count = max_count if item_ids else min(max_count, DEFAULT_SAMPLE_COUNTS[kind])
    count = st.number_input(f"How many, at random, of {len(candidates):,}", 1, max_count, default_count)
    if st.button("Start", type="primary"):
        try:
            exercise = create_exercise(collection, kind, title, candidates, count, instructions)
        except InvalidInputError as error:
            render_error(error)
        else:
            set_query_parameter("exercise", exercise.id)
            st.rerun()


def render_host_view(exercise: Exercise) -> None:
    samples = list_samples(exercise)
    results = list_results(exercise, samples)
    guest_count = len(exercise.collection.workspace.users.list_guests())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f"{format_count(len(samples), exercise.kind.removesuffix('s'))} from "
            f"“{escape_markdown(exercise.collection.name)}” · {len(results)} of {guest_count} have begun · "
            f"{sum(result.is_handed_in for result in results)} handed in"
            + (" · ended" if exercise.has_ended else ""),
            width="stretch",
        )
        if not exercise.has_ended:
            st.button("Refresh", icon=":material/refresh:")
            with st.popover("End the exercise"):
                st.markdown("No answer can change afterwards. Students see their scores and the reference.")
                st.button("End it now", type="primary", on_click=exercise.end)
    if not results:
        st.info("Nobody has begun. Guests find this exercise on their own Exercises page.")
        return
    render_tabs(
        {
            "Students": lambda: _render_students(exercise, samples, results),
            "Agreement": lambda: _render_agreement(exercise, samples, results),
            "Consensus": lambda: _render_consensus(exercise, samples, results),
        }
    )


def _render_students(exercise: Exercise, samples: Sequence[Sample], results: Sequence[StudentResult]) -> None:
    score_name = SCORE_NAMES[exercise.kind]
    rows = [
        {
            "Student": result.name,
            "Answered": len(result.answers),
            "Handed in": result.is_handed_in,
            score_name: _round_metric(result.score),
        }
        for result in results
    ]
    progress_column = st.column_config.ProgressColumn(
        format=f"%d of {len(samples)}", max_value=max(len(samples), 1)
    )
    table = st.dataframe(
        rows,
        hide_index=True,
        column_config={"Answered": progress_column},
        on_select="rerun",
        selection_mode="single-row-required",
        key=f"students-{exercise.id}-{len(rows)}",
    )
    render_csv_button(rows, "scores.csv")
    selected = results[next(iter(table.selection.rows), 0)]
    st.subheader(escape_markdown(selected.name), anchor=False)
    if exercise.has_ended or st.toggle("Show the differences, which reveal the reference"):
        render_differences(exercise, samples, selected.answers, read_reference_answers(exercise, samples))


def _render_agreement(
    exercise: Exercise, samples: Sequence[Sample], results: Sequence[StudentResult]
) -> None:
    matrix, name = compute_agreement_matrix(exercise.kind, samples, results), AGREEMENT_NAMES[exercise.kind]
    if np.isnan(matrix).all():
        st.info(f"Agreement needs two students who have answered the same {exercise.kind}.")
        return
    pair_count = int(np.count_nonzero(~np.isnan(matrix))) // 2
    st.metric(f"Mean {name} of {format_count(pair_count, 'pair')}", f"{np.nanmean(matrix):.3f}")
    st.caption(f"On the {exercise.kind} that both answered. {AGREEMENT_HELP[exercise.kind]}")
    names = [result.name for result in results]
    rows = [
        {"": student, **dict(zip(names, map(_round_metric, values), strict=True))}
        for student, values in zip(names, matrix.tolist(), strict=True)
    ]
    st.dataframe(rows, hide_index=True, placeholder="–")
    render_csv_button(rows, "agreement.csv")


def _render_consensus(
    exercise: Exercise, samples: Sequence[Sample], results: Sequence[StudentResult]
) -> None:
    consensus = consensus_tasks.build_consensus(exercise.kind, samples, [r.answers for r in results])
    if not consensus:
        st.info("A consensus needs two students who agree.")
        return
    reference = read_reference_answers(exercise, samples)
    decided = [sample for sample in samples if sample.key in consensus]
    score = format_score(exercise.kind, compute_score(exercise.kind, decided, consensus, reference))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"The class decides {len(decided)} of {len(samples)} {exercise.kind}."
            + (f" Against the reference: {SCORE_NAMES[exercise.kind]} {score}." if reference else ""),
            width="stretch",
        )
        render_csv_button(_build_consensus_rows(decided, consensus), "consensus.csv")
        if consensus_tasks.find_adoption(exercise):
            st.button("Restore the earlier labels", on_click=consensus_tasks.undo_adoption, args=(exercise,))
        else:
            st.button(
                "Make it the labels",
                on_click=consensus_tasks.adopt_consensus,
                args=(exercise, samples, consensus),
                disabled=not exercise.has_ended,
                help="After the end, this replaces the collection's labels. It can be undone.",
            )
    if exercise.has_ended or st.toggle("Show the differences, which reveal the reference", key="reveal"):
        render_differences(exercise, decided, consensus, reference)


def _build_consensus_rows(samples: Sequence[Sample], consensus: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a row for each region, glyph or line."""
    rows = []
    for sample in samples:
        answer = consensus[sample.key]
        for shape, text in [(sample.shape, answer)] if sample.shape else [(s, s.text) for s in answer]:
            rows.append({"Image": sample.item.title, "Points": shape.pack()["points"], "Text": text})
    return rows


def _round_metric(value: float) -> float | None:
    return None if math.isnan(value) else round(value, 3)
