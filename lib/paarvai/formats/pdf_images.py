"""Embedding image files in a PDF, and removing camera metadata from the images of a PDF."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pikepdf
from pikepdf import Dictionary, Name

from paarvai.imaging.decode import decode, open_image
from paarvai.imaging.encode import encode_for_export
from paarvai.imaging.metadata import strip_jpeg_metadata

FLATE_LEVEL = 3
TIFF_PREDICTOR = 2  # each sample is stored as its difference from the pixel on its left


def embed_image(document: pikepdf.Pdf, source: Path | bytes, page_index: int) -> pikepdf.Stream:
    """Add a page of an image file as an upright image XObject: a photo as JPEG, anything else losslessly."""
    content, suffix = encode_for_export(source, page_index)
    if suffix == ".jpg":
        with open_image(content) as image:
            (width, height), channel_count = image.size, len(image.getbands())
        stream = document.make_stream(content, Filter=Name.DCTDecode, BitsPerComponent=8)
    else:
        pixels = decode(content)
        if (pixels[..., 1:] == pixels[..., :1]).all():
            pixels = pixels[..., :1]
        height, width, channel_count = pixels.shape
        if channel_count == 1 and ((pixels == 0) | (pixels == 255)).all():
            samples, entries = np.packbits(pixels[..., 0], axis=1), Dictionary(BitsPerComponent=1)
        else:
            samples = np.diff(pixels, axis=1, prepend=np.uint8(0))
            predictor = Dictionary(Predictor=TIFF_PREDICTOR, Colors=channel_count, Columns=width)
            entries = Dictionary(BitsPerComponent=8, DecodeParms=predictor)
        stream = document.make_stream(zlib.compress(samples.tobytes(), FLATE_LEVEL), entries)
        stream.Filter = Name.FlateDecode
    stream.Type, stream.Subtype, stream.Width, stream.Height = Name.XObject, Name.Image, width, height
    stream.ColorSpace = Name.DeviceGray if channel_count == 1 else Name.DeviceRGB
    return stream


def strip_image_metadata(document: pikepdf.Pdf) -> None:
    """Remove EXIF and XMP from every image in `document`, without changing a pixel."""
    for stream in document.objects:
        if not isinstance(stream, pikepdf.Stream) or stream.get("/Subtype") != Name.Image:
            continue
        if "/Metadata" in stream:
            del stream["/Metadata"]
        filters: Any = stream.get("/Filter")
        if filters in (Name.DCTDecode, pikepdf.Array([Name.DCTDecode])):
            content = stream.read_raw_bytes()
            if (stripped := strip_jpeg_metadata(content)) != content.rstrip():
                parameters: Any = stream.get("/DecodeParms")
                stream.write(stripped, filter=filters, decode_parms=parameters)
