"""Classifying input files as single glyphs or as pages and lines, and finding the label files of each."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.formats.text_files import read_text
from paarvai.imaging.decode import read_page_sizes
from paarvai.tamil import script
from paarvai.tasks.io.file_names import fold_name
from paarvai.tasks.io.input_files import DOCUMENT_SUFFIXES, find_files
from paarvai.tasks.ocr.glyph_labels import NOISE
from paarvai.tasks.ocr.xml_files import XML_SUFFIX, XmlFile, pair_xml_files
from paarvai.tasks.result import BatchErrors

MAX_GLYPH_SIDE = 600  # pixels; a larger image in a directory named "1" or "a" is a page
MAX_GLYPH_ASPECT_RATIO = 5
MIN_LINE_LETTER_COUNT = 4  # a transcript this long marks its directory as one of lines
MAX_LABEL_FILE_BYTES = 20_000_000
TRANSCRIPT_SUFFIX, BOX_FILE_SUFFIX = ".gt.txt", ".box"
IMPORT_SUFFIXES = DOCUMENT_SUFFIXES | {".txt", BOX_FILE_SUFFIX, XML_SUFFIX}


@dataclass(frozen=True)
class GlyphFile:
    """An image of one glyph. The `label` of noise is ""."""

    path: Path
    label: str
    writer: str


@dataclass(frozen=True)
class PageFile:
    """An image of a page or a line, or a file of many pages, with its sidecar labels."""

    path: Path
    transcript: str | None
    box_path: Path | None
    xml_files: Sequence[XmlFile] = ()

    @property
    def has_labels(self) -> bool:
        return self.transcript is not None or bool(self.box_path or self.xml_files)


@dataclass
class ClassifiedFiles:
    glyphs: list[GlyphFile] = field(default_factory=list)
    pages: list[PageFile] = field(default_factory=list)
    errors: BatchErrors = field(default_factory=BatchErrors)

    def __len__(self) -> int:
        return len(self.glyphs) + len(self.pages)


def encode_directory_name(label: str) -> str:
    """Return the class directory of `label`.

    ASCII labels other than digits go by code point: "/" and "." cannot name a directory, and many file
    systems do not distinguish "a" from "A".
    """
    return f"U+{ord(label):04X}" if label and label.isascii() and not label.isdigit() else label or NOISE


def decode_directory_name(name: str) -> str:
    """Invert `encode_directory_name`. Raises `InvalidInputError` if `name` is not a label."""
    if re.fullmatch("U\\+0[0-9A-F]{3}", name.upper()):
        name = chr(int(name[2:], 16))
    return "" if name.lower() == NOISE else script.validate_label(name)


def read_label_file(path: Path) -> str:
    """Return the text of a transcript or box file of at most `MAX_LABEL_FILE_BYTES`."""
    return read_text(path, max_bytes=MAX_LABEL_FILE_BYTES)


def classify_files(paths: Iterable[Path | str]) -> ClassifiedFiles:
    """Classify the images under `paths`.

    A glyph is labeled by its directory, or by a one-letter `.gt.txt` in a directory that holds no lines.
    Every other image is a page or a line.
    """
    result, rejected_counts = ClassifiedFiles(), Counter[str]()
    images = _pair_with_sidecars(paths, result.errors)
    directories = {image.path.parent for image in images}
    # Where the directories go on to 10 and 11, "1" is the index of a class and not its label.
    numbered_datasets = {
        directory.parent for directory in directories if re.fullmatch(r"\d\d+", directory.name)
    }
    class_directories = {
        directory for directory in directories if _is_label(directory.name, decode_directory_name)
    }
    datasets = {directory.parent for directory in class_directories} | numbered_datasets
    line_directories = {
        image.path.parent
        for image in images
        if image.transcript and len(script.split_letters(image.transcript.strip())) >= MIN_LINE_LETTER_COUNT
    }
    glyphs: list[tuple[Path, str, Path]] = []
    for image in images:
        path, directory = image.path, image.path.parent
        with result.errors.catch(path.name):
            if image.transcript is not None and directory not in line_directories and _is_single_glyph(image):
                glyphs.append((path, script.validate_label(image.transcript), directory))
            elif image.has_labels or not _is_in_class_directory(
                path, directory in class_directories, directory.parent in datasets
            ):
                result.pages.append(image)
            elif directory.parent in numbered_datasets and directory.name.isdecimal():
                rejected_counts[
                    f"{directory.parent.name}: its folders are numbered; name each by its letter"
                ] += 1
            else:
                try:
                    glyphs.append((path, decode_directory_name(directory.name), directory.parent))
                except InvalidInputError as error:
                    rejected_counts[f"{directory.name}: {error}"] += 1
    result.errors.extend(f"{reason} ({count:,} left out)" for reason, count in rejected_counts.items())
    result.glyphs = _assign_writers(glyphs)
    return result


def find_sidecar_files(image_paths: Sequence[Path], suffix: str) -> dict[Path, Path]:
    """Return, by image path, the file in its directory with its stem and `suffix`, in any letter case."""
    siblings = {
        (directory, fold_name(path.name)): path
        for directory in {image_path.parent for image_path in image_paths}
        for path in directory.glob("*")
    }
    sidecars = {}
    for image_path in image_paths:
        stem = fold_name(image_path.stem)
        # OCRopus and tesstrain name a line's image NAME.bin.png or NAME.nrm.png.
        for candidate in (re.sub(r"\.(bin|nrm|raw)$", "", stem), stem):
            if sidecar := siblings.get((image_path.parent, candidate + suffix)):
                sidecars[image_path] = sidecar
    return sidecars


def _pair_with_sidecars(paths: Iterable[Path | str], errors: BatchErrors) -> list[PageFile]:
    """Return each image with its label files, and add to `errors` the label files without an image."""
    files = [path.absolute() for path in find_files(paths, IMPORT_SUFFIXES)]
    suffixes = TRANSCRIPT_SUFFIX, BOX_FILE_SUFFIX
    unpaired = {path for path in files if fold_name(path.name).endswith(suffixes)}
    image_paths = [
        path for path in files if path not in unpaired and path.suffix.lower() not in (".txt", XML_SUFFIX)
    ]
    transcript_paths, box_paths = (find_sidecar_files(image_paths, suffix) for suffix in suffixes)
    xml_paths = {path for path in files if path.suffix.lower() == XML_SUFFIX}
    xml_paths |= set(find_sidecar_files(image_paths, XML_SUFFIX).values())
    xml_files, images = pair_xml_files(image_paths, sorted(xml_paths), errors), []
    for path in image_paths:
        transcript_path, box_path = transcript_paths.get(path), box_paths.get(path)
        unpaired -= {transcript_path, box_path}
        with errors.catch(path.name):
            transcript = read_label_file(transcript_path) if transcript_path else None
            images.append(PageFile(path, transcript, box_path, xml_files.get(path, ())))
    errors.extend(f"{path.name}: no picture of that name came with it" for path in sorted(unpaired))
    return images


def _is_in_class_directory(path: Path, is_valid_label: bool, has_class_siblings: bool) -> bool:
    """Return whether the directory of the image `path` is meant as its label, valid or not."""
    is_non_ascii = not path.parent.name.isascii()
    return (is_valid_label and is_non_ascii) or ((has_class_siblings or is_non_ascii) and _is_small(path))


def _assign_writers(glyphs: list[tuple[Path, str, Path]]) -> list[GlyphFile]:
    """Name the writer of each (path, label, data set directory).

    It is the data set directory if there are several, and else the file name's prefix: `w07` in `w07_3.png`.
    """
    has_several_datasets = len({dataset for _, _, dataset in glyphs}) > 1
    return [
        GlyphFile(path, label, dataset.name if has_several_datasets else re.split(r"[_-]", path.stem)[0])
        for path, label, dataset in glyphs
    ]


def _is_single_glyph(image: PageFile) -> bool:
    return _is_label(image.transcript or "", script.validate_label) and _is_small(image.path)


def _is_label(text: str, validate: Callable[[str], str]) -> bool:
    try:
        validate(text)
    except InvalidInputError:
        return False
    return True


def _is_small(path: Path) -> bool:
    width, height = read_page_sizes(path)[0]
    return max(width, height) <= MAX_GLYPH_SIDE and width <= MAX_GLYPH_ASPECT_RATIO * height
