"""One student's answers beside the reference."""

import base64
import html
import math
from collections.abc import Sequence

import streamlit as st

from paarvai.core import palette
from paarvai.server import urls
from paarvai.tamil.scoring import diff_letters
from paarvai.tasks.exercises.samples import Answers, Sample, render_crop
from paarvai.tasks.exercises.scoring import DIFFERENCE_COLORS, SCORE_NAMES, compute_score, draw_differences
from paarvai.ui.glyphs.common import format_label
from paarvai.ui.tiles import Tile, render_tiles
from paarvai.workspace.exercise_store import Exercise

PAGE_SIZES = {"images": 6, "glyphs": 24, "lines": 10}
TILE_LONG_SIDE = 900
CROP_HEIGHTS = {"glyphs": 72, "lines": 48}


def format_score(kind: str, score: float) -> str:
    return "–" if math.isnan(score) else f"{score:.2f}" if kind == "images" else f"{score:.1%}"


def select_page(exercise: Exercise, samples: Sequence[Sample], key: str) -> Sequence[Sample]:
    """Show page buttons if `samples` need several pages, and return those on the selected one."""
    size = PAGE_SIZES[exercise.kind]
    starts, start = range(0, len(samples), size), 0
    if len(starts) > 1:
        start = st.pills(
            "Page",
            starts,
            default=0,
            required=True,
            format_func=lambda first: f"{first + 1}–{min(first + size, len(samples))}",
            key=f"{key}-{exercise.id}-{len(samples)}",
            label_visibility="collapsed",
        )
    return samples[start : start + size]


def render_sample_crop(exercise: Exercise, sample: Sample) -> None:
    if sample.shape:
        content = base64.b64encode(render_crop(exercise, sample, sample.shape)).decode()
        style = (
            f"height:{CROP_HEIGHTS[exercise.kind]}px;max-width:100%;object-fit:contain;object-position:left"
        )
        st.html(f"<img alt='' style='display:block;{style}' src='data:image/png;base64,{content}'>")


def render_differences(
    exercise: Exercise, samples: Sequence[Sample], answers: Answers, reference: Answers
) -> None:
    """Show the images, or the wrong glyphs or lines, with the differences drawn. The worst come first."""
    scores = {
        sample.key: compute_score(exercise.kind, [sample], answers, reference)
        for sample in samples
        if sample.key in (reference or answers)
    }
    scored = [sample for sample in samples if sample.key in scores]
    scored.sort(key=lambda sample: scores[sample.key], reverse=exercise.kind == "lines")
    if exercise.kind == "images":
        return _render_images(
            exercise, select_page(exercise, scored, "differences"), answers, reference, scores
        )
    perfect_score = 0 if exercise.kind == "lines" else 1
    if not (wrong := [sample for sample in scored if scores[sample.key] != perfect_score]):
        st.success("Every answer matches the reference.")
        return None
    _render_legend({"Answer": palette.FALSE_POSITIVE, "Reference": palette.GREEN})
    page = select_page(exercise, wrong, "differences")
    with st.container(horizontal=exercise.kind == "glyphs"):
        for sample in page:
            with st.container(
                border=True, width=130 if exercise.kind == "glyphs" else "stretch", gap="xsmall"
            ):
                render_sample_crop(exercise, sample)
                st.html(
                    _format_text_difference(exercise.kind, answers.get(sample.key, ""), reference[sample.key])
                )
    return None


def _render_images(
    exercise: Exercise,
    samples: Sequence[Sample],
    answers: Answers,
    reference: Answers,
    scores: dict[str, float],
) -> None:
    if reference:
        _render_legend(DIFFERENCE_COLORS)
    tiles = []
    for sample in samples:
        image = exercise.collection.get_item_store(sample.store_name).load_image(sample.item, TILE_LONG_SIDE)
        answer = answers.get(sample.key, "")
        drawn = draw_differences(image, sample, answer, reference.get(sample.key, answer))
        detail = f"{SCORE_NAMES['images']} {format_score('images', scores[sample.key])}" if reference else ""
        tiles.append(Tile(sample.key, urls.publish_image(drawn), sample.item.title, detail))
    render_tiles("differences", tiles, 3, "clamp(220px, 24vw, 460px)")


def _render_legend(colors: dict[str, str]) -> None:
    legend = " &nbsp; ".join(f"<span style='color:{color}'>■</span> {name}" for name, color in colors.items())
    st.html(f"<small>{legend}</small>")


def _format_text_difference(kind: str, answer: object, expected: object) -> str:
    """Return HTML in which the answer's wrong letters are struck out, and followed by the right ones."""
    if kind == "glyphs":
        runs = [(format_label(str(expected)), format_label(str(answer)) if answer else "")]
    else:
        runs = diff_letters(str(expected), str(answer))
    parts = (
        html.escape(actual)
        if actual == correct
        else f"<del style='background:{palette.FALSE_POSITIVE}50'>{html.escape(actual)}</del>"
        f"<ins style='background:{palette.GREEN}50;text-decoration:none'>{html.escape(correct)}</ins>"
        for correct, actual in runs
    )
    return f"<div style='font-size:1.3rem;white-space:pre-wrap'>{''.join(parts)}</div>"
