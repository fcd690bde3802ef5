"""Exporting a collection's photos and text regions in other tools' formats."""

import filecmp
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from paarvai.core.errors import InsufficientLabelsError, InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, track_progress
from paarvai.formats.regions import coco, icdar, labelme, masks, pascal_voc, ppocr, yolo
from paarvai.formats.regions.polygonize import polygonize_labels
from paarvai.formats.regions.records import LabeledImage
from paarvai.imaging.decode import read_orientation
from paarvai.imaging.encode import encode_for_export
from paarvai.tasks.io.output_directory import OutputDirectory, OutputExistsError, assign_export_stems
from paarvai.tasks.result import BatchErrors, TaskResult, format_count
from paarvai.tasks.text.categories import list_class_names
from paarvai.tasks.text.labels import ANNOTATION_STORE, ITEM_STORE
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item, ItemStore


@dataclass(frozen=True)
class _ExportFormat:
    """`write` takes the images and the output directory's name, and yields (file name, content) pairs.

    A format of boxes or instances cannot mark the rest of an image unknown, so it `needs_done` images.
    """

    title: str
    description: str
    write: Callable[[Iterable[LabeledImage], str], Iterator[tuple[str, bytes]]]
    image_directory: str = ""
    needs_integers: bool = False
    needs_done: bool = False


_yolo_format = partial(_ExportFormat, image_directory=yolo.IMAGE_DIRECTORY, needs_done=True)
_EXPORT_FORMATS = {
    "coco": _ExportFormat("COCO", "one annotations.json; don't-care is a crowd", coco.write),
    "labelme": _ExportFormat("LabelMe", "a JSON file of polygons for each picture", labelme.write),
    "icdar": _ExportFormat(
        "ICDAR 2015", "a text file of quadrilaterals for each picture", icdar.write, needs_integers=True
    ),
    "ppocr": _ExportFormat(
        "PPOCRLabel", "one Label.txt, on which PaddleOCR trains", ppocr.write, needs_integers=True
    ),
    "masks": _ExportFormat(
        "Masks", "a PNG for each picture; 255 is text, 128 don't-care, 0 non-text", masks.write
    ),
    "yolo": _yolo_format("YOLO boxes", "upright boxes of the finished pictures", yolo.write_boxes),
    "yolo-obb": _yolo_format(
        "YOLO OBB", "oriented boxes of the finished pictures", yolo.write_oriented_boxes
    ),
    "yolo-seg": _yolo_format("YOLO polygons", "polygons of the finished pictures", yolo.write_polygons),
    "voc": _ExportFormat(
        "Pascal VOC",
        "upright boxes of the finished pictures; don't-care is difficult",
        pascal_voc.write,
        pascal_voc.IMAGE_DIRECTORY,
        needs_done=True,
    ),
}
FORMATS = {name: f"{entry.title}: {entry.description}" for name, entry in _EXPORT_FORMATS.items()}


def export_text(
    collection: Collection, out: Path, format: str, progress: Progress = ignore_progress, force: bool = False
) -> TaskResult:
    """Write every photo, upright and without metadata, with its labels. Unknown areas become don't-care.

    Args:
        collection: The collection to export.
        out: The output directory.
        format: A key of `FORMATS`. YOLO and Pascal VOC omit unfinished photos.
        progress: Receives the fraction done.
        force: Whether to replace files that Paarvai did not write, or that were edited since.
    """
    if not (export_format := _EXPORT_FORMATS.get(format)):
        raise InvalidInputError(f"There is no format {format!r}. There are: {', '.join(FORMATS)}.")
    item_store = collection.get_item_store(ITEM_STORE)
    annotation_store = collection.get_annotation_store(ANNOTATION_STORE)
    if not (items := item_store.list_items()):
        raise InsufficientLabelsError(f"The collection “{collection.name}” has no photos to export.")
    stems = list(zip(items, assign_export_stems(items), strict=True))
    done_ids = {key for key, summary in annotation_store.read_summaries().items() if summary.state == "done"}
    if export_format.needs_done and not (
        stems := [(item, stem) for item, stem in stems if item.id in done_ids]
    ):
        raise InsufficientLabelsError(
            f"The collection “{collection.name}” has no finished photo to export as {export_format.title}."
        )
    output, errors = OutputDirectory(collection.workspace, Path(out), force), BatchErrors()
    done_flags: list[bool] = []
    class_names = list_class_names(collection)

    def export_images() -> Iterator[LabeledImage]:
        for item, stem in track_progress(stems, progress, "Exporting"):
            with errors.catch(item.title):
                name = _write_image(output, export_format.image_directory + stem, item_store, item)
                labels = annotation_store.read(item.id)
                polygons = polygonize_labels(
                    labels.shapes, item.size, labels.done, export_format.needs_integers
                )
                done_flags.append(labels.done)
                yield LabeledImage(name, item.size, polygons, class_names)

    for name, content in export_format.write(export_images(), output.path.name):
        with errors.catch(name):
            output.write(name, content)
    message = f"Exported {format_count(len(done_flags), 'picture')} as {export_format.title}."
    if unfinished_count := done_flags.count(False):
        unfinished = format_count(unfinished_count, "unfinished picture")
        message += f" In {unfinished}, what is still unknown is don't-care."
    if omitted_count := len(items) - len(stems):
        message += (
            f" Left out {format_count(omitted_count, 'unfinished picture')}, which would pass for background."
        )
    return TaskResult(message, errors)


def _write_image(output: OutputDirectory, stem: str, item_store: ItemStore, item: Item) -> str:
    """Write the item's image under `stem`, and return its file name."""
    source = item_store.get_source_path(item)
    content, suffix = encode_for_export(source, item.page, partial(item_store.load_image, item))
    path = output.path / (stem + suffix)
    try:
        output.write(stem + suffix, content)
    except OutputExistsError:
        # Labels may be exported beside the user's upright originals, which keep their metadata.
        if not (path.is_file() and filecmp.cmp(path, source, shallow=False) and read_orientation(path) == 1):
            raise
    return path.name
