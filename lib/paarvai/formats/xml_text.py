"""Parsing untrusted XML, and making any string valid as XML text."""

import re
from xml.etree import ElementTree

# XML 1.0 cannot represent these, even escaped.
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse_xml(text: str) -> ElementTree.Element:
    """Return the root element, with the namespace removed from every tag.

    Raises:
        ValueError: If `text` is malformed, or defines entities, which can expand without bound.
    """
    if "<!ENTITY" in text:
        raise ValueError("it defines entities")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def get_root_tag(text: str) -> str:
    """Return the name of the root element without its prefix, or "", without parsing the whole of `text`."""
    match = re.search(r"<(?:[\w.-]+:)?([A-Za-z][\w.-]*)", re.sub(r"(?s)<!--.*?-->", "", text[:10_000]))
    return match[1] if match else ""


def sanitize_xml_text(text: str) -> str:
    """Replace the characters that XML forbids with U+FFFD."""
    return _INVALID_XML_CHARACTERS.sub("\ufffd", text)
