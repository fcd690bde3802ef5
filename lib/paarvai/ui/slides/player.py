"""A video player with the recording's slides beside it. Seeking happens in the browser, without a rerun."""

from collections.abc import Sequence
from typing import Any

from paarvai.server import urls
from paarvai.slides import Span
from paarvai.tasks.slides.library import Library
from paarvai.ui.components import load_component
from paarvai.ui.slides.decks import build_slide_url, format_page
from paarvai.workspace.collection import Collection
from paarvai.workspace.recording_store import Recording


def render_player(
    collection: Collection,
    library: Library,
    recording: Recording,
    spans: Sequence[Span],
    seek_request: tuple[str, int] | None,
) -> None:
    """`seek_request` is a request id and a span index. The player performs each request once."""

    def serialize_span(span: Span) -> dict[str, Any]:
        times = {"start": span.start, "end": span.end}
        if not (location := span.location):
            return times
        url = build_slide_url(collection, library, location)
        return {**times, "deck": location.deck, "page": format_page(location), "url": url}

    url = urls.build_api_url(f"/recordings/{collection.id}/{recording.source}")
    data = {"url": url, "spans": list(map(serialize_span, spans)), "seekRequest": seek_request}
    load_component("player")(key="player", data=data)
