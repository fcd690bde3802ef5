"""Slide timelines of recordings: computation, caching and export."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from paarvai import slides
from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, scale_progress, split_progress
from paarvai.formats.slide_chapters import format_webvtt
from paarvai.imaging.video import probe_video
from paarvai.slides import Answer, AutoParameters, Location, Span
from paarvai.slides.video.viterbi import MIN_PLAUSIBLE_CONFIDENCE
from paarvai.tasks.io.input_files import find_files
from paarvai.tasks.result import BatchErrors, TaskResult, format_count
from paarvai.tasks.slides.matching import Matcher, prepare_matcher
from paarvai.tasks.slides.recordings import VIDEO_SUFFIXES, find_recording, store_recording
from paarvai.workspace.cache import CacheKey
from paarvai.workspace.collection import Collection
from paarvai.workspace.recording_store import Recording

MIN_READ_FRACTION, DURATION_TOLERANCE_SECONDS = 0.95, 2  # a shorter timeline means a truncated file


@dataclass(frozen=True)
class Timeline:
    spans: list[Span]  # empty if the recording has never been processed
    is_current: bool  # False if the decks or the parameters have changed since


def compute_timeline(
    collection: Collection, file: Path, keep: bool = False, progress: Progress = ignore_progress
) -> tuple[list[Span], TaskResult]:
    """Find the slides in the video `file`. With `keep`, add it and its timeline to `collection`."""
    try:
        return _process_video(collection, file, keep, progress)
    except InvalidInputError as error:
        raise type(error)(f"{file.name}: {error}") from error


def add_recordings(
    collection: Collection, paths: Iterable[Path | str], progress: Progress = ignore_progress
) -> TaskResult:
    """Store the videos under `paths`, and compute their timelines."""
    messages, errors = [], BatchErrors()
    for file, step in split_progress(find_videos(paths), progress):
        with errors.catch(file.name):
            _, result = _process_video(collection, file, True, step)
            messages.append(result.message)
            errors += result.errors
    return TaskResult(" ".join(messages) or "No recording was added.", errors)


def find_videos(paths: Iterable[Path | str]) -> list[Path]:
    """Return the video files under `paths`, or raise InvalidInputError if there are none."""
    if files := find_files(paths, VIDEO_SUFFIXES):
        return files
    raise InvalidInputError(f"No file is a video ({', '.join(sorted(VIDEO_SUFFIXES))}).")


def refresh_timeline(collection: Collection, source: str, progress: Progress = ignore_progress) -> TaskResult:
    """Compute the timeline of the stored recording `source` with the current decks and parameters."""
    matcher = prepare_matcher(collection, "auto")
    return _track_recording(collection, matcher, find_recording(collection, source), progress)[1]


def load_timeline(collection: Collection, matcher: Matcher, recording: Recording) -> Timeline:
    """Return the latest timeline, even if it is stale. Spans of a removed deck have no location."""
    cached = json.loads(collection.workspace.cache.get(_build_cache_key(collection, recording)) or "{}")
    spans = []
    for start, end, confidence, slide_id, label in cached.get("spans", []):
        if slide_id and (locations := matcher.library.resolve_locations([slide_id])):
            spans.append(Span(start, end, replace(locations[0], label=label), confidence))
        else:
            spans.append(Span(start, end, None, 0.0))
    return Timeline(spans, cached.get("fingerprint") == _build_fingerprint(matcher))


def find_first_span(spans: Sequence[Span], answer: Answer) -> int | None:
    """Return the index of the first span with the best plausible candidate that any span shows."""
    for candidate in answer.candidates:
        for index, span in enumerate(spans):
            if span.location in candidate.locations and candidate.confidence > MIN_PLAUSIBLE_CONFIDENCE:
                return index
    return None


def find_moments(
    collection: Collection, matcher: Matcher, location: Location
) -> list[tuple[Recording, float]]:
    """Return each recording whose timeline has the slide at `location`, and when it first appears there."""
    moments = []
    for recording in collection.recordings.list_recordings():
        spans = [] if recording.trashed else load_timeline(collection, matcher, recording).spans
        moments += [(recording, span.start) for span in spans if span.location == location][:1]
    return moments


def count_slides(spans: Sequence[Span]) -> int:
    return len({span.location for span in spans} - {None})


def build_timeline_rows(spans: Sequence[Span]) -> list[dict[str, Any]]:
    return [
        {
            "start": f"{span.start:.2f}",
            "end": f"{span.end:.2f}",
            "deck": span.location.deck if span.location else "",
            "page": span.location.page if span.location else "",
            "score": f"{span.confidence:.3f}",
        }
        for span in spans
    ]


def format_chapters(spans: Sequence[Span]) -> str:
    return format_webvtt(
        (
            span.start,
            span.end,
            f"{location.deck}, page {location.page}"
            + (f", slide {location.position}" if location.position else ""),
        )
        for span in spans
        if (location := span.location)
    )


def _process_video(
    collection: Collection, file: Path, keep: bool, progress: Progress
) -> tuple[list[Span], TaskResult]:
    probe_video(file)  # reject a bad file before the indexing
    matcher = prepare_matcher(collection, "auto", scale_progress(progress, 0, 0.05))
    progress = scale_progress(progress, 0.05, 1)
    if keep:
        return _track_recording(collection, matcher, store_recording(collection, file), progress)
    return _track_video(matcher, file, file.name, progress)


def _track_video(
    matcher: Matcher, file: Path, name: str, progress: Progress
) -> tuple[list[Span], TaskResult]:
    parameters = cast(AutoParameters, matcher.parameters)
    spans = slides.timeline(file, matcher.library.load_repository(), parameters, progress)
    end, duration, errors = spans[-1].end, probe_video(file).seconds, []
    if end < MIN_READ_FRACTION * duration - DURATION_TOLERANCE_SECONDS:
        errors.append(
            f"{name}: only {end:,.0f} of its {duration:,.0f} seconds could be read; it may be cut off"
        )
    return spans, TaskResult(f"Found {format_count(count_slides(spans), 'slide')} in {name}.", errors)


def _track_recording(
    collection: Collection, matcher: Matcher, recording: Recording, progress: Progress
) -> tuple[list[Span], TaskResult]:
    spans, result = _track_video(matcher, recording.path, recording.name, progress)
    rows = []
    for span in spans:
        slide = (
            (matcher.library.get_slide_id(span.location), span.location.label) if span.location else ("", "")
        )
        rows.append((span.start, span.end, span.confidence, *slide))
    content = json.dumps({"fingerprint": _build_fingerprint(matcher), "spans": rows}).encode()
    collection.workspace.cache.put(_build_cache_key(collection, recording), content)
    return spans, result


def _build_fingerprint(matcher: Matcher) -> str:
    return repr((matcher.library.fingerprint, matcher.parameters))


def _build_cache_key(collection: Collection, recording: Recording) -> CacheKey:
    return "slide-timelines", collection.id, recording.source
