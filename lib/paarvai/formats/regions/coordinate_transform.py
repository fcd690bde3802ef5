"""Mapping regions to the upright, full-size image from the version of it on which they were drawn."""

import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.formats.parsing import Size
from paarvai.formats.regions.records import Annotation

# Each completes the sentence "The labels of N pictures ...".
RESIZED = "were drawn on a resized copy, and were scaled"
ROTATED = "were drawn before the picture's EXIF rotation, and were turned with it"
ASSUMED_UPRIGHT = "could have been drawn before or after the picture's EXIF rotation, and were taken as after"

MAX_OUTSIDE_FRACTION = 0.1  # of the regions; more of them outside the image mean that it is another image
MAX_OVERHANG_FRACTION = 0.03  # of a side, by which a corner may overhang without implying a rotation


def transform_outlines(
    annotation: Annotation, outlines: list[np.ndarray], size: Size, orientation: int
) -> tuple[list[np.ndarray], str]:
    """Map the (n, 2) `outlines` of `annotation` to an image of upright `size` and EXIF `orientation`.

    Returns:
        The outlines in that image's pixels, and RESIZED, ROTATED, ASSUMED_UPRIGHT or "".

    Raises:
        InvalidInputError: If they were drawn on an image of another aspect ratio, or mostly lie outside.
    """
    if annotation.is_normalized:
        note = ASSUMED_UPRIGHT if outlines and orientation != 1 else ""
        return [outline * size for outline in outlines], note
    stored_size = (size[1], size[0]) if orientation > 4 else size
    annotated_size = annotation.size or _infer_annotated_size(annotation, outlines, size, stored_size)
    if annotated_size == size:
        excludes_stored = stored_size != size and (annotation.size or not _fits_within(outlines, stored_size))
        return outlines, "" if orientation == 1 or not outlines or excludes_stored else ASSUMED_UPRIGHT
    if _has_same_aspect_ratio(annotated_size, size):
        return [outline * size / annotated_size for outline in outlines], RESIZED
    if _has_same_aspect_ratio(annotated_size, stored_size):
        return [
            _apply_orientation(outline / annotated_size, orientation) * size for outline in outlines
        ], ROTATED
    raise InvalidInputError(
        "{} labels an image of {} × {} pixels, and this one has {} × {}".format(
            annotation.file.name, *annotated_size, *size
        )
    )


def find_outside_outlines(outlines: list[np.ndarray], size: Size) -> list[bool]:
    """Return for each (n, 2) outline whether its bounding box lies entirely outside an image of `size`."""
    if not outlines:
        return []
    points, starts = np.concatenate(outlines), np.cumsum([0, *map(len, outlines[:-1])])
    is_outside = (np.maximum.reduceat(points, starts) <= 0) | (np.minimum.reduceat(points, starts) >= size)
    return is_outside.any(axis=1).tolist()


def _infer_annotated_size(
    annotation: Annotation, outlines: list[np.ndarray], size: Size, stored_size: Size
) -> Size:
    """For a file that states no size, the extent of the regions is the only evidence."""
    if not _fits_within(outlines, size) and _fits_within(outlines, stored_size):
        return stored_size
    outside_count = sum(find_outside_outlines(outlines, size))
    if outside_count > MAX_OUTSIDE_FRACTION * len(outlines):
        raise InvalidInputError(
            f"{outside_count} of the {len(outlines)} regions in {annotation.file.name} lie outside its "
            f"{size[0]} × {size[1]} pixels, as if drawn on a larger copy"
        )
    return size


def _fits_within(outlines: list[np.ndarray], size: Size) -> bool:
    limit = np.multiply(size, 1 + MAX_OVERHANG_FRACTION)
    return not outlines or bool((np.concatenate(outlines).max(axis=0) <= limit).all())


def _has_same_aspect_ratio(first: Size, second: Size) -> bool:
    """Return whether one size could be the other scaled and rounded."""
    (width, height), (larger_width, larger_height) = sorted((first, second))
    return abs(width * larger_height - height * larger_width) <= max(larger_width, larger_height)


def _apply_orientation(points: np.ndarray, orientation: int) -> np.ndarray:
    """Apply EXIF orientation 5, 6, 7 or 8 to (n, 2) points in fractions of the sides."""
    y, x = points.T
    return np.stack([1 - x if orientation in (6, 7) else x, 1 - y if orientation in (7, 8) else y], axis=1)
