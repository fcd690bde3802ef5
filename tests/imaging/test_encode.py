import io

import numpy as np
import pytest
from PIL import Image

from paarvai.imaging.decode import decode
from paarvai.imaging.encode import encode_for_export
from tests.imaging.private_photos import DEVICE_NAME, encode_photo_with_gps


@pytest.mark.parametrize(
    ("image_format", "options"),
    [
        ("JPEG", {}),
        ("JPEG", {"progressive": True, "restart_marker_blocks": 2}),
        ("JPEG", {"keep_rgb": True}),
        ("MPO", {"save_all": True, "append_images": [Image.new("RGB", (8, 8))]}),
        ("PNG", {}),
        ("WEBP", {}),
    ],
)
def test_export_removes_metadata_and_trailer_without_changing_pixels(image_format, options):
    trailer = b"" if image_format == "WEBP" else DEVICE_NAME
    original = encode_photo_with_gps(image_format, **options) + trailer
    content, _ = encode_for_export(original, 0)
    assert DEVICE_NAME not in content and not Image.open(io.BytesIO(content)).getexif()
    assert np.array_equal(decode(content), decode(original))


def test_export_rotates_photo_upright_without_metadata():
    content, suffix = encode_for_export(encode_photo_with_gps("JPEG", orientation=6), 0)
    assert (suffix, Image.open(io.BytesIO(content)).size) == (".jpg", (48, 64))
    assert DEVICE_NAME not in content
