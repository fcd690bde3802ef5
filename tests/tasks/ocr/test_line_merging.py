"""Merging labels into an OCR result, and arranging its blocks, on hand-built geometry."""

import pytest

from paarvai.core.ocr_result import BlockTag, OcrResult
from paarvai.core.paragraphs import Block
from paarvai.core.shapes import Shape
from paarvai.formats.ocr_page import OcrPage
from paarvai.tasks.ocr.line_labels import CONFIRMED, EDITED, ORDER_MARK, REMOVED
from paarvai.tasks.ocr.lines.blocks import arrange_blocks
from paarvai.tasks.ocr.lines.markdown import write_markdown
from paarvai.tasks.ocr.lines.merging import merge_lines
from paarvai.workspace.operations import BLOCKS_MARK
from tests.ocr_samples import make_label, make_layout, make_line


def merge(lines, shapes=()):
    return merge_lines(OcrResult((1000, 1000), tuple(lines)), shapes)


def list_texts(lines):
    return [line.text for line in lines]


def describe_blocks(lines, marks, shapes=()):
    blocks = arrange_blocks(merge(lines, shapes), marks)
    return [(block.kind, block.is_excluded, list_texts(block.lines)) for block in blocks]


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize("small_box", [(40, 45, 220, 90), (40, 35, 220, 70), (820, 48, 900, 88)])
def test_labeling_a_line_keeps_a_neighbor_that_overlaps_its_outline(index, small_box):
    lines = [make_line("இராயப்பேட்டை திருவாளூர் கலியாணசுந்தரன்", 0, 0, 960, 72), make_line("7-11-1950", *small_box)]
    expected = list_texts(lines)
    expected[index] = "திருத்தம்"
    assert list_texts(merge(lines, [make_label(merge(lines)[index], "திருத்தம்")])) == expected


def test_label_around_several_lines_replaces_them_all():
    lines = [
        make_line(text, 0, top, 300, top + 40) for text, top in (("ஒன்று", 0), ("இரண்டு", 50), ("மூன்று", 100))
    ]
    assert list_texts(merge(lines, [Shape.from_box(0, 0, 300, 90, EDITED, "பத்தி")])) == ["பத்தி", "மூன்று"]


def test_label_replaces_every_fragment_of_its_line():
    lines = [make_line("இடது", 0, 0, 200, 40), make_line("வலது", 400, 2, 600, 44)]
    assert list_texts(merge(lines, [Shape.from_box(0, 0, 600, 42, CONFIRMED, "முழு வரி")])) == ["முழு வரி"]


@pytest.mark.parametrize(("last_word", "remainder"), [("7", ["7"]), (".", [])])
def test_label_on_part_of_a_line_keeps_the_rest_except_a_stray_mark(last_word, remainder):
    lines = [make_line(f"பக்கம் {last_word}", 0, 0, 600, 40)]
    assert list_texts(merge(lines, [Shape.from_box(0, 0, 420, 40, EDITED, "இயல்")])) == ["இயல்", *remainder]


def test_label_in_the_middle_of_a_line_keeps_word_order():
    lines = [make_line("கக மம பப", 0, 0, 800, 40)]
    assert list_texts(merge(lines, [Shape.from_box(290, 0, 510, 40, EDITED, "நடு")])) == ["கக", "நடு", "பப"]


def test_line_split_inside_its_first_word_keeps_its_order():
    lines = [make_line("கடல்", 0, 0, 600, 40), make_line("நீர்", 0, 50, 200, 90)]
    halves = [Shape.from_box(0, 0, 150, 40, EDITED, "க"), Shape.from_box(150, 0, 600, 40, EDITED, "டல்")]
    assert list_texts(merge(lines, halves)) == ["க", "டல்", "நீர்"]


HEADING, LEFT, RIGHT, FOOTER = PAGE = (
    make_line("தலைப்பு", 200, 0, 600, 60, BlockTag(0, "heading")),
    make_line("இடது", 0, 100, 300, 140, BlockTag(1, "paragraph")),
    make_line("வலது", 500, 100, 800, 140, BlockTag(2, "paragraph")),
    make_line("12", 380, 900, 420, 940, BlockTag(3, "running_head")),
)


def test_label_stays_in_the_block_of_its_line():
    blocks = describe_blocks(PAGE, {}, [make_label(merge(PAGE)[0], ""), make_label(merge(PAGE)[2], "புதிது")])
    assert [texts for _, _, texts in blocks] == [["", "இடது"], ["புதிது"], ["12"]]
    assert blocks[-1][0] == "running_head"


def test_stored_layout_applies_to_another_result_and_to_added_lines():
    layout = make_layout(
        ("caption", False, [RIGHT, LEFT]), ("heading", False, [HEADING]), ("x", True, [FOOTER])
    )
    shifted = [make_line(line.text, *(side + 4 for side in line.box)) for line in PAGE]
    added = Shape.from_box(500, 150, 800, 190, EDITED, "கூடுதல்")
    assert describe_blocks(shifted, {BLOCKS_MARK: layout}, [added]) == [
        ("caption", False, ["வலது", "கூடுதல்", "இடது"]),
        ("heading", False, ["தலைப்பு"]),
        ("paragraph", True, ["12"]),
    ]


def test_format_1_order_mark_applies_and_a_malformed_mark_is_ignored():
    centers = make_layout(("", False, PAGE[::-1]))[0]["centers"]
    blocks = describe_blocks(PAGE, {ORDER_MARK: centers, BLOCKS_MARK: [{"kind": 3}]})
    assert [text for _, _, texts in blocks for text in texts] == list_texts(PAGE[::-1])


def test_page_with_every_line_removed_has_no_blocks():
    tombstones = [make_label(line, state=REMOVED) for line in merge(PAGE)]
    assert describe_blocks(PAGE, {}, tombstones) == []
    assert describe_blocks(PAGE, {BLOCKS_MARK: make_layout(("table", False, PAGE))}, tombstones) == []


def test_columns_retyped_as_a_table_are_written_row_by_row():
    cells = [("பெயர்", 0, 100), ("அரிசி|", 0, 150), ("உப்பு", 0, 200), ("விலை", 500, 103), ("*20*", 540, 198)]
    lines = [make_line(text, left, top, left + 200, top + 44) for text, left, top in cells]
    note = make_line("1. <குறிப்பு>", 0, 300, 400, 340)
    layout = make_layout(("heading", False, [HEADING]), ("table", False, lines), ("sidebar", False, [note]))
    blocks = arrange_blocks(merge([HEADING, *lines, note]), {BLOCKS_MARK: layout})
    result = OcrResult((1000, 1000), tuple(merged.line for block in blocks for merged in block.lines))
    assert result.text.splitlines()[1:4] == ["பெயர்\tவிலை", "அரிசி|", "உப்பு\t*20*"]
    assert b"".join(write_markdown([OcrPage("a.png", result)])).decode().splitlines() == [
        "## தலைப்பு",
        "",
        "| பெயர் | விலை |",
        "| --- | --- |",
        r"| அரிசி\| |  |",
        r"| உப்பு | \*20\* |",
        "",
        r"> 1\. \<குறிப்பு\>",
    ]


def test_table_keeps_its_multiline_cell_until_a_line_is_split_in_two_cells():
    cells = [
        ("அ", 0, 0, 200, 0, 0),
        ("ஆ", 0, 50, 200, 0, 0),
        ("இ", 400, 0, 600, 0, 1),
        ("கக மம", 0, 100, 600, 1, 0),
    ]
    lines = [
        make_line(text, left, top, right, top + 40, BlockTag(0, "table", *cell))
        for text, left, top, right, *cell in cells
    ]

    def list_rows(*shapes):
        (block,) = arrange_blocks(merge(lines, shapes), {})
        return Block(block.kind, tuple(merged.line for merged in block.lines)).rows

    assert list_rows(*map(make_label, merge(lines))) == [["அ ஆ", "இ"], ["கக மம", ""]]
    halves = Shape.from_box(0, 100, 300, 140, EDITED, "கக"), Shape.from_box(300, 100, 600, 140, EDITED, "மம")
    assert list_rows(*halves) == [["அ", "இ"], ["ஆ", ""], ["கக", "மம"]]
