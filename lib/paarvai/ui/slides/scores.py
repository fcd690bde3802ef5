"""The results of an experiment: the paper's Table I, the rates, and the failures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from paarvai.imaging.resize import fit_image
from paarvai.server import urls
from paarvai.slides import Location
from paarvai.slides.scoring import Scores, compute_scores
from paarvai.tasks.slides.evaluation import group_by_deck
from paarvai.tasks.slides.experiments import VARIANTS, Experiment
from paarvai.tasks.slides.labeled_queries import LabeledQuery
from paarvai.tasks.slides.library import CAPTURES
from paarvai.ui.slides.decks import build_slide_tile
from paarvai.ui.tiles import Tile, render_tiles
from paarvai.workspace.collection import Collection

Thresholds = Mapping[str, float]  # by variant
ScoreTable = Mapping[str, Mapping[str, Scores]]  # by deck, then by variant

ALL_DECKS = "All decks"
FAILURES_PER_PAGE = 6


def format_percent(fraction: float | None) -> str:
    return "–" if fraction is None else f"{fraction:.1%}"


def compute_deck_scores(experiment: Experiment, thresholds: Thresholds) -> ScoreTable:
    """Score each variant on `ALL_DECKS`, and then on each deck."""
    table: dict[str, dict[str, Scores]] = {}
    truths = [query.truth for query in experiment.queries]
    for variant, outcomes in experiment.outcomes.items():
        for deck, group in {ALL_DECKS: outcomes, **group_by_deck(outcomes, truths)}.items():
            table.setdefault(deck, {})[variant] = compute_scores(group, thresholds[variant])
    return table


def render_headline(totals: Mapping[str, Scores]) -> None:
    for column, (variant, scores) in zip(st.columns(len(totals)), totals.items(), strict=True):
        details = [f"{format_percent(scores.wrong)} wrong"]
        if scores.correct_refusals is not None:
            details.append(f"{format_percent(scores.correct_refusals)} right refusals")
        with column.container(border=True, gap=None):
            st.metric(f"**{VARIANTS[variant]}** · identified", format_percent(scores.identification))
            st.caption(" · ".join([*details, f"{(scores.seconds or 0) * 1000:.0f} ms"]))


def render_deck_table(table: ScoreTable) -> None:
    """Render the paper's Table I."""

    def build_row(variants: Mapping[str, Scores]) -> dict[tuple[str, str], Any]:
        row: dict[tuple[str, str], Any] = {("", "Photos"): variants["auto"].photos}
        for variant, scores in variants.items():
            values = scores.search_space, scores.identification, scores.rejection, scores.seconds
            for name, value in zip(("Space", "I", "R", "Time"), values, strict=True):
                row[VARIANTS[variant], name] = value
        return row

    frame = pd.DataFrame(list(map(build_row, table.values())), pd.Index(table, name="Deck"), dtype=float)
    frame.columns = pd.MultiIndex.from_tuples(frame.columns)
    formats = {"Photos": "%d", "Time": "%.3f"}
    columns: dict[Any, Any] = {
        index: st.column_config.NumberColumn(format=formats.get(name, "%.2f"), width=62)
        for index, (_, name) in enumerate(frame.columns, 1)
    }
    st.dataframe(
        frame, column_config=columns, placeholder="–", row_height=30, height=min(420, 72 + 30 * len(frame))
    )
    st.caption(
        "Space is the share of the slides compared after the colour filter; I the identification rate; R the "
        "rejection rate; Time is CPU seconds a photo. `auto` searches every slide, through its indexes."
    )


def render_top_k(totals: Mapping[str, Scores]) -> None:
    rows = [
        {
            "Method": VARIANTS[variant],
            **{f"Top {k}": format_percent(rate) for k, rate in enumerate(scores.top_k, 1)},
            "Wrong": format_percent(scores.wrong),
            "Right refusals": format_percent(scores.correct_refusals),
        }
        for variant, scores in totals.items()
    ]
    st.dataframe(rows, hide_index=True, row_height=30)


def build_deck_rows(table: ScoreTable, is_simulated: bool) -> list[dict[str, Any]]:
    return [
        {
            "deck": deck,
            "method": VARIANTS[variant],
            "simulated": is_simulated,
            **{name: value for name, value in vars(scores).items() if name != "top_k"},
            **{f"top_{k}": rate for k, rate in enumerate(scores.top_k, 1)},
        }
        for deck, variants in table.items()
        for variant, scores in variants.items()
    ]


def build_photo_rows(experiment: Experiment, thresholds: Thresholds) -> list[dict[str, Any]]:
    def build_cells(prefix: str, location: Location | None) -> dict[str, Any]:
        return {f"{prefix}_deck": location and location.deck, f"{prefix}_page": location and location.page}

    return [
        {
            "photo": query.name,
            "simulated": query.is_simulated,
            "method": VARIANTS[variant],
            "verdict": outcome.classify(thresholds[variant]),
            **build_cells("true", query.truth[0] if query.truth else None),
            **build_cells("best", best),
            **{name: value for name, value in vars(outcome).items() if name != "has_slide"},
        }
        for variant in VARIANTS
        for query, outcome, best in zip(
            experiment.queries, experiment.outcomes[variant], experiment.best_locations[variant], strict=True
        )
    ]


def render_failures(collection: Collection, experiment: Experiment, thresholds: Thresholds) -> None:
    """Render the photo, the answer and the truth of each wrong or rejected query."""
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    variant = toolbar.segmented_control(
        "Method", list(VARIANTS), default="auto", format_func=VARIANTS.__getitem__, required=True,
        label_visibility="collapsed", key="failures-of", persist_state="session",
    )  # fmt: skip
    classes = [outcome.classify(thresholds[variant]) for outcome in experiment.outcomes[variant]]
    failures = [index for kind in ("wrong", "rejected") for index, name in enumerate(classes) if name == kind]
    toolbar.caption(
        f"{classes.count('wrong'):,} wrong, {classes.count('rejected'):,} rejected", width="stretch"
    )
    if not failures:
        st.success("Every answer is right.", icon=":material/check_circle:")
        return
    page_count = -(-len(failures) // FAILURES_PER_PAGE)
    page = toolbar.pagination(page_count, key=f"failures-{variant}-{page_count}") if page_count > 1 else 1

    def build_tile(location: Location | None, missing_title: str, detail: str) -> Tile:
        if location is None:
            return Tile("picture", "", missing_title, detail)
        return build_slide_tile(collection, experiment.library, location, detail)

    tiles = []
    for index in failures[(page - 1) * FAILURES_PER_PAGE :][:FAILURES_PER_PAGE]:
        query, best = experiment.queries[index], experiment.best_locations[variant][index]
        confidence = experiment.outcomes[variant][index].confidence
        detail = f"{'answer' if classes[index] == 'wrong' else 'rejected'}, {confidence:.0%}"
        tiles += [
            Tile("picture", _build_photo_url(collection, experiment, query), query.name, "photo"),
            build_tile(best, "No match", detail if best else "answer"),
            build_tile(query.truth[0] if query.truth else None, "None of the slides", "truth"),
        ]
    render_tiles("failures", tiles, 3, "230px")


def _build_photo_url(collection: Collection, experiment: Experiment, query: LabeledQuery) -> str:
    photo = query.load_photo(collection, experiment.library)
    if isinstance(photo, np.ndarray):
        return urls.publish_image(fit_image(photo, 640))
    item = collection.get_item_store(CAPTURES).get_item(query.item_id)
    return urls.build_item_url(collection, CAPTURES, item, urls.CARD_SIZE)
