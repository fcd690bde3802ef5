"""Exporting a collection's glyph labels and ground-truth lines as training data for other tools."""

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paarvai.core.errors import InsufficientLabelsError, InvalidInputError
from paarvai.core.ocr_result import OcrResult, Point
from paarvai.core.progress import Progress, ignore_progress, track_progress
from paarvai.core.shapes import Shape
from paarvai.formats.alto import write_alto
from paarvai.formats.ocr_page import OcrPage
from paarvai.formats.page_xml import write_page_xml
from paarvai.formats.tesseract_box import BoxEntry, format_glyph_rows, format_line_rows
from paarvai.imaging.encode import encode_for_export, png
from paarvai.imaging.resize import fit_image, get_size
from paarvai.tamil.paper.glyph_extraction import WORKING_SIDE
from paarvai.tamil.paper.parameters import PaperParameters
from paarvai.tamil.scoring import normalize_for_scoring
from paarvai.tasks.io.output_directory import OutputDirectory, assign_export_stems
from paarvai.tasks.ocr.glyph_labels import (
    ATLAS_STORE,
    GLYPH_LAYER,
    NOISE,
    get_class_name,
    get_writer,
    is_named,
    list_glyph_items,
)
from paarvai.tasks.ocr.glyphs.crops import crop_atlas_cells, crop_glyphs, get_page_stages
from paarvai.tasks.ocr.ground_truth import get_ground_truth_lines
from paarvai.tasks.ocr.input_files import encode_directory_name
from paarvai.tasks.ocr.line_geometry import crop_line_image, to_line_coordinates
from paarvai.tasks.ocr.line_labels import CONFIRMED, LINE_LAYER
from paarvai.tasks.ocr.lines.blocks import arrange_blocks
from paarvai.tasks.ocr.lines.inference import get_ocr_result
from paarvai.tasks.ocr.lines.merging import merge_lines
from paarvai.tasks.ocr.models import GLYPH_METHOD, LINE_METHOD, PAGE_STORE, get_active_model
from paarvai.tasks.result import BatchErrors, TaskResult, format_count
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

EXPORT_FORMATS = {
    "folders": "Class folders: a picture of each labelled glyph, in a folder named by its label",
    "lines": "Lines: a picture and a .gt.txt for each finished line, for tesstrain and kraken",
    "box": "Tesseract glyph boxes: each page with a .box file of its labelled glyphs",
    "wordstr": "Tesseract line boxes: each page with a WordStr .box file of its finished lines",
    "page": "PAGE XML: each page with its finished lines, for eScriptorium and Transkribus",
    "alto": "ALTO XML: each page with its finished lines, for eScriptorium and kraken",
}
GLYPH_FORMATS = ("folders", "box")
MAX_LEVEL_SKEW_DEGREES = 0.3  # a page with more skew is rotated, since a box file's boxes are axis-aligned
MAX_WRITER_NAME_LENGTH = 40

# Files that are written all or none, by name, with the number of labels that they hold.
type FileGroups = Iterator[tuple[int, dict[str, bytes]]]


def export_tamil(
    collection: Collection, out: Path, format: str, progress: Progress = ignore_progress, force: bool = False
) -> TaskResult:
    """Write the labels of `collection`, with their images, to the directory `out`.

    Args:
        format: A key of `EXPORT_FORMATS`.
        force: Also replace files that no earlier export wrote, or that were edited since.
    """
    if format not in EXPORT_FORMATS:
        raise InvalidInputError(f"There is no format “{format}”. Choose one of {', '.join(EXPORT_FORMATS)}.")
    items = [
        pair for pair in list_glyph_items(collection) if format in GLYPH_FORMATS or pair[0] == PAGE_STORE
    ]
    # kraken takes everything after a name's first dot for its suffix.
    stems = assign_export_stems(
        [dataclasses.replace(item, name=Path(item.name).stem.replace(".", "_")) for _, item in items]
    )
    output, errors = OutputDirectory(collection.workspace, Path(out), force=force), BatchErrors()
    skipped_counts, label_count, written_names = Counter[str](), 0, set[str]()
    for (store_name, item), stem in track_progress(
        list(zip(items, stems, strict=True)), progress, "Exporting"
    ):
        with errors.catch(item.title):
            exporter = _ItemExporter(collection, store_name, item, stem, skipped_counts)
            for group_label_count, files in exporter.encode(format):
                with errors.catch(item.title):
                    output.write_all(files)
                    label_count += group_label_count
                    written_names.update(files)
    if format == "folders":
        _remove_relabeled_files(output, written_names)
    noun = "labelled glyph" if format in GLYPH_FORMATS else "finished line"
    notes = [f"Left out {count:,} ({reason})." for reason, count in skipped_counts.items() if count]
    if not (label_count or errors):
        raise InsufficientLabelsError(" ".join([f"“{collection.name}” has no {noun}s to export.", *notes]))
    return TaskResult(" ".join([f"Exported {format_count(label_count, noun)}.", *notes]), errors)


@dataclass(frozen=True)
class _ItemExporter:
    """Encodes one item's labels, and adds those that it leaves out to `skipped_counts`, by reason."""

    collection: Collection
    store_name: str
    item: Item
    stem: str
    skipped_counts: Counter[str]

    def encode(self, format: str) -> FileGroups:
        encoders = {
            "folders": self._encode_glyph_images,
            "lines": self._encode_line_images,
            "box": self._encode_glyph_boxes,
            "wordstr": self._encode_line_boxes,
            "page": lambda: self._encode_xml(write_page_xml),
            "alto": lambda: self._encode_xml(lambda page: b"".join(write_alto([page]))),
        }
        return encoders[format]()

    def _encode_glyph_images(self) -> FileGroups:
        if not (shapes := self._list_named_glyphs()):
            return
        boxes, is_atlas = [shape.get_bounds() for shape in shapes], self.store_name == ATLAS_STORE
        if is_atlas:
            images = crop_atlas_cells(self.collection, self.item, boxes)
        else:
            bitmaps = crop_glyphs(self.collection, PAGE_STORE, self.item, boxes, self._parameters)
            images = [_render_glyph_image(bitmap) for bitmap in bitmaps]
        for shape, image in zip(shapes, images, strict=True):
            if not image.size:
                self.skipped_counts["a box with no ink in it"] += 1
                continue
            writer = _sanitize_writer(get_writer(self.item, shape) if is_atlas else Path(self.item.name).stem)
            digest = hashlib.sha256(f"{self.item.id}/{shape.id}".encode()).hexdigest()[:12]
            yield 1, {f"{encode_directory_name(get_class_name(shape))}/{writer}_{digest}.png": png(image)}

    def _encode_glyph_boxes(self) -> FileGroups:
        shapes = self._list_named_glyphs()
        entries = [BoxEntry(shape.text, shape.get_bounds()) for shape in shapes if shape.label != NOISE]
        self.skipped_counts["noise, for which a box file has no symbol"] += len(shapes) - len(entries)
        if not entries:
            return
        if self.store_name == PAGE_STORE:
            stages = get_page_stages(self.collection, self.item, self._parameters)
            entries = [
                entries[index] for index in stages.sort_in_reading_order([entry.box for entry in entries])
            ]
        content, suffix = self._encode_page_image()
        rows = format_glyph_rows(entries, self.item.size[1])
        yield len(entries), {self.stem + suffix: content, f"{self.stem}.box": rows.encode()}

    def _encode_line_images(self) -> FileGroups:
        if not (lines := get_ground_truth_lines(self.collection, self.item)):
            return
        if [line.get_bounds() for line in lines] == [(0, 0, *self.item.size)]:  # the item is one line image
            content, suffix = self._encode_page_image()
            images = {self.stem: content if suffix == ".png" else png(self._load_page_image())}
        else:
            page = self._load_page_image()
            images = {
                f"{self.stem}_{number:03}": png(crop_line_image(page, line.get_outline()))
                for number, line in enumerate(lines, start=1)
            }
        for (stem, content), line in zip(images.items(), lines, strict=True):
            transcript = f"{normalize_for_scoring(line.text)}\n".encode()
            yield 1, {f"{stem}.png": content, f"{stem}.gt.txt": transcript}

    def _encode_line_boxes(self) -> FileGroups:
        if not (lines := get_ground_truth_lines(self.collection, self.item)):
            return
        outlines, size = np.array([line.get_outline() for line in lines]), self.item.size
        delta_x, delta_y = (outlines[:, 1] - outlines[:, 0]).sum(axis=0)
        if abs(angle := np.arctan2(delta_y, delta_x)) > np.radians(MAX_LEVEL_SKEW_DEGREES):
            bounds = _compute_rotated_bounds(size, angle)
            page = crop_line_image(self._load_page_image(), bounds, margin=0)
            content, suffix, size = png(page), ".png", get_size(page)
            outlines = to_line_coordinates(bounds, outlines) * size
        else:
            content, suffix = self._encode_page_image()
        boxes = np.hstack([outlines.min(axis=1), outlines.max(axis=1)]).clip(0, size * 2).tolist()
        entries = [
            BoxEntry(normalize_for_scoring(line.text), tuple(box))
            for line, box in zip(lines, boxes, strict=True)
        ]
        rows = format_line_rows(entries, size[1])
        yield len(lines), {self.stem + suffix: content, f"{self.stem}.box": rows.encode()}

    def _encode_xml(self, write_document: Callable[[OcrPage], bytes]) -> FileGroups:
        if not (shapes := get_ground_truth_lines(self.collection, self.item)):
            return
        # The OCR result gives the lines their word boxes, blocks and order.
        result = get_ocr_result(self.collection, self.item, get_active_model(self.collection, LINE_METHOD))
        marks = self.collection.get_annotation_store(LINE_LAYER).read(self.item.id).marks
        blocks = arrange_blocks(merge_lines(result, shapes), marks)
        lines = tuple(merged.line for block in blocks for merged in block.lines if merged.state == CONFIRMED)
        content, suffix = self._encode_page_image()
        page = OcrPage(self.stem + suffix, OcrResult(self.item.size, lines), is_ground_truth=True)
        yield len(lines), {page.name: content, f"{self.stem}.xml": write_document(page)}

    @property
    def _parameters(self) -> PaperParameters:
        return get_active_model(self.collection, GLYPH_METHOD).load().parameters

    def _list_named_glyphs(self) -> list[Shape]:
        shapes = self.collection.get_annotation_store(GLYPH_LAYER).read(self.item.id).shapes
        self.skipped_counts["a box with no name yet"] += sum(not is_named(shape) for shape in shapes)
        return [shape for shape in shapes if is_named(shape)]

    def _load_page_image(self) -> np.ndarray:
        return self.collection.get_item_store(self.store_name).load_image(self.item)

    def _encode_page_image(self) -> tuple[bytes, str]:
        """Return the item's image without metadata, and its file suffix."""
        source = self.collection.get_item_store(self.store_name).get_source_path(self.item)
        return encode_for_export(source, self.item.page, self._load_page_image)


def _remove_relabeled_files(output: OutputDirectory, written_names: set[str]) -> None:
    """Remove what an earlier export filed under another class, so that no glyph has two labels."""
    file_names = {Path(name).name for name in written_names}
    for path in output.path.glob("*/*.png"):
        if path.name in file_names and (name := f"{path.parent.name}/{path.name}") not in written_names:
            output.remove(name)


def _sanitize_writer(writer: str) -> str:
    """Keep the alphanumeric and Tamil characters, since `_` and `-` end a file name's writer prefix."""
    characters = [character for character in writer if character.isalnum() or "\u0b80" < character < "\u0c00"]
    return "".join(characters[:MAX_WRITER_NAME_LENGTH]) or "unknown"


def _render_glyph_image(bitmap: np.ndarray) -> np.ndarray:
    """Return a 255-on-0 `bitmap` as dark on white, with a margin of a quarter of its longer side."""
    return (
        255 - fit_image(np.pad(bitmap, max(bitmap.shape) // 4 + 2), WORKING_SIDE) if bitmap.size else bitmap
    )


def _compute_rotated_bounds(size: tuple[int, int], angle: float) -> list[Point]:
    """Return the smallest rectangle at `angle` radians around a page of `size`, clockwise from top left."""
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (np.abs(axes) @ size) / 2
    return [(x, y) for x, y in (corners @ axes + np.divide(size, 2)).tolist()]
