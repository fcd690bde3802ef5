"""The pixels of a slide, rendered from its deck."""

from functools import lru_cache

import numpy as np

from paarvai.imaging.decode import decode
from paarvai.imaging.resize import fit_image
from paarvai.slides import Location
from paarvai.slides.handouts import compute_page_side, crop_box
from paarvai.slides.signature import RENDER_SIDE
from paarvai.tasks.slides.library import Library


@lru_cache(maxsize=8)
def render_slide(library: Library, location: Location, long_side: int = RENDER_SIDE) -> np.ndarray:
    """Return the RGB slide, at most `long_side` pixels long. The result is cached and shared."""
    deck = library.decks_by_name[location.deck]
    if location.position and (box := library.list_slides(deck).get(location)):
        page = decode(deck.path, location.page - 1, compute_page_side(box, long_side))
        return fit_image(crop_box(page, box), long_side)
    return decode(deck.path, location.page - 1, long_side)
