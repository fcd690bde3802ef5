"""Writing hOCR 1.2: pages, blocks, lines and words as XHTML."""

from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from paarvai.core.ocr_result import Box
from paarvai.core.paragraphs import group_blocks
from paarvai.formats.ocr_page import OcrPage
from paarvai.formats.xml_text import sanitize_xml_text

_HEADER = b"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="ta" lang="ta">
<head>
<title>Recognised text</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="paarvai"/>
<meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_wconf ocrp_lang \
ocr_title ocr_caption ocr_textfloat ocr_header ocr_table"/>
<meta name="ocr-langs" content="ta en"/>
<meta name="ocr-scripts" content="Taml Latn"/>
</head>
<body>
"""
# By block kind: the class of an element between the block's ocr_carea and its ocr_par.
_BLOCK_CLASSES = {
    "heading": "ocr_title",
    "caption": "ocr_caption",
    "marginal_note": "ocr_textfloat",
    "sidebar": "ocr_textfloat",
    "running_head": "ocr_header",
    "table": "ocr_table",
}


def write_hocr(pages: Iterable[OcrPage]) -> Iterator[bytes]:
    """Yield the file, a page at a time."""
    yield _HEADER
    for page_index, page in enumerate(pages):
        root = _build_page_element(page, page_index)
        # Browsers parse this as HTML, in which <div/> would never close.
        yield ElementTree.tostring(root, "utf-8", short_empty_elements=False) + b"\n"
    yield b"</body>\n</html>\n"


def _build_page_element(page: OcrPage, page_index: int) -> ElementTree.Element:
    def add_element(
        parent: ElementTree.Element, tag: str, class_name: str, box: Box, properties: str = ""
    ) -> ElementTree.Element:
        title = "bbox {} {} {} {}".format(*page.round_box(box)) + properties
        element_id = f"{parent.get('id')}_{len(parent) + 1}"
        return ElementTree.SubElement(parent, tag, {"class": class_name, "id": element_id, "title": title})

    name = sanitize_xml_text(page.name).replace('"', "'").replace(";", ",")  # properties have no escapes
    title = 'image "{}"; bbox 0 0 {} {}; ppageno {}'.format(name, *page.reading.size, page_index)
    root = ElementTree.Element("div", {"class": "ocr_page", "id": f"page_{page_index + 1}", "title": title})
    for block in group_blocks(page.reading.lines):
        area = add_element(root, "div", "ocr_carea", block.box)
        if block.kind in _BLOCK_CLASSES:
            area = add_element(area, "div", _BLOCK_CLASSES[block.kind], block.box)
        paragraph = add_element(area, "p", "ocr_par", block.box)
        for line in block.lines:
            line_element = add_element(paragraph, "span", "ocr_line", line.box)
            for word in line.words:
                confidence = f"; x_wconf {round(100 * word.confidence)}"
                word_element = add_element(line_element, "span", "ocrx_word", word.box, confidence)
                word_element.text = sanitize_xml_text(word.text)
    ElementTree.indent(root, " ")
    return root
