"""Text for synthetic lines: corpus prose, with numbers, rare letters and English oversampled."""

import random
import string
from collections.abc import Sequence
from pathlib import Path

from paarvai.tamil import script
from paarvai.tamil.auto import alphabet

LINE_KIND_WEIGHTS = {"prose": 44, "mixed": 23, "rare": 12, "english": 14, "numbers": 7}
MIXED_WORD_KIND_WEIGHTS = {"prose": 12, "rare": 2, "english": 2, "numbers": 5}
FUNCTION_WORD_COUNT = 60  # the first words of `english_words.txt`
ENGLISH_WORDS = (Path(__file__).parent / "english_words.txt").read_text(encoding="utf-8").split()

_RENDERABLE_CHARACTERS = {*alphabet.SYMBOLS, *"ொோௌஔ"}
_RARE_LETTERS = (
    *script.LETTERS,
    *script.GRANTHA_LETTERS[13:],
    *script.VOWELS * 3,
    *script.OLD_SHAPES * 3,
    *script.AYTHAM * 2,
    *(consonant + "ூ" for consonant in "கசதநமர" * 3),
)
_OLD_LETTERS = (*script.OLD_SHAPES, "ணொ", "ணோ", "றொ", "றோ", "னொ", "னோ")
_ONSETS = (
    *"bcdfghjklmnprstvwyzcdlmnprstst",
    "",
    "",
    "",
    "th",
    "th",
    "ch",
    "sh",
    "pr",
    "tr",
    "st",
    "br",
    "qu",
)
_NUCLEI = (*"aaaeeeeiiioouy", "ea", "ou", "io", "ee", "oo", "ai")
_CODAS = (*"nrslmtdgxkfp", *[""] * 10, "ng", "nd", "st", "ll", "ss", "nt", "ght", "ck", "tion", "ed", "er")
_ROMAN_NUMERALS = [
    tens + units
    for tens in ("", "", "x", "xx", "xl")
    for units in ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
]
_BRACKET_PAIRS = ("()", "()", "()", "[]", "‘’", "‘’", "“”", "“”", "''", '""')
_NUMBER_FORMAT_WEIGHTS = {
    "{}": 20,
    "{}.": 10,
    "{})": 2,
    "{}-ம்": 2,
    "{}-வது": 1,
    "{}ஆம்": 1,
    "{}%": 1.5,
    "₹{}": 1.5,
    "ரூ.{}": 1,
    "Rs.{}": 0.5,
    "{}/-": 0.5,
}


def load_corpus_words(corpus: Path) -> list[str]:
    """Return the well-formed words of the UTF-8 file `corpus` that the alphabet covers, in order."""
    words = script.normalize_text(corpus.read_text(encoding="utf-8")).split()
    valid = {
        word for word in set(words) if set(word) <= _RENDERABLE_CHARACTERS and script.is_well_formed(word)
    }
    return [word for word in words if word in valid]


def generate_line_text(rng: random.Random, words: Sequence[str], length: int) -> str:
    """Return about `length` letters of text. `words` is a corpus in its original order."""
    line_kind = sample_key(rng, LINE_KIND_WEIGHTS)
    position = rng.randrange(len(words) - length)
    join_probability = rng.choice((0, 0, 0, 0, 0.5))  # older books omit spaces
    change_case = rng.choices((str, str.title, str.upper), (7, 1.5, 1.5))[0]
    text = ""
    while len(text) < length:
        word_kind = sample_key(rng, MIXED_WORD_KIND_WEIGHTS) if line_kind == "mixed" else line_kind
        if word_kind == "english":
            word = change_case(generate_english_word(rng))
        elif word_kind == "numbers":
            word = generate_number(rng)
        else:
            word = _insert_rare_letters(rng, words[position], 0.55 if word_kind == "rare" else 0.02)
            position += 1
        word = _add_punctuation(rng, word, {"prose": 0.08, "english": 0.15}.get(line_kind, 0.35))
        text += word + ("" if word_kind == "prose" and rng.random() < join_probability else " ")
    # A line can start and end within a word.
    letters = script.split_letters(text.strip())
    start = rng.choice((0, 0, 0, 1, 2)) if len(letters) > 6 else 0
    return "".join(letters[start : start + max(1, round(length * 0.8))]).strip()


def sample_key(rng: random.Random, weights: dict[str, float] | dict[str, int]) -> str:
    """Return a key of `weights` with a probability proportional to its value."""
    return rng.choices(list(weights), list(weights.values()))[0]


def generate_english_word(rng: random.Random) -> str:
    """Return a common word, or a pseudo-word so that the network does not memorize the word list."""
    draw = rng.random()
    if draw < 0.25:
        return rng.choice(ENGLISH_WORDS[:FUNCTION_WORD_COUNT])
    if draw < 0.65:
        word = rng.choice(ENGLISH_WORDS) + rng.choice(("", "", "", "", "", "s", "ed", "ing", "ly"))
    elif draw < 0.72:
        word = "".join(rng.choices(string.ascii_letters, k=rng.randint(1, 5)))
    else:
        syllables = (map(rng.choice, (_ONSETS, _NUCLEI, _CODAS)) for _ in range(rng.randint(1, 3)))
        word = "".join(map("".join, syllables))
    if rng.random() < 0.03:
        return rng.choice(("www.{}.org", "{}@mail.com", "{}.in/")).format(word)
    return rng.choices((str, str.capitalize, str.upper), (14, 5, 1))[0](word)


def generate_number(rng: random.Random) -> str:
    """Return a number, date, range, price, initial or isolated symbol."""
    draw = rng.random()
    if draw < 0.07:
        numerals = "-".join(rng.choices(_ROMAN_NUMERALS, k=rng.randint(1, 2)))
        return rng.choice((numerals, numerals.upper()))
    if draw < 0.13:
        return rng.choice([*"அஆஇஈஉஎஏகசதநபமவ", "மு", "வி", "பா", "கி", "சு", "எம்", "ஸ்ரீ"]) + "."
    if draw < 0.21:
        return rng.choice([*"*&+=-–—/@{}௳௳:", "." * rng.randint(3, 12)])
    digits = "௦௧௧௨௨௩௩௪௪௫௫௬௬௭௭௮௮௯௯௰௱௲" if draw < 0.44 else string.digits
    groups = ["".join(rng.choices(digits, k=rng.choice((1, 1, 2, 2, 3, 4, 4, 6)))) for _ in range(3)]
    number = rng.choice("--–—..,,/:").join(groups[: rng.choice((1, 1, 1, 2, 3))])
    return sample_key(rng, _NUMBER_FORMAT_WEIGHTS).format(number)


def _insert_rare_letters(rng: random.Random, word: str, probability: float) -> str:
    """Replace letters at random, so that the network relies on glyphs and not on the corpus's spelling."""
    return "".join(
        rng.choice(_OLD_LETTERS if rng.random() < 0.12 else _RARE_LETTERS)
        if rng.random() < probability
        else letter
        for letter in script.split_letters(word)
    )


def _add_punctuation(rng: random.Random, word: str, probability: float) -> str:
    if rng.random() > probability or not (word[-1].isalnum() or script.has_tamil(word[-1])):
        return word
    if rng.random() < 0.3:
        opening, closing = tuple(rng.choice(_BRACKET_PAIRS))
        return rng.choice((opening + word + closing, opening + word, word + closing))
    return word + rng.choice([*"....,,,,,;;::!?-—*", " -", ":-", ":—", ".”", ".)", "..."])
