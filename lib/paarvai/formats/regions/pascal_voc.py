"""Pascal VOC: an XML file per image. A `difficult` object is don't-care.

Integer coordinates are one-based and inclusive, as in the benchmark. CVAT writes zero-based decimals.
"""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from paarvai.formats.parsing import Outline, catch_parse_error, parse_points, parse_size
from paarvai.formats.regions.records import (
    DONT_CARE_TEXT,
    TEXT_FLAG,
    AnnotatedRegion,
    Annotation,
    LabeledImage,
    get_class_name,
    make_rotated_box,
    order_image_names,
)
from paarvai.formats.xml_text import parse_xml, sanitize_xml_text

FORMAT_NAME = "Pascal VOC"
ROOT_TAG = "annotation"
IMAGE_DIRECTORY = "JPEGImages/"
_BOX_TAGS = ("xmin", "ymin", "xmax", "ymax")


def read(path: Path, text: str) -> list[Annotation]:
    """Parse `text`, the content of `path`."""
    root, regions, errors = parse_xml(text), [], list[str]()
    for number, element in enumerate(root.findall("object"), start=1):
        with catch_parse_error(errors, name := f"object {number}", path):
            pairs = element.findall("attributes/attribute")
            attributes = {child.tag: (child.text or "").strip() for child in element}
            attributes |= {pair.findtext("name", ""): pair.findtext("value", "") for pair in pairs}
            outlines = partial(_compute_outlines, element, attributes.get("rotation") or "0")
            regions.append(AnnotatedRegion.from_class(outlines, element.findtext("name"), attributes, name))
    names = order_image_names(path, root.findtext("filename", ""))
    size = parse_size(root.findtext("size/width"), root.findtext("size/height"))
    return [Annotation(path, FORMAT_NAME, names, regions, size, errors=errors)]


def _compute_outlines(element: Element, rotation: str) -> list[Outline]:
    if (polygon := element.find("polygon")) is not None:  # <pt><x/><y/></pt>, or <x1/><y1/><x2/>...
        return [parse_points([child.text for child in polygon.iter() if child.tag[0] in "xy"])]
    if element.find("robndbox") is not None:  # from roLabelImg
        x, y, width, height, radians = map(
            float, _get_fields(element, "robndbox", "cx", "cy", "w", "h", "angle")
        )
        box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        return [make_rotated_box(*box, math.degrees(radians))]
    fields = _get_fields(element, "bndbox", *_BOX_TAGS)
    left, top, right, bottom = map(float, fields)
    offset = 0 if any("." in field for field in fields) else 1
    return [make_rotated_box(max(left - offset, 0), max(top - offset, 0), right, bottom, float(rotation))]


def _get_fields(element: Element, parent_tag: str, *tags: str) -> list[str]:
    fields = {child.tag: child.text or "" for child in element.findall(f"{parent_tag}/*")}
    return [fields[tag] for tag in tags]


def write(images: Iterable[LabeledImage], directory_name: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of a file of bounding boxes for each image, and then of the image list."""
    stems = []
    for image in images:
        stems.append(Path(image.name).stem)
        (width, height), root = image.size, Element(ROOT_TAG)
        _add_fields(root, folder=IMAGE_DIRECTORY.rstrip("/"), filename=image.name)
        _add_fields(SubElement(root, "size"), width=width, height=height, depth=3)
        _add_fields(root, segmented=0)
        for polygon in image.polygons:
            element, is_difficult = SubElement(root, "object"), polygon.label == "dont-care"
            _add_fields(
                element,
                name=get_class_name(polygon),
                pose="Unspecified",
                truncated=0,
                difficult=int(is_difficult),
            )
            if polygon.category:
                _add_fields(element, **{TEXT_FLAG: 1})
            left, top, right, bottom = map(round, polygon.get_bounds())
            sides = zip((left + 1, top + 1, right, bottom), image.size * 2, strict=True)
            box = (min(max(value, 1), limit) for value, limit in sides)
            _add_fields(SubElement(element, "bndbox"), **dict(zip(_BOX_TAGS, box, strict=True)))
            if polygon.text not in ("", DONT_CARE_TEXT):
                attribute = SubElement(SubElement(element, "attributes"), "attribute")
                _add_fields(attribute, name="transcription", value=polygon.text)
        indent(root)
        yield f"Annotations/{stems[-1]}.xml", tostring(root, "utf-8") + b"\n"
    yield "ImageSets/Main/train.txt", "".join(f"{stem}\n" for stem in stems).encode()


def _add_fields(parent: Element, **fields: object) -> None:
    for tag, value in fields.items():
        SubElement(parent, tag).text = sanitize_xml_text(str(value))
