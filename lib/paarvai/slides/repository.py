"""Decks of slide signatures, and the lazily built search indexes over them."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.imaging.decode import Source, decode, is_pdf
from paarvai.imaging.pages import iterate_labeled_pages
from paarvai.imaging.pdf_placements import read_form_boxes
from paarvai.slides.auto.filters import filter_strokes
from paarvai.slides.auto.inverted_index import InvertedIndex
from paarvai.slides.handouts import compute_page_side, crop_box, find_slide_boxes
from paarvai.slides.paper.color import compute_color_signature
from paarvai.slides.paper.nodes import LayoutTable
from paarvai.slides.parameters import PaperParameters
from paarvai.slides.signature import RENDER_SIDE, Signature, are_near_duplicates, compute_signature

# The attributes of `Signature`, in order. Signature files are cached, so a change needs a new version.
SCALAR_FIELDS = ("label", "position", "box", "is_portrait")
ARRAY_FIELDS = ("jpeg", "framings", "global_descriptors", "local_features", "color", "layout", "body_layout")
MIN_DUPLICATE_SIMILARITY = 0.97  # of global descriptors; only such pairs are compared pixel by pixel
MIN_TEMPLATE_SLIDE_COUNT = 5


@dataclass(frozen=True, order=True)
class Location:
    """The position of a slide in the repository."""

    deck: str
    page: int  # from 1
    label: str = dataclasses.field(default="", compare=False)  # the PDF's printed page label
    position: int = 0  # of the slide on a handout page, from 1, row by row; 0 for a whole page


def have_overlap(first: Collection[Location], second: Collection[Location]) -> bool:
    """Return whether two sets of locations share a slide. A whole handout page includes its slides."""
    return any(
        (a.deck, a.page) == (b.deck, b.page)
        and (a.position == b.position or not a.position or not b.position)
        for a in first
        for b in second
    )


@dataclass(frozen=True)
class Deck:
    name: str
    signatures: Sequence[Signature]


def deduplicate_names(names: Sequence[str]) -> list[str]:
    """Make file names unique by numbering the repeats: talk.pdf, talk (2).pdf."""
    taken = set(names)
    unique_names: dict[str, None] = {}
    for name in names:
        if name in unique_names:
            stem, suffix = Path(name).stem, Path(name).suffix
            numbered = (f"{stem} ({copy}){suffix}" for copy in itertools.count(2))
            name = next(candidate for candidate in numbered if candidate not in taken)
        unique_names[name] = None
        taken.add(name)
    return list(unique_names)


def compute_page_signatures(
    source: Source, pages: range | None = None, on_error: Callable[[InvalidInputError], None] | None = None
) -> Iterator[Signature]:
    """Yield the signatures of the zero-based `pages` of a file, or of all its pages.

    A handout page is followed by its slides. A page that cannot be rendered raises its error, or is
    passed to `on_error` and indexed as blank.
    """
    source = Path(source) if isinstance(source, str) else source
    images = iterate_labeled_pages(source, pages, RENDER_SIDE, on_error)
    for page_index, (image, label) in enumerate(images, pages.start if pages else 0):
        yield compute_signature(image, label)
        read_placed_boxes = partial(read_form_boxes, source, page_index) if is_pdf(source) else list
        if boxes := find_slide_boxes(image, read_placed_boxes):
            with suppress(InvalidInputError):  # too large at this resolution, so the first rendering is used
                image = decode(source, page_index, compute_page_side(boxes[0], RENDER_SIDE))
            for position, box in enumerate(boxes, 1):
                yield compute_signature(crop_box(image, box), label, position, box)


def write_signatures(signatures: Sequence[Signature], file: Path | BinaryIO) -> None:
    """Write one structured .npy record of concatenated columns, which loads much faster than an .npz."""
    columns = {name: [getattr(signature, name) for signature in signatures] for name in ARRAY_FIELDS}
    arrays = {
        **{name: np.array([getattr(signature, name) for signature in signatures]) for name in SCALAR_FIELDS},
        "ends": np.cumsum([[len(value) for value in column] for column in columns.values()], axis=1),
        **{name: np.concatenate(column) for name, column in columns.items()},
    }
    fields = [(key, array.dtype, array.shape) for key, array in arrays.items()]
    np.save(file, np.array(tuple(arrays.values()), fields), allow_pickle=False)


def read_signatures(file: Path | BinaryIO) -> list[Signature]:
    """Read a file of `write_signatures`. The arrays are views of one buffer."""
    stored = np.load(file)
    columns = [
        [column[start:end] for start, end in itertools.pairwise([0, *ends])]
        for column, ends in zip(map(stored.__getitem__, ARRAY_FIELDS), stored["ends"].tolist(), strict=True)
    ]
    labels, positions, boxes, portrait_flags = (stored[name].tolist() for name in SCALAR_FIELDS)
    rows = zip(labels, positions, map(tuple, boxes), portrait_flags, *columns, strict=True)
    return [Signature(*row) for row in rows]


class Repository:
    """The slides of several decks. A slide index counts from 0 through the decks in order."""

    def __init__(self, decks: Iterable[Deck]) -> None:
        self.decks = list(decks)
        self.signatures: list[Signature] = []
        self.locations: list[Location] = []
        self._sequences: list[range] = []
        for deck in self.decks:
            pages = itertools.accumulate(int(not signature.position) for signature in deck.signatures)
            slides = list(zip(pages, deck.signatures, strict=True))
            # The slides cut from handout pages follow one another, after the whole pages.
            for is_handout_slide in (False, True):
                sequence = [slide for slide in slides if bool(slide[1].position) == is_handout_slide]
                self._sequences += [range(len(self), len(self) + len(sequence))] * len(sequence)
                for page, signature in sequence:
                    self.signatures.append(signature)
                    self.locations.append(Location(deck.name, page, signature.label, signature.position))
        self.slide_indices = {location: index for index, location in enumerate(self.locations)}
        self.has_documents = any(signature.is_portrait for signature in self.signatures)
        self._get_deck_template = lru_cache(128)(self._compute_deck_template)
        self._color_signatures: dict[tuple[float, int], np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.signatures)

    def get_location(self, location: Location) -> Location:
        """Return the indexed location, with its page label. An unknown position gives the whole page."""
        index = self.slide_indices.get(location, self.slide_indices[Location(location.deck, location.page)])
        return self.locations[index]

    def find_overlapping(self, location: Location) -> list[int]:
        """Return the index of the slide at `location`, or those of a whole page and its slides."""
        deck_start = self.slide_indices[Location(location.deck, 1)]
        indices = itertools.takewhile(
            lambda index: self.locations[index].deck == location.deck, range(deck_start, len(self))
        )
        return [index for index in indices if have_overlap([self.locations[index]], [location])]

    def get_deck_range(self, slide_index: int) -> range:
        """Return the indices of the deck's pages, or of its handout slides if `slide_index` is one."""
        return self._sequences[slide_index]

    @cached_property
    def exact_duplicates(self) -> list[list[int]]:
        """For each slide, the indices of all pixel-identical slides. Only the first of them is indexed."""
        groups = defaultdict(list)
        for index, signature in enumerate(self.signatures):
            groups[hash(signature.jpeg.tobytes())].append(index)
        group_by_index = {index: group for group in groups.values() for index in group}
        return [group_by_index[index] for index in range(len(self))]

    def find_duplicates(self, slide_index: int) -> list[int]:
        """Return `slide_index`, then the indices of its exact and near duplicates in ascending order."""
        signature = self.signatures[slide_index]
        similarities = self.global_descriptors @ signature.global_descriptors[0].astype(np.float32)
        similar = self.descriptor_owners[similarities > MIN_DUPLICATE_SIMILARITY, 0]
        duplicates = list(self.exact_duplicates[slide_index])
        if others := set(similar.tolist()) - set(duplicates):
            image = signature.decode_rgb()
            for other in sorted(others):
                if are_near_duplicates(image, self.signatures[other].decode_rgb()):
                    duplicates += self.exact_duplicates[other]
        return sorted(duplicates, key=lambda index: (index != slide_index, index))

    @cached_property
    def descriptor_owners(self) -> np.ndarray:
        """(rows, 2): the slide index and framing index of each row of `global_descriptors`."""
        return np.array([
            (index, framing)
            for index, signature in enumerate(self.signatures)
            for framing in range(len(signature.global_descriptors))
            if self.exact_duplicates[index][0] == index
        ])  # fmt: skip

    @cached_property
    def global_descriptors(self) -> np.ndarray:
        rows = [self.signatures[index].global_descriptors[row] for index, row in self.descriptor_owners]
        return np.array(rows, np.float32)

    @cached_property
    def inverted_index(self) -> InvertedIndex:
        return InvertedIndex([
            signature.local_features[: None if self.exact_duplicates[index][0] == index else 0]
            for index, signature in enumerate(self.signatures)
        ])  # fmt: skip

    def get_template(
        self, slide_index: int, blur_sigmas: tuple[float, float], size: tuple[int, int]
    ) -> np.ndarray | None:
        """Return the stroke map that a slide's deck has in common, or None for a deck that is too short."""
        deck = self.get_deck_range(slide_index)
        if len(deck) < MIN_TEMPLATE_SLIDE_COUNT:
            return None
        return self._get_deck_template(deck, blur_sigmas, size)

    def _compute_deck_template(
        self, deck: range, blur_sigmas: tuple[float, float], size: tuple[int, int]
    ) -> np.ndarray:
        a, b, c = (self.signatures[deck[len(deck) * tenths // 10]].decode_gray(size) for tenths in (2, 5, 8))
        median = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
        return filter_strokes(median, blur_sigmas)

    def get_color_signatures(self, parameters: PaperParameters) -> np.ndarray:
        """Return one `COLOR_DTYPE` record per slide, recomputed for a non-default bandwidth or bit depth."""
        key, default = (parameters.bandwidth, parameters.bits), PaperParameters()
        if key not in self._color_signatures:
            is_default = key == (default.bandwidth, default.bits)
            self._color_signatures[key] = np.concatenate([
                signature.color if is_default else compute_color_signature(signature.decode_rgb(), parameters)
                for signature in self.signatures
            ])  # fmt: skip
        return self._color_signatures[key]

    @cached_property
    def layout_table(self) -> LayoutTable:
        """Rows 2n and 2n + 1 are the layouts of slide n and of its body framing."""
        return LayoutTable([layout for signature in self.signatures for layout in signature.layouts])
