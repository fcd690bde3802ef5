"""Full-text search of slides: Okapi BM25, with prefix and fuzzy expansion of the query terms."""

import bisect
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

BM25_K1, BM25_B = 1.2, 0.75
# Weights of a term that only starts with the query term, and of one that is one edit away from it.
PREFIX_WEIGHT, FUZZY_WEIGHT, PHRASE_WEIGHT = 0.6, 0.3, 1.5
MIN_PREFIX_LENGTH, MIN_FUZZY_LENGTH, MAX_EXPANSION_COUNT = 3, 5, 100
MAX_TERM_COUNT = 32  # of a query

# Latin accents, also the spacing ones that TeX writes beside their letter; soft hyphens; zero-width joiners.
_IGNORED_PATTERN = re.compile("[\u0300-\u036f\u02c6-\u02dd\u00b4\u00a8\u00ad\ufffe\u200c\u200d]")
_TOKEN_PATTERN = re.compile(r"[\w\u0900-\u0dff]+")  # \w lacks the vowel signs of Indic scripts


def tokenize(text: str) -> list[str]:
    """Split `text` into terms, without letter case, ligatures and Latin accents."""
    decomposed = unicodedata.normalize("NFKD", _IGNORED_PATTERN.sub("", text)).casefold().replace("ı", "i")
    return _TOKEN_PATTERN.findall(_IGNORED_PATTERN.sub("", decomposed))


class TextIndex:
    def __init__(self, texts: Iterable[str]) -> None:
        self._postings: dict[str, list[tuple[int, int]]] = defaultdict(list)  # document indices and counts
        self._documents, lengths = [], []
        for index, terms in enumerate(map(tokenize, texts)):
            for term, count in Counter(terms).items():
                self._postings[term].append((index, count))
            self._documents.append(f" {' '.join(terms)} ")
            lengths.append(len(terms))
        self._vocabulary = sorted(self._postings)
        mean_length = max(sum(lengths), 1) / max(len(lengths), 1)
        self._length_norms = BM25_K1 * (1 - BM25_B + BM25_B * np.array(lengths) / mean_length)

    def search(self, query: str) -> list[tuple[int, float]]:
        """Return the index and score of the texts that match the most terms of `query`, best first."""
        terms = tokenize(query)[:MAX_TERM_COUNT]
        if not terms:
            return []
        term_scores = np.array([self._score_term(term) for term in dict.fromkeys(terms)])
        match_counts, scores = np.count_nonzero(term_scores, axis=0), term_scores.sum(axis=0)
        indices = np.flatnonzero(match_counts == max(match_counts.max(initial=0), 1))
        if len(terms) > 1:
            phrase = f" {' '.join(terms)} "
            scores[[index for index in indices if phrase in self._documents[index]]] *= PHRASE_WEIGHT
        indices = indices[np.argsort(-scores[indices], kind="stable")]
        return list(zip(indices.tolist(), scores[indices].tolist(), strict=True))

    def _score_term(self, term: str) -> np.ndarray:
        """Return each text's BM25 score for its best variant of `term`. The variants share one IDF."""
        scores = np.zeros(len(self._documents))
        for variant, weight in self._expand_term(term).items():
            indices, counts = np.array(self._postings[variant]).T
            saturated = counts * (BM25_K1 + 1) / (counts + self._length_norms[indices])
            scores[indices] = np.maximum(scores[indices], weight * saturated)
        frequency = np.count_nonzero(scores)
        return scores * np.log1p((len(scores) - frequency + 0.5) / (frequency + 0.5))

    def _expand_term(self, term: str) -> dict[str, float]:
        weights: dict[str, float] = {}
        if len(term) >= MIN_PREFIX_LENGTH:
            start = bisect.bisect_left(self._vocabulary, term)
            following = self._vocabulary[start : start + MAX_EXPANSION_COUNT]
            weights = {variant: PREFIX_WEIGHT for variant in following if variant.startswith(term)}
        if term in self._postings:
            weights[term] = 1.0
        if not weights and len(term) >= MIN_FUZZY_LENGTH:  # a typing error, or an OCR error in the slide
            matches = process.extract(
                term, self._vocabulary, scorer=OSA.distance, score_cutoff=1, limit=MAX_EXPANSION_COUNT
            )
            weights = {variant: FUZZY_WEIGHT for variant, _, _ in matches}
        return weights
