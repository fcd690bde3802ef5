"""CTC prefix beam search with a language model, and per-letter confidences from its competing hypotheses."""

import itertools
import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix

from paarvai.tamil import script
from paarvai.tamil.auto.alphabet import BLANK, SPACE, SYMBOLS
from paarvai.tamil.auto.language_model import ORDER, extend_context

BEAM_WIDTH = 5
MIN_SYMBOL_PROBABILITY = 0.01
MIN_RELATIVE_SCORE = 5e-3  # of a prefix, to the best one
MIXED_NUMERAL_PENALTY, ORPHAN_SIGN_PENALTY = 0.05, 1e-3
MAX_ALTERNATIVE_COUNT = 4

Prior = Callable[[int, int], float]  # (context, symbol) → the factor on a prefix's score
Competitor = tuple[str, str, float]  # a prefix, one that was merged into it, and their score ratio

_CONSONANTS = frozenset((*script.CONSONANTS, *script.GRANTHA))


@dataclass(frozen=True)
class DecodedLetter:
    """A letter or a space. `first_frame` and `last_frame` are those of its first and last symbols."""

    text: str
    first_frame: int
    last_frame: int
    confidence: float
    alternatives: tuple[tuple[str, float], ...]


@dataclass(slots=True)
class _Prefix:
    """The total scores of a prefix's paths that end in a blank, and of those that end in its last symbol."""

    blank_score: float
    symbol_score: float
    context: int
    frames: tuple[int, ...]

    @property
    def score(self) -> float:
        return self.blank_score + self.symbol_score


def decode_ctc(log_probabilities: np.ndarray, prior: Prior) -> list[DecodedLetter]:
    """Return the letters of the best hypothesis for `log_probabilities` (frames × symbols)."""
    probabilities = np.exp(log_probabilities)
    beam = {"": _Prefix(1.0, 0.0, SPACE, ())}
    competitors: list[Competitor] = []
    frame_candidates: list[list[tuple[int, float]]] = [[] for _ in probabilities]
    frames, symbols = np.nonzero(probabilities > MIN_SYMBOL_PROBABILITY)
    for frame, symbol, probability in zip(
        frames.tolist(), symbols.tolist(), probabilities[frames, symbols].tolist(), strict=True
    ):
        frame_candidates[frame].append((symbol, probability))
    for frame, candidates in enumerate(frame_candidates):
        if len(candidates) == 1 and candidates[0][0] == BLANK:  # most frames; they change no ranking
            for prefix in beam.values():
                prefix.blank_score, prefix.symbol_score = prefix.score, 0.0
        elif len(candidates) == len(beam) == 1:  # one hypothesis needs no language model
            beam = _prune_beam(_extend_beam(beam, frame, candidates, lambda *_: 1.0), competitors)
        else:
            beam = _prune_beam(_extend_beam(beam, frame, candidates, prior), competitors)
    scores = {text: prefix.score * _score_orthography(text[-2:], " ") for text, prefix in beam.items()}
    best = max(scores, key=scores.__getitem__)
    competitors += [(best, text, score / scores[best]) for text, score in scores.items() if text != best]
    return _build_letters(best, beam[best].frames, competitors, probabilities)


def _extend_beam(
    beam: dict[str, _Prefix], frame: int, candidates: list[tuple[int, float]], prior: Prior
) -> dict[str, _Prefix]:
    extended = {text: _Prefix(0.0, 0.0, prefix.context, prefix.frames) for text, prefix in beam.items()}
    min_score = MIN_RELATIVE_SCORE * max(probability for _, probability in candidates)
    for text, prefix in beam.items():
        for symbol, probability in candidates:
            character, score = SYMBOLS[symbol], prefix.score
            if symbol == BLANK or (symbol == SPACE and text[-1:] in ("", " ")):
                extended[text].blank_score += score * probability
                continue
            if text[-1:] == character:
                extended[text].symbol_score += prefix.symbol_score * probability
                score = prefix.blank_score
            if (score := score * probability) > min_score:
                score *= prior(prefix.context, symbol) * _score_orthography(text[-2:], character)
                frames = (*prefix.frames, frame)
                if (existing := extended.get(text + character)) is None:
                    extended[text + character] = _Prefix(
                        0.0, score, extend_context(prefix.context, symbol), frames
                    )
                else:
                    if score > beam[text + character].score:
                        existing.frames = frames
                    existing.symbol_score += score
    return extended


def _prune_beam(beam: dict[str, _Prefix], competitors: list[Competitor]) -> dict[str, _Prefix]:
    """Keep the best prefixes, rescaled. Of those with the same suffix, the worse ones go to `competitors`."""
    ranked = sorted(beam.items(), key=lambda item: -item[1].blank_score - item[1].symbol_score)
    best_score = ranked[0][1].score
    pruned: dict[str, _Prefix] = {}
    best_by_suffix: dict[str, tuple[str, float]] = {}
    for text, prefix in ranked:
        score = prefix.score
        if score < best_score * MIN_RELATIVE_SCORE or len(pruned) == BEAM_WIDTH:
            break
        winner, winner_score = best_by_suffix.setdefault(text[-ORDER:], (text, score))
        if winner == text:
            prefix.blank_score /= best_score
            prefix.symbol_score /= best_score
            pruned[text] = prefix
        else:
            competitors.append((winner, text, score / winner_score))
    return pruned


@lru_cache(20_000)
def _score_orthography(suffix: str, character: str) -> float:
    """Penalize an orphan sign, and a Tamil numeral beside a letter, since several are homoglyphs."""
    pair = suffix[-1:] + character
    is_mixed = len(pair) == 2 and min(pair) > "\u0b80" and pair[0].isnumeric() != character.isnumeric()
    return (MIXED_NUMERAL_PENALTY if is_mixed else 1) * (
        1 if _can_follow(suffix, character) else ORPHAN_SIGN_PENALTY
    )


def _can_follow(suffix: str, character: str) -> bool:
    """Return whether `character` is valid after `suffix` in visual order: a sign needs a bare consonant."""
    last, previous = suffix[-1:], suffix[-2:-1]
    if last in script.LEFT_SIGNS:
        return character in _CONSONANTS
    if character in script.JOINED_SIGNS:
        return last in _CONSONANTS and (previous not in script.LEFT_SIGNS or last + character == "க்")
    if character == "ா":
        return last in _CONSONANTS and previous != "ை"
    return character != "ௗ" or last == "ஒ" or previous == "ெ" or last == "ஷ"


def _build_letters(
    visual_text: str, frames: tuple[int, ...], competitors: list[Competitor], probabilities: np.ndarray
) -> list[DecodedLetter]:
    """A letter's confidence is its posterior among `competitors`, times the root of its frames' certainty."""
    texts = script.split_letters(script.to_logical_order(visual_text))
    if not texts:
        return []
    ends = list(itertools.accumulate(map(_count_symbols, texts)))
    alternative_odds: list[dict[str, float]] = [{} for _ in texts]
    for winner, loser, ratio in competitors:
        if visual_text.startswith(winner[:-3]):
            word_start = winner.rfind(" ", 0, max(Prefix.similarity(winner, loser) - 1, 0)) + 1
            offset = bisect_right(ends, word_start)
            for index, text in _find_substitutions(winner[word_start:], loser[word_start:]):
                if (index := index + offset) < len(texts) and text != texts[index]:
                    alternative_odds[index][text] = max(alternative_odds[index].get(text, 0), ratio)
    # The mass of the blank and the best symbol in each frame. It is low on stains and stray strokes.
    certainties = [1.0, *(probabilities[:, BLANK] + probabilities[:, 1:].max(axis=1)).tolist()]
    letters = []
    for text, odds, (start, end) in zip(texts, alternative_odds, itertools.pairwise([0, *ends]), strict=True):
        first_frame, last_frame = frames[min(start, len(frames) - 1)], frames[min(end, len(frames)) - 1]
        total_odds = 1 + sum(odds.values())
        ranked = sorted(odds.items(), key=lambda item: -item[1])[:MAX_ALTERNATIVE_COUNT]
        confidence = math.sqrt(min(certainties[first_frame : last_frame + 3])) / total_odds
        alternatives = tuple((alternative, round(ratio / total_odds, 3)) for alternative, ratio in ranked)
        letters.append(DecodedLetter(text, first_frame, last_frame, round(confidence, 3), alternatives))
    return letters


@cache
def _count_symbols(letter: str) -> int:
    return len(script.to_visual_order(letter))


def _find_substitutions(winner: str, loser: str) -> list[tuple[int, str]]:
    """Return (letter index in `winner`, replacement text in `loser`) wherever the two differ."""
    source, target = (script.split_letters(script.to_logical_order(text)) for text in (winner, loser))
    substitutions: dict[int, str] = {}
    for run in Levenshtein.opcodes(source, target):
        replacement = target[run.dest_start : run.dest_end]
        if run.tag == "insert":
            index = max(run.src_start - 1, 0)
            inserted, current = (
                "".join(replacement),
                substitutions.get(index, "".join(source[index : index + 1])),
            )
            substitutions[index] = current + inserted if run.src_start else inserted + current
        elif run.tag != "equal":
            padded = itertools.chain(replacement, itertools.repeat(""))
            substitutions |= zip(range(run.src_start, run.src_end), padded, strict=False)
    return list(substitutions.items())
