"""The Label page's live prediction, which the canvas fetches after each save."""

from typing import Any

from starlette.routing import Route

from paarvai.core import palette
from paarvai.core.errors import NotFoundError
from paarvai.server import urls
from paarvai.server.endpoints import inference_endpoint
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import format_count
from paarvai.tasks.text.labels import ENGINE, ITEM_STORE, METHODS
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

PREDICTION_OPACITY, MAX_UNCERTAINTY_OPACITY = 0.35, 0.85


def build_prediction_url(
    collection: Collection, item: Item, method: str, version_id: str, transcribe: bool = False
) -> str:
    """Return the URL of `get_prediction`. `version_id` only makes the canvas notice a change of model."""
    query = f"version={version_id}" + ("&transcribe=1" if transcribe else "")
    return urls.build_api_url(f"/advice/{collection.id}/{ITEM_STORE}/{item.id}/{method}?{query}")


@inference_endpoint
def get_prediction(collection: Collection, item: Item, method: str, transcribe: str = "") -> dict[str, Any]:
    """Return the suggestions, overlay URLs and status note of the active model of `method` for `item`."""
    from paarvai.imaging.colorize import build_color_overlay
    from paarvai.tasks.text.preannotation import preannotate_item

    if method not in METHODS:
        raise NotFoundError(f"The text methods are {', '.join(METHODS)}; there is no {method!r}.")
    reference = ModelReference.from_active(collection, ENGINE, method)
    preannotation = preannotate_item(collection, item, reference, bool(transcribe))
    detection, suggestions = preannotation.detection, preannotation.suggestions
    refinement = ", adjusted to your labels on this image" if preannotation.is_refined else ""
    count = format_count(len(suggestions), "suggestion")
    reading = f" Reading {preannotation.unread_count:,} more." if preannotation.unread_count else ""
    overlays = {
        "prediction": build_color_overlay(detection.mask() * PREDICTION_OPACITY, palette.PREDICTION),
        "uncertainty": build_color_overlay(
            detection.uncertainty * MAX_UNCERTAINTY_OPACITY, palette.UNCERTAINTY
        ),
    }
    return {
        "revision": preannotation.revision,
        "model": reference.title,
        "note": f"{count} from {reference.title}{refinement}.{reading}",
        "is_partial": preannotation.unread_count > 0,
        "suggestions": [shape.pack() for shape in suggestions],
        "overlays": {name: urls.publish_image(overlay) for name, overlay in overlays.items()},
    }


ROUTES = [Route("/advice/{collection}/{store_name}/{item}/{method}", get_prediction)]
