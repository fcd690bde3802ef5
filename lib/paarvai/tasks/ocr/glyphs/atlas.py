"""Packing imported single glyphs into atlas images, since an item for each would make every list slow."""

import hashlib

import cv2
import numpy as np

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, track_progress
from paarvai.core.shapes import Shape
from paarvai.imaging.decode import decode
from paarvai.imaging.encode import png
from paarvai.tamil.paper.glyph_extraction import WORKING_SIDE, extract_glyph
from paarvai.tasks.imported_labels import replace_imported_shapes
from paarvai.tasks.io.input_files import read_file
from paarvai.tasks.ocr.glyph_labels import ATLAS_STORE, GLYPH, GLYPH_LAYER, NOISE
from paarvai.tasks.ocr.input_files import GlyphFile
from paarvai.tasks.result import BatchErrors
from paarvai.workspace.collection import Collection

GLYPHS_PER_SIDE = 16
GUTTER = 4  # pixels between cells
BACKGROUND_LEVEL = 200
SIGNATURE_LENGTH, SIGNATURE_LEVEL_COUNT, SIGNATURE_MIN_LEVEL = 16, 16, 193  # gray levels near the background

type _PendingGlyphs = dict[str, tuple[GlyphFile, np.ndarray]]  # by shape id


def add_glyphs(
    collection: Collection, files: list[GlyphFile], errors: BatchErrors, progress: Progress
) -> tuple[int, int]:
    """Add `files` to atlases, and return the number added and the number that were already there.

    A glyph's id is a hash of its file's name, content and label, so importing it again undoes no correction.
    """
    if not files:
        return 0, 0
    summaries = collection.get_annotation_store(GLYPH_LAYER).read_summaries()
    known_ids = {
        shape_id
        for item in collection.get_item_store(ATLAS_STORE).list_items()
        if item.id in summaries and summaries[item.id].marks.get("done")
        for shape_id in item.details["glyphs"]
    }
    pending: _PendingGlyphs = {}
    initial_count, duplicate_count = len(known_ids), 0
    for file in track_progress(files, progress, "Adding glyphs"):
        with errors.catch(f"{file.path.parent.name}/{file.path.name}"):
            content = read_file(file.path)
            shape_id = hashlib.sha256(ascii((file.path.name, file.label)).encode() + content).hexdigest()[:16]
            if shape_id in known_ids:
                duplicate_count += 1
                continue
            image = cv2.cvtColor(decode(content, long_side=WORKING_SIDE), cv2.COLOR_RGB2GRAY)
            if not extract_glyph(image).size:
                raise InvalidInputError("it is blank")
            pending[shape_id] = file, image
            known_ids.add(shape_id)
        if len(pending) == GLYPHS_PER_SIDE**2:
            _add_atlas(collection, pending)
            pending = {}
    if pending:
        _add_atlas(collection, pending)
    return len(known_ids) - initial_count, duplicate_count


def _add_atlas(collection: Collection, glyphs: _PendingGlyphs) -> None:
    pitch = max(max(image.shape) for _, image in glyphs.values()) + GUTTER
    row_count, column_count = -(-len(glyphs) // GLYPHS_PER_SIDE), min(len(glyphs), GLYPHS_PER_SIDE)
    atlas, shapes = np.full((row_count * pitch + 1, column_count * pitch), BACKGROUND_LEVEL, np.uint8), []
    for index, (shape_id, (file, image)) in enumerate(glyphs.items()):
        top, left = (pitch * cell + GUTTER // 2 for cell in divmod(index, GLYPHS_PER_SIDE))
        right, bottom = left + image.shape[1], top + image.shape[0]
        atlas[top:bottom, left:right] = image
        corners = (left, top), (right, bottom)
        shapes.append(Shape("box", GLYPH if file.label else NOISE, corners, text=file.label, id=shape_id))
    # An item's id is a hash of its content, and the same images may come with other labels, so the last
    # pixel row encodes a hash of the shape ids.
    signature = hashlib.sha256("".join(glyphs).encode()).digest()[: min(atlas.shape[1], SIGNATURE_LENGTH)]
    atlas[-1, : len(signature)] = (
        SIGNATURE_MIN_LEVEL + np.frombuffer(signature, np.uint8) % SIGNATURE_LEVEL_COUNT
    )
    files = [file for file, _ in glyphs.values()]
    origins = {shape_id: [file.path.name, file.writer] for shape_id, (file, _) in glyphs.items()}
    title = f"Glyphs {files[0].label or NOISE} to {files[-1].label or NOISE}.png".replace("/", "slash")
    (item,) = collection.get_item_store(ATLAS_STORE).add_source(title, png(atlas), glyphs=origins)
    store = collection.get_annotation_store(GLYPH_LAYER)
    if not store.read(item.id).shapes:  # an atlas restored from the trash keeps its labels
        replace_imported_shapes(store, item.id, shapes)
