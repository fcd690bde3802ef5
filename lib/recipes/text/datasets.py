"""Labelled photos to train on."""

from pathlib import Path

import cv2
import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.formats.regions.icdar import read_icdar
from paarvai.imaging.decode import decode
from paarvai.imaging.resize import get_size
from paarvai.synth.scenes import scene
from paarvai.textfind import Example

FIRST_TRAINING_SEED = 10_000  # far from the seeds that the samples and the tests use
MIN_LOG_ZOOM = -0.35


def read_examples(directory: Path) -> dict[str, Example]:
    """Return each `NAME.jpg` in `directory` with the ICDAR 2015 labels in its `NAME.txt`, by name."""
    examples = {}
    for path in sorted(directory.glob("*.jpg")):
        image, shapes = decode(path), read_icdar(path.with_suffix(".txt"))
        examples[path.stem] = Example.from_shapes(image, shapes, get_size(image), done=True)
    if not examples:
        raise InvalidInputError(f"There are no .jpg files in {directory}.")
    return examples


def generate_scene_examples(count: int) -> list[Example]:
    scenes = (scene(FIRST_TRAINING_SEED + index) for index in range(count))
    return [Example.from_shapes(image, shapes, get_size(image), done=True) for image, shapes in scenes]


def warp_randomly(
    example: Example, rng: np.random.Generator, angle_deviation: float = 6, max_zoom: float = 1.35
) -> Example:
    """Return the image and the mask of `example`, rotated and scaled. `angle_deviation` is in degrees."""
    size = get_size(example.image)
    center = np.multiply(size, rng.uniform(0.3, 0.7, 2)).tolist()
    angle, zoom = rng.normal(0, angle_deviation), np.exp(rng.uniform(MIN_LOG_ZOOM, np.log(max_zoom)))
    transform = cv2.getRotationMatrix2D(center, angle, zoom)
    return Example(
        cv2.warpAffine(example.image, transform, size, borderMode=cv2.BORDER_REPLICATE),
        cv2.warpAffine(example.labels, transform, size, flags=cv2.INTER_NEAREST),
    )
