"""A user's examples as a stream of augmented crops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from paarvai.core.progress import Progress
from paarvai.core.regions import NON_TEXT, TEXT, UNKNOWN
from paarvai.imaging.resize import get_size, resize_image
from paarvai.textfind.auto.augmentation import crop_example, sample_transform
from paarvai.textfind.auto.model import ZOOM_RANGE, DetectorModel
from paarvai.textfind.auto.onnx_graph import MAX_LATER_SCALE, compute_first_scale
from paarvai.textfind.auto.targets import KERNEL_WEIGHT, build_targets, fill_unlabeled
from paarvai.textfind.color_jitter import jitter_colors
from paarvai.textfind.examples import Example, convert_to_rgb, require_both_classes, sample_cells

CROP_SIDE = 320
SURVEY_COUNT = 24  # images from which the zoom and the head are chosen
MAX_CACHE_BYTES = 400_000_000
MIN_THICKNESS = 8  # network pixels; `find` doubles the scale for thinner text, so training does too
SCALE_DEVIATION, ANGLE_DEVIATION = 0.18, 0.035  # of the log scale, and in radians
# The probabilities that a crop is centered on labelled text, on text that the model finds and the labels
# reject, and on any labelled pixel.
CENTER_PROBABILITIES = (0.55, 0.25, 0.2)
CENTER_GRID_SIDE = 64
SPARSE_TEXT_FRACTION = 0.1


@dataclass
class TrainingImage:
    """One example, downscaled to the largest scale that training can need.

    Attributes:
        image: RGB.
        labels: The `core.regions` mask.
        targets: From `build_targets`.
        thicknesses: Of the instances, in pixels of `image`.
        source_size: The example's width and height.
        finished_example: The example at the size of `image`, if it is fully labelled and has polygons.
        center_weights: Three maps, in the order of `CENTER_PROBABILITIES`; None until the first crop.
    """

    image: np.ndarray
    labels: np.ndarray
    targets: np.ndarray
    thicknesses: list[float]
    source_size: tuple[int, int]
    finished_example: Example | None
    center_weights: list[np.ndarray] | None = None

    def compute_scale(self, first_side: float) -> float:
        """Return the network pixels per pixel of `image` at which `find` would see this example."""
        stored_scale = self.image.shape[1] / self.source_size[0]
        thickness = np.median(self.thicknesses) / stored_scale if self.thicknesses else np.inf
        return _compute_scale(self.source_size, first_side, thickness) / stored_scale


class TrainingSet:
    """Prepares `examples` on demand, and caches them up to `MAX_CACHE_BYTES`.

    Attributes:
        survey: The first labelled images of a random order, with both classes among them.
    """

    def __init__(self, examples: Sequence[Example], model: DetectorModel, progress: Progress) -> None:
        self._examples, self._max_first_side = examples, ZOOM_RANGE[1] * model.first_side / model.zoom
        self._cache: dict[int, TrainingImage | None] = {}
        self._cache_bytes = 0
        self.survey: list[TrainingImage] = []
        class_counts = np.zeros(2)
        for index in np.random.default_rng(0).permutation(len(examples)).tolist():
            progress(min(1, len(self.survey) / min(SURVEY_COUNT, len(examples))), "Reading the labels")
            if image := self._load_image(index):
                counts = np.array([np.count_nonzero(image.labels == value) for value in (TEXT, NON_TEXT)])
                if len(self.survey) < SURVEY_COUNT or (counts > 0)[class_counts == 0].any():
                    self.survey.append(image)
                class_counts += counts
            if len(self.survey) >= SURVEY_COUNT and class_counts.all():
                break
        require_both_classes(*class_counts)

    def stream_crops(
        self, model: DetectorModel, is_quick: bool, rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield crops and their targets without end, one from each image in every epoch.

        `model` is the starting point of training. It sets the scale, and its false positives attract crops.
        If `is_quick`, they are not searched for in images full of text.
        """
        while True:
            for index in rng.permutation(len(self._examples)).tolist():
                if image := self._load_image(index):
                    image.center_weights = image.center_weights or _compare_with_model(image, model, is_quick)
                    kinds = np.multiply(
                        CENTER_PROBABILITIES, [weights.any() for weights in image.center_weights]
                    )
                    weights = image.center_weights[rng.choice(len(kinds), p=kinds / kinds.sum())]
                    crop, targets = sample_crop(image, weights, model.first_side, rng)
                    yield jitter_colors(crop, rng), targets

    def _load_image(self, index: int) -> TrainingImage | None:
        if index in self._cache:
            return self._cache[index]
        image = _prepare_example(self._examples[index], self._max_first_side)
        size = image.image.nbytes + image.labels.nbytes + image.targets.nbytes if image else 0
        if self._cache_bytes + size <= MAX_CACHE_BYTES:
            self._cache[index] = image
            self._cache_bytes += size
        return image


def sample_crop(
    image: TrainingImage, center_weights: np.ndarray, first_side: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return a randomly warped crop and its targets, around a cell drawn from the map `center_weights`."""
    size, scale = (
        get_size(image.image),
        image.compute_scale(first_side) * np.exp(rng.normal(0, SCALE_DEVIATION)),
    )
    row, column = np.divmod(sample_cells(center_weights, 1, rng)[0], center_weights.shape[1])
    center = np.array([column + 0.5, row + 0.5]) / get_size(center_weights) * size
    center += rng.uniform(-0.3, 0.3, 2) * CROP_SIDE / scale
    transform = sample_transform(size, center, CROP_SIDE, scale, rng.normal(0, ANGLE_DEVIATION), rng)
    crop, [targets] = crop_example(image.image, [image.targets], transform, CROP_SIDE)
    return crop, targets


def _compute_scale(image_size: tuple[int, int], first_side: float, thickness: float) -> float:
    scale = compute_first_scale(image_size, first_side)
    while scale * thickness < MIN_THICKNESS and scale < MAX_LATER_SCALE:
        scale = min(2 * scale, MAX_LATER_SCALE)
    return scale


def _prepare_example(example: Example, max_first_side: float) -> TrainingImage | None:
    """Return None if no pixel is labelled text or non-text."""
    image = convert_to_rgb(example.image)
    source_size = get_size(image)
    sides = [min(cv2.minAreaRect(np.float32(polygon))[1]) for polygon in example.polygons]
    thickness = np.median(sides) if sides else np.inf
    scale = min(1, _compute_scale(source_size, max_first_side, thickness / 2))
    size = max(1, round(source_size[0] * scale)), max(1, round(source_size[1] * scale))
    labels = cv2.resize(example.labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    if not ((labels == TEXT) | (labels == NON_TEXT)).any():
        return None
    polygons, ignored_polygons = (
        tuple(np.multiply(polygon, np.divide(size, source_size)) for polygon in outlines)
        for outlines in (example.polygons, example.ignored_polygons)
    )
    image = resize_image(image, size)
    is_finished = polygons and not (labels == UNKNOWN).any()
    finished_example = Example(image, labels, polygons, ignored_polygons) if is_finished else None
    return TrainingImage(image, labels, *build_targets(labels, polygons), source_size, finished_example)


def _compare_with_model(image: TrainingImage, model: DetectorModel, is_quick: bool) -> list[np.ndarray]:
    """Complete the targets of a partly labelled `image` from `model`, and return its center weights."""
    text, non_text = image.labels == TEXT, image.labels == NON_TEXT
    false_positives = np.zeros_like(text)
    is_partial = (image.labels == UNKNOWN).any() or not image.targets[text, KERNEL_WEIGHT].all()
    if is_partial or not is_quick or text.mean() < SPARSE_TEXT_FRACTION:
        detection = model.find(image.image)
        planes = [detection.probability, detection.kernel_probability]
        probabilities = resize_image(cv2.convertScaleAbs(cv2.merge(planes), alpha=255), get_size(image.image))
        fill_unlabeled(image.targets, image.labels, probabilities)
        false_positives = non_text & (probabilities.min(axis=2) > 64)
    grid_size = (CENTER_GRID_SIDE, CENTER_GRID_SIDE)
    fractions = [
        resize_image(mask.astype(np.float32), grid_size) for mask in (text, false_positives, text | non_text)
    ]
    return [np.sqrt(plane) for plane in fractions]
