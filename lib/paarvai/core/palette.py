"""The colors of classes, methods and outcomes, from the color-blind-safe Okabe–Ito palette."""

BLUE, SKY, GREEN, YELLOW = "#0072B2", "#56B4E9", "#009E73", "#F0E442"
ORANGE, VERMILION, PURPLE, GRAY = "#E69F00", "#D55E00", "#CC79A7", "#8A94A3"

CATEGORY_COLORS = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, GRAY, YELLOW)
REGION_CLASS_COLORS = {"text": SKY, "non-text": ORANGE, "dont-care": GRAY}
METHOD_COLORS = {"auto": BLUE, "measures": GREEN, "paper": PURPLE}
TRUE_POSITIVE, FALSE_NEGATIVE, FALSE_POSITIVE = SKY, YELLOW, VERMILION
PREDICTION, UNCERTAINTY = GREEN, PURPLE


def parse_hex_color(color: str) -> tuple[int, ...]:
    """Return the red, green and blue values of "#RRGGBB"."""
    return tuple(bytes.fromhex(color.removeprefix("#")))
