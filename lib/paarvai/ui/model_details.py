"""One model version on the Models page: its actions, scores, parameters and training images."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from paarvai.tasks.models import transfer
from paarvai.tasks.models.reference import ModelReference
from paarvai.ui.markdown import escape_markdown
from paarvai.workspace.collection import Collection
from paarvai.workspace.schemas import ModelVersion

VALIDATION_CAPTIONS = {
    "holdout": "These weights, on {count:,} held-out samples.",
    "cross-validation": "Cross-validated on {count:,} samples, each scored by a model trained without it.",
}


def render_version_details(
    collection: Collection, version: ModelVersion, is_active: bool, source: Collection
) -> None:
    """Show `version`, with a button to use it in `collection`. `source` is the collection that made it."""
    st.subheader(escape_markdown(version.title), anchor=False)
    st.caption(f"{escape_markdown(version.note)}. Base model {escape_markdown(version.base or 'none')}.")
    with st.container(horizontal=True):
        st.button(
            "Go back to the shipped model" if is_active else f"Use in “{escape_markdown(collection.name)}”",
            on_click=collection.activate_version,
            args=(version.engine, version.method, None if is_active else version),
            disabled=not collection.is_owned,
        )
        content, file_name = (
            partial(transfer.serialize_model, collection, version),
            transfer.build_file_name(version),
        )
        st.download_button("Download", content, file_name, icon=":material/download:", on_click="ignore")
        render_onnx_button(ModelReference.from_version(collection, version))
    scores_tab, parameters_tab, images_tab = st.tabs(["Scores", "Parameters", "Learnt from"])
    with scores_tab:
        _render_scores(version.scores)
    with parameters_tab:
        parameters = version.parameters.items()
        _render_table(
            [{"Parameter": name.replace("_", " "), "Value": str(value)} for name, value in parameters]
        )
    with images_tab:
        titles = {
            item.id: item.title
            for store in source.list_item_stores()
            for item in (*store.list_items(), *store.list_trashed_items())
        }
        _render_table(
            [
                {"Picture": titles.get(item_id, item_id), "Label operations": revision}
                for item_id, revision in version.learnt_from.items()
            ]
        )


def render_onnx_button(reference: ModelReference) -> None:
    """Show a button that downloads the model as ONNX, if it is an `auto` text model that can be exported."""
    if (reference.engine, reference.method) == ("text", "auto") and not reference.load().requires_retraining:
        st.download_button(
            "ONNX",
            partial(transfer.serialize_onnx, reference),
            "-".join(["text", *re.findall(r"\w+", reference.title)]) + ".onnx",
            icon=":material/download:",
            help="Download this model as one file that runs in plain onnxruntime.",
            on_click="ignore",
        )


def _render_scores(scores: Mapping[str, Any]) -> None:
    """List the numbers in `scores`, beside those of the model that it was compared with."""
    baseline = scores.get("baseline", {})
    rows = []
    for name, value in scores.items():
        if isinstance(value, int | float) and name != "validation_count":
            rows.append({"Score": name.replace("_", " "), "Value": _format_number(value)})
            if baseline:
                rows[-1][baseline["model"]] = _format_number(baseline.get(name))
    _render_table(rows)
    if caption := VALIDATION_CAPTIONS.get(scores.get("validation", "")):
        st.caption(caption.format(count=scores["validation_count"]))
    elif "held_out" in scores:  # written by release 0.1.0
        st.caption(f"Of a fit without the {len(scores['held_out']):,} held-out images, not of these weights.")


def _format_number(value: float | None) -> str:
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.4g}"


def _render_table(rows: list[dict[str, Any]]) -> None:
    if rows:
        st.dataframe(rows, hide_index=True)
    else:
        st.caption("None.")
