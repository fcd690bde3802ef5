"""OCR from input files to output files. Nothing is added to the collection."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.core.ocr_result import UNREADABLE, OcrResult
from paarvai.core.progress import Progress, ignore_progress
from paarvai.formats.ocr_page import OcrPage
from paarvai.imaging.decode import decode
from paarvai.tasks.io.input_files import InputPage, assign_output_stems, find_files, list_pages
from paarvai.tasks.io.output_directory import OutputDirectory
from paarvai.tasks.jobs.parallel import run_batch
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.lines.output_formats import OUTPUT_FORMATS
from paarvai.tasks.ocr.models import GLYPH_METHOD, LINE_METHOD, get_active_model, recognize_image
from paarvai.tasks.result import BatchErrors, TaskResult, format_count, format_names
from paarvai.workspace.collection import Collection

MIN_PAGES_PER_PROCESS, MIN_CROPS_PER_PROCESS = 4, 200
# The output of a file this long is checked before it is read. A shorter file's is checked afterwards, which
# also accepts an identical file that another workspace wrote.
MIN_PRECHECKED_PAGE_COUNT = 10

type _PageResult = tuple[InputPage, OcrResult | InvalidInputError]


def read_files(
    collection: Collection,
    paths: Sequence[Path],
    output_directory: Path,
    method: str = LINE_METHOD,
    unit: str = "page",
    format_name: str = "txt",
    progress: Progress = ignore_progress,
    force: bool = False,
) -> TaskResult:
    """Write one output file for each image or PDF under `paths`, streaming its pages as they are read.

    Args:
        unit: What each image holds: "page", "line" or "glyph". A glyph is always read by `paper`.
        format_name: A key of `OUTPUT_FORMATS`. A single-page format writes <stem>-page-N for a longer file.
        force: Also replace files that no earlier run wrote, or that were edited since. Never an input.
    """
    reference = get_active_model(collection, GLYPH_METHOD if unit == "glyph" else method)
    if not (files := find_files(paths)):
        raise InvalidInputError(f"There are no pictures or PDFs in {format_names(map(str, paths))}.")
    output = OutputDirectory(collection.workspace, output_directory, force=force, inputs=files)
    output_format, stems, errors = OUTPUT_FORMATS[format_name], assign_output_stems(files), BatchErrors()
    pages_by_file: dict[Path, list[InputPage]] = {}
    for file in files:
        with errors.catch(str(file)):
            pages = list_pages(file)
            if len(pages) >= MIN_PRECHECKED_PAGE_COUNT and not output_format.is_single_page:
                output.check(stems[file] + output_format.suffix)
            pages_by_file[file] = pages
    results = run_batch(
        partial(_read_page, reference, unit),
        [page for pages in pages_by_file.values() for page in pages],
        progress,
        "Reading",
        MIN_PAGES_PER_PROCESS if unit == "page" else MIN_CROPS_PER_PROCESS,
        allow_cluster=True,
    )
    summary = _Summary()
    for file, pages in pages_by_file.items():
        for group in [[page] for page in pages] if output_format.is_single_page else [pages]:
            stem = stems[file] + (f"-page-{group[0].index + 1}" if len(group) < len(pages) else "")
            group_results, group_summary = itertools.islice(results, len(group)), _Summary()
            with errors.catch(str(file)):
                ocr_pages = _build_ocr_pages(group_results, len(group), errors, group_summary)
                output.write(stem + output_format.suffix, output_format.write(ocr_pages))
                summary.add(group_summary)
            for _ in group_results:  # a writer that failed must not leave its pages to the next file
                pass
    return TaskResult(summary.describe(unit, reference), errors)


@dataclass
class _Summary:
    """The number of pages written and, by file name, of empty pages and unreadable words."""

    page_count: int = 0
    empty_counts: Counter[str] = field(default_factory=Counter)
    unreadable_counts: Counter[str] = field(default_factory=Counter)

    def add(self, other: _Summary) -> None:
        self.page_count += other.page_count
        self.empty_counts += other.empty_counts
        self.unreadable_counts += other.unreadable_counts

    def describe(self, unit: str, reference: ModelReference) -> str:
        sentences = [f"Read {format_count(self.page_count, unit)} with {reference.title}."]
        if self.empty_counts:
            empty_pages = format_count(self.empty_counts.total(), unit)
            sentences.append(f"Found no text in {empty_pages}: {format_names(self.empty_counts)}.")
        if self.unreadable_counts:
            words = format_count(self.unreadable_counts.total(), "word")
            names = format_names(self.unreadable_counts)
            sentences.append(f"Marked {words} as {UNREADABLE} (illegible, or in another script): {names}.")
        return " ".join(sentences)


def _build_ocr_pages(
    results: Iterable[_PageResult], page_count: int, errors: BatchErrors, summary: _Summary
) -> Iterator[OcrPage]:
    """Yield the pages of one output. One that failed is left empty, so that the others keep their numbers."""
    for page, result in results:
        if isinstance(result, InvalidInputError):
            if page_count == 1:
                raise result
            errors.add(f"{page.file!s}, page {page.index + 1}", result)
            result = OcrResult(page.size, ())
        else:
            summary.page_count += 1
            summary.empty_counts[page.name] += not result.lines
            summary.unreadable_counts[page.name] += result.unreadable_count
        yield OcrPage(page.name, result, page.file, page.index)


def _read_page(reference: ModelReference, unit: str, page: InputPage) -> OcrResult:
    return recognize_image(reference, decode(page.file, page.index), unit)
