"""The decoder for every engine: one page of an image file or PDF to upright, 8-bit RGB pixels."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.core.limits import MAX_PAGE_COUNT, MAX_PIXEL_COUNT
from paarvai.imaging import pdf, tiff
from paarvai.imaging.resize import fit_size, resize_image

Source = Path | str | bytes

# Naming the formats keeps Pillow from passing PostScript to Ghostscript.
PILLOW_FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "BMP", "GIF", "PPM", "JPEG2000"]
# Image editors and cameras write these resolutions when they know none.
PLACEHOLDER_DPIS = (72, 96)
MIN_DPI, MAX_DPI = 50, 9600
_PILLOW_ERRORS = (
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    struct.error,
)

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # MAX_PIXEL_COUNT is checked instead, for every page


def decode(source: Source, page: int = 0, long_side: int | None = None) -> np.ndarray:
    """Decode one page, applying its EXIF orientation and compositing transparency on white.

    Args:
        source: The path or content of an image file or PDF.
        page: Zero-based page index.
        long_side: If given, the image is downscaled so that neither side exceeds it, in pixels.

    Returns:
        uint8 RGB array of shape (height, width, 3).

    Raises:
        InvalidInputError: If the file is unreadable, corrupt or past a limit.
    """
    source = Path(source) if isinstance(source, str) else source
    if is_pdf(source):
        return pdf.render_page(source, page, long_side)
    with open_image(source) as image:
        return _decode_frame(image, _list_page_frames(source, image)[page], long_side)


def decode_stored_page(
    source: Path, page: int, page_count: int, size: tuple[int, int], long_side: int | None = None
) -> np.ndarray:
    """Decode a page with the `page_count` and (width, height) `size` that were recorded for its labels.

    Format-1 workspaces count a TIFF's thumbnails as pages, and size PDF pages without their /UserUnit.
    """
    size = fit_size(size, long_side or max(size))
    if is_pdf(source):
        return resize_image(pdf.render_page(source, page, max(size)), size)
    with open_image(source) as image:
        frames = _list_page_frames(source, image)
        return _decode_frame(image, frames[page] if len(frames) == page_count else page, long_side)


def read_page_sizes(source: Source) -> list[tuple[int, int]]:
    """Return the upright (width, height) of every page in pixels, from headers alone."""
    source = Path(source) if isinstance(source, str) else source
    if is_pdf(source):
        return pdf.read_page_sizes(source, MAX_PAGE_COUNT)
    with open_image(source) as image:
        return [_seek_frame(image, frame) for frame in _list_page_frames(source, image)]


def validate_source(source: Path | bytes) -> list[tuple[int, int]]:
    """Return the page sizes after decoding the first page, since a truncated file has a valid header.

    The pages of a PDF are independent, so a multi-page PDF is not rejected for its first.
    """
    sizes = read_page_sizes(source)
    if len(sizes) == 1 or not is_pdf(source):
        decode(source, long_side=64)
    return sizes


def read_orientation(source: Path | bytes) -> int:
    """Return the EXIF orientation, 1 to 8, that turns the stored pixels upright."""
    if is_pdf(source):
        return 1
    with open_image(source) as image:
        return _get_orientation(image)


def read_dpi(source: Path | bytes, page: int = 0) -> float | None:
    """Return the horizontal resolution that an image file states, or None if it is absent or implausible."""
    with open_image(source) as image:
        _seek_frame(image, _list_page_frames(source, image)[page])
        dpi = float(image.info.get("dpi", (0, 0))[0])
    return dpi if MIN_DPI <= dpi <= MAX_DPI and round(dpi) not in PLACEHOLDER_DPIS else None


def is_pdf(source: Path | bytes) -> bool:
    """Return whether the content starts with the PDF signature, after any byte-order mark or white space."""
    with _open_source(source) as file:
        return file.read(1024).lstrip(b"\xef\xbb\xbf\r\n\t ").startswith(b"%PDF-")


@contextmanager
def open_image(source: Path | bytes) -> Iterator[Image.Image]:
    """Open an image with Pillow. Pillow's errors, also those inside the block, become InvalidInputError."""
    try:
        with _open_source(source) as file:
            _check_heif_items(file)
            with Image.open(file, formats=PILLOW_FORMATS) as image:
                yield image
    except UnidentifiedImageError as error:
        raise InvalidInputError("it is not a picture in a known format") from error
    except _PILLOW_ERRORS as error:
        raise InvalidInputError(f"the picture is damaged ({error})") from error


def _open_source(source: Path | bytes) -> BinaryIO:
    try:
        return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
    except OSError as error:
        raise InvalidInputError(f"it cannot be opened ({error.strerror})") from error


def _check_heif_items(file: BinaryIO) -> None:
    """Raise ValueError for a HEIF item type that is not UTF-8, on which pi_heif would crash the process."""
    if file.read(8)[4:] == b"ftyp":
        header = file.read(2**18)
        for entry in re.finditer(rb"\0\0\0(.)infe\x02", header, re.DOTALL):
            header[entry.start() + 16 : entry.start() + entry[1][0]].decode()
    file.seek(0)


def _list_page_frames(source: Path | bytes, image: Image.Image) -> list[int]:
    """Return the frame index of each page. Only TIFF has several; other frames are animation or previews."""
    if image.format != "TIFF":
        return [0]
    with _open_source(source) as file:
        return tiff.list_page_frames(file, MAX_PAGE_COUNT)


def _decode_frame(image: Image.Image, frame: int, long_side: int | None) -> np.ndarray:
    size = _seek_frame(image, frame)
    if long_side:
        size = fit_size(size, long_side)
        image.draft(None, fit_size(image.size, long_side))  # JPEG decodes faster at a reduced scale
    ImageOps.exif_transpose(image, in_place=True)
    return resize_image(_convert_to_rgb(image), size)


def _get_orientation(image: Image.Image) -> int:
    # The PNG plugin's own getexif decodes every pixel to look for a trailing eXIf chunk.
    orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    return int(orientation) if orientation in range(1, 9) else 1


def _seek_frame(image: Image.Image, frame: int) -> tuple[int, int]:
    """Select `frame` and return its upright (width, height)."""
    if frame:
        image.seek(frame)
    width, height = image.size
    if image.format == "TIFF" and image.mode == "1" and _get_orientation(image) <= 4:
        x_dpi, y_dpi = map(float, image.info.get("dpi", (1, 1)))
        if 1.5 * y_dpi < x_dpi < 4.5 * y_dpi:  # a standard-mode fax has half the vertical resolution
            height = round(height * x_dpi / y_dpi)
    if width * height > MAX_PIXEL_COUNT:
        raise InputTooLargeError(
            f"it has {width * height / 1e6:,.0f} megapixels, and the limit is {MAX_PIXEL_COUNT // 10**6}"
        )
    # Pillow already reports a TIFF's size upright.
    is_transposed = image.format != "TIFF" and _get_orientation(image) > 4
    return (height, width) if is_transposed else (width, height)


def _convert_to_rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        # For more than 8 bits, Pillow clips instead of scaling, and ignores TIFF's WhiteIsZero.
        levels = np.asarray(image, np.float32)
        full_scale = next((top for top in (1, 255, 4095, 65535) if levels.max() <= top), levels.max())
        gray = np.rint(levels.clip(0) * (255 / full_scale)).astype(np.uint8)
        is_white_zero = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0
        image = Image.fromarray(255 - gray if is_white_zero else gray)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))
