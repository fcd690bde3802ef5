"""The metrics, charts and tables of the Train and score page."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from paarvai import textfind
from paarvai.core import palette
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import format_count
from paarvai.tasks.text.learning_curve import LearningCurve
from paarvai.tasks.text.metrics import summarize_scores
from paarvai.tasks.text.scoring import ValidationScores
from paarvai.tasks.text.split import Split
from paarvai.ui.charts import render_chart

# By key of `summarize_scores`: the title and the explanation.
METRICS = {
    "box_hmean": (
        "Box H-mean",
        "The balance of box precision and recall. A box counts at an overlap (IoU) of 0.5.",
    ),
    "box_precision": ("Box precision", "Of the boxes found, the share that matches a labelled one."),
    "box_recall": ("Box recall", "Of the labelled boxes, the share that was found."),
    "pooled_f1": ("Pixel F1", "The balance of pixel precision and recall, over all images together."),
    "precision": ("Pixel precision", "Of the pixels called text, the share that is text."),
    "recall": ("Pixel recall", "Of the text pixels, the share that was found."),
    "mean_f1": (
        "Mean pixel F1",
        "F1 for each image with text, averaged, so that small text counts as much as large.",
    ),
}
METRIC_COLUMN_COUNT = 4
TABLE_METRICS = ("box_hmean", "box_precision", "box_recall", "pooled_f1")


def describe_split(split: Split) -> str:
    """Return Markdown that says how the labelled images are used."""
    total, count = f"**{format_count(len(split.labeled), 'labelled image')}**", len(split.validation)
    if not count:
        return f"{total}, none of them finished."
    if split.is_cross_validated:
        scored = "each" if count == len(split.labeled) else f"each of {count:,} finished ones"
        return f"{total}. Training uses all of them, and is scored with {scored} held out in turn."
    return f"{total}: {count:,} held out to score, and the others to train on."


def render_metrics(scores: ValidationScores, split: Split) -> None:
    """Show the box and pixel metrics, and under them the counts that they rest on."""
    metrics = summarize_scores(scores.image_scores)
    for prefix_is_box in (True, False):
        keys = [key for key in METRICS if key.startswith("box_") == prefix_is_box]
        for column, key in zip(st.columns(METRIC_COLUMN_COUNT), keys, strict=False):
            title, explanation = METRICS[key]
            column.metric(title, "–" if metrics[key] is None else f"{metrics[key]:.3f}", help=explanation)
    sentences = [f"On {format_count(metrics['images'], 'image')} with {_format_box_count(metrics['boxes'])}."]
    if metrics["pooled_f1"] is None:
        sentences.append("They have no text, so recall and F1 are undefined.")
    if count := scores.out_of_fold_count:
        subject = "each" if count == len(scores.items) else f"each of {count:,}"
        sentences.append(f"Cross-validated: {subject} was scored by a model trained without it.")
    if count := len(split.validation) - len(scores.items):
        sentences.append(f"It trained on {count:,} more, which cannot score it.")
    if count := len({item.id for item in scores.items} & {item.id for item in split.assisted}):
        sentences.append(
            f"The labels of {count:,} came from suggestions, which flatters the model that made them."
        )
    st.caption(" ".join(sentences))
    if "classes" in metrics:
        _render_class_scores(metrics)


def _render_class_scores(metrics: Mapping[str, Any]) -> None:
    columns = {key: st.column_config.NumberColumn(METRICS[key][0], format="%.3f") for key in TABLE_METRICS}
    rows = [{"Class": name, **scores} for name, scores in metrics["classes"].items()]
    st.dataframe(rows, hide_index=True, placeholder="–", column_config={"boxes": "Labelled boxes", **columns})
    if (accuracy := metrics["class_accuracy"]) is not None:
        st.caption(f"Class accuracy: {accuracy:.1%} of the matched boxes have the right class.")


def render_precision_recall_chart(
    scores_by_model: Mapping[ModelReference, ValidationScores], selected: ModelReference, threshold: float
) -> None:
    """Draw each model's pixel precision-recall curve; that of `selected` bold, with a dot at `threshold`."""
    figure = go.Figure()
    for reference, scores in scores_by_model.items():
        curve = {level: counts for level, counts in scores.compute_curve().items() if counts.true_positives}
        figure.add_scatter(
            x=[counts.recall for counts in curve.values()],
            y=[counts.precision for counts in curve.values()],
            customdata=list(curve),
            hovertemplate="Threshold %{customdata}<br>Recall %{x:.3f}<br>Precision %{y:.3f}",
            name=reference.title,
            mode="lines",
            line={
                "color": palette.METHOD_COLORS[reference.method],
                "width": 3.5 if reference == selected else 1.5,
            },
        )
        if reference == selected and (counts := curve.get(round(threshold, 2))):
            marker = {"size": 14, "color": palette.ORANGE, "line": {"color": "white", "width": 2}}
            figure.add_scatter(
                x=[counts.recall], y=[counts.precision], marker=marker, showlegend=False, hoverinfo="skip"
            )
    figure.update_layout(
        xaxis={"title": "Pixel recall", "range": (0, 1.02)},
        yaxis={"title": "Pixel precision", "range": (0, 1.04)},
    )
    render_chart(figure, 320, key="precision-recall")


def render_loss_chart(model: textfind.Model) -> None:
    if not model.loss_curve:
        st.caption("This model kept no loss curve.")
        return
    fractions = [(index + 1) / len(model.loss_curve) for index in range(len(model.loss_curve))]
    figure = go.Figure(
        go.Scatter(x=fractions, y=model.loss_curve, line_color=palette.METHOD_COLORS[model.method])
    )
    render_chart(
        figure.update_layout(xaxis={"title": "Training done", "tickformat": ".0%"}, yaxis_title="Loss"),
        200,
        key="loss",
    )


def build_comparison_row(
    scores: ValidationScores | None, assisted: ValidationScores | None
) -> dict[str, Any]:
    """Return a model's cells in the comparison table. `assisted` adds columns for images scored apart."""
    metrics = summarize_scores(scores.image_scores) if scores else {}
    row = {key: metrics.get(key) for key in (*TABLE_METRICS, "images")}
    if assisted and assisted.items:
        metrics = summarize_scores(assisted.image_scores)
        row |= {f"assisted_{key}": metrics[key] for key in ("box_hmean", "pooled_f1", "images")}
    return row


def render_comparison_table(rows: Sequence[dict[str, Any]]) -> None:
    columns: dict[str, Any] = {
        key: st.column_config.NumberColumn(METRICS[key][0], format="%.3f") for key in TABLE_METRICS
    }
    caveat = "On images whose labels came from suggestions, which flatters the model that made them."
    for key in ("box_hmean", "pooled_f1"):
        title = METRICS[key][0]
        columns[key] = st.column_config.ProgressColumn(
            title, min_value=0, max_value=1, format="%.3f", color="blue"
        )
        columns[f"assisted_{key}"] = st.column_config.NumberColumn(
            f"{title}, assisted", format="%.3f", help=caveat
        )
    columns["images"] = st.column_config.NumberColumn(
        "Images", width=70, help="The images behind the scores in this row."
    )
    columns["assisted_images"] = st.column_config.NumberColumn("Images, assisted")
    columns |= {name: st.column_config.Column(width=80) for name in ("Active", "Threshold")}
    st.dataframe(rows, hide_index=True, placeholder="–", column_config=columns)


def render_learning_curve(curve: LearningCurve) -> None:
    figure, sizes = go.Figure(), [point["training_images"] for point in curve.points]
    for key, color in (("box_hmean", palette.BLUE), ("pooled_f1", palette.ORANGE)):
        values = [point[key] for point in curve.points]
        figure.add_scatter(x=sizes, y=values, name=METRICS[key][0], mode="lines+markers", line_color=color)
    figure.update_layout(
        xaxis={"title": "Training images (0 is the shipped model)", "tickvals": sizes}, yaxis_range=(0, 1.04)
    )
    render_chart(figure, 260, key="learning-curve")


def render_ablation_chart(f1_by_dropped_measure: Mapping[str, float]) -> None:
    """Draw the change in pixel F1 without each measure. The key "" holds F1 with all five."""
    baseline = f1_by_dropped_measure[""]
    names = [f"Without {measure.symbol} {measure.name}" for measure in textfind.MEASURES]
    changes = [f1_by_dropped_measure[measure.name] - baseline for measure in textfind.MEASURES]
    colors = [palette.VERMILION if change < 0 else palette.SKY for change in changes]
    figure = go.Figure(
        go.Bar(x=changes, y=names, orientation="h", marker_color=colors, texttemplate="%{x:+.3f}")
    )
    figure.update_layout(
        xaxis_title=f"Change in pixel F1 from {baseline:.3f} with all five", yaxis_autorange="reversed"
    )
    render_chart(figure, 230, key="ablation")


def _format_box_count(count: int) -> str:
    return f"{count:,} labelled {'box' if count == 1 else 'boxes'}"
