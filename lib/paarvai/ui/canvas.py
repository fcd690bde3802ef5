"""The Python interface of the canvas component, `static/canvas.js`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import streamlit as st

from paarvai.core import palette
from paarvai.core.shapes import Point, Shape
from paarvai.server import urls
from paarvai.server.context import get_workspace
from paarvai.ui.components import load_component
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class CanvasImage:
    """The image on a canvas. A new `identity` resets the zoom and the selection; a new `url` does not."""

    identity: str
    size: tuple[int, int]  # width, height of the coordinate system, in pixels
    url: str
    detail_url: str = ""  # a larger version, loaded on zooming in
    labels_url: str = ""  # if empty, shapes stay in the tab and reach the page in events
    item: str = ""

    @classmethod
    def from_item(cls, collection: Collection, store_name: str, item: Item, layer_name: str = "") -> Self:
        """Describe a stored item. With a `layer_name`, the canvas shows and saves that layer's shapes."""
        url = urls.build_item_url(collection, store_name, item)
        is_large = max(item.size) > urls.SCREEN_SIZE
        detail_url = urls.build_item_url(collection, store_name, item, urls.DETAIL_SIZE) if is_large else ""
        labels_url = urls.build_labels_url(collection, store_name, layer_name, item) if layer_name else ""
        return cls(f"{collection.id}/{item.id}/{layer_name}", item.size, url, detail_url, labels_url, item.id)

    @classmethod
    def from_array(cls, identity: str, image: np.ndarray, lossless: bool = False) -> Self:
        """Describe a uint8 gray, RGB or RGBA array."""
        return cls(identity, (image.shape[1], image.shape[0]), urls.publish_image(image, lossless))


@dataclass(frozen=True)
class LabelClass:
    """A class that shapes can be given. `name` is stored as `Shape.label`, and `category` as its own."""

    name: str
    title: str
    color: str
    key: str = ""
    category: str = ""


@dataclass(frozen=True)
class LayerToggle:
    """Shows or hides the overlay `name`, or the built-in layer "labels" or "suggestions"."""

    name: str
    title: str
    color: str
    key: str = ""
    visible: bool = True


@dataclass(frozen=True)
class CanvasCommand:
    """A button with a shortcut. The page receives the event `name` once every action is saved."""

    name: str
    title: str
    key: str = ""  # such as "D", "Enter" or "ArrowLeft"; one such as "Alt+A" also works in a text field
    accepts: bool = False  # first accepts the suggestions and marks the item done
    toggles: str = ""  # first inverts this mark
    primary: bool = False


@dataclass(frozen=True)
class CanvasEvent:
    """A command or interaction that reran the page."""

    name: str  # a command's name, "changed", "select" or "pick"
    selected: list[str]
    point: Point | None
    shapes: list[Shape]  # empty if the canvas saves to an annotation store


def render_canvas(
    key: str,
    image: CanvasImage,
    *,
    tools: Sequence[str] = ("pick",),
    classes: Sequence[LabelClass] = (),
    commands: Sequence[CanvasCommand] = (),
    layer_toggles: Sequence[LayerToggle] = (),
    overlays: Mapping[str, str] | None = None,
    suggestions: Sequence[Shape] = (),
    model: str = "",
    dismiss_as: str = "",
    prediction_url: str = "",
    note: str = "",
    guides: Sequence[Shape] = (),
    shape_colors: Mapping[str, str] | None = None,
    captions: str = "",
    transcribe: bool = False,
    fixed_corners: bool = False,
    selected: Sequence[str] | None = None,
    item_state: str = "",
    events: Sequence[str] = (),
    on_event: Callable[[CanvasEvent], None] | None = None,
    prefetch: Sequence[str] = (),
    height: str = "560px",
) -> None:
    """Render an image to draw or pick on. In a fragment, it would not survive a server restart.

    Args:
        key: The widget key.
        image: The image, and where its labels are saved.
        tools: Of "select", "brush", "eraser", "box", "polygon" and "pick". The first is the default.
        classes: The classes of new shapes. The first is the default.
        commands: Buttons that send an event.
        layer_toggles: Buttons that show or hide a layer.
        overlays: Image URLs by layer name. Each is scaled to cover the image.
        suggestions: Dashed shapes. Editing one accepts it.
        model: The name of the model that is recorded with accepted `suggestions`.
        dismiss_as: The label that a deleted suggestion is saved with. If empty, it cannot be deleted.
        prediction_url: Fetched after each save, for `suggestions`, `overlays`, `model`, `note`, `revision`.
        note: Text under the image, if there is no `prediction_url`.
        guides: Outlines that cannot be selected.
        shape_colors: Colors by shape id. They override those of `classes`.
        captions: The field that is drawn above each shape: "text", "label" or "".
        transcribe: Whether the selected shape's text can be edited.
        fixed_corners: Whether a polygon's vertices can only be moved, not inserted or removed.
        selected: The ids of shapes to select whenever this value changes.
        item_state: The `LabelSummary.state` that the page shows. The page reruns when a save changes it.
        events: Which of "changed", "select" and "pick" rerun the page.
        on_event: Called with the event before that rerun.
        prefetch: URLs that the user is likely to need next.
        height: A CSS length.
    """

    def forward_event() -> None:
        event: dict[str, Any] | None = st.session_state[key].get("event")
        # A key that was pressed twice must not act on the image that the first press opened.
        if on_event and event and event["identity"] == image.identity:
            point = tuple(event["point"]) if "point" in event else None
            on_event(
                CanvasEvent(event["name"], event["selected"], point, list(map(Shape.unpack, event["shapes"])))
            )

    data = {
        "key": key,
        "workspace": get_workspace().id,
        "identity": image.identity,
        "item": image.item,
        "item_state": item_state,
        "size": image.size,
        "image": {"url": image.url, "detail_url": image.detail_url, "url_long_side": urls.SCREEN_SIZE},
        "labels_url": image.labels_url,
        "prediction_url": prediction_url,
        "tools": list(tools),
        "classes": list(map(asdict, classes)),
        "commands": list(map(asdict, commands)),
        "layers": list(map(asdict, layer_toggles)),
        "overlays": dict(overlays or {}),
        "suggestions": [shape.pack() for shape in suggestions],
        "model": model,
        "dismiss_as": dismiss_as,
        "note": note,
        "guides": [shape.pack() for shape in guides],
        "shape_colors": dict(shape_colors or {}),
        "default_color": palette.SKY,
        "captions": captions,
        "transcribe": transcribe,
        "fixed_corners": fixed_corners,
        "selected": list(selected) if selected is not None else None,
        "events": list(events),
        "prefetch": list(prefetch),
        "height": height,
    }
    with st.container(
        key=f"{key}-frame"
    ):  # without a keyed container, a rerun can remount it and reset the zoom
        load_component("canvas")(
            key=key, data=data, on_event_change=forward_event, on_outdated_change=lambda: None
        )
