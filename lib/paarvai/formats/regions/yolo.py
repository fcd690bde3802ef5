"""YOLO: a text file per image, with coordinates as fractions of the image's sides.

A row is `class center_x center_y width height`, or `class x1 y1 x2 y2 ...` for an oriented box or a polygon.
Class names are in a YAML file, `classes.txt` or `obj.names`, beside the label file or in a parent directory.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.core.shapes import Shape
from paarvai.formats.parsing import Size, parse_points
from paarvai.formats.regions.records import TEXT_FLAG, AnnotatedRegion, Annotation, ClassIndex, LabeledImage
from paarvai.formats.regions.rows import parse_rows
from paarvai.formats.text_files import read_text
from paarvai.imaging.quads import make_rectangle

FORMAT_NAME = "YOLO"
CLASS_FILE_SUFFIXES = (".yaml", ".yml", ".names")
IMAGE_DIRECTORY, LABEL_DIRECTORY = "images/train/", "labels/train/"
EXPORTED_CLASSES = ("text", "dont-care")
MAX_OVERHANG = 0.5  # of a side, by which a corner of an oriented box may lie outside the image
MAX_CLASS_FILE_BYTES = 1_000_000
PARENT_SEARCH_DEPTH = 3  # from labels/train/ to the root of the data set
DETECTION_ROW_COUNT = 20


class _ClassFile(NamedTuple):
    names: dict[int, str]  # by class index
    is_text: bool = False  # whether it says that its classes are kinds of text
    is_pose: bool = False


def is_yolo(rows: dict[int, str]) -> bool:
    """Return whether at least half of the first `rows` are a class index and four or more fractions."""
    sample, match_count = list(islice(rows.values(), DETECTION_ROW_COUNT)), 0
    for row in sample:
        with suppress(ValueError):
            match_count += bool(np.any(_split_row(row)[1] % 1))
    return 2 * match_count >= len(sample) > 0


def is_class_file(path: Path) -> bool:
    """Return whether the name of `path` is that of a list of classes."""
    return path.name.lower() == "classes.txt" or path.suffix.lower() in CLASS_FILE_SUFFIXES


def read(path: Path, rows: dict[int, str]) -> Annotation:
    """Parse the `split_rows` of `path`, which labels the image of the same stem."""
    classes = _find_class_file(path)
    if classes.is_pose:
        raise InvalidInputError(
            f"{path.name} is of a YOLO pose data set (kpt_shape): keypoints are not regions"
        )

    def parse_row(row: str) -> AnnotatedRegion:
        class_index, values = _split_row(row)
        if len(values) == 4 and values[2:].min() >= 0:
            center, half_size = values[:2], values[2:] / 2
            outline = make_rectangle(*center - half_size, *center + half_size)
        elif len(outline := parse_points(values)) < 3:
            raise ValueError(f"{row[:60]!r} has a negative size")
        class_name = classes.names.get(class_index, f"class {class_index}")
        return AnnotatedRegion.from_class(
            lambda: [outline], class_name, {TEXT_FLAG: classes.is_text}, f"the row {row[:40]!r}"
        )

    regions, errors = parse_rows(path, rows, parse_row, "a YOLO box or polygon without a confidence")
    return Annotation(path, FORMAT_NAME, (path.stem,), regions, errors=errors, is_normalized=True)


def _split_row(row: str) -> tuple[int, np.ndarray]:
    fields = re.split(r"[;\s]+", row.replace('"', "").strip())
    if len(fields) == 1 or fields[0].endswith(","):  # otherwise a comma is a decimal mark
        fields = row.replace('"', "").split(",")
    class_index, *values = (float(field.replace(",", ".")) for field in fields if field.strip())
    is_in_range = all(-MAX_OVERHANG <= value <= 1 + MAX_OVERHANG for value in values)
    if not (class_index.is_integer() and class_index >= 0 and len(values) >= 4 and is_in_range):
        raise ValueError(f"{row[:60]!r} is not a class index and four or more fractions")
    return int(class_index), np.array(values)


def _find_class_file(path: Path) -> _ClassFile:
    for directory in islice(path.absolute().parents, PARENT_SEARCH_DEPTH):
        with suppress(OSError):
            for class_file in _list_class_files(directory, directory.stat().st_mtime_ns):
                if classes := _read_class_file(class_file, class_file.stat().st_mtime_ns):
                    return classes
    return _ClassFile({})


@lru_cache(maxsize=16)  # thousands of label files share a directory; `mtime_ns` invalidates the entry
def _list_class_files(directory: Path, mtime_ns: int) -> list[Path]:
    return sorted(filter(is_class_file, directory.glob("[!.]*")))


@lru_cache(maxsize=16)
def _read_class_file(path: Path, mtime_ns: int) -> _ClassFile | None:
    """Return None if `path` is an unrelated or invalid file."""
    import yaml

    with suppress(InvalidInputError, yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError):
        text = read_text(path, MAX_CLASS_FILE_BYTES)
        if path.suffix.lower() in (".txt", ".names"):
            return _ClassFile(dict(enumerate(text.strip().splitlines()))) if text.strip() else None
        document = yaml.load(text, yaml.BaseLoader)  # this loader gives only strings, lists and dicts
        names = document["names"]
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        names = {int(index): name for index, name in pairs if isinstance(name, str)}
        return _ClassFile(names, document.get(TEXT_FLAG) == "true", "kpt_shape" in document)
    return None


def _write(
    get_values: Callable[[Shape, Size], np.ndarray], images: Iterable[LabeledImage], directory_name: str
) -> Iterator[tuple[str, bytes]]:
    classes = ClassIndex(*EXPORTED_CLASSES)
    for image in images:
        classes.add_image(image)
        rows = []
        for polygon in image.polygons:
            values = " ".join(f"{value:.6f}" for value in get_values(polygon, image.size).ravel())
            rows.append(f"{classes.indices[polygon.category or polygon.label]} {values}\n")
        yield f"{LABEL_DIRECTORY}{Path(image.name).stem}.txt", "".join(rows).encode()
    quoted_names = (json.dumps(name, ensure_ascii=False) for name in classes.indices)
    names = "".join(f"  {index}: {name}\n" for index, name in enumerate(quoted_names))
    split = IMAGE_DIRECTORY.rstrip("/")
    splits = f"train: {split}\nval: {split}  # replace with held-out images\n"
    yield "data.yaml", f"{splits}{TEXT_FLAG}: true\nnames:\n{names}".encode()


def _compute_polygon(polygon: Shape, size: Size) -> np.ndarray:
    """Clip the vertices, since Ultralytics discards an image with a coordinate outside [0, 1]."""
    return np.divide(polygon.points, size).clip(0, 1)


def _compute_box(polygon: Shape, size: Size) -> np.ndarray:
    points = _compute_polygon(polygon, size)
    top_left, bottom_right = points.min(axis=0), points.max(axis=0)
    return np.concatenate([(top_left + bottom_right) / 2, bottom_right - top_left])


def _compute_oriented_box(polygon: Shape, size: Size) -> np.ndarray:
    corners = np.array(polygon.points, np.float32)
    if len(corners) != 4:
        corners = cv2.boxPoints(cv2.minAreaRect(corners))
    return (corners / size).clip(0, 1)


# Each yields the name and content of a label file for each image, and then of data.yaml.
write_boxes = partial(_write, _compute_box)
write_oriented_boxes = partial(_write, _compute_oriented_box)
write_polygons = partial(_write, _compute_polygon)
