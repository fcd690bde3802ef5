"""Small generated pages with known text, for the reading tests."""

from functools import cache

import numpy as np

from paarvai.synth.pages import printed_page, simulate_scan

LINES = (
    "தமிழ் நாட்டில் பல ஆறுகள் ஓடுகின்றன.",
    "அவற்றுள் காவிரி மிகவும் பெரியது என்று",
    "பள்ளிக் குழந்தைகள் படிக்கிறார்கள். அதன்",
    "கரையில் கோயில்களும் வயல்களும் உண்டு.",
    "மழைக் காலத்தில் வெள்ளம் பெருகும்.",
    "கோடையில் மணல் மட்டும் தெரியும்.",
)
TEXT = "\n".join(LINES)


@cache
def generate_scan(lines=LINES, dpi=170, **setting):
    return simulate_scan(printed_page(lines, dpi=dpi, **setting), np.random.default_rng(0), noise=3)
