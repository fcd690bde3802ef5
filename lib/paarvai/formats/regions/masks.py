"""Masks as gray images: 255 is text, 128 don't-care and 0 non-text. Palette masks are read too."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.formats.parsing import Outline, translate_parse_errors
from paarvai.formats.regions.records import AnnotatedRegion, Annotation, LabeledImage
from paarvai.imaging.contours import trace_polygons
from paarvai.imaging.decode import open_image, read_page_sizes
from paarvai.imaging.encode import png
from paarvai.imaging.raster import rasterize_shapes

FORMAT_NAME, MASK_SUFFIX = "mask", ".mask.png"
GRAY_LEVELS = {"text": 255, "dont-care": 128}
PALETTE_LEVELS = {0: 0, 1: 255, 255: 128}  # by palette index; 255 is Pascal VOC's "void"


def read(path: Path, stem: str) -> Annotation:
    """Return the Annotation of the mask at `path`, which labels the image called `stem`."""
    with translate_parse_errors(path, FORMAT_NAME):
        size = read_page_sizes(path)[0]
    regions = [
        AnnotatedRegion(
            partial(_compute_outlines, path, label), dont_care=label != "text", name="the content"
        )
        for label in GRAY_LEVELS
    ]
    return Annotation(path, FORMAT_NAME, (stem,), regions, size)


def _compute_outlines(path: Path, label: str) -> Iterable[Outline]:
    return trace_polygons(_decode_levels(path.read_bytes()) == GRAY_LEVELS[label])


@lru_cache(maxsize=1)  # called once per label
def _decode_levels(content: bytes) -> np.ndarray:
    with open_image(content) as image:
        levels = np.asarray(image if image.mode in ("L", "I", "I;16") else image.convert("RGBA"))
        indices = np.asarray(image) if image.mode == "P" else None
    if levels.ndim == 3:
        if (levels[..., 1:3] != levels[..., :1]).any() or (levels[..., 3] != 255).any():
            return _map_palette_indices(indices, levels)
        levels = levels[..., 0]
    if (max_level := levels.max()) in (1, 65535):
        levels = (levels * (255 / max_level)).round().astype(np.uint8)
    if (is_invalid := (levels != 0) & (levels != 128) & (levels != 255)).any():
        raise InvalidInputError(f"it has the level {levels[is_invalid][0]}; a mask has only 0, 128 and 255")
    return levels


def _map_palette_indices(indices: np.ndarray | None, colors: np.ndarray) -> np.ndarray:
    """Convert a segmentation mask whose index 0 is black or transparent in the RGBA `colors`."""
    if indices is None:
        raise InvalidInputError("it has colors or transparency; a mask is gray or has a palette")
    if unknown_indices := set(np.unique(indices).tolist()) - PALETTE_LEVELS.keys():
        raise InvalidInputError(f"it has the palette index {min(unknown_indices)}; only 1 is known as text")
    background = colors[indices == 0][:1]
    if background[:, :3].any() and background[:, 3].any():
        raise InvalidInputError(f"its palette index 0 has the color {background[0, :3].tolist()}, not black")
    return np.array([PALETTE_LEVELS.get(index, 0) for index in range(256)], np.uint8)[indices]


def write(images: Iterable[LabeledImage], directory_name: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of a gray PNG mask for each image."""
    for image in images:
        mask = rasterize_shapes(image.polygons, GRAY_LEVELS, image.size, image.size)
        yield Path(image.name).stem + MASK_SUFFIX, png(mask)
