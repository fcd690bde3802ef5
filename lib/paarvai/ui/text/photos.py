"""What the three text pages share: the photo uploader, the job panel and the empty state."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import streamlit as st

from paarvai.core.errors import InvalidInputError
from paarvai.tasks.io.archives import extract_uploads
from paarvai.tasks.jobs import launcher
from paarvai.tasks.text.active_learning import select_blind_item
from paarvai.tasks.text.categories import list_class_names
from paarvai.tasks.text.classes import count_classes, select_default_classes
from paarvai.tasks.text.importing import IMPORT_SUFFIXES, import_photos, read_annotations
from paarvai.tasks.text.labels import ENGINE, ITEM_STORE
from paarvai.tasks.text.training import TOPIC, start_retraining_if_needed
from paarvai.ui.filmstrip import select_item
from paarvai.ui.jobs import render_job_panel
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.page import SAMPLES_TOPIC, render_empty_state
from paarvai.ui.uploads import receive_uploads
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item


def render_photo_uploader(collection: Collection) -> None:
    """Show the uploader, ask which classes of the uploaded labels are text, and start the import."""
    directory = receive_uploads(collection, IMPORT_SUFFIXES)
    st.caption(
        "Labels from ICDAR, COCO, LabelMe, CVAT and other tools come in with their photos. A zip works too."
    )
    if directory:
        with st.spinner("Reading the labels"), suppress(InvalidInputError):  # the import names a bad zip
            extract_uploads(directory)
        if classes := count_classes(annotations := read_annotations([directory])):
            default = select_default_classes(annotations, list_class_names(collection))
            _render_class_dialog(collection, directory, classes, default)
        else:
            _start_import(collection, directory, None)


@st.dialog("Which classes are text?", on_dismiss="rerun")
def _render_class_dialog(
    collection: Collection, directory: Path, classes: dict[str, int], default: list[str]
) -> None:
    selected = st.pills(
        "Classes",
        classes,
        selection_mode="multi",
        default=default,
        format_func=lambda name: f"{escape_markdown(name)} · {classes[name]:,}",
        label_visibility="collapsed",
    )
    st.caption(
        "Each stays a class of its own. Regions of the other classes count as background."
        if selected
        else "If none is text, their pictures come in unlabelled."
    )
    if st.button("Import" if selected else "None is text", type="primary" if selected else "secondary"):
        _start_import(collection, directory, selected)


def _start_import(collection: Collection, directory: Path, classes: list[str] | None) -> None:
    launcher.start_job(
        collection, TOPIC, "Adding photos", import_photos, uploads=directory.name, text_classes=classes
    )
    st.rerun()


def get_photos_or_stop(collection: Collection, advice: str, *extra_topics: str) -> Sequence[Item]:
    """Show the text jobs and those on `extra_topics`, and return the collection's photos.

    With no photos, it shows the empty state with the sentence `advice`, and stops the page.
    """
    start_retraining_if_needed(collection)
    is_job_running = render_job_panel(collection, TOPIC, SAMPLES_TOPIC, *extra_topics)
    items = collection.get_item_store(ITEM_STORE).list_items()
    if not items:
        if not is_job_running:
            with render_empty_state("No photos here yet", advice, ENGINE):
                render_photo_uploader(collection)
        st.stop()
    return items


def open_label_page(item: Item) -> None:
    select_item(item.id, ITEM_STORE)
    st.switch_page("pages/text_label.py", query_params={"item": item.id})


def render_blind_label_button(collection: Collection, label: str) -> None:
    """Show a button that opens a random untouched image on the Label page, without any model."""
    help_text = "A random untouched image, with no model shown. Only such labels can score a model fairly."
    if st.button(label, icon=":material/casino:", help=help_text):
        if item := select_blind_item(collection):
            open_label_page(item)
        st.toast("Every image has labels already. Add more photos first.")
