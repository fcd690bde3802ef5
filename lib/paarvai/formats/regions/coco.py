"""COCO instances: one JSON file for a set of images. A crowd is don't-care."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from paarvai.core.regions import PLAIN_CLASS
from paarvai.core.shapes import Shape
from paarvai.formats.parsing import Outline, catch_parse_error, normalize_text, parse_points, parse_size
from paarvai.formats.regions.label_studio import remove_upload_prefix
from paarvai.formats.regions.records import (
    DONT_CARE_TEXT,
    TEXT_FLAG,
    AnnotatedRegion,
    Annotation,
    ClassIndex,
    LabeledImage,
    decode_rle,
    get_class_name,
    make_rotated_box,
)
from paarvai.imaging.contours import trace_polygons

FORMAT_NAME = "COCO"
# Marks an export, in which an unlabelled image is don't-care all over and one without regions has no text.
EXPORT_DESCRIPTION = "Text regions from Paarvai. A crowd is don't-care."


def is_coco(document: Any) -> bool:
    """Return whether parsed JSON has COCO's top-level keys."""
    return isinstance(document, dict) and "images" in document and "annotations" in document


def read(path: Path, document: Any) -> list[Annotation]:
    """Return an Annotation for each image in `document`, the parsed content of `path`."""
    categories = {str(category["id"]): category for category in document.get("categories", ())}
    images = {str(image["id"]): image for image in document["images"]}
    if len(images) < len(document["images"]):
        raise ValueError(f"its {len(document['images'])} images have only {len(images)} distinct ids")
    regions: dict[str, list[AnnotatedRegion]] = defaultdict(list)
    errors: dict[str, list[str]] = defaultdict(list)
    for number, instance in enumerate(document["annotations"], start=1):
        image_id, name = str(instance["image_id"]), f"annotation {instance.get('id', number)}"
        images.setdefault(image_id, {"file_name": f"image id {image_id[:60]}"})  # reported as missing
        with catch_parse_error(errors[image_id], name, path):
            regions[image_id].append(_parse_instance(instance, categories, name))
    info = document["info"] if isinstance(document.get("info"), dict) else {}
    annotations = []
    for image_id, image in images.items():
        names: tuple[str, ...] = (normalize_text(image["file_name"]),)
        if info.get("contributor") == "Label Studio":
            names += (remove_upload_prefix(names[0]),)
        annotations.append(
            Annotation(
                path,
                FORMAT_NAME,
                names,
                regions[image_id],
                parse_size(image.get("width"), image.get("height")),
                errors=errors[image_id],
                may_be_unlabeled=info.get("description") != EXPORT_DESCRIPTION,
            )
        )
    return annotations


def _parse_instance(instance: Any, categories: dict[str, Any], name: str) -> AnnotatedRegion:
    category = categories.get(str(instance["category_id"]), {"name": f"category {instance['category_id']}"})
    attributes = instance["attributes"] if isinstance(instance.get("attributes"), dict) else {}
    fields = {**attributes, **instance, TEXT_FLAG: category.get("supercategory") == PLAIN_CLASS}
    if "occluded" in attributes and isinstance(instance.get("segmentation"), dict):
        fields.pop("iscrowd", None)  # CVAT sets it on every brush mask, because only crowds may use RLE
    outlines = partial(_compute_outlines, instance, attributes)
    return AnnotatedRegion.from_class(outlines, category["name"], fields, name)


def _compute_outlines(instance: Any, attributes: Any) -> Iterable[Outline]:
    segmentation = instance.get("segmentation")
    if isinstance(segmentation, dict):
        (height, width), counts = segmentation["size"], segmentation["counts"]
        run_lengths = _decode_compressed_rle(counts) if isinstance(counts, str) else counts
        return (outline[::-1, ::-1] for outline in trace_polygons(decode_rle(run_lengths, width, height)))
    if segmentation:
        parts = map(parse_points, segmentation if isinstance(segmentation[0], list) else [segmentation])
        if polygons := [part for part in parts if len(part) >= 3]:
            return polygons
    if len(box := instance["bbox"]) != 4:
        raise ValueError(f"it has no polygon, and its bbox has {len(box)} values instead of 4")
    x, y, width, height = map(float, box)
    return [make_rotated_box(x, y, x + width, y + height, float(attributes.get("rotation", 0)))]


def _decode_compressed_rle(counts: str) -> list[int]:
    """Decode signed, little-endian 5-bit groups. From the fourth on, each adds to the run two before."""
    run_lengths: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in counts):
        value, shift = value | (code & 31) << shift, shift + 5
        if not 0 <= code < 64 or shift > 40:
            raise ValueError(f"its compressed RLE is corrupt after {len(run_lengths)} runs")
        if not code & 32:
            value -= 1 << shift if code & 16 else 0
            run_lengths.append(value + (run_lengths[-2] if len(run_lengths) > 2 else 0))
            value = shift = 0
    return run_lengths


def write(images: Iterable[LabeledImage], directory_name: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of the one file for all `images`."""
    records: list[dict[str, Any]] = []
    instances: list[dict[str, Any]] = []
    classes = ClassIndex(PLAIN_CLASS)
    for image_id, image in enumerate(images, start=1):
        classes.add_image(image)
        width, height = image.size
        records.append({"id": image_id, "file_name": image.name, "width": width, "height": height})
        for polygon in image.polygons:
            category_id = classes.indices[get_class_name(polygon)] + 1
            instances.append(
                {
                    "id": len(instances) + 1,
                    "image_id": image_id,
                    "category_id": category_id,
                    **_build_instance(polygon),
                }
            )
    document = {
        "info": {"description": EXPORT_DESCRIPTION},
        "licenses": [],
        "categories": [
            {"id": index + 1, "name": name, "supercategory": PLAIN_CLASS}
            for name, index in classes.indices.items()
        ],
        "images": records,
        "annotations": instances,
    }
    yield "annotations.json", json.dumps(document).encode()


def _build_instance(polygon: Shape) -> dict[str, Any]:
    left, top, right, bottom = polygon.get_bounds()
    return {
        "segmentation": [[value for point in polygon.points for value in point]],
        "area": round(cv2.contourArea(np.array(polygon.points, np.float32)), 2),
        "bbox": [left, top, round(right - left, 2), round(bottom - top, 2)],
        "iscrowd": int(polygon.label == "dont-care"),
        "transcription": polygon.text if polygon.text != DONT_CARE_TEXT else "",
    }
