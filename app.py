"""The page list and the ASGI application. Start it with `paarvai`."""

import sys

import streamlit as st

from paarvai.server.application import build_middleware, build_routes
from paarvai.ui.components import STATIC_DIRECTORY
from paarvai.ui.session import resolve_session_user
from paarvai.ui.shell import render_app, render_error
from paarvai.workspace import users

SECTIONS = {
    "": [
        ("home", "Home", "home"),
        ("lessons", "Lessons", "school"),
        ("exercises", "Exercises", "assignment"),
    ],
    "Text regions": [
        ("text_label", "Label", "draw"),
        ("text_review", "Review", "fact_check"),
        ("text_measures", "Measures", "tune"),
        ("text_train", "Train and score", "model_training"),
    ],
    "Slides": [
        ("slides_repository", "Repository", "library_books"),
        ("slides_colour", "Colour and layout", "palette"),
        ("slides_identify", "Identify", "image_search"),
        ("slides_score", "Score", "scoreboard"),
        ("slides_video", "Lecture video", "smart_display"),
    ],
    "Tamil": [
        ("tamil_label", "Label glyphs", "grid_view"),
        ("tamil_pipeline", "Pipeline", "account_tree"),
        ("tamil_train", "Train and score", "model_training"),
        ("tamil_read", "Read and proofread", "menu_book"),
    ],
    "Workspace": [("data", "Data", "database"), ("models", "Models and runs", "history")],
}


def main() -> None:
    """Run the selected page. Streamlit calls this on every rerun."""
    pages = {
        section: [
            st.Page(f"pages/{script}.py", title=title, icon=f":material/{icon}:", default=script == "home")
            for script, title, icon in entries
        ]
        for section, entries in SECTIONS.items()
    }
    render_app(pages)


sys.setswitchinterval(0.001)  # so that a save does not wait long for the GIL while a model runs
users.register_user_resolver(resolve_session_user)
app = st.App(
    main, routes=build_routes(STATIC_DIRECTORY), middleware=build_middleware(), on_script_error=render_error
)
