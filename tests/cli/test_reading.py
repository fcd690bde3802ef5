import json
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from paarvai.core.errors import InvalidInputError
from paarvai.core.ocr_result import UNREADABLE, OcrResult
from paarvai.imaging.encode import png
from paarvai.imaging.resize import resize_image
from paarvai.synth.typeset import render_text
from paarvai.tamil.scoring import Errors
from paarvai.tasks.ocr import tesseract
from paarvai.tasks.ocr.lines import batch_ocr
from tests.ocr_samples import make_line
from tests.printed import LINES, generate_scan

TWO_LINES = LINES[:2]
ALTO = "{http://www.loc.gov/standards/alto/ns-v4#}"


@pytest.fixture
def scans(tmp_path):
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans/a & b.png").write_bytes(png(generate_scan(TWO_LINES)))
    return tmp_path / "scans"


@pytest.fixture
def book(tmp_path):
    first, *rest = map(
        Image.fromarray,
        (generate_scan(TWO_LINES), np.full((300, 300), 255, np.uint8), generate_scan(LINES[4:])),
    )
    first.save(tmp_path / "book.tif", save_all=True, append_images=rest)
    return tmp_path / "book.tif"


def test_invalid_file_is_reported_and_the_rest_are_read(paarvai, scans, tmp_path):
    (scans / "broken.jpg").write_bytes(b"not a picture")
    (scans / "a & b.tif").write_bytes(png(generate_scan(LINES[4:])))
    result = paarvai("read", scans, "--out", tmp_path / "out")
    assert result.exit_code == 1 and "broken.jpg" in result.stderr
    texts = {file.name: file.read_text("utf-8") for file in (tmp_path / "out").iterdir()}
    assert texts == {"a & b.txt": "\n".join(TWO_LINES) + "\n", "a & b-2.txt": "\n".join(LINES[4:]) + "\n"}


def test_failed_page_is_reported_and_keeps_its_form_feed(paarvai, book, tmp_path, monkeypatch):
    decode = batch_ocr.decode

    def decode_or_fail(file, page):
        if page == 0:
            raise InvalidInputError("it is torn")
        return decode(file, page)

    monkeypatch.setattr(batch_ocr, "decode", decode_or_fail)
    result = paarvai("read", book, "--out", tmp_path)
    assert result.exit_code == 1 and "page 1: it is torn" in result.stderr
    assert (tmp_path / "book.txt").read_text("utf-8") == "\f\f" + "\n".join(LINES[4:]) + "\n"


def test_page_xml_is_one_file_for_each_page(paarvai, book, tmp_path):
    result = paarvai("read", book, "--out", tmp_path / "out", "--format", "page")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [f"book-page-{n}.xml" for n in "123"]
    assert LINES[4] in (tmp_path / "out/book-page-3.xml").read_text("utf-8")
    assert "Found no text in 1 page: book.tif" in result.stderr


def test_unreadable_words_are_marked_and_reported(paarvai, scans, tmp_path, monkeypatch):
    line = make_line(f"கடல் {UNREADABLE} {UNREADABLE}", 0, 0, 300, 40)
    monkeypatch.setattr(batch_ocr, "recognize_image", lambda *_: OcrResult((300, 40), (line,)))
    result = paarvai("read", scans, "--out", tmp_path, "--format", "md")
    assert f"Marked 2 words as {UNREADABLE}" in result.stderr and "a & b.png" in result.stderr
    assert (tmp_path / "a & b.md").read_text("utf-8") == f"{line.text}\n"


def test_paragraphs_option_joins_lines(paarvai, scans, tmp_path):
    assert paarvai("read", scans, "--out", tmp_path, "--paragraphs").exit_code == 0
    assert (tmp_path / "a & b.txt").read_text("utf-8") == " ".join(TWO_LINES) + "\n"


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_line_and_glyph_units(paarvai, tmp_path, method):
    (tmp_path / "line.png").write_bytes(png(generate_scan(LINES[:1], 300)))
    (tmp_path / "glyph.png").write_bytes(png(255 - np.pad(render_text("ழ", size=80).bitmap, 20)))
    for unit, text in (("line", LINES[0]), ("glyph", "ழ")):
        paarvai("read", tmp_path / f"{unit}.png", "--out", tmp_path, "--unit", unit, "--method", method)
        assert Errors.of(text, (tmp_path / f"{unit}.txt").read_text("utf-8")).cer < 0.1


def test_hocr_and_alto_have_the_same_words_and_boxes(paarvai, book, tmp_path):
    for format_name in ("hocr", "alto"):
        paarvai("read", book, "--out", tmp_path, "--format", format_name)
    hocr, alto = (ElementTree.parse(tmp_path / name) for name in ("book.hocr", "book.xml"))
    assert len(hocr.findall(".//*[@class='ocr_page']")) == len(alto.findall(f".//{ALTO}Page")) == 3
    words, strings = hocr.findall(".//*[@class='ocrx_word']"), alto.findall(f".//{ALTO}String")
    assert [word.text for word in words] == " ".join(TWO_LINES + LINES[4:]).split()
    for word, string in zip(words, strings, strict=True):
        left, top, width, height = (int(string.get(name)) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT"))
        assert word.get("title").startswith(f"bbox {left} {top} {left + width} {top + height}; x_wconf ")
        assert string.get("CONTENT") == word.text and 0.3 < float(string.get("WC")) <= 1 and width > height
    for tree, name in ((hocr, "id"), (alto, "ID")):
        ids = [element.get(name) for element in tree.iter() if element.get(name)]
        assert len(ids) == len(set(ids))


def test_pdf_text_is_in_logical_order_at_the_word_positions(paarvai, book, tmp_path):
    paarvai("read", book, "--out", tmp_path, "--format", "pdf")
    with pypdfium2.PdfDocument(tmp_path / "book.pdf") as document:
        texts = [page.get_textpage() for page in document]
        assert [text.get_text_range().splitlines() for text in texts] == [
            list(TWO_LINES),
            [],
            list(LINES[4:]),
        ]
        width, height = document[0].get_size()
        assert texts[0].get_text_bounded(0, height / 2, width, height).split() == LINES[0].split()
        rendered = document[0].render(300 / 72, grayscale=True).to_numpy()
        assert abs(rendered.mean() - generate_scan(TWO_LINES).mean()) < 1


def test_pdf_shows_a_sideways_scan_upright(paarvai, tmp_path):
    (tmp_path / "side.png").write_bytes(png(np.rot90(generate_scan()).copy()))
    paarvai("read", tmp_path / "side.png", "--out", tmp_path, "--format", "pdf")
    with pypdfium2.PdfDocument(tmp_path / "side.pdf") as document:
        rendered = document[0].render(300 / 72, grayscale=True).to_numpy()
    assert (
        np.corrcoef(
            resize_image(rendered, (60, 60)).ravel(), resize_image(generate_scan(), (60, 60)).ravel()
        )[0, 1]
        > 0.9
    )


@pytest.mark.parametrize("degrees", [4, 90])
def test_pdf_of_a_rotated_scan_has_level_text(paarvai, tmp_path, degrees):
    """Poppler shuffles the pieces of a line that slopes."""
    rotated = Image.fromarray(generate_scan(TWO_LINES)).rotate(
        degrees, Image.BICUBIC, expand=True, fillcolor=255
    )
    rotated.save(tmp_path / "turned.png")
    paarvai("read", tmp_path / "turned.png", "--out", tmp_path, "--format", "pdf")
    with pypdfium2.PdfDocument(tmp_path / "turned.pdf") as document:
        text = document[0].get_textpage()
        assert Errors.of("\n".join(TWO_LINES), text.get_text_range()).cer < 0.05
        first, last = (text.get_charbox(index, loose=True) for index in (0, 25))
        assert first[0] < last[0] and first[1] == pytest.approx(last[1], abs=0.1)


def test_output_never_replaces_an_input(paarvai, scans):
    Image.fromarray(generate_scan(TWO_LINES)).save(scans / "book.pdf")
    original = (scans / "book.pdf").read_bytes()
    result = paarvai("read", scans / "book.pdf", "--out", scans, "--format", "pdf", "--force")
    assert result.exit_code == 1 and "another --out" in result.stderr
    assert (scans / "book.pdf").read_bytes() == original


def test_edited_output_is_replaced_only_with_force(paarvai, scans):
    assert [paarvai("read", scans, "--out", scans).exit_code for _ in range(2)] == [0, 0]
    (output := scans / "a & b.txt").write_text("corrected by hand")
    result = paarvai("read", scans, "--out", scans)
    assert result.exit_code == 1 and "a & b.txt" in result.stderr and "Read 0 pages" in result.stderr
    assert output.read_text() == "corrected by hand"
    assert paarvai("read", scans, "--out", scans, "--force").exit_code == 0
    assert output.read_text("utf-8").splitlines() == list(TWO_LINES)


def test_evaluate_counts_and_shows_each_error(paarvai, scans):
    reference = "\r\n".join(TWO_LINES).replace("பல", "சில")
    (scans / "a & b.gt.txt").write_text(reference, "utf-8-sig", newline="")
    scores = json.loads(paarvai("evaluate", "tamil", scans, "--json").stdout)
    assert (scores["cer"], scores["wer"]) == (2 / (len(reference) - 1), 1 / 10)
    assert "[சி→ப]ல" in paarvai("evaluate", "tamil", scans, "--diff").stdout


def test_evaluate_pairs_files_as_import_does(paarvai, tmp_path):
    for image_name, transcript in (("1.bin.png", "1.gt.txt"), ("Two.PNG", "two.GT.TXT")):
        (tmp_path / image_name).write_bytes(png(generate_scan(LINES[:1])))
        (tmp_path / transcript).write_text(LINES[0], "utf-8")
    assert json.loads(paarvai("evaluate", "tamil", tmp_path, "--json").stdout)["images"] == 2


def test_evaluate_reports_what_is_missing(paarvai, scans, monkeypatch):
    assert ".gt.txt" in paarvai("evaluate", "tamil", scans).stderr
    (scans / "a & b.gt.txt").write_text("")
    assert "is empty" in paarvai("evaluate", "tamil", scans).stderr
    (scans / "a & b.gt.txt").write_text("x")
    monkeypatch.setattr(tesseract, "find_language", lambda: None)
    assert "Tesseract is not installed" in paarvai("evaluate", "tamil", scans, "--method", "tesseract").stderr
