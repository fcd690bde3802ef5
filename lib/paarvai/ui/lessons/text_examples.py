"""Synthetic images for the lesson on text detection."""

import textwrap
from functools import cache

import cv2
import numpy as np

from paarvai.imaging.resize import resize_image
from paarvai.synth import scene_parts
from paarvai.synth.scenes import scene
from paarvai.ui.lessons.figure_rendering import create_canvas, draw_text

IMAGE_SIZE = (630, 420)
PATCH_SIZE = 210  # of each patch of the test card
PATCH_NAMES = ("Text", "Edge", "Stripes", "Keyboard", "Gravel", "Blank")
PAPER_COLOR, TEXT_COLOR = "#DCDCDC", "#282828"
PROSE = " ".join(["Between stations.", scene_parts.PROSE["The morning train"]] * 12)


@cache
def generate_desk_scene() -> np.ndarray:
    return scene(1)[0]


@cache
def generate_test_card() -> np.ndarray:
    """Return an RGB image with one patch for each of PATCH_NAMES: text and five hard negatives."""
    rng, image = np.random.default_rng(0), create_canvas(IMAGE_SIZE, PAPER_COLOR)
    text, edge, stripes, keyboard, gravel, _ = (get_patch(image, name, margin=18) for name in PATCH_NAMES)
    text[:] = render_paragraph(13, len(text))
    edge[:, len(edge) // 2 :] = 40
    stripes[:, np.arange(len(stripes)) % 8 < 4] = 40
    keys = scene_parts.generate_keyboard(np.random.default_rng(0), 420, 160).pixels
    keyboard[:] = resize_image(np.vstack([keys] * 3), keyboard.shape[:2])
    gravel[:] = scene_parts.add_multiplicative_noise(
        create_canvas(gravel.shape[:2], "#999999"), rng, (4, 4), 0.3
    )
    return scene_parts.add_multiplicative_noise(cv2.GaussianBlur(image, (3, 3), 0.5), rng, (1, 1), 0.004)


def get_patch(card_map: np.ndarray, name: str, margin: int = 45) -> np.ndarray:
    """Return a view of patch `name` in `card_map`, which has the card's size, less `margin` pixels on each
    side.
    """
    top, left = (PATCH_SIZE * index for index in divmod(PATCH_NAMES.index(name), 3))
    return card_map[top + margin : top + PATCH_SIZE - margin, left + margin : left + PATCH_SIZE - margin]


def render_paragraph(size: int, side: int) -> np.ndarray:
    """Return a square of `side` pixels filled with text of `size` pixels per em."""
    block, pitch = create_canvas((side, side), PAPER_COLOR), round(1.2 * size)
    lines = textwrap.wrap(PROSE, max(8, round(2.6 * side / size)))
    for baseline, line in zip(range(round(0.7 * size), side, pitch), lines, strict=False):
        draw_text(block, line, (0, baseline), TEXT_COLOR, size)
    return block


def render_rotated_page(size: int, degrees: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the RGB image of a page rotated by `degrees`, and the boolean mask of its text pixels."""
    side, margin = 230, 28
    page = create_canvas((side + 2 * margin,) * 2, PAPER_COLOR)
    page[margin:-margin, margin:-margin] = render_paragraph(size, side)
    transform = cv2.getRotationMatrix2D((len(page) / 2,) * 2, degrees, 1)
    transform[:, 2] += (np.array(IMAGE_SIZE) - len(page)) / 2
    image = cv2.warpAffine(page, transform, IMAGE_SIZE, borderValue=(96, 72, 54))
    foreground = cv2.warpAffine(255 - page[..., 0], transform, IMAGE_SIZE) > 127
    return scene_parts.add_multiplicative_noise(image, np.random.default_rng(0), (1, 1), 0.01), foreground
