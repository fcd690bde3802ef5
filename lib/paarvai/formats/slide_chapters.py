"""WebVTT chapters, which video players list beside their seek bar."""

import html
from collections.abc import Iterable


def format_webvtt(chapters: Iterable[tuple[float, float, str]]) -> str:
    """Return a WebVTT file with one cue for each (start, end, title). Times are in seconds."""
    blocks = ["WEBVTT\n"]
    for cue_number, (start, end, title) in enumerate(chapters, 1):
        text = html.escape(" ".join(title.split()), quote=False)
        blocks.append(f"{cue_number}\n{_format_timestamp(start)} --> {_format_timestamp(end)}\n{text}\n")
    return "\n".join(blocks)


def _format_timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
