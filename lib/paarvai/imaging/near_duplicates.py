"""Near-duplicate detection: a copy, a crop or the next frame of a burst, but not another filled-in form.

Thumbnails shortlist candidates, ORB matches with a RANSAC homography verify them, and two aligned document
pages must also have the same ink.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from paarvai.imaging.resize import fit_image, get_size, resize_image

THUMBNAIL_SIZE = (8, 8)
SHORTLIST_SIZE = 8
MIN_THUMBNAIL_CORRELATION = 0.5  # below it, shared keypoints are one sign in two scenes
DUPLICATE_THUMBNAIL_CORRELATION = 0.99  # decides for images with too few keypoints

KEYPOINT_LONG_SIDE = 320
KEYPOINT_COUNT = 500
KEYPOINT_PADDING = 4  # pixels; ORB fails on an image that is only a few pixels high
MAX_DISTANCE_RATIO = 0.8  # Lowe's ratio test
MAX_REPROJECTION_ERROR = 3.0  # pixels at KEYPOINT_LONG_SIDE
MIN_INLIER_COUNT = 25

PAGE_LONG_SIDE = 768
BACKGROUND_KERNEL = np.ones((15, 15), np.uint8)  # wider than a pen stroke at PAGE_LONG_SIDE
MAX_PAPER_DARKNESS, MIN_PAPER_BRIGHTNESS = 0.1, 100  # relative to the local background; in gray levels
MIN_PAPER_FRACTION = 0.5  # a page is mostly blank, bright paper
FOREGROUND_LEVEL, RESIDUAL_LEVEL = 0.3, 0.15  # fractions of the darkness of the page's darkest ink
MIN_FOREGROUND_DARKNESS = 0.3  # on a fainter page, those levels would fall into the noise
DARKNESS_TOLERANCE = 1.3  # the factor by which a copy's ink may be darker, as it is when sharper
MIN_RESOLUTION_RATIO = 0.8  # a page smaller than this fraction of the other has lost its thin strokes
MAX_RESIDUAL_FRACTION = 0.005  # of the ink pixels


@dataclass(frozen=True)
class Fingerprint:
    """What near-duplicate detection keeps of an image.

    Attributes:
        thumbnail: (192,) float32, zero-mean and of unit length.
        keypoints: (n, 2) float32 x, y, in pixels of the image at PAGE_LONG_SIDE.
        descriptors: (n, 32) uint8 ORB descriptors.
        page: The bytes of a gray JPEG at PAGE_LONG_SIDE if the image is a document page, else empty.
    """

    thumbnail: np.ndarray
    keypoints: np.ndarray
    descriptors: np.ndarray
    page: np.ndarray

    @classmethod
    def from_image(cls, image: np.ndarray) -> Self:
        """Describe a (height, width, 3) uint8 RGB image of any size."""
        thumbnail = resize_image(image, THUMBNAIL_SIZE).astype(np.float32).ravel()
        thumbnail -= thumbnail.mean()
        gray = cv2.cvtColor(fit_image(image, PAGE_LONG_SIDE), cv2.COLOR_RGB2GRAY)
        small = fit_image(gray, KEYPOINT_LONG_SIDE)
        orb = cv2.ORB_create(KEYPOINT_COUNT, nlevels=4, edgeThreshold=16, fastThreshold=10)
        keypoints, descriptors = orb.detectAndCompute(np.pad(small, KEYPOINT_PADDING, "edge"), None)
        points = np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2)
        points = (points - KEYPOINT_PADDING + 0.5) * np.divide(get_size(gray), get_size(small)) - 0.5
        return cls(
            thumbnail / (np.linalg.norm(thumbnail) + 1e-3),
            points.astype(np.float32),
            descriptors if keypoints else np.empty((0, 32), np.uint8),
            cv2.imencode(".jpg", gray)[1].ravel() if _is_page(gray) else np.empty(0, np.uint8),
        )


def find_earlier_duplicates(
    fingerprints: Sequence[Fingerprint], thumbnails: np.ndarray, index: int
) -> list[int]:
    """Return the indices below `index` of that image's near-duplicates.

    Args:
        thumbnails: (image count, 192), the stacked thumbnails of `fingerprints`.
    """
    correlations = thumbnails[:index] @ thumbnails[index]
    return [
        int(other)
        for other in np.argsort(-correlations)[:SHORTLIST_SIZE]
        if correlations[other] > MIN_THUMBNAIL_CORRELATION
        and _is_duplicate(fingerprints[index], fingerprints[other], correlations[other])
    ]


def _compute_darkness(gray: np.ndarray) -> np.ndarray:
    """Return 1 - gray / local background as float32: 0 on blank paper, 1 on black ink."""
    background = cv2.morphologyEx(gray, cv2.MORPH_CLOSE, BACKGROUND_KERNEL)
    return (background - gray) / (background + np.float32(1))


def _is_page(gray: np.ndarray) -> bool:
    is_paper = (_compute_darkness(gray) <= MAX_PAPER_DARKNESS) & (gray >= MIN_PAPER_BRIGHTNESS)
    return float(is_paper.mean()) >= MIN_PAPER_FRACTION


def _is_duplicate(first: Fingerprint, second: Fingerprint, thumbnail_correlation: float) -> bool:
    homography = None  # from `first` to `second`
    if min(len(first.keypoints), len(second.keypoints)) >= 2 * MIN_INLIER_COUNT:
        homography = _estimate_homography(first, second)
        if homography is None:
            return False
    elif thumbnail_correlation <= DUPLICATE_THUMBNAIL_CORRELATION:
        return False
    if not (first.page.size and second.page.size):
        return True
    first_page, second_page = (cv2.imdecode(entry.page, cv2.IMREAD_GRAYSCALE) for entry in (first, second))
    shorter, longer = sorted((max(first_page.shape), max(second_page.shape)))
    if shorter < MIN_RESOLUTION_RATIO * longer:  # a shrunk copy, since one batch of forms has one resolution
        return True
    return _measure_foreground_residual(first_page, second_page, homography) <= MAX_RESIDUAL_FRACTION


def _estimate_homography(first: Fingerprint, second: Fingerprint) -> np.ndarray | None:
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(first.descriptors, second.descriptors, k=2)
    matches = {
        best.trainIdx: best.queryIdx
        for best, runner_up in pairs
        if best.distance < MAX_DISTANCE_RATIO * runner_up.distance
    }
    if len(matches) < MIN_INLIER_COUNT:
        return None
    source, target = first.keypoints[list(matches.values())], second.keypoints[list(matches)]
    tolerance = MAX_REPROJECTION_ERROR * max(1.0, target.max() / KEYPOINT_LONG_SIDE)
    homography, inliers = cv2.findHomography(source, target, cv2.RANSAC, tolerance, maxIters=1000)
    return homography if inliers is not None and inliers.sum() >= MIN_INLIER_COUNT else None


def _refine_homography(first: np.ndarray, second: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """Improve the `homography` from `first` to `second` with Lucas-Kanade tracks over the whole page."""
    first, second = (cv2.convertScaleAbs(_compute_darkness(page), alpha=255) for page in (first, second))
    corners = cv2.goodFeaturesToTrack(second, KEYPOINT_COUNT, qualityLevel=0.01, minDistance=15)
    if corners is None or len(corners) < MIN_INLIER_COUNT:
        return homography
    aligned = cv2.warpPerspective(first, homography, get_size(second))
    tracked, _, _ = cv2.calcOpticalFlowPyrLK(second, aligned, corners, None, maxLevel=2)
    correction, _ = cv2.findHomography(tracked, corners, cv2.RANSAC, 1.0)
    return homography if correction is None else correction @ homography


def _measure_foreground_residual(
    first: np.ndarray, second: np.ndarray, homography: np.ndarray | None
) -> float:
    """Return the fraction of ink pixels, where two gray pages overlap, with no ink beside them in the other.

    Args:
        homography: From `first` to `second`. None if they show the same area.
    """
    if homography is None:
        homography = np.diag([*np.divide(get_size(second), get_size(first)), 1])
    if abs(np.linalg.det(homography[:2, :2])) > 1:  # compare at the resolution of the coarser page
        first, second, homography = second, first, np.linalg.pinv(homography)
    size = get_size(second)
    homography = _refine_homography(first, second, homography)
    overlap = cv2.warpPerspective(np.ones_like(first), homography, size, flags=cv2.INTER_NEAREST)
    overlap = cv2.erode(overlap, BACKGROUND_KERNEL, borderValue=0).view(bool)
    aligned = cv2.warpPerspective(first, homography, size, borderMode=cv2.BORDER_REPLICATE)
    foregrounds = [cv2.GaussianBlur(_compute_darkness(page), (0, 0), 1.0) for page in (aligned, second)]
    totals = [float(foreground[overlap].sum()) + 1 for foreground in foregrounds]
    foregrounds = [
        foreground * (max(totals) / total) for foreground, total in zip(foregrounds, totals, strict=True)
    ]  # equal contrast
    dilated = [DARKNESS_TOLERANCE * cv2.dilate(foreground, None) for foreground in foregrounds]
    residual = np.maximum(foregrounds[0] - dilated[1], foregrounds[1] - dilated[0])[overlap]
    either = np.maximum(*foregrounds)[overlap]
    darkest = np.percentile(np.append(either, 0), 99).clip(MIN_FOREGROUND_DARKNESS)
    foreground_count = int(np.count_nonzero(either > FOREGROUND_LEVEL * darkest))
    return int(np.count_nonzero(residual > RESIDUAL_LEVEL * darkest)) / max(foreground_count, 1)
