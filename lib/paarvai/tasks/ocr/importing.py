"""Importing pages and lines with their transcripts, box files or XML, and directories of single glyphs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, scale_progress
from paarvai.core.shapes import Shape
from paarvai.formats.tesseract_box import BoxEntry, BoxFile, parse_boxes
from paarvai.tamil import script
from paarvai.tamil.scoring import normalize_for_scoring
from paarvai.tasks.images import add_images
from paarvai.tasks.imported_labels import replace_imported_shapes
from paarvai.tasks.ocr.glyph_labels import GLYPH_LAYER, compute_overlap_matrix, create_glyph_shape
from paarvai.tasks.ocr.glyphs.atlas import add_glyphs
from paarvai.tasks.ocr.input_files import ClassifiedFiles, classify_files, read_label_file
from paarvai.tasks.ocr.lines.importing import (
    OutlinedText,
    import_line_order,
    import_lines,
    import_transcript,
    is_prediction,
)
from paarvai.tasks.ocr.models import PAGE_STORE
from paarvai.tasks.ocr.xml_files import XmlFile, convert_lines
from paarvai.tasks.result import TaskResult, format_count, format_names
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

MAX_QUOTED_LENGTH = 20  # code points of an invalid label in an error message


def import_tamil(
    collection: Collection, paths: Iterable[Path | str], progress: Progress = ignore_progress
) -> TaskResult:
    """Add the images under `paths` to `collection` with their labels, and report what was left out."""
    paths = list(paths)
    files = classify_files(paths)
    if not (len(files) or files.errors):
        raise InvalidInputError(f"There are no pictures or PDFs in {format_names(map(str, paths))}.")
    importer, page_fraction = _PageImporter(collection, files), len(files.pages) / max(len(files), 1)
    if files.pages:
        page_progress = scale_progress(progress, 0, page_fraction)
        result = add_images(collection, importer.pages, PAGE_STORE, page_progress, importer.import_labels)
        files.errors.extend(result.errors)
    glyph_progress = scale_progress(progress, page_fraction, 1)
    glyph_count, duplicate_count = add_glyphs(collection, files.glyphs, files.errors, glyph_progress)
    importer.added_counts["labelled glyph"] += glyph_count
    parts = [format_count(count, noun) for noun, count in importer.added_counts.items() if count] or [
        "nothing"
    ]
    notes = (
        [f"{format_count(duplicate_count, 'glyph file')} had been added before."] if duplicate_count else []
    )
    notes += [
        f"Left out {len(names):,} ({reason}): {format_names(dict.fromkeys(names))}."
        for reason, names in importer.skipped.items()
        if names
    ]
    summary = " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
    return TaskResult(" ".join([f"Added {summary}.", *notes]), files.errors)


class _PageImporter:
    """Stores the labels of each page file once it has been added.

    Attributes:
        added_counts: By singular noun.
        skipped: By reason, the name of the file for each label that was left out.
    """

    def __init__(self, collection: Collection, files: ClassifiedFiles) -> None:
        self._collection, self._errors, self._labeled_ids = collection, files.errors, set[str]()
        self.pages = {page.path: page for page in files.pages}
        self.added_counts = Counter({"picture": 0, "line": 0})
        self.skipped: dict[str, list[str]] = defaultdict(list)

    def import_labels(self, path: Path, items: list[Item]) -> None:
        """Store the sidecar labels of the file `path`, whose pages are `items`."""
        page = self.pages[path]
        if items[0].id in self._labeled_ids:
            self.skipped["a copy of another picture"].append(path.name)
            return
        if page.has_labels:
            self._labeled_ids.add(items[0].id)
        self.added_counts["picture"] += len(items)
        box_file = self._read_box_file(page.box_path, items) if page.box_path else BoxFile([], [])
        for item in items:
            self._import_glyphs(item, [glyph for glyph in box_file.glyphs if glyph.page == item.page])
        if page.xml_files:  # they give both the text and the geometry, which a transcript does not
            self._import_xml_files(page.xml_files, items)
            return
        # tesstrain generates a line's box file from its transcript, so there the transcript is authoritative.
        if page.transcript is not None and len(box_file.lines) < 2:
            self._import_transcript(items, page.transcript)
            return
        for item in items:
            entries = [line for line in box_file.lines if line.page == item.page]
            lines = [(Shape.from_box(*line.box, "").get_outline(), line.text) for line in entries]
            self._import_lines(item, lines)

    def _read_box_file(self, path: Path, items: Sequence[Item]) -> BoxFile:
        box_file = BoxFile([], [])
        with self._errors.catch(path.name):
            box_file = parse_boxes(read_label_file(path), [item.size for item in items])
            if not (box_file.glyphs or box_file.lines):
                self.skipped["an empty box file"].append(path.name)
        return box_file

    def _import_transcript(self, items: Sequence[Item], transcript: str) -> None:
        texts = transcript.split("\f")
        while len(texts) > len(items) and not texts[-1].strip():
            texts.pop()
        if len(texts) != len(items):
            raise InvalidInputError(
                f"it has {format_count(len(items), 'page')}, and its text {len(texts)} (parted by form feeds)"
            )
        for item, text in zip(items, texts, strict=True):
            if not normalize_for_scoring(text):
                self.skipped["an empty text"].append(item.title)
            elif line_count := import_transcript(self._collection, item, text):
                self.added_counts["line"] += line_count
            else:
                self.skipped["a text that fits no line, or only typed ones"].append(item.title)

    def _import_xml_files(self, xml_files: Sequence[XmlFile], items: Sequence[Item]) -> None:
        imported_indices = set()
        for xml_file in xml_files:
            with self._errors.catch(xml_file.path.name):
                for index, page in xml_file.assign_pages(len(items)).items():
                    item, name = items[index], xml_file.path.name
                    lines = convert_lines(page, item.size)
                    if index in imported_indices:
                        self.skipped["a second XML file for one page"].append(name)
                    elif page.is_from_paarvai and is_prediction(self._collection, item, lines):
                        self.skipped["Paarvai's own reading, uncorrected"].append(name)
                    else:
                        imported_indices.add(index)
                        self._errors.extend(page.errors)
                        self._import_lines(item, lines, is_complete=not page.errors)
                        import_line_order(self._collection, item, lines)

    def _import_lines(self, item: Item, lines: Sequence[OutlinedText], is_complete: bool = True) -> None:
        valid = [
            (outline, normalized)
            for outline, text in lines
            if (normalized := normalize_for_scoring(text)) and len(set(outline)) == len(outline)
        ]
        is_complete = is_complete and len(valid) == len(lines)
        stored_count = import_lines(self._collection, item, valid, is_complete) if valid else 0
        self.added_counts["line"] += stored_count
        self.skipped["a line with no text or no area"] += [item.title] * (len(lines) - len(valid))
        self.skipped["a line that someone has typed here"] += [item.title] * (len(valid) - stored_count)

    def _import_glyphs(self, item: Item, entries: Sequence[BoxEntry]) -> None:
        """Replace the glyphs imported earlier. Those labeled in the editor take precedence."""
        shapes, invalid_labels = {}, []
        for entry in entries:
            left, top, right, bottom = entry.box
            shape = create_glyph_shape(entry.box, entry.text)
            if entry.text not in script.LABELS:
                invalid_labels.append(f"“{entry.text[:MAX_QUOTED_LENGTH]}”")
            elif left >= right or top >= bottom or shape.id in shapes:
                self.skipped["a glyph with no box of its own"].append(item.title)
            else:
                shapes[shape.id] = shape
        if invalid_labels:
            examples = format_names(dict.fromkeys(invalid_labels))
            self._errors.append(
                f"{item.title}: a label is one letter, unlike {examples} ({len(invalid_labels):,} left out)"
            )
        if shapes:
            store = self._collection.get_annotation_store(GLYPH_LAYER)
            stored = replace_imported_shapes(
                store, item.id, list(shapes.values()), find_conflicts=_find_conflicts
            )
            self.added_counts["labelled glyph"] += len(stored)
            self.skipped["a glyph that someone has labelled here"] += [item.title] * (
                len(shapes) - len(stored)
            )


def _find_conflicts(shapes: Sequence[Shape], manual_shapes: Sequence[Shape]) -> list[bool]:
    """Return whether each of `shapes` overlaps one of `manual_shapes`, or has the id of one."""
    manual_ids = {shape.id for shape in manual_shapes}
    overlaps = compute_overlap_matrix(
        [shape.get_bounds() for shape in shapes], [shape.get_bounds() for shape in manual_shapes]
    )
    return [bool(row.any()) or shape.id in manual_ids for shape, row in zip(shapes, overlaps, strict=True)]
