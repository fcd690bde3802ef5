"""The inspector of one pixel: its discs, gray-level histogram, orientation histogram and five measures."""

import cv2
import numpy as np
import plotly.graph_objects as go
import streamlit as st

from paarvai.core import palette
from paarvai.core.shapes import Shape
from paarvai.textfind import MEASURES
from paarvai.textfind.discs import build_disc_mask, pad_symmetric
from paarvai.textfind.pixel_inspection import PixelMeasures
from paarvai.ui.charts import render_chart

MEASURE_COLORS = (palette.YELLOW, palette.GREEN, palette.VERMILION, palette.SKY, palette.PURPLE)  # M1 to M5
PANEL_HEIGHT = 220
CIRCLE_POINT_COUNT = 40
PATCH_MARGIN, MIN_ZOOM = 3, 4  # image pixels around the largest disc; screen pixels for each
OUTLINE_WIDTH = 3  # screen pixels


def build_disc_guides(pixel: PixelMeasures) -> tuple[list[Shape], dict[str, str]]:
    """Return the outline of each measure's disc around `pixel`, and their colors by shape id."""
    angles = np.linspace(0, 2 * np.pi, CIRCLE_POINT_COUNT, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    center = np.array([pixel.x, pixel.y]) + 0.5
    guides = [
        Shape("polygon", "", tuple(map(tuple, center + circle * (radius + 0.5))), id=measure.symbol)
        for measure, radius in zip(MEASURES, pixel.radii, strict=True)
    ]
    return guides, {guide.id: color for guide, color in zip(guides, MEASURE_COLORS, strict=True)}


def render_pixel_panel(pixel: PixelMeasures, gray: np.ndarray) -> None:
    """Show the inspector. `gray` is the (height, width) uint8 working image."""
    discs_column, histogram_column, orientation_column, values_column = st.columns([1, 1.2, 1.1, 1.7])
    with discs_column:
        st.markdown("**Its discs**")
        st.image(_draw_magnified_discs(pixel, gray), width=PANEL_HEIGHT, output_format="PNG")
    with histogram_column:
        st.markdown("**Grey levels** in M3's disc")
        width = 256 / len(pixel.gray_histogram)
        levels = (np.arange(len(pixel.gray_histogram)) + 0.5) * width
        marker = {
            "color": levels,
            "colorscale": "gray",
            "cmin": 0,
            "cmax": 255,
            "line": {"color": palette.GRAY, "width": 1},
        }
        figure = go.Figure(go.Bar(x=levels, y=pixel.gray_histogram, marker=marker))
        render_chart(figure.update_layout(bargap=0.05, yaxis_title="Pixels"), PANEL_HEIGHT, key="grey-levels")
    with orientation_column:
        st.markdown("**Edge angles** in M4's disc")
        angles = np.linspace(0, 360, len(pixel.asymmetry_histogram), endpoint=False)
        figure = go.Figure(go.Barpolar(r=pixel.asymmetry_histogram, theta=angles, marker_color=palette.SKY))
        axes = {
            "bgcolor": "rgba(0,0,0,0)",
            "angularaxis": {
                "direction": "clockwise",
                "rotation": 0,
                "showticklabels": False,
                "gridcolor": "#8884",
            },
            "radialaxis": {"showticklabels": False, "showline": False, "ticks": "", "gridcolor": "#8884"},
        }
        render_chart(figure.update_layout(polar=axes), PANEL_HEIGHT, key="rose")
    with values_column:
        st.markdown("**Its five values**")
        st.html(_format_values_table(pixel))


def _format_values_table(pixel: PixelMeasures) -> str:
    rows = "<tr><th></th><th>Raw</th><th>σ</th><th>Threshold</th></tr>"
    for index, measure in enumerate(MEASURES):
        cells = (
            f"<span style='color:{MEASURE_COLORS[index]}'>●</span> {measure.symbol} {measure.name}",
            f"{pixel.raw[index]:.3g}",
            f"{pixel.normalized[index]:+.2f}",
            "passes" if pixel.passes[index] else "fails",
        )
        rows += f"<tr><td>{'</td><td>'.join(cells)}</td></tr>"
    return f"<table class='figures'>{rows}</table>"


def _draw_magnified_discs(pixel: PixelMeasures, gray: np.ndarray) -> np.ndarray:
    """Return the magnified RGB patch around `pixel`, with each disc outlined. Equal discs are nested."""
    patch_radius = max(pixel.radii) + PATCH_MARGIN
    side = 2 * patch_radius + 1
    zoom = max(MIN_ZOOM, 2 * PANEL_HEIGHT // side)
    patch = pad_symmetric(gray, patch_radius)[pixel.y : pixel.y + side, pixel.x : pixel.x + side]
    image = cv2.cvtColor(patch.repeat(zoom, 0).repeat(zoom, 1), cv2.COLOR_GRAY2RGB)
    for index, (radius, color) in enumerate(zip(pixel.radii, MEASURE_COLORS, strict=True)):
        inside = (
            np.pad(build_disc_mask(radius), patch_radius - radius)
            .repeat(zoom, 0)
            .repeat(zoom, 1)
            .astype(np.uint8)
        )
        depth = cv2.distanceTransform(inside, cv2.DIST_C, 3) - OUTLINE_WIDTH * pixel.radii[:index].count(
            radius
        )
        image[(depth > 0) & (depth <= OUTLINE_WIDTH)] = palette.parse_hex_color(color)
    return image
