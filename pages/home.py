"""The landing page: the collection's contents, links to each workflow, and analysis of any image."""

import streamlit as st

from paarvai.tasks.io.input_files import DOCUMENT_SUFFIXES
from paarvai.tasks.result import format_count
from paarvai.ui.components import STATIC_DIRECTORY
from paarvai.ui.jobs import render_job_panel
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.page import SAMPLES_TOPIC, render_samples_button
from paarvai.ui.session import get_current_collection

# Title, illustration, description, the item stores to count, and the pages in workflow order.
WORKFLOWS = [
    (
        "Find text in photos",
        "text",
        "Label regions with a model that suggests and learns. "
        "See the five measures behind the method, train, and get an honest score.",
        {"photos": "photo"},
        {"text_label": "Label regions", "text_measures": "See the measures", "text_train": "Train and score"},
    ),
    (
        "Name the slide",
        "slides",
        "Add your PDFs and drop in photos of a screen. "
        "Learn which slide each one shows, why, and how often the answer is right.",
        {"decks": "slide", "captures": "photo"},
        {"slides_repository": "Add decks", "slides_identify": "Identify photos", "slides_score": "Score"},
    ),
    (
        "Read Tamil",
        "tamil",
        "Turn scanned books into Unicode text and mend the doubtful lines. "
        "Label glyphs in bulk, and watch three classifiers decide.",
        {"pages": "page"},
        {
            "tamil_read": "Read and proofread",
            "tamil_label": "Label glyphs",
            "tamil_pipeline": "See the pipeline",
        },
    ),
]

collection = get_current_collection()
counts = {store.name: len(store.list_items()) for store in collection.list_item_stores()}

with st.container(key="welcome", gap="xsmall"):
    st.title("Paarvai · பார்வை", anchor=False)
    st.markdown("A workbench for pictures of documents: label, train, see why, score.")
st.html(STATIC_DIRECTORY / "home.css")
upload = st.file_uploader(
    "Drop any picture", sorted(DOCUMENT_SUFFIXES), key="drop", label_visibility="collapsed"
)
if upload or "example" in st.session_state:
    from paarvai.ui import analysis  # imported lazily, so that Home opens without loading the engines

    if upload:
        st.session_state.pop("example", None)
        analysis.render_analysis(collection, upload.name, upload.getvalue())
    else:
        analysis.render_example(collection, st.session_state["example"])
if not render_job_panel(collection, SAMPLES_TOPIC):
    with st.container(horizontal=True, vertical_alignment="center"):
        render_samples_button(primary=not any(counts.values()))
        if not upload:
            next_state = {"example": st.session_state.get("example", -1) + 1}
            label = "Try another picture" if next_state["example"] else "Try a picture"
            st.button(label, icon=":material/image:", on_click=st.session_state.update, args=(next_state,))
        st.caption("Generated examples. Nothing is downloaded, and nothing leaves this machine.")

for column, (title, illustration, description, store_nouns, links) in zip(
    st.columns(3, border=True), WORKFLOWS, strict=True
):
    with column:
        st.image(STATIC_DIRECTORY / f"{illustration}.svg", width="stretch")
        st.subheader(title, anchor=False)
        st.markdown(description)
        contents = [
            format_count(counts[store], noun) for store, noun in store_nouns.items() if counts.get(store)
        ]
        st.caption(f"{' and '.join(contents) or 'Nothing yet'} in “{escape_markdown(collection.name)}”.")
        with st.container(gap="xsmall"):
            for script, label in links.items():
                st.page_link(f"pages/{script}.py", label=label, icon=":material/arrow_forward:")
