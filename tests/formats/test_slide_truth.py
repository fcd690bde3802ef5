import pytest

from paarvai.core.errors import InvalidInputError
from paarvai.formats.slide_truth import read_truth

CLEAN = "photo,deck,page\na.jpg,talk.pdf,2\na.jpg,talk.pdf,9\nb.jpg,,\n"
EXPECTED = {"a.jpg": {("talk.pdf", 2), ("talk.pdf", 9)}, "b.jpg": set()}


@pytest.fixture
def parse(tmp_path):
    def parse_text(text, encoding="utf-8"):
        (tmp_path / "truth.csv").write_bytes(text.encode(encoding))
        return read_truth(tmp_path / "truth.csv")

    return parse_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        ",,\n" + CLEAN.replace("\n", "\n\n,,\n"),
        "Lecture 4, spring\n\n" + CLEAN,
        CLEAN.replace("photo,deck,page", '"Photo", DECK ,Page,notes'),
        CLEAN.replace("a.jpg", "photos\\a.jpg").replace(",2", ",2.0"),
        CLEAN + CLEAN,
    ],
)
def test_read_truth_accepts_spreadsheet_variants(parse, text):
    table = parse(text)
    assert (table.slides_by_photo, table.errors) == (EXPECTED, [])


@pytest.mark.parametrize(
    "row",
    ["c.jpg,talk.pdf,0", "c.jpg,talk.pdf,", "c.jpg,talk.pdf,n/a", "Total,,3", "c,talk,1.000", "c,talk,1,200"],
)
def test_read_truth_skips_and_reports_invalid_row(parse, row):
    table = parse(CLEAN.replace("b.jpg", f"{row}\nb.jpg"))
    assert table.slides_by_photo == EXPECTED
    assert [error.partition(":")[0] for error in table.errors] == ["truth.csv, line 4"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.jpg,talk.pdf,2\n", "names the columns"),
        ("photo,deck,page\n", "lists no photos"),
        ("photo,deck,page\nc.jpg,talk.pdf,0\n", "line 2"),
        (CLEAN + '"c.jpg,talk.pdf,3\n', "line 5"),
    ],
)
def test_read_truth_rejects_unusable_file(parse, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        parse(text)


def test_read_truth_names_wrong_encoding(parse):
    with pytest.raises(InvalidInputError, match="UTF-8"):
        parse(CLEAN, "utf-16")
