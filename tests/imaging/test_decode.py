import io
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.imaging.decode import decode, decode_stored_page, read_page_sizes
from paarvai.imaging.resize import fit_size

UPRIGHT = np.kron(np.array([[0, 100, 200], [250, 50, 150]], np.uint8), np.ones((16, 16), np.uint8))
# What a camera stores for each EXIF orientation.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.T,
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].T,
    8: np.rot90(UPRIGHT, -1),
}


def encode_image(image, image_format, **options):
    buffer = io.BytesIO()
    image.save(buffer, image_format, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED)
def test_decode_applies_exif_orientation(image_format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encode_image(Image.fromarray(STORED[orientation]), image_format, exif=exif)
    assert read_page_sizes(content) == [(48, 32)]
    assert np.abs(decode(content)[..., 0] - UPRIGHT.astype(int)).mean() < 3
    assert np.abs(decode(content, long_side=24)[..., 0] - UPRIGHT[::2, ::2].astype(int)).mean() < 3


@pytest.mark.parametrize(
    "content",
    [
        encode_image(Image.fromarray(UPRIGHT.astype(np.uint16) * 257), "PNG"),
        encode_image(Image.fromarray(UPRIGHT.astype(np.float32) / 255), "TIFF"),
        encode_image(Image.fromarray(UPRIGHT).convert("CMYK"), "TIFF"),
        encode_image(Image.fromarray(UPRIGHT).convert("P"), "GIF"),
        encode_image(Image.fromarray(np.dstack([0 * UPRIGHT, 255 - UPRIGHT])), "PNG"),
    ],
    ids=["16-bit", "float", "cmyk", "palette", "black on transparent"],
)
def test_decode_converts_color_modes_to_rgb(content):
    assert np.array_equal(decode(content), np.dstack([UPRIGHT] * 3))


@pytest.mark.parametrize("image_format", ["TIFF", "PDF"])
def test_decode_selects_page_of_multi_page_file(image_format):
    pages = [Image.new("RGB", (60, 30), "red"), Image.new("RGB", (30, 90), "blue")]
    content = encode_image(pages[0], image_format, save_all=True, append_images=pages[1:], resolution=300)
    assert read_page_sizes(content) == [(60, 30), (30, 90)]
    assert decode(content, 1).shape == (90, 30, 3)
    assert decode(content, 1)[45, 15].argmax() == 2


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "not a picture"),
        (b"%PDF-1.4 and no more", "PDF is damaged"),
        (encode_image(Image.effect_noise((99, 99), 50), "JPEG")[:2000], "picture is damaged"),
    ],
    ids=["empty", "pdf", "cut off"],
)
def test_decode_reports_cause_of_invalid_file(content, reason):
    with pytest.raises(InvalidInputError, match=reason):
        decode(content)


def test_oversized_image_is_rejected_from_header():
    content = bytearray(encode_image(Image.new("1", (1, 1)), "PNG"))
    content[16:24] = struct.pack(">II", 40_000, 40_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(InputTooLargeError, match="1,600 megapixels"):
        read_page_sizes(bytes(content))


def test_decode_rotates_heic_once():
    file = Path(__file__).with_name("orientation_6.heic")  # STORED[6], with its rotation
    assert read_page_sizes(file) == [(48, 32)]
    assert np.abs(decode(file)[..., 0] - UPRIGHT.astype(int)).mean() < 3


def test_heic_with_corrupt_item_type_raises_instead_of_crashing():
    content = Path(__file__).with_name("orientation_6.heic").read_bytes().replace(b"Exif", b"Ex\xa7f", 1)
    with pytest.raises(InvalidInputError, match="damaged"):
        decode(content)


def test_size_and_pixels_agree_when_exif_follows_the_pixels():
    exif = Image.Exif()
    exif[0x0112] = 6
    content = encode_image(Image.fromarray(UPRIGHT), "PNG", exif=exif)
    start, end = content.index(b"eXIf") - 4, content.index(b"IDAT") - 4
    reordered = content[:start] + content[end:-12] + content[start:end] + content[-12:]
    assert read_page_sizes(reordered) == [(48, 32)]
    assert np.array_equal(decode(reordered)[..., 0], UPRIGHT)


@pytest.mark.parametrize(
    ("image_format", "options"), [("TIFF", {}), ("TIFF", {"big_tiff": True}), ("PDF", {})]
)
def test_page_count_limit_is_enforced(monkeypatch, image_format, options):
    page = Image.new("L", (8, 8))
    content = encode_image(page, image_format, save_all=True, append_images=[page] * 2, **options)
    monkeypatch.setattr("paarvai.imaging.decode.MAX_PAGE_COUNT", 3)
    assert len(read_page_sizes(content)) == 3
    monkeypatch.setattr("paarvai.imaging.decode.MAX_PAGE_COUNT", 2)
    with pytest.raises(InputTooLargeError, match="limit of 2"):
        read_page_sizes(content)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "AVIF", "PDF", "HEIC"])
def test_corrupt_file_decodes_or_raises_invalid_input(image_format, monkeypatch):
    monkeypatch.setattr("paarvai.imaging.decode.MAX_PIXEL_COUNT", 10**6)
    heic = Path(__file__).with_name("orientation_6.heic")
    original = (
        heic.read_bytes() if image_format == "HEIC" else encode_image(Image.fromarray(UPRIGHT), image_format)
    )
    rng = np.random.default_rng(0)
    for _ in range(100):
        content = np.frombuffer(original, np.uint8).copy()
        content[rng.integers(0, min(len(original), 600), 3)] = rng.integers(0, 256, 3)
        with suppress(InvalidInputError):
            width, height = fit_size(read_page_sizes(content.tobytes())[0], 64)
            assert decode(content.tobytes(), long_side=64).shape == (height, width, 3)


@pytest.mark.parametrize(("dpi", "height"), [((204, 98), 102), ((204, 196), 49)])
def test_standard_mode_fax_gets_square_pixels(dpi, height):
    Image.new("1", (80, 49)).save(fax := io.BytesIO(), "TIFF", compression="group3", dpi=dpi)
    assert read_page_sizes(fax.getvalue()) == [(80, height)]
    assert decode(fax.getvalue()).shape == (height, 80, 3)


def test_16_bit_white_is_zero_tiff_is_inverted():
    tifffile.imwrite(file := io.BytesIO(), (255 - UPRIGHT).astype(np.uint16) * 257, photometric="miniswhite")
    assert np.array_equal(decode(file.getvalue())[..., 0], UPRIGHT)


@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"bigtiff": True}])
def test_tiff_thumbnails_are_pages_only_for_items_that_counted_them(tmp_path, options):
    path = tmp_path / "a.tif"
    with tifffile.TiffWriter(path, **options) as writer:
        for image, subfile_type in ((UPRIGHT, 0), (UPRIGHT[::4, ::4], 1), (UPRIGHT.T, 0)):
            writer.write(image, subfiletype=subfile_type, photometric="minisblack")
    assert read_page_sizes(path) == [(48, 32), (32, 48)]
    assert np.array_equal(decode(path, 1)[..., 0], UPRIGHT.T)
    assert np.array_equal(decode_stored_page(path, 1, 2, (32, 48))[..., 0], UPRIGHT.T)
    assert np.array_equal(decode_stored_page(path, 2, 3, (32, 48))[..., 0], UPRIGHT.T)
