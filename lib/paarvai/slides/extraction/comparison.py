"""Comparison of two rectified stills: the content that only one has, ignoring people and pointers."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from paarvai.imaging.quads import compute_corner_displacement, is_convex, make_rectangle
from paarvai.slides.extraction.homography import Features, detect_features, estimate_homography
from paarvai.slides.extraction.stills import dilate_mask, exceeds_pointers

COMPARISON_SIZE = (512, 352)  # pixels; every length below is at this size
DESCRIPTOR_SIZE = (64, 44)
BACKGROUND_KERNEL_SIZE = 31
MIN_CONTRAST = 24  # gray levels; fainter content is not amplified
CONTRAST_PERCENTILE = 99.7
MIN_DIFFERENCE = 0.3  # of the contrast
BORDER = 12  # ignored, since the corners are inexact
OCCLUDER_LEVEL = 36  # gray levels
MIN_OCCLUDER_HEIGHT = 40
MAX_OCCLUDED_FRACTION = 0.45
OCCLUDER_MARGIN = 8
ARM_LENGTH = 100
MAX_ALIGNMENT_SHIFT = 0.3  # of the sides
_CORNERS = make_rectangle(0, 0, *COMPARISON_SIZE)
_INTERIOR = np.pad(np.ones(np.subtract(COMPARISON_SIZE[::-1], 2 * BORDER), np.uint8), BORDER)


@dataclass(frozen=True)
class SlideView:
    """A rectified still at COMPARISON_SIZE. `unstable` masks motion and people, and is not compared."""

    rgb: np.ndarray
    unstable: np.ndarray

    @cached_property
    def detail(self) -> np.ndarray:
        """The float32 difference from the local median, in units of the content's contrast."""
        gray = cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)
        half = cv2.medianBlur(gray[::2, ::2].copy(), BACKGROUND_KERNEL_SIZE // 2)
        residual = cv2.subtract(gray, cv2.resize(half, COMPARISON_SIZE), dtype=cv2.CV_32F)
        residual *= _INTERIOR & ~self.unstable
        interior = np.abs(residual[::2, ::2])
        return residual / np.float32(max(np.percentile(interior, CONTRAST_PERCENTILE), MIN_CONTRAST))

    @cached_property
    def descriptor(self) -> np.ndarray:
        """A unit vector whose dot products rank the candidates for a comparison."""
        energy = np.abs(self.detail[BORDER:-BORDER, BORDER:-BORDER])
        vector = np.sqrt(cv2.resize(energy, DESCRIPTOR_SIZE, interpolation=cv2.INTER_AREA)).ravel()
        vector -= vector.mean()
        return vector / (np.linalg.norm(vector) + 1e-6)

    @cached_property
    def features(self) -> Features:
        return detect_features(cv2.convertScaleAbs(self.detail.clip(-1, 1), alpha=100, beta=128))

    @property
    def is_blank(self) -> bool:
        return not exceeds_pointers((np.abs(self.detail) > MIN_DIFFERENCE).view(np.uint8))

    def warp(self, homography: np.ndarray) -> SlideView:
        """Return the view resampled by `homography`, from output to input; what it lacks is unstable."""
        return SlideView(
            cv2.warpPerspective(
                self.rgb,
                homography,
                COMPARISON_SIZE,
                None,
                cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                cv2.BORDER_REPLICATE,
            ),
            cv2.warpPerspective(
                self.unstable | (1 - _INTERIOR),
                homography,
                COMPARISON_SIZE,
                flags=cv2.WARP_INVERSE_MAP,
                borderValue=1,
            ),
        )


@dataclass(frozen=True)
class Difference:
    """Whether the first view has content that the second lacks, and the reverse."""

    has_removed: bool
    has_added: bool


def compare_aligned_views(first: SlideView, second: SlideView, is_camera: bool) -> Difference:
    """Compare two views from one camera pose, or of a screen recording."""
    difference = _compare_details(first, second, 1, first.unstable | second.unstable)
    if is_camera and difference != Difference(False, False):
        # On a slide without a plain background, only the difference shows where a person is.
        occluders = find_occluders(cv2.absdiff(first.rgb, second.rgb))
        return _compare_details(first, second, 1, first.unstable | second.unstable | occluders)
    return difference


def compare_unaligned_views(first: SlideView, second: SlideView) -> Difference:
    """Register two views from different camera poses, and compare the area that both show."""
    homography = estimate_homography(first.features, second.features)
    if homography is not None and is_convex(
        corners := cv2.perspectiveTransform(_CORNERS[None], homography)[0]
    ):
        is_plausible = compute_corner_displacement(_CORNERS, corners) < MAX_ALIGNMENT_SHIFT
        second = second.warp(homography) if is_plausible else second
    return _compare_details(first, second, 2, first.unstable | second.unstable)


def _compare_details(first: SlideView, second: SlideView, tolerance: int, ignored: np.ndarray) -> Difference:
    valid = 1 - dilate_mask(ignored, tolerance)
    removed, added = (
        _find_unmatched(one.detail, other.detail, tolerance).view(np.uint8) & valid & _INTERIOR
        for one, other in ((first, second), (second, first))
    )
    return Difference(exceeds_pointers(removed), exceeds_pointers(added))


def find_occluders(rgb: np.ndarray) -> np.ndarray:
    """Return the uint8 mask of people in a view: non-background that rises from the bottom or enters a side.

    A sidebar or a picture at the border is included too, which only exempts it from comparison.
    """
    half = cv2.resize(rgb, None, None, 0.5, 0.5, cv2.INTER_AREA)
    red, green, blue = cv2.split(cv2.absdiff(half, (*np.median(half[::4, ::4], axis=(0, 1)), 0)))
    foreground = (cv2.max(cv2.max(red, green), blue) > OCCLUDER_LEVEL).view(np.uint8)
    foreground = cv2.morphologyEx(foreground, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    seeds = cv2.erode(foreground, np.ones((MIN_OCCLUDER_HEIGHT // 2, 1), np.uint8), anchor=(0, 0))
    seeds[: -MIN_OCCLUDER_HEIGHT // 2] = seeds[1 - MIN_OCCLUDER_HEIGHT // 2 :] = 0
    seeds[:, [0, -1]] = foreground[:, [0, -1]]
    count, labels = cv2.connectedComponents(foreground)
    is_seeded = np.bincount(labels[seeds > 0], minlength=count) > 0
    near_seed = cv2.dilate(seeds.max(axis=0, keepdims=True), np.ones((1, ARM_LENGTH), np.uint8))
    mask = dilate_mask(is_seeded.take(labels).view(np.uint8) & near_seed, OCCLUDER_MARGIN // 2)
    return cv2.resize(mask * (mask.mean() < MAX_OCCLUDED_FRACTION), COMPARISON_SIZE)


def _find_unmatched(detail: np.ndarray, other: np.ndarray, tolerance: int) -> np.ndarray:
    """Return the pixels of `detail` whose value no pixel of `other` within `tolerance` pixels approaches."""
    kernel = np.ones((2 * tolerance + 1,) * 2, np.uint8)
    excess = np.maximum(
        detail - np.maximum(cv2.dilate(other, kernel), 0), np.minimum(cv2.erode(other, kernel), 0) - detail
    )
    return excess > np.maximum(MIN_DIFFERENCE, np.abs(detail) / 2)
