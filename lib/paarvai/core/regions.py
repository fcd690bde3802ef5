"""The classes of a text-region label, and their values in a label mask."""

import re

UNKNOWN, TEXT, NON_TEXT, DONT_CARE = 0, 1, 2, 3

# An eraser stroke is an ordinary shape that paints UNKNOWN over the shapes before it.
ERASER_LABEL = "erase"
MASK_VALUES = {"text": TEXT, "non-text": NON_TEXT, "dont-care": DONT_CARE, ERASER_LABEL: UNKNOWN}

PLAIN_CLASS = "text"  # the name, in files and scores, of text whose `Shape.category` is empty
MAX_CATEGORY_LENGTH = 100
DONT_CARE_CLASS_PATTERN = re.compile(
    r"#{3,}|[\W_]*(don.?t.?care|do.not.care|ignored?|illegible)[\W_]*", re.IGNORECASE
)


def is_reserved_class_name(name: str) -> bool:
    """Return whether a label file would read `name` as something other than a class of text."""
    return name.casefold() in (PLAIN_CLASS, "non-text") or bool(DONT_CARE_CLASS_PATTERN.fullmatch(name))
