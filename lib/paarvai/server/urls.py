"""URLs of the API, and the in-memory store of images that pages compute."""

import hashlib
import threading
from collections import OrderedDict
from typing import TYPE_CHECKING

from paarvai.server.context import get_workspace
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

if TYPE_CHECKING:
    import numpy as np

THUMBNAIL_SIZE, CARD_SIZE, SCREEN_SIZE, DETAIL_SIZE = 160, 480, 1600, 8192  # long sides, in pixels
MAX_TEMPORARY_IMAGE_BYTES = 96_000_000
OUTBOX_RELAY_URL = "/paarvai/outbox-relay-1.html"

_temporary_images: OrderedDict[str, bytes] = OrderedDict()
_temporary_images_lock = threading.Lock()


def build_api_url(path: str = "") -> str:
    """Prefix `path` with the workspace's token, which excludes other sites and other workspaces."""
    return f"/paarvai/{get_workspace().token}{path}"


def build_item_url(collection: Collection, store_name: str, item: Item, long_side: int = SCREEN_SIZE) -> str:
    """Return the URL of `item` as a JPEG. `long_side` is one of the `*_SIZE` constants."""
    return build_api_url(f"/pictures/{collection.id}/{store_name}/{item.id}/{long_side}")


def build_labels_url(collection: Collection, store_name: str, layer_name: str, item: Item) -> str:
    """Return the URL that reads and saves the labels of `item` in the layer `layer_name`."""
    return build_api_url(f"/labels/{collection.id}/{store_name}/{item.id}/{layer_name}")


def publish_image(image: np.ndarray, lossless: bool = False) -> str:
    """Serve `image` from a least-recently-published cache of `MAX_TEMPORARY_IMAGE_BYTES`, and return its URL.

    Args:
        image: uint8, of shape (height, width), (height, width, 3) or (height, width, 4).
        lossless: Encode as PNG rather than JPEG. RGBA is always PNG.
    """
    from paarvai.imaging.encode import encode_jpeg, png

    lossless = lossless or (image.ndim == 3 and image.shape[2] == 4)
    content = png(image) if lossless else encode_jpeg(image)
    name = f"{hashlib.sha256(content).hexdigest()[:24]}.{'png' if lossless else 'jpeg'}"
    with _temporary_images_lock:
        _temporary_images[name] = content
        _temporary_images.move_to_end(name)
        byte_count = sum(map(len, _temporary_images.values()))
        while byte_count > MAX_TEMPORARY_IMAGE_BYTES and len(_temporary_images) > 1:
            byte_count -= len(_temporary_images.popitem(last=False)[1])
    return build_api_url(f"/scratch/{name}")


def get_published_image(name: str) -> bytes | None:
    """Return the encoded image, or None if it was evicted."""
    return _temporary_images.get(name)
