"""Escaping of users' text. Streamlit renders Markdown in labels, captions and messages."""

import re

_WORD_JOINER = "\u2060"


def escape_markdown(text: str) -> str:
    """Return Markdown that renders as `text` on one line, with no emphasis, link, image, formula or emoji."""
    # Bare URLs, emoji names and arrows are detected after escapes are parsed, so a word joiner splits them.
    text = re.sub(r"(:(?=\S)|@|www(?=\.)|[-<>~](?=[->=]))", rf"\1{_WORD_JOINER}", text, flags=re.IGNORECASE)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))
