"""The input of the hOCR, ALTO, PAGE and searchable PDF writers."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from paarvai.core.ocr_result import Box, Line, OcrResult, Point

SOFTWARE_NAME = "paarvai"
DESCENT_FRACTION = 0.3  # of a line's height, below its baseline


@dataclass(frozen=True)
class OcrPage:
    """The text of one page.

    Attributes:
        name: The file name of the image or PDF.
        reading: The recognized or corrected text.
        source: That file's path or content. Only the PDF writer needs it.
        page_index: The zero-based index of the page in `source`.
        is_ground_truth: Whether a user confirmed the text, so that the file may be imported as labels.
    """

    name: str
    reading: OcrResult
    source: Path | bytes = b""
    page_index: int = 0
    is_ground_truth: bool = False

    @property
    def creator(self) -> str:
        """The software name for the file's metadata, by which a reader tells predictions from labels."""
        return f"{SOFTWARE_NAME} ground truth" if self.is_ground_truth else SOFTWARE_NAME

    def round_box(self, box: Box) -> tuple[int, int, int, int]:
        """Round (left, top, right, bottom) to integer pixels within the page."""
        left, top, right, bottom = (
            min(max(round(value), 0), side) for value, side in zip(box, self.reading.size * 2, strict=True)
        )
        return left, top, right, bottom

    def format_points(self, points: Iterable[Point]) -> str:
        """Format points as "x,y x,y", in integer pixels within the page."""
        return " ".join("{},{}".format(*self.round_box((x, y, x, y))) for x, y in points)


def estimate_baseline(line: Line) -> tuple[Point, Point]:
    """Return the start and end of the baseline, at `DESCENT_FRACTION` above the bottom of the outline."""
    top_left, top_right, bottom_right, bottom_left = (complex(*corner) for corner in line.outline)
    start = bottom_left + DESCENT_FRACTION * (top_left - bottom_left)
    end = bottom_right + DESCENT_FRACTION * (top_right - bottom_right)
    return (start.real, start.imag), (end.real, end.imag)
