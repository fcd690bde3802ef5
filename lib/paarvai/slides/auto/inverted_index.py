"""An inverted file of local features, with Hamming embedding, Hough voting and RANSAC verification."""

from collections.abc import Sequence

import cv2
import numba
import numpy as np
from numba.extending import intrinsic

from paarvai.core.jit import compile_kernel
from paarvai.imaging.quads import UNIT_SQUARE, is_convex, measure_sides
from paarvai.slides.auto.local_features import LOCAL_FEATURE_DTYPE, get_vocabulary_size

MAX_HAMMING_DISTANCE, HAMMING_SIGMA = 17, 11  # bits of 64
STOP_WORD_RATIO, MIN_STOP_WORD_LENGTH = 4, 1000  # posting lists longer than ratio × mean + length are skipped
MAX_PAIR_COUNT, MAX_RANSAC_PAIR_COUNT = 400_000, 150
# The Hough space: thirds of an octave, and the slide's center up to half a view outside the view.
HOUGH_SHAPE, CENTER_BINS_PER_VIEW, CENTER_MARGIN = (24, 17, 17), 8, 0.5
CHANCE_VOTE_FRACTION = 0.03  # of a slide's votes, which fall in its best bin by chance
MIN_INLIER_COUNT, MIN_HOMOGRAPHY_INLIER_COUNT = 5, 12
# In unit coordinates of the view.
AFFINE_TOLERANCE, HOMOGRAPHY_TOLERANCE = 0.012, 0.008
MIN_HOMOGRAPHY_EXTENT, MAX_HOMOGRAPHY_DEVIATION = 0.25, 0.3
MIN_RECTANGULARITY, MIN_AREA, ASPECT_RATIO_RANGE = 0.8, 0.01, (0.3, 3.3)


class InvertedIndex:
    def __init__(self, slide_features: Sequence[np.ndarray]) -> None:
        """Index one array of `LOCAL_FEATURE_DTYPE` records per slide."""
        # Joining bytes avoids NumPy's slow field-by-field concatenation of records.
        features = np.frombuffer(b"".join(array.tobytes() for array in slide_features), LOCAL_FEATURE_DTYPE)
        words = features["word"].copy()
        order = np.argsort(words, kind="stable")
        features = features.take(order)
        self.slide_count = len(slide_features)
        feature_counts = [len(array) for array in slide_features]
        self.owners = np.repeat(np.arange(self.slide_count, dtype=np.int32), feature_counts)[order]
        self.codes, self.sizes = features["code"].copy(), features["size"].copy()
        self.positions = np.column_stack([features["x"], features["y"]])
        self.starts = np.concatenate([[0], np.cumsum(np.bincount(words, minlength=get_vocabulary_size()))])

    def query(
        self, features: np.ndarray, max_count: int, slack: float = 1.0
    ) -> list[tuple[int, int, np.ndarray]]:
        """Retrieve slides by the `LOCAL_FEATURE_DTYPE` `features` of a view.

        `slack` multiplies the geometric tolerances, for a page that is not planar.

        Returns:
            Up to `max_count` tuples, most inliers first, of the inlier count, the slide index, and the
            slide's (4, 2) corners in unit coordinates of the view.
        """
        query_rows, stored_rows, weights = _match_features(
            features["word"].copy(), features["code"].copy(), self.starts, self.codes
        )
        # Burstiness normalization: a feature that matches everywhere, as a template's does, weighs little.
        weights /= np.sqrt(np.bincount(query_rows, weights, len(features))[query_rows])
        owners = self.owners[stored_rows]
        positions, results = np.column_stack([features["x"], features["y"]]), []
        # Each pair predicts the slide's scale, and the position of its center in the view.
        scales = features["size"][query_rows] - self.sizes[stored_rows]
        offsets = (0.5 - self.positions[stored_rows] / 255) * np.exp2(scales / 3)[:, None]
        centers = (positions[query_rows] / 255 + offsets + CENTER_MARGIN) * CENTER_BINS_PER_VIEW
        bins = np.column_stack([scales + HOUGH_SHAPE[0] // 2, centers]).astype(np.int64)
        bins = np.clip(bins, 0, np.subtract(HOUGH_SHAPE, 2))
        order = np.argsort(owners, kind="stable")
        starts = np.searchsorted(owners[order], np.arange(self.slide_count + 1))
        scores, peaks = _vote_for_poses(bins[order], weights[order], starts)
        for slide_index in np.argsort(-scores)[: 3 * max_count].tolist():
            pairs = order[starts[slide_index] : starts[slide_index + 1]]
            pairs = pairs[(np.abs(bins[pairs] + 0.5 - peaks[slide_index]) <= 1.5 * slack).all(axis=1)]
            pairs = pairs[np.argsort(-weights[pairs])[:MAX_RANSAC_PAIR_COUNT]]
            pose = _estimate_pose(
                self.positions[stored_rows[pairs]] / 255, positions[query_rows[pairs]] / 255, slack
            )
            if pose:
                results.append((pose[0], slide_index, pose[1]))
        return sorted(results, key=lambda result: -result[0])[:max_count]


def _estimate_pose(
    slide_points: np.ndarray, view_points: np.ndarray, slack: float
) -> tuple[int, np.ndarray] | None:
    """Return the RANSAC inlier count and the slide's corners, or None if the pose is implausible."""
    if len(slide_points) < MIN_INLIER_COUNT:
        return None
    affine, inliers = cv2.estimateAffine2D(
        slide_points, view_points, ransacReprojThreshold=slack * AFFINE_TOLERANCE, maxIters=200
    )
    if affine is None:
        return None
    inliers = inliers.ravel() > 0
    corners = UNIT_SQUARE @ affine[:, :2].T + affine[:, 2]
    inlier_count = len(np.unique(view_points[inliers] @ (1, 1000)))
    if (
        inlier_count >= MIN_HOMOGRAPHY_INLIER_COUNT
        and np.ptp(slide_points[inliers], axis=0).min() > MIN_HOMOGRAPHY_EXTENT
    ):
        warp, _ = cv2.findHomography(
            slide_points, view_points, cv2.RANSAC, slack * HOMOGRAPHY_TOLERANCE, maxIters=100
        )
        if warp is not None:
            refined = cv2.perspectiveTransform(UNIT_SQUARE[None], warp)[0]
            if np.abs(refined - corners).max() < MAX_HOMOGRAPHY_DEVIATION:
                corners = refined
    width, height = measure_sides(corners)
    is_plausible = (
        inlier_count >= MIN_INLIER_COUNT
        and cv2.contourArea(corners.astype(np.float32)) > MIN_RECTANGULARITY * width * height > MIN_AREA
        and is_convex(corners)
        and ASPECT_RATIO_RANGE[0] < width / height < ASPECT_RATIO_RANGE[1]
    )
    return (inlier_count, corners) if is_plausible else None


@compile_kernel
def _vote_for_poses(
    bins: np.ndarray, weights: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Lowe's generalized Hough transform: each pair votes for the 2 × 2 × 2 bins from its row of `bins`.

    The pairs of slide i are rows `starts[i]` to `starts[i + 1]`. Return each slide's score and best bin.
    """
    scores, peaks = np.zeros(len(starts) - 1), np.zeros((len(starts) - 1, 3), np.int64)
    votes = np.zeros(HOUGH_SHAPE)
    for slide in range(len(starts) - 1):
        if starts[slide + 1] - starts[slide] < MIN_INLIER_COUNT:
            continue
        for pair in range(starts[slide], starts[slide + 1]):
            for corner in range(8):
                s, x, y = (
                    bins[pair, 0] + corner // 4,
                    bins[pair, 1] + corner // 2 % 2,
                    bins[pair, 2] + corner % 2,
                )
                votes[s, x, y] += weights[pair]
                if votes[s, x, y] > scores[slide]:
                    scores[slide], peaks[slide, 0], peaks[slide, 1], peaks[slide, 2] = votes[s, x, y], s, x, y
        for pair in range(starts[slide], starts[slide + 1]):
            s, x, y = bins[pair, 0], bins[pair, 1], bins[pair, 2]
            votes[s : s + 2, x : x + 2, y : y + 2] = 0
            scores[slide] -= CHANCE_VOTE_FRACTION * weights[pair]
    return scores, peaks


@intrinsic
def _count_ones(context, value):  # type: ignore[no-untyped-def]
    return numba.int64(numba.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


@compile_kernel
def _match_features(
    words: np.ndarray, codes: np.ndarray, starts: np.ndarray, stored_codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the query row, stored row and weight of each pair with one word and nearby binary codes."""
    query_rows, stored_rows = np.empty(MAX_PAIR_COUNT, np.int64), np.empty(MAX_PAIR_COUNT, np.int64)
    weights = np.empty(MAX_PAIR_COUNT)
    count, max_length = 0, MIN_STOP_WORD_LENGTH + STOP_WORD_RATIO * len(stored_codes) / len(starts)
    for i in range(len(words)):
        start, end = starts[words[i]], starts[words[i] + 1]
        if end - start > max_length:
            continue
        for j in range(start, end):
            distance = _count_ones(codes[i] ^ stored_codes[j])
            if distance <= MAX_HAMMING_DISTANCE and count < MAX_PAIR_COUNT:
                query_rows[count], stored_rows[count] = i, j
                weights[count] = np.exp(-((distance / HAMMING_SIGMA) ** 2))
                count += 1
    return query_rows[:count], stored_rows[:count], weights[:count]
