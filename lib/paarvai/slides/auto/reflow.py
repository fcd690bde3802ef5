"""Compensation for text reflow: the projected slide is often typeset slightly differently from the PDF."""

import cv2
import numpy as np

from paarvai.slides.auto.registration import CELL_SIZE, correlate_cells

SEARCH_RADIUS = 10  # pixels
ROW_HEIGHT = 8  # pixels: about one text line
RUN_CELL_COUNT = 5  # cells that must shift together, which suppresses chance correlations
MIN_CORRELATION = 0.62
MIN_SCORE_GAIN = 1.3  # relative to the score with no shift
MIN_RUN_ENERGY = 30


def compensate_reflow(photo: np.ndarray, slide: np.ndarray) -> np.ndarray:
    """Return the stroke map `photo`, with each run of words shifted to its position in that of `slide`."""
    window = cv2.copyMakeBorder(photo, *(SEARCH_RADIUS,) * 4, cv2.BORDER_CONSTANT, value=0)
    row_count, column_count = slide.shape[0] // ROW_HEIGHT, slide.shape[1] // CELL_SIZE
    shift_count, half_run = 2 * SEARCH_RADIUS + 1, RUN_CELL_COUNT // 2

    def sum_over_runs(values: np.ndarray) -> np.ndarray:
        padded = np.pad(values, ((0, 0), (half_run, half_run), (0, 0)))
        shifted = (padded[:, start : start + column_count] for start in range(1, RUN_CELL_COUNT))
        return sum(shifted, padded[:, :column_count])

    scores = sum_over_runs(correlate_cells(slide, window, ROW_HEIGHT).reshape(row_count, column_count, -1))
    cell_energy = np.square(slide).reshape(row_count, ROW_HEIGHT, column_count, CELL_SIZE).sum(axis=(1, 3))
    slide_energy = sum_over_runs(cell_energy[..., None])[..., 0]
    best_shifts = scores.argmax(axis=2)
    is_improved = scores.max(axis=2) > MIN_SCORE_GAIN * scores[..., shift_count * shift_count // 2]
    result = photo.copy()
    for row, column in np.argwhere(is_improved & (slide_energy > MIN_RUN_ENERGY)):
        dy, dx = divmod(best_shifts[row, column], shift_count)
        top, left = row * ROW_HEIGHT, column * CELL_SIZE
        line, x = window[top + dy : top + dy + ROW_HEIGHT], left + dx
        photo_energy = np.square(line[:, max(0, x - half_run * CELL_SIZE) : x + (half_run + 1) * CELL_SIZE])
        if scores[row, column].max() > MIN_CORRELATION * np.sqrt(
            photo_energy.sum() * slide_energy[row, column]
        ):
            result[top : top + ROW_HEIGHT, left : left + CELL_SIZE] = line[:, x : x + CELL_SIZE]
    return result
