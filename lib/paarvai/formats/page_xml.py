"""Writing PAGE XML, the one-page format of Transkribus and eScriptorium, in its 2013 schema."""

from collections.abc import Iterable
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from paarvai.core.ocr_result import Box, Point
from paarvai.core.paragraphs import group_blocks
from paarvai.formats.ocr_page import OcrPage, estimate_baseline
from paarvai.formats.xml_text import sanitize_xml_text

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2013-07-15"
_REGION_TYPES = {
    "paragraph": "paragraph",
    "heading": "heading",
    "caption": "caption",
    "marginal_note": "marginalia",
    "running_head": "header",
    "sidebar": "floating",
}


def write_page_xml(page: OcrPage) -> bytes:
    """Return the file for one page: its blocks in reading order, their lines with baselines, and words."""

    def add_element(parent: Element, tag: str, element_id: str, outline: Iterable[Point]) -> Element:
        element = SubElement(parent, tag, id=element_id)
        SubElement(element, "Coords", points=page.format_points(outline))
        return element

    root = Element("PcGts", xmlns=NAMESPACE)
    metadata, timestamp = SubElement(root, "Metadata"), datetime.now(UTC).isoformat(timespec="seconds")
    for tag, text in (("Creator", page.creator), ("Created", timestamp), ("LastChange", timestamp)):
        SubElement(metadata, tag).text = text
    width, height = map(str, page.reading.size)
    page_element = SubElement(
        root, "Page", imageFilename=sanitize_xml_text(page.name), imageWidth=width, imageHeight=height
    )
    if blocks := group_blocks(page.reading.lines):  # the schema forbids an empty group
        order = SubElement(SubElement(page_element, "ReadingOrder"), "OrderedGroup", id="order")
    for block_index, block in enumerate(blocks):
        block_id = f"r{block_index + 1}"
        SubElement(order, "RegionRefIndexed", index=str(block_index), regionRef=block_id)
        region = add_element(page_element, "TextRegion", block_id, _get_corners(block.box))
        region.set("type", _REGION_TYPES.get(block.kind, "other"))
        region.set("custom", f"structure {{type:{_REGION_TYPES.get(block.kind, block.kind)};}}")
        for line_number, line in enumerate(block.lines, start=1):
            line_id = f"{block_id}l{line_number}"
            line_element = add_element(region, "TextLine", line_id, line.outline)
            SubElement(line_element, "Baseline", points=page.format_points(estimate_baseline(line)))
            for word_number, word in enumerate(line.words, start=1):
                word_id = f"{line_id}w{word_number}"
                word_element = add_element(line_element, "Word", word_id, _get_corners(word.box))
                _add_text(word_element, word.text, conf=f"{word.confidence:.2f}")
            _add_text(line_element, line.text)
        _add_text(region, "\n".join(line.text for line in block.lines))
    indent(root, " ")
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"


def _add_text(parent: Element, text: str, **attributes: str) -> None:
    SubElement(SubElement(parent, "TextEquiv", attributes), "Unicode").text = sanitize_xml_text(text)


def _get_corners(box: Box) -> list[Point]:
    left, top, right, bottom = box
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
