"""Outlier ranking and label error detection on glyph feature vectors."""

import numpy as np

MAX_CHAINED_OUTLIER_COUNT = 150
MIN_CLASS_SIZE = 4  # in a smaller class, one wrong label dominates the mean
UNCERTAINTY_WEIGHT = 3  # relative to the median squared distance
MAX_DISTANCE_RATIO = 0.72  # of the squared distance to a glyph's own class


def sort_by_typicality(vectors: np.ndarray, confidences: np.ndarray) -> np.ndarray:
    """Return the indices of (glyphs, dimensions) `vectors`, typical first; outliers are chained by
    similarity.
    """
    center = np.average(vectors, axis=0, weights=confidences + 1e-3)
    distances = np.square(vectors - center).sum(axis=1)
    order = np.argsort(
        distances / (np.median(distances) + 1e-9) + UNCERTAINTY_WEIGHT * (1 - confidences), kind="stable"
    )
    start = len(order) - min(len(order) // 4, MAX_CHAINED_OUTLIER_COUNT)
    for position in range(max(start, 1), len(order) - 1):
        neighbor_distances = np.square(vectors[order[position:]] - vectors[order[position - 1]]).sum(axis=1)
        order[position : position + neighbor_distances.argmin() + 1] = np.roll(
            order[position : position + neighbor_distances.argmin() + 1], 1
        )
    return order


def suggest_label_corrections(
    vectors: np.ndarray, labels: np.ndarray, confident_predictions: np.ndarray
) -> np.ndarray:
    """Return the likeliest label of each glyph.

    A model can memorize a wrong label, so each glyph is also compared with every class's mean.

    Args:
        vectors: (glyphs, dimensions) features.
        labels: (glyphs,) the user's labels.
        confident_predictions: (glyphs,) the model's label where it is confident, and otherwise the user's.
    """
    names, class_indices, counts = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.add.reduceat(vectors[np.argsort(class_indices)], np.cumsum(counts) - counts) / counts[:, None]
    means, rows = means.astype(np.float32), np.arange(len(labels))
    distances = np.square(vectors).sum(axis=1)[:, None] - 2 * vectors @ means.T + np.square(means).sum(axis=1)
    # The leave-one-out distance to the class mean; it is undefined for a singleton.
    own_class_distances = (
        distances[rows, class_indices] * np.square(counts / np.maximum(counts - 1, 1))[class_indices]
    )
    is_singleton = counts[class_indices] == 1
    distances[rows, class_indices] = np.inf
    suggestions = labels.copy()
    is_nearer_other_class = (distances.min(axis=1) < MAX_DISTANCE_RATIO * own_class_distances) & (
        counts[class_indices] >= MIN_CLASS_SIZE
    )
    suggestions[is_nearer_other_class] = names[distances.argmin(axis=1)[is_nearer_other_class]]

    # A prediction far from the user's examples of the predicted class is treated as a model error.
    predicted_indices = np.minimum(np.searchsorted(names, confident_predictions), len(names) - 1)
    refuted = (
        (names[predicted_indices] == confident_predictions)
        & (distances[rows, predicted_indices] * MAX_DISTANCE_RATIO > own_class_distances)
        & ~is_singleton
    )
    disputed = (confident_predictions != labels) & ~refuted
    return np.where(disputed, confident_predictions, suggestions)
