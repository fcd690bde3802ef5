"""Grids of slides on the Repository page: search hits, and the dialog that opens one slide."""

from collections.abc import Sequence
from datetime import timedelta

import streamlit as st

from paarvai.server import urls
from paarvai.slides import Location
from paarvai.tasks.result import format_count
from paarvai.tasks.slides.library import Library
from paarvai.tasks.slides.matching import Matcher
from paarvai.tasks.slides.search import index_text, list_chunks_without_text, search_slides
from paarvai.tasks.slides.settings import load_parameters
from paarvai.tasks.slides.timelines import find_moments
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.slides.decks import (
    build_slide_tile,
    build_slide_url,
    format_page,
    render_job_button,
    start_job_once,
)
from paarvai.ui.tiles import Tile, pop_clicked_tile, render_tiles
from paarvai.workspace.collection import Collection

TILES_PER_PAGE = 48
TEXT_JOB_TITLE = "Preparing the search"


def paginate[T](entries: Sequence[T], key: str) -> Sequence[T]:
    """Render a pager if `entries` need one, and return those on the selected page."""
    page_count = -(-len(entries) // TILES_PER_PAGE)
    page = st.pagination(page_count, key=f"page-of-{key}") if page_count > 1 else 1
    return entries[(page - 1) * TILES_PER_PAGE :][:TILES_PER_PAGE]


def render_search_hits(collection: Collection, library: Library, query: str, is_busy: bool) -> None:
    """Render the slides that match `query`. The first search starts a job that extracts the text."""
    pending_count = len(list_chunks_without_text(library))
    if pending_count and not is_busy:
        start_job_once(collection, library, TEXT_JOB_TITLE, index_text)
        render_job_button(collection, "Read the remaining slides", TEXT_JOB_TITLE, index_text)
    hits = search_slides(library, query, pending_count)
    with st.container(horizontal=True, vertical_alignment="center"):
        note = " so far; some slides have not been read yet" if pending_count else ""
        st.markdown(f"**{format_count(len(hits), 'slide')}** with those words{note}", width="stretch")
        locations = [hit.location for hit in paginate(hits, f"hits-{query}")]
    render_slide_grid(
        collection, library, [build_slide_tile(collection, library, location) for location in locations]
    )


def render_slide_grid(collection: Collection, library: Library, tiles: Sequence[Tile]) -> None:
    """Render `tiles`, which are named by slide id, and open the one that is clicked."""
    render_tiles("slides", tiles, 4, "210px")
    if (slide_id := pop_clicked_tile("slides")) and (locations := library.resolve_locations([slide_id])):
        _render_slide_dialog(collection, library, locations[0])


@st.dialog("Slide", width="large")
def _render_slide_dialog(collection: Collection, library: Library, location: Location) -> None:
    url = build_slide_url(collection, library, location, urls.SCREEN_SIZE)
    render_tiles("enlarged", [Tile("picture", url, location.deck, format_page(location))], 1, "62vh")
    matcher = Matcher(library, load_parameters(collection, "auto"))
    with st.container(horizontal=True):
        for recording, seconds in find_moments(collection, matcher, location):
            label = f"{escape_markdown(recording.name)} at {timedelta(seconds=round(seconds))}"
            if st.button(label, f"play-{recording.source}", type="primary", icon=":material/play_arrow:"):
                st.session_state["recording"] = recording.source[:24]
                query = {"recording": recording.source[:24], "slide": library.get_slide_id(location)}
                st.switch_page("pages/slides_video.py", query_params=query)
        if st.button("See its colour and layout", icon=":material/palette:"):
            st.session_state.pop("color-slide", None)
            st.switch_page("pages/slides_colour.py", query_params={"slide": library.get_slide_id(location)})
