"""The affinity of each grid cell of an image with the cells that the user has scribbled on."""

import cv2
import numpy as np

from paarvai.imaging.resize import get_size, resize_image
from paarvai.textfind.feature_maps import FeatureMaps, blur_triangular
from paarvai.textfind.mlp import logit

MAX_SCRIBBLED_CELL_COUNT = 160  # of each kind; more add little and cost time
MIN_SCRIBBLED_FRACTION = 0.1  # of a cell
PCA_COMPONENT_COUNT = 10
CELL_BATCH_SIZE = 1024
MAX_LOGIT = 7
LAB_UNITS = (30, 10, 10)
UNIFORM_DEPTH = 30  # cells; the signed depth when the mask has no boundary
BACKGROUND_PCA_WEIGHT = 0.05  # relative to a cell of text
TEXTURE_SCALE = 2.2  # puts two cells about 3 apart on average


class AffinityFeatures:
    """Embeds each cell in several spaces, of position, color, texture and pose against the mask's boundary.

    The divisors scale each space so that cells within a distance of about 1 are similar.

    Attributes:
        probability: The model's, on the grid of the features.
    """

    def __init__(self, image: np.ndarray, maps: FeatureMaps) -> None:
        features = maps.compute_features()
        self.probability = probability = resize_image(maps.probability, get_size(features))
        logits = logit(probability).clip(-MAX_LOGIT, MAX_LOGIT)
        color = cv2.cvtColor(resize_image(image, get_size(features)), cv2.COLOR_RGB2Lab).astype(np.float32)
        color /= LAB_UNITS
        roughness = np.log1p(3 * cv2.blur(np.abs(color - cv2.blur(color, (3, 3))).sum(axis=2), (3, 3)))
        position = np.indices(logits.shape, np.float32).transpose(1, 2, 0)
        position -= position.mean(axis=(0, 1))
        depth, normal, centroid = _compute_boundary_features(probability > 0.5, position)
        texture = _compute_principal_components(features, probability)
        embeddings = (
            (cv2.blur(color, (3, 3)), 2 * roughness, position / 25),
            (texture,),
            (texture, position / 25),
            (depth / 1.2, normal, centroid / 12, position / 70),
            (logits / 2, normal, position / 150),
            (logits / 1.5, position / 12),
        )
        # float16, since a server holds one instance for each open image.
        self._embeddings = [
            np.dstack(parts).reshape(logits.size, -1).astype(np.float16) for parts in embeddings
        ]
        blurred = [3 * blur_triangular(probability, width) for width in (5, 21)]
        self._unary_planes = [logits / 3, np.arcsinh(depth) / 2, roughness, *blurred]

    def build_inputs(
        self, text: np.ndarray, non_text: np.ndarray, cells: np.ndarray | slice = np.s_[:]
    ) -> np.ndarray:
        """Return the refinement network's inputs, (cell count, input count).

        Args:
            text: The fraction of each cell that is scribbled as text, in the shape of `probability`.
            non_text: The same for non-text.
            cells: The flat indices of the cells to return.
        """
        inputs = [plane.ravel()[cells] for plane in self._unary_planes]
        mask, embeddings = self.probability > 0.5, [values.astype(np.float32) for values in self._embeddings]
        # Scribbles that contradict the model are kept apart from those that agree with it.
        for fractions in (text * ~mask, non_text * mask, text * mask, non_text * ~mask):
            is_scribbled = fractions > MIN_SCRIBBLED_FRACTION
            seeds = np.flatnonzero(is_scribbled)
            if not len(seeds):
                inputs += [np.zeros_like(inputs[0])] * (3 + len(embeddings))
                continue
            seeds = seeds[:: -(-len(seeds) // MAX_SCRIBBLED_CELL_COUNT)]
            distance = cv2.distanceTransform((~is_scribbled).view(np.uint8), cv2.DIST_L2, 5)
            densities = [3 * np.sqrt(blur_triangular(fractions, width).clip(0)) for width in (5, 17)]
            inputs += [plane.ravel()[cells] for plane in (3 / (1 + distance / 4), *densities)]
            inputs += [3 / (1 + _compute_nearest_distances(e[cells], e[seeds])) for e in embeddings]
        return np.stack(inputs).T


def _compute_nearest_distances(points: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Return the distance from each point to the nearest seed, by |p − s|² = |p|² + |s|² − 2 p·s."""
    seed_terms = np.column_stack([-2 * seeds, (seeds**2).sum(axis=1)])
    columns = np.vstack([points.T, np.ones(len(points), np.float32)])
    batches = (
        columns[:, start : start + CELL_BATCH_SIZE] for start in range(0, len(points), CELL_BATCH_SIZE)
    )
    minima = np.concatenate([(seed_terms @ batch).min(axis=0) for batch in batches])
    return np.sqrt((minima + np.einsum("ij,ij->i", points, points)).clip(0))


def _compute_boundary_features(mask: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each cell's signed depth in `mask`, its gradient, and the nearest component's centroid."""
    if mask.all() or not mask.any():
        depth = np.full(mask.shape, UNIFORM_DEPTH if mask.any() else -UNIFORM_DEPTH, np.float32)
        return depth, 0 * position, 0 * position
    distance, components = cv2.distanceTransformWithLabels((~mask).view(np.uint8), cv2.DIST_L2, 5)
    depth = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5) - distance
    normal = np.dstack([cv2.Sobel(cv2.blur(depth, (3, 3)), cv2.CV_32F, x, 1 - x) / 8 for x in (0, 1)])
    areas = np.bincount(components[mask]).clip(1)
    centroids = np.column_stack([np.bincount(components[mask], axis) / areas for axis in position[mask].T])
    return depth, normal, centroids.astype(np.float32)[components]


def _compute_principal_components(features: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Project `features` on their half-whitened principal axes, with more weight on cells near text."""
    sample = features[::2, ::2].reshape(-1, features.shape[2])
    weights = BACKGROUND_PCA_WEIGHT + blur_triangular(probability, 9)[::2, ::2].ravel()
    mean = (weights @ sample) / weights.sum()
    centered = (sample - mean) * np.sqrt(weights / weights.sum())[:, None]
    variances, axes = (part[..., -PCA_COMPONENT_COUNT:] for part in np.linalg.eigh(centered.T @ centered))
    deviations = np.sqrt(variances.clip(1e-6))
    projection = axes / np.sqrt(deviations) * (TEXTURE_SCALE / np.sqrt(deviations.sum()))
    return (features.reshape(-1, len(mean)) @ projection - mean @ projection).reshape(*probability.shape, -1)
