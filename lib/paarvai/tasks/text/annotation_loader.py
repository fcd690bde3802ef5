"""Converting the annotations of label files to shapes on their images, and counting what is left out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.core.limits import MAX_REGION_COUNT
from paarvai.core.regions import DONT_CARE
from paarvai.core.shapes import Shape
from paarvai.formats.parsing import Size, catch_parse_error, translate_parse_errors, validate_polygon
from paarvai.formats.regions.coordinate_transform import find_outside_outlines, transform_outlines
from paarvai.formats.regions.records import AnnotatedRegion, Annotation
from paarvai.imaging.decode import read_orientation, read_page_sizes
from paarvai.imaging.raster import label_mask
from paarvai.tasks.imported_labels import compute_shape_digest
from paarvai.tasks.result import format_count, format_names
from paarvai.tasks.text.classes import TextClasses, count_classes
from paarvai.tasks.text.label_files import ImportFiles, format_with_parent, pair_annotations

MAX_LISTED_CLASS_COUNT = 30
MAX_LISTED_ERROR_COUNT = 3

# Each completes the sentence "The labels of N pictures ...".
ENTIRELY_DONT_CARE = "are don't-care all over, and were passed over"
ABSENT = "are empty, which may mean that nobody labelled them, and were passed over"
INCOMPLETE = "are incomplete, so the rest of each is unknown"


@dataclass
class ImageLabels:
    """What the label files state about one image.

    Attributes:
        shapes: Text, then don't-care, in pixels of the upright image.
        errors: A message for each invalid region.
        is_complete: Whether everything outside `shapes` is known to be non-text.
    """

    shapes: list[Shape] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    is_complete: bool = True

    def format_errors(self) -> str:
        """Return the first few distinct errors as one line."""
        return format_names(dict.fromkeys(self.errors), MAX_LISTED_ERROR_COUNT)


class AnnotationLoader:
    """Pairs the label files in `files` with `images`. The other arguments are as for `TextClasses`."""

    def __init__(
        self,
        files: ImportFiles,
        images: Sequence[Path],
        text_classes: Sequence[str] | None,
        defined_names: Sequence[str] = (),
    ) -> None:
        self.pairing = pair_annotations(files, images)
        self.formats: set[str] = set()  # of the labels that were loaded
        self._classes = TextClasses(self.pairing.all_annotations, text_classes, defined_names)
        self._other_class_counts: Counter[str] = Counter()
        self._skipped_counts: Counter[str] = Counter()
        self._image_names_by_note: dict[str, list[str]] = defaultdict(list)

    def load_labels(self, image: Path, source: Path | bytes | None = None) -> ImageLabels | None:
        """Return the labels of `image`, or None if it has none. `source` holds it, if its path does not.

        Raises:
            InvalidInputError: If its labels are ambiguous, do not fit it, or are all invalid.
        """
        if image in self.pairing.image_errors:
            raise InvalidInputError(self.pairing.image_errors[image])
        candidates = self.pairing.annotations.get(image, [])
        if not (candidates := [entry for entry in candidates if not self._classes.is_undecided(entry)]):
            return None
        # A list of all images, such as COCO's, yields to a file that does label this one.
        annotations = [entry for entry in candidates if not _is_absent(entry)] or candidates[:1]
        annotation, source = annotations[0], source or image
        sizes, orientation = read_page_sizes(source), read_orientation(source)
        if len(sizes) > 1:
            raise InvalidInputError(
                f"it has {len(sizes)} pages, and {annotation.file.name} can label only one"
            )
        results = [self._convert_annotation(entry, sizes[0], orientation) for entry in annotations]
        if len({compute_shape_digest(labels.shapes) for labels, _, _ in results}) > 1:
            file_names = dict.fromkeys(format_with_parent(entry.file) for entry in annotations)
            raise InvalidInputError(
                f"its labels could be {' or '.join(file_names)}"
                if len(file_names) > 1
                else f"{annotation.file.name} lists it {len(annotations)} times, with different labels"
            )
        labels, skipped_counts, transform_note = results[0]
        self._skipped_counts += skipped_counts
        if labels.errors and not labels.shapes:
            raise InvalidInputError(labels.format_errors())
        if _is_absent(annotation) or not (labels.shapes or labels.is_complete):
            self._image_names_by_note[ABSENT].append(image.name)
            return None
        if _is_entirely_dont_care(labels.shapes, sizes[0]):
            self._image_names_by_note[ENTIRELY_DONT_CARE].append(image.name)
            return None
        other_regions = (region for region in annotation.regions if not self._classes.is_text(region))
        self._other_class_counts.update(str(region.category) for region in other_regions)
        for note in filter(None, (transform_note, "" if labels.is_complete else INCOMPLETE)):
            self._image_names_by_note[note].append(image.name)
        self.formats.add(annotation.format)
        return labels

    def load_shapes(self, image: Path) -> list[Shape] | None:
        """Return the shapes of `load_labels` as ground truth, for which they must be complete."""
        if (labels := self.load_labels(image)) and not labels.is_complete:
            cause = labels.format_errors() or "a point or a line has no area"
            raise InvalidInputError(f"its labels are incomplete, because {cause}")
        return labels.shapes if labels else None

    def claim_embedded_images(self) -> Iterator[tuple[Path, Callable[[], bytes]]]:
        """Yield a path for `load_labels` and a loader, for each missing image that its label file embeds."""
        missing_images, self.pairing.missing_images = self.pairing.missing_images, []
        for annotation in missing_images:
            if annotation.load_image is None:
                self.pairing.missing_images.append(annotation)
                continue
            suffix = max(
                (Path(name).suffix for name in annotation.names if name != annotation.file.stem), default=""
            )
            image = annotation.file / (annotation.file.stem + suffix)
            self.pairing.annotations[image] = [annotation]
            yield image, annotation.load_image

    def get_errors(self) -> list[str]:
        """Return the errors of label files that belong to no single image."""
        if not (self._classes.is_inferred and (undecided := self._list_undecided())):
            return self.pairing.errors
        file_names = format_names(dict.fromkeys(annotation.file.name for annotation in undecided))
        classes = _format_counts(count_classes(undecided))
        advice = "Say which are text: --text-class NAME for each, or '*' for all"
        message = f"{file_names}: not used, because no class is plainly text: {classes}. {advice}."
        return [*self.pairing.errors, message]

    def get_notes(self) -> list[str]:
        """Return sentences that count and name everything that was skipped or adjusted so far."""
        notes = []
        if self._other_class_counts:
            regions = format_count(self._other_class_counts.total(), "region")
            classes = _format_counts(self._other_class_counts)
            notes.append(
                f"Made {regions} don't-care, since nobody said if their classes are text: {classes}."
                if self._classes.is_inferred
                else f"Skipped {regions} whose classes are not text: {classes}."
            )
        if not self._classes.is_inferred and (undecided := self._list_undecided()):
            notes.append(f"Skipped all of the classes: {_format_counts(count_classes(undecided))}.")
        if self._skipped_counts:
            notes.append(f"Skipped: {_format_counts(self._skipped_counts)}.")
        for note, names in self._image_names_by_note.items():
            notes.append(
                f"The labels of {format_count(len(names), 'picture')} {note}: {format_names(names)}."
            )
        if names := [annotation.names[0] for annotation in self.pairing.missing_images]:
            count = format_count(len(names), "missing picture")
            notes.append(f"Skipped the labels of {count}: {format_names(names)}.")
        if names := self.pairing.ignored_files:
            count = format_count(len(names), "file")
            notes.append(f"Passed over {count} without labels: {format_names(names)}.")
        return notes

    def _list_undecided(self) -> list[Annotation]:
        paired = (annotation for entries in self.pairing.annotations.values() for annotation in entries)
        return list(filter(self._classes.is_undecided, paired))

    def _convert_annotation(
        self, annotation: Annotation, size: Size, orientation: int
    ) -> tuple[ImageLabels, Counter[str], str]:
        """Return the labels, the counts of what was skipped, and the note of `transform_outlines`."""
        labels, skipped_counts = ImageLabels(errors=list(annotation.errors)), Counter(annotation.skipped)
        regions: list[AnnotatedRegion] = []
        outlines: list[np.ndarray] = []
        with translate_parse_errors(annotation.file, annotation.format):
            for region in annotation.regions:
                if not (self._classes.is_text(region) or self._classes.is_inferred):
                    continue
                with catch_parse_error(labels.errors, region.name, annotation.file):
                    for outline in islice(region.outlines(), MAX_REGION_COUNT + 1):
                        if len(outline) < 3:
                            skipped_counts[f"point or line of {region.category or 'text'}"] += 1
                            labels.is_complete = False
                        else:
                            outlines.append(validate_polygon(outline))
                            regions.append(region)
                if len(outlines) > MAX_REGION_COUNT:
                    raise InputTooLargeError(
                        f"{annotation.file.name} gives it more regions than the limit of {MAX_REGION_COUNT:,}"
                    )
            outlines, transform_note = transform_outlines(annotation, outlines, size, orientation)
            outside_flags = find_outside_outlines(outlines, size)
            for region, outline, is_outside in zip(regions, outlines, outside_flags, strict=True):
                if is_outside:
                    skipped_counts["region outside its picture"] += 1
                else:
                    labels.shapes.append(self._build_shape(region, outline))
        labels.shapes.sort(key=lambda shape: shape.label == "dont-care")
        labels.is_complete &= not labels.errors and not (outlines and all(outside_flags))
        return labels, skipped_counts, transform_note

    def _build_shape(self, region: AnnotatedRegion, outline: np.ndarray) -> Shape:
        points = tuple(map(tuple, outline.round(2).tolist()))
        if region.dont_care or not self._classes.is_text(region):
            return Shape("polygon", "dont-care", points, beneath=True)
        category = self._classes.get_category(region)
        return Shape("polygon", "text", points, text=region.text, beneath=True, category=category)


def _is_absent(annotation: Annotation) -> bool:
    return annotation.may_be_unlabeled and not annotation.regions and not annotation.errors


def _is_entirely_dont_care(shapes: Sequence[Shape], size: Size) -> bool:
    """An untouched image is exported like this. As labels, it would be done and score a perfect F1."""
    if not shapes or any(shape.label != "dont-care" for shape in shapes):
        return False
    return bool((label_mask(shapes, size, done=True) == DONT_CARE).all())


def _format_counts(counts: dict[str, int]) -> str:
    entries = [f"{name} ({count:,})" for name, count in Counter(counts).most_common()]
    return format_names(entries, MAX_LISTED_CLASS_COUNT)
