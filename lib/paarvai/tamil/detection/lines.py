"""Text lines from the layout network's band map, refined by the page's connected components."""

import dataclasses
from dataclasses import dataclass

import cv2
import numpy as np

from paarvai.tamil.detection import network_output
from paarvai.tamil.detection.geometry import MAX_BASELINE_STEP, PageGeometry
from paarvai.tamil.detection.layout_maps import SAMPLES_PER_LINE, LayoutMaps, predict_layout_maps
from paarvai.tamil.layout.component_groups import build_chains
from paarvai.tamil.layout.connected_components import INDEX_BAND_HEIGHT, Components, compute_weighted_median
from paarvai.tamil.layout.line_fitting import (
    ASSIGNMENT_RADIUS,
    ASSIGNMENT_SHIFT,
    fit_center_curve,
    fit_text_line,
)
from paarvai.tamil.layout.line_segmentation import is_noise, segment_lines
from paarvai.tamil.layout.preprocessing import PreprocessedPage
from paarvai.tamil.layout.spatial_index import PointIndex, group_indices
from paarvai.tamil.layout.text_line import RULE, UNASSIGNED, TextLine

MIN_INPUT_SIDE = 256  # pixels; limits the downscaling of the first pass
MIN_SCALE_ERROR, MAX_SCALE_ERROR = 0.75, 1.7  # of the detected x-height; outside them, the network runs again
BAND_THRESHOLD, MIN_LINK_LOGIT = 0.0, -0.5  # logits
# In x-heights:
MIN_BAND_AREA = 0.2
TOUCHING_GAP, MAX_LINK_GAP = 1.0, 3.5
MAX_GLYPH_HEIGHT, TOUCHING_GLYPH_HEIGHT = 5.5, 2.8
MAX_OVERHANG = 1.3  # of a component beyond the end of a band
MAX_X_HEIGHT_RATIO = 1.7  # between a band and the components that explain it
MIN_EXPLAINED_FRACTION = 0.6  # of a band's length


@dataclass(frozen=True)
class LineProposal:
    """One candidate line, by one or both sources.

    Attributes:
        band: Its geometry by the network, or None if only components suggest it.
        fitted: Its geometry by the components, or None if they do not explain the band.
        score: The band's mean probability, or 0.
    """

    band: TextLine | None
    fitted: TextLine | None
    score: float

    @property
    def line(self) -> TextLine:
        line = self.fitted or self.band
        assert line
        return line


def detect_lines(image: np.ndarray, page: PreprocessedPage) -> tuple[LayoutMaps, list[LineProposal]]:
    """Return the layout maps and the line proposals, in no order, for `page` and its input `image`."""
    max_x_height = network_output.X_HEIGHT * max(max(page.darkness.shape) / MIN_INPUT_SIDE, 1)
    x_height = min(page.components.estimate_x_height() or max_x_height, max_x_height)
    maps = predict_layout_maps(image, page, x_height)
    bands, scores = extract_bands(maps, page.components)
    if bands:
        x_heights, lengths = np.array([(band.x_height, band.right - band.left) for band in bands]).T
        detected_x_height = compute_weighted_median(x_heights, lengths)
        if not MIN_SCALE_ERROR < detected_x_height / x_height < MAX_SCALE_ERROR:
            maps = predict_layout_maps(image, page, detected_x_height)
            bands, scores = extract_bands(maps, page.components)
    return maps, _fit_components(page.components, maps, bands, scores)


def extract_bands(maps: LayoutMaps, components: Components) -> tuple[list[TextLine], list[float]]:
    """Return a line for each region of the band map, and its mean probability. The lines share `owners`."""
    is_band = maps.band_logits > BAND_THRESHOLD
    labels = cv2.connectedComponents(is_band.view(np.uint8), connectivity=4)[1]
    rows, columns = np.nonzero(is_band)
    probabilities = 1 / (1 + np.exp(-maps.band_logits[rows, columns]))
    cell_size, owners = network_output.BAND_STRIDE / maps.scale, np.full(len(components.area), UNASSIGNED)
    x, y = (columns + 0.5) * cell_size, (rows + 0.5) * cell_size
    x_heights = (
        network_output.X_HEIGHT / maps.scale * np.exp(maps.sample_channel(network_output.LOG_X_HEIGHT, x, y))
    )

    def fit_band(index: int, cells: np.ndarray) -> TextLine:
        left, right = float(x[cells].min() - cell_size / 2), float(x[cells].max() + cell_size / 2)
        x_height = float(x_heights[cells].mean())
        curve = fit_center_curve(x[cells], y[cells], probabilities[cells], x_height)
        return TextLine(left, right, curve, x_height, 0, components.labels, owners, index)

    regions = [
        cells
        for cells in group_indices(labels[rows, columns])[1]
        if len(cells) * cell_size**2 > MIN_BAND_AREA * x_heights[cells[0]] ** 2
        and x_heights[cells[0]] < min(components.labels.shape)
    ]
    chains = _link_bands(maps, [fit_band(index, cells) for index, cells in enumerate(regions)])
    regions = [np.concatenate([regions[index] for index in chain]) for chain in chains]
    bands = [fit_band(index, cells) for index, cells in enumerate(regions)]
    return bands, [float(probabilities[cells].mean()) for cells in regions]


def _link_bands(maps: LayoutMaps, bands: list[TextLine]) -> list[list[int]]:
    """Chain the collinear `bands` that nearly touch, or whose gap the block map does not clearly exclude."""
    geometry, successors = PageGeometry(bands, maps), dict[int, int]()
    if not bands:
        return []
    start_index, linked_targets = PointIndex(geometry.left, geometry.end_y[:, 0], INDEX_BAND_HEIGHT), set()
    for source, band in enumerate(bands):
        y, step = geometry.end_y[source, 1], MAX_BASELINE_STEP * band.x_height
        targets = start_index.query(
            band.left + 1, y - step, band.right + MAX_LINK_GAP * band.x_height, y + step
        )
        if len(targets) and (target := int(targets[geometry.left[targets].argmin()])) not in linked_targets:
            x = np.linspace(band.right, geometry.left[target], SAMPLES_PER_LINE)
            logits = maps.sample_channel(
                network_output.BLOCK, x, np.linspace(y, geometry.end_y[target, 0], len(x))
            )
            is_similar = (
                1 / MAX_X_HEIGHT_RATIO < geometry.x_height[target] / band.x_height < MAX_X_HEIGHT_RATIO
            )
            if is_similar and (x[-1] - x[0] < TOUCHING_GAP * band.x_height or logits.min() > MIN_LINK_LOGIT):
                successors[source] = target
                linked_targets.add(target)
    return build_chains(len(bands), successors)


def _fit_components(
    components: Components, maps: LayoutMaps, bands: list[TextLine], scores: list[float]
) -> list[LineProposal]:
    """Assign the components to the nearest bands, and segment the remaining ones bottom-up."""
    x_height = components.estimate_x_height()
    owners, is_shared = _assign_components(components, bands)
    is_left_over = (owners == UNASSIGNED) & ~is_shared
    extra_lines = segment_lines(
        dataclasses.replace(components, area=components.area * is_left_over), x_height=x_height
    )
    if extra_lines:
        extra_owners = extra_lines[0].owners
        owners[extra_owners >= 0] = len(bands) + extra_owners[extra_owners >= 0]
    owners[components.find_rules(x_height) & (owners == UNASSIGNED)] = RULE
    members = dict(zip(*group_indices(owners), strict=True))
    proposals, is_small = [], (components.area > 0) & ~components.find_figures(x_height) & (owners != RULE)
    for band, score in zip(bands, scores, strict=True):
        if is_noise(band, is_small) and maps.sample_line(band)[network_output.LIGHT_TEXT] < 0:
            continue
        fitted = None
        if band.index in members:
            fitted = fit_text_line(
                components, owners, members[band.index], band.x_height, min(band.x_height, x_height)
            )
            is_long = fitted.right - fitted.left > MIN_EXPLAINED_FRACTION * (band.right - band.left)
            if not (
                is_long and 1 / MAX_X_HEIGHT_RATIO < fitted.x_height / band.x_height < MAX_X_HEIGHT_RATIO
            ):
                fitted = None
        proposals.append(LineProposal(dataclasses.replace(band, owners=owners), fitted, score))
    return proposals + [
        LineProposal(None, dataclasses.replace(line, owners=owners, index=len(bands) + line.index), 0.0)
        for line in extra_lines
    ]


def _assign_components(components: Components, bands: list[TextLine]) -> tuple[np.ndarray, np.ndarray]:
    """Return each component's nearest band or `UNASSIGNED`, and a mask of those that span two bands."""
    owners, distances = np.full(len(components.area), UNASSIGNED), np.full(len(components.area), np.inf)
    crossing_counts, is_tall = np.zeros(len(owners), int), np.zeros(len(owners), bool)
    for band in bands:
        x_height, ends_y = band.x_height, band.compute_center_y(np.linspace(band.left, band.right, 9))
        margin = MAX_GLYPH_HEIGHT * x_height / 2
        nearby = components.centroid_index.query(
            band.left - margin, ends_y.min() - margin, band.right + margin, ends_y.max() + margin
        )
        is_glyph = (components.height[nearby] < MAX_GLYPH_HEIGHT * x_height) & (components.area[nearby] > 0)
        nearby = nearby[is_glyph & ~components.find_rules(x_height, nearby)]
        center_y = band.compute_center_y(components.x[nearby])
        overhang = (
            np.maximum(band.left - components.right[nearby], components.left[nearby] - band.right) / x_height
        )
        is_crossing = (
            (components.top[nearby] < center_y) & (components.bottom[nearby] > center_y) & (overhang < 0)
        )
        crossing_counts[nearby] += is_crossing
        is_tall[nearby] |= is_crossing & (components.height[nearby] > TOUCHING_GLYPH_HEIGHT * x_height)
        offset = np.abs(components.y[nearby] - center_y + ASSIGNMENT_SHIFT * x_height) / x_height
        distance = offset + overhang.clip(0)
        is_closer = (offset < ASSIGNMENT_RADIUS) & (overhang < MAX_OVERHANG) & (distance < distances[nearby])
        owners[nearby[is_closer]], distances[nearby[is_closer]] = band.index, distance[is_closer]
    # Touching glyphs of two lines are left unassigned, so that they appear in both line images.
    is_shared = is_tall & (crossing_counts > 1)
    owners[is_shared] = UNASSIGNED
    return owners, is_shared
