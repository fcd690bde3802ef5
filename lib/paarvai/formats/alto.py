"""Writing ALTO 4, the Library of Congress's XML schema for the text and layout of pages."""

import itertools
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from paarvai.core.ocr_result import BLOCK_KINDS, Box
from paarvai.core.paragraphs import group_blocks
from paarvai.formats.ocr_page import OcrPage, estimate_baseline
from paarvai.formats.xml_text import sanitize_xml_text

_HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
 xsi:schemaLocation="http://www.loc.gov/standards/alto/ns-v4# http://www.loc.gov/standards/alto/v4/alto-4-2.xsd">
<Description>
 <MeasurementUnit>pixel</MeasurementUnit>
 <sourceImageInformation><fileName>{file_name}</fileName></sourceImageInformation>
 <Processing ID="reading">
  <processingSoftware><softwareName>{software}</softwareName></processingSoftware>
 </Processing>
</Description>
<Tags>
{tags}</Tags>
<Layout>
"""


def write_alto(pages: Iterable[OcrPage]) -> Iterator[bytes]:
    """Yield the file for one or more `pages`, a page at a time. Each block refers to a tag for its kind."""
    tags = "".join(f' <OtherTag ID="{kind}" LABEL="{kind}"/>\n' for kind in BLOCK_KINDS)
    for page_number, page in enumerate(pages, start=1):
        if page_number == 1:
            file_name = escape(sanitize_xml_text(page.name))
            yield _HEADER.format(file_name=file_name, software=page.creator, tags=tags).encode()
        yield ElementTree.tostring(_build_page_element(page, page_number), "utf-8") + b"\n"
    yield b"</Layout>\n</alto>\n"


def _build_page_element(page: OcrPage, page_number: int) -> ElementTree.Element:
    page_id, serial_numbers = f"page_{page_number}", itertools.count(1)

    def add_element(parent: ElementTree.Element, tag: str, box: Box, **extra: str) -> ElementTree.Element:
        left, top, right, bottom = page.round_box(box)
        geometry = {"HPOS": left, "VPOS": top, "WIDTH": right - left, "HEIGHT": bottom - top}
        attributes = {"ID": f"{page_id}_{next(serial_numbers)}", **geometry, **extra}
        return ElementTree.SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})

    width, height = page.reading.size
    root = ElementTree.Element(
        "Page", ID=page_id, PHYSICAL_IMG_NR=str(page_number), WIDTH=str(width), HEIGHT=str(height)
    )
    print_space = add_element(root, "PrintSpace", (0, 0, width, height))
    for block in group_blocks(page.reading.lines):
        block_element = add_element(print_space, "TextBlock", block.box, LANG="ta", TAGREFS=block.kind)
        for line in block.lines:
            baseline = page.format_points(estimate_baseline(line))
            line_element = add_element(block_element, "TextLine", line.box, BASELINE=baseline)
            shape = ElementTree.SubElement(line_element, "Shape")
            ElementTree.SubElement(shape, "Polygon", POINTS=page.format_points(line.outline))
            for index, word in enumerate(line.words):
                if index:
                    ElementTree.SubElement(line_element, "SP")
                content, confidence = sanitize_xml_text(word.text), f"{word.confidence:.2f}"
                add_element(line_element, "String", word.box, CONTENT=content, WC=confidence)
    ElementTree.indent(root, " ")
    return root
