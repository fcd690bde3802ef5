"""The contents of the page's popovers: find and replace, training, settings, export and upload."""

import streamlit as st

from paarvai.core.errors import InvalidInputError
from paarvai.server import urls
from paarvai.tasks.io.input_files import DOCUMENT_SUFFIXES
from paarvai.tasks.jobs import launcher
from paarvai.tasks.models.lifecycle import save_parameters
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.lines import search
from paarvai.tasks.ocr.lines.book import list_failed_pages
from paarvai.tasks.ocr.lines.inference import add_book
from paarvai.tasks.ocr.lines.output_formats import OUTPUT_FORMATS
from paarvai.tasks.ocr.models import (
    LINE_METHOD,
    METHODS,
    find_latest_scored_version,
    get_active_model,
    get_pretrained_model,
)
from paarvai.tasks.ocr.training import train_line_reader
from paarvai.tasks.result import format_count, format_names
from paarvai.ui.components import load_component
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.parameter_widgets import get_edited_parameters, render_parameter_widgets
from paarvai.ui.reading.proofreader import refresh_proofreader
from paarvai.ui.uploads import render_uploader
from paarvai.workspace.collection import Collection

TOPIC = "reading"
METHOD_KEY = "reading-method"
MAX_DISPLAYED_MATCH_COUNT = 50


def render_book_uploader(collection: Collection, method: str) -> None:
    render_uploader(collection, TOPIC, "Reading the book", add_book, DOCUMENT_SUFFIXES, method=method)


def render_find_and_replace(collection: Collection, reference: ModelReference, unread_count: int) -> None:
    """Replacing is disabled while `unread_count` pages are still to be read, since it would miss them."""
    query = st.text_input("Find", key="find")
    replacement = st.text_input("Replace with", key="replacement")
    load_component("tamil-fields")(key="tamil-fields", data={"widget_keys": ["find", "replacement"]})
    with st.container(horizontal=True):
        is_replacing = st.button("Replace all", type="primary", disabled=bool(unread_count))
        is_undoing = st.button("Undo last replacement")
    try:
        if is_undoing or (is_replacing and query):
            result = (
                search.undo_replace_all(collection)
                if is_undoing
                else search.replace_all(collection, reference, query, replacement)
            )
            refresh_proofreader()
            (st.warning if result.errors else st.success)(result.message)
            if result.errors:
                st.text("\n".join(result.errors[:MAX_DISPLAYED_MATCH_COUNT]))
        matches = search.find_matching_lines(collection, reference, query) if query else []
    except InvalidInputError as error:
        st.error(escape_markdown(str(error)))
        return
    if unread_count:
        st.caption(f"Replacing waits for {format_count(unread_count, 'page')} still to be read.")
    if query:
        match_count = sum(count for _, count in matches)
        st.caption(f"Found {format_count(match_count, 'time')} in {format_count(len(matches), 'line')}.")
    if matches:
        rows = [
            {"Line": line.text, "Page": line.item.title} for line, _ in matches[:MAX_DISPLAYED_MATCH_COUNT]
        ]
        st.dataframe(rows, hide_index=True, height=180, width=520)


def render_training_controls(collection: Collection, is_busy: bool) -> None:
    st.markdown(
        "Every confirmed line teaches the reader this book's type, and so does a line whose glyphs are all "
        "labelled. About twenty lines make a difference. Other collections are not changed."
    )
    if st.button("Learn from my corrections", type="primary", disabled=is_busy or not collection.is_owned):
        launcher.start_job(collection, TOPIC, "Learning this book", train_line_reader)
        st.rerun()


def render_last_training(collection: Collection) -> None:
    """Render the latest trained version's error rate beside that of the model it was compared with."""
    if not (version := find_latest_scored_version(collection, LINE_METHOD)):
        return
    scores, active = version.scores, get_active_model(collection, LINE_METHOD)
    # Format-1 versions were compared with the pretrained model.
    baseline = scores.get("baseline") or {
        "model": get_pretrained_model(LINE_METHOD).title,
        "cer": scores["cer_before"],
    }
    delta = f"{100 * (scores['cer'] - baseline['cer']):+.1f} points"
    with st.container(horizontal=True):
        st.metric(f"Errors of {escape_markdown(baseline['model'])}", f"{baseline['cer']:.1%}")
        st.metric(f"Errors of {version.title}", f"{scores['cer']:.1%}", delta, "inverse")
    lines = format_count(scores["lines"], "randomly offered line" if scores["offered"] == "yes" else "line")
    status = "It is active." if active.version_id == version.id else f"It is not active; {active.title} is."
    st.caption(
        f"{escape_markdown(version.note)}. Character errors on {lines}, held out of training. {status}"
    )


def render_settings(collection: Collection, reference: ModelReference) -> None:
    st.segmented_control("Method", METHODS, default=LINE_METHOD, required=True, key=METHOD_KEY)
    st.caption(f"Reading with {reference.title}. Reading again never changes a line that you have typed.")
    if reference.method == LINE_METHOD:
        saved, key = reference.load().parameters, f"reader-{collection.id}-{reference.version_id}"
        render_parameter_widgets(saved, key)
        edited = get_edited_parameters(saved, key)
        if st.button("Save and read again", disabled=edited == saved or not collection.is_owned):
            save_parameters(collection, reference, edited.to_dict())
            st.rerun()


def render_export_links(collection: Collection, reference: ModelReference) -> None:
    st.caption("The whole book in one file, with your corrections.")
    for name, output_format in OUTPUT_FORMATS.items():
        url = urls.build_api_url(f"/book/{collection.id}/{reference.method}/{name}")
        st.link_button(output_format.title, url, icon=":material/download:", width="stretch")
    if failed_pages := list_failed_pages(collection, reference):
        titles = escape_markdown(format_names(item.title for item in failed_pages))
        st.warning(f"These pages could not be read, and hold only what you typed: {titles}.")
