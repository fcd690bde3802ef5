"""Hard negatives: patterns with text-like strokes, to paste over training photos."""

import cv2
import numpy as np

from paarvai.core.regions import NON_TEXT
from paarvai.imaging.resize import get_size
from paarvai.textfind import Example


def add_hard_negative(example: Example, rng: np.random.Generator) -> Example:
    """Return the image and the mask of `example` with a rectangle of a random pattern, labelled non-text."""
    width, height = get_size(example.image)
    size = (max(1, int(width * rng.uniform(0.2, 0.7))), max(1, int(height * rng.uniform(0.15, 0.7))))
    tile = (_draw_grid_tile, _draw_motif_tile, _draw_motif_tile, _draw_line_art_tile)[rng.integers(4)](rng)
    angle = rng.normal(0, 15) if rng.random() < 0.5 else rng.uniform(0, 180)
    homography = np.vstack([cv2.getRotationMatrix2D((0, 0), angle, 1), (*rng.normal(0, 4e-4, 2), 1)])
    pattern = cv2.warpPerspective(tile, homography, size, borderMode=cv2.BORDER_WRAP)
    pattern = cv2.GaussianBlur(pattern, (0, 0), rng.uniform(0.4, 1.3))[..., None]
    left, top = rng.integers(width - size[0] + 1), rng.integers(height - size[1] + 1)
    window = np.s_[top : top + size[1], left : left + size[0]]
    image, labels = example.image.copy(), example.labels.copy()
    background, foreground = rng.uniform(20, 235, (2, 1)) + rng.uniform(-20, 20, (2, 3))
    painted = 0.8 * (background + pattern * (foreground - background)) + 0.2 * cv2.blur(
        image[window], (21, 21)
    )
    image[window] = (painted + rng.normal(0, rng.uniform(0, 5), pattern.shape)).clip(0, 255)
    labels[window] = NON_TEXT
    return Example(image, labels)


def _draw_grid_tile(rng: np.random.Generator) -> np.ndarray:
    """Return a tile, from 0 to 1, of windows, bricks or a grille."""
    cell = rng.integers(4, 30, 2)
    tile = np.zeros(cell, np.float32)
    tile[: int(cell[0] * rng.uniform(0.4, 0.9)), : int(cell[1] * rng.uniform(0.4, 0.9))] = 1
    return np.vstack([tile, np.roll(tile, cell[1] // 2, axis=1)]) if rng.random() < 0.3 else tile


def _draw_motif_tile(rng: np.random.Generator) -> np.ndarray:
    """Return a tile of a few dots, bars and triangles, as in cloth, wallpaper and paving."""
    side = int(rng.integers(8, 56))
    tile = np.zeros((side, side), np.uint8)
    for _ in range(rng.integers(1, 4)):
        points, gray_level = rng.integers(0, side, (3, 2)), int(rng.integers(140, 256))
        match rng.integers(3):
            case 0:
                cv2.circle(tile, (side // 2, side // 2), int(side * rng.uniform(0.15, 0.45)), gray_level, -1)
            case 1:
                cv2.line(tile, *points[:2].tolist(), gray_level, max(1, side // 7), cv2.LINE_AA)
            case _:
                cv2.fillPoly(tile, [points], gray_level, cv2.LINE_AA)
    return tile / np.float32(255)


def _draw_line_art_tile(rng: np.random.Generator) -> np.ndarray:
    """Return a tile of long lines, boxes and arcs, as on a plan or a diagram."""
    tile, thickness = np.zeros((300, 300), np.uint8), int(rng.integers(1, 6))
    for _ in range(rng.integers(6, 30)):
        start, end = rng.integers(0, 300, (2, 2)).tolist()
        match rng.integers(3):
            case 0:
                cv2.rectangle(tile, start, end, 255, thickness)
            case 1:
                cv2.line(tile, start, end, 255, thickness, cv2.LINE_AA)
            case _:
                axes = rng.integers(8, 90, 2).tolist()
                cv2.ellipse(tile, start, axes, rng.uniform(0, 360), 0, rng.uniform(90, 360), 255, thickness)
    return tile / np.float32(255)
