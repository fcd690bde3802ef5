"""The paper's stages as images, with the controls and the explanation of each."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from paarvai.core import palette
from paarvai.imaging.colorize import apply_diverging_colormap, apply_sequential_colormap, blend_masks
from paarvai.server import urls
from paarvai.textfind import MEASURES, Measure, PaperParameters
from paarvai.textfind.paper import Stages
from paarvai.textfind.paper_training import MeasureSamples
from paarvai.textfind.pixel_inspection import PixelMeasures
from paarvai.ui.charts import render_chart
from paarvai.ui.parameter_widgets import render_parameter_widgets
from paarvai.ui.tiles import Tile

# After the five measures: title, explanation and parameters.
LATER_STAGES = {
    "output": (
        "Network output",
        "The five values, each scaled to the picture's own mean and spread, feed a network with five hidden "
        "nodes. Its text output minus its non-text output runs from −1 (orange) to +1 (blue). The paper's "
        "first idea, five thresholds that a pixel must all pass, can stand in its place.",
        ["working_side"],
    ),
    "smoothed": (
        "Smoothed",
        "Each pixel takes the average verdict of the disc around it. Stray specks are outvoted, and the gaps "
        "between letters are filled.",
        ["smoothing_radius"],
    ),
    "result": (
        "Result",
        "The smoothed score, stretched to run from 0 to 1, is cut at a threshold. The paper cuts at 0.5, "
        "where text and non-text tie.",
        ["threshold"],
    ),
}
MEASURES_BY_SYMBOL = {measure.symbol: measure for measure in MEASURES}
COLORMAP_PERCENTILE = 99.5  # a few extreme pixels would leave the rest of a map black
HISTOGRAM_PERCENTILE, HISTOGRAM_BIN_COUNT = 98, 36
MIN_HISTOGRAM_RANGE = 0.5  # standard deviations


def build_stage_tiles(stages: Stages, image: np.ndarray, pixel: PixelMeasures) -> list[Tile]:
    """Return a tile for each stage's map, captioned with its value at `pixel`. `image` is the RGB input."""
    text_color, non_text_color = palette.REGION_CLASS_COLORS["text"], palette.REGION_CLASS_COLORS["non-text"]
    measure_tiles = [
        Tile(
            measure.symbol,
            urls.publish_image(colorize_measure(raw)),
            f"{measure.symbol} {measure.name}",
            f"{value:+.1f}",
        )
        for measure, raw, value in zip(MEASURES, stages.raw, pixel.normalized, strict=True)
    ]
    pixel_class = "text" if pixel.probability > stages.detection.threshold else "non-text"
    later_maps = {
        "output": (
            apply_diverging_colormap(stages.output, non_text_color, text_color),
            f"{pixel.output:+.2f}",
        ),
        "smoothed": (
            apply_diverging_colormap(stages.smoothed, non_text_color, text_color),
            f"{2 * pixel.probability - 1:+.2f}",
        ),
        "result": (blend_masks(image, {text_color: stages.detection.mask()}), pixel_class),
    }
    titles = {name: title for name, (title, _, _) in LATER_STAGES.items()}
    if stages.parameters.combine == "thresholds":
        titles["output"] = "All five pass"
    return measure_tiles + [
        Tile(name, urls.publish_image(rendered), titles[name], value)
        for name, (rendered, value) in later_maps.items()
    ]


def colorize_measure(raw: np.ndarray) -> np.ndarray:
    """Return a (height, width) map as RGB, clipped at a high percentile and with a square-root scale."""
    maximum = np.percentile(raw[::4, ::4], COLORMAP_PERCENTILE) or 1.0
    return apply_sequential_colormap(np.sqrt(raw / np.float32(maximum)))


def get_stage_mask(stage: str, stages: Stages) -> np.ndarray:
    """Return the boolean mask of the pixels that `stage` alone would classify as text."""
    if stage in MEASURES_BY_SYMBOL:
        return stages.passes[list(MEASURES_BY_SYMBOL).index(stage)]
    return stages.output > 0 if stage == "output" else stages.detection.mask()


def render_stage_controls(stage: str, saved: PaperParameters, key: str) -> None:
    """Show the explanation of `stage`, and widgets under `key` that edit the parameters `saved`."""
    if measure := MEASURES_BY_SYMBOL.get(stage):
        st.subheader(f"{measure.symbol} · {measure.name}", anchor=False)
        st.latex(measure.formula)
        st.markdown(measure.explanation)
        render_parameter_widgets(
            saved, key, [name for name in (measure.radius, measure.low, measure.high) if name]
        )
    else:
        title, explanation, names = LATER_STAGES[stage]
        st.subheader(title, anchor=False)
        st.markdown(explanation)
        render_parameter_widgets(saved, key, names)


def render_distribution_chart(measure: Measure, samples: MeasureSamples, parameters: PaperParameters) -> None:
    """Draw the histogram of `measure` for each label class, with the band that its thresholds pass."""
    values = samples.values[:, MEASURES.index(measure)]
    low, high = np.percentile(values, (0, HISTOGRAM_PERCENTILE))
    high = max(high, low + MIN_HISTOGRAM_RANGE)
    figure = go.Figure()
    for name, is_in_class in (("text", samples.is_text), ("non-text", ~samples.is_text)):
        counts, edges = np.histogram(values[is_in_class], HISTOGRAM_BIN_COUNT, (low, high))
        fractions = counts / max(is_in_class.sum(), 1)
        color = palette.REGION_CLASS_COLORS[name]
        figure.add_bar(
            x=(edges[1:] + edges[:-1]) / 2, y=fractions, name=name.capitalize(), marker_color=color
        )
    limits = [(float(np.clip(limit, low, high)), limit) for limit in measure.get_threshold_band(parameters)]
    band = {
        "type": "rect",
        "x0": limits[0][0],
        "x1": limits[1][0],
        "fillcolor": palette.GREEN,
        "opacity": 0.12,
    }
    lines = [
        {"type": "line", "x0": value, "x1": value, "line": {"color": palette.GREEN, "width": 2}}
        for value, limit in limits
        if np.isfinite(limit)
    ]
    figure.update_traces(opacity=0.75)
    figure.update_layout(
        barmode="overlay",
        bargap=0,
        shapes=[
            {**shape, "yref": "paper", "y0": 0, "y1": 1} for shape in ({**band, "line_width": 0}, *lines)
        ],
        xaxis_title="σ from the picture's mean; green passes",
        yaxis_tickformat=".0%",
    )
    render_chart(figure, 190, key="distribution")
