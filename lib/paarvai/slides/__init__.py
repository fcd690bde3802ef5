"""Slide retrieval: identify the slide in a photo, or in each moment of a recording.

repository = slides.index("talk.pdf", "other.pdf")
answer = slides.identify("photo.jpg", repository)
answer.match.locations[0] if answer.match else "no match"
"""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from paarvai.core.errors import InsufficientLabelsError, InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, split_progress
from paarvai.imaging.decode import Source, decode, read_page_sizes
from paarvai.imaging.quads import order_corners
from paarvai.imaging.resize import fit_image, get_size
from paarvai.imaging.video import Frame, probe_video, sample_frames
from paarvai.slides.answer import Answer, Candidate
from paarvai.slides.auto.identify import identify as _identify_auto
from paarvai.slides.extraction.assembly import ExtractedSlide, extract_slides
from paarvai.slides.paper.identify import identify as _identify_paper
from paarvai.slides.parameters import METHODS, AutoParameters, MethodParameters, PaperParameters
from paarvai.slides.repository import Deck, Location, Repository, compute_page_signatures, deduplicate_names
from paarvai.slides.screens import find_screens
from paarvai.slides.video.keyframes import observe_keyframes
from paarvai.slides.video.tracker import SlideTracker
from paarvai.slides.video.viterbi import Span, build_spans

__all__ = [
    "Answer",
    "AutoParameters",
    "Candidate",
    "Deck",
    "Location",
    "PaperParameters",
    "Repository",
    "Span",
    "extract",
    "find_screens",
    "identify",
    "index",
    "timeline",
]  # fmt: skip

MAX_PHOTO_SIDE = 2000  # pixels; larger photos are downscaled
MIN_PHOTO_SIDE = 16  # pixels; smaller photos get no candidates
SAMPLE_INTERVAL_SECONDS = 0.25


def index(*files: Path | str) -> Repository:
    """Build an in-memory repository from PDFs and slide images. Each file is one deck."""
    names = deduplicate_names([Path(file).name for file in files])
    return Repository(
        Deck(name, list(compute_page_signatures(file))) for name, file in zip(names, files, strict=True)
    )


def identify(
    photo: Source | np.ndarray,
    repository: Repository,
    method: str | MethodParameters = "auto",
    corners: np.ndarray | None = None,
) -> Answer:
    """Identify the slide in a photo.

    Args:
        photo: A path, the bytes of an image file, or a (height, width, 3) uint8 RGB array.
        repository: The slides to search.
        method: "auto", "paper", or the parameters of either method.
        corners: The (4, 2) screen corners in photo pixels. If given, screen detection is skipped.

    Returns:
        The ranked candidates, with coordinates in pixels of the full-size photo.
    """
    _require_slides(repository)
    if isinstance(method, str) and method not in METHODS:
        raise InvalidInputError(f"method must be one of {tuple(METHODS)}, not {method!r}.")
    parameters = METHODS[method] if isinstance(method, str) else method
    pixels, scale = _load_photo(photo)
    corners = None if corners is None else order_corners(corners) / scale
    if min(pixels.shape[:2]) < MIN_PHOTO_SIDE:
        return Answer((), parameters.threshold, ())
    if isinstance(parameters, PaperParameters):
        answer = _identify_paper(pixels, repository, parameters, corners)
    else:
        answer = _identify_auto(pixels, repository, parameters, corners)
    return dataclasses.replace(
        answer,
        candidates=tuple(
            dataclasses.replace(candidate, corners=candidate.corners * scale)
            for candidate in answer.candidates
        ),
        screens=tuple(screen * scale for screen in answer.screens),
    )


def timeline(
    video: Path | str,
    repository: Repository,
    parameters: AutoParameters | None = None,
    progress: Progress = ignore_progress,
) -> list[Span]:
    """Segment a recording by the slide on screen.

    Args:
        video: The path of the recording.
        repository: The slides to search.
        parameters: The `auto` parameters; None selects the defaults.
        progress: Called with the fraction of the recording that is processed.

    Returns:
        Contiguous spans from 0 s to the end of the recording, from the video stream that shows
        slides for the longest time.
    """
    _require_slides(repository)
    parameters, timelines = parameters or AutoParameters(), []
    for stream_index, step in split_progress(range(probe_video(Path(video)).stream_count), progress):
        try:
            frames = _sample_with_progress(Path(video), step, stream_index)
            observations = list(observe_keyframes(frames, SlideTracker(repository, parameters)))
        except InvalidInputError:
            if not stream_index:  # a further stream may be a cover image, or use another codec
                raise
        else:
            timelines.append(build_spans(observations, parameters.threshold))
    return max(timelines, key=lambda spans: sum(span.end - span.start for span in spans if span.location))


def extract(video: Path | str, progress: Progress = ignore_progress) -> Iterator[ExtractedSlide]:
    """Yield each distinct slide of the recording `video`, rectified, in order of first appearance."""
    return extract_slides(_sample_with_progress(Path(video), progress))


def _sample_with_progress(video: Path, progress: Progress, stream_index: int = 0) -> Iterator[Frame]:
    duration = probe_video(video).seconds
    for frame in sample_frames(video, SAMPLE_INTERVAL_SECONDS, stream_index):
        progress(
            min(frame.start / duration, 1) if duration else 0, f"Watching minute {frame.start // 60 + 1:.0f}"
        )
        yield frame


def _require_slides(repository: Repository) -> None:
    if not len(repository):
        raise InsufficientLabelsError("The repository has 0 slides to match against. Add a deck first.")


def _load_photo(photo: Source | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the downscaled RGB pixels, and the (x, y) scale from their coordinates to the full photo's."""
    if not isinstance(photo, np.ndarray):
        pixels, size = decode(photo, long_side=MAX_PHOTO_SIDE), read_page_sizes(photo)[0]
    elif photo.dtype == np.uint8 and photo.shape[2:] == (3,) and photo.size:
        pixels, size = fit_image(photo, MAX_PHOTO_SIDE), get_size(photo)
    else:
        raise InvalidInputError(
            f"photo must be a (height, width, 3) uint8 RGB array, not {photo.shape} {photo.dtype}."
        )
    return pixels, np.divide(size, get_size(pixels))
