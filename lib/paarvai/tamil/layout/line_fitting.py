"""Assignment of connected components to lines, and estimation of each line's center curve and x-height."""

from bisect import bisect_left

import numpy as np

from paarvai.tamil.layout.component_groups import ComponentGroups
from paarvai.tamil.layout.connected_components import MIN_X_HEIGHT, Components
from paarvai.tamil.layout.text_line import UNASSIGNED, TextLine
from paarvai.tamil.layout.x_height import DEVIATION_PER_X_HEIGHT, estimate_center_and_x_height

# In x-heights:
ASSIGNMENT_RADIUS = 1.3
ASSIGNMENT_SHIFT = 0.1  # upward: pulli dots lie above a line, and little lies below it
CORE_RADIUS = 0.6
SEARCH_MARGIN = 6  # beyond ASSIGNMENT_RADIUS, for the centroids of large components
CURVE_DEGREE_LENGTHS = (9, 24, 40)  # a line that is longer than each gets one more polynomial degree
MIN_ROW_LENGTH, MIN_ROW_COMPONENT_COUNT, MIN_ROW_FILL = 10, 6, 0.7
MAX_CLAIMED_FRACTION = 0.6  # of a group's area
MIN_SOLID_AREA = 0.02  # square x-heights; smaller components do not extend a line
MIN_RELATIVE_X_HEIGHT = 0.45


def assign_components(components: Components, groups: list[np.ndarray], is_usable: np.ndarray) -> np.ndarray:
    """Assign each usable component, dots and fragments included, to the nearest group's center curve.

    Groups are processed by descending area. One that earlier groups have mostly claimed is not a line.

    Returns:
        For each component label, an index into `groups` or `UNASSIGNED`.
    """
    extents = ComponentGroups.from_members(components, groups)
    owners, distances = np.full(len(is_usable), UNASSIGNED), np.full(len(is_usable), np.inf)
    crossing_counts = np.zeros(len(is_usable), int)
    for index in np.argsort([-components.area[group].sum() for group in groups]):
        group, left, right = groups[index], extents.left[index], extents.right[index]
        x_height, area = extents.x_height[index], components.area[group]
        # Dots and descenders are scattered. A dense row of components is a line, even beside a larger one.
        is_row = len(group) >= MIN_ROW_COMPONENT_COUNT and right - left > MIN_ROW_LENGTH * x_height
        is_row = is_row and components.width[group].sum() > MIN_ROW_FILL * (right - left)
        is_claimed = (distances[group] < (CORE_RADIUS if is_row else np.inf)) | (crossing_counts[group] > 0)
        if is_claimed @ area > MAX_CLAIMED_FRACTION * area.sum():
            continue
        min_x, max_x = left - ASSIGNMENT_RADIUS * x_height, right + ASSIGNMENT_RADIUS * x_height
        curve = fit_center_curve(components.x[group], components.y[group], np.sqrt(area), x_height)
        # Broken glyphs give small components, but their spread about the center curve is unchanged.
        spread = np.hypot(
            components.y[group] - np.polyval(curve, components.x[group]), components.height[group] / 4
        )
        x_height = max(x_height, spread @ area / area.sum() / DEVIATION_PER_X_HEIGHT)
        margin = SEARCH_MARGIN * x_height
        top, bottom = components.y[group].min() - margin, components.y[group].max() + margin
        nearby = components.centroid_index.query(min_x - margin, top, max_x + margin, bottom)
        nearby = nearby[
            is_usable[nearby] & (components.right[nearby] > min_x) & (components.left[nearby] < max_x)
        ]
        center_y = np.polyval(curve, components.x[nearby].clip(left, right))
        crossing_counts[nearby] += (components.top[nearby] < center_y) & (
            components.bottom[nearby] > center_y
        )
        distance = np.abs(components.y[nearby] - center_y + ASSIGNMENT_SHIFT * x_height) / x_height
        is_closer = (distance < ASSIGNMENT_RADIUS) & (distance < distances[nearby])
        owners[nearby[is_closer]], distances[nearby[is_closer]] = index, distance[is_closer]
    # Touching glyphs of two lines are left unassigned, so that they appear in both line images.
    owners[(crossing_counts > 1) & (components.height > 2 * np.median(extents.x_height))] = UNASSIGNED
    return owners


def fit_center_curve(x: np.ndarray, y: np.ndarray, weights: np.ndarray, x_height: float) -> np.ndarray:
    """Return the weighted least-squares polynomial y(x). Its degree, up to 3, grows with the length."""
    degree = min(bisect_left(CURVE_DEGREE_LENGTHS, (x.max() - x.min()) / x_height), len(x) // 3)
    return np.polyfit(x, y, degree, w=weights) if degree else np.array([weights**2 @ y / (weights @ weights)])


def fit_text_line(
    components: Components, owners: np.ndarray, members: np.ndarray, x_height: float, min_x_height: float
) -> TextLine:
    """Fit a line to the components `members`, which are all those with one value in `owners`.

    Args:
        components: The page's components.
        owners: The result of `assign_components`.
        members: The line's component labels.
        x_height: An initial estimate for the line. The result's is from the moments of the foreground.
        min_x_height: That of the smallest print on the page.
    """
    index, area = int(owners[members[0]]), components.area[members]
    solid = members[area >= min(MIN_SOLID_AREA * min_x_height**2, area.max())]
    left, right = components.left[solid].min(), components.right[solid].max()
    top, bottom = components.top[members].min(), components.bottom[members].max()
    is_member = owners.take(components.labels[top:bottom, left:right]) == index
    y, x = np.divmod(np.flatnonzero(is_member), right - left)
    curve = fit_center_curve(
        components.x[solid], components.y[solid], np.sqrt(components.area[solid]), x_height
    )
    offsets = y + top - np.polyval(curve, np.arange(left, right))[x]
    x_height = estimate_center_and_x_height(np.bincount(np.rint(offsets - offsets.min()).astype(int)))[1]
    x_height = max(x_height, MIN_RELATIVE_X_HEIGHT * min_x_height, MIN_X_HEIGHT)
    return TextLine(float(left), float(right), curve, x_height, 0, components.labels, owners, index)
