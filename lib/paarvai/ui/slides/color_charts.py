"""Plots of histograms, densities and ellipses in the rg chromaticity plane."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sequential

from paarvai.core import palette
from paarvai.slides import PaperParameters, Repository
from paarvai.slides.paper.color import (
    Ellipse,
    compute_color_signature,
    compute_rg_histogram,
    estimate_kernel_density,
    subsample_pixels,
)

DECADES = 4  # one color dominates a slide, so the others are visible only on a log scale
MIN_WINDOW_DENSITY, WINDOW_MARGIN = 1e-3, 0.04  # relative to the peak; in units of r and g
# Streamlit replaces near-blacks, such as the first color of Inferno, with colors of its theme.
INFERNO = ["#171b22", *sequential.Inferno[1:]]
_COLOR_SCALE = {"colorscale": INFERNO, "showscale": False}
_HOVER_TEMPLATE = "r %{x:.3f}, g %{y:.3f}<br>10^%{z:.1f} of the peak<extra></extra>"

Window = tuple[float, float]  # the plotted range of both r and g


@dataclass(frozen=True)
class ColorStages:
    """The stages of one image's color signature."""

    histogram: np.ndarray
    density: np.ndarray
    record: np.ndarray  # `COLOR_DTYPE`

    @classmethod
    def from_image(cls, image: np.ndarray, parameters: PaperParameters) -> Self:
        histogram = compute_rg_histogram(subsample_pixels(image), parameters.bits)
        density = estimate_kernel_density(histogram, parameters.bandwidth)
        return cls(histogram, density, compute_color_signature(image, parameters))

    @property
    def ellipse(self) -> Ellipse:
        return Ellipse(*self.record["ellipse"][0].tolist())

    def list_ellipses(self, per_peak: bool) -> list[Ellipse]:
        return (
            [Ellipse(*row[:6]) for row in self.record["peaks"][0] if row[6]] if per_peak else [self.ellipse]
        )


def compute_shared_window(stages: Sequence[ColorStages]) -> Window:
    """Return the range that covers nearly all of the density of every one of `stages`."""
    bins = np.concatenate(
        [np.argwhere(stage.density > stage.density.max() * MIN_WINDOW_DENSITY).ravel() for stage in stages]
    )
    steps = len(stages[0].density) - 1
    return max(0, bins.min() / steps - WINDOW_MARGIN), min(1, (bins.max() + 1) / steps + WINDOW_MARGIN)


def plot_heatmap(values: np.ndarray, title: str, window: Window) -> go.Figure:
    levels, axis = _compute_log_density(values, window)
    heatmap = go.Heatmap(
        z=levels, x=axis, y=axis, zmin=-DECADES, zmax=0, hovertemplate=_HOVER_TEMPLATE, **_COLOR_SCALE
    )
    return go.Figure(heatmap).update_layout(title={"text": f"{title}, g over r", "font_size": 13})


def plot_surface(density: np.ndarray, window: Window) -> go.Figure:
    levels, axis = _compute_log_density(density, window)
    scene = {
        "xaxis_title": "r",
        "yaxis_title": "g",
        "zaxis": {"title": "", "showticklabels": False},
        "aspectratio": {"x": 1, "y": 1, "z": 0.55},
        "camera": {"eye": {"x": 0.85, "y": -1.2, "z": 0.6}, "center": {"z": -0.18}},
    }
    surface = go.Surface(
        z=levels, x=axis, y=axis, cmin=-DECADES, cmax=0, hovertemplate=_HOVER_TEMPLATE, **_COLOR_SCALE
    )
    return go.Figure(surface).update_layout(
        scene=scene, uirevision="constant", title={"text": "Density surface", "font_size": 13}
    )


def plot_ellipses(groups: Sequence[tuple[str, str, str, Sequence[Ellipse]]]) -> go.Figure:
    """Plot `groups`, each a name, a color, a Plotly dash style and its ellipses."""
    figure = go.Figure()
    for name, color, dash, ellipses in groups:
        r, g = _join_outlines(ellipses, 48)
        figure.add_scatter(
            x=r, y=g, name=name, mode="lines", line={"color": color, "dash": dash}, hoverinfo="name"
        )
        r, g = np.array(ellipses)[:, :2].T
        marker = {"color": color, "symbol": "cross", "size": 7}
        figure.add_scatter(x=r, y=g, mode="markers", marker=marker, showlegend=False, name=name)
    return _label_rg_axes(figure)


def plot_repository_map(
    repository: Repository, parameters: PaperParameters, selected_index: int
) -> go.Figure:
    """Plot every slide's ellipse, colored by deck. A point's `customdata` is its slide index."""
    features, start = repository.get_color_signatures(parameters)["ellipse"], 0
    point_count, colors = 32 if len(repository) < 2000 else 12, palette.CATEGORY_COLORS
    figure = go.Figure()
    for deck_index, deck in enumerate(repository.decks):
        indices = np.arange(start, start := start + len(deck.signatures))
        color, name = colors[deck_index % len(colors)], html.escape(deck.name)
        # Many slides of a deck have the same ellipse, which is drawn once.
        unique_rows = np.unique(features[indices, :5].round(3), axis=0, return_index=True)[1]
        r, g = _join_outlines([Ellipse(*row) for row in features[indices[unique_rows]]], point_count)
        legend = {"legendgroup": str(deck_index), "name": name}
        line = {"color": color, "width": 1}
        figure.add_scatter(
            x=r, y=g, mode="lines", line=line, opacity=0.35, hoverinfo="skip", showlegend=False, **legend
        )
        figure.add_scatter(
            x=features[indices, 0].tolist(),
            y=features[indices, 1].tolist(),
            mode="markers",
            marker={"color": color, "size": 8, "symbol": deck_index // len(colors) % 6},
            unselected={"marker": {"opacity": 1}},
            customdata=indices.tolist(),
            text=[f"{name}, page {repository.locations[index].page}" for index in indices],
            hovertemplate="%{text}<extra></extra>",
            zorder=1,
            **legend,
        )
    r, g = _join_outlines([Ellipse(*features[selected_index])], 48)
    line = {"color": palette.VERMILION, "width": 3}
    figure.add_scatter(x=r, y=g, mode="lines", line=line, showlegend=False, hoverinfo="skip", zorder=1)
    return _label_rg_axes(figure).update_layout(showlegend=len(repository.decks) <= 8, uirevision="constant")


def _compute_log_density(values: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """Return log10 of `values` / peak within `window`, indexed [g, r], and the bin centers."""
    steps = len(values) - 1
    bins = np.arange(int(window[0] * steps), min(int(window[1] * steps) + 1, steps) + 1)
    levels = np.log10(np.maximum(values / values.max(), 10.0**-DECADES))
    return levels[np.ix_(bins, bins)].T, (bins + 0.5) / steps


def _join_outlines(ellipses: Sequence[Ellipse], point_count: int) -> np.ndarray:
    """Return the (2, n) r and g of one polyline, with NaN between the ellipses."""
    outlines = [np.vstack([ellipse.compute_outline(point_count), (np.nan, np.nan)]) for ellipse in ellipses]
    return np.concatenate(outlines).T.astype(np.float32)


def _label_rg_axes(figure: go.Figure) -> go.Figure:
    figure.update_xaxes(title_text="r = R / (R + G + B)", showgrid=True, zeroline=False)
    return figure.update_yaxes(title_text="g", scaleanchor="x", zeroline=False)
