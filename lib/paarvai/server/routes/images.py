"""Images of items, and images that pages compute. A URL always names the same content."""

from starlette.responses import Response
from starlette.routing import Route

from paarvai.core.errors import NotFoundError
from paarvai.server import urls
from paarvai.server.endpoints import IMMUTABLE_HEADERS, endpoint
from paarvai.tasks.images import render_preview
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

LONG_SIDES = (urls.THUMBNAIL_SIZE, urls.CARD_SIZE, urls.SCREEN_SIZE, urls.DETAIL_SIZE)


def get_item_image(collection: Collection, store_name: str, item: Item, long_side: int) -> Response:
    """Return `item` as a JPEG of at most `long_side` pixels."""
    if long_side not in LONG_SIDES:
        raise NotFoundError(f"long_side must be one of {LONG_SIDES}, got {long_side}")
    return Response(
        render_preview(collection, store_name, item, long_side), 200, IMMUTABLE_HEADERS, "image/jpeg"
    )


@endpoint
def get_temporary_image(name: str) -> Response:
    """Return an image from `urls.publish_image`."""
    if content := urls.get_published_image(name):
        return Response(content, 200, IMMUTABLE_HEADERS, f"image/{name.rpartition('.')[2]}")
    raise NotFoundError(f"temporary image {name!r} not found; reload the page")


ROUTES = [
    Route("/pictures/{collection}/{store_name}/{item}/{long_side:int}", endpoint(get_item_image)),
    Route("/scratch/{name}", get_temporary_image),
]
