"""A page as the user has corrected it: the single source for the proofreader, searches and exports."""

from paarvai.core.ocr_result import OcrResult
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.line_labels import LINE_LAYER
from paarvai.tasks.ocr.lines.blocks import PageBlock, arrange_blocks
from paarvai.tasks.ocr.lines.inference import get_ocr_result
from paarvai.tasks.ocr.lines.merging import MergedLine, merge_lines
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item
from paarvai.workspace.operations import Labels


def apply_labels(result: OcrResult, labels: Labels) -> list[PageBlock]:
    """Return the blocks of `result` with the user's text and layout, in reading order."""
    return arrange_blocks(merge_lines(result, labels.shapes), labels.marks)


def get_page_lines(collection: Collection, item: Item, reference: ModelReference) -> list[MergedLine]:
    """Return the lines of `item` outside excluded blocks. The page is read now if it has not been."""
    result = get_ocr_result(collection, item, reference)
    return _list_included_lines(result, collection.get_annotation_store(LINE_LAYER).read(item.id))


def build_corrected_result(result: OcrResult, labels: Labels) -> OcrResult:
    """Return `result` with `labels` applied, without excluded blocks and empty lines."""
    lines = (merged.line for merged in _list_included_lines(result, labels))
    return OcrResult(result.size, tuple(line for line in lines if line.words))


def _list_included_lines(result: OcrResult, labels: Labels) -> list[MergedLine]:
    return [line for block in apply_labels(result, labels) if not block.is_excluded for line in block.lines]
