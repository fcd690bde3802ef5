"""A guided lesson for each paper: one picture, one control and one thing to notice at a time."""

import importlib

import streamlit as st

from paarvai.imaging.encode import png
from paarvai.server import urls
from paarvai.ui.components import load_component
from paarvai.ui.lessons.figure_rendering import render_figure
from paarvai.ui.lessons.lesson import Lesson
from paarvai.ui.lessons.widgets import STYLESHEET, navigate_to_step, render_figure_image, render_metrics
from paarvai.ui.page import render_heading
from paarvai.ui.parameter_widgets import get_edited_parameters, render_parameter_widgets
from paarvai.ui.session import get_current_collection, set_query_parameter

LESSONS = {"text": "Finding text", "slides": "Naming a slide", "tamil": "Reading Tamil"}

name = st.query_params.get("lesson", "")
name = name if name in LESSONS else "text"
lesson: Lesson = importlib.import_module(f"paarvai.ui.lessons.{name}").LESSON  # each loads its own engine
step_names = list(lesson.steps)
step_index = (
    step_names.index(requested) if (requested := st.query_params.get("step", "")) in step_names else 0
)
step, key = lesson.steps[step_names[step_index]], f"lesson-{name}-{step_names[step_index]}"
images = lesson.list_images(get_current_collection()) if step.accepts_any_image else {}
image = images.get(st.query_params.get("picture", ""))
set_query_parameter("lesson", name)
set_query_parameter("step", step_names[step_index])

st.html(STYLESHEET)
with render_heading("Lessons"):
    st.session_state["lesson"] = name
    st.segmented_control(
        "Lesson",
        LESSONS,
        format_func=LESSONS.__getitem__,
        required=True,
        label_visibility="collapsed",
        key="lesson",
        on_change=lambda: navigate_to_step(st.session_state["lesson"]),
    )
    st.space("stretch")
    if images:
        st.session_state["picture"] = st.query_params["picture"] if image else ""
        st.selectbox(
            "Picture",
            ["", *images],
            format_func=lambda image_id: images[image_id].title if image_id else "A generated example",
            label_visibility="collapsed",
            key="picture",
            on_change=lambda: set_query_parameter("picture", st.session_state["picture"]),
            width=230,
        )
    download = st.container(width="content")

with st.container(horizontal=True, vertical_alignment="center", key="lesson-title"):
    st.header(step.title, anchor=False, width="stretch")
    st.session_state["step"] = step_names[step_index]
    st.pills(
        "Step",
        step_names,
        format_func=lambda step_name: str(step_names.index(step_name) + 1),
        required=True,
        label_visibility="collapsed",
        key="step",
        on_change=lambda: navigate_to_step(name, st.session_state["step"]),
    )
    for label, target_index in (("Back", step_index - 1), ("Next", step_index + 1)):
        st.button(
            label,
            type="primary" if target_index > step_index else "secondary",
            disabled=not 0 <= target_index < len(step_names),
            key=f"lesson-{label}",
            on_click=navigate_to_step,
            args=(name, step_names[target_index % len(step_names)]),
        )

parameters = step.parameters.replace(
    **{step.parameter_name: getattr(get_edited_parameters(step.parameters, key), step.parameter_name)}
)
figure = step.draw(image.load() if image else lesson.load_example(), parameters)
rendered = render_figure(figure)
render_figure_image(urls.publish_image(rendered), " ".join(f"{caption}." for caption in figure.panels))
download.download_button(
    "Figure",
    lambda: png(rendered),
    f"{name}-{step_names[step_index]}.png",
    "image/png",
    icon=":material/download:",
    on_click="ignore",
)

text_column, control_column = st.container(key="lesson-words").columns([1.5, 1], gap="large")
text_column.markdown(step.observation)
if step.formula:
    text_column.latex(step.formula)
with control_column.container(gap="xsmall"):
    render_parameter_widgets(step.parameters, key, [step.parameter_name])
    render_metrics(figure)
st.caption(lesson.citation)
load_component("clicker")()
