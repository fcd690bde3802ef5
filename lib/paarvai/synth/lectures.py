"""Synthetic lecture recordings from a fixed camera."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paarvai.imaging.decode import decode
from paarvai.imaging.video import write_video
from paarvai.synth.captures import CaptureConditions, simulate_capture

TRIPOD = CaptureConditions(
    "A camera at the back of the room", (640, 360), (400, 430), 12, (0.5, 0.6), 0, 0, 0
)


def write_lecture(
    path: Path, deck: bytes, schedule: Sequence[tuple[int | None, float]], rate: float = 2, seed: int = 3
) -> None:
    """Write a video in which the slides of the PDF `deck` are projected.

    Args:
        schedule: Pairs of a page number (from 1; None for a dark screen) and its duration in seconds.
        rate: Frames per second.
        seed: Selects the room and the camera pose.
    """

    def capture_page(page: int | None) -> np.ndarray:
        slide = decode(deck, (page or 1) - 1, 720)
        return simulate_capture(slide if page else np.zeros_like(slide), seed, TRIPOD).photo

    frames = (frame for page, seconds in schedule for frame in [capture_page(page)] * round(seconds * rate))
    write_video(path, frames, TRIPOD.frame_size, rate)
