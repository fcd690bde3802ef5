"""Joining of lines into paragraphs. Tamil breaks words without a hyphen, so the language model decides."""

import itertools
from collections.abc import Sequence

import numpy as np

from paarvai.core.ocr_result import Line
from paarvai.core.paragraphs import group_blocks
from paarvai.tamil import script
from paarvai.tamil.auto.alphabet import SPACE, encode_text
from paarvai.tamil.auto.recognizer import load_language_model

BREAKS_PER_WORD = 4.5  # the mean number of positions between a word's letters
INITIAL_BREAK_RATE, PRIOR_BREAK_COUNT, PRIOR_LINE_COUNT = 0.2, 0.2, 2
EM_ITERATION_COUNT = 10
MAX_LOG_ODDS = 30

_LETTERS = frozenset((*script.LETTERS, *script.GRANTHA_LETTERS))
_CONSONANTS = frozenset((*script.CONSONANTS, *script.GRANTHA))


def join_paragraphs(lines: Sequence[Line]) -> str:
    """Return a page's blocks, separated by empty lines, with broken words rejoined.

    A table has one line per row, with tabs between its cells.
    """
    paragraphs = [
        ["\n".join(map("\t".join, block.rows))]
        if block.kind == "table"
        else [line.text for line in block.lines]
        for block in group_blocks(lines)
    ]
    odds = np.array(
        [_compute_word_break_odds(*pair) for texts in paragraphs for pair in itertools.pairwise(texts)]
    )
    # Some books break a word on every other line and others never do, so EM estimates this page's rate.
    break_rate = INITIAL_BREAK_RATE
    for _ in range(EM_ITERATION_COUNT):
        posteriors = break_rate * odds / (break_rate * odds + 1 - break_rate)
        break_rate = (posteriors.sum() + PRIOR_BREAK_COUNT) / (len(odds) + PRIOR_LINE_COUNT)
    is_word_break = iter(posteriors > 0.5)
    joined = []
    for text, *following_lines in paragraphs:
        for line in following_lines:
            if next(is_word_break):
                text += line
            elif len(text) > 1 and text[-1] == "-" and text[-2].islower() and line[0].islower():
                text = text[:-1] + line  # English hyphenation
            else:
                text += " " + line
        joined.append(text)
    return "\n\n".join(joined)


def _compute_word_break_odds(line: str, next_line: str) -> float:
    """Return the likelihood ratio of one word to two, for the end of `line` and the start of `next_line`."""
    if script.split_letters(line)[-1] not in _LETTERS or next_line[0] not in _CONSONANTS:
        return 0.0
    tail, head = encode_text(line.split()[-1]), [*encode_text(next_line.split()[0]), SPACE]
    model = load_language_model()
    log_odds = model.compute_log_probability(tail + head) - model.compute_log_probability(
        [*tail, SPACE, *head]
    )
    return float(np.exp(min(log_odds, MAX_LOG_ODDS))) / BREAKS_PER_WORD
