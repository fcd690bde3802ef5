"""Components of synthetic scenes: background textures, text panels and hard negatives.

Each generator takes a random generator and a width and height in pixels.
"""

import dataclasses
import itertools
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from paarvai.synth.typeset import get_packaged_fonts, render_text

Color = tuple[int, int, int]

TEXT_COLOR: Color = (34, 34, 40)
CREAM: Color = (250, 244, 226)
DARK_COLORS = ((20, 84, 74), (26, 62, 118), (150, 36, 40), (58, 44, 92), (36, 40, 46), (14, 98, 128))
LIGHT_COLORS = ((252, 214, 98), (246, 226, 204), (204, 230, 220), (248, 200, 180), (212, 224, 244))

SHOPS = (
    ("தேநீர் கடை", "TEA AND COFFEE"),
    ("பொது நூலகம்", "PUBLIC LIBRARY"),
    ("புத்தக நிலையம்", "BOOKS AND MAPS"),
    ("மலர் அங்காடி", "FLOWER MARKET"),
    ("அஞ்சல் நிலையம்", "POST OFFICE"),
    ("சைவ உணவகம்", "MEALS READY"),
)
EVENTS = (
    ("இசை விழா", "Music Festival", "Friday at 6 pm", "அனுமதி இலவசம்"),
    ("புத்தகக் காட்சி", "Book Fair", "12 to 21 January", "அனைவரும் வருக"),
    ("நாடக இரவு", "Theatre Night", "Town Hall, 7.30", "சனிக்கிழமை மாலை"),
    ("அறிவியல் நாள்", "Science Day", "Room 204, 10 am", "மாணவர்களுக்கு"),
)
NOTES = (("Platform 2", "நடைமேடை"), ("Way out", "வெளியே"), ("Open 9 to 6", "வணக்கம்"), ("Thank you", "நன்றி"))
PROSE = {
    "The morning train": "The first train leaves before sunrise and follows the river to the coast. Traders "
    "load baskets of jasmine at every halt, and by seven the carriages smell of flowers and coffee. Beyond "
    "the bridge the fields turn to salt pans, white and flat as paper, and the sea comes into view.",
    "எங்கள் ஊர்": "எங்கள் ஊர் ஆற்றின் கரையில் இருக்கிறது. காலையில் சந்தைக்கு மக்கள் காய்கறிகளும் பூக்களும் "
    "கொண்டு வருகிறார்கள். பள்ளிக்கு அருகில் ஒரு பழைய நூலகம் உள்ளது. மாலையில் குழந்தைகள் அங்கே கதை "
    "கேட்க வருவார்கள். மழைக் காலத்தில் வயல்கள் பசுமையாக இருக்கும்.",
}


@dataclass
class Panel:
    """RGB `pixels`, with the box (left, top, right, bottom) and text of each line in them."""

    pixels: np.ndarray
    lines: list[tuple[tuple[float, float, float, float], str]] = field(default_factory=list)

    def draw_text(self, text: str, top: float, size: float, color: Color, weight: int, left: int = 0) -> None:
        """Draw one line of `size` pixels per em, reduced to fit, and centered unless `left` is given."""
        font = dataclasses.replace(get_packaged_fonts()[1], weight=weight)
        width = self.pixels.shape[1]
        bitmap = render_text(text, font, size).bitmap
        if bitmap.shape[1] > 0.86 * width:
            bitmap = render_text(text, font, size * 0.86 * width / bitmap.shape[1]).bitmap
        x, y = left or (width - bitmap.shape[1]) // 2, int(top)
        patch = self.pixels[y : y + bitmap.shape[0], x : x + bitmap.shape[1]]
        patch[:] = patch + (np.array(color) - patch) * (bitmap[..., None] / 255)
        padding = 0.1 * len(bitmap) + 1
        self.lines.append(
            ((x - padding, y - padding, x + bitmap.shape[1] + padding, y + len(bitmap) + padding), text)
        )


def choose_random[T](rng: np.random.Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def create_solid_image(width: int, height: int, color: Color) -> np.ndarray:
    return cv2.repeat(np.array([[color]], np.uint8), height, width)


def add_multiplicative_noise(
    pixels: np.ndarray, rng: np.random.Generator, cell_size: tuple[int, int], deviation: float
) -> np.ndarray:
    """Multiply `pixels` by smooth noise of mean 1 and `deviation`; `cell_size` is (width, height)."""
    height, width = pixels.shape[:2]
    gain = 1 + deviation * rng.standard_normal(
        (height // cell_size[1] + 2, width // cell_size[0] + 2), np.float32
    )
    gain = cv2.resize(gain, (width, height), interpolation=cv2.INTER_CUBIC)
    return cv2.multiply(pixels, cv2.merge([gain] * 3), dtype=cv2.CV_8U)


def generate_brick_texture(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    wall = create_solid_image(width, height, (200, 190, 176))
    brick_color = np.array(choose_random(rng, ((164, 88, 66), (186, 140, 100), (222, 214, 200))))
    for row, y in enumerate(range(0, height, 34)):
        for x in range(-48 * (row % 2), width, 96):
            cv2.rectangle(
                wall, (x, y), (x + 91, y + 29), (brick_color * rng.uniform(0.86, 1.08)).tolist(), -1
            )
    return add_multiplicative_noise(wall, rng, (5, 4), 0.025)


def generate_wood_texture(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    desk = create_solid_image(
        width, height, choose_random(rng, ((176, 128, 84), (124, 84, 58), (204, 168, 122)))
    )
    desk[::190] = desk[1::190] = desk[0, 0] // 2
    return add_multiplicative_noise(add_multiplicative_noise(desk, rng, (260, 3), 0.04), rng, (500, 40), 0.04)


def generate_plaster_texture(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    wall = create_solid_image(
        width, height, choose_random(rng, ((150, 184, 186), (214, 186, 140), (176, 190, 160)))
    )
    return add_multiplicative_noise(
        add_multiplicative_noise(wall, rng, (3, 3), 0.015), rng, (140, 140), 0.025
    )


def generate_signboard(rng: np.random.Generator, width: int, height: int) -> Panel:
    panel, (tamil, english) = (
        Panel(create_solid_image(width, height, choose_random(rng, DARK_COLORS))),
        choose_random(rng, SHOPS),
    )
    cv2.rectangle(panel.pixels, (8, 8), (width - 9, height - 9), CREAM, 2)
    panel.draw_text(tamil, 0.15 * height, 0.38 * height, CREAM, 700)
    panel.draw_text(english, 0.68 * height, 0.2 * height, choose_random(rng, LIGHT_COLORS), 600)
    return panel


def generate_poster(rng: np.random.Generator, width: int, height: int) -> Panel:
    panel, dark_color = (
        Panel(create_solid_image(width, height, choose_random(rng, LIGHT_COLORS))),
        choose_random(rng, DARK_COLORS),
    )
    artwork = panel.pixels[: int(0.4 * height)]
    artwork[:] = dark_color
    center = (int(width * rng.uniform(0.3, 0.7)), len(artwork))
    for ring, radius in enumerate(range(int(0.85 * len(artwork)), 10, -len(artwork) // 7)):
        cv2.circle(
            artwork,
            center,
            radius,
            dark_color if ring % 2 else choose_random(rng, LIGHT_COLORS),
            -1,
            cv2.LINE_AA,
        )
    layout = (
        (0.46, 0.1, dark_color, 800),
        (0.61, 0.085, TEXT_COLOR, 700),
        (0.76, 0.055, TEXT_COLOR, 500),
        (0.86, 0.05, dark_color, 600),
    )
    for text, (top, size, color, weight) in zip(choose_random(rng, EVENTS), layout, strict=True):
        panel.draw_text(text, top * height, size * height, color, weight)
    return panel


def generate_page(rng: np.random.Generator, width: int, height: int) -> Panel:
    panel, margin, size = Panel(create_solid_image(width, height, (248, 247, 242))), width // 11, width / 25
    top, articles = float(margin), list(PROSE.items())
    for title, prose in articles[:: choose_random(rng, (1, -1))]:
        lines = textwrap.wrap(prose, 46 if prose.isascii() else 36)
        for text, scale in ((title, 1.6), *((line, 1.0) for line in lines)):
            if top + 3 * size * scale < height - margin / 2:
                panel.draw_text(text, top, size * scale, TEXT_COLOR, 700 if scale > 1 else 450, left=margin)
            top += 1.6 * size * scale
        top += size
    return panel


def generate_note(rng: np.random.Generator, width: int, height: int) -> Panel:
    panel, (english, tamil) = (
        Panel(create_solid_image(width, height, choose_random(rng, LIGHT_COLORS))),
        choose_random(rng, NOTES),
    )
    panel.draw_text(english, 0.2 * height, 0.24 * height, TEXT_COLOR, 700)
    panel.draw_text(tamil, 0.56 * height, 0.2 * height, TEXT_COLOR, 600)
    return panel


def generate_awning(rng: np.random.Generator, width: int, height: int) -> Panel:
    cloth = create_solid_image(width, height, CREAM)
    cloth[:, np.arange(width) // rng.integers(10, 26) % 2 == 0] = choose_random(rng, DARK_COLORS)
    return Panel((cloth * np.linspace(0.7, 1, height)[:, None, None]).astype(np.uint8))


def generate_shutters(rng: np.random.Generator, width: int, height: int) -> Panel:
    frame_color = np.array(choose_random(rng, ((70, 128, 140), (96, 132, 96), (206, 200, 186))))
    slats = frame_color * (0.45 + 0.65 * (np.arange(height) % 12 / 11))[:, None, None]
    window = cv2.repeat(slats.astype(np.uint8), 1, width)
    for left in (0, width // 2):
        cv2.rectangle(window, (left + 5, 5), (left + width // 2 - 7, height - 6), frame_color.tolist(), 12)
    window[:, width // 2 - 1 : width // 2 + 1] //= 3
    return Panel(window)


def generate_keyboard(rng: np.random.Generator, width: int, height: int) -> Panel:
    """Return a keyboard with blank keys: a hard negative with the texture of text."""
    case_color, key_color = choose_random(
        rng, (((44, 46, 52), (104, 108, 116)), ((150, 152, 158), (240, 240, 238)))
    )
    board, pitch = create_solid_image(width, height, case_color), (height - 12) / 5
    for row, first in enumerate((1, 1.5, 1.8, 2.3, 1.2)):
        widths = [first, *[1] * 13] if row < 4 else [first, 1, 1, 6, 1, 1, 1, 1]
        edges = (8 + np.cumsum([0, *widths]) * (width - 12) / sum(widths)).astype(int).tolist()
        for left, right in itertools.pairwise(edges):
            cv2.rectangle(
                board, (left, int(8 + row * pitch)), (right - 6, int(2 + (row + 1) * pitch)), key_color, -1
            )
    return Panel(board)
