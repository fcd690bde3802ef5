"""Finding the ALTO and PAGE XML files of images, and converting their lines to Paarvai's outlines."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import cv2
import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.core.ocr_result import Point
from paarvai.formats.ocr_xml import FORMAT_NAMES, TranscribedPage, parse_ocr_xml
from paarvai.formats.text_files import read_text
from paarvai.formats.xml_text import get_root_tag
from paarvai.tasks.io.file_names import fold_name
from paarvai.tasks.result import BatchErrors, format_count

XML_SUFFIX = ".xml"
MAX_ASPECT_RATIO_ERROR = 0.02  # between an XML page and its image
_PAGE_NUMBER_PATTERN = re.compile(r"-page-([0-9]+)$")


@dataclass(frozen=True)
class XmlFile:
    path: Path
    pages: list[TranscribedPage]

    def assign_pages(self, page_count: int) -> dict[int, TranscribedPage]:
        """Return `pages` by their index in an image file of `page_count` pages.

        One page of a longer file is named NAME-page-N.xml, as `paarvai read --format page` writes it.
        """
        if len(self.pages) == page_count:
            return dict(enumerate(self.pages))
        match = _PAGE_NUMBER_PATTERN.search(self.path.stem)
        if len(self.pages) == 1 and match and 1 <= int(match[1]) <= page_count:
            return {int(match[1]) - 1: self.pages[0]}
        raise InvalidInputError(
            f"it has {format_count(len(self.pages), 'page')}, and its picture {page_count:,}"
        )


def pair_xml_files(
    image_paths: Sequence[Path], xml_paths: Sequence[Path], errors: BatchErrors
) -> dict[Path, list[XmlFile]]:
    """Return the ALTO and PAGE files among `xml_paths` by the image that each describes.

    A file names its image, or else shares its stem. Of several such images, that in the nearest directory
    is taken. Other XML, such as an export's METS file, is ignored.
    """
    by_name, by_stem, paired = defaultdict(list), defaultdict(list), defaultdict(list)
    for path in image_paths:
        by_name[fold_name(path.name)].append(path)
        by_stem[fold_name(path.stem)].append(path)
    for path in xml_paths:
        with errors.catch(path.name):
            if get_root_tag(text := read_text(path)) not in FORMAT_NAMES:
                continue
            if not (pages := parse_ocr_xml(path, text)):
                raise InvalidInputError("it has no Page element")
            image_name = PureWindowsPath(pages[0].image_name).name
            if not (candidates := by_name.get(fold_name(image_name)) or by_stem.get(fold_name(path.stem))):
                raise InvalidInputError(f"its picture “{image_name or path.stem}” did not come with it")
            nearest = max(candidates, key=lambda image_path: _rank_image(image_path, path))
            paired[nearest].append(XmlFile(path, pages))
    return paired


def convert_lines(page: TranscribedPage, image_size: tuple[int, int]) -> list[tuple[tuple[Point, ...], str]]:
    """Return the lines of `page` with four-cornered outlines, in pixels of an image of `image_size`."""
    scale = np.divide(image_size, page.size or image_size)
    if abs(scale[0] / scale[1] - 1) > MAX_ASPECT_RATIO_ERROR:
        sizes = (f"{width:g} × {height:g}" for width, height in (page.size or image_size, image_size))
        raise InvalidInputError("its page is {}, which does not fit the picture's {}".format(*sizes))
    return [(fit_outline(np.array(polygon) * scale), text) for polygon, text in page.lines]


def fit_outline(polygon: np.ndarray) -> tuple[Point, ...]:
    """Return the outline of a line's `polygon`, of shape (n, 2).

    A clockwise quadrilateral that starts with a long side is one already, at any rotation. Any other polygon
    gives its minimum-area rectangle, read from left to right.
    """
    sides = np.hypot(*np.diff(polygon[:3], axis=0).T)
    is_clockwise = cv2.contourArea(polygon.astype(np.float32), oriented=True) > 0
    if not (len(polygon) == 4 and is_clockwise and sides[0] > sides[1]):
        corners = cv2.boxPoints(cv2.minAreaRect(polygon.astype(np.float32))).astype(float)  # clockwise
        edges = np.roll(corners, -1, axis=0) - corners
        polygon = np.roll(corners, -int(np.abs(np.arctan2(edges[:, 1], edges[:, 0])).argmin()), axis=0)
    return tuple((x, y) for x, y in polygon.round(1).tolist())


def _rank_image(image_path: Path, xml_path: Path) -> tuple[int, int]:
    """Prefer the most directories in common, and then the fewest others."""
    return len(set(image_path.parents) & set(xml_path.parents)), -len(image_path.parents)
