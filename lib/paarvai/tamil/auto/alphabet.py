"""The recognizer's input and output: line images of a fixed height, and code points in visual order."""

import string

import numpy as np

from paarvai.tamil import script

LINE_IMAGE_HEIGHT = 32  # pixels
X_HEIGHT = 12  # the height of ப in a line image, in pixels
STRIDE = 4  # pixels per output frame
MIN_FOREGROUND_LEVEL = 30  # limits the gain of `normalize_contrast`

BLANK = 0
SYMBOLS = (
    "",
    " ",
    *script.VOWELS[:-1],
    script.AYTHAM,
    *script.CONSONANTS,
    *script.GRANTHA[:-1],
    *script.LEFT_SIGNS,
    *script.RIGHT_SIGNS,
    *script.JOINED_SIGNS,
    *"௦௧௨௩௪௫௬௭௮௯௰௱௲௳",
    *string.digits,
    *string.ascii_letters,
    *".,;:!?'\"()[]-/*%&+=@{}₹",
)
SYMBOL_INDICES = {symbol: index for index, symbol in enumerate(SYMBOLS)}
SPACE = SYMBOL_INDICES[" "]

_ASCII_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"--")


def encode_text(text: str) -> list[int]:
    """Return indices in visual order. Quotes and dashes become ASCII; unknown symbols are skipped."""
    visual_text = script.to_visual_order(text.translate(_ASCII_PUNCTUATION))
    known_text = "".join(symbol for symbol in visual_text if symbol in SYMBOL_INDICES or symbol.isspace())
    return [SYMBOL_INDICES[symbol] for symbol in " ".join(known_text.split())]


def normalize_contrast(line_image: np.ndarray) -> np.ndarray:
    """Scale a uint8 `line_image` (background 0) to float32, so that its foreground has a mean of 1."""
    foreground_level = line_image[line_image >= (int(line_image.max()) + 1) // 2].mean()
    return line_image.astype(np.float32) / np.float32(max(foreground_level, MIN_FOREGROUND_LEVEL))
