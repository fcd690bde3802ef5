"""Exercises: each student labels their own copy, against a reference that stays hidden until the end."""

import streamlit as st

from paarvai.server.context import get_class_addresses
from paarvai.ui.exercises.host import open_creation_dialog, render_host_view
from paarvai.ui.exercises.student import render_student_view
from paarvai.ui.page import render_heading
from paarvai.ui.session import get_current_collection, set_query_parameter
from paarvai.workspace.exercise_store import list_exercises
from paarvai.workspace.users import get_current_user

collection, is_host = get_current_collection(), get_current_user().is_host
exercises = {exercise.id: exercise for exercise in list_exercises(collection.workspace)}
exercise = exercises.get(st.query_params.get("exercise", "")) or next(iter(exercises.values()), None)
with render_heading("Exercises"):
    st.space("stretch")
    if exercise:
        set_query_parameter("exercise", exercise.id)
        st.session_state["exercise-picker"] = exercise.id
        st.selectbox(
            "Exercise",
            exercises,
            format_func=lambda exercise_id: exercises[exercise_id].title,
            key="exercise-picker",
            on_change=lambda: set_query_parameter("exercise", st.session_state["exercise-picker"]),
            label_visibility="collapsed",
            width=320,
        )
    if is_host and st.button(
        "New exercise", icon=":material/add:", type="secondary" if exercise else "primary"
    ):
        open_creation_dialog(collection)

if exercise:
    (render_host_view if is_host else render_student_view)(exercise)
elif is_host:
    st.info(
        "Pick photos, glyphs or lines of this collection. Each student labels their own copy, and is scored "
        "against your labels, which stay hidden until you end the exercise."
    )
else:
    st.info("The host has not started an exercise yet.")
    st.button("Check again", icon=":material/refresh:")
if is_host and not get_class_addresses():
    st.caption("To let students in, start Paarvai with `paarvai --host 0.0.0.0`.")
