"""Train the HMM, the SVM and their fusion on the labels, and compare them by cross-validation."""

import streamlit as st

from paarvai.tasks.jobs import launcher
from paarvai.tasks.ocr.glyph_labels import list_glyph_items
from paarvai.tasks.ocr.glyphs.evaluation import rerun_table_one
from paarvai.tasks.ocr.glyphs.scores import (
    LEARNING_CURVE_RECORD,
    TABLE_ONE_RECORD,
    LearningCurve,
    TableOne,
    load_validation_predictions,
)
from paarvai.tasks.ocr.glyphs.training import measure_learning_curve
from paarvai.tasks.ocr.models import ENGINE, GLYPH_METHOD, find_latest_scored_version, get_active_model
from paarvai.tasks.ocr.training import train_glyphs
from paarvai.tasks.result import format_count
from paarvai.ui.glyphs import scores
from paarvai.ui.glyphs.common import TOPIC, render_empty_collection
from paarvai.ui.jobs import render_job_panel
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.page import SAMPLES_TOPIC, render_heading
from paarvai.ui.session import get_current_collection

collection = get_current_collection()
heading = render_heading("Train and score", "Every glyph is scored by a model that did not learn it.")
is_busy = render_job_panel(collection, TOPIC, SAMPLES_TOPIC)
is_disabled = is_busy or not collection.is_owned
has_items = bool(list_glyph_items(collection))
active, version = (
    get_active_model(collection, GLYPH_METHOD),
    find_latest_scored_version(collection, GLYPH_METHOD),
)


def start_job(title: str, task: launcher.Task, **arguments: object) -> None:
    launcher.start_job(collection, TOPIC, title, task, **arguments)
    st.rerun()


split = heading.segmented_control(
    "Hold out",
    ["page", "writer"],
    default="writer",
    required=True,
    format_func="By {}".format,
    label_visibility="collapsed",
)
tooltip = "A writer is a file of pages, or a writer of imported glyphs. With only one, pages are held out."
if heading.button(
    "Train",
    type="primary",
    icon=":material/model_training:",
    help=tooltip,
    disabled=is_disabled or not has_items,
):
    start_job("Training", train_glyphs, split=split)

if version and (validation := load_validation_predictions(collection, version)):
    group_noun = escape_markdown(version.scores["split"])
    glyphs = format_count(version.scores["glyphs"], "glyph")
    sentences = [f"**{version.title}** learnt {glyphs}, held out in turns by {group_noun}."]
    if baseline := version.scores.get("baseline"):
        sentences.append(
            f"Of the same glyphs, {escape_markdown(baseline['model'])} read {baseline['accuracy']:.1%}."
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(" ".join([*sentences, f"**{active.title}** is active."]))
        if version.id != active.version_id and st.button(f"Use {version.title}", disabled=is_disabled):
            collection.activate_version(ENGINE, GLYPH_METHOD, version)
            st.rerun()
    scores.render_accuracies(validation)
    agreement_column, confusion_column = st.columns(2, border=True)
    with agreement_column:
        scores.render_agreement_chart(validation)
    with confusion_column:
        scores.render_confused_pairs(validation)
elif has_items:
    st.info("Train learns from the labelled glyphs and confirmed lines. One example of a class is enough.")
    st.page_link("pages/tamil_label.py", label="Go to Label glyphs", icon=":material/draw:")
elif not is_busy:
    instructions = "Add pages to label, or glyphs that are sorted into folders."
    render_empty_collection(collection, instructions, "Nothing to train on yet")

curve_column, table_column = st.columns(2, border=True)
with curve_column:
    st.markdown("##### Accuracy against the number of labels")
    if curve := collection.read_document(LEARNING_CURVE_RECORD, schema=LearningCurve):
        scores.render_learning_curve(curve["points"])
        st.caption(
            f"On a part of {curve['glyphs']:,} glyphs, held out by {curve['split']}. 0 is the shipped model."
        )
    else:
        st.caption("Trains on more and more of your labels, to show whether labelling more would pay.")
    if st.button("Measure it", disabled=is_disabled or not version):
        start_job("Measuring", measure_learning_curve, split=split)
with table_column:
    st.markdown("##### The paper's Table 1")
    if table := collection.read_document(TABLE_ONE_RECORD, schema=TableOne):
        scores.render_table_one(table["rows"])
    attribution = f" Characters right, by {escape_markdown(table['model'])}." if table else ""
    st.caption(
        f"Kurals are printed, scanned askew with noise, and read.{attribution} The shipped model has seen "
        "no kural, but knows these two fonts."
    )
    if st.button("Rerun Table 1", disabled=is_disabled):
        start_job("Reading kurals", rerun_table_one)
