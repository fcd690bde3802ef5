"""Train text finders on the labels, and score them on images that they did not train on."""

from typing import Any

import streamlit as st

from paarvai.tasks.jobs import launcher
from paarvai.tasks.jobs.registry import Task
from paarvai.tasks.models.lifecycle import save_parameters
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import format_count
from paarvai.tasks.text import scoring
from paarvai.tasks.text.labels import ENGINE, METHODS
from paarvai.tasks.text.learning_curve import get_cached_learning_curve, measure_learning_curve
from paarvai.tasks.text.measure_analysis import get_cached_ablation, run_measure_ablation
from paarvai.tasks.text.metrics import summarize_scores
from paarvai.tasks.text.split import read_split
from paarvai.tasks.text.training import TOPIC, get_latest_job, train_text_models
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.model_details import render_onnx_button
from paarvai.ui.page import render_heading
from paarvai.ui.parameter_widgets import get_edited_parameters, render_parameter_widgets, reset_parameters
from paarvai.ui.session import get_current_collection
from paarvai.ui.text import scores as views
from paarvai.ui.text.error_view import render_error_view
from paarvai.ui.text.photos import get_photos_or_stop, render_blind_label_button

METHOD_DESCRIPTIONS = {
    "auto": "A pretrained detector, fine-tuned on your labels. The default.",
    "measures": "The paper's measures at many scales, and a larger network.",
    "paper": "Five measures and the 5-5-2 network, as published.",
}

collection = get_current_collection()
heading_row = render_heading("Train and score", "Every score is on images that training never saw.")
get_photos_or_stop(
    collection,
    "Add photos with their labels, or label them here, and then train on them.",
    scoring.SCORING_TOPIC,
)
running_topics = {job.topic for job in collection.workspace.jobs.list_jobs(collection.id) if job.is_active}
split, is_locked = read_split(collection), TOPIC in running_topics or not collection.is_owned


def start_job(title: str, task: Task, topic: str = TOPIC, **arguments: Any) -> None:
    launcher.start_job(collection, topic, title, task, **arguments)
    st.rerun()


if not split.labeled:
    st.info("Nothing is labelled yet. Finish a few images, and come back to train and score on them.")
    st.page_link("pages/text_label.py", label="Go to the Label page", icon=":material/draw:")
    st.stop()

method = heading_row.segmented_control(
    "Method", METHODS, default="auto", required=True, label_visibility="collapsed", key="method"
)
if heading_row.button(
    f"Train {method}", type="primary", icon=":material/model_training:", disabled=is_locked
):
    start_job("Training", train_text_models, methods=[method])
if heading_row.button("Train all", disabled=is_locked):
    start_job("Training", train_text_models)

references = scoring.list_comparable_models(collection)
active = {name: ModelReference.from_active(collection, ENGINE, name) for name in METHODS}
assisted_items = [item for item in split.assisted if item not in split.validation]
cached_scores, assisted_scores = (
    {reference: scoring.get_cached_scores(collection, reference, items, split) for reference in references}
    for items in (split.validation, assisted_items)
)

# Scores follow the labels by themselves, the selected method's first. A cancelled job is not started again.
stale_methods = {
    reference.method
    for reference in references
    if not (cached_scores[reference] and assisted_scores[reference])
}
methods_to_score = [method] if method in stale_methods else sorted(stale_methods)
scoring_state = hash((collection.id, *split.revisions.items(), *references, *methods_to_score))
is_idle = running_topics.isdisjoint({TOPIC, scoring.SCORING_TOPIC})
if (methods_to_score or split.unassigned) and is_idle and st.session_state.get("scored") != scoring_state:
    st.session_state["scored"] = scoring_state
    start_job("Scoring", scoring.score_models, scoring.SCORING_TOPIC, methods=methods_to_score or [method])

with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown(views.describe_split(split), width="stretch")
    render_blind_label_button(collection, "Label a random image unaided")

controls_column, scores_column = st.columns([1, 1.9], gap="large")
with controls_column:
    options = [reference for reference in references if reference.method == method]
    selected = st.selectbox(
        "Model",
        options,
        options.index(active[method]),
        format_func=lambda reference: reference.title + (" · active" if reference == active[method] else ""),
        key=f"model-{active[method].title}-{options[0].title}",
    )
    st.caption(METHOD_DESCRIPTIONS[method])
    model, widget_key = selected.load(), f"threshold-{collection.id}-{selected.title}"
    threshold = get_edited_parameters(model.parameters, widget_key).threshold
    is_threshold_edited = threshold != model.parameters.threshold
    render_parameter_widgets(model.parameters, widget_key, ["threshold"])
    scores = cached_scores[selected]
    if scores and is_threshold_edited:
        scores = scoring.score_model(collection, selected, split.validation, split, threshold)
    with st.container(horizontal=True):
        if st.button("Save threshold", disabled=is_locked or not is_threshold_edited):
            previewed = summarize_scores(scores.image_scores) if scores else {}
            saved = save_parameters(collection, selected, {"threshold": threshold}, previewed)
            reset_parameters(widget_key)
            st.toast(f"Saved as {saved.title}. It is now active.")
            st.rerun()
        if selected != active[method] and st.button("Make active", disabled=not collection.is_owned):
            collection.activate_version(ENGINE, method, selected.get_version(collection))
            st.rerun()
        render_onnx_button(selected)
    st.markdown("**Training loss**")
    views.render_loss_chart(model)

with scores_column:
    if scores and scores.items:
        views.render_metrics(scores, split)
        if is_threshold_edited:
            st.caption(f":orange[These are at the unsaved threshold {threshold:.2f}.]")
        curves = {
            reference: cached
            for reference in (*active.values(), selected)
            if (cached := cached_scores[reference])
        }
        views.render_precision_recall_chart(curves, selected, threshold)
    elif not split.validation:
        st.info(
            "There is no score yet. Only finished images are scored: mark some as done on the Label page."
        )
    elif scores:
        st.info(f"{selected.title} trained on every finished image. Finish another one to score it.")
    else:
        st.info("The scores appear here once the images have been scored.")
        if is_idle and st.button("Score now"):
            start_job("Scoring", scoring.score_models, scoring.SCORING_TOPIC)

last_training = get_latest_job(collection, train_text_models)
with st.container(key="last-training"):
    if last_training and last_training.state == "done":
        lines = map(escape_markdown, last_training.message.splitlines())
        st.info("**Last training.** " + "  \n".join(lines))

with st.container(key="error-view"):
    if scores and scores.items:
        render_error_view(collection, selected, scores, threshold)

st.subheader("Methods and versions", anchor=False)
views.render_comparison_table(
    [
        {
            "Model": reference.title,
            "Active": reference in active.values(),
            **views.build_comparison_row(cached_scores[reference], assisted_scores[reference]),
            "Threshold": scoring.get_threshold(collection, reference),
            "How": version.note if (version := reference.get_version(collection)) else "Shipped",
        }
        for reference in references
    ]
)

curve_column, ablation_column = st.columns(2, gap="large")
with curve_column:
    st.subheader("Will more labels help?", anchor=False)
    st.caption(
        f"`{method}` is trained briefly on a quarter, half and all of the images that are not held out."
    )
    if curve := get_cached_learning_curve(collection, method):
        st.markdown(curve.conclusion)
        views.render_learning_curve(curve)
    if not curve or curve.revisions != split.revisions:
        label = "Measure again with the current labels" if curve else "Measure the learning curve"
        if st.button(label, disabled=is_locked):
            start_job("Measuring the learning curve", measure_learning_curve, method=method)
with ablation_column:
    st.subheader("What each measure is worth", anchor=False)
    st.caption(
        "The paper's network is trained again without each measure in turn, and scored on "
        f"{format_count(len(split.held_out), 'held-out image')}."
    )
    if ablation := get_cached_ablation(collection, split):
        views.render_ablation_chart(ablation)
    elif st.button("Drop each measure in turn", disabled=TOPIC in running_topics or not split.held_out):
        start_job("Dropping each measure", run_measure_ablation)
