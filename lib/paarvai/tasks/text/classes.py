"""Which classes in another tool's label files are text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from paarvai.core.errors import InvalidInputError
from paarvai.core.names import normalize_name
from paarvai.core.regions import MAX_CATEGORY_LENGTH, is_reserved_class_name
from paarvai.formats.regions.records import UNNAMED_CLASS, AnnotatedRegion, Annotation
from paarvai.tasks.result import format_names

ALL_CLASSES = "*"
MAX_LISTED_CLASS_COUNT = 30
_TEXT_CLASS_PATTERN = re.compile(
    r"(texts?|txt|textline|textbox|words?|handwriting|handwritten|paragraphs?|captions?|titles?|headings?|ocr"
    r"|உரை|எழுத்து|சொல்)\d*"
)


def count_classes(annotations: Iterable[Annotation]) -> dict[str, int]:
    """Return the number of regions of each class, most frequent first."""
    names = (region.category for annotation in annotations for region in annotation.regions)
    return dict(Counter(filter(None, names)).most_common())


def infer_text_classes(classes: Iterable[str]) -> list[str]:
    """Return the classes whose names contain a word for text, and no negation."""

    def is_text_name(name: str) -> bool:
        words = re.split(r"[\s_./:-]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
        return any(map(_TEXT_CLASS_PATTERN.fullmatch, words)) and not {"no", "non", "not"} & set(words)

    return list(filter(is_text_name, classes))


def select_default_classes(annotations: Sequence[Annotation], defined_names: Sequence[str]) -> list[str]:
    """Return the classes that are named like text, marked as text by their file, or in `defined_names`."""
    classes = count_classes(annotations)
    marked = (region.category for entry in annotations for region in entry.regions if region.is_text)
    known = {name.casefold() for name in (*infer_text_classes(classes), *marked, *defined_names) if name}
    return [name for name in classes if name.casefold() in known]


class TextClasses:
    """The classes that count as text in one import.

    Args:
        annotations: Everything that is imported.
        requested_names: The user's, which may include `ALL_CLASSES`. If None, those named like text or
            marked as text by their file are selected, and the importer makes the others don't-care.
        defined_names: The collection's classes. They are text by default, and give their spelling.
    """

    def __init__(
        self,
        annotations: Sequence[Annotation],
        requested_names: Sequence[str] | None,
        defined_names: Sequence[str] = (),
    ) -> None:
        classes = count_classes(annotations)
        self.is_inferred = requested_names is None
        self._spellings = {name.casefold(): name for name in (*reversed(classes), *defined_names)}
        selected = (
            select_default_classes(annotations, defined_names) if requested_names is None else requested_names
        )
        if ALL_CLASSES in selected:
            selected = list(classes)
        self._text_classes = {name.strip().casefold() for name in selected}
        if classes and (unknown := self._text_classes - {name.casefold() for name in classes}):
            raise InvalidInputError(
                f"No region has the class {format_names(sorted(unknown))}. "
                f"There are: {format_names(classes, MAX_LISTED_CLASS_COUNT)}."
            )
        # In a dataset without a text class, an image without regions says nothing about text either.
        classes_by_dataset: dict[object, list[str]] = {}
        for annotation in annotations:
            classes_by_dataset.setdefault(_get_dataset_key(annotation), []).extend(
                count_classes([annotation])
            )
        self._undecided_datasets = {
            key
            for key, names in classes_by_dataset.items()
            if names
            and not requested_names
            and not any(name.casefold() in self._text_classes for name in names)
        }

    def is_undecided(self, annotation: Annotation) -> bool:
        """Return whether `annotation` is from a dataset that has classes, but none that is text."""
        return _get_dataset_key(annotation) in self._undecided_datasets

    def is_text(self, region: AnnotatedRegion) -> bool:
        return region.category is None or region.category.casefold() in self._text_classes

    def get_category(self, region: AnnotatedRegion) -> str:
        """Return the `Shape.category` of a text `region`. Names that differ only in case are one class."""
        if region.category in (None, UNNAMED_CLASS):
            return ""
        name = normalize_name(self._spellings[str(region.category).casefold()][:MAX_CATEGORY_LENGTH])
        return "" if is_reserved_class_name(name) else name


def _get_dataset_key(annotation: Annotation) -> object:
    return annotation.format, annotation.file.parent
