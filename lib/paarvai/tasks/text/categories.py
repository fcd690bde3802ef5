"""The classes of text that a collection defines. A shape names its class in `Shape.category`."""

import dataclasses
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from paarvai.core import palette
from paarvai.core.errors import InvalidInputError
from paarvai.core.names import normalize_name
from paarvai.core.regions import MAX_CATEGORY_LENGTH, PLAIN_CLASS, is_reserved_class_name
from paarvai.tasks.text.labels import ANNOTATION_STORE
from paarvai.workspace.collection import Collection
from paarvai.workspace.operations import Labels, put_shape
from paarvai.workspace.schemas import Operation

DOCUMENT_NAME = "text-classes"
AVAILABLE_KEYS = "456789CFGHIJNOQWXYZ"  # the Label page uses the other letters and digits
# Text, non-text and don't-care have sky blue, orange and gray.
DEFAULT_COLORS = (palette.YELLOW, palette.PURPLE, palette.VERMILION, palette.GREEN, palette.BLUE, "#FFFFFF")


class TextClass(TypedDict):
    """A class as it is stored. `color` is "#RRGGBB", and `key` is one of `AVAILABLE_KEYS` or ""."""

    name: str
    color: str
    key: str


class _Document(TypedDict, total=False):
    classes: list[TextClass]


def list_classes(collection: Collection) -> list[TextClass]:
    return collection.read_document(DOCUMENT_NAME, _Document).get("classes", [])


def list_class_names(collection: Collection) -> list[str]:
    return [text_class["name"] for text_class in list_classes(collection)]


def add_classes(collection: Collection, names: Iterable[str]) -> None:
    """Define those of `names` that are new, each with the least used color and the first free key."""
    if not (names := list(dict.fromkeys(map(_validate_name, names)))):
        return
    with collection.edit_document(DOCUMENT_NAME, _Document) as document:
        classes = document.setdefault("classes", [])
        defined_names = {text_class["name"] for text_class in classes}
        for name in itertools.filterfalse(defined_names.__contains__, names):
            color_counts = Counter(text_class["color"].upper() for text_class in classes)
            used_keys = {text_class["key"] for text_class in classes}
            key = next((key for key in AVAILABLE_KEYS if key not in used_keys), "")
            classes.append(
                TextClass(name=name, color=min(DEFAULT_COLORS, key=color_counts.__getitem__), key=key)
            )


def update_class(collection: Collection, name: str, *, new_name: str, color: str, key: str) -> None:
    """Change the class `name`, and rename it in every label. A class that had `key` gets this one's."""
    collection.require_ownership()
    new_name = _validate_name(new_name)
    if not re.fullmatch(r"#[0-9A-Fa-f]{6}", color) or key not in ("", *AVAILABLE_KEYS):
        raise InvalidInputError(
            f"color must be #RRGGBB and key one of {AVAILABLE_KEYS}, not {color!r} and {key!r}."
        )
    if new_name != name and new_name in list_class_names(collection):
        raise InvalidInputError(f"There is a class {new_name!r} already.")
    with collection.edit_document(DOCUMENT_NAME, _Document) as document:
        edited = _get_class(document.get("classes", []), name)
        for text_class in document["classes"]:
            if key and text_class["key"] == key:
                text_class["key"] = edited["key"]
        edited.update(TextClass(name=new_name, color=color, key=key))
    if new_name != name:
        _replace_category(collection, name, new_name)


def remove_class(collection: Collection, name: str) -> None:
    """Remove the class `name`.

    Raises:
        InvalidInputError: If a label has it.
    """
    collection.require_ownership()
    if count := sum(
        shape.category == name for labels in _read_all(collection).values() for shape in labels.shapes
    ):
        raise InvalidInputError(
            f"The class {name!r} is in use: {count:,} of the labels have it. Give them another class first."
        )
    with collection.edit_document(DOCUMENT_NAME, _Document) as document:
        document["classes"].remove(_get_class(document.get("classes", []), name))


def _validate_name(name: str) -> str:
    name = normalize_name(name)
    if not 0 < len(name) <= MAX_CATEGORY_LENGTH or is_reserved_class_name(name):
        raise InvalidInputError(
            f"A class needs a name of 1 to {MAX_CATEGORY_LENGTH} characters other than {PLAIN_CLASS}, "
            f"non-text and the don't-care names, not {name[: 2 * MAX_CATEGORY_LENGTH]!r}."
        )
    return name


def _get_class(classes: Sequence[TextClass], name: str) -> TextClass:
    for text_class in classes:
        if text_class["name"] == name:
            return text_class
    raise InvalidInputError(f"There is no class {name!r}.")


def _read_all(collection: Collection) -> Mapping[str, Labels]:
    store = collection.get_annotation_store(ANNOTATION_STORE)
    return {item_id: store.read(item_id) for item_id in store.read_summaries()}


def _replace_category(collection: Collection, old_name: str, new_name: str) -> None:
    """Relabel as one action. Each shape keeps its origin, so an import can still replace its own."""
    store = collection.get_annotation_store(ANNOTATION_STORE)
    operations: dict[str, list[Operation]] = {}
    with store.lock():
        for item_id, labels in _read_all(collection).items():
            for shape in labels.shapes:
                if shape.category == old_name:
                    entry, renamed = labels.entries[shape.id], dataclasses.replace(shape, category=new_name)
                    operations.setdefault(item_id, []).append(put_shape(renamed, entry.origin, entry.model))
        store.apply_bulk(operations)
