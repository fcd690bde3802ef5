"""The fonts that generated test pages are set in. They are fetched once, into the user's cache directory."""

from platformdirs import user_cache_path

from paarvai.synth.typeset import list_fonts

FONT_DIRECTORY = user_cache_path("paarvai") / "fonts"


def load_unseen_fonts(part="unseen"):
    """Tamil fonts that no model trained on; or with "unseen-foreign", such fonts of other scripts."""
    if not (FONT_DIRECTORY / part).exists():
        from recipes.download_fonts import download_fonts

        download_fonts(FONT_DIRECTORY)
    return list_fonts(FONT_DIRECTORY / part)
