"""The table of answers for all photos."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from paarvai.core import palette
from paarvai.server import urls
from paarvai.slides import Repository
from paarvai.tasks.slides.captures import PhotoRecord, sort_by_uncertainty
from paarvai.tasks.slides.library import CAPTURES, Library
from paarvai.tasks.slides.notes import build_notes, order_slides
from paarvai.ui.downloads import render_csv_button
from paarvai.ui.filmstrip import select_item
from paarvai.ui.slides.decks import format_slide, format_truth
from paarvai.workspace.collection import Collection

COLUMN_ORDER = (
    "picture",
    "photo",
    "deck",
    "page",
    "position",
    "score",
    "status",
    "corrected from",
    "label",
    "also at",
)


def render_answer_table(collection: Collection, library: Library, photos: Sequence[PhotoRecord]) -> None:
    """Render the photos that have an answer, and the same rows as a CSV download."""
    repository = library.load_repository()
    answered = [photo for photo in sort_by_uncertainty(photos) if photo.has_answer]
    rows = [_build_row(repository, photo) for photo in answered]
    if not rows:
        return

    def open_selected_photo() -> None:
        if cells := st.session_state["answers"].selection.cells:
            select_item(answered[cells[0][0]].item.id, CAPTURES)
            st.session_state["slides-view"] = "Photo"

    with st.container(horizontal=True, vertical_alignment="center"):
        # On the left, because the table's toolbar covers whatever is above its right corner.
        render_csv_button(rows, "slide answers.csv")
        answers = [(photo.query.file, photo.locations[0]) for photo in photos if photo.locations]
        st.download_button(
            "Notes", lambda: build_notes(library, order_slides(answers)), "notes.pdf", "application/pdf",
            help="A PDF of the clean slides, in the order photographed.", icon=":material/picture_as_pdf:",
            on_click="ignore", disabled=not answers,
        )  # fmt: skip
        note = (
            f"Only {len(rows):,} of {len(photos):,} have an answer so far. "
            if len(rows) < len(photos)
            else ""
        )
        st.caption(f"{note}Doubtful answers come first. Click a row to check it.", width="stretch")
    thumbnails = (
        urls.build_item_url(collection, CAPTURES, photo.item, urls.THUMBNAIL_SIZE) for photo in answered
    )
    columns = st.column_config
    st.dataframe(
        [{"picture": url, **row} for url, row in zip(thumbnails, rows, strict=True)],
        column_config={
            **{name: name.capitalize() for name in ("photo", "page", "also at", "status", "corrected from")},
            "deck": columns.TextColumn("Deck", width=170),  # the first rows, which size it, are often empty
            "picture": columns.ImageColumn("", width=70),
            "label": "Printed label",
            "position": "Slide on page" if any(row["position"] for row in rows) else None,
            "score": columns.ProgressColumn(
                "Confidence", min_value=0, max_value=1, format="%.2f", color=palette.BLUE
            ),
        },
        column_order=COLUMN_ORDER,
        row_height=46,
        height=min(580, 38 + 46 * len(rows)),
        placeholder="",
        key="answers",
        on_select=open_selected_photo,
        selection_mode="single-cell",
    )


def _build_row(repository: Repository, photo: PhotoRecord) -> dict[str, Any]:
    locations = [repository.get_location(location) for location in photo.locations]
    first = locations[0] if locations else None
    return {
        "photo": photo.item.name,
        "deck": first and first.deck,
        "page": first and first.page,
        "label": first and first.label,
        "score": None if photo.confidence is None else round(photo.confidence, 3),
        "also at": "; ".join(map(format_slide, locations[1:])),
        "status": photo.status,
        "corrected from": format_truth(photo.prediction.locations) if photo.is_corrected else "",
        "position": first.position or None if first else None,
    }
