"""Label Studio's JSON export: a list of tasks, with coordinates in percent of the image's sides."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.formats.parsing import Outline, catch_parse_error, normalize_text, parse_points, parse_size
from paarvai.formats.regions.records import (
    NO_AREA,
    AnnotatedRegion,
    Annotation,
    check_mask_size,
    make_ellipse,
    rotate_points,
)
from paarvai.imaging.contours import trace_polygons
from paarvai.imaging.decode import open_image
from paarvai.imaging.quads import make_rectangle

FORMAT_NAME = "Label Studio JSON"
MIN_OPAQUE_ALPHA = 128
_UPLOAD_PREFIX = re.compile(r"(?<![^/\\])[0-9a-f]{8}(-|__)(?=[^/\\]+$)")
_GEOMETRY_KEYS = {"x", "points", "rle", "vertices", "imageDataURL"}


def is_label_studio(document: Any) -> bool:
    """Return whether parsed JSON is a task or a list of tasks."""
    tasks = document if isinstance(document, list) else [document]
    return any(
        isinstance(task, dict) and ({"data", "annotations"} <= task.keys() or "annotation_id" in task)
        for task in tasks
    )


def read(path: Path, document: Any) -> list[Annotation]:
    """Return an Annotation for each task in `document` that was annotated and not skipped."""
    annotations = []
    for task in document if isinstance(document, list) else [document]:
        if "annotation_id" in task:
            raise InvalidInputError(f"{path.name} is Label Studio's JSON-MIN; export its full JSON instead")
        if submissions := [entry for entry in task.get("annotations", ()) if not entry.get("was_cancelled")]:
            annotations.append(_parse_task(path, task, submissions))
    return annotations


def remove_upload_prefix(name: str) -> str:
    """Remove the random prefix that Label Studio adds to the name of an uploaded file."""
    return _UPLOAD_PREFIX.sub("", name)


def _parse_task(path: Path, task: Any, submissions: list[Any]) -> Annotation:
    submission = max(
        submissions[::-1], key=lambda entry: (bool(entry.get("ground_truth")), entry.get("updated_at") or "")
    )
    skipped = ["other annotation of the same picture"] * (len(submissions) - 1)
    results_by_id = defaultdict(list)  # a region's shape, class and text are results with one id
    for number, result in enumerate(submission["result"], start=1):
        if result.get("value", {}).keys() & _GEOMETRY_KEYS:
            results_by_id[result.get("id", number)].append(result)
        else:
            skipped.append("answer without a region")
    regions, errors, size = [], list[str](), None
    for region_id, results in results_by_id.items():
        with catch_parse_error(errors, name := f"region {region_id}", path):
            size = parse_size(results[0]["original_width"], results[0]["original_height"])
            regions += _parse_regions(results, name)
    names, has_answers = _get_image_names(task), bool(submission["result"])
    return Annotation(path, FORMAT_NAME, names, regions, size, skipped, errors, may_be_unlabeled=has_answers)


def _get_image_names(task: Any) -> tuple[str, ...]:
    """The image is a URL under a key that the project chose."""
    fields = task["data"]
    texts = [value for value in fields.values() if isinstance(value, str)]
    urls = [fields[key] for key in ("image", "ocr") if key in fields] or [
        text for text in texts if "/" in text
    ]
    names = [unquote(url.rpartition("?d=")[2].partition("?")[0]) for url in (urls or texts)[:1]]
    names = [normalize_text(name) for name in (*names, task.get("file_upload")) if name]
    if not names:
        raise ValueError(f"task {task.get('id')!r} names no image")
    return (*names, *map(remove_upload_prefix, names))


def _parse_regions(results: list[Any], name: str) -> list[AnnotatedRegion]:
    values = {key: value for result in results for key, value in result["value"].items()}
    class_names = [label for key, labels in values.items() if key.endswith("labels") for label in labels]
    text = values.get("text", "")
    attributes = {"text": " ".join(text) if isinstance(text, list) else text}
    outlines = partial(_compute_outlines, results[0])
    return [AnnotatedRegion.from_class(outlines, label, attributes, name) for label in class_names or [None]]


def _compute_outlines(result: Any) -> Iterable[Outline]:
    value, width, height = result["value"], result["original_width"], result["original_height"]
    pixels_per_percent = parse_points([width, height])[0] / 100
    if "rle" in value:
        return trace_polygons(_decode_brush_rle(bytes(value["rle"]), width, height))
    if "imageDataURL" in value:
        mask = _decode_bitmask(value["imageDataURL"])
        scale = np.divide((width, height), mask.shape[::-1])
        return (outline * scale for outline in trace_polygons(mask))
    if "points" in value:
        return [parse_points(value["points"]) * pixels_per_percent]
    if "radiusX" in value:
        outline = make_ellipse(0, 0, float(value["radiusX"]), float(value["radiusY"]))
    elif "height" in value:
        outline = make_rectangle(0, 0, float(value["width"]), float(value["height"]))
    else:
        return NO_AREA
    anchor = parse_points([value["x"], value["y"]]) * pixels_per_percent
    return [rotate_points(outline * pixels_per_percent, float(value.get("rotation") or 0), (0, 0)) + anchor]


def _decode_bitmask(data_url: str) -> np.ndarray:
    """Return the opaque pixels of the PNG in a base64 data URL."""
    with open_image(base64.b64decode(data_url.partition(",")[2])) as image:
        check_mask_size(*image.size)
        if not image.has_transparency_data:
            raise InvalidInputError(f"its bitmask has mode {image.mode}, without transparency")
        return np.asarray(image.convert("RGBA").getchannel("A")) >= MIN_OPAQUE_ALPHA


def _decode_brush_rle(packed: bytes, width: int, height: int) -> np.ndarray:
    """Decode RGBA values from a bit stream: a header of field widths, then repeated or literal runs."""
    check_mask_size(width, height)
    bits, position = f"{int.from_bytes(packed):0{8 * len(packed)}b}", 0

    def read_bits(count: int) -> int:
        nonlocal position
        position += count
        if position > len(bits):
            raise ValueError(f"a brush mask is truncated after {len(packed)} bytes")
        return int(bits[position - count : position], 2)

    value_count, value_bit_count = read_bits(32), read_bits(5) + 1
    length_bit_counts = [read_bits(4) + 1 for _ in range(4)]
    if value_count != 4 * width * height:
        raise ValueError(f"a brush mask has {value_count // 4} pixels, not {width} × {height}")
    opaque, index = np.zeros(width * height, bool), 0
    while index < value_count:
        is_repeated = read_bits(1)
        length = read_bits(length_bit_counts[read_bits(2)]) + 1
        for step in [length] if is_repeated else [1] * length:
            # Every fourth value is alpha.
            opaque[index // 4 : (index + step) // 4] = read_bits(value_bit_count) >= MIN_OPAQUE_ALPHA
            index += step
    return opaque.reshape(height, width)
