"""The precomputed representation of a slide, for both methods."""

from dataclasses import dataclass

import cv2
import numpy as np

from paarvai.core.shapes import Box
from paarvai.imaging.encode import encode_jpeg
from paarvai.imaging.quads import rectify_image
from paarvai.imaging.resize import fit_image, get_size, resize_image
from paarvai.slides.auto.filters import ImagePyramid
from paarvai.slides.auto.global_descriptor import (
    DESCRIPTOR_VIEW_SIZE,
    compute_global_descriptor,
    find_framings,
)
from paarvai.slides.auto.local_features import SLIDE_SIDES, extract_local_features
from paarvai.slides.auto.verification import VERIFICATION_SIZE
from paarvai.slides.paper.color import compute_color_signature
from paarvai.slides.paper.layout import LAYOUT_SIZE, extract_layout
from paarvai.slides.parameters import PaperParameters

SIGNATURE_VERSION = 3  # part of every cache key: increment it when signatures or answers change
RENDER_SIDE = 1024  # the long side at which a page is rendered for indexing
THUMBNAIL_SIZE = (512, 384)  # slides and screens are stretched to this, whatever their aspect ratio
MAX_THUMBNAIL_BYTES = 26_000
# A portrait page is a document in small print, so it keeps more rows and finer local features.
DOCUMENT_THUMBNAIL_SIZE, MAX_DOCUMENT_THUMBNAIL_BYTES = (512, 768), 60_000
DOCUMENT_SIDES: tuple[int, ...] = (540, 428, *SLIDE_SIDES)
WHOLE_PAGE = (0.0, 0.0, 1.0, 1.0)
JPEG_QUALITIES = (80, 65, 50, 35, 20)
# Near duplicates differ by no more than a page number does.
DUPLICATE_VIEW_SIZE, DUPLICATE_TOLERANCE, MAX_DUPLICATE_DIFFERENCES = (320, 240), 32, 60


@dataclass(frozen=True)
class Signature:
    label: str  # the page's printed label
    position: int  # of the slide on a handout page, from 1; 0 for a whole page
    box: Box  # of the slide, in fractions of the page
    is_portrait: bool
    jpeg: np.ndarray  # the bytes of a JPEG of `THUMBNAIL_SIZE`, or of `DOCUMENT_THUMBNAIL_SIZE` if portrait
    framings: np.ndarray  # (1 or 2, 4, 2): the whole slide, and its bright body, in unit coordinates
    global_descriptors: np.ndarray  # one row per framing
    local_features: np.ndarray  # `LOCAL_FEATURE_DTYPE` records
    color: np.ndarray  # one `COLOR_DTYPE` record, for the default parameters
    layout: np.ndarray  # rows of `LAYOUT_COLUMNS`
    body_layout: np.ndarray  # the layout of the second framing; empty if there is none

    def decode_rgb(self, size: tuple[int, int] = THUMBNAIL_SIZE) -> np.ndarray:
        """Return the RGB thumbnail, stretched to `size` (width, height)."""
        return resize_image(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR_RGB), size)

    def decode_gray(self, size: tuple[int, int] = VERIFICATION_SIZE) -> np.ndarray:
        """Return the gray thumbnail, stretched to `size` (width, height)."""
        mode = cv2.IMREAD_REDUCED_GRAYSCALE_2 if size == VERIFICATION_SIZE else cv2.IMREAD_GRAYSCALE
        return resize_image(cv2.imdecode(self.jpeg, mode), size)

    def crop_framing(self, framing_index: int, size: tuple[int, int]) -> np.ndarray:
        return rectify_image(self.decode_rgb(), self.framings[framing_index] * THUMBNAIL_SIZE, size)

    @property
    def layouts(self) -> tuple[np.ndarray, np.ndarray]:
        return self.layout, self.body_layout


def compute_signature(
    slide: np.ndarray, label: str = "", position: int = 0, box: Box = WHOLE_PAGE
) -> Signature:
    """Compute the signature of a (height, width, 3) RGB `slide`. The other arguments are stored with it."""
    slide = fit_image(slide, RENDER_SIDE)
    # Neither size is below half of the input, so bilinear interpolation can replace the slower INTER_AREA.
    thumbnail, page = cv2.resize(slide, THUMBNAIL_SIZE), cv2.resize(slide, LAYOUT_SIZE)
    gray, is_portrait = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY), slide.shape[0] > slide.shape[1]
    aspect_ratio = np.clip(np.divide(*get_size(slide)), 0.25, 4)
    if is_portrait:
        jpeg = _compress_image(resize_image(slide, DOCUMENT_THUMBNAIL_SIZE), MAX_DOCUMENT_THUMBNAIL_BYTES)
        feature_image, height, levels = cv2.cvtColor(slide, cv2.COLOR_RGB2GRAY), RENDER_SIDE, DOCUMENT_SIDES
    else:
        jpeg = _compress_image(thumbnail, MAX_THUMBNAIL_BYTES)
        feature_image, height, levels = gray, THUMBNAIL_SIZE[1], SLIDE_SIDES
    feature_image = resize_image(feature_image, (round(height * aspect_ratio), height))
    pyramid, framings = ImagePyramid(gray), find_framings(resize_image(gray, DESCRIPTOR_VIEW_SIZE))
    views = (pyramid.rectify(framing * THUMBNAIL_SIZE, DESCRIPTOR_VIEW_SIZE) for framing in framings)
    bodies = (rectify_image(page, framing * LAYOUT_SIZE, LAYOUT_SIZE) for framing in framings[1:])
    layouts = [extract_layout(image) for image in (page, *bodies)]
    return Signature(
        label=label,
        position=position,
        box=box,
        is_portrait=is_portrait,
        jpeg=jpeg,
        framings=np.array(framings, np.float32),
        global_descriptors=np.array([compute_global_descriptor(view) for view in views], np.float16),
        local_features=extract_local_features(feature_image, levels),
        color=compute_color_signature(thumbnail, PaperParameters()),
        layout=layouts[0],
        body_layout=layouts[1] if len(layouts) > 1 else layouts[0][:0],
    )


def _compress_image(image: np.ndarray, max_bytes: int) -> np.ndarray:
    for quality in JPEG_QUALITIES:
        if len(encoded := encode_jpeg(image, quality)) <= max_bytes:
            break
    return np.frombuffer(encoded, np.uint8)


def are_near_duplicates(first: np.ndarray, second: np.ndarray) -> bool:
    """Return whether two RGB slide images differ in at most `MAX_DUPLICATE_DIFFERENCES` channel values."""
    difference = cv2.absdiff(*(resize_image(image, DUPLICATE_VIEW_SIZE) for image in (first, second)))
    return int(np.count_nonzero(difference > DUPLICATE_TOLERANCE)) <= MAX_DUPLICATE_DIFFERENCES
