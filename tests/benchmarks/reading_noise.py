"""CPU time of both methods on pages of noise, at several sizes. It should be proportional to the area.

python -m tests.benchmarks.reading_noise
"""

import time

import numpy as np

from paarvai import tamil
from paarvai.core.threads import set_job_limit
from tests.benchmarks.tables import print_table

SHAPES = ((877, 620), (1240, 877), (1754, 1240), (2480, 1754))  # A4 from 75 to 212 dpi
GENERATORS = {
    "Uniform noise": lambda rng, shape: rng.integers(0, 256, shape, np.uint8),
    "10% black specks": lambda rng, shape: np.uint8(255) * (rng.random(shape) > 0.1),
}


def measure_seconds(image, method):
    start = time.process_time()
    tamil.read(image, method)
    seconds = time.process_time() - start
    return f"{seconds:.1f} ({seconds / image.size * 1e6:.1f})"


def generate_rows():
    for name, generate in GENERATORS.items():
        images = [generate(np.random.default_rng(0), shape) for shape in SHAPES]
        for method in tamil.METHODS:
            tamil.read(images[0][:200, :200], method)  # loads the models
            yield [f"{name}, `{method}`", *(measure_seconds(image, method) for image in images)]


if __name__ == "__main__":
    set_job_limit(1)
    sizes = [f"{width:,} × {height:,}" for height, width in SHAPES]
    print_table(["CPU seconds (per megapixel)", *sizes], list(generate_rows()))
