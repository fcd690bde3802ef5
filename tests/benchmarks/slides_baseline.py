"""The OpenCV baseline: RootSIFT, FLANN voting, and RANSAC on the ten slides with the most votes."""

import pickle

import cv2
import numpy as np

from paarvai.imaging.decode import decode
from paarvai.imaging.pages import iterate_labeled_pages
from tests.benchmarks.slides_sets import STORE

SLIDE_SIDE, SLIDE_FEATURE_COUNT, PHOTO_FEATURE_COUNT = 640, 500, 1500
SHORTLIST_SIZE, LOWE_RATIO = 10, 0.8
MIN_INLIER_COUNT = 8  # with fewer, the answer is "no match"


class SiftBaseline:
    def __init__(self, library):
        self.locations, self.features = [], []
        for deck in library.decks:
            for page, (points, descriptors) in enumerate(_load_deck_features(deck), 1):
                self.locations.append((deck.name, page))
                self.features.append((points, _apply_root_sift(descriptors)))
        self.owners = np.repeat(range(len(self.features)), [len(points) for points, _ in self.features])
        self.descriptors = np.concatenate([descriptors for _, descriptors in self.features])
        self.index = cv2.flann_Index(self.descriptors, {"algorithm": 1, "trees": 4})
        # At OpenCV's default contrast threshold, SIFT finds almost nothing on a dim screen.
        self.sift = cv2.SIFT_create(PHOTO_FEATURE_COUNT, contrastThreshold=0.015)

    def identify(self, content):
        """Return the deck name and page of the slide in an image file, or None."""
        points, descriptors = _extract_features(self.sift, decode(content))
        if len(points) < 4:
            return None
        descriptors = _apply_root_sift(descriptors)
        neighbors, _ = self.index.knnSearch(descriptors, 4, params={"checks": 32})
        shortlist = np.argsort(-np.bincount(self.owners[neighbors.ravel()]))[:SHORTLIST_SIZE]
        inlier_count, index = max(
            (self._count_inliers(points, descriptors, index), index) for index in shortlist
        )
        return self.locations[index] if inlier_count >= MIN_INLIER_COUNT else None

    def _count_inliers(self, points, descriptors, slide_index):
        slide_points, slide_descriptors = self.features[slide_index]
        if len(slide_points) < 4:
            return 0
        # The descriptors are unit vectors, so dot products rank them, several times faster than BFMatcher.
        products = descriptors @ slide_descriptors.T
        rows, nearest = np.arange(len(products)), products.argmax(axis=1)
        distances, products[rows, nearest] = 1 - products[rows, nearest], -1
        is_match = distances < LOWE_RATIO**2 * (1 - products.max(axis=1))
        if is_match.sum() < 4:
            return 0
        source = slide_points[nearest[is_match]]
        _, inliers = cv2.findHomography(source, points[is_match], cv2.RANSAC, 4.0, maxIters=200)
        return 0 if inliers is None else len(np.unique(source[inliers.ravel() > 0], axis=0))


def _load_deck_features(deck):
    if not (path := STORE / f"sift-{deck.source}.pickle").exists():
        sift = cv2.SIFT_create(SLIDE_FEATURE_COUNT)
        features = [
            _extract_features(sift, page) for page, _ in iterate_labeled_pages(deck.path, None, SLIDE_SIDE)
        ]
        path.write_bytes(
            pickle.dumps([(points, descriptors.astype(np.uint8)) for points, descriptors in features])
        )
    return pickle.loads(path.read_bytes())


def _apply_root_sift(descriptors):
    return np.sqrt(
        descriptors.astype(np.float32) / (descriptors.sum(axis=1, keepdims=True, dtype=np.float32) + 1)
    )


def _extract_features(sift, image):
    keypoints, descriptors = sift.detectAndCompute(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), None)
    points = np.float32([keypoint.pt for keypoint in keypoints]).reshape(-1, 2)
    return points, np.zeros((0, 128), np.float32) if descriptors is None else descriptors
