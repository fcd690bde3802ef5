"""The five measures at 640 × 480, beside SciPy's FFT."""

from pathlib import Path

import cv2
import numpy as np
from scipy.signal import fftconvolve

from paarvai.imaging.decode import decode
from paarvai.textfind import PaperParameters
from paarvai.textfind.paper import compute_five_measures
from tests.benchmarks.tables import print_table
from tests.benchmarks.text_scoring import run_benchmark, time_call
from tests.textfind.reference_measures import compute_reference_measures


def main(directory: Path) -> None:
    files = sorted((directory / "test").glob("*.jpg"))[::8]
    gray_images = [cv2.resize(cv2.cvtColor(decode(file), cv2.COLOR_RGB2GRAY), (640, 480)) for file in files]
    compute_five_measures(gray_images[0], PaperParameters())  # loads the compiled kernels
    seconds, errors = [], []
    for gray in gray_images:
        maps, actual_seconds = time_call(compute_five_measures, gray, PaperParameters())
        expected, baseline_seconds = time_call(compute_reference_measures, gray, convolve=fftconvolve)
        seconds.append((actual_seconds, baseline_seconds))
        errors.append(np.abs(maps - expected).max(axis=(1, 2)) / expected.max(axis=(1, 2)))
    actual_seconds, baseline_seconds = np.mean(seconds, axis=0)
    print_table(
        [f"Five measures, {len(gray_images)} photos", "Measured", "Target"],
        [
            ["Paarvai, CPU ms", f"{1000 * actual_seconds:.0f}", ""],
            ["SciPy with FFT, CPU ms", f"{1000 * baseline_seconds:.0f}", ""],
            ["Times faster", f"{baseline_seconds / actual_seconds:.1f}", "15"],
            ["Largest difference, over the map's maximum", f"{np.max(errors):.0e}", "rounding"],
        ],
    )


if __name__ == "__main__":
    run_benchmark(main)
