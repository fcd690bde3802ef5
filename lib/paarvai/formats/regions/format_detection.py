"""Detecting the format of a label file from its name and content, and reading it."""

import json
import re
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.core.shapes import Shape
from paarvai.formats import ocr_xml
from paarvai.formats.parsing import translate_parse_errors
from paarvai.formats.regions import (
    coco,
    cvat,
    icdar,
    label_studio,
    labelme,
    masks,
    msra,
    pascal_voc,
    ppocr,
    yolo,
)
from paarvai.formats.regions.records import AnnotatedRegion, Annotation, order_image_names
from paarvai.formats.regions.rows import split_rows
from paarvai.formats.text_files import read_text
from paarvai.formats.xml_text import get_root_tag

LABEL_SUFFIXES = (".txt", ".gt", ".json", ".xml", masks.MASK_SUFFIX)


class UnknownFormatError(InvalidInputError):
    """A file that shows no sign of being in any label format."""


def get_image_stems(path: Path) -> tuple[str, ...]:
    """Return the stems of the images that a label file's name may refer to, most likely first."""
    if path.suffix.lower() == ".png":
        return (re.sub(r"(?i)[-_.]mask$", "", path.stem),)
    return tuple(dict.fromkeys((re.sub(r"(?i)^gt_", "", path.stem), path.stem)))


def read_labels(path: Path) -> list[Annotation]:
    """Read a label file of any supported format, and return an Annotation for each image in it.

    Raises:
        UnknownFormatError: If the file does not seem to hold labels.
        InvalidInputError: If it does, but cannot be used at all.
    """
    suffix, stems = path.suffix.lower(), get_image_stems(path)
    if suffix == ".png":
        return [masks.read(path, stems[0])]
    if suffix in (".json", ".xml"):
        return (_read_json if suffix == ".json" else _read_xml)(path, read_text(path))
    is_label_file = suffix == ".gt" or path.name.lower().startswith(("gt_", "label.txt"))
    try:
        text = read_text(path)
        if ppocr.is_ppocr(text):
            is_label_file = True
            return ppocr.read(path, text)
        rows = split_rows(path, text)
        if suffix != ".gt" and yolo.is_yolo(rows):
            is_label_file = True
            return [yolo.read(path, rows)]
        shapes, errors = msra.parse_msra(path, rows) if suffix == ".gt" else icdar.parse_icdar(path, rows)
    except InvalidInputError as error:
        raise (InvalidInputError if is_label_file else UnknownFormatError)(str(error)) from error
    format_name = msra.FORMAT_NAME if suffix == ".gt" else icdar.FORMAT_NAME
    return [
        Annotation(path, format_name, stems, list(map(AnnotatedRegion.from_shape, shapes)), errors=errors)
    ]


def _read_json(path: Path, text: str) -> list[Annotation]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        error_type = (
            InvalidInputError if re.search(r'"(shapes|annotations|images)"', text) else UnknownFormatError
        )
        raise error_type(f"{path.name} is not valid JSON: {error}") from error
    for reader, is_in_format in (
        (labelme, labelme.is_labelme),
        (coco, coco.is_coco),
        (label_studio, label_studio.is_label_studio),
    ):
        if is_in_format(document):
            with translate_parse_errors(path, reader.FORMAT_NAME):
                return reader.read(path, document)
    raise UnknownFormatError(f"{path.name} is not LabelMe, COCO or Label Studio JSON")


def _read_xml(path: Path, text: str) -> list[Annotation]:
    root_tag = get_root_tag(text)
    for reader in (cvat, pascal_voc):
        if root_tag == reader.ROOT_TAG:
            with translate_parse_errors(path, reader.FORMAT_NAME):
                return reader.read(path, text)
    if root_tag not in ocr_xml.FORMAT_NAMES:
        raise UnknownFormatError(
            f"{path.name} is not CVAT, Pascal VOC, ALTO or PAGE XML: its root is {root_tag!r}"
        )
    return [
        Annotation(
            path,
            ocr_xml.FORMAT_NAMES[root_tag],
            order_image_names(path, page.image_name),
            [
                AnnotatedRegion.from_shape(Shape("polygon", "text", points, text=text))
                for points, text in page.lines
            ],
            page.size,
            errors=page.errors,
            may_be_unlabeled=True,
        )
        for page in ocr_xml.parse_ocr_xml(path, text)
        if not page.is_from_paarvai  # the lines that `paarvai read` found are predictions
    ]
