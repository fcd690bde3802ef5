import math

import pytest

from paarvai.slides.text_index import TextIndex, tokenize

TEXTS = ["river delta", "delta river silt tide", "Operaˇcní SYSTÉMY", "ﬂoodplains", "தமிழ் நூலகத்தில்", ""]


def search(query):
    return [index for index, _ in TextIndex(TEXTS).search(query)]


def test_score_is_bm25():
    [(index, score)] = TextIndex(["a a b", "c"]).search("a")
    assert (index, score) == (
        0,
        pytest.approx(math.log(1 + 1.5 / 1.5) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 1.5))),
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("river delta", [0, 1]),
        ("delta river", [1, 0]),
        ("river silt", [1]),
        ("silt glacier", [1]),
        ("operační systemy", [2]),
        ("floodplain", [3]),
        ("flodplains", [3]),
        ("நூலக", [4]),
        ("glacier", []),
        (" ?! ", []),
    ],
)
def test_search_ranks_phrases_and_tolerates_variants(query, expected):
    assert search(query) == expected


def test_tokenize_keeps_tamil_words_whole():
    assert len(tokenize("பொது நூலகம்")) == 2
    assert TextIndex([]).search("a") == []
