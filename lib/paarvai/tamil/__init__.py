"""Tamil OCR, by the `auto` line recognizer or by the `paper` glyph classifiers.

from paarvai import tamil
tamil.read("scan.png").text
tamil.read(pixels, method="paper", unit="line").lines[0].letters
"""

from pathlib import Path
from typing import TYPE_CHECKING

from paarvai.core.errors import InvalidInputError

if TYPE_CHECKING:
    import numpy as np

    from paarvai.core.ocr_result import OcrResult

METHODS = ("auto", "paper")
UNITS = ("page", "line", "glyph")
ENGINE_VERSION = 3  # part of the key of cached results: increment it when the output for an image changes


def read(
    picture: np.ndarray | Path | str | bytes, method: str = "auto", unit: str = "page", page: int = 0
) -> OcrResult:
    """Recognize the text of one image with a pretrained model.

    Args:
        picture: RGB or gray uint8 pixels, or the path or bytes of an image or PDF file.
        method: One of `METHODS`.
        unit: What the image holds, one of `UNITS`. A glyph is always classified by `paper`.
        page: The page of a file with several, from 0.
    """
    for name, value, choices in (("method", method, METHODS), ("unit", unit, UNITS)):
        if value not in choices:
            raise InvalidInputError(f"{name} must be one of {choices}, not {value!r}.")
    if isinstance(picture, Path | str | bytes):
        from paarvai.imaging.decode import decode

        picture = decode(picture, page)
    if method == "auto" and unit != "glyph":
        from paarvai.tamil.auto.reader import LineReader

        reader = LineReader.get_pretrained()
        return reader.read_page(picture) if unit == "page" else reader.read_line(picture)
    from paarvai.tamil.paper import reading

    return {"page": reading.read_page, "line": reading.read_line, "glyph": reading.read_glyph}[unit](picture)
