"""Recovery of a PDF deck from a recording."""

from collections.abc import Iterable
from pathlib import Path

from paarvai import slides
from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, scale_progress, split_progress
from paarvai.formats.image_pdf import write_image_pdf
from paarvai.imaging.encode import encode_jpeg
from paarvai.tasks.io.output_directory import OutputDirectory
from paarvai.tasks.io.temporary_directory import create_temporary_directory
from paarvai.tasks.result import BatchErrors, TaskResult, format_count
from paarvai.tasks.slides.decks import add_decks
from paarvai.tasks.slides.timelines import compute_timeline, find_videos
from paarvai.workspace.collection import Collection

JPEG_QUALITY = 92


def extract_deck(
    collection: Collection,
    video: Path,
    output_path: Path,
    force: bool = False,
    progress: Progress = ignore_progress,
) -> TaskResult:
    """Write the distinct slides of `video` to the PDF `output_path`, which only `force` replaces."""
    directory = OutputDirectory(collection.workspace, output_path.parent, force, [video])
    directory.check(output_path.name)
    try:
        pages = _extract_pages(video, progress)
    except InvalidInputError as error:
        raise type(error)(f"{video.name}: {error}") from error
    directory.write(output_path.name, write_image_pdf(pages))
    return TaskResult(f"Wrote {format_count(len(pages), 'slide')} to {output_path}.")


def add_extracted_decks(
    collection: Collection, paths: Iterable[Path | str], progress: Progress = ignore_progress
) -> TaskResult:
    """Add the slides of each video under `paths` as a deck, and the video with its timeline."""
    messages, errors = [], BatchErrors()
    for video, step in split_progress(find_videos(paths), progress):
        with errors.catch(video.name), create_temporary_directory() as directory:
            pages = _extract_pages(video, scale_progress(step, 0, 0.6))
            (deck := directory / f"{video.stem}.pdf").write_bytes(write_image_pdf(pages))
            errors += add_decks(collection, [deck], scale_progress(step, 0.6, 0.7)).errors
            errors += compute_timeline(collection, video, True, scale_progress(step, 0.7, 1))[1].errors
            messages.append(f"Extracted {format_count(len(pages), 'slide')} from {video.name}.")
    return TaskResult(" ".join(messages) or "No deck was extracted.", errors)


def _extract_pages(video: Path, progress: Progress) -> list[bytes]:
    pages = [encode_jpeg(slide.image, JPEG_QUALITY) for slide in slides.extract(video, progress)]
    if not pages:
        raise InvalidInputError("no slide stays on screen for more than a second")
    return pages
