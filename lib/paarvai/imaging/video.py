"""Frame-by-frame decoding and encoding of video files, through the FFmpeg in OpenCV's wheel.

Times are in seconds on a player's timeline, where a video stream may start late and end early.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from paarvai.core.errors import InputTooLargeError, InvalidInputError, WorkspaceError
from paarvai.core.threads import get_job_limit
from paarvai.imaging.resize import get_size
from paarvai.imaging.video_containers import PatchedFile, inspect_container

MAX_VIDEO_SIDE = 8192
MAX_VIDEO_HOURS = 24
MAX_STREAM_COUNT = 4
LONG_PAUSE_SECONDS = 1.0  # between two frames
MAX_IGNORED_OFFSET_SECONDS = 0.5  # a stream that starts this early is taken to start at 0
SEEK_BACKOFF_FACTOR = 4

# FFmpeg would follow a playlist to other files and hosts, so only files with these signatures reach it.
MEDIA_TYPES = {
    "video/mp4": rb".{4}(ftyp|moov|mdat|free|wide|skip)",
    "video/webm": rb"\x1a\x45\xdf\xa3",
    "video/x-msvideo": rb"RIFF.{4}AVI ",
    "video/ogg": rb"OggS",
    "video/x-flv": rb"FLV\x01",
    "video/x-ms-asf": rb"\x30\x26\xb2\x75",
    "video/mpeg": rb"\x00\x00\x01\xba",
    "video/mp2t": rb"(\x47.{187}){4}|(.{4}\x47.{187}){4}",
}
# Browsers play these by their timestamps. The timestamps of the other containers have an arbitrary origin.
ZERO_BASED_MEDIA_TYPES = ("video/mp4", "video/webm")

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # errors are raised as exceptions instead
# By default OpenCV gives up after 4,096 audio packets, which is 90 s of a still slide.
os.environ.setdefault("OPENCV_FFMPEG_READ_ATTEMPTS", str(10**8))


@dataclass(frozen=True)
class VideoInfo:
    media_type: str
    size: tuple[int, int]  # width, height
    seconds: float  # the declared duration; 0 if there is none
    start: float  # the time of the stream's first frame
    stream_count: int  # of video
    is_complete: bool  # whether the container shows that the file is not truncated


@dataclass(frozen=True)
class Frame:
    start: float
    end: float
    decoded: np.ndarray  # upright BGR; most frames are never converted to RGB

    def to_rgb(self) -> np.ndarray:
        return cv2.cvtColor(self.decoded, cv2.COLOR_BGR2RGB)


def probe_video(path: Path, stream_index: int = 0) -> VideoInfo:
    """Validate a video stream by decoding its first frame, and return its properties."""
    media_type = _detect_media_type(path)
    container = inspect_container(path, media_type)
    with _open_video(path, stream_index) as capture:
        if not capture.grab():
            raise InvalidInputError("the video has no frames that can be read")
        rate, frame_count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        seconds = container.seconds or (frame_count / rate if rate > 0 else 0)
        seconds = seconds if 0 < seconds < 3600 * MAX_VIDEO_HOURS else 0.0
        # CAP_PROP_POS_MSEC counts from the first frame, while CAP_PROP_PTS keeps the offset, in frames.
        start = (
            capture.get(cv2.CAP_PROP_PTS) / rate if rate > 0 and media_type in ZERO_BASED_MEDIA_TYPES else 0
        )
        start = start if MAX_IGNORED_OFFSET_SECONDS < start < seconds else 0.0
        stream_count = min(max(len(container.track_patches), 1), MAX_STREAM_COUNT)
        size = get_size(_retrieve_pixels(capture))
    return VideoInfo(media_type, size, seconds, start, stream_count, container.is_complete)


def sample_frames(path: Path, interval: float, stream_index: int = 0) -> Iterator[Frame]:
    """Yield a frame about every `interval` seconds. Each covers the frames that are nearest to it.

    The frames are contiguous, from the start of the stream to the end of the file.
    """
    info = probe_video(path, stream_index)
    with _open_video(path, stream_index) as capture:
        start = end = sample_time = info.start
        pixels, has_pauses = None, False
        skipped_times: list[float] = []  # of the frames since the last sample

        def recover_skipped_frame() -> Iterator[Frame]:
            nonlocal start, pixels, skipped_times
            if skipped_times and pixels is not None:
                yield Frame(start, skipped_times[-1], pixels)
                start, skipped_times = skipped_times[-1], []
                pixels = _seek_frame(path, start - info.start, stream_index)

        for time, period in _grab_frames(capture, info.start):
            # A screen recorder writes frames only while something moves, so any frame may stay for long.
            if (
                not has_pauses
                and time - (skipped_times[-1] if skipped_times else sample_time) > LONG_PAUSE_SECONDS
            ):
                has_pauses = True
                yield from recover_skipped_frame()
            end = time + period
            if (
                pixels is None
                or has_pauses
                or int(time / interval + 1e-6) > int(sample_time / interval + 1e-6)
            ):
                if pixels is not None:
                    boundary = (skipped_times[0] + time) / 2 if skipped_times else time
                    yield Frame(start, boundary, pixels)
                    start = boundary
                pixels, sample_time, skipped_times = _retrieve_pixels(capture), time, []
            else:
                skipped_times.append(time)
        if pixels is None:
            raise InvalidInputError("the video has no frames that can be read")
        if (
            info.is_complete
            and (has_pauses or info.seconds > end + LONG_PAUSE_SECONDS)
            and info.seconds > time
        ):
            yield from recover_skipped_frame()  # the last frame stays on screen while the audio goes on
            end = info.seconds
        yield Frame(start, end, pixels)


def read_frame_at(path: Path, seconds: float) -> np.ndarray:
    """Return the RGB frame that a player shows at `seconds`."""
    return cv2.cvtColor(_seek_frame(path, seconds - probe_video(path).start, 0), cv2.COLOR_BGR2RGB)


def write_video(path: Path, frames: Iterable[np.ndarray], size: tuple[int, int], rate: float) -> None:
    """Write RGB `frames` of `size` at `rate` per second: as VP8 if `path` is a .webm, else as MPEG-4."""
    with _suppress_logging():
        codec = cv2.VideoWriter.fourcc(*("VP80" if path.suffix == ".webm" else "mp4v"))
        writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, codec, rate, size)
    if not writer.isOpened():
        raise WorkspaceError(f"Cannot write {path}.")
    try:
        for frame in frames:
            writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    finally:
        writer.release()


def _grab_frames(capture: cv2.VideoCapture, offset: float = 0.0) -> Iterator[tuple[float, float]]:
    """Advance to each frame in turn, and yield its time plus `offset`, and the nominal frame period."""
    rate = capture.get(cv2.CAP_PROP_FPS)
    period, time = 1 / rate if 0 < rate < 1000 else 0.04, None
    while capture.grab():
        timestamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        time = timestamp if time is None or timestamp > time else time + period  # some files have none
        if time > 3600 * MAX_VIDEO_HOURS:
            raise InputTooLargeError(f"it is longer than the limit of {MAX_VIDEO_HOURS} hours")
        yield offset + time, period


def _seek_frame(path: Path, seconds: float, stream_index: int) -> np.ndarray:
    """Return the BGR pixels of the last frame that is at most `seconds` after the stream's first.

    OpenCV seeks by the mean frame rate, and overshoots in MPEG-TS and variable-rate files. So this seeks
    further and further back until it lands early, and then decodes forward.
    """
    backoff = LONG_PAUSE_SECONDS / 2
    while True:
        is_from_start, pixels = backoff >= seconds, None
        with _open_video(path, stream_index) as capture, _suppress_logging():
            if not is_from_start:
                capture.set(cv2.CAP_PROP_POS_MSEC, (seconds - backoff) * 1000)
            for time, _ in _grab_frames(capture):
                if time > seconds + 1e-3 and not (is_from_start and pixels is None):
                    break
                pixels = _retrieve_pixels(capture)
        if pixels is not None:
            return pixels
        if is_from_start:
            raise InvalidInputError(f"the video has no frame at {seconds:.2f} s")
        backoff *= SEEK_BACKOFF_FACTOR


def _detect_media_type(path: Path) -> str:
    try:
        with path.open("rb") as file:
            header = file.read(1024)
    except OSError as error:
        raise InvalidInputError(f"it cannot be opened ({error.strerror})") from error
    for media_type, signature in MEDIA_TYPES.items():
        if re.match(signature, header, re.DOTALL):
            return media_type
    raise InvalidInputError("it is not a video in a known format")


@contextmanager
def _open_video(path: Path, stream_index: int) -> Iterator[cv2.VideoCapture]:
    media_type = _detect_media_type(path)
    with ExitStack() as cleanup:
        source: str | PatchedFile = str(path.absolute())
        if stream_index:
            patches = inspect_container(path, media_type).track_patches[:stream_index]
            source = cleanup.enter_context(PatchedFile(path, patches))
        with _suppress_logging():
            capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, get_job_limit()])
        cleanup.callback(capture.release)
        if not capture.isOpened():
            raise InvalidInputError(
                "the video is damaged, has no picture, or uses a codec that cannot be read"
            )
        side = max(map(capture.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)))
        if side > MAX_VIDEO_SIDE:
            raise InputTooLargeError(
                f"its frames are {side:,.0f} pixels long, and the limit is {MAX_VIDEO_SIDE:,}"
            )
        yield capture


@contextmanager
def _suppress_logging() -> Iterator[None]:
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        yield
    finally:
        cv2.utils.logging.setLogLevel(level)


def _retrieve_pixels(capture: cv2.VideoCapture) -> np.ndarray:
    is_decoded, pixels = capture.retrieve()
    if not is_decoded:
        raise InvalidInputError(f"the video is damaged at {capture.get(cv2.CAP_PROP_POS_MSEC) / 1000:.1f} s")
    return pixels
