"""Predicting each region's class, by multinomial logistic regression on `region_features`."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from paarvai.core.bundle import Bundle
from paarvai.imaging.resize import get_size
from paarvai.textfind.detection import Detection, Region, Size

L2_PENALTY = 0.01  # for features whose variances sum to about 1
LAYOUT_VARIANCE = 0.15  # of geometry and color together, against 1 for all of the backbone's features
JITTER = 0.12  # the standard deviation of a training copy's edges, in region heights
SETTINGS_KEY, ARRAY_NAME = "categories", "classifier"


@dataclass(frozen=True)
class ClassifiedDetection(Detection):
    """A detection whose regions have classes. At another threshold, each takes the nearest center's.

    Attributes:
        centers: (region count, 2): x and y of the classified regions, in pixels of `probability`.
        categories: Their classes. "" is plain text.
    """

    centers: np.ndarray = dataclasses.field(default_factory=lambda: np.empty((0, 2)))
    categories: tuple[str, ...] = ()

    def regions(self, size: Size | None = None) -> list[Region]:
        regions = super().regions(size)
        if not self.categories:
            return regions
        centers = self.centers * np.divide(size or get_size(self.probability), get_size(self.probability))
        distances = (np.hypot(*(centers - np.mean(region.corners, axis=0)).T) for region in regions)
        return [
            dataclasses.replace(region, category=self.categories[distance.argmin()])
            for region, distance in zip(regions, distances, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class RegionClassifier:
    """A linear classifier. `weights` is (feature count + 1, class count), with the biases as its last row."""

    categories: tuple[str, ...]
    weights: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, categories: Sequence[str]) -> Self:
        """Fit on rows of `compute_region_features` and their classes. Every class has the same weight."""
        from sklearn.linear_model import LogisticRegression

        from paarvai.textfind.region_features import LAYOUT_FEATURE_COUNT

        names, targets = np.unique(categories, return_inverse=True)
        weights = np.zeros((features.shape[1] + 1, len(names)), np.float32)
        if len(names) > 1:
            variances = np.full(features.shape[1], 1 / (features.shape[1] - LAYOUT_FEATURE_COUNT))
            variances[-LAYOUT_FEATURE_COUNT:] = LAYOUT_VARIANCE / LAYOUT_FEATURE_COUNT
            mean, scale = features.mean(axis=0), np.sqrt(variances / (features.var(axis=0) + 1e-4))
            regression = LogisticRegression(alpha=L2_PENALTY, class_weight="balanced", max_iter=500)
            regression.fit((features - mean) * scale, targets)
            slopes = (regression.coef_ * scale).T
            # With two classes there is one column: the log odds of the second.
            weights[:, -slopes.shape[1] :] = np.vstack([slopes, regression.intercept_ - mean @ slopes])
        return cls(tuple(names.tolist()), weights)

    def predict(self, image: np.ndarray, polygons: Sequence[np.ndarray]) -> list[str]:
        """Return the class of each of `polygons`, which are (n, 2) outlines in pixels of `image`."""
        from paarvai.textfind.region_features import compute_region_features

        if len(self.categories) == 1 or not polygons:
            return [self.categories[0]] * len(polygons)
        logits = compute_region_features(image, polygons) @ self.weights[:-1] + self.weights[-1]
        return [self.categories[index] for index in logits.argmax(axis=1)]

    def classify_detection(self, detection: Detection, image: np.ndarray) -> ClassifiedDetection:
        """Return `detection`, which was made on `image`, with a class for each of its regions."""
        regions = detection.regions(get_size(image))
        centers = np.reshape([np.mean(region.corners, axis=0) for region in regions], (-1, 2))
        return ClassifiedDetection(
            detection.probability,
            detection.threshold,
            detection.kernel_probability,
            centers=centers * np.divide(get_size(detection.probability), get_size(image)),
            categories=tuple(self.predict(image, [np.array(region.polygon) for region in regions])),
        )

    def add_to_bundle(self, bundle: Bundle) -> Bundle:
        settings = bundle.settings | {SETTINGS_KEY: list(self.categories)}
        return Bundle(settings, bundle.arrays | {ARRAY_NAME: self.weights})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self | None:
        """Invert `add_to_bundle`. Return None if `bundle` holds no classifier."""
        if SETTINGS_KEY not in bundle.settings:
            return None
        return cls(tuple(map(str, bundle.settings[SETTINGS_KEY])), bundle.arrays[ARRAY_NAME])


def get_classifier(model: object) -> RegionClassifier | None:
    """Return the classifier of `model`, or None if it was trained without classes."""
    return getattr(model, "classifier", None)


def jitter_polygon(polygon: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the (n, 2) `polygon` shifted and scaled slightly, as a detected outline would be."""
    center, sides = polygon.mean(axis=0), np.maximum(np.ptp(polygon, axis=0), 1)
    shift, growth = rng.normal(0, JITTER * sides.min(), (2, 2))
    return center + shift / 2 + (polygon - center) * (1 + growth / sides)
