"""`slides extract` on synthetic recordings of real decks, and on sequences of real hall frames.

It measures the data that was set aside, or with `--tuning` the data that the method was tuned on.
"""

import csv
import sys
import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from paarvai import slides
from paarvai.core.threads import set_job_limit
from paarvai.imaging.decode import decode, read_page_sizes
from paarvai.imaging.resize import resize_image
from paarvai.imaging.video import write_video
from tests.benchmarks.tables import print_table
from tests.slides.recordings import FRAME_SIZE, Talk, create_hall_recording, create_screen_recording

MAX_PAGE_COUNT, FRAME_RATE, SECONDS_PER_PHOTO = 24, 10, 4
DECKS = {
    "Tuned on": ("akpoff_01", "tob_06", "rstudio_18", "brno_IA006", "zmitchell_15", "cncf_27"),
    "Set aside": ("akpoff_04", "tob_13", "rstudio_22", "brno_PV211", "tob_07", "rstudio_24"),
}
LECTURES = {
    "Tuned on": ("IA006", "MB103", "PA103", "PA152"),
    "Set aside": ("PB001", "PV065", "PV189", "PV211"),
}
MIN_CORRELATION = 0.6


def load_pages(path):
    return [decode(path, index, 1280) for index in range(min(len(read_page_sizes(path)), MAX_PAGE_COUNT))]


def find_final_pages(pages):
    """Map each page index to that of its build's last step, or of its first copy, from the PDF's own pixels.

    A page is a step of the next if 99% of its edge pixels above the footer are unchanged there.
    """
    grays = [cv2.cvtColor(resize_image(page, (640, 480)), cv2.COLOR_RGB2GRAY)[:440] for page in pages]

    def is_contained(first, second):
        edges = cv2.morphologyEx(first, cv2.MORPH_GRADIENT, np.ones((2, 2))) > 30
        return np.sum(edges & (cv2.absdiff(first, second) > 30)) <= 0.01 * edges.sum()

    finals = list(range(len(pages)))
    for index, (first, second) in reversed(list(enumerate(pairwise(grays)))):
        if is_contained(first, second):
            finals[index] = finals[index + 1]
    copies = [
        next(
            other
            for other in range(len(pages))
            if is_contained(gray, grays[other]) and is_contained(grays[other], gray)
        )
        for gray in grays
    ]
    return [copies[final] for final in finals], copies


def compute_correlation(image, page):
    """Return the correlation of two slides' edge maps, at the best shift and scale within about 10%."""

    def compute_edges(rgb, size):
        gray = cv2.GaussianBlur(cv2.cvtColor(resize_image(rgb, size), cv2.COLOR_RGB2GRAY), (0, 0), 1)
        return cv2.morphologyEx(gray, cv2.MORPH_GRADIENT, np.ones((3, 3)))

    image = resize_image(image, (380, 280))
    template = compute_edges(page, (160, 120))[5:-5, 6:-6]
    return max(
        cv2.matchTemplate(
            np.pad(compute_edges(image, (width, height)), 8), template, cv2.TM_CCOEFF_NORMED
        ).max()
        for width in range(148, 190, 6)
        for height in range(112, 140, 4)
    )


def score_talk(talk, extracted):
    """Return (distinct slides, those recovered in their last step, slides written, surplus ones)."""
    finals, copies = find_final_pages(talk.pages)
    shown = [talk.get_page_index(slide.complete_seconds) for slide in extracted]
    recovered = {
        finals[index]
        for index, slide in zip(shown, extracted, strict=True)
        if copies[index] == finals[index]
        and compute_correlation(slide.image, talk.pages[index]) > MIN_CORRELATION
    }
    return len(set(finals)), len(recovered), len(shown), len(shown) - len({finals[index] for index in shown})


def load_lecture(data, name):
    """Return the photos of a lecture that show a known slide, and the set of true pages of each."""
    truth = defaultdict(set)
    with (data / "slides/truth.csv").open() as file:
        for row in csv.DictReader(file):
            if row["photo"].startswith(f"brno_{name}") and row["deck"]:
                truth[row["photo"]].add((row["deck"], int(row["page"])))
    return [decode(data / "slides/photos" / photo) for photo in truth], list(truth.values())


def score_lecture(data, truth, extracted):
    shown = [min(truth[int(slide.complete_seconds // SECONDS_PER_PHOTO)]) for slide in extracted]
    recovered = {
        (deck, page)
        for (deck, page), slide in zip(shown, extracted, strict=True)
        if compute_correlation(slide.image, decode(data / "slides/decks" / deck, page - 1, 640))
        > MIN_CORRELATION
    }
    return len({min(pages) for pages in truth}), len(recovered), len(shown), len(shown) - len(set(shown))


def time_extraction(render, duration, size):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "talk.mp4")
        write_video(path, map(render, np.arange(0, duration, 1 / FRAME_RATE)), size, FRAME_RATE)
        start = time.process_time()
        return list(slides.extract(path)), duration, time.process_time() - start


def measure_talks(data, names, create_recording):
    for seed, name in enumerate(names):
        talk = Talk(load_pages(next(data.glob(f"slides/decks/{name}*"))), seed)
        extracted, *times = time_extraction(create_recording(talk), talk.duration, FRAME_SIZE)
        yield *score_talk(talk, extracted), *times


def measure_lectures(data, names):
    for name in names:
        photos, truth = load_lecture(data, name)
        extracted, *times = time_extraction(
            lambda seconds, photos=photos: photos[int(seconds // SECONDS_PER_PHOTO)],
            SECONDS_PER_PHOTO * len(photos),
            (720, 576),
        )
        yield *score_lecture(data, truth, extracted), *times


def measure_all(data, split):
    for title, results in (
        ("Screen recordings", measure_talks(data, DECKS[split], create_screen_recording)),
        ("Simulated hall", measure_talks(data, DECKS[split], create_hall_recording)),
        ("Real hall frames", measure_lectures(data, LECTURES[split])),
    ):
        distinct, recovered, written, surplus, seconds, cpu_seconds = np.sum(list(results), axis=0)
        rates = f"{recovered / distinct:.1%}", f"{surplus / written:.1%}", f"{seconds / cpu_seconds:.0f}×"
        yield title, split, f"{distinct:.0f}", *rates


if __name__ == "__main__":
    set_job_limit(1)
    heading = "Videos", "Data", "Distinct slides", "Recovered", "Duplicates", "Real time, on one core"
    print_table(
        heading, measure_all(Path(sys.argv[1]), "Tuned on" if "--tuning" in sys.argv else "Set aside")
    )
