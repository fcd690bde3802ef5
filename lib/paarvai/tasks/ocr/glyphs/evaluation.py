"""Evaluating the active glyph model: on a directory of labeled glyphs, and on the paper's kurals."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from paarvai.core.errors import InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, track_progress
from paarvai.imaging.decode import decode
from paarvai.tamil.paper.glyph_extraction import WORKING_SIDE, extract_glyph
from paarvai.tamil.paper.model import CLASSIFIERS
from paarvai.tasks.ocr.glyphs.scores import TABLE_ONE_RECORD, TableOne, ValidationPredictions
from paarvai.tasks.ocr.input_files import classify_files
from paarvai.tasks.ocr.models import GLYPH_METHOD, get_active_model
from paarvai.tasks.result import TaskResult, format_count
from paarvai.workspace.collection import Collection

MAX_REPORTED_CONFUSION_COUNT = 10


def evaluate_glyphs(
    collection: Collection, paths: Iterable[Path | str], progress: Progress = ignore_progress
) -> tuple[dict[str, Any], TaskResult] | None:
    """Return the scores, as JSON, and a summary. None if `paths` holds no glyph, or a transcribed page."""
    inputs = classify_files(paths)
    if not inputs.glyphs or any(page.transcript is not None for page in inputs.pages):
        return None
    files, bitmaps = [], []
    for file in track_progress(inputs.glyphs, progress, "Reading glyphs"):
        with inputs.errors.catch(f"{file.path.parent.name}/{file.path.name}"):
            bitmap = extract_glyph(decode(file.path, long_side=WORKING_SIDE))
            if not bitmap.size:
                raise InvalidInputError("it is blank")
            files.append(file)
            bitmaps.append(bitmap)
    if not files:
        raise InvalidInputError(
            f"None of the {len(inputs.glyphs):,} glyphs could be read. {inputs.errors[-1]}"
        )
    reference = get_active_model(collection, GLYPH_METHOD)
    output = reference.load().predict(reference.load().extract_features(bitmaps))
    validation = ValidationPredictions.from_labels(
        [(file.path.name, "") for file in files],
        [file.label for file in files],
        {name: output.get_labels(name) for name in CLASSIFIERS},
    )
    confusions = [
        {"label": label, "read": prediction, "glyphs": count}
        for (label, prediction), count in validation.count_confusions()[:MAX_REPORTED_CONFUSION_COUNT]
    ]
    scores = {"model": reference.title, **validation.summarize_accuracy(), "confused": confusions}
    return scores, TaskResult(f"Scored {format_count(len(files), 'glyph')}.", inputs.errors)


def format_glyph_scores(scores: dict[str, Any]) -> str:
    """Format the scores of `evaluate_glyphs` as a table for the terminal."""
    titles = {"hmm": "HMM", "svm": "SVM", "accuracy": "Fusion"}
    rows = (f"{title:<7} {scores[key]:.4f}" for key, title in titles.items())
    return "\n".join([f"{'Model':<7} {scores['model']}", *rows])


def rerun_table_one(collection: Collection, progress: Progress = ignore_progress) -> TaskResult:
    """Reproduce the paper's Table 1 with the active model, and store it in `TABLE_ONE_RECORD`."""
    from paarvai.synth.typeset import get_packaged_fonts
    from paarvai.tamil.paper.kurals import reproduce_table_one

    reference = get_active_model(collection, GLYPH_METHOD)
    rows = reproduce_table_one(reference.load(), get_packaged_fonts(), progress)
    with collection.edit_document(TABLE_ONE_RECORD, schema=TableOne) as record:
        record.update(rows=rows, model=reference.title)
    accuracy, kural_count = rows[-1]["Fusion"], rows[-1]["kurals"]
    return TaskResult(f"{reference.title} reads {accuracy:.1%} of the characters of {kural_count} kurals.")
