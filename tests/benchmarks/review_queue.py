"""How many injected label errors lie at the head of the review queue.

    python -m tests.benchmarks.review_queue DATA [WORKSPACE]

The errors are injected before the folds are trained. Given a WORKSPACE, a second run reuses the predictions.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from paarvai.core.geometry import build_geometry
from paarvai.core.shapes import Shape
from paarvai.tasks.review.predictions import list_finished_items, predict_out_of_fold, read_predicted_regions
from paarvai.tasks.review.queue import build_review_queue
from paarvai.tasks.text.importing import import_photos
from paarvai.workspace.operations import delete_shape, put_shape
from paarvai.workspace.store import Workspace
from tests.benchmarks.tables import print_table

# By name: the role, the images under DATA/text, and how many of them. The pretrained model saw none.
SETS = {
    "WildReceipt": ("development", "test/wildreceipt*.jpg", 20),
    "MSRA-TD500": ("development", "test/td500*.jpg", 35),
    "Manuscripts": ("development", "domains/manuscript/train/*.jpg", 30),
    "Other manuscript pages": ("held out", "domains/manuscript/test/*.jpg", 30),
}
ERROR_KINDS = ("deleted", "shifted", "misclassed")
ERROR_FRACTION, HEAD_FRACTION = 0.05, 0.10
SHIFT_RANGE = 0.25, 0.5  # of the box's own side, along that side: an IoU of 0.6 to 0.33 with the original


def build_error_operation(kind, shape, rng):
    if kind == "deleted":
        return delete_shape(shape.id)
    if kind == "misclassed":
        return put_shape(replace(shape, label="non-text"))
    corners = cv2.boxPoints(cv2.minAreaRect(np.array(shape.get_outline(), np.float32)))
    side_index = rng.integers(4)
    offset = (corners[side_index] - corners[side_index - 1]) * rng.uniform(*SHIFT_RANGE)
    return put_shape(replace(shape, points=tuple(map(tuple, (shape.points + offset).tolist()))))


def inject_errors(collection, rng):
    """Return the number of text labels, and the kind, item id and original shape of each error."""
    store = collection.get_annotation_store("regions")
    labels = [
        (item.id, shape)
        for item in list_finished_items(collection)
        for shape in store.read(item.id).shapes
        if shape.label == "text"
    ]
    errors = []
    for count, index in enumerate(rng.permutation(len(labels))[: round(ERROR_FRACTION * len(labels))]):
        kind, (item_id, shape) = ERROR_KINDS[count % len(ERROR_KINDS)], labels[index]
        store.apply(item_id, [build_error_operation(kind, shape, rng)])
        errors.append((kind, item_id, shape.pack()))
    return {"label_count": len(labels), "errors": errors}


def prepare_collection(workspace, data, name):
    _, pattern, image_count = SETS[name]
    collection = workspace.collection(name, create=True)
    with collection.edit_document("injected") as injected:
        if not injected:
            import_photos(collection, sorted((data / "text").glob(pattern))[:image_count])
            injected.update(inject_errors(collection, np.random.default_rng(0)))
    if any(read_predicted_regions(collection, item) is None for item in list_finished_items(collection)):
        predict_out_of_fold(collection)
    return collection


def is_pointed_at(entry, kind, shape):
    """Return whether a queue entry names the changed label, or proposes text where a label was lost."""
    if entry.label:
        return entry.label.id == shape.id
    proposed, original = build_geometry(entry.correction), build_geometry(shape)
    return kind != "shifted" and proposed.intersection(original).area > 0.5 * min(
        proposed.area, original.area
    )


def measure_set(workspace, data, name):
    collection = prepare_collection(workspace, data, name)
    injected = collection.read_document("injected")
    head = build_review_queue(collection).entries[: round(HEAD_FRACTION * injected["label_count"])]
    detections = {kind: [] for kind in ERROR_KINDS}
    for kind, item_id, packed in injected["errors"]:
        shape = Shape.unpack(packed)
        detections[kind].append(any(item.id == item_id and is_pointed_at(e, kind, shape) for item, e in head))
    role, _, image_count = SETS[name]
    counts = [f"{sum(flags)} of {len(flags)}" for flags in detections.values()]
    recall = sum(map(sum, detections.values())) / len(injected["errors"])
    return [f"{name}, {role}", image_count, f"{injected['label_count']:,}", *counts, f"{recall:.0%}"]


def main(data, store=None):
    heading = ["Set", "Images", "Labels", *map(str.capitalize, ERROR_KINDS), "All"]
    with tempfile.TemporaryDirectory() as directory:
        workspace = Workspace(store or directory)
        print_table(heading, (measure_set(workspace, Path(data), name) for name in SETS))


if __name__ == "__main__":
    main(*sys.argv[1:])
