"""Composition of shapes into letters, with homoglyphs resolved by Tamil orthography."""

import itertools
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from paarvai.tamil import script

BARE_CONSONANTS = frozenset((*script.CONSONANTS, *script.GRANTHA))
NUMERAL_LETTERS = {"௧": "க", "௨": "உ", "௫": "ரு", "௭": "எ", "௮": "அ", "௰": "ய"}
CONTEXT_PENALTY = np.float32(0.5)  # in SVM score
VOWEL_WORD_GAP, RARE_INITIAL_WORD_GAP = 0.5, 1.8  # relative to the default word gap
_SIGNS = (*script.LEFT_SIGNS, "ா")
_SIGN_BEARING_SHAPES = BARE_CONSONANTS | {"ா", *NUMERAL_LETTERS, *script.OLD_SHAPES[:3]}
RARELY_FIRST = (*"ஙடணழளறன", "லு", "லை")
NEVER_FIRST = frozenset(".,;:!?)]")


def compute_context_penalties(
    shapes: Sequence[str], after_gap: Sequence[bool], classes: Sequence[str]
) -> np.ndarray:
    """Return (shapes, classes) penalties, given first-pass labels `shapes` and whether each follows a gap.

    ெ, ே and ை need a following consonant, and digits and symbols are rare between two letters of a word.
    """
    is_letter = np.array([False, *(shape[:1].isalpha() or shape in _SIGNS for shape in shapes), False])
    joined = ~np.array([*after_gap, True])
    within_word = is_letter[:-2] & is_letter[2:] & joined[:-1] & joined[1:]
    no_consonant = np.array([shape not in _SIGN_BEARING_SHAPES for shape in (*shapes, "")[1:]], bool)
    is_digit_or_symbol = np.isin(classes, (*script.DIGITS, *script.TAMIL_DIGITS, *"()[]/*%&+="))
    left_signs = np.isin(classes, script.LEFT_SIGNS)
    return CONTEXT_PENALTY * (np.outer(within_word, is_digit_or_symbol) | np.outer(no_consonant, left_signs))


def disambiguate_shapes(shapes: Sequence[str]) -> list[str]:
    """Resolve one word's homoglyphs: ா without a preceding consonant is ர; a numeral among letters is a
    letter.
    """
    among_letters = sum(shape[:1].isalpha() for shape in shapes) > sum(shape.isnumeric() for shape in shapes)
    resolved: list[str] = []
    for shape in shapes:
        if shape == "ா" and not (resolved and resolved[-1] in BARE_CONSONANTS and resolved[-2:-1] != ["ை"]):
            shape = "ர"
        resolved.append(NUMERAL_LETTERS.get(shape, shape) if among_letters else shape)
    return resolved


def disambiguate_words(shapes: Sequence[str], starts_word: Iterable[bool]) -> list[str]:
    """Apply `disambiguate_shapes` to each word; `starts_word` has one flag per shape."""
    boundaries = [*(index for index, starts in enumerate(starts_word) if starts), len(shapes)]
    return [
        shape
        for start, end in itertools.pairwise(boundaries)
        for shape in disambiguate_shapes(shapes[start:end])
    ]


def group_letters(shapes: Sequence[str]) -> list[tuple[str, range]]:
    """Return each well-formed letter with its shape indices. A sign without a consonant is omitted."""
    letters, start = [], 0
    while start < len(shapes):
        window = list(shapes[start : start + 4])
        # A bare ள after ெ and a consonant, or after ஒ, is the right half of ௌ or ஔ.
        length_mark_index = (
            2
            if window[0] == "ெ" and window[1:2] and window[1] in BARE_CONSONANTS
            else 1
            if window[0] == "ஒ"
            else 0
        )
        if (
            length_mark_index
            and window[length_mark_index : length_mark_index + 1] == ["ள"]
            and window[length_mark_index + 1 : length_mark_index + 2] != ["ா"]
        ):
            window[length_mark_index] = "ௗ"
        length = next(
            (count for count in (3, 2) if len(window) >= count and _is_one_letter(window[:count])), 1
        )
        if letter := _compose_cached(tuple(window[:length])):
            letters.append((letter, range(start, start + length)))
        start += length
    return letters


def compose_text(shapes: Sequence[str]) -> str:
    """Return the Unicode text of `shapes`, which are in visual order."""
    return "".join(letter for letter, _ in group_letters(shapes))


def is_space_allowed(before: str, after: str) -> bool:
    """Return whether a space can occur between the shapes `before` and `after`."""
    return not (
        before in script.LEFT_SIGNS or after in NEVER_FIRST or (after == "ா" and before in BARE_CONSONANTS)
    )


def get_min_word_gap(after: str) -> float:
    """Return the minimum relative gap that counts as a space before the shape `after`."""
    if after in script.VOWELS:
        return VOWEL_WORD_GAP
    return RARE_INITIAL_WORD_GAP if after.endswith(script.PULLI) or after.startswith(RARELY_FIRST) else 1.0


def _is_one_letter(shapes: list[str]) -> bool:
    return "".join(map(_to_visual_order, shapes)) in _VISUAL_ORDER_LETTERS


def _to_visual_order(shape: str) -> str:
    return _VISUAL_ORDER.get(shape, shape)


_compose_cached = lru_cache(maxsize=4096)(script.compose)
_VISUAL_ORDER = {
    letter: script.to_visual_order(letter) for letter in (*script.LETTERS, *script.GRANTHA_LETTERS)
}
_VISUAL_ORDER_LETTERS = frozenset(_VISUAL_ORDER.values())
