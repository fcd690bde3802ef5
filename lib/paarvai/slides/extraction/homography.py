"""The homography between two images, from ORB features and MAGSAC++."""

from dataclasses import dataclass

import cv2
import numpy as np

from paarvai.imaging.resize import fit_image

MAX_FEATURE_SIDE = 960  # pixels
FEATURE_COUNT = 1000
FAST_THRESHOLD = 8  # gray levels; projected slides have little contrast
MAX_REPROJECTION_ERROR = 2.5  # pixels
MIN_INLIER_COUNT = 25


@dataclass(frozen=True)
class Features:
    """(count, 2) keypoints in pixels, and their binary descriptors."""

    points: np.ndarray
    descriptors: np.ndarray


def detect_features(gray: np.ndarray) -> Features:
    """Return the ORB features of a uint8 gray image."""
    small = fit_image(gray, MAX_FEATURE_SIDE)
    orb = cv2.ORB.create(FEATURE_COUNT, nlevels=4, edgeThreshold=16, fastThreshold=FAST_THRESHOLD)
    keypoints, descriptors = orb.detectAndCompute(small, None)
    return Features(np.array([keypoint.pt for keypoint in keypoints]) * (len(gray) / len(small)), descriptors)


def estimate_homography(source: Features, target: Features) -> np.ndarray | None:
    """Return the (3, 3) map from `source` to `target`, or None with fewer than MIN_INLIER_COUNT inliers."""
    if min(len(source.points), len(target.points)) < MIN_INLIER_COUNT:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(source.descriptors, target.descriptors)
    if len(matches) < MIN_INLIER_COUNT:
        return None
    source_indices, target_indices = np.array([(match.queryIdx, match.trainIdx) for match in matches]).T
    homography, inliers = cv2.findHomography(
        source.points[source_indices], target.points[target_indices], cv2.USAC_MAGSAC, MAX_REPROJECTION_ERROR
    )
    return homography if homography is not None and inliers.sum() >= MIN_INLIER_COUNT else None
