"""Photometric verification: per-cell normalized cross-correlation of a registered photo and a slide."""

from dataclasses import dataclass

import cv2
import numpy as np

VERIFICATION_SIZE = (256, 192)
CELL_SIZE = 8  # pixels
FULL_CELL_ENERGY = 0.3  # the mean square of a stroke map in a cell full of text
TEMPLATE_WEIGHT = 0.15
MISMATCH_WEIGHT, MISSING_WEIGHT, EXTRA_WEIGHT = 3, 0.15, 0.3
PSEUDOCOUNT = 3
NOISE_MARGIN = 1.5
# Correlations that map to similarity 0 and 1.
PHOTO_CORRELATION_RANGE, TEMPLATE_CORRELATION_RANGE = (0.3, 0.65), (0.6, 0.9)


@dataclass(frozen=True)
class MatchEvidence:
    """Four maps in [0, 1]: the amount of text of each kind in each cell of the slide.

    Builds, pen marks and occlusion produce `missing` or `extra` text. Only a wrong slide produces much
    `mismatched` text.
    """

    matched: np.ndarray
    mismatched: np.ndarray
    missing: np.ndarray
    extra: np.ndarray

    @property
    def match_score(self) -> float:
        """matched / (matched + penalty + PSEUDOCOUNT), in [0, 1). PSEUDOCOUNT penalizes sparse matches."""
        penalty = (
            MISMATCH_WEIGHT * np.square(self.mismatched).sum()
            + MISSING_WEIGHT * self.missing.sum()
            + EXTRA_WEIGHT * self.extra.sum()
        )
        return float(self.matched.sum() / (self.matched.sum() + penalty + PSEUDOCOUNT))


def compute_evidence(
    photo: np.ndarray, slide: np.ndarray, visibility: np.ndarray, template: np.ndarray | None
) -> MatchEvidence:
    """Compare two stroke maps cell by cell. All arrays are float32, of one shape.

    Args:
        photo: The stroke map of the registered photo.
        slide: The stroke map of the slide.
        visibility: 1 where the slide lies inside the photo, else 0.
        template: The stroke map of the deck's template. Cells that it explains get `TEMPLATE_WEIGHT`.
    """
    mask = np.zeros(visibility.shape, np.float32)
    mask[4:-4, 5:-5] = visibility[4:-4, 5:-5]
    hidden_text = np.minimum(_pool_cells(slide * slide * (1 - visibility)) / FULL_CELL_ENERGY, 1)
    photo, slide = photo * mask, slide * mask
    photo_energy, slide_energy = _pool_cells(photo * photo), _pool_cells(slide * slide)
    similarity = _compute_cell_similarity(
        _pool_cells(photo * slide), photo_energy, slide_energy, *PHOTO_CORRELATION_RANGE
    )
    weight = 1.0
    if template is not None:
        template = template * mask
        template_similarity = _compute_cell_similarity(
            _pool_cells(slide * template),
            slide_energy,
            _pool_cells(template * template),
            *TEMPLATE_CORRELATION_RANGE,
        )
        weight = 1 - (1 - TEMPLATE_WEIGHT) * template_similarity
    # The noise level is the photo's median energy over the emptiest third of the slide.
    noise = np.sort(photo_energy[slide_energy <= np.sort(slide_energy, axis=None)[slide_energy.size // 3]])
    noise = noise[len(noise) // 2]
    slide_text = np.minimum(slide_energy / FULL_CELL_ENERGY, 1)
    photo_text = np.clip((photo_energy - NOISE_MARGIN * noise) / FULL_CELL_ENERGY, 0, 1)
    common_text = np.minimum(slide_text, photo_text)
    return MatchEvidence(
        matched=slide_text * similarity * weight,
        mismatched=common_text * (1 - similarity) * weight,
        missing=(slide_text - common_text) * (1 - similarity) * weight + hidden_text / 2,
        extra=(photo_text - common_text) * (1 - similarity),
    )


def compute_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Return the normalized cross-correlation of two zero-mean arrays of one shape."""
    return float(np.vdot(first, second) / np.sqrt(np.vdot(first, first) * np.vdot(second, second) + 1e-6))


def _pool_cells(values: np.ndarray) -> np.ndarray:
    return cv2.blur(
        cv2.resize(values, None, fx=1 / CELL_SIZE, fy=1 / CELL_SIZE, interpolation=cv2.INTER_AREA), (3, 1)
    )


def _compute_cell_similarity(
    product: np.ndarray, first_energy: np.ndarray, second_energy: np.ndarray, low: float, high: float
) -> np.ndarray:
    """Map each cell's normalized cross-correlation linearly from [`low`, `high`] to [0, 1], with clipping."""
    return np.clip((product / np.sqrt(first_energy * second_energy + 1e-5) - low) / (high - low), 0, 1)
