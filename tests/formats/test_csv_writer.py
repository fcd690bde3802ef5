import csv
import io

import pytest

from paarvai.formats.csv_writer import encode_csv, format_csv


@pytest.mark.parametrize("text", ["=2+3.jpg", "+1+1", "-1+1", "@SUM(A1)", " =1", "\t1", "\n=1"])
def test_formula_is_escaped(text):
    assert list(csv.reader(io.StringIO(format_csv([[text]])))) == [[f"'{text}"]]


def test_numbers_and_plain_text_are_unchanged():
    assert format_csv([["a=b.jpg", -3, "-0.25", "", "x, y"]]) == 'a=b.jpg,-3,-0.25,,"x, y"\n'


def test_encode_csv_writes_bom_and_escapes_header():
    assert encode_csv([{"=a": "படம்"}]) == "\ufeff'=a\r\nபடம்\r\n".encode()
