"""Random words in scripts other than Tamil and Latin: negative examples for script identification."""

import random
import unicodedata
from functools import cache

import uharfbuzz

from paarvai.synth.typeset import Font

FIRST_FOREIGN_CODE_POINT = 0x370  # Greek: the first block after the Latin ones
VOWEL_SIGN_PROBABILITY = 0.65
MIN_IDEOGRAPH_COUNT = 2000
COMMON_LETTER_COUNT, COMMON_SIGN_COUNT = 80, 13  # Unicode lists a script's common characters first


def generate_random_words(font: Font, word_count: int, rng: random.Random) -> str:
    """Return `word_count` words of random syllables in the main script of `font`."""
    letters, signs = _list_script_characters(font)

    def generate_syllable() -> str:
        letter = rng.choice(letters)
        name = unicodedata.name(letter).split()[-1]
        takes_sign = signs and name[0] not in "AEIOU" and name[-1] == "A"
        return letter + (rng.choice(signs) if takes_sign and rng.random() < VOWEL_SIGN_PROBABILITY else "")

    return " ".join("".join(generate_syllable() for _ in range(rng.randint(2, 5))) for _ in range(word_count))


@cache
def _list_script_characters(font: Font) -> tuple[list[str], list[str]]:
    """Return the letters and vowel signs of the script that most letters of `font` belong to."""
    code_points = uharfbuzz.Face(uharfbuzz.Blob.from_file_path(font.path)).unicodes
    characters = [chr(code_point) for code_point in code_points if code_point >= FIRST_FOREIGN_CODE_POINT]
    names = {character: unicodedata.name(character, "?") for character in characters}
    letters = [letter for letter, name in names.items() if letter.isalpha() and not name.startswith("LATIN")]
    scripts = [names[letter].split()[0] for letter in letters]
    script = max(sorted(set(scripts)), key=scripts.count)
    letters = [letter for letter in letters if names[letter].startswith(script)]
    signs = [sign for sign, name in names.items() if name.startswith(f"{script} VOWEL SIGN")]
    is_ideographic = len(letters) > MIN_IDEOGRAPH_COUNT
    return letters if is_ideographic else letters[:COMMON_LETTER_COUNT], signs[:COMMON_SIGN_COUNT]
