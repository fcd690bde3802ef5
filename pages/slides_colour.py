"""The paper's color and layout signatures, for a slide and a photo side by side."""

import numpy as np
import streamlit as st

from paarvai.core import palette
from paarvai.server import urls
from paarvai.slides.paper.color_filter import compute_color_distances
from paarvai.slides.paper.identify import match_layout
from paarvai.slides.paper.layout import LAYOUT_COLUMNS
from paarvai.synth.captures import apply_color_cast
from paarvai.tasks.slides.captures import list_photos
from paarvai.tasks.slides.matching import Matcher
from paarvai.tasks.slides.settings import load_parameters
from paarvai.tasks.slides.slide_images import render_slide
from paarvai.ui.charts import render_chart
from paarvai.ui.page import render_heading
from paarvai.ui.session import get_current_collection, set_query_parameter
from paarvai.ui.slides import color_charts as charts
from paarvai.ui.slides.decks import build_slide_tile, render_slide_picker, require_indexed_decks, select_slide
from paarvai.ui.slides.drafts import ParameterDraft
from paarvai.ui.slides.drawing import NODE_COLORS, draw_layout, render_legend
from paarvai.ui.slides.pairs import extract_photo_layout, load_photo_view, render_photo_picker
from paarvai.ui.tiles import Tile, render_tiles

SLIDE_KEY = "color"
EDITABLE_NAMES = ("bandwidth", "bits", "peaks", "spread", "element_threshold")
ELLIPSE_STYLES = [
    ("Slide", palette.BLUE, "solid"),
    ("Photo", palette.ORANGE, "solid"),
    ("No cast", palette.GRAY, "dot"),
]

collection = get_current_collection()
toolbar = render_heading("Colour and layout")
library, _ = require_indexed_decks(collection)
repository = library.load_repository()
matcher = Matcher(library, load_parameters(collection, "auto"))
draft = ParameterDraft(collection, "paper", "color", EDITABLE_NAMES)
parameters = draft.parameters

toolbar.space("stretch")
view = toolbar.segmented_control(
    "View", ["Colour", "Layout", "Map of the repository"], default="Colour", required=True,
    label_visibility="collapsed", key="view", bind="query-params",
)  # fmt: skip
# A link from another page or session names a slide that this session has not put in the address itself.
if (linked_id := st.query_params.get("slide")) != st.session_state.get("color-slide"):
    for location in repository.locations:
        if library.get_slide_id(location) == linked_id:
            select_slide(SLIDE_KEY, location)

if view == "Map of the repository":
    plot, side = st.columns([2, 1], gap="medium")
    picker = side
else:
    left, middle, side = st.columns([1, 1, 0.95], gap="medium")
    picker = left
with picker.container(horizontal=True):
    location = render_slide_picker(library, SLIDE_KEY)
st.session_state["color-slide"] = library.get_slide_id(location)
set_query_parameter("slide", st.session_state["color-slide"])
slide_index = repository.slide_indices[location]

if view == "Map of the repository":

    def select_clicked_slide() -> None:
        if points := [point for point in st.session_state["map"].selection.points if "customdata" in point]:
            select_slide(SLIDE_KEY, repository.locations[int(np.ravel(points[0]["customdata"])[0])])

    with side:
        render_tiles("picked", [build_slide_tile(collection, library, location)], 1, "280px")
        st.caption(
            "One ellipse a slide, with the saved settings, coloured by deck. "
            "Click a centre to see its slide; drag to zoom."
        )
    with plot:
        figure = charts.plot_repository_map(repository, draft.saved, slide_index).update_layout(
            dragmode="zoom"
        )
        render_chart(figure, 620, key="map", on_select=select_clicked_slide, selection_mode="points")
    st.stop()

with middle:
    photo = render_photo_picker(collection, list_photos(collection, matcher), matcher, SLIDE_KEY)
cast = side.slider(
    "Colour cast on the photo", -1.0, 1.0, 0.0, 0.05, help="From blue light to orange light.", key="cast",
    bind="query-params",
)  # fmt: skip
uncast_view = load_photo_view(matcher, location, photo)
images = render_slide(library, location), apply_color_cast(uncast_view, cast)
titles = "Slide", "Photo, straightened" if photo else "Simulated photo, straightened"

if view == "Layout":
    layouts = repository.signatures[slide_index].layout, extract_photo_layout(images[1])
    for index, column in enumerate((left, middle)):
        with column:
            url = urls.publish_image(draw_layout(images[index], layouts[index]))
            render_tiles(f"boxes-{index}", [Tile("picture", url, titles[index])], 1, "300px")
            rows = [
                dict(zip(LAYOUT_COLUMNS, (list(NODE_COLORS)[int(row[0])], *row[1:].round(2)), strict=True))
                for row in layouts[index]
            ]
            st.dataframe(rows, hide_index=True, row_height=26, height=270)
    with side:
        draft.render_widgets(["element_threshold"])
        counts = match_layout(layouts[1], np.array([slide_index]), repository, parameters.element_threshold)
        counts = counts.select_rows(0)
        st.metric("Layout score", f"{float(counts.compute_scores(parameters)):.2f}")
        nodes = {
            "Node": list(NODE_COLORS),
            "Slide": counts.in_slide,
            "Photo": counts.in_photo,
            "Matched": counts.matched,
        }
        st.dataframe(nodes, hide_index=True, row_height=26)
        render_legend(NODE_COLORS)
else:
    stages = [charts.ColorStages.from_image(image, parameters) for image in (*images, uncast_view)]
    window = charts.compute_shared_window(stages)
    for index, column in enumerate((left, middle)):
        with column:
            tile = Tile("picture", urls.publish_image(images[index]), titles[index])
            render_tiles(f"picture-{index}", [tile], 1, "240px")
            planes = {"Histogram": stages[index].histogram, "Density": stages[index].density}
            for half, (title, values) in zip(st.columns(2), planes.items(), strict=True):
                with half:
                    render_chart(charts.plot_heatmap(values, title, window), 185, key=f"{title}-{index}")
            render_chart(charts.plot_surface(stages[index].density, window), 270, key=f"surface-{index}")
    with side:
        for half, name in zip(st.columns(2), ("bandwidth", "bits"), strict=True):
            with half:
                draft.render_widgets([name])
        groups = list(zip(ELLIPSE_STYLES, stages, strict=True))[: 3 if cast else 2]
        ellipses = [(*style, stage.list_ellipses(parameters.peaks)) for style, stage in groups]
        render_chart(charts.plot_ellipses(ellipses), 250, key="ellipses")
        features = {style[0]: [f"{value:.3f}" for value in stage.ellipse] for style, stage in groups}
        st.dataframe({"": ["μr", "μg", "σr", "σg", "θ", "d"], **features}, hide_index=True, row_height=24)
        distance = float(compute_color_distances(stages[1].record, stages[0].record, parameters)[0])
        effect = "keeps" if distance <= parameters.colour_threshold else ":red[removes]"
        st.markdown(
            f"Distance **{distance:.2f}**: Tc = {parameters.colour_threshold:.2f} {effect} this slide."
        )
        st.caption("A cast moves the centre, while the size and angle mostly hold. Plots are on a log scale.")
        draft.render_widgets(["peaks", "spread"])
with side:
    if draft.render_save_controls():
        st.rerun()
