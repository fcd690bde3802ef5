"""A character 6-gram model over symbols in visual order, with interpolated Kneser-Ney smoothing.

It is stored as sorted arrays, which load quickly. An n-gram's key is an integer with one byte per symbol.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.tamil.auto.alphabet import SPACE, SYMBOLS

ORDER = 6
DISCOUNT = 0.85

# Tamil prose does not predict which digit or Latin letter follows, so each group is one class to the model.
_SYMBOL_GROUPS = (
    "0123456789",
    "௦௧௨௩௪௫௬௭௮௯௰௱௲௳",
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    ".,;:!?",
    "'\"()[]{}-/*%&+=@₹",
)
SYMBOL_CLASSES = np.array(
    [
        next((SYMBOLS.index(group[0]) for group in _SYMBOL_GROUPS if symbol and symbol in group), index)
        for index, symbol in enumerate(SYMBOLS)
    ]
)
SYMBOL_CLASS_COUNT = len(set(SYMBOL_CLASSES[1:].tolist()))


@dataclass(frozen=True)
class LanguageModel:
    """P(s | c) = discounted_probabilities[c s] + backoff_weights[c] × P(s | c without its first symbol).

    Both arrays have one entry for each of the sorted `keys`.
    """

    keys: np.ndarray
    discounted_probabilities: np.ndarray
    backoff_weights: np.ndarray

    @classmethod
    def from_texts(cls, texts: Iterable[Sequence[int]]) -> Self:
        """Estimate the model from `texts` of symbol indices, which are joined by spaces."""
        symbols = [symbol for text in texts for symbol in (SPACE, *text)] + [SPACE] * ORDER
        ngrams = [SYMBOL_CLASSES[symbols].astype(np.int64)]
        for length in range(1, ORDER):
            ngrams.append(ngrams[-1][:-1] << 8 | ngrams[0][length:])
        keys = np.unique(np.concatenate([[0], *ngrams]))
        probabilities, backoff_weights = np.zeros(len(keys), np.float32), np.ones(len(keys), np.float32)
        for order in range(1, ORDER + 1):
            # Lower orders use continuation counts: one for each distinct preceding symbol.
            occurrences = ngrams[-1] if order == ORDER else np.unique(ngrams[order]) & (1 << 8 * order) - 1
            distinct, counts = np.unique(occurrences, return_counts=True)
            contexts, context_indices, type_counts = np.unique(
                distinct >> 8, return_inverse=True, return_counts=True
            )
            totals = np.bincount(context_indices, counts)
            probabilities[np.searchsorted(keys, distinct)] = (counts - DISCOUNT) / totals[context_indices]
            backoff_weights[np.searchsorted(keys, contexts)] = DISCOUNT * type_counts / totals
        return cls(keys, probabilities, backoff_weights)

    def compute_probability(self, context: int, symbol: int) -> float:
        """Return P(`symbol` | `context`). A context is built by `extend_context`, starting from `SPACE`."""
        # Memory views return Python numbers, which are much faster than NumPy scalars.
        keys, discounted, backoff = (
            self.keys.data,
            self.discounted_probabilities.data,
            self.backoff_weights.data,
        )
        symbol_class, last_index = SYMBOL_CLASSES.item(symbol), len(keys) - 1
        probability = 1 / SYMBOL_CLASS_COUNT
        for bit_count in range(0, context.bit_length() + 8, 8):
            suffix = context & (1 << bit_count) - 1
            if keys[suffix_index := bisect_left(keys, suffix, hi=last_index)] != suffix:
                break
            ngram = suffix << 8 | symbol_class
            ngram_index = bisect_left(keys, ngram, suffix_index, last_index)
            probability *= backoff[suffix_index]
            if keys[ngram_index] == ngram:
                probability += discounted[ngram_index]
        return probability

    def compute_log_probability(self, symbols: Sequence[int], context: int = SPACE) -> float:
        """Return the natural logarithm of P(`symbols` | `context`)."""
        total = 0.0
        for symbol in symbols:
            total += math.log(self.compute_probability(context, symbol))
            context = extend_context(context, symbol)
        return total

    def to_arrays(self, prefix: str) -> dict[str, np.ndarray]:
        return {
            f"{prefix}_steps": np.diff(self.keys, prepend=0),  # deltas compress much better than the keys
            f"{prefix}_shares": self.discounted_probabilities.astype(np.float16),
            f"{prefix}_left_over": self.backoff_weights.astype(np.float16),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], prefix: str) -> Self:
        probabilities, backoff_weights = (
            arrays[f"{prefix}_{name}"].astype(np.float32) for name in ("shares", "left_over")
        )
        keys = arrays[f"{prefix}_steps"].cumsum(dtype=np.int64)
        has_equal_shapes = keys.shape == probabilities.shape == backoff_weights.shape
        if not (has_equal_shapes and backoff_weights.min() > 0 <= probabilities.min()):
            raise InvalidInputError(
                f"This model is damaged: its {prefix!r} arrays are not a probability distribution."
            )
        return cls(keys, probabilities, backoff_weights)


def extend_context(context: int, symbol: int) -> int:
    """Append the class of `symbol` to `context`, keeping the last `ORDER` - 1."""
    return (context << 8 | SYMBOL_CLASSES.item(symbol)) & (1 << 8 * (ORDER - 1)) - 1


def is_latin_continuation(context: int, symbol: int) -> bool:
    """Return whether `symbol` is ASCII and follows a Latin letter or digit: the model cannot score that."""
    return SYMBOLS[context & 0xFF] in ("a", "0") and SYMBOLS[symbol].isascii()
