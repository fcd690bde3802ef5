"""Importing photos with their text-region labels."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, track_progress
from paarvai.core.shapes import Shape
from paarvai.formats.regions import yolo
from paarvai.formats.regions.format_detection import read_labels
from paarvai.formats.regions.records import Annotation
from paarvai.tasks.images import add_images
from paarvai.tasks.imported_labels import compute_shape_digest, replace_imported_shapes
from paarvai.tasks.io.archives import extract_archives
from paarvai.tasks.io.input_files import DOCUMENT_SUFFIXES
from paarvai.tasks.result import BatchErrors, TaskResult, format_count, format_names
from paarvai.tasks.text.annotation_loader import AnnotationLoader
from paarvai.tasks.text.categories import add_classes, list_class_names
from paarvai.tasks.text.classes import count_classes
from paarvai.tasks.text.label_files import ImportFiles, find_nearby_images, pair_annotations
from paarvai.tasks.text.labels import ANNOTATION_STORE, ITEM_STORE
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

IMPORT_SUFFIXES = DOCUMENT_SUFFIXES | {".txt", ".gt", ".json", ".xml", *yolo.CLASS_FILE_SUFFIXES}


def import_photos(
    collection: Collection,
    paths: Sequence[Path | str],
    text_classes: list[str] | None = None,
    progress: Progress = ignore_progress,
) -> TaskResult:
    """Add images and their labels. Label files without any image label the collection's photos by name.

    Args:
        collection: The collection to add to.
        paths: Images, label files, directories and zips.
        text_classes: The classes of the label files that are text. See `TextClasses` for the default.
        progress: Receives the fraction done.
    """
    with extract_archives(paths) as extracted:
        progress(0.0, "Reading the label files")
        files = collect_import_files(extracted.paths)
        has_only_labels = files.label_files and not files.images
        run_import = _label_existing_items if has_only_labels else _import_images_with_labels
        result = run_import(collection, files, text_classes, progress)
    return TaskResult(result.message, [*extracted.errors, *result.errors])


def label_classes(paths: Sequence[Path | str]) -> dict[str, int]:
    """Count the regions of each class in the label files under `paths`. Invalid files are ignored."""
    return count_classes(read_annotations(paths))


def read_annotations(paths: Sequence[Path | str]) -> list[Annotation]:
    """Return the content of the valid label files under `paths`, without pairing it with images."""
    annotations: list[Annotation] = []
    with suppress(InvalidInputError), extract_archives(paths) as extracted:
        files = ImportFiles.from_paths(extracted.paths)
        for file in [*files.label_files, *files.sibling_files]:
            if file.suffix.lower() in (".json", ".xml", ".txt"):
                with suppress(InvalidInputError):
                    annotations += read_labels(file)
    return annotations


def collect_import_files(paths: Sequence[Path]) -> ImportFiles:
    """Classify `paths`. Label files that are named without any image bring the images that they label."""
    files = ImportFiles.from_paths(paths)
    if not files.images and not any(Path(path).is_dir() for path in paths):
        pairing = pair_annotations(files, nearby_images := find_nearby_images(files.label_files))
        labeled_images = pairing.annotations.keys() | pairing.image_errors.keys()
        files.images = [image for image in nearby_images if image in labeled_images]
    return files


def store_imported_shapes(
    collection: Collection, item: Item, shapes: list[Shape], is_complete: bool = True
) -> None:
    """Store `shapes` beneath the photo's drawn labels, with `replace_imported_shapes`.

    Classes that the collection lacks are added to it.
    """
    add_classes(collection, (shape.category for shape in shapes if shape.category))
    beneath = [shape if shape.beneath else dataclasses.replace(shape, beneath=True) for shape in shapes]
    replace_imported_shapes(collection.get_annotation_store(ANNOTATION_STORE), item.id, beneath, is_complete)


class _LabelImport:
    """Stores the labels of one import on their items."""

    def __init__(self, collection: Collection, loader: AnnotationLoader) -> None:
        self._collection, self._loader = collection, loader
        self.labeled: dict[str, tuple[str, str]] = {}  # by item id: the image's name, and its labels' digest
        self.errors = BatchErrors()

    def label_item(self, image: Path, item: Item) -> None:
        """Store the labels of `image` on `item`, and record any error under the image's name."""
        source = self._collection.get_item_store(ITEM_STORE).get_source_path(item)
        try:
            if (labels := self._loader.load_labels(image, source)) is None:
                return
            digest = compute_shape_digest(labels.shapes)
            first_name, first_digest = self.labeled.get(item.id, (image.name, digest))
            if digest != first_digest:
                raise InvalidInputError(f"it is a copy of {first_name} with other labels")
            store_imported_shapes(self._collection, item, labels.shapes, labels.is_complete)
        except InvalidInputError as error:
            self.errors.add(image.name, f"not labelled, because {error}")
            return
        self.labeled[item.id] = first_name, digest
        if labels.errors:
            self.errors.add(image.name, f"left unfinished, because {labels.format_errors()}")

    def add_embedded_images(self) -> list[str]:
        """Add and label the images that exist only inside label files. Returns a note if there were any."""
        store, added_count = self._collection.get_item_store(ITEM_STORE), 0
        for image, load_image in self._loader.claim_embedded_images():
            with self.errors.catch(image.parent.name):
                self.label_item(image, store.add_source(image.name, load_image())[0])
                added_count += 1
        return [f"Took {format_count(added_count, 'picture')} from label files."] if added_count else []


def _import_images_with_labels(
    collection: Collection, files: ImportFiles, text_classes: list[str] | None, progress: Progress
) -> TaskResult:
    loader = AnnotationLoader(files, files.images, text_classes, list_class_names(collection))
    labels = _LabelImport(collection, loader)
    added = add_images(
        collection,
        files.images,
        ITEM_STORE,
        progress,
        lambda image, items: labels.label_item(image, items[0]),
    )
    sentences = [added.message, *labels.add_embedded_images()]
    if labels.labeled:
        formats = ", ".join(sorted(loader.formats))
        sentences.append(f"{format_count(len(labels.labeled), 'picture')} came with labels ({formats}).")
    errors = [*loader.get_errors(), *added.errors, *labels.errors]
    return TaskResult(" ".join([*sentences, *loader.get_notes()]), errors)


def _label_existing_items(
    collection: Collection, files: ImportFiles, text_classes: list[str] | None, progress: Progress
) -> TaskResult:
    first_pages = (item for item in collection.get_item_store(ITEM_STORE).list_items() if item.page == 0)
    items = {Path(item.id, item.name): item for item in first_pages}
    loader = AnnotationLoader(files, list(items), text_classes, list_class_names(collection))
    labels = _LabelImport(collection, loader)
    for image, item in track_progress(list(items.items()), progress, "Adding labels"):
        labels.label_item(image, item)
    sentences = []
    if names := [name for name, _ in labels.labeled.values()]:
        count = format_count(len(names), "picture")
        sentences.append(f"Labelled {count} of this collection, by name: {format_names(names)}.")
    sentences += labels.add_embedded_images()
    errors = [*labels.errors, *loader.get_errors()]
    if not sentences:
        lines = [*errors, *loader.get_notes(), "There are no pictures there to add or label."]
        raise InvalidInputError("\n".join(lines))
    return TaskResult(" ".join([*sentences, *loader.get_notes()]), errors)
