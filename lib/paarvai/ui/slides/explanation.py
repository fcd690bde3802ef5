"""Explanations of each method's answer."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from paarvai.core import palette
from paarvai.server import urls
from paarvai.slides import Candidate, PaperParameters, Repository
from paarvai.slides.auto.verification import MatchEvidence
from paarvai.slides.paper.layout import LAYOUT_SIZE
from paarvai.slides.paper.trace import PaperTrace
from paarvai.tasks.slides.captures import PhotoRecord
from paarvai.ui.charts import render_chart
from paarvai.ui.slides.drawing import EVIDENCE_STYLES, NODE_COLORS, draw_evidence, draw_layout, render_legend
from paarvai.ui.slides.photos import rectify_photo
from paarvai.ui.tiles import Tile, render_tiles


def render_auto_explanation(view: np.ndarray, slide: np.ndarray, evidence: MatchEvidence) -> None:
    """Render `evidence` over the rectified photo `view` and over the `slide`."""
    images = {"The photo, straightened": view, "The slide": slide}
    _render_images({title: draw_evidence(image, evidence) for title, image in images.items()}, "340px")
    amounts = {name: float(getattr(evidence, name).sum()) for name in EVIDENCE_STYLES}
    total = max(sum(amounts.values()), 1)
    render_legend(
        {f"{title}: {amounts[name] / total:.0%}": color for name, (title, color) in EVIDENCE_STYLES.items()}
    )
    st.caption(
        "The writing on both is compared, piece by piece. What the deck's template explains counts little. "
        "Different writing speaks strongly against a slide; a presenter or a step not yet shown, weakly."
    )


def render_layout_explanation(
    photo: PhotoRecord,
    candidate: Candidate,
    trace: PaperTrace,
    repository: Repository,
    parameters: PaperParameters,
) -> None:
    """Render both layouts and the node scores of `candidate`, which must have passed the color filter."""
    slide_index = repository.slide_indices[candidate.locations[0]]
    row = int(np.searchsorted(trace.kept_indices, slide_index))
    signature, framing = repository.signatures[slide_index], trace.framings[row]
    images = {
        "The photo's layout": draw_layout(rectify_photo(photo, trace.corners, LAYOUT_SIZE), trace.layout),
        "The slide's layout": draw_layout(
            signature.crop_framing(framing, LAYOUT_SIZE), signature.layouts[framing]
        ),
    }
    left, right = st.columns(2)
    with left:
        _render_images(images, "240px")
        render_legend(NODE_COLORS)
    counts = trace.counts.select_rows(row)
    nodes = {
        "Node": list(NODE_COLORS),
        "In photo": counts.in_photo,
        "In slide": counts.in_slide,
        "Matched": counts.matched,
        "Score": counts.compute_node_scores(parameters.two_sided),
        "Weight": parameters.weights,
    }
    bar = st.column_config.ProgressColumn(min_value=0, max_value=1, format="%.2f", color=palette.BLUE)
    right.dataframe(nodes, hide_index=True, row_height=28, column_config={"Score": bar})


def render_filter_explanation(trace: PaperTrace, repository: Repository, parameters: PaperParameters) -> None:
    """Render the histogram of color distances, and the filter's effect on each deck."""
    removed_count = len(repository) - len(trace.kept_indices)
    st.markdown(f"**The colour filter** removed {removed_count:,} of {len(repository):,} slides.")
    left, right = st.columns(2)
    is_kept, bins = trace.distances <= parameters.colour_threshold, {"start": 0, "end": 1.001, "size": 0.02}
    figure = go.Figure(layout={"barmode": "stack", "xaxis_title": "Colour distance", "yaxis_title": "Slides"})
    for name, mask, color in (("Kept", is_kept, palette.BLUE), ("Removed", ~is_kept, palette.GRAY)):
        figure.add_histogram(x=trace.distances[mask], name=name, marker_color=color, xbins=bins)
    figure.add_vline(
        parameters.colour_threshold, line_dash="dash", line_color=palette.GRAY, annotation_text="Tc"
    )
    with left:
        render_chart(figure.update_xaxes(range=[0, 1]), 250)
    deck_masks = np.split(is_kept, np.cumsum([len(deck.signatures) for deck in repository.decks])[:-1])
    rows = [
        {"Deck": deck.name, "Kept": int(mask.sum()), "Removed": int((~mask).sum())}
        for deck, mask in zip(repository.decks, deck_masks, strict=True)
    ]
    right.dataframe(
        sorted(rows, key=lambda row: row["Kept"] == 0), hide_index=True, row_height=28, height=250
    )


def _render_images(images: dict[str, np.ndarray], height: str) -> None:
    tiles = [Tile(title, urls.publish_image(image), title) for title, image in images.items()]
    render_tiles("explanation", tiles, len(tiles), height)
