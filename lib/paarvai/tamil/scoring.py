"""Character and word error rates, and the letter-level diff behind them."""

from dataclasses import astuple, dataclass
from typing import Self

from rapidfuzz.distance import Levenshtein

from paarvai.tamil import script


@dataclass(frozen=True)
class Errors:
    """Levenshtein distances and reference lengths, in code points and in words. Add instances to pool."""

    character_edits: int = 0
    characters: int = 0
    word_edits: int = 0
    words: int = 0

    @classmethod
    def of(cls, reference: str, hypothesis: str) -> Self:
        """Count the edits from `reference` to `hypothesis`, after `normalize_for_scoring`."""
        reference, hypothesis = normalize_for_scoring(reference), normalize_for_scoring(hypothesis)
        character_edits = Levenshtein.distance(reference, hypothesis)
        word_edits = Levenshtein.distance(reference.split(), hypothesis.split())
        return cls(character_edits, len(reference), word_edits, len(reference.split()))

    def __add__(self, other: Errors) -> Errors:
        return Errors(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def cer(self) -> float:
        """The character error rate: edits / reference length."""
        return self.character_edits / max(self.characters, 1)

    @property
    def wer(self) -> float:
        """The word error rate."""
        return self.word_edits / max(self.words, 1)


def normalize_for_scoring(text: str) -> str:
    """Return `text` in NFC, without joiners, and with each run of white space collapsed to one space."""
    return " ".join(script.normalize_text(text).split())


def diff_letters(reference: str, hypothesis: str) -> list[tuple[str, str]]:
    """Return aligned runs of whole letters as (reference, hypothesis); a correct run has two equal parts."""
    expected, actual = (script.split_letters(normalize_for_scoring(text)) for text in (reference, hypothesis))
    return [
        ("".join(expected[run.src_start : run.src_end]), "".join(actual[run.dest_start : run.dest_end]))
        for run in Levenshtein.opcodes(expected, actual)
    ]
