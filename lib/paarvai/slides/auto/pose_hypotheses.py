"""Pose hypotheses for a slide that fills none of the detected screens."""

from collections.abc import Iterator, Sequence

import numpy as np

from paarvai.imaging.quads import (
    UNIT_SQUARE,
    compute_corner_displacement,
    is_convex,
    make_rectangle,
    measure_sides,
    transform_points,
)

INSET_FRAMINGS = (
    make_rectangle(0.125, 0, 0.875, 1),  # 4:3 on 16:9
    make_rectangle(0.083, 0, 0.917, 1),  # 4:3 on 16:10
    make_rectangle(0, 0.125, 1, 0.875),  # 16:9 on 4:3
    make_rectangle(0.06, 0.06, 0.94, 0.94),  # inside the screen's frame
    make_rectangle(0, -0.15, 1, 1),  # the title bar was detected as the top edge
)
TRUNCATION_FRACTIONS = (0.15, 0.3, 0.45)  # how far a screen may extend past the photo's border
BORDER_FRACTION = 0.02
MIN_DISTINCT_DISPLACEMENT = 0.4


def select_distinct_screens(screens: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Apply non-maximum suppression to ranked (4, 2) quadrilaterals."""
    selected: list[np.ndarray] = []
    for screen in screens:
        if all(compute_corner_displacement(other, screen) > MIN_DISTINCT_DISPLACEMENT for other in selected):
            selected.append(screen)
    return selected


def generate_reframings(screen: np.ndarray, photo_size: tuple[int, int]) -> Iterator[np.ndarray]:
    """Yield the insets of `screen`, and its extensions past any side that lies on the photo's border."""
    framings, size = list(INSET_FRAMINGS), np.array(photo_size)
    on_border = ((screen < BORDER_FRACTION * size) | (screen > (1 - BORDER_FRACTION) * size)).any(axis=1)
    for side, outward in enumerate(((0, -1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1), (-1, 0, 0, 0))):
        if on_border[side] and on_border[(side + 1) % 4] and not on_border.all():
            framings += [
                make_rectangle(*((0, 0, 1, 1) + fraction * np.array(outward)))
                for fraction in TRUNCATION_FRACTIONS
            ]
    return filter(is_convex, (transform_points(framing, UNIT_SQUARE, screen) for framing in framings))


def generate_rotations(screen: np.ndarray) -> list[np.ndarray]:
    """Return a portrait `screen` rotated by ±90°, or a landscape one rotated by 180°."""
    width, height = measure_sides(screen)
    return [np.roll(screen, quarter_turns, axis=0) for quarter_turns in ((1, 3) if height > width else (2,))]
