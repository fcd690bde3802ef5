import pytest

from paarvai.core.errors import InvalidInputError
from paarvai.formats.regions.icdar import read_icdar

CLEAN = "0,0,5,0,5,5,0,5,###\n-1,2,30,2,30,9,-1,9,1,000 ரூபாய்\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        f"\n{CLEAN},,,\n \n",
        CLEAN.replace(",2,", ", 2.0, "),
        CLEAN.replace("\n", ",\n"),
        '"0","0","5","0","5","5","0","5","###"\n-1,2,30,2,30,9,-1,9,"1,000 ரூபாய்"',
        "0;0;5;0;5;5;0;5;###\n-1;2,0;30;2;30;9;-1;9;1,000 ரூபாய்",
    ],
    ids=["clean", "bom", "crlf", "cr", "blank rows", "spaces and decimals", "padded", "quoted", "semicolons"],
)
def test_read_icdar_accepts_text_file_variants(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    word, ignored = read_icdar(tmp_path / "a.txt")
    assert (word.label, word.text, word.points) == (
        "text",
        "1,000 ரூபாய்",
        ((-1, 2), (30, 2), (30, 9), (-1, 9)),
    )
    assert ignored.label == "dont-care"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"0,0,5,0,5,5,0,5,a\n1,2,3,4,word", "line 2 of a.txt"),
        (b"0,0,5,0,5,5,0,nan,a", "line 1 of a.txt"),
        (b"0,0,5,0,9,0,9,5,5,5,0,5,curved", "line 1 of a.txt"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
    ids=["short", "nan", "six corners", "utf-16"],
)
def test_read_icdar_reports_cause_of_invalid_file(tmp_path, content, reason):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(InvalidInputError, match=reason):
        read_icdar(tmp_path / "a.txt")
