"""Sharing images out among the users of one server. A browser tab holds a lease on the image that it shows.

Leases are in memory. After a restart every page runs again, and so takes its lease again.
"""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from paarvai.tasks.review.status import list_items_in_state, read_reviews
from paarvai.tasks.text.active_learning import list_unfinished_items
from paarvai.tasks.text.labels import ANNOTATION_STORE, get_summary
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item
from paarvai.workspace.users import get_current_user

LEASE_SECONDS = 90  # a browser runs a background tab's timers only once a minute
RETENTION_SECONDS = 86_400  # until then, a tab that wakes up can renew its expired lease


@dataclass
class _Lease:
    username: str
    collection_id: str
    item_id: str
    renewed: float


_leases: dict[str, _Lease] = {}  # by tab id
_lock = threading.RLock()


def acquire_lease(collection: Collection, item: Item, tab_id: str) -> None:
    """Record that the current user's tab `tab_id` shows `item`, whoever else does."""
    now = time.monotonic()
    with _lock:
        for key in [key for key, lease in _leases.items() if now - lease.renewed > RETENTION_SECONDS]:
            del _leases[key]
        _leases[tab_id] = _Lease(get_current_user().name, collection.id, item.id, now)


def renew_lease(collection: Collection, tab_id: str) -> list[str]:
    """Extend the lease of the current user's tab `tab_id`, and return the other users on its image."""
    with _lock:
        lease = _leases.get(tab_id)
        if not lease or (lease.username, lease.collection_id) != (get_current_user().name, collection.id):
            return []
        lease.renewed = time.monotonic()
        others = _list_other_leases(collection)
        return sorted({other.username for other in others if other.item_id == lease.item_id})


def list_available_items(collection: Collection, items: Sequence[Item]) -> list[Item]:
    """Return the unfinished `items` that no other user has open, from the first group that has any.

    The groups are: returned to the current user; not begun by another user; the rest.
    """
    username = get_current_user().name
    summaries = collection.get_annotation_store(ANNOTATION_STORE).read_summaries()
    leased_ids = {lease.item_id for lease in _list_other_leases(collection)}
    available = [item for item in list_unfinished_items(items, summaries) if item.id not in leased_ids]
    reviews = read_reviews(collection)
    returned = list_items_in_state(available, reviews, "returned")
    returned_to_user = [item for item in returned if reviews[item.id].labeler == username]
    unclaimed = [
        item
        for item in available
        if (summary := get_summary(summaries, item)).state == "untouched" or username in summary.edit_times
        if item.id not in reviews or reviews[item.id].state != "returned"
    ]
    return returned_to_user or unclaimed or available


def claim_next_item(
    collection: Collection, items: Sequence[Item], tab_id: str, select: Callable[[list[Item]], Item]
) -> Item | None:
    """Atomically lease the image that `select` picks from `list_available_items`; None if there is none."""
    with _lock:
        if not (available := list_available_items(collection, items)):
            return None
        acquire_lease(collection, item := select(available), tab_id)
        return item


def _list_other_leases(collection: Collection) -> list[_Lease]:
    username, now = get_current_user().name, time.monotonic()
    with _lock:
        return [
            lease
            for lease in _leases.values()
            if lease.collection_id == collection.id and lease.username != username
            if now - lease.renewed < LEASE_SECONDS
        ]
