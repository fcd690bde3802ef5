"""Approve or return submitted images, and correct the labels that are probably wrong."""

from paarvai.tasks.review.predictions import TOPIC
from paarvai.ui.page import render_heading, render_tabs
from paarvai.ui.review.queue_view import render_queue
from paarvai.ui.review.submissions import render_submissions
from paarvai.ui.session import get_current_collection
from paarvai.ui.text.photos import get_photos_or_stop

collection = get_current_collection()
render_heading("Review")
items = get_photos_or_stop(
    collection, "Add photos and label them. Their labels can then be checked here.", TOPIC
)
tabs = {
    "Submitted": lambda: render_submissions(collection, items),
    "Probably wrong": lambda: render_queue(collection),
}
if collection.is_owned:
    render_tabs(tabs if collection.is_open else dict(reversed(tabs.items())))
else:
    render_submissions(collection, items)
