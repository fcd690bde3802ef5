"""Reading text lines from ALTO and PAGE XML of any schema version."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.core.limits import MAX_REGION_COUNT
from paarvai.core.ocr_result import Point
from paarvai.formats.ocr_page import SOFTWARE_NAME
from paarvai.formats.parsing import (
    Size,
    catch_parse_error,
    normalize_text,
    parse_points,
    parse_size,
    translate_parse_errors,
    validate_polygon,
)
from paarvai.formats.text_files import read_text
from paarvai.formats.xml_text import get_root_tag, parse_xml
from paarvai.imaging.quads import make_rectangle

FORMAT_NAMES = {"alto": "ALTO", "PcGts": "PAGE XML"}  # by root tag

# A polygon of three or more x, y points, and its transcription, which may be empty.
TranscribedLine = tuple[tuple[Point, ...], str]


@dataclass(frozen=True)
class TranscribedPage:
    """One page of an ALTO or PAGE file.

    Attributes:
        image_name: The image's path as the file states it, or "".
        size: The page's (width, height) in the unit of the coordinates, if stated. ALTO's may not be pixels.
        lines: In reading order.
        errors: Names each line that is invalid and each text block that has no lines.
        is_from_paarvai: Whether Paarvai wrote the file as a prediction, rather than as ground truth.
    """

    image_name: str
    size: Size | None
    lines: list[TranscribedLine] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    is_from_paarvai: bool = False


def read_ocr_xml(path: Path) -> list[TranscribedPage]:
    """Read the pages of an ALTO or PAGE file. Raises InvalidInputError if it is neither, or is malformed."""
    return parse_ocr_xml(path, read_text(path))


def parse_ocr_xml(path: Path, text: str) -> list[TranscribedPage]:
    """Parse `text`, the content of `path`, as `read_ocr_xml` does."""
    if (root_tag := get_root_tag(text)) not in FORMAT_NAMES:
        raise InvalidInputError(f"{path.name} is not ALTO or PAGE XML: its root element is <{root_tag}>")
    with translate_parse_errors(path, FORMAT_NAMES[root_tag]):
        root = parse_xml(text)
        parse_page = _parse_alto_page if root_tag == "alto" else _parse_page_xml_page
        return [parse_page(path, root, page) for page in root.iter("Page")]


def _parse_alto_page(path: Path, root: Element, element: Element) -> TranscribedPage:
    page = TranscribedPage(
        normalize_text(root.findtext("Description/sourceImageInformation/fileName") or ""),
        parse_size(element.get("WIDTH"), element.get("HEIGHT")),
        is_from_paarvai=root.findtext("Description//softwareName") == SOFTWARE_NAME,
    )
    unit = (root.findtext("Description/MeasurementUnit") or "pixel").strip()
    if unit != "pixel" and not page.size:
        raise ValueError(f"its unit is {unit!r}, and its Page has no WIDTH and HEIGHT to scale by")
    _add_lines(path, page, element.iter("TextBlock"), _parse_alto_line)
    return page


def _parse_alto_line(line: Element) -> TranscribedLine:
    if (polygon := line.find("Shape/Polygon")) is not None:
        outline = _parse_polygon(polygon.attrib["POINTS"])
    else:
        x, y, width, height = (float(line.attrib[name]) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT"))
        outline = _to_polygon(make_rectangle(x, y, x + width, y + height))
    words = " ".join(string.get("CONTENT", "") for string in line.findall("String"))
    return outline, normalize_text(words + "".join(mark.get("CONTENT", "-") for mark in line.findall("HYP")))


def _parse_page_xml_page(path: Path, root: Element, element: Element) -> TranscribedPage:
    page = TranscribedPage(
        normalize_text(element.get("imageFilename", "")),
        parse_size(element.get("imageWidth"), element.get("imageHeight")),
        is_from_paarvai=root.findtext("Metadata/Creator") == SOFTWARE_NAME,
    )
    ranks = {region_id: rank for rank, region_id in enumerate(_list_region_ids(element.find("ReadingOrder")))}
    blocks: list[Element] = []
    for region in sorted(element, key=lambda region: ranks.get(region.get("id", ""), len(ranks))):
        nested = [block for block in region.iter() if block.tag in ("TextRegion", "TableCell")]
        blocks += sorted(nested, key=lambda block: ranks.get(block.get("id", ""), len(ranks)))
    _add_lines(path, page, blocks, _parse_page_xml_line)
    return page


def _list_region_ids(group: Element | None) -> list[str]:
    """Flatten a ReadingOrder element or one of its groups."""
    region_ids: list[str] = []
    for child in sorted([] if group is None else group, key=lambda child: int(child.get("index", 0))):
        region_ids += filter(None, [child.get("regionRef"), *_list_region_ids(child)])
    return region_ids


def _parse_page_xml_line(line: Element) -> TranscribedLine:
    if (coordinates := line.find("Coords")) is None:
        raise KeyError("Coords")
    points = coordinates.get("points") or " ".join(f"{p.attrib['x']},{p.attrib['y']}" for p in coordinates)
    text = _get_main_text(line) or " ".join(map(_get_main_text, line.findall("Word")))
    return _parse_polygon(points), normalize_text(text)


def _get_main_text(element: Element) -> str:
    """Of several alternatives, that with the lowest index is the main one."""
    alternatives = sorted(element.findall("TextEquiv"), key=lambda text: int(text.get("index", 0)))
    return (alternatives[0].findtext("Unicode") or "") if alternatives else ""


def _add_lines(
    path: Path,
    page: TranscribedPage,
    blocks: Iterable[Element],
    parse_line: Callable[[Element], TranscribedLine],
) -> None:
    for block in blocks:
        if block.tag != "TableCell" and block.find(".//TextLine") is None:
            page.errors.append(f"block {_get_id(block)} of {path.name} has no lines")
        for line in block.findall("TextLine"):
            if len(page.lines) + len(page.errors) >= MAX_REGION_COUNT:
                raise InputTooLargeError(f"a page has more lines than the limit of {MAX_REGION_COUNT:,}")
            with catch_parse_error(page.errors, f"line {_get_id(line)}", path):
                page.lines.append(parse_line(line))


def _get_id(element: Element) -> str:
    return repr((element.get("ID") or element.get("id") or "")[:60])


def _parse_polygon(points: str) -> tuple[Point, ...]:
    return _to_polygon(parse_points(re.findall(r"[^\s,()]+", points)))


def _to_polygon(points: np.ndarray) -> tuple[Point, ...]:
    return tuple(map(tuple, validate_polygon(points).tolist()))
