"""Encoding images as PNG or JPEG."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from paarvai.imaging.metadata import strip_jpeg_metadata, strip_png_metadata

EXPORT_JPEG_QUALITY = 95
_JPEG_FORMATS = ("JPEG", "MPO")
_PHOTO_FORMATS = (*_JPEG_FORMATS, "HEIF", "AVIF")


def png(image: np.ndarray) -> bytes:
    """Encode a gray (height, width), RGB or RGBA array as PNG."""
    return cv2.imencode(".png", _convert_to_bgr(image))[1].tobytes()


def encode_jpeg(image: np.ndarray, quality: int = 88) -> bytes:
    """Encode a uint8 gray or RGB array as JPEG, at a `quality` from 1 to 100."""
    return cv2.imencode(".jpg", _convert_to_bgr(image), [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def encode_for_export(
    source: Path | bytes, page: int, load_image: Callable[[], np.ndarray] | None = None
) -> tuple[bytes, str]:
    """Encode a page as an upright, opaque JPEG or PNG with no GPS position or device metadata.

    A file that is already such a JPEG or PNG is not re-encoded, so its pixels are identical.

    Args:
        source: The path or content of an image file or PDF.
        page: Zero-based page index.
        load_image: Replaces `decode(source, page)` when the page must be re-encoded.

    Returns:
        The content and its suffix, ".jpg" or ".png".
    """
    from paarvai.imaging.decode import decode, is_pdf, open_image, read_orientation

    source_format = "PDF"
    if not is_pdf(source):
        with open_image(source) as original:
            source_format = str(original.format)
            is_plain = original.mode in ("RGB", "L") and not original.has_transparency_data
        if source_format in (*_JPEG_FORMATS, "PNG") and is_plain and read_orientation(source) == 1:
            content = source if isinstance(source, bytes) else source.read_bytes()
            if source_format == "PNG":
                return strip_png_metadata(content), ".png"
            return strip_jpeg_metadata(content), ".jpg"
    image = load_image() if load_image else decode(source, page)
    if source_format in _PHOTO_FORMATS:
        return encode_jpeg(image, EXPORT_JPEG_QUALITY), ".jpg"
    return png(image), ".png"


def _convert_to_bgr(image: np.ndarray) -> np.ndarray:
    if image.ndim == 2:
        return image
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR if image.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
