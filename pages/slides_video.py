"""The slide timeline of a recording, with a player that seeks to any slide."""

from functools import partial
from pathlib import Path

import streamlit as st

from paarvai.core.errors import InvalidInputError
from paarvai.slides import Span
from paarvai.tasks.io.input_files import IMAGE_SUFFIXES
from paarvai.tasks.result import format_count
from paarvai.tasks.slides import timelines
from paarvai.tasks.slides.extraction import add_extracted_decks
from paarvai.tasks.slides.library import ENGINE
from paarvai.tasks.slides.matching import Matcher
from paarvai.tasks.slides.recordings import VIDEO_SUFFIXES
from paarvai.tasks.slides.settings import load_parameters
from paarvai.ui.downloads import render_csv_button
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.page import render_empty_state, render_heading
from paarvai.ui.session import get_current_collection, set_query_parameter
from paarvai.ui.slides.decks import (
    TOPIC,
    format_slide,
    render_job_button,
    require_indexed_decks,
    start_job_once,
)
from paarvai.ui.slides.player import render_player
from paarvai.ui.uploads import render_uploader

JOB_TITLE = "Following the slides"

collection = get_current_collection()
toolbar = render_heading("Lecture video")


def render_extraction_uploader() -> None:
    st.markdown("**No PDF of the slides?** Add the recording here, and its slides become a deck.")
    render_uploader(
        collection, TOPIC, "Extracting the slides", add_extracted_decks, VIDEO_SUFFIXES, key="extraction"
    )


library, is_busy = require_indexed_decks(collection, render_extraction_uploader)
matcher = Matcher(library, load_parameters(collection, "auto"))
all_recordings = collection.recordings.list_recordings()
recordings = {recording.source[:24]: recording for recording in all_recordings if not recording.trashed}


def render_recording_uploader() -> None:
    render_uploader(collection, TOPIC, JOB_TITLE, timelines.add_recordings, VIDEO_SUFFIXES, key="videos")
    render_extraction_uploader()
    for recording in all_recordings:
        if recording.trashed and collection.is_owned:
            label, restore = (
                f"Restore {escape_markdown(recording.name)}",
                partial(collection.recordings.set_trashed, recording, False),
            )
            st.button(label, recording.source, on_click=restore, icon=":material/restore_from_trash:")


def find_photo_span(photo: bytes, spans: list[Span]) -> int | None:
    """Return the index of the first span with the slide in `photo`, and report the result in a toast."""
    try:
        answer = matcher.identify(photo)
    except InvalidInputError as error:
        st.toast(f"The photo cannot be used: {escape_markdown(str(error))}.", icon=":material/warning:")
        return None
    if not answer.match:
        st.toast("That photo shows none of the slides.", icon=":material/search_off:")
        return None
    index, name = (
        timelines.find_first_span(spans, answer),
        escape_markdown(format_slide(answer.match.locations[0])),
    )
    st.toast(f"That is {name}" + (", which is not shown in this recording." if index is None else "."))
    return index


if not recordings:
    if not is_busy:
        advice = "Add a recording of a talk. Its slides are found, and each one then jumps the player to it."
        with render_empty_state("No recordings here yet", advice, ENGINE):
            render_recording_uploader()
    st.stop()

toolbar.space("stretch")
linked_id = st.query_params.get("recording", "")
if new_ids := set(recordings) - st.session_state.get("recordings-seen", set(recordings)):
    st.session_state["recording"] = new_ids.pop()
elif st.session_state.get("recording") not in recordings:
    st.session_state["recording"] = linked_id if linked_id in recordings else next(iter(recordings))
st.session_state["recordings-seen"] = set(recordings)
names = {recording_id: recording.name for recording_id, recording in recordings.items()}
selected_id = toolbar.selectbox(
    "Recording",
    names,
    format_func=names.__getitem__,
    key="recording",
    label_visibility="collapsed",
    width=280,
)
set_query_parameter("recording", selected_id)
recording = recordings[selected_id]
with toolbar.popover("Add a recording", icon=":material/video_call:"):
    render_recording_uploader()
trash_recording = partial(collection.recordings.set_trashed, recording, True)
toolbar.button(
    "", "trash", "Move this recording to the trash.", trash_recording, icon=":material/delete:",
    disabled=not collection.is_owned,
)  # fmt: skip

timeline, seek_request = timelines.load_timeline(collection, matcher, recording), None
if not timeline.is_current and not is_busy:
    start_job_once(collection, matcher, JOB_TITLE, timelines.refresh_timeline, source=recording.source)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("This recording has not been searched for the present decks.", width="stretch")
        render_job_button(
            collection, "Find its slides", JOB_TITLE, timelines.refresh_timeline, source=recording.source
        )
if spans := timeline.spans:
    slide_ids = [span.location and library.get_slide_id(span.location) for span in spans]
    if (linked_slide := st.query_params.get("slide", "")) in slide_ids:
        seek_request = f"{selected_id}-{linked_slide}", slide_ids.index(linked_slide)
    with st.container(horizontal=True, vertical_alignment="center"):
        slides = format_count(timelines.count_slides(spans), "slide")
        st.markdown(f"**{slides}** :gray[· pick one, or drop a photo of it]", width="stretch")
        photo = st.file_uploader(
            "A photo of a slide",
            sorted(IMAGE_SUFFIXES),
            key="seek-photo",
            label_visibility="collapsed",
            width=400,
        )
        if photo and st.session_state.get("seek-photo-id") != photo.file_id:
            st.session_state["seek-photo-id"], seek_request = photo.file_id, None
            st.query_params.pop("slide", None)
            if (span_index := find_photo_span(photo.getvalue(), spans)) is not None:
                seek_request = photo.file_id, span_index
        stem = Path(recording.name).stem
        render_csv_button(timelines.build_timeline_rows(spans), f"{stem} slides.csv", "CSV")
        st.download_button(
            "Chapters", partial(timelines.format_chapters, spans), f"{stem}.vtt", "text/vtt",
            help="WebVTT, for a video player.", icon=":material/download:", on_click="ignore",
        )  # fmt: skip
with st.container(key="player-frame"):  # keeps the playback position when the rows above change
    render_player(collection, library, recording, spans, seek_request)
