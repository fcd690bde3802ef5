"""Label text regions, with a model that suggests them and is refitted as images are finished."""

import streamlit as st

from paarvai.core import palette
from paarvai.server import urls
from paarvai.server.routes.text import build_prediction_url
from paarvai.tasks.jobs import launcher
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.text import active_learning, training
from paarvai.tasks.text.labels import ANNOTATION_STORE, ENGINE, ITEM_STORE, METHODS, count_states, get_summary
from paarvai.ui.canvas import CanvasCommand, CanvasEvent, CanvasImage, LayerToggle, render_canvas
from paarvai.ui.filmstrip import render_filmstrip, render_item_search, select_item
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.page import render_heading
from paarvai.ui.review import labeling
from paarvai.ui.session import get_current_collection
from paarvai.ui.text.classes import list_label_classes, render_class_button
from paarvai.ui.text.photos import get_photos_or_stop, render_blind_label_button, render_photo_uploader
from paarvai.workspace.item_store import Item

LABEL_LAYER = LayerToggle("labels", "Labels", palette.SKY, "L")
MODEL_LAYERS = [
    LayerToggle("suggestions", "Suggestions", palette.SKY, "S"),
    LayerToggle("prediction", "Prediction", palette.PREDICTION, "M"),
    LayerToggle("uncertainty", "Uncertainty", palette.UNCERTAINTY, "U", visible=False),
]
QUICK_FIT_HELP = (
    "After each accepted image, `auto` trains for a few seconds in the background. The result becomes the "
    "active model only if it scores no worse on finished images that it has not seen."
)

collection = get_current_collection()
heading_row = render_heading("Label")
items = get_photos_or_stop(
    collection, "Add photos, then paint or outline their text. A model suggests regions from the first one."
)
store = collection.get_annotation_store(ANNOTATION_STORE)
summaries = store.read_summaries()
item = labeling.open_current_item(collection, items)
summary, item_index = get_summary(summaries, item), items.index(item)
is_blind = summary.marks.get("blind", False)
unfinished = active_learning.list_unfinished_items(items, summaries)
following = items[(item_index + 1) % len(items)]

state_counts = count_states(items, summaries)
heading_row.caption(
    f"**{escape_markdown(item.title)}** · {state_counts['done']:,} done, "
    f"{state_counts['partly']:,} partly labelled, {state_counts['untouched']:,} untouched",
    width="stretch",
)
with heading_row:
    labeling.render_review_controls(collection, item)
    render_item_search(items, ITEM_STORE)
    render_class_button(collection)
    with st.popover("Suggestions", icon=":material/lightbulb:"):
        method = st.segmented_control("Method", METHODS, default="auto", required=True, key="suggester")
        reference = ModelReference.from_active(collection, ENGINE, method)
        can_quick_fit = collection.is_owned and method == training.QUICK_FIT_METHOD
        use_quick_fit = can_quick_fit and st.toggle(
            "Learn while I label", st.session_state.get("use-quick-fit", True), help=QUICK_FIT_HELP
        )
        if can_quick_fit:
            st.session_state["use-quick-fit"] = use_quick_fit  # outlasts a visit to another page
            if job := training.get_latest_job(collection, training.run_quick_fit):
                st.caption(
                    "A quick fit is running." if job.is_active else escape_markdown(job.message), width=360
                )
        transcribe = st.toggle("Read the text", st.session_state.get("transcribe", True))
        st.session_state["transcribe"] = transcribe
        use_uncertainty = st.toggle("Least certain image next", True, key="by-uncertainty")
        uncertainties = active_learning.get_uncertainties(collection, reference) if use_uncertainty else {}
        if use_uncertainty:
            active_learning.start_ranking_if_needed(collection, reference, unfinished, uncertainties)
            ranked_count = sum(each.id in uncertainties for each in unfinished)
            st.caption(f"{ranked_count:,} of {len(unfinished):,} unfinished images have been checked.")
            if len(unfinished) - ranked_count > active_learning.RANKING_BATCH_SIZE and st.button(
                "Check them all"
            ):
                launcher.start_job(
                    collection,
                    training.TOPIC,
                    "Checking every image",
                    active_learning.rank_images,
                    method=method,
                )
                st.rerun()
        render_blind_label_button(collection, "Label one without suggestions")
    with st.popover("Add", icon=":material/add_photo_alternate:"):
        render_photo_uploader(collection)
    trash_help = "Move this image to the trash. Its labels go with it."
    if collection.is_owned and st.button("", icon=":material/delete:", help=trash_help, key="trash"):
        collection.get_item_store(ITEM_STORE).trash_items([item])
        select_item(following.id, ITEM_STORE)
        st.toast("Moved to the trash. The Data page can restore it.")
        st.rerun()

upcoming = active_learning.select_next_item(items, unfinished, item, uncertainties)
# Accept jumps out of order, so Back retraces (from, to) steps, and goes by order only where there is none.
steps: list[tuple[str, str]] = st.session_state.setdefault(f"label-steps-{collection.id}", [])
if steps and steps[-1][1] != item.id:
    steps.clear()
previous = next((each for each in items if steps and each.id == steps[-1][0]), items[item_index - 1])


def go_to_item(target: Item) -> None:
    steps.append((item.id, target.id))
    select_item(target.id, ITEM_STORE)


def handle_command(event: CanvasEvent) -> None:
    if event.name == "previous":
        del steps[-1:]
        select_item(previous.id, ITEM_STORE)
    elif event.name == "next" and following != item:
        go_to_item(following)
    elif event.name == "accept":
        labeling.submit_if_reviewed(collection, item)
        # More images may have been ranked since the page was drawn.
        latest = active_learning.get_uncertainties(collection, reference) if use_uncertainty else {}
        others = [other for other in items if other != item]
        if target := labeling.claim_item(
            collection, others, lambda free: active_learning.select_next_item(items, free, item, latest)
        ):
            go_to_item(target)
            if use_quick_fit:
                training.start_quick_fit(collection)
        elif active_learning.list_unfinished_items(others, store.read_summaries()):
            st.toast("Others have all the remaining images open.", icon=":material/group:")
        else:
            st.toast("Every image is done. Train and score is the next step.", icon=":material/celebration:")


labeling.render_return_notice(collection, item)
render_filmstrip(collection, ITEM_STORE, items, item, summaries)
render_canvas(
    "regions",
    CanvasImage.from_item(collection, ITEM_STORE, item, ANNOTATION_STORE),
    tools=["brush", "eraser", "box", "polygon", "select"],
    classes=list_label_classes(collection),
    layer_toggles=[LABEL_LAYER] if is_blind else [LABEL_LAYER, *MODEL_LAYERS],
    commands=[
        CanvasCommand(
            "accept", "Done and next" if is_blind else "Accept and next", "Enter", accepts=True, primary=True
        ),
        CanvasCommand("previous", "Back", "ArrowLeft"),
        CanvasCommand("next", "Skip", "ArrowRight"),
        CanvasCommand("done", "Done: the rest is non-text", "D", toggles="done"),
    ],
    prediction_url=""
    if is_blind
    else build_prediction_url(collection, item, method, reference.version_id, transcribe),
    note="No model is shown on this image, so its labels can score models fairly." if is_blind else "",
    item_state=summary.state,
    dismiss_as="non-text",
    captions="text",
    transcribe=True,
    on_event=handle_command,
    prefetch=[
        *(urls.build_item_url(collection, ITEM_STORE, each) for each in (upcoming, previous, following)),
        build_prediction_url(collection, upcoming, method, reference.version_id, transcribe),
    ],
    height="max(480px, 100vh - 170px)",
)
