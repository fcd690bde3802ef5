"""Remembering a value for each region of an image, although refinement moves the outlines slightly."""

import numpy as np

from paarvai.core.shapes import Point

TOLERANCE = 0.15  # how far each corner may have moved, as a fraction of the region's shorter side
MAX_ENTRY_COUNT = 5000


class RegionCache:
    def __init__(self) -> None:
        self._entries: tuple[np.ndarray, list[str]] = np.empty((0, 4, 2)), []  # replaced whole, for threads

    def get(self, corners: tuple[Point, ...]) -> str | None:
        """Return the value that was stored for a rectangle near `corners`, or None."""
        stored_corners, values = self._entries
        tolerance = TOLERANCE * np.hypot(*np.diff(corners[:3], axis=0).T).min()
        matches = np.flatnonzero((np.abs(stored_corners - corners) <= tolerance).all(axis=(1, 2)))
        return values[matches[-1]] if len(matches) else None

    def put(self, corners: tuple[Point, ...], value: str) -> None:
        stored_corners, values = self._entries
        self._entries = (
            np.concatenate([stored_corners, [corners]])[-MAX_ENTRY_COUNT:],
            [*values, value][-MAX_ENTRY_COUNT:],
        )
