"""A student's side of an exercise: their own copy while it runs, and their result afterwards."""

from collections.abc import Sequence

import streamlit as st

from paarvai.core import palette
from paarvai.core.errors import InvalidInputError
from paarvai.server import urls
from paarvai.server.routes.exercises import build_exercise_url
from paarvai.tasks.exercises.samples import (
    Answers,
    Sample,
    list_samples,
    read_answers,
    read_reference_answers,
    save_text_answer,
)
from paarvai.tasks.exercises.scoring import SCORE_NAMES, compute_score
from paarvai.ui.canvas import CanvasCommand, CanvasEvent, CanvasImage, LabelClass, render_canvas
from paarvai.ui.components import load_component
from paarvai.ui.exercises.differences import format_score, render_differences, render_sample_crop, select_page
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.session import set_query_parameter
from paarvai.workspace.exercise_store import Exercise

DEFAULT_INSTRUCTIONS = {
    "images": "Draw a box or polygon around each piece of text.",
    "glyphs": "Type the letter or sign in each picture.",
    "lines": "Type each line exactly as it is printed.",
}


def render_student_view(exercise: Exercise) -> None:
    samples, student = list_samples(exercise), exercise.own_student
    answers = read_answers(exercise.open_own_copy(), samples)
    if exercise.has_ended:
        if student:
            _render_result(exercise, samples, answers)
        else:
            st.info("This exercise ended before you began it.")
        return
    is_handed_in = bool(student and student.handed_in)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            escape_markdown(exercise.instructions or DEFAULT_INSTRUCTIONS[exercise.kind]), width="stretch"
        )
        st.caption(f"{len(answers)} of {len(samples)} answered", width="content")
        st.button(
            "Take it back" if is_handed_in else "Hand in",
            on_click=exercise.set_handed_in,
            args=(not is_handed_in,),
            type="primary" if len(answers) == len(samples) and not is_handed_in else "secondary",
        )
    if is_handed_in:
        st.success("Handed in. Your score and the differences appear here when the host ends the exercise.")
        st.button("Check again", icon=":material/refresh:")
    elif exercise.kind != "images":
        _render_text_fields(exercise, samples, answers)
    elif samples:
        _render_image_editor(exercise, samples, answers)


def _render_result(exercise: Exercise, samples: Sequence[Sample], answers: Answers) -> None:
    if reference := read_reference_answers(exercise, samples):
        score = compute_score(exercise.kind, samples, answers, reference)
        title = f"Your score: {SCORE_NAMES[exercise.kind]} on {len(reference)} {exercise.kind}"
        st.metric(title, format_score(exercise.kind, score))
    else:
        st.info("This exercise has no reference, so it has no score. These are your labels.")
    render_differences(exercise, samples, answers, reference)


def _render_image_editor(exercise: Exercise, samples: Sequence[Sample], answers: Answers) -> None:
    keys = [sample.key for sample in samples]
    first_open = next((key for key in keys if key not in answers), keys[0])
    index = keys.index(key if (key := st.query_params.get("sample", "")) in keys else first_open)
    set_query_parameter("sample", keys[index])
    item = samples[index].item

    def handle_command(event: CanvasEvent) -> None:
        set_query_parameter("sample", keys[(index + (-1 if event.name == "previous" else 1)) % len(keys)])
        if event.name == "accept" and not set(keys) - {*answers, keys[index]}:
            st.toast("Every image has an answer. Hand in when you are ready.")

    image_url, detail_url = (
        build_exercise_url(exercise, item, f"image/{side}") for side in (urls.SCREEN_SIZE, urls.DETAIL_SIZE)
    )
    render_canvas(
        "exercise",
        CanvasImage(
            f"{exercise.id}/{item.id}",
            item.size,
            image_url,
            detail_url if max(item.size) > urls.SCREEN_SIZE else "",
            build_exercise_url(exercise, item, "labels"),
            item.id,
        ),
        tools=["box", "polygon", "select"],
        classes=[LabelClass("text", "Text", palette.REGION_CLASS_COLORS["text"])],
        commands=[
            CanvasCommand("accept", "Done and next", "Enter", accepts=True, primary=True),
            CanvasCommand("previous", "Back", "ArrowLeft"),
            CanvasCommand("next", "Skip", "ArrowRight"),
        ],
        note=f"Image {index + 1} of {len(samples)}. Only you and the host see these labels.",
        item_state=exercise.open_own_copy().read(item.id).state,
        on_event=handle_command,
        height="max(480px, 100vh - 160px)",
    )


def _render_text_fields(exercise: Exercise, samples: Sequence[Sample], answers: Answers) -> None:
    def save_answer(sample: Sample, key: str) -> None:
        try:
            save_text_answer(exercise, sample, st.session_state[key])
        except InvalidInputError as error:
            st.session_state[key] = answers.get(sample.key, "")
            st.toast(f"Not saved. {escape_markdown(str(error))}", icon=":material/error:", duration="long")

    page = {
        f"answer-{exercise.id}-{sample.key}": sample for sample in select_page(exercise, samples, "answers")
    }
    load_component("tamil-fields")(key="tamil-fields", data={"widget_keys": list(page)})
    with st.container(horizontal=exercise.kind == "glyphs"):
        for key, sample in page.items():
            with st.container(
                border=True, width=130 if exercise.kind == "glyphs" else "stretch", gap="xsmall"
            ):
                render_sample_crop(exercise, sample)
                st.session_state.setdefault(key, answers.get(sample.key, ""))
                st.text_input(
                    f"Answer {samples.index(sample) + 1}",
                    key=key,
                    on_change=save_answer,
                    args=(sample, key),
                    label_visibility="collapsed",
                    autocomplete="off",
                )
