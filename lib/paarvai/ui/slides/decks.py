"""Widgets for uploading and indexing decks, and for naming and selecting a slide."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import streamlit as st

from paarvai.server import urls
from paarvai.slides import Location
from paarvai.tasks.jobs import launcher
from paarvai.tasks.result import format_count
from paarvai.tasks.slides.decks import add_decks, index_decks
from paarvai.tasks.slides.library import DECKS, ENGINE, Library
from paarvai.tasks.slides.presentations import DECK_SUFFIXES
from paarvai.ui.jobs import render_job_panel
from paarvai.ui.page import SAMPLES_TOPIC, render_empty_state
from paarvai.ui.tiles import Tile
from paarvai.ui.uploads import render_uploader
from paarvai.workspace.collection import Collection

TOPIC = "slides"


def render_deck_uploader(collection: Collection) -> None:
    render_uploader(collection, TOPIC, "Adding decks", add_decks, DECK_SUFFIXES, key="decks")


def render_job_button(
    collection: Collection, label: str, title: str, task: launcher.Task, **arguments: Any
) -> None:
    def start_job() -> None:
        launcher.start_job(collection, TOPIC, title, task, **arguments)

    st.button(label, type="primary", on_click=start_job)


def start_job_once(
    collection: Collection, inputs: Hashable, title: str, task: launcher.Task, **arguments: Any
) -> None:
    """Start `task` and rerun the page, unless this session has started it for the same `inputs`.

    A job that fails or is cancelled therefore does not start again by itself.
    """
    started = st.session_state.setdefault("started-slide-jobs", set())
    if (key := (collection.id, title, inputs, *arguments.values())) not in started:
        started.add(key)
        launcher.start_job(collection, TOPIC, title, task, **arguments)
        st.rerun()


def require_decks(
    collection: Collection, render_alternative: Callable[[], None] | None = None
) -> tuple[Library, bool]:
    """Return the collection's decks and whether a job is running. Stop the page if there are no decks.

    `render_alternative` adds another way to get a deck to the empty page.
    """
    is_busy = render_job_panel(collection, TOPIC, SAMPLES_TOPIC)
    library = Library.from_collection(collection)
    if not library.decks:
        if not is_busy:
            advice = (
                "Add your talks as PDFs, presentations or pictures. Photos are then matched against them."
            )
            with render_empty_state("No decks here yet", advice, ENGINE):
                render_deck_uploader(collection)
                if render_alternative:
                    render_alternative()
        st.stop()
    return library, is_busy


def require_indexed_decks(
    collection: Collection, render_alternative: Callable[[], None] | None = None
) -> tuple[Library, bool]:
    """Like `require_decks`, but return only the decks that are fully indexed."""
    library, is_busy = require_decks(collection, render_alternative)
    pending_names = render_indexing_prompt(collection, library, is_busy)
    library = library.exclude_decks(deck for deck in library.decks if deck.name in pending_names)
    if not library.decks:
        st.stop()
    return library, is_busy


def render_indexing_prompt(collection: Collection, library: Library, is_busy: bool) -> set[str]:
    """Return the names of the decks with unindexed pages, and offer to index them unless `is_busy`."""
    chunks = library.list_unindexed_chunks()
    if chunks and not is_busy:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            slides = format_count(sum(len(chunk.pages) for chunk in chunks), "slide")
            st.markdown(f"{slides} must be indexed before the search covers every deck.", width="stretch")
            render_job_button(collection, "Index now", "Indexing", index_decks)
    return {chunk.deck.name for chunk in chunks}


def format_page(location: Location) -> str:
    label = f" (printed “{location.label}”)" if _has_custom_label(location) else ""
    return f"page {location.page}{label}" + (f", slide {location.position}" if location.position else "")


def format_slide(location: Location) -> str:
    return f"{location.deck}, {format_page(location)}"


def format_truth(locations: Sequence[Location]) -> str:
    return format_slide(locations[0]) if locations else "none of the slides"


def build_slide_url(
    collection: Collection, library: Library, location: Location, long_side: int = urls.CARD_SIZE
) -> str:
    if location.position:
        return urls.build_api_url(f"/slides/{collection.id}/{library.get_slide_id(location)}/{long_side}")
    item = collection.get_item_store(DECKS).get_item(library.get_item_id(location))
    return urls.build_item_url(collection, DECKS, item, long_side)


def build_slide_tile(collection: Collection, library: Library, location: Location, detail: str = "") -> Tile:
    label = f" “{location.label}”" if _has_custom_label(location) else ""
    position = f", slide {location.position}" if location.position else ""
    title = f"p. {location.page}{label}{position} · {location.deck}"
    return Tile(library.get_slide_id(location), build_slide_url(collection, library, location), title, detail)


def render_slide_picker(library: Library, key: str) -> Location:
    """Render a deck and a page widget, which `select_slide` can set."""
    if st.session_state.get(f"{key}-deck") not in library.decks_by_name:
        select_slide(key, Location(library.decks[0].name, 1))
    name = st.selectbox("Deck", list(library.decks_by_name), key=f"{key}-deck", persist_state="session")
    deck = library.decks_by_name[name]
    st.session_state[f"{key}-page"] = min(st.session_state.get(f"{key}-page", 1), deck.page_count)
    page = st.number_input("Page", 1, deck.page_count, key=f"{key}-page", width=130, persist_state="session")
    slides = [slide for slide in library.list_slides(deck) if slide.page == page]
    if len(slides) == 1:
        return slides[0]
    st.session_state[f"{key}-position"] = min(st.session_state.get(f"{key}-position", 1), len(slides))
    position = st.number_input(
        "Slide on page", 1, len(slides), key=f"{key}-position", width=130, persist_state="session"
    )
    return slides[position - 1]


def select_slide(key: str, location: Location) -> None:
    st.session_state.update({f"{key}-deck": location.deck, f"{key}-page": location.page})
    st.session_state[f"{key}-position"] = max(location.position, 1)


def _has_custom_label(location: Location) -> bool:
    return location.label not in ("", str(location.page))
