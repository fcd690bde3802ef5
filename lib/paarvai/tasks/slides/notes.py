"""Notes: a PDF of the clean slides that a set of photos shows, in the order in which they were taken."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from PIL import ExifTags

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, scale_progress, track_progress
from paarvai.formats.image_pdf import write_image_pdf
from paarvai.imaging.decode import is_pdf, open_image
from paarvai.imaging.encode import encode_jpeg
from paarvai.slides import Location
from paarvai.tasks.io.output_directory import OutputDirectory
from paarvai.tasks.result import BatchErrors, TaskResult, format_count, format_names
from paarvai.tasks.slides.library import Library
from paarvai.tasks.slides.matching import match_files
from paarvai.tasks.slides.slide_images import render_slide
from paarvai.workspace.collection import Collection

SLIDE_SIDE, JPEG_QUALITY = 1920, 90


def order_slides(answers: Sequence[tuple[Path, Location]]) -> list[Location]:
    """Return each slide once, by the EXIF time of its first photo. Undated photos follow, in their order."""
    times = [_read_capture_time(file) for file, _ in answers]
    order = sorted(range(len(answers)), key=lambda index: (not times[index], times[index]))
    return list(dict.fromkeys(answers[index][1] for index in order))


def build_notes(library: Library, slides: Sequence[Location], progress: Progress = ignore_progress) -> bytes:
    """Return a PDF with a page for each of `slides`."""
    return write_image_pdf(
        encode_jpeg(render_slide(library, location, SLIDE_SIDE), JPEG_QUALITY)
        for location in track_progress(slides, progress, "Writing slides")
    )


def export_notes(
    collection: Collection,
    paths: Iterable[Path | str],
    output_path: Path,
    force: bool = False,
    progress: Progress = ignore_progress,
) -> TaskResult:
    """Identify the photos under `paths`, and write their notes to `output_path`."""
    directory, errors = OutputDirectory(collection.workspace, output_path.parent, force), BatchErrors()
    directory.check(output_path.name)
    answers = list(match_files(collection, paths, "auto", errors, scale_progress(progress, 0, 0.7)))
    slides = order_slides([(file, answer.match.locations[0]) for file, answer in answers if answer.match])
    if not slides:
        raise InvalidInputError(
            "\n".join([*errors, f"None of the {len(answers):,} photos shows a known slide."])
        )
    notes = build_notes(Library.from_collection(collection), slides, scale_progress(progress, 0.7, 1))
    directory.write(output_path.name, notes)
    message = f"Wrote {format_count(len(slides), 'slide')} to {output_path}."
    if unmatched := [file.name for file, answer in answers if not answer.match]:
        message += f" No match: {format_names(unmatched)}."
    return TaskResult(message, errors)


def _read_capture_time(file: Path) -> str:
    """Return DateTimeOriginal, whose format sorts chronologically, or an empty string."""
    if is_pdf(file):
        return ""
    with open_image(file) as image:
        return str(image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal, ""))
