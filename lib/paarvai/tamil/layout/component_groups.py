"""Bottom-up grouping of connected components along a line: first into words, then into line segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from paarvai.tamil.layout.connected_components import HEIGHT_PER_X_HEIGHT, INDEX_BAND_HEIGHT, Components
from paarvai.tamil.layout.spatial_index import PointIndex, group_indices

END_LENGTH = 5  # x-heights at each end of a group over which its y is averaged
BAR_EXTENSION, BAR_HALF_HEIGHT = 0.25, 0.13  # component heights
MAX_OVERLAP = 8  # x-heights; components at alternating heights start one line as two overlapping chains
MAX_SIZE_RATIO = 2.5  # between the x-heights of linked groups
VERTICAL_COST = 5  # of a link, relative to its horizontal gap
MAX_LINK_CANDIDATE_COUNT = 24  # per group, the cheapest


@dataclass(frozen=True)
class ComponentGroups:
    """For each group: its component labels, its ends, the y of its center at each end, and its x-height."""

    members: list[np.ndarray]
    left: np.ndarray
    right: np.ndarray
    start_y: np.ndarray
    end_y: np.ndarray
    x_height: np.ndarray

    @classmethod
    def from_members(cls, components: Components, members: list[np.ndarray]) -> Self:
        """Measure the groups whose labels are `members`. No group may be empty."""
        if not members:
            return cls(members, *np.zeros((5, 0)))
        sizes = [len(labels) for labels in members]
        labels, group = np.concatenate(members), np.repeat(np.arange(len(members)), sizes)
        labels, starts = labels[np.lexsort((components.height[labels], group))], np.cumsum([0, *sizes[:-1]])
        area, x, y = components.area[labels], components.x[labels], components.y[labels]
        total_area = np.bincount(group, area)
        median_labels = labels[area.cumsum().searchsorted(total_area.cumsum() - total_area / 2)]
        x_height = components.height[median_labels] / HEIGHT_PER_X_HEIGHT
        start_weights = area * (x < (np.minimum.reduceat(x, starts) + END_LENGTH * x_height)[group])
        end_weights = area * (x > (np.maximum.reduceat(x, starts) - END_LENGTH * x_height)[group])
        start_y, end_y = (
            np.bincount(group, weights * y) / np.bincount(group, weights)
            for weights in (start_weights, end_weights)
        )
        left = np.minimum.reduceat(components.left[labels], starts).astype(float)
        right = np.maximum.reduceat(components.right[labels], starts).astype(float)
        return cls(members, left, right, start_y, end_y, x_height)

    @cached_property
    def y(self) -> np.ndarray:
        return (self.start_y + self.end_y) / 2


def group_words(components: Components, is_glyph: np.ndarray, x_height: float) -> ComponentGroups:
    """Group the components in the mask `is_glyph` whose extended horizontal center bars touch."""
    cell_size = max(x_height / 8, 1)
    bars = np.zeros([int(side / cell_size) + 1 for side in components.labels.shape], np.uint8)
    labels = np.flatnonzero(is_glyph)
    x, y, height = components.x[labels], components.y[labels], components.height[labels]
    margin_x, margin_y = BAR_EXTENSION * height, BAR_HALF_HEIGHT * height
    boxes = [
        components.left[labels] - margin_x,
        y - margin_y,
        components.right[labels] + margin_x,
        y + margin_y,
    ]
    for left, top, right, bottom in (np.column_stack(boxes) / cell_size).clip(0).astype(int).tolist():
        bars[top : bottom + 1, left : right + 1] = 1
    bar_labels = cv2.connectedComponents(bars, connectivity=4)[1]
    _, words = group_indices(bar_labels[(y / cell_size).astype(int), (x / cell_size).astype(int)])
    return ComponentGroups.from_members(components, [labels[word] for word in words])


def link_groups(
    groups: ComponentGroups, gutters: Sequence[tuple[float, float, float]], max_gap: float, max_drift: float
) -> list[list[int]]:
    """Greedily link each group to one on its right, cheapest link first.

    Args:
        groups: The groups to link.
        gutters: The (x, top, bottom) of vertical lines that no link crosses.
        max_gap: The longest horizontal gap of a link, in x-heights.
        max_drift: The largest vertical step of a link, in x-heights.

    Returns:
        Chains of group indices, from left to right. Every group is in one chain.
    """
    right_limits = np.full(len(groups.members), np.inf)
    end_index = PointIndex(groups.left, groups.end_y, INDEX_BAND_HEIGHT)
    for x, top, bottom in gutters:
        blocked = end_index.query(-np.inf, top, x, bottom)
        right_limits[blocked] = np.minimum(right_limits[blocked], x)
    start_index, links = PointIndex(groups.left, groups.start_y, INDEX_BAND_HEIGHT), []
    for source, x_height in enumerate(groups.x_height.tolist()):
        left, right, y = groups.left[source], groups.right[source], groups.end_y[source]
        radius_x, radius_y = max_gap * MAX_SIZE_RATIO * x_height, max_drift * MAX_SIZE_RATIO * x_height
        targets = start_index.query(left, y - radius_y, right + radius_x, y + radius_y)
        smaller, larger = (
            extreme(groups.x_height[targets], x_height) for extreme in (np.minimum, np.maximum)
        )
        gap, step = groups.left[targets] - right, np.abs(groups.start_y[targets] - y)
        is_valid = (gap > -MAX_OVERLAP * larger) & (gap < max_gap * larger) & (groups.left[targets] > left)
        is_valid &= (groups.right[targets] > right) & (groups.right[targets] < right_limits[source])
        is_valid &= (step < max_drift * (smaller + larger) / 2) & (larger < MAX_SIZE_RATIO * smaller)
        costs = (np.abs(gap) + VERTICAL_COST * step)[is_valid].tolist()
        candidates = sorted(zip(costs, targets[is_valid].tolist(), strict=True))[:MAX_LINK_CANDIDATE_COUNT]
        links += [(cost, source, target) for cost, target in candidates]
    successors: dict[int, int] = {}
    linked_targets: set[int] = set()
    for _, source, target in sorted(links):
        if source not in successors and target not in linked_targets:
            successors[source] = target
            linked_targets.add(target)
    return build_chains(len(groups.members), successors)


def build_chains(node_count: int, successors: dict[int, int]) -> list[list[int]]:
    """Return the paths of an acyclic graph in which each node has at most one successor and predecessor."""
    targets = set(successors.values())
    chains = [[node] for node in range(node_count) if node not in targets]
    for chain in chains:
        while chain[-1] in successors:
            chain.append(successors[chain[-1]])
    return chains
