"""The Score view: each method's errors on a book's confirmed lines, letter by letter."""

from html import escape

import streamlit as st

from paarvai.core import palette
from paarvai.server.routes.lines import serialize_page
from paarvai.tamil.scoring import Errors, diff_letters
from paarvai.tasks.jobs import launcher
from paarvai.tasks.ocr.lines.evaluation import ScoredLine, list_compared_models, list_scored_lines, score_book
from paarvai.tasks.result import format_count
from paarvai.ui.downloads import render_csv_button
from paarvai.ui.reading.popovers import TOPIC, render_last_training
from paarvai.workspace.collection import Collection

MAX_DISPLAYED_LINE_COUNT = 25
_STYLE = f"""<style>
.scored {{ padding: 10px 0; border-top: 1px solid #8884; }}
.scored img {{ max-width: 100%; max-height: 52px; border-radius: 4px; }}
.scored div {{ font-size: 18px; line-height: 1.8; }}
.scored small {{ display: inline-block; width: 120px; font-size: 13px; opacity: 0.7; }}
.scored del {{ background: {palette.VERMILION}55; border-radius: 3px; }}
.scored ins {{ background: {palette.SKY}66; border-radius: 3px; text-decoration: none; }}
</style>"""


def render_scores(collection: Collection, is_busy: bool) -> None:
    all_lines, references = list_scored_lines(collection), list_compared_models(collection)
    if not all_lines:
        st.info("Confirm some lines first. Each method is then scored against them.", icon=":material/rule:")
        return
    lines = [line for line in all_lines if len(line.texts) == len(references)]
    if pending_count := len(all_lines) - len(lines):
        title = f"Score {format_count(pending_count, 'confirmed line')}"
        if st.button(title, type="primary", disabled=is_busy):
            launcher.start_job(collection, TOPIC, "Scoring", score_book)
            st.rerun()
    if not lines:
        render_last_training(collection)
        return
    errors = {
        reference.title: [Errors.of(line.shape.text, line.texts[reference]) for line in lines]
        for reference in references
    }
    for column, (title, line_errors) in zip(
        st.columns(len(errors), border=True), errors.items(), strict=True
    ):
        total = sum(line_errors, Errors())
        column.metric(f"{title}: character errors", f"{total.cer:.1%}")
        column.caption(f"Word errors {total.wer:.1%}")
    st.caption(
        f"On {format_count(len(lines), 'confirmed line')}. A slip that you overlooked favours the method "
        "that made it. A learnt version may have trained on these lines, so it is scored while it learns."
    )
    render_last_training(collection)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sort_title = st.segmented_control(
            "Worst lines of", list(errors), default=references[0].title, required=True
        )
        st.caption(":red-background[~~read wrongly~~] :blue-background[missed]", width="stretch")
        rows = [
            {"page": line.item.title, "confirmed": line.shape.text}
            | {reference.title: line.texts[reference].strip() for reference in references}
            for line in lines
        ]
        render_csv_button(rows, "readings.csv")
    ranked = sorted(zip(lines, errors[sort_title], strict=True), key=lambda pair: -pair[1].character_edits)
    st.html(
        _STYLE
        + "".join(_format_comparison(collection, line) for line, _ in ranked[:MAX_DISPLAYED_LINE_COUNT])
    )


def _format_comparison(collection: Collection, line: ScoredLine) -> str:
    """Return HTML with the line's image, and each model's text marked against the confirmed one."""
    points = ",".join(str(value) for point in line.shape.get_outline() for value in point)
    rows = [
        f"<div><small>{escape(reference.title)}</small>"
        f"{''.join(_format_run(*run) for run in diff_letters(line.shape.text, text))}</div>"
        for reference, text in line.texts.items()
    ]
    image_url = f"{serialize_page(collection, line.item)['crop_url']}?points={points}"
    return f'<section class="scored"><img src="{image_url}" alt="">{"".join(rows)}</section>'


def _format_run(expected: str, actual: str) -> str:
    if expected == actual:
        return escape(expected)
    tagged_texts = ("del", actual), ("ins", expected)
    return "".join(
        f"<{tag}>{escape(text).replace(' ', '&nbsp;')}</{tag}>" for tag, text in tagged_texts if text
    )
