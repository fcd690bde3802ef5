"""The `evaluate text` command: the active model's scores on image files with label files beside them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from paarvai.core.errors import InsufficientLabelsError, InvalidInputError
from paarvai.core.progress import Progress, ignore_progress
from paarvai.core.shapes import Shape
from paarvai.imaging.decode import read_page_sizes
from paarvai.tasks.jobs.parallel import run_batch
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import BatchErrors, TaskResult, format_count
from paarvai.tasks.text.annotation_loader import AnnotationLoader
from paarvai.tasks.text.categories import list_class_names
from paarvai.tasks.text.detection import detect_in_file, get_model_notes
from paarvai.tasks.text.ground_truth import build_ground_truth
from paarvai.tasks.text.importing import collect_import_files
from paarvai.tasks.text.labels import ENGINE
from paarvai.tasks.text.metrics import ImageScore, replace_nan, score_detection, summarize_scores
from paarvai.workspace.collection import Collection


def evaluate_text(
    collection: Collection,
    paths: Sequence[Path],
    method: str,
    progress: Progress = ignore_progress,
    text_classes: list[str] | None = None,
) -> tuple[dict[str, Any], TaskResult]:
    """Score the active model of `method`, at full size, on the images in `paths` that have labels.

    Args:
        text_classes: The classes of the label files that are text; see `TextClasses` for the default.

    Returns:
        The record that `evaluate text --json` prints, in which an undefined metric is None, and the summary.
    """
    reference, files = ModelReference.from_active(collection, ENGINE, method), collect_import_files(paths)
    loader = AnnotationLoader(files, files.images, text_classes, list_class_names(collection))
    labeled_images, errors, unlabeled_count = [], BatchErrors(loader.get_errors()), 0
    for file in files.images:
        with errors.catch(file):
            if (shapes := loader.load_shapes(file)) is not None:
                labeled_images.append((file, shapes))
            elif file.exists():
                unlabeled_count += 1
            else:
                raise InvalidInputError("there is no such file")

    results = run_batch(partial(_score_file, reference), labeled_images, progress, "Scoring")
    scores = {str(file): score for (file, _), score in errors.skip_failed(results, lambda pair: pair[0])}
    if not scores:
        reason = "No picture there has a usable label file."
        raise InsufficientLabelsError("\n".join([*errors, *loader.get_notes(), reason]))
    record = {
        "method": method,
        "model": reference.title,
        **summarize_scores(list(scores.values())),
        "per_image": {file: replace_nan(score.pixels.f1) for file, score in scores.items()},
    }
    sentences = [f"Scored {format_count(len(scores), 'picture')}."]
    if unlabeled_count:
        sentences.append(f"{format_count(unlabeled_count, 'picture')} had no labels.")
    if record["pooled_f1"] is None:
        sentences.append("The labels hold no text, so recall and F1 are undefined.")
    return record, TaskResult(
        " ".join([*sentences, *loader.get_notes(), *get_model_notes(reference)]), errors
    )


def _score_file(reference: ModelReference, labeled_image: tuple[Path, list[Shape]]) -> ImageScore:
    file, shapes = labeled_image
    truth = build_ground_truth(shapes, read_page_sizes(file)[0], done=True)
    return score_detection(detect_in_file(reference, file), truth)
