"""Timelines of 720p videos that are assembled from the hall frames, one for each lecture."""

import sys
import time
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from paarvai.imaging.decode import decode
from paarvai.imaging.video import sample_frames, write_video
from paarvai.slides import SAMPLE_INTERVAL_SECONDS, timeline
from tests.benchmarks.slides_indexing import run_command
from tests.benchmarks.slides_sets import STORE, format_percent, limit_to_one_core, load_library, load_photos
from tests.benchmarks.tables import print_table

FRAME_SIZE, FRAME_RATE = (1280, 720), 25
FRAME_COUNT_RANGE = (3 * FRAME_RATE, 9 * FRAME_RATE)  # per photo


def generate_frames(photos, frame_counts):
    """Yield each photo pillarboxed, with noise that changes in every frame."""
    noises = np.random.default_rng(0).normal(0, 2, (7, 360, 480, 1)).astype(np.float32).repeat(3, axis=3)
    for photo, frame_count in zip(photos, frame_counts, strict=True):
        image = cv2.resize(decode(photo.content), (960, 720), interpolation=cv2.INTER_CUBIC)
        noisy = (cv2.add(image, cv2.resize(noise, (960, 720)), dtype=cv2.CV_8U) for noise in noises)
        frames = [cv2.copyMakeBorder(frame, 0, 0, 160, 160, cv2.BORDER_CONSTANT) for frame in noisy]
        yield from (frames[index % len(frames)] for index in range(frame_count))


def assemble_video(name, photos):
    """Return the path of the video, which is cached between runs, and the photo in each of its frames."""
    frame_counts = np.random.default_rng(len(photos)).integers(*FRAME_COUNT_RANGE, len(photos))
    if not (path := STORE / f"{name}.mp4").exists():
        write_video(
            draft := STORE / "draft.mp4", generate_frames(photos, frame_counts), FRAME_SIZE, FRAME_RATE
        )
        draft.rename(path)
    return path, [photo for photo, count in zip(photos, frame_counts, strict=True) for _ in range(count)]


def count_correct_frames(spans, frame_photos):
    times = (np.arange(len(frame_photos)) + 0.5) / FRAME_RATE
    locations = (
        spans[index].location for index in np.searchsorted([span.start for span in spans], times) - 1
    )
    return sum(
        location in (photo.truth or [None]) for location, photo in zip(locations, frame_photos, strict=True)
    )


def main(data):
    limit_to_one_core()
    library = load_library(data)
    repository, results = library.load_repository(), []
    hall_photos = [photo for photo in load_photos(data, library) if photo.name.startswith("brno")]
    short_path, _ = assemble_video("short", hall_photos[:3])
    timeline(short_path, repository)
    for name, group in groupby(hall_photos, lambda photo: photo.name.rpartition("_")[0]):
        path, frame_photos = assemble_video(name, list(group))
        start = time.process_time()
        spans, seconds = timeline(path, repository), time.process_time() - start
        correct_count = count_correct_frames(spans, frame_photos)
        results.append((frame_photos[0].is_held_out, len(frame_photos), correct_count, seconds))
    rows = []
    for title, splits in (("Tuned on", [False]), ("Held out", [True]), ("All", [False, True])):
        frame_count, correct_count, seconds = np.sum([row[1:] for row in results if row[0] in splits], axis=0)
        duration = frame_count / FRAME_RATE
        rows.append(
            (
                title,
                f"{duration / 60:.1f}",
                format_percent(correct_count / frame_count),
                f"{duration / seconds:.0f}×",
            )
        )
    print_table(("Lectures", "Minutes", "Moments right (≥ 97%)", "Real time, on one core (≥ 20×)"), rows)
    start = time.process_time()
    duration = max(frame.end for frame in sample_frames(path, SAMPLE_INTERVAL_SECONDS))
    print(f"\nDecoding alone runs at {duration / (time.process_time() - start):.0f}× real time.", end=" ")
    peaks = [run_command(STORE, "--collection=slides", "timeline", video)[1] for video in (short_path, path)]
    print(
        f"`slides timeline` peaks at {peaks[0]:.0f} MB for 3 slides, {peaks[1]:.0f} MB for {duration:.0f} s."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
