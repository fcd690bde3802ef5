"""Add, search, browse and remove decks."""

import streamlit as st

from paarvai.tasks.result import format_count
from paarvai.tasks.slides.decks import remove_deck
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.page import render_heading
from paarvai.ui.session import get_current_collection, set_query_parameter
from paarvai.ui.slides.browsing import paginate, render_search_hits, render_slide_grid
from paarvai.ui.slides.decks import (
    build_slide_url,
    format_page,
    render_deck_uploader,
    render_indexing_prompt,
    require_decks,
)
from paarvai.ui.tiles import Tile, pop_clicked_tile, render_tiles

collection = get_current_collection()
toolbar = render_heading("Repository")
library, is_busy = require_decks(collection)
pending_names = render_indexing_prompt(collection, library, is_busy)
slide_counts = {deck: library.count_slides(deck) for deck in library.decks}
summary = f"{format_count(sum(slide_counts.values()), 'slide')} in {format_count(len(library.decks), 'deck')}"
toolbar.caption(summary, width="stretch")

if (clicked_id := pop_clicked_tile("decks")) is not None:
    set_query_parameter("deck", clicked_id)
deck, query = library.decks_by_id.get(st.query_params.get("deck", "")), ""
if deck is None:
    query = toolbar.text_input(
        "Search", placeholder="Search slides and deck names", label_visibility="collapsed", width=270,
        icon=":material/search:", key="slide-search", persist_state="session",
    ).strip()  # fmt: skip
with toolbar.popover("Add decks", icon=":material/add:", type="primary"):
    render_deck_uploader(collection)

if deck is None:
    matches = [deck for deck in library.decks if query.casefold() in deck.name.casefold()]
    covers = [
        Tile(
            deck.id,
            build_slide_url(collection, library, next(iter(library.list_slides(deck)))),
            deck.name,
            "not yet indexed" if deck.name in pending_names else format_count(slide_counts[deck], "slide"),
        )
        for deck in paginate(matches, str(len(matches)))
    ]
    if covers:
        render_tiles("decks", covers, 4, "210px")
    if query:
        render_search_hits(collection, library, query, is_busy)
    st.stop()

with st.container(horizontal=True, vertical_alignment="center"):
    st.button("All decks", icon=":material/arrow_back:", on_click=set_query_parameter, args=("deck", ""))
    st.markdown(
        f"**{escape_markdown(deck.name)}** · {format_count(slide_counts[deck], 'slide')}", width="stretch"
    )
    locations = paginate(list(library.list_slides(deck)), deck.id)
    if collection.is_owned and st.button(
        "Remove", icon=":material/delete:", help="Move this deck to the trash."
    ):
        remove_deck(collection, deck)
        st.toast("Moved to the trash. The Data page can restore it.")
        st.rerun()
if errors := library.list_page_errors(deck):
    st.warning(escape_markdown(f"Left out of the search: {'; '.join(errors)}."), icon=":material/warning:")
tiles = [
    Tile(
        library.get_slide_id(location),
        build_slide_url(collection, library, location),
        format_page(location).capitalize(),
    )
    for location in locations
]
render_slide_grid(collection, library, tiles)
