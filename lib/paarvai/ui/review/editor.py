"""The canvas of the Review page."""

from collections.abc import Callable, Sequence

from paarvai.core import palette
from paarvai.core.shapes import Shape
from paarvai.tasks.text.labels import ANNOTATION_STORE, ITEM_STORE
from paarvai.ui.canvas import CanvasCommand, CanvasEvent, CanvasImage, render_canvas
from paarvai.ui.text.classes import list_label_classes
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item


def render_review_canvas(
    collection: Collection,
    item: Item,
    commands: Sequence[CanvasCommand],
    on_event: Callable[[CanvasEvent], None],
    guides: Sequence[Shape] = (),
    selected: Sequence[str] = (),
) -> None:
    """Show the labels of `item` for correction. `guides` are drawn in the color of predictions."""
    render_canvas(
        "review",
        CanvasImage.from_item(collection, ITEM_STORE, item, ANNOTATION_STORE),
        tools=["select", "box", "polygon"],
        classes=list_label_classes(collection),
        commands=commands,
        guides=guides,
        shape_colors={guide.id: palette.PREDICTION for guide in guides},
        selected=selected,
        captions="text",
        transcribe=True,
        on_event=on_event,
        height="max(460px, 100vh - 180px)",
    )
