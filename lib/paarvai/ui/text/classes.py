"""The classes of text on the canvas, and the dialog that defines them."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from paarvai.core import palette
from paarvai.core.errors import InvalidInputError
from paarvai.core.regions import MAX_CATEGORY_LENGTH
from paarvai.tasks.text import categories
from paarvai.ui.canvas import LabelClass
from paarvai.ui.markdown import escape_markdown
from paarvai.workspace.collection import Collection

BUILT_IN_CLASSES = (("text", "Text", "1"), ("non-text", "Non-text", "2"), ("dont-care", "Don't care", "3"))
ERROR_KEY = "text-class-error"


def list_label_classes(collection: Collection) -> list[LabelClass]:
    """Return the canvas's classes: the three built-in ones, then those that `collection` defines."""
    return [
        *(
            LabelClass(name, title, palette.REGION_CLASS_COLORS[name], key)
            for name, title, key in BUILT_IN_CLASSES
        ),
        *(
            LabelClass("text", entry["name"], entry["color"], entry["key"], category=entry["name"])
            for entry in categories.list_classes(collection)
        ),
    ]


def render_class_button(collection: Collection) -> None:
    """Show the collection's owner a button that opens the class editor."""
    if collection.is_owned and st.button("Classes", icon=":material/category:"):
        _render_class_editor(collection)


@st.dialog("Classes of text", on_dismiss="rerun")
def _render_class_editor(collection: Collection) -> None:
    st.caption(
        "Kinds of text to tell apart, such as plate, price or handwriting. Press a class's key before you "
        "draw, or with a shape selected. Training `auto` learns them from boxes and polygons."
    )
    for entry in categories.list_classes(collection):
        _render_class_row(collection, entry)
    with st.form("new-text-class", clear_on_submit=True, border=False), st.container(horizontal=True):
        st.text_input(
            "New class",
            placeholder="New class",
            max_chars=MAX_CATEGORY_LENGTH,
            label_visibility="collapsed",
            key="new-text-class-name",
        )
        st.form_submit_button(
            "Add",
            on_click=_apply_change,
            args=[lambda: categories.add_classes(collection, [st.session_state["new-text-class-name"]])],
        )
    if message := st.session_state.pop(ERROR_KEY, ""):
        st.error(escape_markdown(message))
    if st.button("Done", type="primary"):
        st.rerun()


def _render_class_row(collection: Collection, entry: categories.TextClass) -> None:
    # The stored values are in the widget keys, so that the widgets follow a change made by another row.
    keys = {name: f"text-class-{name}-{list(entry.values())}" for name in ("new_name", "color", "key")}

    def save_row() -> None:
        values = {name: st.session_state[key] for name, key in keys.items()}
        _apply_change(partial(categories.update_class, collection, entry["name"], **values))

    options = ["", *categories.AVAILABLE_KEYS]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.color_picker(
            "Colour", entry["color"], keys["color"], on_change=save_row, label_visibility="collapsed"
        )
        st.text_input(
            "Name", entry["name"], key=keys["new_name"], on_change=save_row, label_visibility="collapsed"
        )
        st.selectbox(
            "Key",
            options,
            options.index(entry["key"]),
            lambda key: f"Key {key}" if key else "No key",
            keys["key"],
            on_change=save_row,
            label_visibility="collapsed",
            width=110,
        )
        st.button(
            "",
            f"text-class-remove-{entry['name']}",
            "Remove this class",
            _apply_change,
            [partial(categories.remove_class, collection, entry["name"])],
            icon=":material/delete:",
        )


def _apply_change(change: Callable[[], None]) -> None:
    try:
        change()
    except InvalidInputError as error:
        st.session_state[ERROR_KEY] = str(error)
