"""The explanation of one glyph's class: the HMM's Viterbi path, the SVM's ranking and the fusion."""

import html

import cv2
import numpy as np
import plotly.graph_objects as go
import streamlit as st

from paarvai.core import palette
from paarvai.tamil.paper.features import COLUMN_SIZE, FRAME_COUNT, ZONE_COUNT, GlyphFeatures
from paarvai.tamil.paper.gradient_directions import DIRECTION_COUNT
from paarvai.tamil.paper.hmm import STATE_COUNT
from paarvai.tamil.paper.lattice import SHORTLIST_LENGTH
from paarvai.tamil.paper.model import GlyphModel, GlyphPredictions
from paarvai.ui.charts import render_chart
from paarvai.ui.glyphs.common import CLASSIFIER_COLORS, format_label
from paarvai.ui.markdown import escape_markdown

RANKED_CLASS_COUNT = 6
ZONE_SIZE = 22  # pixels per zone in the image of the frames
FRAME_BORDER_LEVEL = 225
STROKE_RADIUS = 0.45  # zones
MIN_DRAWN_STRENGTH = 0.4  # of the strongest edge response
STROKE_CONTRAST = 1.5
SVM_AXIS_PADDING, BAR_LABEL_ROOM = 0.25, 1.2


def render_explanation(
    model: GlyphModel, bitmap: np.ndarray, features: GlyphFeatures, predictions: GlyphPredictions, row: int
) -> None:
    """Explain the glyph `row` of `features` and `predictions`. `bitmap` is its uint8 image, 255 on 0."""
    frames = features.frames[row]
    hmm, svm, fusion = (
        escape_markdown(format_label(predictions.get_labels(name)[row])) for name in CLASSIFIER_COLORS
    )
    hmm_column, svm_column, fusion_column = st.columns(3, gap="medium", border=True)
    with hmm_column:
        st.markdown(f"##### HMM: {hmm}")
        scale = min(ZONE_SIZE * ZONE_COUNT / bitmap.shape[0], ZONE_SIZE * ZONE_COUNT / bitmap.shape[1])
        glyph_column, frame_column = st.columns(
            [ZONE_COUNT, FRAME_COUNT], gap="xsmall", vertical_alignment="center"
        )
        glyph_column.image(255 - cv2.resize(np.pad(bitmap, 1), None, fx=scale, fy=scale), output_format="PNG")
        frame_column.image(_draw_frames(frames), output_format="PNG")
        st.caption(
            "Each column of edge directions is a frame. Every class has a chain of states to explain them."
        )
        _render_viterbi_paths(model, frames, predictions, row)
    with svm_column:
        st.markdown(f"##### SVM: {svm}")
        candidates = np.union1d(
            model.svm.select_shortlist(features.vectors[[row]], SHORTLIST_LENGTH),
            predictions.fusion_inputs.classes[row],
        )
        top_classes = candidates[np.argsort(-predictions.svm[row, candidates])[:RANKED_CLASS_COUNT]]
        _render_score_bars(
            [predictions.labels[index] for index in top_classes],
            predictions.svm[row, top_classes],
            "SVM",
            ".2f",
            270,
        )
        st.caption(
            "One machine a class weighs the glyph against its support vectors. Above 0, it claims the glyph."
        )
    with fusion_column:
        st.markdown(f"##### Fusion: {fusion}")
        names = [predictions.labels[index] for index in predictions.fusion_inputs.classes[row]]
        _render_score_bars(names, predictions.probabilities[row], "Fusion", ".0%", 150)
        _render_activations(names, model.fusion.compute_activations(predictions.fusion_inputs.inputs[row]))
        if predictions.agreed[row]:
            st.caption("The two agree, so the network only says how sure that is.")
        else:
            st.caption("**The two disagree, so the network decides**, from their scores for each candidate.")


def _draw_frames(frames: np.ndarray) -> np.ndarray:
    """Draw a stroke for each edge direction in each zone of `frames`, as dark as its response is strong."""
    zones = frames[:, :COLUMN_SIZE].reshape(FRAME_COUNT, ZONE_COUNT, 2, DIRECTION_COUNT // 2).max(axis=2)
    image = np.full((ZONE_COUNT * ZONE_SIZE, FRAME_COUNT * ZONE_SIZE), 255, np.uint8)
    image[:, ::ZONE_SIZE] = FRAME_BORDER_LEVEL
    for index in np.argsort(zones, axis=None):
        frame, zone, direction = np.unravel_index(index, zones.shape)
        strength, angle = zones[frame, zone, direction] / (zones.max() + 1e-9), direction * np.pi / 4
        center, offset = (
            (np.array([frame, zone]) + 0.5) * ZONE_SIZE,
            np.array([-np.sin(angle), np.cos(angle)]) * ZONE_SIZE * STROKE_RADIUS,
        )
        if strength > MIN_DRAWN_STRENGTH:
            ends = np.rint([center - offset, center + offset]).astype(int).tolist()
            cv2.line(image, *ends, int(255 * (1 - strength) * STROKE_CONTRAST), 2, cv2.LINE_AA)
    return image


def _render_viterbi_paths(
    model: GlyphModel, frames: np.ndarray, predictions: GlyphPredictions, row: int
) -> None:
    figure = go.Figure()
    styles = {"color": CLASSIFIER_COLORS["HMM"], "width": 3}, {"color": palette.GRAY, "dash": "dot"}
    for index, line in zip(np.argsort(-predictions.hmm[row]), styles, strict=False):
        score_gap = predictions.hmm[row, index] - predictions.hmm[row].max()
        name = _format_chart_label(predictions.labels[index]) + (f" ({score_gap:.2f})" if score_gap else "")
        path = model.hmm.decode_state_path(frames, index)
        figure.add_scatter(
            x=np.arange(FRAME_COUNT) + 1, y=path + 1, name=name, line=line, mode="lines+markers"
        )
    figure.update_layout(xaxis_title="Frame", yaxis={"title": "State", "range": (0, STATE_COUNT + 1)})
    render_chart(figure, 180)


def _render_score_bars(
    labels: list[str], values: np.ndarray, classifier: str, format_spec: str, height: int
) -> None:
    colors = [CLASSIFIER_COLORS[classifier] if value == values.max() else palette.GRAY for value in values]
    names, texts = (
        [_format_chart_label(label) for label in labels],
        [format(value, format_spec) for value in values],
    )
    axis_start = min(values.min() - SVM_AXIS_PADDING, -1) if classifier == "SVM" else 0
    figure = go.Figure(go.Bar(x=values - axis_start, base=axis_start, y=names, text=texts, orientation="h"))
    figure.update_traces(marker_color=colors, textposition="outside", cliponaxis=False, hoverinfo="none")
    if axis_start:
        figure.add_vline(0, line={"color": palette.GRAY, "dash": "dot", "width": 1})
    figure.update_layout(
        xaxis={
            "visible": False,
            "range": (axis_start, axis_start + BAR_LABEL_ROOM * (max(values.max(), 0.1) - axis_start)),
        },
        yaxis={"type": "category", "autorange": "reversed", "tickfont_size": 17},
    )
    render_chart(figure, height)


def _render_activations(labels: list[str], activations: np.ndarray) -> None:
    scale = [(0, "rgba(128, 128, 128, 0.08)"), (1, CLASSIFIER_COLORS["Fusion"])]
    names = [_format_chart_label(label) for label in labels]
    figure = go.Figure(go.Heatmap(z=activations, y=names, colorscale=scale, showscale=False, xgap=1, ygap=1))
    figure.update_layout(
        xaxis={"title": "The radial units", "showticklabels": False},
        yaxis={"type": "category", "autorange": "reversed", "dtick": 1, "showgrid": False},
    )
    render_chart(figure, 130)


def _format_chart_label(label: str) -> str:
    return html.escape(
        format_label(label), quote=False
    )  # Plotly does not decode the entity for a quotation mark
