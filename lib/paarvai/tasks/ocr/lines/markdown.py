"""Writing OCR results as GitHub Flavored Markdown, with their headings and tables."""

import re
from collections.abc import Iterable, Iterator

from paarvai.core.paragraphs import Block, group_blocks
from paarvai.formats.ocr_page import OcrPage

PAGE_SEPARATOR = "\n---\n\n"
QUOTED_KINDS = ("sidebar", "marginal_note")
# Inline markup anywhere, and what would start a heading, list or rule at the start of a line.
_MARKUP_PATTERN = re.compile(r"[\\`*_\[\]<>|&~#]|^[-+=]", re.MULTILINE)
_LIST_NUMBER_PATTERN = re.compile(r"^([0-9]+)([.)])(?= |$)", re.MULTILINE)


def write_markdown(pages: Iterable[OcrPage]) -> Iterator[bytes]:
    """Stream `pages` as UTF-8, separated by thematic breaks."""
    for index, page in enumerate(pages):
        text = "\n".join(f"{format_block(block)}\n" for block in group_blocks(page.reading.lines))
        yield ((PAGE_SEPARATOR if index else "") + text).encode()


def format_block(block: Block) -> str:
    """Return `block` as Markdown. A table's first row is its header, since the syntax requires one."""
    from paarvai.tamil.auto.line_joining import join_paragraphs

    if block.kind == "table":
        header, *rows = ([_escape(cell) for cell in row] for row in block.rows)
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
    if block.kind == "heading":
        return f"## {_escape(' '.join(line.text for line in block.lines))}"
    text = _LIST_NUMBER_PATTERN.sub(r"\1\\\2", _escape(join_paragraphs(block.lines)))
    return (
        "\n".join(f"> {line}".rstrip() for line in text.splitlines()) if block.kind in QUOTED_KINDS else text
    )


def _escape(text: str) -> str:
    return _MARKUP_PATTERN.sub(r"\\\g<0>", text)
