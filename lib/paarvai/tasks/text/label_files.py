"""Finding the label files among the paths that a user gives, and pairing each annotation with its image."""

import dataclasses
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.formats.regions import icdar, masks, yolo
from paarvai.formats.regions.format_detection import (
    LABEL_SUFFIXES,
    UnknownFormatError,
    get_image_stems,
    read_labels,
)
from paarvai.formats.regions.records import Annotation
from paarvai.tasks.io.file_names import fold_name
from paarvai.tasks.io.input_files import DOCUMENT_SUFFIXES, list_files

PathParts = tuple[str, ...]  # folded
MatchScore = tuple[int, ...]  # compared lexicographically; higher is better
EXACT_PATH_SCORE: MatchScore = (1,)


@dataclass
class ImportFiles:
    """The inputs of an import. `sibling_files` are label files, perhaps unrelated, beside a named image."""

    images: list[Path]
    label_files: list[Path]
    sibling_files: list[Path]

    @classmethod
    def from_paths(cls, paths: Sequence[Path | str]) -> ImportFiles:
        """Classify the files in `paths` and under its directories."""
        named_paths = dict.fromkeys(map(Path, paths))
        files = [file for path in named_paths for file in (list_files(path) if path.is_dir() else [path])]
        files = list({file.absolute(): file for file in files}.values())
        label_files = _find_label_files(files)
        images = [
            file
            for file in files
            if file not in label_files
            and (
                file.suffix.lower() in DOCUMENT_SUFFIXES
                or (file in named_paths and not yolo.is_class_file(file))
            )
        ]
        siblings = _find_sibling_files([image for image in images if image in named_paths])
        return cls(
            images,
            [file for file in files if file in label_files],
            [file for file in siblings if file not in label_files],
        )


@dataclass
class Pairing:
    """Which annotations belong to which image.

    Attributes:
        annotations: By image, the annotations that match it best. Several match equally well.
        all_annotations: Every annotation, with or without an image.
        image_errors: By image, why it can have no labels.
        errors: The errors of label files that belong to no single image.
        missing_images: The annotations whose image was not found.
        ignored_files: The names of the files that hold no labels.
    """

    annotations: dict[Path, list[Annotation]] = field(default_factory=dict)
    all_annotations: list[Annotation] = field(default_factory=list)
    image_errors: dict[Path, str] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    missing_images: list[Annotation] = field(default_factory=list)
    ignored_files: list[str] = field(default_factory=list)


def find_nearby_images(label_files: Sequence[Path]) -> list[Path]:
    """Return the images under the directories that hold `label_files`."""
    return ImportFiles.from_paths([file.parent for file in label_files]).images


def pair_annotations(files: ImportFiles, images: Sequence[Path]) -> Pairing:
    """Read the label files in `files`, and match each annotation by name to one of `images`."""
    pairing, index, siblings = Pairing(), _ImageIndex(images), set(files.sibling_files)
    unknown_format_errors: dict[Path, str] = {}  # by image; they count only if it has no other label file
    for file in [*files.label_files, *files.sibling_files]:
        try:
            annotations = [] if _is_prediction(file) else read_labels(file)
        except InvalidInputError as error:
            _, matches = index.find_best_matches(file, get_image_stems(file))
            is_unknown = isinstance(error, UnknownFormatError) and file.exists()
            if matches or file in siblings:
                errors = unknown_format_errors if is_unknown else pairing.image_errors
                errors.update(dict.fromkeys(matches, str(error)))
            elif not is_unknown:
                pairing.errors.append(str(error))
            elif not yolo.is_class_file(file):
                pairing.ignored_files.append(file.name)
            continue
        pairing.all_annotations += annotations
        if not annotations and file not in siblings:
            pairing.ignored_files.append(file.name)
    pairing.all_annotations = _attribute_empty_files_to_yolo(pairing.all_annotations)

    candidates: dict[Path, list[tuple[MatchScore, Annotation]]] = defaultdict(list)
    for annotation in pairing.all_annotations:
        score, matches = index.find_best_matches(annotation.file, annotation.names)
        if annotation.file in siblings and not _is_unambiguous_sibling(annotation, score, matches):
            continue
        if len(matches) == 1:
            candidates[matches[0]].append((score, annotation))
        elif matches:
            message = (
                f"{annotation.file.name} could label {' or '.join(map(format_with_parent, matches[:3]))}"
            )
            pairing.image_errors.update(dict.fromkeys(matches, message))
        elif annotation.regions or annotation.format != icdar.FORMAT_NAME:
            pairing.missing_images.append(annotation)
    for image, scored in candidates.items():
        best_score = max(score for score, _ in scored)
        pairing.annotations[image] = [annotation for score, annotation in scored if score == best_score]
        pairing.missing_images += [annotation for score, annotation in scored if score != best_score]
    pairing.image_errors |= {
        image: message for image, message in unknown_format_errors.items() if image not in candidates
    }
    return pairing


def format_with_parent(file: Path) -> str:
    """Return "parent/name", which tells apart files of the same name."""
    return f"{file.absolute().parent.name}/{file.name}"


class _ImageIndex:
    """Images by name. Label files come from other machines, so only the end of a stated path is reliable."""

    def __init__(self, images: Iterable[Path]) -> None:
        # By folded name or stem, then by directory.
        self._by_name: dict[str, dict[PathParts, list[Path]]] = defaultdict(dict)
        self._by_upload_name: dict[str, dict[PathParts, list[Path]]] = defaultdict(dict)
        self._directories: set[PathParts] = set()
        for image in images:
            self._directories.add(directory := _split_absolute_path(image.parent))
            for name in {fold_name(image.name), fold_name(image.stem)}:
                self._by_name[name].setdefault(directory, []).append(image)
            # Label Studio stores an upload under the name that Django's get_valid_filename gives.
            upload_name = re.sub(r"[^-\w.]", "", fold_name(image.name).strip().replace(" ", "_"))
            self._by_upload_name[upload_name].setdefault(directory, []).append(image)

    def find_best_matches(self, label_file: Path, names: Sequence[str]) -> tuple[MatchScore, list[Path]]:
        """Return the best score and the images that have it, for the first of `names` that matches any."""
        for images_by_name in (self._by_name, self._by_upload_name):
            for *stated_directories, name in filter(None, map(_split_path, names)):
                stem, suffix = os.path.splitext(name)  # noqa: PTH122 - creating a Path is slow
                # The image may have been converted since it was labelled.
                by_directory = images_by_name.get(name) or (
                    suffix in DOCUMENT_SUFFIXES and images_by_name.get(stem)
                )
                if by_directory and (
                    match := self._match_directory(label_file, stated_directories, by_directory)
                ):
                    return match if images_by_name is self._by_name else ((-1, *match[0]), match[1])
        return (), []

    def _match_directory(
        self, label_file: Path, stated_directories: list[str], by_directory: dict[PathParts, list[Path]]
    ) -> tuple[MatchScore, list[Path]] | None:
        if images := by_directory.get(_split_absolute_path(label_file.parent.joinpath(*stated_directories))):
            return EXACT_PATH_SCORE, images
        label_parts = _split_absolute_path(label_file)
        # A label file that lies among images labels those, not one of the same name in another directory.
        root = label_parts[:-1] if label_parts[:-1] in self._directories else ()
        scores = {
            directory: _score_match(directory, stated_directories, label_parts)
            for directory in by_directory
            if directory[: len(root)] == root
        }
        if not scores:
            return None
        best_score = max(scores.values())
        best_directories = (directory for directory, score in scores.items() if score == best_score)
        return best_score, [image for directory in best_directories for image in by_directory[directory]]


def _score_match(directory: PathParts, stated_directories: list[str], label_parts: PathParts) -> MatchScore:
    """Rank by common suffix with the stated path, common prefix with the label file, then shared words."""
    prefix_length = _count_common_prefix(directory, label_parts)
    image_words, label_words = (
        {word for part in parts[prefix_length:] for word in re.split(r"[\W_]+", part)}
        for parts in (directory, label_parts)
    )
    suffix_length = _count_common_prefix(directory[::-1], stated_directories[::-1])
    return 0, suffix_length, prefix_length, len(image_words & label_words)


def _is_unambiguous_sibling(annotation: Annotation, score: MatchScore, matches: list[Path]) -> bool:
    """A label file that the user did not name must not supply the labels of another directory's image."""
    if not matches or score == EXACT_PATH_SCORE:
        return bool(matches)
    directory = annotation.file.parent
    return matches[0].parent == directory and not (directory / annotation.names[0]).exists()


def _attribute_empty_files_to_yolo(annotations: list[Annotation]) -> list[Annotation]:
    """An empty file parses as ICDAR's "no text". Among YOLO files it means only "none of the classes"."""
    yolo_directories = {entry.file.parent for entry in annotations if entry.format == yolo.FORMAT_NAME}
    return [
        dataclasses.replace(entry, format=yolo.FORMAT_NAME, names=(entry.file.stem,))
        if entry.format == icdar.FORMAT_NAME and not entry.regions and entry.file.parent in yolo_directories
        else entry
        for entry in annotations
    ]


def _count_common_prefix(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = list(zip(first, second, strict=False))
    return next((index for index, (a, b) in enumerate(pairs) if a != b), len(pairs))


def _find_label_files(files: Sequence[Path]) -> set[Path]:
    """`NAME_mask.png` and `masks/NAME.png` are masks if there is an image NAME, and images otherwise."""
    possible_masks = {
        file
        for file in files
        if file.suffix.lower() == ".png"
        and (re.search(r"(?i)[-_]mask$", file.stem) or file.parent.name.lower() in ("mask", "masks"))
    }
    image_stems = _get_image_stem_set(file for file in files if file not in possible_masks)
    mask_files = {file for file in possible_masks if fold_name(get_image_stems(file)[0]) in image_stems}
    return mask_files | {file for file in files if file.name.lower().endswith(LABEL_SUFFIXES)}


def _find_sibling_files(images: Sequence[Path]) -> list[Path]:
    """Return the label files beside `images`, except those named after other images, which may be many."""
    image_stems, siblings = {fold_name(image.stem) for image in images}, []
    for directory in dict.fromkeys(image.parent for image in images):
        files = sorted(directory.glob("[!.]*"))
        other_stems = _get_image_stem_set(files) - image_stems
        label_files = sorted(_find_label_files(files))
        siblings += [file for file in label_files if fold_name(get_image_stems(file)[0]) not in other_stems]
    return siblings


def _get_image_stem_set(files: Iterable[Path]) -> set[str]:
    return {fold_name(file.stem) for file in files if file.suffix.lower() in DOCUMENT_SUFFIXES}


def _is_prediction(file: Path) -> bool:
    """Return whether `paarvai find` wrote `file`."""
    if not file.name.endswith((masks.MASK_SUFFIX, ".json")):
        return False
    try:
        with file.with_name(f"{get_image_stems(file)[-1]}.json").open("rb") as record:
            return re.match(rb'\{"image": .*"threshold": ', record.read(4096)) is not None
    except OSError:
        return False


def _split_absolute_path(path: Path) -> PathParts:
    return _split_path(os.path.normpath(path.absolute()))


def _split_path(path: str) -> PathParts:
    return tuple(part for part in re.split(r"[/\\]", fold_name(path)) if part not in ("", "."))
