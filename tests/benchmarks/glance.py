"""Script identification and CER of the image analysis on Home.

python -m tests.benchmarks.glance DATA [--split test|train]
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from paarvai.imaging.decode import decode
from paarvai.imaging.quads import compute_homography, make_rectangle
from paarvai.synth.degradation import generate_smooth_noise, simulate_sensor
from paarvai.synth.typeset import render_text
from paarvai.tamil.scoring import Errors
from paarvai.tasks.analysis.image_analysis import analyze_image
from paarvai.workspace.store import Workspace
from recipes.line_reader.other_scripts import generate_random_words
from tests.benchmarks.fonts import load_unseen_fonts

PHOTO_SETS = {"ic15": "ICDAR 2015 (English)", "td500": "MSRA-TD500 (Chinese, English)", "wild": "WildReceipt"}
SIGN_COUNT, LINES_PER_SIGN = 16, 5


def render_signboard(lines, font, rng):
    """Photograph colored `lines` on a board, with up to 25° of roll and pitch and 50° of yaw."""
    board = np.zeros((130 * len(lines) + 40, 1100), np.uint8)
    for index, text in enumerate(lines):
        bitmap = render_text(text, font, rng.uniform(36, 60)).bitmap[:120, :1000]
        board[30 + 130 * index :][: len(bitmap), (1100 - bitmap.shape[1]) // 2 :][:, : bitmap.shape[1]] = (
            bitmap
        )
    background, foreground = rng.permutation([rng.uniform(10, 110, 3), rng.uniform(160, 250, 3)])
    colored = (background + (foreground - background) * board[..., None] / 255).astype(np.uint8)
    flat = make_rectangle(0, 0, *board.shape[::-1])
    rotation = cv2.Rodrigues(np.radians(rng.uniform(-1, 1, 3) * (25, 50, 25)))[0]
    x, y, depth = rotation[:, :2] @ (flat - flat.mean(axis=0)).T
    corners = np.stack([x, y], axis=1) * 1000 / (1400 + depth[:, None]) + (512, 384)
    wall = (120 + 25 * generate_smooth_noise((768, 1024), 90, rng)).clip(0, 255).astype(np.uint8)
    photo = np.dstack([wall] * 3)
    cv2.warpPerspective(
        colored, compute_homography(flat, corners), (1024, 768), photo, borderMode=cv2.BORDER_TRANSPARENT
    )
    return simulate_sensor(photo, rng, rng.uniform(0.5, 1.2), 5, 70)


def generate_tamil_signs(data):
    words, fonts = (
        (data / "tamil/text/thirukkural.txt").read_text("utf-8").replace(".", "").split(),
        load_unseen_fonts(),
    )
    for index in range(SIGN_COUNT):
        rng = np.random.default_rng(index)
        lines = [" ".join(rng.choice(words, rng.integers(1, 4))) for _ in range(LINES_PER_SIGN)]
        yield render_signboard(lines, fonts[index % len(fonts)], rng), "\n".join(lines)


def generate_foreign_signs():
    fonts = load_unseen_fonts("unseen-foreign")
    for index in range(SIGN_COUNT):
        font, rng = fonts[index % len(fonts)], random.Random(index)
        lines = [generate_random_words(font, rng.randint(1, 3), rng) for _ in range(LINES_PER_SIGN)]
        yield render_signboard(lines, font, np.random.default_rng(index)), None


def generate_image_sets(data, split):
    for prefix, name in PHOTO_SETS.items():
        yield name, ((decode(file), None) for file in sorted(data.glob(f"text/{split}/{prefix}*.jpg")))
    yield "Generated signs in eight other scripts", generate_foreign_signs()
    yield "Generated Tamil signs", generate_tamil_signs(data)
    for part in ("pages", "lines"):
        files = sorted(data.glob(f"tamil/{part}/*.png"))
        yield f"Real Tamil {part}", ((decode(f), f.with_suffix(".gt.txt").read_text("utf-8")) for f in files)


def main(data, split, collection):
    print("| Pictures | Count | Regions | Read as Tamil | Aim | CER | Median CPU s |\n" + "|---" * 7 + "|")
    for name, images in generate_image_sets(data, split):
        region_count, tamil_count, errors, seconds = 0, 0, Errors(), []
        for image, text in images:
            start = time.process_time()
            analysis = analyze_image(collection, image)
            seconds.append(time.process_time() - start)
            region_count, tamil_count = (
                region_count + len(analysis.detections),
                tamil_count + len(analysis.tamil_detections),
            )
            if text:
                errors += Errors.of(
                    text,
                    "\n".join(
                        line for detection in analysis.tamil_detections for line in detection.tamil_lines
                    ),
                )
        aim, cer = ("all Tamil", f"{errors.cer:.1%}") if errors.characters else ("none", "")
        print(
            f"| {name} | {len(seconds)} | {region_count} | {tamil_count} ({tamil_count / region_count:.1%}) "
            f"| {aim} | {cer} | {statistics.median(seconds):.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test", choices=("test", "train"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        main(options.data, options.split, Workspace(Path(directory)).collection())
