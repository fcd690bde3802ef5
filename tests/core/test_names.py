import ntpath

import pytest
from hypothesis import given, settings, strategies

from paarvai.core.names import MAX_FILENAME_BYTES, make_portable_filename, natural_sort_key


def test_natural_sort_key_orders_numbers_by_value():
    assert sorted(["p10", "P2", "2", "p²", "p1"], key=natural_sort_key) == ["2", "p1", "P2", "p10", "p²"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("நூல் 1.png", "நூல் 1.png"),
        ("console.txt", "console.txt"),
        ("CON", "_CON"),
        ("aux.gt.txt", "_aux.gt.txt"),
        ("lpt1 .png", "_lpt1 .png"),
        ('a/b\\c:d?"e".jpg', "a_b_c_d__e_.jpg"),
        ("name. ", "name"),
        ("..", "_"),
        ("\udcff.png", "_.png"),
        ("அ" * 100 + ".png", "அ" * 65 + ".png"),
    ],
)
def test_make_portable_filename(name, expected):
    assert make_portable_filename(name) == expected


@settings(derandomize=True, deadline=None)
@given(strategies.lists(strategies.sampled_from(["NUL", "com1", ".", " ", ":", "\n", "png", "அ" * 70])))
def test_portable_filename_is_never_reserved_or_too_long(parts):
    filename = make_portable_filename("".join(parts))
    assert not ntpath.isreserved(filename)
    assert 0 < len(filename.encode()) <= MAX_FILENAME_BYTES
