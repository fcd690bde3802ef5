"""The layout network's input scale and output channels, shared by its training recipe and inference."""

from paarvai.core.ocr_result import BLOCK_KINDS

X_HEIGHT = 7.0  # of the body text in the network's input, in pixels
SIZE_MULTIPLE = 32  # of the input's width and height

# The first output has logits of the line bands: the middle part of each line's x-height zone.
BAND_STRIDE = 2
BAND_THICKNESS = 0.7  # x-heights

# The second output has these channels.
ATTRIBUTE_STRIDE = 4
BLOCK = 0  # logit: the pixel is on a line, or between consecutive lines of one block
TABLE = 1  # logit: the pixel is in a table
LIGHT_TEXT = 2  # logit, on lines: the text is lighter than its background
LOG_X_HEIGHT = 3  # on lines: log(x-height / X_HEIGHT)
KINDS = slice(4, 4 + len(BLOCK_KINDS))  # logits of BLOCK_KINDS, on lines
ATTRIBUTE_COUNT = KINDS.stop
