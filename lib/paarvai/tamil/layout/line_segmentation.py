"""Bottom-up line segmentation of a deskewed page's connected components."""

import dataclasses
import itertools

import numpy as np

from paarvai.tamil.layout.columns import compute_reading_order, find_gutters
from paarvai.tamil.layout.component_groups import MAX_SIZE_RATIO, ComponentGroups, group_words, link_groups
from paarvai.tamil.layout.connected_components import HEIGHT_PER_X_HEIGHT, Components, compute_weighted_median
from paarvai.tamil.layout.line_fitting import assign_components, fit_center_curve, fit_text_line
from paarvai.tamil.layout.spatial_index import group_indices
from paarvai.tamil.layout.text_line import RULE, TextLine

SMALL_PRINT_X_HEIGHT = 16  # pixels; print of this size is searched for, however large the page's other text
MIN_GLYPH_HEIGHT, MIN_GLYPH_AREA = 0.55, 0.06  # in x-heights of the smallest print
MAX_WORD_GAP, MAX_WORD_DRIFT, MAX_ROW_DRIFT = 3.5, 0.75, 1.3  # x-heights
MAX_COLLINEAR_OFFSET = 0.75  # x-heights
MAX_LINKING_PASS_COUNT = 4
# Where the foreground density is sampled, in x-heights from the center: above, within and below a line.
DENSITY_OFFSETS = np.array([(-1.3, -1.15, -1.0), (-0.3, 0.0, 0.3), (1.0, 1.15, 1.3)])
MAX_INTERLINE_DENSITY = 0.4  # relative to the line's; it is below 0.15 for print and near 0.75 for noise


def segment_lines(
    components: Components, is_single_line: bool = False, x_height: float = 0
) -> list[TextLine]:
    """Return the line segments in reading order.

    With `is_single_line`, the result is one line, without the parts of adjacent lines that the image holds.
    The page's `x_height`, in pixels, is estimated from `components` if it is 0.
    """
    if not (x_height := x_height or components.estimate_x_height()):
        return []
    is_rule = components.find_rules(x_height)
    is_usable = ~is_rule & ~components.find_figures(x_height) & (components.area > 0)
    min_x_height = min(x_height, SMALL_PRINT_X_HEIGHT)
    is_glyph = is_usable & (components.height > MIN_GLYPH_HEIGHT * min_x_height)
    is_glyph &= components.area > MIN_GLYPH_AREA * min_x_height**2
    if not is_glyph.any():
        return []
    groups = group_words(components, is_glyph, min_x_height)
    gutters = [] if is_single_line else find_gutters(groups, x_height)
    # A comma or a fragment can end a chain early. Once it is assigned, the next pass links past it.
    for pass_index in range(MAX_LINKING_PASS_COUNT):
        chains = link_groups(groups, gutters, np.inf if is_single_line else MAX_WORD_GAP, MAX_WORD_DRIFT)
        if is_single_line:
            chains = _merge_collinear_chains(components, groups, chains)
        if pass_index and len(chains) == len(groups.members):
            break
        merged = [np.concatenate([groups.members[index] for index in chain]) for chain in chains]
        owners = assign_components(components, merged, is_usable)
        assigned = np.flatnonzero(owners >= 0)
        members = [assigned[indices] for indices in group_indices(owners[assigned])[1]]
        groups = ComponentGroups.from_members(components, members)
    if not members:
        return []
    owners[is_rule] = RULE
    lines = [
        fit_text_line(components, owners, labels, initial_x_height, min_x_height)
        for labels, initial_x_height in zip(members, groups.x_height, strict=True)
    ]
    if is_single_line:
        return [lines[int(np.argmax([components.area[labels].sum() for labels in members]))]]
    is_text = [not is_noise(line, is_usable) for line in lines]
    if not (lines := list(itertools.compress(lines, is_text))):
        return []
    groups = ComponentGroups.from_members(components, list(itertools.compress(members, is_text)))
    rows = link_groups(groups, gutters, np.inf, MAX_ROW_DRIFT)
    x, y = np.array(
        [((groups.left[row[0]] + groups.right[row[-1]]) / 2, groups.y[row].mean()) for row in rows]
    ).T
    return [
        dataclasses.replace(lines[index], row=position)
        for position, row_index in enumerate(compute_reading_order(x, y, gutters, x_height))
        for index in rows[row_index]
    ]


def _merge_collinear_chains(
    components: Components, groups: ComponentGroups, chains: list[list[int]]
) -> list[list[int]]:
    """Merge into the chain with the largest area all the groups that lie on its center curve.

    Broken glyphs and quotation marks split one line into several chains, often overlapping ones.
    """
    members = [np.concatenate([groups.members[index] for index in chain]) for chain in chains]
    main = int(np.argmax([components.area[labels].sum() for labels in members]))
    x, y, area = (values[members[main]] for values in (components.x, components.y, components.area))
    x_height = compute_weighted_median(components.height[members[main]], area) / HEIGHT_PER_X_HEIGHT
    curve = fit_center_curve(x, y, np.sqrt(area), x_height)
    center_y = np.polyval(curve, np.clip((groups.left + groups.right) / 2, x.min(), x.max()))
    is_collinear = np.abs(groups.y - center_y) < MAX_COLLINEAR_OFFSET * x_height
    is_collinear &= groups.x_height < MAX_SIZE_RATIO * x_height
    is_collinear[chains[main]] = True
    remainders = ([index for index in chain if not is_collinear[index]] for chain in chains)
    return [np.flatnonzero(is_collinear).tolist(), *filter(None, remainders)]


def is_noise(line: TextLine, is_usable: np.ndarray) -> bool:
    """Return whether the foreground is nearly as dense on both sides of `line` as within it.

    Only the components in the mask `is_usable` count.
    """
    x = np.arange(max(int(line.left), 0), int(line.right) + 1).clip(0, line.labels.shape[1] - 1)
    y = (line.compute_center_y(x) + DENSITY_OFFSETS[..., None] * line.x_height).astype(int)
    is_foreground = (
        is_usable[line.labels[y.clip(0, len(line.labels) - 1), x]] & (y >= 0) & (y < len(line.labels))
    )
    above, within, below = is_foreground.mean(axis=(1, 2))
    return min(above, below) > MAX_INTERLINE_DENSITY * within
