import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paarvai.core.errors import InvalidInputError
from paarvai.tamil import script

ALL_LETTERS = (*script.LETTERS, *script.GRANTHA_LETTERS)
fast_settings = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def test_alphabet_has_247_letters():
    assert len(set(script.LETTERS)) == 247


@pytest.mark.parametrize(
    ("text", "modern", "old"),
    [
        ("கொடி", "ெ க ா டி", "ெ க ா டி"),
        ("கௌ", "ெ க ௗ", "ெ க ௗ"),
        ("ஔவை", "ஒ ௗ ை வ", "ஒ ௗ ை வ"),
        ("மலை", "ம ை ல", "ம லை"),
        ("னோ", "ே ன ா", "ே னா"),
        ("க்ஷே", "ே க்ஷ", "ே க்ஷ"),
    ],
)
def test_shapes_are_in_visual_order(text, modern, old):
    assert script.shapes(text) == modern.split()
    assert script.shapes(text, old=True) == old.split()


@pytest.mark.parametrize("old", [False, True])
def test_every_letter_round_trips_through_known_shapes(old):
    for letter in ALL_LETTERS:
        visual = script.shapes(letter, old)
        assert set(visual) <= set(script.SHAPES)
        assert script.compose(visual) == script.compose([letter]) == script.validate_label(letter) == letter


@fast_settings
@given(st.lists(st.sampled_from([*ALL_LETTERS, *script.TAMIL_DIGITS, *" .7a\n"])), st.booleans())
def test_any_text_round_trips_through_shapes(letters, old):
    text = "".join(letters)
    assert script.compose(script.shapes(text, old)) == text
    assert script.to_logical_order(script.to_visual_order(text)) == text


@fast_settings
@given(st.text("கரளஒஷ ்ாிுெேைொௌௗ\u200c", max_size=10), st.lists(st.sampled_from(script.SHAPES)))
def test_any_sign_or_shape_sequence_composes_to_well_formed_text(code_points, visual):
    assert script.is_well_formed(script.to_logical_order(code_points))
    assert script.is_well_formed(script.compose(visual))


@pytest.mark.parametrize(
    ("visual", "text"),
    [("அா்", "அர்"), ("ாாமன்", "ராமன்"), ("ோா", "ரோ"), ("கெ", "க"), ("ெக்", "க்"), ("அௗவு", "அளவு")],
)
def test_orphan_sign_is_replaced_by_homoglyph_or_removed(visual, text):
    assert script.to_logical_order(visual) == text


@pytest.mark.parametrize(
    ("label", "reason"),
    [
        (" ", "empty"),
        ("கக", "2 letters"),
        ("அி", "no consonant"),
        ("ி", "no consonant"),
        ("क", "not a Tamil"),
    ],
)
def test_validate_label_rejects_invalid_label_with_reason(label, reason):
    with pytest.raises(InvalidInputError, match=reason):
        script.validate_label(label)


def test_validate_label_normalizes():
    assert script.validate_label("கெ\u0bbe\u200c ") == "கொ"
