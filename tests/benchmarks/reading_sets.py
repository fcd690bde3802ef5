"""Generated test pages: kurals in fonts that no model was trained on, in many layouts and conditions."""

import cv2
import numpy as np

from paarvai.imaging.encode import png
from paarvai.synth.degradation import Degradation, generate_smooth_noise
from paarvai.synth.pages import printed_page, simulate_aging, simulate_photo, simulate_scan, wrap_text
from tests.benchmarks.fonts import load_unseen_fonts

KURALS_PER_PAGE = 10
CLEAN, LOW_RESOLUTION = "Kurals, clean", "Kurals, 150 dpi, blurred, noisy, JPEG"
INSERTIONS = (
    "(1947)",
    "25,000",
    "(Madras University)",
    "12.5%",
    "Internet",
    "பக். 108",
    "DNA",
    "www.tamil.org",
)


def build_scan_generator(dpi=300, points=12, **scan_options):
    def generate(lines, font, rng):
        page = printed_page(lines, font, dpi, points)
        return simulate_scan(page, rng, **scan_options), page.text

    return generate


def generate_old_book(lines, font, rng):
    page = printed_page(lines, font, points=10, slant=0.2, tracking=0.04, leading=2.6)
    degradation = Degradation(
        0.04, 0.06, threshold=0.72, edge_noise=0.1, stroke_noise=0.15, density_noise=0.08, speck_density=0.02
    )
    return simulate_aging(
        simulate_scan(page, rng, skew=rng.uniform(-2, 2), blur=0.7, noise=3, degradation=degradation),
        page.x_height,
        rng,
    ), page.text


def generate_columns(lines, font, rng):
    columns = int(rng.integers(2, 4))
    prose = wrap_text(" ".join(lines[1:]), 66 // columns)
    page = printed_page(prose, font, points=10, columns=columns, heading=lines[0].split()[0], leading=2.7)
    return simulate_scan(page, rng, skew=rng.uniform(-3, 3), noise=4), page.text


def generate_rotated_page(lines, font, rng):
    image, text = build_scan_generator(200, skew=rng.uniform(-8, 8), noise=4)(lines, font, rng)
    return np.rot90(image, int(rng.integers(1, 4))).copy(), text


def generate_phone_photo(lines, font, rng):
    page = printed_page(lines, font, 250, heading="திருக்குறள்")
    return simulate_photo(np.dstack([simulate_scan(page, rng)] * 3), rng), page.text


def generate_illustrated_page(lines, font, rng):
    """A frame, a rule, and a photograph in a gap between the lines."""
    page = printed_page([*lines[:8], *[""] * 7, *lines[8:]], font, points=10)
    image, x_height = page.image, round(page.x_height)
    top, bottom = page.boxes[7][3] + 3 * x_height, page.boxes[8][1] - 2 * x_height
    figure = image[top:bottom, 8 * x_height : -8 * x_height]
    tones = generate_smooth_noise(figure.shape, 4 * x_height, rng) + 0.5 * generate_smooth_noise(
        figure.shape, x_height / 2, rng
    )
    figure[:] = (120 + 55 * tones).clip(0, 255)
    cv2.line(image, (5 * x_height, top - x_height), (image.shape[1] - 5 * x_height, top - x_height), 0, 3)
    cv2.rectangle(
        image, (3 * x_height, 2 * x_height), (image.shape[1] - 3 * x_height, len(image) - 3 * x_height), 0, 4
    )
    return simulate_scan(page, rng, skew=rng.uniform(-1, 1), noise=4), page.text


def generate_modern_prose(lines, font, rng):
    """Long, closely spaced lines, with punctuation, numbers and English among the Tamil."""
    words = []
    for word in " ".join(lines).replace(".", "").split():
        words.append(word + rng.choice(["", *",.?;"], p=[0.8, 0.09, 0.07, 0.02, 0.02]))
        if rng.random() < 0.12:
            words.append(rng.choice(INSERTIONS))
    page = printed_page(wrap_text(" ".join(words), 75), font, 200, 10, leading=2.2)
    return simulate_scan(page, rng, skew=rng.uniform(-1, 1), blur=0.6, noise=4, jpeg=75), page.text


CONDITIONS = {
    CLEAN: build_scan_generator(),
    LOW_RESOLUTION: build_scan_generator(150, 11, skew=1.0, blur=0.9, noise=10, jpeg=40),
    "600 dpi": build_scan_generator(600, skew=-0.7, noise=4),
    "Worn, stained and stamped": generate_old_book,
    "Columns under a heading": generate_columns,
    "Turned on its side or over": generate_rotated_page,
    "Phone photo": generate_phone_photo,
    "With a frame and a picture": generate_illustrated_page,
    "Close prose with figures and English": generate_modern_prose,
    "Screenshot, 96 dpi": build_scan_generator(96),
}


def write_sets(data, directory, page_count=6):
    """Write each condition's pages with their `.gt.txt`, unless they exist, and return the directories."""
    kurals = (data / "tamil/text/thirukkural.txt").read_text(encoding="utf-8").strip().split("\n\n")
    fonts, sets = load_unseen_fonts(), {}
    for set_index, (name, generate) in enumerate(CONDITIONS.items()):
        sets[name] = directory / f"generated{set_index}"
        sets[name].mkdir(parents=True, exist_ok=True)
        for index in range(page_count * (2 if set_index < 2 else 1)):
            if not (path := sets[name] / f"{index}.png").exists():
                rng = np.random.default_rng([set_index, index])
                lines = "\n".join(rng.choice(kurals, KURALS_PER_PAGE, replace=False)).splitlines()
                image, text = generate(lines, fonts[index % len(fonts)], rng)
                path.write_bytes(png(image))
                path.with_suffix(".gt.txt").write_text(text, encoding="utf-8")
    return sets
