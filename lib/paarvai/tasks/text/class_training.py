"""Fitting the region classifier on a collection's labels."""

import io
from collections.abc import Sequence
from functools import partial

import numpy as np

from paarvai.core.progress import Progress, track_progress
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.text.ground_truth import read_ground_truth
from paarvai.tasks.text.labels import ANNOTATION_STORE, ENGINE, ITEM_STORE
from paarvai.textfind.region_classifier import RegionClassifier, jitter_polygon
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

MAX_REGIONS_PER_CLASS = 24  # of one image; more of a dense page add little
MAX_LONG_SIDE = 4096


def fit_classifier(
    collection: Collection, items: Sequence[Item], progress: Progress
) -> RegionClassifier | None:
    """Fit on the boxes and polygons of those `items` that state classes. Return None if none does."""
    store, features, categories = collection.get_annotation_store(ANNOTATION_STORE), [], []
    backbone = ModelReference.from_pretrained(ENGINE, "auto")
    for item in track_progress(items, progress, "Learning the classes"):
        labels = store.read(item.id)
        if any(shape.category for shape in labels.shapes):
            key = "text-class-samples", backbone.get_cache_key(), collection.id, item.id, labels.revision
            content = collection.workspace.cache.get_or_compute_bytes(
                key, partial(_encode_samples, collection, item)
            )
            with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
                features += list(arrays["features"])
                categories += arrays["categories"].tolist()
    return RegionClassifier.fit(np.array(features), categories) if any(categories) else None


def _encode_samples(collection: Collection, item: Item) -> bytes:
    """Return an `.npz` of the features and classes of sampled regions, each also in a jittered copy."""
    from paarvai.textfind.region_features import compute_region_features

    truth, rng = read_ground_truth(collection, item, MAX_LONG_SIDE), np.random.default_rng(0)
    categories = np.array(truth.categories if truth.has_classes else (), str)
    indices = [
        index
        for name in np.unique(categories)
        for index in rng.permutation(np.flatnonzero(categories == name))[:MAX_REGIONS_PER_CLASS]
    ]
    polygons = [truth.polygons[index] for index in indices]
    polygons += [jitter_polygon(polygon, rng) for polygon in polygons]
    image = collection.get_item_store(ITEM_STORE).load_image(item, MAX_LONG_SIDE)
    features = compute_region_features(image, polygons)
    np.savez(buffer := io.BytesIO(), features=features, categories=categories[indices * 2])
    return buffer.getvalue()
