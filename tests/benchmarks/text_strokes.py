"""Ten corrective strokes, beside ilastik's recipe. The options are a method, and N to take every Nth photo.

The simulated user draws each stroke along the largest error that the live prediction then shows.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

from paarvai import textfind
from paarvai.core.metrics import ConfusionCounts
from paarvai.core.regions import TEXT, UNKNOWN
from paarvai.imaging.resize import fit_image, get_size, resize_image
from recipes.text.datasets import read_examples
from recipes.text.strokes import find_largest_error, paint_stroke, simulate_stroke
from tests.benchmarks.tables import print_table
from tests.benchmarks.text_scoring import run_benchmark, time_call

STROKE_COUNT = 10
BRUSH_RADIUS = 8


def count_errors(predicted, truth):
    counts = ConfusionCounts.from_masks(predicted, truth)
    return counts.false_negatives + counts.false_positives


def simulate_corrections(refiner, truth):
    """Return the first mask, the last, the scribbles, and the slowest update's seconds."""
    scribbles, slowest = np.zeros_like(truth), 0.0
    first = predicted = refiner.update(scribbles).mask(get_size(truth))
    for _ in range(STROKE_COUNT):
        if error := find_largest_error(predicted, truth):
            paint_stroke(scribbles, simulate_stroke(error[0], BRUSH_RADIUS), error[1], truth)
            detection, seconds = time_call(refiner.update, scribbles)
            predicted, slowest = detection.mask(get_size(truth)), max(slowest, seconds)
    return first, predicted, scribbles, slowest


def predict_with_forest(features, scribbles):
    """Return the mask of a random forest trained on `scribbles`, which subsample their own labels."""
    rows, columns = np.nonzero(scribbles)
    if not len(rows):
        return np.zeros(scribbles.shape, bool)
    subsample = np.s_[:: 1 + len(rows) // 3000]
    scale = features.shape[0] / scribbles.shape[0], features.shape[1] / scribbles.shape[1]
    inputs = features[(rows[subsample] * scale[0]).astype(int), (columns[subsample] * scale[1]).astype(int)]
    forest = RandomForestClassifier(50, random_state=0).fit(
        inputs, scribbles[rows, columns][subsample] == TEXT
    )
    votes = forest.predict(features.reshape(-1, features.shape[2])).reshape(features.shape[:2])
    predicted = cv2.blur(resize_image(votes.astype(np.float32), get_size(scribbles)), (5, 5)) > 0.5
    return np.where(scribbles == UNKNOWN, predicted, scribbles == TEXT)


def main(directory: Path) -> None:
    method, step = sys.argv[2], int(sys.argv[3])
    results = []
    for example in list(read_examples(directory / "test").values())[::step]:
        truth = example.labels
        features = multiscale_basic_features(fit_image(example.image, 384), channel_axis=-1, workers=1)
        refiner = textfind.ScribbleRefiner(textfind.load_pretrained(method), example.image)
        first, last, scribbles, slowest = simulate_corrections(refiner, truth)
        painted = np.where(scribbles == UNKNOWN, first, scribbles == TEXT)
        masks = first, last, painted, predict_with_forest(features, scribbles)
        results.append([*(count_errors(mask, truth) for mask in masks), slowest])
    before, after, painted, baseline, slowest = np.transpose(results)
    print_table(
        [f"Ten strokes on `{method}`, {len(results)} photos", "Measured", "Target"],
        [
            ["Wrong pixels a photo, before and after", f"{before.mean():,.0f} and {after.mean():,.0f}", ""],
            ["Fraction left, pooled", f"{after.sum() / before.sum():.2f}", "0.50"],
            ["Fraction left, median photo", f"{np.median(after / before.clip(1)):.2f}", ""],
            ["Fraction left by the paint alone, pooled", f"{painted.sum() / before.sum():.2f}", ""],
            ["Wrong pixels ÷ those of ilastik's recipe", f"{after.sum() / baseline.sum():.2f}", "0.50"],
            ["Slowest update, CPU ms", f"{1000 * slowest.max():.0f}", ""],
        ],
    )


if __name__ == "__main__":
    run_benchmark(main)
