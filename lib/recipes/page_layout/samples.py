"""Training samples of the layout network: a square crop of a generated page, with its target maps."""

import itertools
import random
from pathlib import Path

import cv2
import numpy as np

from paarvai.core.ocr_result import BLOCK_KINDS
from paarvai.tamil.detection import network_output
from recipes.page_layout.canvas import Canvas
from recipes.page_layout.generator import generate_page
from recipes.page_layout.templates import TEMPLATES
from recipes.page_layout.typesetter import Resources

X_HEIGHT_CODE_SCALE, X_HEIGHT_CODE_OFFSET = 50, 100  # of log x-heights that are stored as uint8
MAX_PHOTO_SIDE = 640


def generate_sample(resources: Resources, side: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return three uint8 arrays: an RGB crop of `side` pixels, its band map, and its attribute maps.

    The band map's channels are the bands, and the gaps between lines that must not be bridged. The attribute
    maps' channels are block, table, light text, x-height code, and 1 + the kind's index (0 off the lines).
    """
    rng = random.Random(seed)
    template = rng.choices(list(TEMPLATES.values()), [template.weight for template in TEMPLATES.values()])[0]
    x_height = network_output.X_HEIGHT * np.exp(rng.gauss(0.02, 0.17))
    if template.width_range[0] < 36:  # the scale of an image with little text is estimated less reliably
        x_height *= rng.choice((1, 1, rng.uniform(1, 2), rng.uniform(1, 3.5) if template.is_graphic else 1))
    x_height = float(np.clip(x_height, 5, 1500 / template.width_range[1]))
    page = generate_page(template, resources, x_height, seed)
    height, width = page.image.shape[:2]
    top, left = (
        rng.choice((0, excess, rng.randint(0, excess)))
        for excess in (max(height - side, 0), max(width - side, 0))
    )
    window = np.s_[top : top + side, left : left + side]
    padding = 0, max(side - height, 0), 0, max(side - width, 0)
    image = cv2.copyMakeBorder(
        page.image[window], *padding, cv2.BORDER_CONSTANT, value=np.median(page.image[::16, ::16], (0, 1))
    )
    mapping = cv2.copyMakeBorder(page.mapping[window], *padding, cv2.BORDER_CONSTANT, value=(-1e4, -1e4))
    bands, attributes = draw_targets(page.canvas)
    band_mapping, attribute_mapping = (
        cv2.resize(mapping, (side // stride,) * 2, interpolation=cv2.INTER_AREA)
        for stride in (network_output.BAND_STRIDE, network_output.ATTRIBUTE_STRIDE)
    )
    return (
        image,
        np.dstack([cv2.remap(plane, band_mapping, None, cv2.INTER_LINEAR) for plane in bands]),
        np.dstack([cv2.remap(plane, attribute_mapping, None, cv2.INTER_NEAREST) for plane in attributes]),
    )


def draw_targets(canvas: Canvas) -> tuple[np.ndarray, np.ndarray]:
    """Return the channels of `generate_sample`'s two maps at the resolution of `canvas`, channels first."""
    band, gap, block_map, table, light, size, kind = planes = np.zeros((7, *canvas.coverage.shape), np.uint8)

    def fill_box(plane: np.ndarray, left: float, top: float, right: float, bottom: float, value: int) -> None:
        plane[max(round(top), 0) : max(round(bottom), 0), max(round(left), 0) : max(round(right), 0)] = value

    for box in canvas.tables:
        fill_box(table, *box, 255)
    for block in canvas.blocks:
        for line in block.lines:
            radius = network_output.BAND_THICKNESS * line.x_height / 2
            fill_box(band, line.left, line.center_y - radius, line.right, line.center_y + radius, 255)
            fill_box(
                gap,
                line.left - 4 * line.x_height,
                line.center_y - radius,
                line.right + 4 * line.x_height,
                line.center_y + radius,
                255,
            )
            box = line.left, line.center_y - line.x_height / 2, line.right, line.center_y + line.x_height / 2
            code = X_HEIGHT_CODE_OFFSET + X_HEIGHT_CODE_SCALE * np.log(
                line.x_height / network_output.X_HEIGHT
            )
            for plane, value in (
                (block_map, 255),
                (light, 255 * line.is_light),
                (size, round(code)),
                (kind, 1 + BLOCK_KINDS.index(block.kind)),
            ):
                fill_box(plane, *box, value)
        for upper, lower in itertools.pairwise(block.lines):
            fill_box(
                block_map,
                max(upper.left, lower.left),
                upper.center_y,
                min(upper.right, lower.right),
                lower.center_y,
                255,
            )
    gap[band > 0] = 0
    return planes[:2], planes[2:]


def load_photos(directory: Path) -> list[np.ndarray]:
    """Load the RGB photos of an ICDAR-format `directory`, with their labelled text regions blurred away."""
    photos = []
    for path in sorted(directory.glob("*.jpg")):
        photo = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        rows = [
            row.split(",")[:8]
            for row in path.with_suffix(".txt").read_text(encoding="utf-8-sig").splitlines()
        ]
        scale = min(MAX_PHOTO_SIDE / max(photo.shape), 1)
        photo = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        mask = np.zeros(photo.shape[:2], np.uint8)
        for quadrilateral in np.array(rows, float).reshape(-1, 4, 2):
            cv2.fillPoly(mask, [np.rint(quadrilateral * scale).astype(np.int32)], 1)
        mask = cv2.dilate(mask, np.ones((7, 7), np.uint8))
        if mask.mean() < 0.15:  # documents are no backgrounds
            photos.append(cv2.copyTo(cv2.blur(cv2.blur(photo, (41, 41)), (21, 21)), mask, photo))
    return photos
