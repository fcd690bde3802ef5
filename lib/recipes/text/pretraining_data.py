"""An endless, seeded stream of augmented crops for pretraining the detector."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from paarvai.core.regions import DONT_CARE, NON_TEXT, TEXT
from paarvai.imaging.raster import compute_polygon_window
from paarvai.imaging.resize import get_size, resize_image
from paarvai.textfind.auto.augmentation import crop_example, sample_transform
from paarvai.textfind.auto.network import GRANULARITIES, OUTPUT_STRIDE
from paarvai.textfind.auto.targets import EXTENT, EXTENT_WEIGHT, UNIT_WEIGHT, build_targets
from paarvai.textfind.color_jitter import jitter_colors
from paarvai.textfind.examples import Example
from recipes.text.synthetic_images import SyntheticImage, generate_page, generate_scene

FINE_PRINT_STRIDE = 16
SOURCES = ("photo", "page", "scene", "fine print")
SYNTHETIC_SCALES = (0.62, 1.3)
POOL_SIZE = 12  # generated images of each kind that a stream holds
REPLACEMENT_PROBABILITY = 0.1  # for each crop; so a generated image gives about ten
FINE_PRINT_THICKNESSES = (6.0, 9.0)  # pixels: fine print below the first, and not above the second
MIN_THICKNESS = 4.5  # pixels; thinner instances are ignored by the extent and the kernel


@dataclass(frozen=True)
class CropSettings:
    """How `stream_crops` samples.

    Attributes:
        source_weights: The probabilities of `SOURCES`.
        crop_side: In pixels.
        photo_scales: The range of the scale of a photo's crop.
        instance_exponent: A photo is drawn in proportion to its instance count, plus 1, to this power.
        strong_augmentation_probability: That a crop is rotated widely and degraded.
    """

    source_weights: tuple[float, ...]
    crop_side: int = 320
    photo_scales: tuple[float, float] = (0.45, 1.35)
    instance_exponent: float = 0
    strong_augmentation_probability: float = 1


@dataclass(frozen=True)
class SourceImage:
    """`target_maps` has one map per granularity. `thicknesses` is that of the line at each pixel, or 0."""

    image: np.ndarray
    target_maps: list[np.ndarray]
    thicknesses: np.ndarray


def _prepare_photo(photo: Example) -> SourceImage:
    """Use the labels of `photo` for the default granularity. The others learn only its background."""
    near_text = cv2.dilate((photo.labels != NON_TEXT).view(np.uint8), np.ones((41, 41), np.uint8))
    background, _ = build_targets(np.where(near_text, DONT_CARE, NON_TEXT), ())
    target_maps = [build_targets(photo.labels, photo.polygons)[0], *[background] * (len(GRANULARITIES) - 1)]
    return SourceImage(photo.image, target_maps, _paint_thicknesses(photo.polygons, photo.labels.shape))


def stream_crops(
    photos: Sequence[Example], fonts: Path, settings: CropSettings, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield an RGB crop, a target map for each granularity, and the fine-print target with its weight."""
    prepared = []
    for photo in photos:
        prepared += [_prepare_photo(photo)] * round((len(photo.polygons) + 1) ** settings.instance_exponent)
    pools: dict[str, list[SourceImage]] = {"page": [], "scene": []}
    backgrounds = [photo for photo in photos if (photo.labels != NON_TEXT).mean() < 0.12] or list(photos)
    while True:
        kind = str(rng.choice(SOURCES, p=settings.source_weights))
        if kind == "photo":
            yield _sample_crop(prepared[rng.integers(len(prepared))], settings.photo_scales, settings, rng)
            continue
        pool = pools["scene" if kind == "scene" else "page"]
        if not pool or rng.random() < REPLACEMENT_PROBABILITY:
            generate = generate_scene if kind == "scene" else generate_page
            pool.append(_prepare_synthetic(generate(fonts, backgrounds[rng.integers(len(backgrounds))], rng)))
            del pool[:-POOL_SIZE]
        source = pool[rng.integers(len(pool))]
        if kind == "fine print":
            source = _tile_downscaled(source, int(rng.choice([2, 2, 4, 4, 8])))
        yield _sample_crop(source, SYNTHETIC_SCALES, settings, rng)


def _prepare_synthetic(synthetic: SyntheticImage) -> SourceImage:
    target_maps = []
    for name in GRANULARITIES:
        labels = np.where(synthetic.ignored, np.uint8(DONT_CARE), np.uint8(NON_TEXT))
        for polygon in synthetic.polygons[name]:
            window, inside = compute_polygon_window(labels, polygon)
            window[inside] = TEXT
        target_maps.append(build_targets(labels, synthetic.polygons[name])[0])
    thicknesses = _paint_thicknesses(synthetic.polygons[GRANULARITIES[0]], synthetic.ignored.shape)
    return SourceImage(synthetic.image, target_maps, thicknesses)


def _paint_thicknesses(polygons: Sequence[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    thicknesses = np.zeros(shape, np.float32)
    for polygon in polygons:
        window, inside = compute_polygon_window(thicknesses, polygon)
        window[inside] = min(cv2.minAreaRect(np.float32(polygon))[1])
    return thicknesses


def _tile_downscaled(source: SourceImage, factor: int) -> SourceImage:
    def tile(pixels: np.ndarray) -> np.ndarray:
        return cv2.repeat(
            resize_image(pixels, (pixels.shape[1] // factor, pixels.shape[0] // factor)), factor, factor
        )

    thicknesses = np.tile(source.thicknesses[::factor, ::factor] / factor, (factor, factor))
    return SourceImage(tile(source.image), [tile(targets) for targets in source.target_maps], thicknesses)


def _sample_crop(
    source: SourceImage, scales: tuple[float, float], settings: CropSettings, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    size, scale = get_size(source.image), float(np.exp(rng.uniform(*np.log(scales))))
    crop_side, probability = settings.crop_side, settings.strong_augmentation_probability
    is_strong = probability == 1 or rng.random() < probability
    center = rng.uniform(0, 1, 2) * size
    rows, columns = np.nonzero(source.thicknesses[::8, ::8])
    if len(rows) and rng.random() < 0.6:
        index = rng.integers(len(rows))
        center = 8 * np.array([columns[index], rows[index]]) + rng.uniform(-0.35, 0.35, 2) * crop_side / scale
    angle = rng.choice(
        [rng.normal(0, 0.02), rng.normal(0, 0.12), rng.uniform(-np.pi, np.pi)], p=[0.5, 0.38, 0.12]
    )
    transform = sample_transform(size, center, crop_side, scale, float(angle) if is_strong else 0, rng)
    crop, target_maps = crop_example(source.image, source.target_maps, transform, crop_side)
    side = crop_side // OUTPUT_STRIDE
    thickness = scale * cv2.warpAffine(
        source.thicknesses, transform / OUTPUT_STRIDE, (side, side), flags=cv2.INTER_NEAREST
    )
    low, high = FINE_PRINT_THICKNESSES
    fine_print = (
        (thickness > 0) * ((high - thickness) / (high - low)).clip(0, 1) * target_maps[0][..., EXTENT]
    )
    fine_print_targets = np.dstack([fine_print, target_maps[0][..., EXTENT_WEIGHT].clip(0, UNIT_WEIGHT)])
    fine_print_targets = resize_image(
        fine_print_targets.astype(np.uint8), (crop_side // FINE_PRINT_STRIDE,) * 2
    )
    if (too_thin := (thickness > 0) & (thickness < MIN_THICKNESS)).any():
        too_thin = cv2.dilate(too_thin.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        for targets in target_maps:
            targets[too_thin] = 0
    crop = jitter_colors(crop, rng)
    return _degrade_image(crop, rng) if is_strong else crop, *target_maps, fine_print_targets


def _degrade_image(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.3:
        image = cv2.transform(
            image, np.eye(3)[rng.permutation(3)] if rng.random() < 0.6 else np.full((3, 3), 1 / 3)
        )
    if rng.random() < 0.08:
        image = 255 - image
    if rng.random() < 0.25:
        image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.3, 1.1), sigmaY=rng.uniform(0.3, 0.9))
    if rng.random() < 0.2:
        noise = rng.integers(0, 256, image.shape, np.uint8)
        amount = rng.uniform(0.02, 0.12)
        image = cv2.addWeighted(image, 1, noise, amount, -128 * amount)
    if rng.random() < 0.35:
        _, encoded = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))))
        image = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    return image
