"""Dense pages labelled by word, drawn independently of the pretraining generator."""

import re
from functools import cache
from pydoc_data.topics import topics

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from paarvai.core.shapes import Shape
from paarvai.textfind import Example

MARGIN = 16  # pixels


@cache
def list_words():
    """Return the running text of Python's language reference, which every installation has."""
    return re.findall(r"[A-Za-z0-9]{1,14}[.,]?", " ".join(topics.values()))


def generate_word_page(seed, size=(768, 1024), font_size=None):
    """Return an example of `size` (width, height) in Pillow's default font, with a box around each word."""
    rng = np.random.default_rng(seed)
    font_size = font_size or int(rng.integers(11, 19))
    font, page = ImageFont.load_default(font_size), Image.new("L", size, int(rng.integers(215, 256)))
    draw, words, shapes = ImageDraw.Draw(page), list_words(), []
    index, space = int(rng.integers(len(words) // 2)), font_size * rng.uniform(0.3, 0.5)
    for y in np.arange(MARGIN, size[1] - MARGIN - font_size, font_size * rng.uniform(1.15, 1.5)).round():
        x = MARGIN
        while x + font.getlength(word := words[index % len(words)]) < size[0] - MARGIN:
            draw.text((x, y), word, 30, font)
            left, top, right, bottom = draw.textbbox((x, y), word, font)
            shapes.append(Shape.from_box(left - 1, top - 1, right + 1, bottom + 1, "text"))
            x, index = round(right + space), index + 1
    pixels = cv2.GaussianBlur(np.asarray(page), (3, 3), rng.uniform(0.3, 0.7)) + rng.normal(0, 4, size[::-1])
    image = cv2.cvtColor(pixels.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    return Example.from_shapes(image, shapes, size, done=True)
