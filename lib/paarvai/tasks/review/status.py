"""The review state of each image: submitted, approved, or returned with a comment."""

from collections.abc import Iterable

from msgspec.structs import replace

from paarvai.core.errors import InvalidInputError
from paarvai.tasks.text.labels import ANNOTATION_STORE
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item
from paarvai.workspace.operations import DONE_MARK, set_mark
from paarvai.workspace.schemas import ReviewRecord, ReviewRecords, get_timestamp
from paarvai.workspace.users import get_current_user

REVIEW_DOCUMENT = "text-reviews"
MAX_COMMENT_LENGTH = 2000


def read_reviews(collection: Collection) -> ReviewRecords:
    """Return the reviews by item id. An image whose labels changed after approval is "submitted" again."""
    reviews: ReviewRecords = collection.read_document(REVIEW_DOCUMENT, ReviewRecords)
    summaries = collection.get_annotation_store(ANNOTATION_STORE).read_summaries()
    for item_id, review in reviews.items():
        summary = summaries.get(item_id)
        if review.state == "approved" and (not summary or summary.revision != review.revision):
            reviews[item_id] = replace(review, state="submitted")
    return reviews


def list_items_in_state(items: Iterable[Item], reviews: ReviewRecords, state: str) -> list[Item]:
    """Return those of `items` whose review has `state`, the longest waiting first."""
    matching = [item for item in items if item.id in reviews and reviews[item.id].state == state]
    return sorted(matching, key=lambda item: reviews[item.id].time)


def submit_item(collection: Collection, item: Item) -> None:
    """Mark `item` done and submit it as the current user. A valid approval stays."""
    with collection.edit_document(REVIEW_DOCUMENT, ReviewRecords) as reviews:
        revision, previous = _set_done(collection, item, True), reviews.get(item.id)
        if not (previous and previous.state != "returned" and previous.revision == revision):
            comment = previous.comment if previous else ""
            username = get_current_user().name
            reviews[item.id] = ReviewRecord("submitted", username, comment, revision, get_timestamp())


def approve_item(collection: Collection, item: Item) -> None:
    """Mark `item` done and approve its current labels. Only the collection's owner may."""
    collection.require_ownership()
    with collection.edit_document(REVIEW_DOCUMENT, ReviewRecords) as reviews:
        labeler, revision = _find_labeler(collection, item, reviews), _set_done(collection, item, True)
        reviews[item.id] = ReviewRecord("approved", labeler, "", revision, get_timestamp())


def return_item(collection: Collection, item: Item, comment: str) -> None:
    """Send `item` back to its labeler. It is no longer done, so its unlabelled text is not background."""
    collection.require_ownership()
    if not 0 < len(comment := comment.strip()) <= MAX_COMMENT_LENGTH:
        raise InvalidInputError(
            f"A comment needs 1 to {MAX_COMMENT_LENGTH:,} characters, not {len(comment):,}."
        )
    with collection.edit_document(REVIEW_DOCUMENT, ReviewRecords) as reviews:
        labeler, revision = _find_labeler(collection, item, reviews), _set_done(collection, item, False)
        reviews[item.id] = ReviewRecord("returned", labeler, comment, revision, get_timestamp())


def _set_done(collection: Collection, item: Item, is_done: bool) -> int:
    """Set the "done" mark if it differs, and return the labels' revision."""
    store = collection.get_annotation_store(ANNOTATION_STORE)
    labels = store.read(item.id)
    if labels.done != is_done:
        labels = store.apply(item.id, [set_mark(DONE_MARK, is_done)], author="paarvai")
    return labels.revision


def _find_labeler(collection: Collection, item: Item, reviews: ReviewRecords) -> str:
    """Return who submitted `item`, else who added most of its shapes, else the current user."""
    if item.id in reviews:
        return reviews[item.id].labeler
    creators = list(collection.get_annotation_store(ANNOTATION_STORE).read(item.id).creators.values())
    return max(sorted(set(creators)), key=creators.count, default=get_current_user().name)
