import numpy as np
import pytest

from paarvai.core.ocr_result import UNREADABLE
from paarvai.core.paragraphs import group_blocks
from paarvai.synth.pages import printed_page
from paarvai.synth.typeset import get_packaged_fonts, render_text
from paarvai.tamil.auto import recognizer
from paarvai.tamil.auto.beam_search import DecodedLetter
from paarvai.tamil.auto.line_joining import join_paragraphs
from paarvai.tamil.auto.line_selection import LineHypothesis, mark_foreign_words
from paarvai.tamil.auto.reader import LineReader
from paarvai.tamil.scoring import Errors
from recipes.font_set import FontSet
from recipes.page_layout.generator import generate_page
from recipes.page_layout.samples import generate_sample
from recipes.page_layout.templates import TEMPLATES
from recipes.page_layout.typesetter import Resources
from tests.printed import LINES, TEXT

READER = LineReader.get_pretrained()
RESOURCES = Resources(FontSet([*get_packaged_fonts()], [*get_packaged_fonts()], []), TEXT.split())
TABLE = [
    ["1", "காவிரி ஆறு", "a long river", "805"],
    ["2", "வைகை", "dry in summer", "258"],
    ["3", "பாலாறு", "rises in the hills", "348"],
    ["4", "தென்பெண்ணை", "flows to the east", "497"],
    ["5", "நொய்யல்", "a small stream", "180"],
]


def draw_text(image, text, left, baseline, size=28, level=0):
    line = render_text(text, size=size)
    window = image[baseline - line.baseline :, left:][: len(line.bitmap), : line.bitmap.shape[1]]
    window[:] = window + (level - window.astype(int)) * (line.bitmap / 255)


def assert_text(result, expected):
    assert Errors.of(expected, result.text).cer < 0.02, result.text


@pytest.mark.parametrize("has_rules", [False, True])
def test_table_is_read_row_by_row_into_cells(has_rules):
    image = np.full((420, 1000), 250, np.uint8)
    for row, cells in enumerate(TABLE):
        for left, text in zip((60, 160, 500, 860), cells, strict=True):
            draw_text(image, text, left, 90 + 62 * row)
    if has_rules:
        image[50:361:62, 30:961] = image[50:361, [30, 130, 470, 830, 960]] = 40
    result = READER.read_page(image)
    [table] = group_blocks(result.lines)
    assert (table.kind, table.rows) == ("table", TABLE)
    assert join_paragraphs(result.lines) == result.text == "\n".join(map("\t".join, TABLE))


def test_marginal_note_follows_its_paragraph():
    image, notes = (
        np.full((760, 1050), 250, np.uint8),
        [("நாட்டின் வளம்", "பற்றிய குறிப்பு"), ("பருவ மழை", "வரும் காலம்")],
    )
    for top, note in zip((80, 440), notes, strict=True):
        for row, text in enumerate(LINES):
            draw_text(image, text, 50, top + 46 * row)
        for row, text in enumerate(note):
            draw_text(image, text, 800, top + 36 * row, size=22)
    result = READER.read_page(image)
    assert_text(result, "\n".join((*LINES, *notes[0], *LINES, *notes[1])))
    assert sum(line.block.kind == "marginal_note" for line in result.lines) == 4


def test_light_heading_on_banner_is_read_with_dark_text():
    image = np.full((480, 800), 250, np.uint8)
    image[30:130, 30:770] = 30
    draw_text(image, "காவிரி ஆற்றின் வரலாறு", 130, 95, size=42, level=250)
    for row, text in enumerate(LINES):
        draw_text(image, text, 50, 190 + 46 * row)
    assert_text(READER.read_page(image), f"காவிரி ஆற்றின் வரலாறு\n{TEXT}")


def test_narrow_latin_spaces_are_restored():
    image = 255 - np.pad(render_text("water held below the ground", size=40, word_space=0.22).bitmap, 20)
    assert READER.read_line(image).text == "water held below the ground"


def test_fine_tuning_cannot_remove_lines():
    output_bias = recognizer.load_pretrained_weights()["output_bias"].copy()
    output_bias[0] += 1000  # every frame is a blank
    image = printed_page([*LINES[:3], "1870."], dpi=170).image
    expected = READER.read_page(image)
    assert expected.lines[-1].text == "1870."
    assert LineReader(fine_tuned_arrays={"output_bias": output_bias}).read_page(image) == expected


@pytest.mark.parametrize(
    ("confidence", "expected"), [(0.7, f"{UNREADABLE} {UNREADABLE}"), (0.99, "8oes eesbo")]
)
def test_low_confidence_latin_words_are_marked_unreadable(confidence, expected):
    letters = [DecodedLetter(text, frame, frame, confidence, ()) for frame, text in enumerate("8oes eesbo")]
    marked = mark_foreign_words(LineHypothesis(None, None, None, None, letters))
    assert "".join(letter.text for letter in marked.letters) == expected


@pytest.mark.parametrize("name", TEMPLATES)
def test_generated_ground_truth_lies_on_rendered_text(name):
    page, repeated = (generate_page(TEMPLATES[name], RESOURCES, 6, seed=1, severity=0) for _ in range(2))
    assert np.array_equal(page.image, repeated.image) and page.canvas.text == repeated.canvas.text
    assert page.canvas.blocks or name == "blank"
    for line in (line for block in page.canvas.blocks for line in block.lines):
        top, bottom = round(line.center_y - line.x_height), round(line.center_y + line.x_height)
        assert page.canvas.coverage[top:bottom, round(line.left) : round(line.right)].any(), line


def test_training_sample_has_bands_on_its_lines():
    image, bands, attributes = generate_sample(RESOURCES, 512, seed=2)
    assert (image.shape, bands.shape, attributes.shape) == ((512, 512, 3), (256, 256, 2), (128, 128, 5))
    is_band = bands[..., 0].reshape(128, 2, 128, 2).min(axis=(1, 3)) > 200
    assert is_band.any() and attributes[is_band, -1].all()
