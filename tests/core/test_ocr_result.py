import json

from paarvai.core.ocr_result import UNREADABLE, BlockTag, Letter, Line, OcrResult, Word
from paarvai.core.paragraphs import group_blocks


def build_line(text, block=None, top=0, right=100):
    box = (0, top, right, top + 10)
    words = tuple(Word((Letter(word, box, 0.5, (("x", 0.25),)),)) for word in text.split())
    return Line(((0, top), (right, top), (right, top + 10), (0, top + 10)), words, block)


LINES = (
    build_line("Title", BlockTag(0, "heading")),
    build_line("a", BlockTag(1, "table", 0, 0)),
    build_line("b", BlockTag(1, "table", 0, 1)),
    build_line("c", BlockTag(1, "table", 0, 1)),
    build_line("d", BlockTag(1, "table", 1, 1)),
    build_line(f"e {UNREADABLE}", BlockTag(2, "paragraph")),
    build_line("added"),
)


def test_text_puts_table_row_on_one_line():
    result = OcrResult((100, 100), LINES)
    assert result.text == f"Title\na\tb c\nd\ne {UNREADABLE}\nadded"
    assert result.unreadable_count == 1
    assert OcrResult((1, 1), ()).text == ""


def test_json_round_trip_preserves_blocks():
    result = OcrResult((100, 100), LINES)
    assert OcrResult.from_dict(json.loads(json.dumps(result.to_dict()))) == result


def test_group_blocks_by_tag_attaches_untagged_line_to_previous_block():
    heading, table, paragraph = group_blocks(LINES)
    assert (heading.kind, table.kind, paragraph.lines) == ("heading", "table", LINES[-2:])
    assert table.rows == [["a", "b c"], ["", "d"]]


def test_group_blocks_without_tags_splits_after_short_line():
    lines = [build_line("a b c d", None, 12 * row, right) for row, right in enumerate((100, 40, 100, 100))]
    assert [len(block.lines) for block in group_blocks(lines)] == [2, 2]
