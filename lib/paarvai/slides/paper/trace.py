"""The intermediate results of the `paper` method, for the pages that explain an answer."""

from dataclasses import dataclass

import numpy as np

from paarvai.slides.paper.nodes import NodeCounts


@dataclass(frozen=True)
class PaperTrace:
    """Both matching stages, for one screen proposal."""

    corners: np.ndarray  # (4, 2), in pixels of the downscaled photo
    color: np.ndarray  # the screen's `COLOR_DTYPE` record
    layout: np.ndarray  # the screen's rows of `LAYOUT_COLUMNS`
    distances: np.ndarray  # the color distance to every slide
    kept_indices: np.ndarray  # the slides within Tc; the remaining fields have one row for each
    counts: NodeCounts
    scores: np.ndarray
    framings: np.ndarray  # the index of the framing that scored best
