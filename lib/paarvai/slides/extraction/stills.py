"""Segmentation of a recording into stills: intervals without a lasting change, as temporal medians."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from paarvai.imaging.encode import encode_jpeg, png
from paarvai.imaging.resize import fit_image, fit_size, get_size
from paarvai.imaging.video import Frame

MAX_STILL_SIDE = 1920  # pixels
THUMBNAIL_SIDE = 480  # pixels; changes are measured at this size
CHANGE_LEVEL = 16  # gray levels
MIN_CHANGED_PIXELS = 24  # of a thumbnail
MOTION_RADIUS = 12  # thumbnail pixels around motion in which a change is not yet lasting
MAX_MOVING_FRACTION = 0.35  # of the edge pixels; above it, the camera moves or a transition runs
MAX_SAMPLE_COUNT = 8  # frames kept for one median
MIN_UNSTABLE_FRACTION = 0.3  # of the samples, which differ from the median at an unstable pixel
JPEG_QUALITY = 95
BLOB_RADIUS, MIN_BLOB_PIXELS, MAX_POINTER_SIDE = 3, 6, 16  # thumbnail pixels
MAX_POINTER_COUNT = 2  # a pointer's two positions, or a pointer and a page number


@dataclass(frozen=True)
class Still:
    """The median frame from `start` to `end`, in seconds. Images are compressed, since all are retained."""

    start: float
    end: float
    size: tuple[int, int]
    jpeg: bytes
    unstable_png: bytes

    @property
    def duration(self) -> float:
        return self.end - self.start

    def decode_rgb(self) -> np.ndarray:
        return cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)

    def decode_thumbnail(self) -> np.ndarray:
        """Return the gray image at the size of `create_thumbnail`, at a fraction of the cost."""
        half = cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_2)
        return cv2.resize(half, fit_size(self.size, min(THUMBNAIL_SIDE, max(self.size))))

    def decode_unstable_mask(self) -> np.ndarray:
        """Return the uint8 thumbnail-sized mask of the pixels that kept changing, such as a webcam inset."""
        return cv2.imdecode(np.frombuffer(self.unstable_png, np.uint8), cv2.IMREAD_GRAYSCALE)


@dataclass(frozen=True)
class _Sample:
    frame: Frame

    @cached_property
    def rgb(self) -> np.ndarray:
        return fit_image(self.frame.to_rgb(), MAX_STILL_SIDE)

    @cached_property
    def thumbnail(self) -> np.ndarray:
        return create_thumbnail(self.rgb)


def create_thumbnail(rgb: np.ndarray) -> np.ndarray:
    """Return the gray image with a long side of at most THUMBNAIL_SIDE."""
    gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    size = fit_size(get_size(gray), min(THUMBNAIL_SIDE, max(gray.shape)))
    while gray.shape[1] >= 2 * size[0]:
        gray = cv2.resize(gray, None, None, 0.5, 0.5, cv2.INTER_AREA)
    return cv2.resize(gray, size)


def compute_change_mask(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the uint8 mask (0 or 1) of the pixels that differ between two thumbnails."""
    if first.shape != second.shape:
        return np.ones_like(first)
    return (cv2.absdiff(first, second) > CHANGE_LEVEL).view(np.uint8)


def dilate_mask(mask: np.ndarray, radius: int) -> np.ndarray:
    """Dilate `mask` by a square that extends `radius` pixels from its center."""
    return cv2.dilate(mask, np.ones((2 * radius + 1,) * 2, np.uint8))


def exceeds_pointers(mask: np.ndarray) -> bool:
    """Return whether a uint8 `mask` about THUMBNAIL_SIDE wide is more than a few pointer-sized blobs."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(dilate_mask(mask, BLOB_RADIUS))
    is_blob = np.bincount(labels[mask > 0], minlength=count) >= MIN_BLOB_PIXELS
    sides = stats[is_blob, 2:4].max(axis=1) - 2 * BLOB_RADIUS
    return len(sides) > MAX_POINTER_COUNT or bool((sides > MAX_POINTER_SIDE).any())


def compute_median(images: Sequence[np.ndarray]) -> np.ndarray:
    """Return the per-pixel median of a few uint8 images; the upper one of two middle values.

    A partial bubble sort of whole images is much faster than `np.median`.
    """
    remaining = list(images)
    for _ in range((len(images) + 1) // 2):
        maximum = remaining.pop()
        for index, image in enumerate(remaining):
            remaining[index], maximum = cv2.min(image, maximum), cv2.max(image, maximum)
    return maximum


def segment_stills(frames: Iterable[Frame]) -> Iterator[Still]:
    """Yield the stills of `frames`, which are sampled about twice a second. Camera moves are omitted."""
    samples: list[_Sample] = []
    end, stride, count = 0.0, 1, 0
    for sample, motion in _track_motion(frames):
        if samples and (motion is None or _has_lasting_change(samples[0], sample, motion)):
            yield _build_still(samples, end)
            samples, stride, count = [], 1, 0
        if motion is None:
            continue
        if count % stride == 0:
            samples.append(sample)
        if len(samples) > MAX_SAMPLE_COUNT:
            samples, stride = samples[::2], 2 * stride
        end, count = sample.frame.end, count + 1
    if samples:
        yield _build_still(samples, end)


def _track_motion(frames: Iterable[Frame]) -> Iterator[tuple[_Sample, np.ndarray | None]]:
    """Yield each sample with its change from the more similar neighbor, or None if most of it moves."""
    current, backward = None, None
    for following in map(_Sample, frames):
        if current:
            forward = compute_change_mask(current.thumbnail, following.thumbnail)
            yield current, _select_motion(current, [forward] if backward is None else [forward, backward])
            backward = compute_change_mask(following.thumbnail, current.thumbnail)
        current = following
    if current:
        yield current, np.zeros_like(current.thumbnail)


def _select_motion(sample: _Sample, changes: list[np.ndarray]) -> np.ndarray | None:
    motion = min(changes, key=cv2.countNonZero)
    # A screen recorder writes no frames while nothing moves, so one long frame is a still.
    if sample.frame.end - sample.frame.start > 1:
        return np.zeros_like(motion)
    if cv2.countNonZero(motion) > MIN_CHANGED_PIXELS:
        edges = compute_change_mask(dilate_mask(sample.thumbnail, 1), sample.thumbnail)
        if cv2.countNonZero(edges & dilate_mask(motion, 1)) > MAX_MOVING_FRACTION * cv2.countNonZero(edges):
            return None
    return motion


def _has_lasting_change(reference: _Sample, sample: _Sample, motion: np.ndarray) -> bool:
    change = compute_change_mask(sample.thumbnail, reference.thumbnail)
    lasting = change & ~dilate_mask(motion, MOTION_RADIUS)
    return cv2.countNonZero(lasting) > MIN_CHANGED_PIXELS and exceeds_pointers(lasting)


def _build_still(samples: list[_Sample], end: float) -> Still:
    median = compute_median([sample.rgb for sample in samples])
    thumbnail = create_thumbnail(median)
    counts = sum(compute_change_mask(sample.thumbnail, thumbnail) for sample in samples)
    unstable = np.asarray(counts > MIN_UNSTABLE_FRACTION * len(samples), np.uint8)
    jpeg = encode_jpeg(median, JPEG_QUALITY)
    return Still(samples[0].frame.start, end, get_size(median), jpeg, png(unstable))
