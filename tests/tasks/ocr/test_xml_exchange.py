"""Importing and exporting lines as ALTO and PAGE XML."""

import io
import zipfile

import numpy as np
import pytest

from paarvai.imaging.encode import png
from paarvai.tasks.ocr.exporting import export_tamil
from paarvai.tasks.ocr.importing import import_tamil
from paarvai.tasks.ocr.line_labels import LINE_LAYER, get_confirmed_lines
from paarvai.tasks.ocr.lines.book import export_book
from paarvai.tasks.ocr.lines.corrections import get_page_lines
from paarvai.tasks.ocr.lines.importing import import_transcript
from paarvai.tasks.ocr.models import PAGE_STORE, get_pretrained_model
from paarvai.tasks.ocr.xml_files import fit_outline
from tests.printed import LINES, TEXT, generate_scan

AUTO = get_pretrained_model("auto")
TRANSKRIBUS_PAGE = """<?xml version="1.0" encoding="UTF-8"?>
<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2013-07-15">
 <Page imageFilename="C:\\scans\\Leaf.PNG" imageWidth="{width}" imageHeight="200">
  <TextRegion id="r1">
   <TextLine id="a"><Coords points="20,180 200,184 380,180 380,120 200,124 20,120"/>
    <TextEquiv><Unicode>கீழ் வரி</Unicode></TextEquiv></TextLine>
   <TextLine id="b"><Coords points="20,20 380,20 380,80 20,80"/>
    <TextEquiv><Unicode>மேல் வரி</Unicode></TextEquiv></TextLine>
  </TextRegion>
 </Page>
</PcGts>"""


def list_confirmed(collection):
    items = collection.get_item_store(PAGE_STORE).list_items()
    return [line for item in items for line in get_confirmed_lines(collection, item)]


@pytest.fixture
def write_transkribus_export(tmp_path):
    def write(width=400):
        (tmp_path / "export/page").mkdir(parents=True)
        (tmp_path / "export/leaf.png").write_bytes(png(np.full((100, 200), 255, np.uint8)))
        (tmp_path / "export/mets.xml").write_text("<mets/>")
        (tmp_path / "export/page/0001.xml").write_text(TRANSKRIBUS_PAGE.format(width=width), "utf-8-sig")
        return [tmp_path / "export"]

    return write


@pytest.mark.parametrize("start", range(4))
def test_counterclockwise_polygon_gives_a_left_to_right_outline(start):
    polygon = np.roll([(0, 0), (0, 20), (100, 20), (100, 0)], start, axis=0).astype(float)
    assert fit_outline(polygon) == ((0, 0), (100, 0), (100, 20), (0, 20))


def test_transkribus_export_is_scaled_and_keeps_its_order(collection, write_transkribus_export):
    paths = write_transkribus_export()
    assert not import_tamil(collection, paths).errors
    (item,) = collection.get_item_store(PAGE_STORE).list_items()
    lines = get_page_lines(collection, item, AUTO)
    assert [(line.text, line.line.box) for line in lines] == [
        ("கீழ் வரி", (10, 60, 190, 92)),
        ("மேல் வரி", (10, 10, 190, 40)),
    ]
    revision = collection.get_annotation_store(LINE_LAYER).get_revision(item.id)
    import_tamil(collection, paths)
    assert collection.get_annotation_store(LINE_LAYER).get_revision(item.id) == revision


def test_xml_of_another_page_size_or_without_its_image_is_reported(collection, write_transkribus_export):
    (directory,) = write_transkribus_export(width=200)
    assert import_tamil(collection, [directory]).errors == [
        "0001.xml: its page is 200 × 200, which does not fit the picture's 200 × 100"
    ]
    assert import_tamil(collection, [directory / "page"]).errors == [
        "0001.xml: its picture “Leaf.PNG” did not come with it"
    ]
    assert not list_confirmed(collection)


@pytest.mark.parametrize(("format_name", "quarter_turns"), [("page", 0), ("alto", 1)])
def test_confirmed_lines_round_trip(collection, tmp_path, format_name, quarter_turns):
    image = np.rot90(generate_scan(), quarter_turns).copy()
    (item,) = collection.get_item_store(PAGE_STORE).add_source("a.png", png(image))
    import_transcript(collection, item, TEXT)
    assert export_tamil(collection, tmp_path / "out", format_name).message == "Exported 6 finished lines."
    other = collection.workspace.collection("other", create=True)
    assert not import_tamil(other, [tmp_path / "out"]).errors
    assert [line.text for line in list_confirmed(other)] == list(LINES)
    outlines = ([line.points for line in list_confirmed(candidate)] for candidate in (collection, other))
    np.testing.assert_allclose(*outlines, atol=0.51)


def test_own_prediction_is_imported_only_once_corrected(paarvai, collection, tmp_path):
    (tmp_path / "a.png").write_bytes(png(generate_scan(LINES[:2])))
    paarvai("read", tmp_path / "a.png", "--out", tmp_path, "--format", "page")
    assert "own reading, uncorrected" in import_tamil(collection, [tmp_path / "a.png"]).message
    assert not list_confirmed(collection)
    (tmp_path / "a.xml").write_text((tmp_path / "a.xml").read_text("utf-8").replace("பல", "சில"), "utf-8")
    import_tamil(collection, [tmp_path / "a.png"])
    assert [line.text for line in list_confirmed(collection)] == [LINES[0].replace("பல", "சில"), LINES[1]]


def test_book_export_is_a_zip_of_images_and_page_files(collection):
    for name, text in (("a.png", LINES[0]), ("b.png", LINES[1])):
        collection.get_item_store(PAGE_STORE).add_source(name, png(generate_scan((text,))))
    with zipfile.ZipFile(io.BytesIO(b"".join(export_book(collection, AUTO, "page")))) as archive:
        assert archive.namelist() == ["a.png", "a.xml", "b.png", "b.xml"]
        assert (
            'imageFilename="b.png"' in (document := archive.read("b.xml").decode()) and LINES[1] in document
        )
