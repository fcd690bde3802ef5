"""The Tamil script: conversion between Unicode letters and printed shapes.

Unicode stores a vowel sign after its consonant (logical order). In print, ெ ே ை precede the consonant and
ொ ோ ௌ surround it (visual order). A *letter* is a grapheme cluster. A *shape* is a separate printed glyph,
named by its own text: கொ is the shapes ெ, க and ா, while கு is one shape.
"""

import re
import string
import unicodedata
from collections.abc import Iterable

from paarvai.core.errors import InvalidInputError

VOWELS = tuple("அஆஇஈஉஊஎஏஐஒஓஔ")
AYTHAM = "ஃ"
CONSONANTS = tuple("கஙசஞடணதநபமயரலவழளறன")
GRANTHA = (*"ஜஶஷஸஹ", "க்ஷ")
SHRI = "ஸ்ரீ"
PULLI = "்"
VOWEL_SIGNS = ("", *"ாிீுூெேைொோௌ")  # in the order of VOWELS
TAMIL_DIGITS = tuple("௦௧௨௩௪௫௬௭௮௯௰௱௲")
DIGITS = tuple(string.digits)
PUNCTUATION = tuple(".,;:!?'\"()[]-/*%&+=")

LEFT_SIGNS = tuple("ெேை")
RIGHT_SIGNS = tuple("ாௗ")
JOINED_SIGNS = (PULLI, *"ிீுூ")
OLD_SHAPES = ("ணா", "றா", "னா", "ணை", "லை", "ளை", "னை")  # ligatures until the script reform of 1978

LETTERS = (
    *VOWELS,
    AYTHAM,
    *(consonant + sign for consonant in CONSONANTS for sign in (PULLI, *VOWEL_SIGNS)),
)
GRANTHA_LETTERS = (*(consonant + sign for consonant in GRANTHA for sign in (PULLI, *VOWEL_SIGNS)), SHRI)
SHAPES = (
    *VOWELS[:-1],
    AYTHAM,
    *LEFT_SIGNS,
    *RIGHT_SIGNS,
    *(consonant + sign for consonant in (*CONSONANTS, *GRANTHA) for sign in ("", *JOINED_SIGNS)),
    SHRI,
    *OLD_SHAPES,
    *TAMIL_DIGITS,
    *DIGITS,
    *PUNCTUATION,
)
LABELS = frozenset((*LETTERS, *GRANTHA_LETTERS, *SHAPES, *string.ascii_letters, *string.punctuation))

_CONSONANT_PATTERN = f"(?:க்ஷ|[{''.join(CONSONANTS + GRANTHA[:-1])}])"
_JOINED_SIGN_PATTERN = f"[{''.join(JOINED_SIGNS)}]"
_LETTER_PATTERN = re.compile(f"{SHRI}|{_CONSONANT_PATTERN}[{''.join(VOWEL_SIGNS)}{PULLI}]?|.", re.DOTALL)
_COMBINING_SIGNS = "".join(VOWEL_SIGNS) + PULLI + "ௗஂ"
_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u00ad\ufeff"))


def normalize_text(text: str) -> str:
    """Return `text` in NFC, without joiners and other invisible characters."""
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE_CHARACTERS))


def has_tamil(text: str) -> bool:
    """Return whether `text` has a code point of Unicode's Tamil block."""
    return any("\u0b80" <= character <= "\u0bff" for character in text)


def split_letters(text: str) -> list[str]:
    """Split `text` into Tamil letters (கொடி gives கொ and டி) and single other characters."""
    return _LETTER_PATTERN.findall(normalize_text(text))


def is_well_formed(text: str) -> bool:
    """Return whether `text` is NFC, with no joiner and no sign that lacks a consonant."""
    has_orphan_sign = any(letter in _COMBINING_SIGNS for letter in split_letters(text))
    return text == normalize_text(text) and not has_orphan_sign


def to_visual_order(text: str) -> str:
    """Reorder the code points of `text` from left to right as printed: கொடி gives ெ க ா ட ி."""
    return "".join(shape for letter in split_letters(text) for shape in _split_letter_shapes(letter))


def to_logical_order(visual_text: str) -> str:
    """Invert `to_visual_order`. Any `visual_text` gives well-formed text.

    A sign with no consonant is replaced by its homoglyph (ா by ர, ௗ by ள), or else removed.
    """
    text = visual_text.translate(_INVISIBLE_CHARACTERS)
    text = re.sub("([ொோௌ])", lambda match: unicodedata.normalize("NFD", match[1]), text)
    text = re.sub(f"(?<=[ெேை])ா|ா(?={_JOINED_SIGN_PATTERN})", "ர", text)
    text = re.sub(f"(?<=[ெேை])ௗ|ௗ(?={_JOINED_SIGN_PATTERN})", "ள", text)
    # A left sign belongs to the next consonant, unless that has a sign of its own.
    text = re.sub(
        f"([ெேை])(?>({_CONSONANT_PATTERN}))(?!{_JOINED_SIGN_PATTERN})|[ெேை]",
        lambda match: match[2] + match[1] if match[1] else "",
        text,
    )
    letters: list[str] = []
    for letter in split_letters(text):
        if letter == "ா" and letters and letters[-1] == "ர":  # the previous ா was replaced by ர
            letters[-1] += letter
        elif letter in RIGHT_SIGNS:
            letters.append("ர" if letter == "ா" else "ள")
        elif letter not in _COMBINING_SIGNS:
            letters.append(letter)
    return normalize_text("".join(letters))


def shapes(text: str, old: bool = False) -> list[str]:
    """Return the shapes of `text` in visual order, spaces included. `old` uses the `OLD_SHAPES` ligatures."""
    result: list[str] = []
    for letter in split_letters(text):
        letter_shapes = _split_letter_shapes(letter)
        if old and letter in OLD_SHAPES:
            letter_shapes = [letter]
        elif old and "".join(letter_shapes[-2:]) in OLD_SHAPES:
            letter_shapes[-2:] = ["".join(letter_shapes[-2:])]
        result += letter_shapes
    return result


def compose(visual_shapes: Iterable[str]) -> str:
    """Invert `shapes`: return well-formed text for shapes, or whole letters, in visual order."""
    return to_logical_order("".join(map(to_visual_order, visual_shapes)))


def validate_label(label: str) -> str:
    """Return `label` normalized. Raise `InvalidInputError` unless it is one letter or one shape."""
    label = normalize_text(label).strip()
    if label in LABELS:
        return label
    letters = split_letters(label)
    if not letters:
        raise InvalidInputError("A label cannot be empty.")
    if orphan_signs := [letter for letter in letters if letter in _COMBINING_SIGNS]:
        name = unicodedata.name(orphan_signs[0]).removeprefix("TAMIL ").lower()
        raise InvalidInputError(f"“{label}” is not a letter: its {name} has no consonant to belong to.")
    if len(letters) > 1:
        raise InvalidInputError(f"“{label[:40]}” is {len(letters)} letters, and a label is one.")
    raise InvalidInputError(f"“{label}” is not a Tamil or Latin letter, a digit or a punctuation mark.")


def _split_letter_shapes(letter: str) -> list[str]:
    """Return the modern shapes of one `letter`, in visual order."""
    if letter == "ஔ":
        return ["ஒ", "ௗ"]
    if len(letter) == 1 or letter[-1] not in "ாெேைொோௌ":
        return [letter]
    signs = unicodedata.normalize("NFD", letter[-1])
    left_signs = [sign for sign in signs if sign in LEFT_SIGNS]
    return [*left_signs, letter[:-1], *(sign for sign in signs if sign in RIGHT_SIGNS)]
