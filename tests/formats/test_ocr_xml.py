import dataclasses
from xml.etree import ElementTree

import pytest

from paarvai.core.errors import InvalidInputError
from paarvai.core.ocr_result import BlockTag
from paarvai.formats.alto import write_alto
from paarvai.formats.hocr import write_hocr
from paarvai.formats.ocr_page import OcrPage
from paarvai.formats.ocr_xml import read_ocr_xml
from paarvai.formats.page_xml import write_page_xml
from tests.formats.ocr_samples import PAGE_SIZE, make_line, make_result

LINES = (
    make_line("முன்னுரை", block=BlockTag(0, "heading")),
    make_line('<b> & "கொடி"', top=200, bottom=260, block=BlockTag(1, "paragraph")),
)
PAGE = OcrPage("a & b.png", make_result(*LINES))


def read_content(tmp_path, content):
    (tmp_path / "a.xml").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_ocr_xml(tmp_path / "a.xml")


@pytest.mark.parametrize(
    "content", [write_page_xml(PAGE), b"".join(write_alto([PAGE]))], ids=["page", "alto"]
)
def test_round_trip_preserves_lines(tmp_path, content):
    [page] = read_content(tmp_path, content)
    assert (page.image_name, page.size, page.errors, page.is_from_paarvai) == (PAGE.name, PAGE_SIZE, [], True)
    assert page.lines == [(line.outline, line.text) for line in LINES]


def test_ground_truth_is_not_read_as_a_prediction(tmp_path):
    page = dataclasses.replace(PAGE, is_ground_truth=True)
    for content in (write_page_xml(page), b"".join(write_alto([page]))):
        assert not read_content(tmp_path, content)[0].is_from_paarvai


def test_writers_carry_block_kinds_and_baselines():
    page, alto, hocr = (
        ElementTree.fromstring(content)
        for content in (write_page_xml(PAGE), b"".join(write_alto([PAGE])), b"".join(write_hocr([PAGE])))
    )
    assert [region.get("type") for region in page.findall(".//{*}TextRegion")] == ["heading", "paragraph"]
    assert [block.get("TAGREFS") for block in alto.findall(".//{*}TextBlock")] == ["heading", "paragraph"]
    assert "".join(hocr.find(".//*[@class='ocr_title']").itertext()).strip() == "முன்னுரை"
    assert page.find(".//{*}Baseline").get("points") == "100,142 700,142"


def test_page_xml_follows_reading_order_and_reports_invalid_lines(tmp_path):
    def format_region(name, points):
        texts = "<TextEquiv index='2'><Unicode>?</Unicode></TextEquiv>"
        texts += f"<TextEquiv index='1'><Unicode>{name}</Unicode></TextEquiv>"
        line = f"<TextLine id='{name}1'><Coords points='{points}'/>{texts}</TextLine>"
        return f"<TextRegion id='{name}'>{line}</TextRegion>"

    order = "<RegionRefIndexed index='1' regionRef='a'/><RegionRefIndexed index='0' regionRef='b'/>"
    regions = (
        format_region("a", "0,0 9,0 9,9") + format_region("b", "1,1 8,1 8,8") + format_region("c", "1,1")
    )
    [page] = read_content(
        tmp_path,
        f"<PcGts><Page><ReadingOrder><OrderedGroup>{order}</OrderedGroup></ReadingOrder>{regions}</Page></PcGts>",
    )
    assert [text for _, text in page.lines] == ["b", "a"]
    assert [error.partition(" is ")[0] for error in page.errors] == ["line 'c1' of a.xml"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<svg/>", "root element is <svg>"),
        ("<alto><Page>", "not valid ALTO"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><alto/>', "entities"),
    ],
)
def test_invalid_file_is_reported(tmp_path, content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_content(tmp_path, content)
