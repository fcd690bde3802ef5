"""CVAT for images 1.1: one XML file for a task or a project."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from paarvai.core.errors import InvalidInputError
from paarvai.formats.parsing import Outline, catch_parse_error, parse_points, parse_size
from paarvai.formats.regions.records import (
    NO_AREA,
    AnnotatedRegion,
    Annotation,
    decode_rle,
    make_ellipse,
    make_rotated_box,
    rotate_points,
)
from paarvai.formats.xml_text import parse_xml
from paarvai.imaging.contours import trace_polygons

FORMAT_NAME = "CVAT XML"
ROOT_TAG = "annotations"


def read(path: Path, text: str) -> list[Annotation]:
    """Return an Annotation for each image in `text`, the content of `path`."""
    root = parse_xml(text)
    if root.find("track") is not None:
        raise InvalidInputError(f"{path.name} is CVAT for video; export “CVAT for images” instead")
    return [_parse_image(path, image) for image in root.findall("image")]


def _parse_image(path: Path, image: Element) -> Annotation:
    regions, errors = [], list[str]()
    for number, shape in enumerate((shape for shape in image if shape.tag != "tag"), start=1):
        with catch_parse_error(errors, name := f"{shape.tag} {number}", path):
            attributes = {child.attrib["name"]: child.text for child in shape.findall("attribute")}
            outlines = partial(_compute_outlines, shape)
            regions.append(AnnotatedRegion.from_class(outlines, shape.get("label"), attributes, name))
    # A project stores each subset's images in a directory of that name.
    image_name = "/".join(filter(None, (image.get("subset"), image.attrib["name"])))
    size, tags = parse_size(image.get("width"), image.get("height")), ["tag"] * len(image.findall("tag"))
    return Annotation(path, FORMAT_NAME, (image_name,), regions, size, tags, errors, may_be_unlabeled=True)


def _compute_outlines(shape: Element) -> Iterable[Outline]:
    def get_numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    degrees = float(shape.get("rotation", 0))
    if shape.tag == "box":
        left, top, right, bottom = get_numbers("xtl", "ytl", "xbr", "ybr")
        return [make_rotated_box(left, top, right, bottom, degrees)]
    if shape.tag == "ellipse":
        return [rotate_points(make_ellipse(*get_numbers("cx", "cy", "rx", "ry")), degrees)]
    if shape.tag == "polygon":
        return [parse_points([point.split(",") for point in shape.attrib["points"].split(";")])]
    if shape.tag == "mask":
        x, y, width, height = map(int, get_numbers("left", "top", "width", "height"))
        run_lengths = [int(length) for length in shape.attrib["rle"].split(",")]
        return trace_polygons(decode_rle(run_lengths, height, width), (x, y))
    return NO_AREA
