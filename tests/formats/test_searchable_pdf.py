import io

import numpy as np
import pikepdf
import pypdfium2
import pytest
from PIL import Image

from paarvai.formats import searchable_pdf
from paarvai.formats.ocr_page import OcrPage
from paarvai.formats.pdf_existing_text import is_usable_text
from paarvai.formats.searchable_pdf import write_searchable_pdf
from paarvai.imaging.decode import decode
from paarvai.imaging.pdf import read_text_in_boxes
from tests.formats.ocr_samples import make_line, make_result
from tests.imaging.private_photos import DEVICE_NAME, encode_photo_with_gps
from tests.imaging.sample_pdfs import add_text_field, build_pdf, encode_pdf

TEXT = "கொடி பறக்கும் காலை"
SQUARE = b"10 10 50 50 re f"


def write_pages(*sources, result=None):
    """Each of `sources` is the content of a file and a page index."""
    pages = [OcrPage("a", result or make_result(make_line(TEXT)), *source) for source in sources]
    return b"".join(write_searchable_pdf(pages))


def extract_texts(content):
    with pypdfium2.PdfDocument(content) as document:
        return [page.get_textpage().get_text_range() for page in document]


def test_pdf_keeps_its_structure_and_pixels_and_gains_text():
    document = build_pdf(SQUARE, SQUARE)
    document.docinfo.Title = "முன்னுரை"
    document.Root.PageLabels = pikepdf.Dictionary(Nums=[0, pikepdf.Dictionary(S=pikepdf.Name.r)])
    with document.open_outline() as outline:
        outline.root.append(pikepdf.OutlineItem("Chapter 1", 1))
    original = encode_pdf(document)
    content = write_pages((original, 0), (original, 1))
    assert extract_texts(content) == [TEXT, TEXT]
    assert np.array_equal(decode(content, 1), decode(original, 1))
    assert len(content) < len(original) + 10_000 and content == write_pages((original, 0), (original, 1))
    with pypdfium2.PdfDocument(content) as output:
        assert (output.get_metadata_value("Title"), output.get_page_label(1)) == ("முன்னுரை", "ii")
        assert [(entry.get_title(), entry.get_dest().get_index()) for entry in output.get_toc()] == [
            ("Chapter 1", 1)
        ]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_text_lies_over_its_line_on_rotated_and_cropped_page(rotation):
    document = build_pdf(b"2 0 0 2 0 0 cm")  # a transform that the page never restores
    document.pages[0].Rotate, document.pages[0].CropBox = rotation, [40, 20, 160, 140]
    result = make_result(make_line(TEXT, 20, 50, 240, 80), size=(500, 500))
    content = write_pages((encode_pdf(document), 0), result=result)
    inside, outside = read_text_in_boxes(content, 0, [(0, 0.09, 0.5, 0.17), (0, 0.2, 1, 1)])
    assert (inside, outside) == (TEXT, "")


def test_existing_text_and_form_fields_are_not_duplicated():
    add_text_field(document := build_pdf(b"BT /F 14 Tf 150 108 Td (Invoice 2041) Tj ET"))
    lines = make_line("20481", 20, 100, 400, 160), make_line("lnvoice 2O41", 625, 100, 960, 160)
    result = make_result(*lines, make_line(TEXT, top=400, bottom=460))
    [text] = extract_texts(write_pages((encode_pdf(document), 0), result=result))
    assert text.splitlines() == ["Invoice 2041", TEXT]


@pytest.mark.parametrize(
    ("existing", "expected"),
    [
        (TEXT, True),
        ("ெகாடி பறக்கும் காைல", False),
        ("nfhb gwf;Fk; fhiy", False),
        ("\ue001" * 14, False),
        ("12", False),
    ],
    ids=["unicode", "visual order", "bamini", "unmapped", "stamp"],
)
def test_is_usable_text_rejects_wrongly_encoded_tamil(existing, expected):
    assert is_usable_text(existing, make_line(TEXT)) == expected


def test_second_run_replaces_the_first_text_layer():
    first = write_pages((encode_pdf(build_pdf(SQUARE)), 0))
    corrected = TEXT.replace("காலை", "மாலை")
    assert extract_texts(write_pages((first, 0), result=make_result(make_line(corrected)))) == [corrected]


def test_omitted_page_leaves_no_content_behind():
    document = build_pdf(SQUARE, b"BT /F 14 Tf (private) Tj ET")
    with document.open_outline() as outline:
        outline.root.append(pikepdf.OutlineItem("Second", 1))
    with pikepdf.open(io.BytesIO(write_pages((encode_pdf(document), 0)))) as output:
        streams = [entry.read_bytes() for entry in output.objects if isinstance(entry, pikepdf.Stream)]
        assert len(output.pages) == 1 and not any(b"private" in stream for stream in streams)


@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
@pytest.mark.parametrize(("dpi", "expected_width"), [(600, 7.68), (200, 23.04), (72, 15.36)])
def test_image_keeps_its_pixels_and_true_size(mode, dpi, expected_width):
    image = Image.open(io.BytesIO(encode_photo_with_gps("PNG"))).convert(mode)
    image.save(file := io.BytesIO(), "PNG", dpi=(dpi, dpi))
    content = write_pages((file.getvalue(), 0), result=make_result(size=image.size))
    with pikepdf.open(io.BytesIO(content)) as output:
        assert float(output.pages[0].mediabox[2]) == pytest.approx(expected_width, abs=0.02)
        embedded = pikepdf.PdfImage(output.pages[0].Resources.XObject.Image).as_pil_image()
        assert np.array_equal(embedded.convert("RGB"), image.convert("RGB"))


def test_gps_is_removed_from_photos_and_from_images_inside_pdfs():
    photo, document = encode_photo_with_gps("JPEG"), build_pdf(b"288 0 0 144 0 0 cm /I Do")
    entries = {"Width": 64, "Height": 48, "BitsPerComponent": 8, "ColorSpace": pikepdf.Name.DeviceRGB}
    image = document.make_stream(photo, Subtype=pikepdf.Name.Image, Filter=pikepdf.Name.DCTDecode, **entries)
    document.pages[0].Resources.XObject = pikepdf.Dictionary(I=image)
    original = encode_pdf(document)
    content = write_pages((original, 0), (photo, 0))
    assert DEVICE_NAME in original and DEVICE_NAME not in content
    assert np.array_equal(decode(content, 0, 200), decode(original, 0, 200))


def test_mixed_sources_survive_intermediate_saves(monkeypatch):
    monkeypatch.setattr(searchable_pdf, "MAX_PENDING_BYTES", 0)
    photo, first, second = (
        encode_photo_with_gps("JPEG"),
        *(encode_pdf(build_pdf(SQUARE, blank)) for blank in (b" ", b"")),
    )
    content = write_pages((photo, 0), (first, 0), (first, 1), (b"not an image", 0), (second, 0))
    assert extract_texts(content) == [TEXT] * 5
    assert [decode(content, page, 100).min() < 255 for page in range(5)] == [True, True, False, False, True]


def test_pdf_with_only_an_owner_password_stays_encrypted():
    original = encode_pdf(build_pdf(SQUARE), encryption=pikepdf.Encryption(owner="secret"))
    content = write_pages((original, 0))
    assert extract_texts(content) == [TEXT] and pikepdf.open(io.BytesIO(content)).is_encrypted
