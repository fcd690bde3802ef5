"""Which photos of a collection are near-duplicates, and so must not validate each other."""

import json
from collections.abc import Sequence

import numpy as np

from paarvai.core.progress import Progress, ignore_progress, scale_progress, track_progress
from paarvai.imaging.near_duplicates import PAGE_LONG_SIDE, Fingerprint, find_earlier_duplicates
from paarvai.tasks.text.labels import ITEM_STORE
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item


def find_duplicates(
    collection: Collection, items: Sequence[Item], progress: Progress = ignore_progress
) -> dict[str, set[str]]:
    """Return the ids of each item's near-duplicates among `items`, by item id. The relation is symmetric.

    Results are cached, so only items that are new since the last call are matched.
    """
    cache, key = collection.workspace.cache, ("text-duplicates", collection.id)
    cached: dict[str, list[str]] = json.loads(cache.get(key) or "{}")
    matches = {item.id: cached[item.id] for item in items if item.id in cached}
    if new_items := [item for item in items if item.id not in matches]:
        ordered = [item for item in items if item.id in matches] + new_items
        loading = track_progress(ordered, scale_progress(progress, 0, 0.6), "Reading images")
        fingerprints = [_get_fingerprint(collection, item) for item in loading]
        thumbnails = np.stack([fingerprint.thumbnail for fingerprint in fingerprints])
        matching = track_progress(new_items, scale_progress(progress, 0.6, 1), "Looking for near-duplicates")
        for index, item in enumerate(matching, len(matches)):
            earlier_indices = find_earlier_duplicates(fingerprints, thumbnails, index)
            matches[item.id] = [ordered[earlier].id for earlier in earlier_indices]
        cache.put(key, json.dumps(matches).encode())
    duplicates: dict[str, set[str]] = {item.id: set() for item in items}
    for item_id, other_ids in matches.items():
        for other_id in duplicates.keys() & other_ids:
            duplicates[item_id].add(other_id)
            duplicates[other_id].add(item_id)
    return duplicates


def group_duplicates(duplicates: dict[str, set[str]]) -> list[set[str]]:
    """Return the connected components of the graph from `find_duplicates`, ordered by their lowest id."""
    groups, visited = [], set[str]()
    for item_id in sorted(duplicates):
        group, frontier = set[str](), {item_id} - visited
        while frontier:
            group |= frontier
            frontier = {other for member in frontier for other in duplicates[member]} - group
        if group:
            groups.append(group)
            visited |= group
    return groups


def _get_fingerprint(collection: Collection, item: Item) -> Fingerprint:
    def compute() -> dict[str, np.ndarray]:
        image = collection.get_item_store(ITEM_STORE).load_image(item, PAGE_LONG_SIDE)
        return vars(Fingerprint.from_image(image))

    return Fingerprint(**collection.workspace.cache.get_or_compute_arrays(("fingerprints", item.id), compute))
