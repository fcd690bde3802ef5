"""Photos with the metadata that a phone writes."""

import io

import numpy as np
from PIL import ExifTags, Image

DEVICE_NAME = b"PhoneModel9"


def encode_photo_with_gps(image_format, orientation=1, **options):
    """Return 64 × 48 pixels of noise, with a GPS position, and DEVICE_NAME in EXIF, XMP and a comment."""
    exif = Image.Exif()
    exif[ExifTags.Base.Model], exif[ExifTags.Base.Orientation] = DEVICE_NAME.decode(), orientation
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (13.0, 4.0, 57.0)
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8))
    image.save(file := io.BytesIO(), image_format, exif=exif, xmp=DEVICE_NAME, comment=DEVICE_NAME, **options)
    return file.getvalue()
