"""A model's detections on a collection's images, in the compact form that is cached and stored."""

import io

import numpy as np

from paarvai import textfind
from paarvai.tasks.models.predictions import read_out_of_fold_predictions
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.text.labels import ITEM_STORE
from paarvai.textfind.region_classifier import ClassifiedDetection
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item


def detect_in_item(collection: Collection, model: textfind.Model, item: Item) -> textfind.Detection:
    return model.find(collection.get_item_store(ITEM_STORE).load_image(item, model.max_input_side))


def encode_detection(detection: textfind.Detection) -> bytes:
    """Return the probability maps as a compressed `.npz` of uint8 arrays, with any classes.

    The threshold is not stored.
    """
    maps = {"probability": detection.probability, "kernel_probability": detection.kernel_probability}
    arrays = {name: np.rint(map_ * 255).astype(np.uint8) for name, map_ in maps.items() if map_ is not None}
    if isinstance(detection, ClassifiedDetection):
        arrays |= {"centers": detection.centers, "categories": np.array(detection.categories, str)}
    np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **arrays)
    return buffer.getvalue()


def decode_detection(content: bytes, threshold: float) -> textfind.Detection:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        maps = {name: array / np.float32(255) for name, array in arrays.items() if "probability" in name}
        if "categories" in arrays:
            categories = tuple(arrays["categories"].tolist())
            return ClassifiedDetection(
                threshold=threshold, centers=arrays["centers"], categories=categories, **maps
            )
    return textfind.Detection(threshold=threshold, **maps)


def list_scorable_items(collection: Collection, reference: ModelReference, items: list[Item]) -> list[Item]:
    """Return those of `items` that the model did not train on, or has an out-of-fold prediction for."""
    version = reference.get_version(collection)
    trained_ids = version.learnt_from if version else {}
    out_of_fold = read_out_of_fold_predictions(collection, reference)
    return [item for item in items if item.id in out_of_fold or item.id not in trained_ids]


def get_validation_detection(
    collection: Collection, reference: ModelReference, item: Item, threshold: float
) -> textfind.Detection:
    """Return the model's out-of-fold detection on `item` if it has one, else its own, cached."""
    content = read_out_of_fold_predictions(collection, reference).get(item.id)
    content = content or collection.workspace.cache.get_or_compute_bytes(
        ("text-detections", reference.get_cache_key(), item.id),
        lambda: encode_detection(detect_in_item(collection, reference.load(), item)),
    )
    return decode_detection(content, threshold)
