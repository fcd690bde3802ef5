"""Synthetic printed pages, and simulated scans of them. The same arguments and seed give the same pixels."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from paarvai.core.ocr_result import PixelBox
from paarvai.synth.degradation import Degradation, apply_degradation, generate_smooth_noise, simulate_sensor
from paarvai.synth.typeset import Font, get_packaged_fonts, render_text

MARGIN, COLUMN_GAP = 5, 3  # x-heights
HEADING_SCALE = 1.7
SCAN_BACKGROUND_LEVEL, SCAN_CONTRAST = 240, 0.85
AGED_PAPER_COLOR = (0.98, 0.93, 0.8)  # RGB reflectance
STAIN_ABSORPTION, STAMP_ABSORPTION = (0.03, 0.06, 0.11), (0.35, 0.6, 0.1)
TABLE_COLOR = (70, 55, 45)


@dataclass(frozen=True)
class PrintedPage:
    """A gray `image`, with one of `boxes` for each of `lines`. `x_height` is the height of ப in pixels."""

    image: np.ndarray
    lines: tuple[str, ...]
    boxes: tuple[PixelBox, ...]
    x_height: float

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def printed_page(
    lines: Sequence[str],
    font: Font | None = None,
    dpi: int = 300,
    points: float = 12,
    columns: int = 1,
    heading: str = "",
    leading: float = 3.1,
    slant: float = 0.0,
    tracking: float = 0.0,
) -> PrintedPage:
    """Render black text on a white page that is just large enough for it.

    Args:
        lines: The text. An empty string leaves a gap of one line.
        font: Noto Sans Tamil by default.
        dpi: Pixels per inch.
        points: The font size.
        columns: The number of columns that `lines` are divided among.
        heading: A centered title above the columns.
        leading: The distance between baselines, in x-heights.
        slant: Horizontal shear.
        tracking: Extra advance after each glyph, in ems.
    """
    font = font or get_packaged_fonts()[0]
    size = points * dpi / 72
    x_height = font.measure_x_height() * size
    margin, column_gap, pitch = round(MARGIN * x_height), round(COLUMN_GAP * x_height), leading * x_height
    row_count = max(-(-len(lines) // columns), 1)
    rendered_lines = [render_text(line, font, size, slant, tracking, 0.35 + 2 * tracking) for line in lines]
    column_width = max((line.bitmap.shape[1] for line in rendered_lines), default=0) + column_gap
    title = render_text(heading, font, HEADING_SCALE * size)
    width = max(columns * column_width - column_gap, title.bitmap.shape[1]) + 2 * margin
    first_baseline = margin + (7.5 if heading else 1) * x_height
    placements = [(heading, title, (width - title.bitmap.shape[1]) // 2, margin + 2 * x_height)]
    for index, (text, line) in enumerate(zip(lines, rendered_lines, strict=True)):
        column, row = divmod(index, row_count)
        placements.append((text, line, margin + column * column_width, first_baseline + row * pitch))
    bitmap = np.zeros((round(first_baseline + (row_count - 1) * pitch) + margin, width), np.uint8)
    texts, boxes = [], []
    for text, line, left, baseline in placements:
        if line.glyphs:
            top = round(baseline) - line.baseline
            right, bottom = left + line.bitmap.shape[1], top + line.bitmap.shape[0]
            bitmap[top:bottom, left:right] = np.maximum(bitmap[top:bottom, left:right], line.bitmap)
            texts.append(text)
            boxes.append((left, top, right, bottom))
    return PrintedPage(255 - bitmap, tuple(texts), tuple(boxes), x_height)


def wrap_text(text: str, max_length: int) -> list[str]:
    """Split `text` at spaces into lines of up to `max_length` code points."""
    return textwrap.wrap(text, max_length, break_long_words=False, break_on_hyphens=False)


def simulate_scan(
    page: PrintedPage,
    rng: np.random.Generator,
    skew: float = 0.0,
    blur: float = 0.0,
    noise: float = 0.0,
    jpeg: int | None = None,
    degradation: Degradation | None = None,
) -> np.ndarray:
    """Return a gray scan of `page`, rotated counterclockwise by `skew` degrees and padded to hold it.

    `blur`, `noise` and `jpeg` are as in `simulate_sensor`.
    """
    bitmap = 255 - page.image
    if degradation:
        bitmap = apply_degradation(bitmap, page.x_height, degradation, rng)
    pad_x, pad_y = np.ceil(abs(np.sin(np.radians(skew))) * np.array(bitmap.shape) / 2).astype(int)
    bitmap = np.pad(bitmap, ((pad_y, pad_y), (pad_x, pad_x)))
    rotation = cv2.getRotationMatrix2D((bitmap.shape[1] / 2, bitmap.shape[0] / 2), skew, 1)
    bitmap = cv2.warpAffine(bitmap, rotation, bitmap.shape[::-1], flags=cv2.INTER_CUBIC)
    gray = (SCAN_BACKGROUND_LEVEL - SCAN_CONTRAST * bitmap).astype(np.uint8)
    return simulate_sensor(gray, rng, blur, noise, jpeg)


def simulate_aging(gray: np.ndarray, x_height: float, rng: np.random.Generator) -> np.ndarray:
    """Return an RGB copy of the page `gray` with stains, show-through, a violet stamp and a dark border."""
    height, width = gray.shape
    verso = cv2.GaussianBlur(np.roll(gray[:, ::-1], round(1.3 * x_height), 0), (0, 0), 0.1 * x_height) / 255
    stains = np.clip(generate_smooth_noise(gray.shape, 9 * x_height, rng), 0, None)[..., None]
    page = (gray * (0.8 + 0.2 * verso))[..., None] * (AGED_PAPER_COLOR - stains * STAIN_ABSORPTION)
    stamp = np.zeros(gray.shape, np.uint8)
    x, y = round(width * rng.uniform(0.6, 0.8)), round(height * rng.uniform(0.6, 0.85))
    outer_radius = round(6 * x_height)
    for radius in (outer_radius, round(0.9 * outer_radius)):
        cv2.circle(stamp, (x, y), radius, 255, max(round(x_height / 8), 1), cv2.LINE_AA)
    word = render_text("நூலகம்", size=2.2 * x_height).bitmap
    window = stamp[y - len(word) // 2 :, x - word.shape[1] // 2 :][: len(word), : word.shape[1]]
    window[:] = word[: len(window), : window.shape[1]]
    page *= 1 - stamp[..., None] / 255 * STAMP_ABSORPTION
    border = round(1.5 * x_height)
    return np.pad(page.clip(0, 255).astype(np.uint8), ((border, 0), (0, border), (0, 0)), constant_values=25)


def simulate_photo(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a photo of the page `image` on a dark table: curved, in perspective and unevenly lit."""
    height, width = image.shape[:2]
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    curvature = np.float32(rng.uniform(0.006, 0.015) * width) * np.sin(x / width * np.pi)
    image = cv2.remap(image, x, y + curvature, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    projected_corners = corners + (0.1 + rng.uniform(-0.04, 0.04, (4, 2))) * min(width, height)
    size = (width + min(width, height) // 5, height + min(width, height) // 5)
    homography = cv2.getPerspectiveTransform(corners, projected_corners.astype(np.float32))
    photo = cv2.warpPerspective(image, homography, size, borderValue=TABLE_COLOR)
    illumination = np.linspace(1, rng.uniform(0.5, 0.7), size[0])[:: rng.choice((1, -1))]
    photo = photo * (illumination[:, None] if photo.ndim == 3 else illumination)
    return simulate_sensor(photo.astype(np.uint8), rng, blur=0.9, noise=4, jpeg=80)
