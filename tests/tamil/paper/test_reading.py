import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paarvai import tamil
from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.imaging.encode import png
from paarvai.synth.typeset import render_text
from paarvai.tamil import script
from paarvai.tamil.paper import spelling
from paarvai.tamil.paper.alignment import align_text, split_shape_labels
from paarvai.tamil.paper.enhancement import compute_region_of_interest
from paarvai.tamil.paper.kurals import load_kurals
from paarvai.tamil.paper.model import GlyphModel, get_class_label
from paarvai.tamil.paper.reading import find_glyphs, read_glyph, read_line, read_page
from paarvai.tamil.paper.stages import compute_stages
from tests.glyph_images import LINES, TEXT, generate_page, render_on_white

MODEL = GlyphModel.shipped()


def build_tuned_model(**settings):
    return MODEL.with_parameters(MODEL.parameters.replace(**settings))


@pytest.fixture(scope="module")
def stages():
    return compute_stages(generate_page(skew=2), MODEL.parameters)


@pytest.mark.parametrize("threshold", ["global", "adaptive"])
def test_read_page_with_skew_and_noise(threshold):
    assert (
        read_page(generate_page(skew=-4, blur=0.8, noise=10), build_tuned_model(threshold=threshold)).text
        == TEXT
    )


@pytest.mark.parametrize("quarters", [1, 2])
def test_rotated_page_boxes_round_trip_to_bitmaps(quarters):
    stages = compute_stages(np.rot90(generate_page(skew=5), quarters).copy(), MODEL.parameters)
    glyphs = find_glyphs(stages, MODEL)
    assert glyphs.labels == split_shape_labels(TEXT)
    assert all(
        np.array_equal(stages.extract_bitmap(b), bitmap)
        for b, bitmap in zip(glyphs.boxes, glyphs.bitmaps, strict=True)
    )


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (300, 200)])
@pytest.mark.parametrize(("gray", "noise"), [(255, 0), (0, 0), (200, 8)])
def test_blank_image_gives_empty_text(size, gray, noise):
    blank = np.random.default_rng(0).normal(gray, noise, size).clip(0, 255).astype(np.uint8)
    assert read_page(blank).text == read_line(blank).text == read_glyph(blank).text == ""


def test_broken_glyphs_are_joined():
    line = render_text("மணமகள் வந்தனள்", size=50)
    bitmap = line.bitmap.copy()
    for glyph in line.glyphs[:4]:
        bitmap[:, (glyph.box[0] + glyph.box[2]) // 2 :][:, :2] = 0
    assert read_line(render_on_white(bitmap), build_tuned_model(gabor_share=0)).text == "மணமகள் வந்தனள்"
    assert (
        read_line(render_on_white(bitmap), build_tuned_model(gabor_share=0, join_gap=-0.05)).text
        != "மணமகள் வந்தனள்"
    )


def test_region_of_interest_includes_high_dot():
    letter = np.zeros((60, 60), bool)
    letter[30:54, 15:45], letter[30:51, 18:42], letter[14:20, 27:33] = True, False, True  # ப்
    assert compute_region_of_interest(letter, closing=17, opening=8)[letter].all()


def test_touching_glyphs_are_cut():
    image = render_on_white(render_text("அவன் மகன் வயல்", size=50, tracking=-0.1, word_space=0.6).bitmap)
    assert read_line(image).text == "அவன் மகன் வயல்"
    assert read_line(image, build_tuned_model(cut_touching=False)).text != "அவன் மகன் வயல்"


@pytest.mark.parametrize("letter", ["அ", "உ", "ஃ", "க்", "கொ", "ணை", "வௌ", "ஷி", "7"])
def test_read_glyph_in_any_polarity_and_crop(letter):
    bitmap = render_text(letter, size=70).bitmap
    images = (
        render_on_white(bitmap),
        np.pad(bitmap, 12),
        255 - bitmap,
        cv2.cvtColor(render_on_white(bitmap) // 2 + 60, cv2.COLOR_GRAY2RGB),
    )
    assert [read_glyph(image).text for image in images] == [letter] * 4


def test_bare_vowel_sign_gives_well_formed_text():
    assert script.is_well_formed(
        read_glyph(render_on_white(render_text("கெ", size=70).glyphs[0].bitmap)).text
    )


@pytest.mark.parametrize("old", [False, True])
def test_every_letter_composes_from_model_classes(old):
    for letter in (*script.LETTERS, *script.GRANTHA_LETTERS):
        classes = [get_class_label(shape) for shape in script.shapes(letter, old)]
        assert set(classes) <= set(MODEL.page_model.labels)
        assert spelling.group_letters(spelling.disambiguate_shapes(classes)) == [
            (letter, range(len(classes)))
        ]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*script.SHAPES, *"ெேைாளஒ" * 20]), max_size=8))
def test_any_shapes_compose_well_formed_text(shapes):
    assert script.is_well_formed(spelling.compose_text(spelling.disambiguate_shapes(shapes)))


@pytest.mark.parametrize(
    ("shapes", "text"),
    [
        ("ெ வ ளி", "வெளி"),
        ("ெ வ ள ா", "வெளா"),
        ("ா ா ம ன்", "ராமன்"),
        ("ை க ா", "கைர"),
        ("௧ ட ல்", "கடல்"),
        ("௧ ௨", "௧௨"),
    ],
)
def test_homoglyphs_are_resolved_by_context(shapes, text):
    assert spelling.compose_text(spelling.disambiguate_shapes(shapes.split())) == text


def test_text_is_aligned_across_line_ends(stages):
    glyphs = find_glyphs(stages, MODEL)
    matches = align_text(stages, MODEL, "காலை\nநேரம், ஔவை யார்")
    first = len(split_shape_labels("கொடி பறக்கும்"))
    assert [(match.box, match.label) for match in matches] == [
        *zip(glyphs.boxes, glyphs.labels, strict=True)
    ][first:][:16]


def test_align_text_skips_word_missing_from_text(stages):
    text = TEXT.replace("சொன்ன", "")
    assert [match.label for match in align_text(stages, MODEL, text)] == split_shape_labels(text)


def test_align_text_rejects_unrelated_and_oversized_text(stages):
    assert align_text(stages, MODEL, "அறிவு உடையவர் எல்லாம் உடையவர் என்று சிலர் எழுதி வைத்தது உண்டு") == []
    with pytest.raises(InputTooLargeError):
        align_text(stages, MODEL, "க" * 20_000)


def test_read_accepts_bytes_and_rejects_unknown_method():
    assert tamil.read(png(generate_page(LINES[:1])), "paper", "line").text == LINES[0]
    with pytest.raises(InvalidInputError, match="method"):
        tamil.read(generate_page(), "best")


def test_load_kurals_reads_package_database():
    assert [couplet.split()[0] for couplet in load_kurals(2)] == ["அகர", "கற்றதனால்"]
