"""Generating sample data for each engine."""

from pkgutil import resolve_name

from paarvai.core.progress import Progress, ignore_progress, split_progress
from paarvai.tasks.result import TaskResult
from paarvai.workspace.collection import Collection

SAMPLES_COLLECTION = "Samples"

# Imported on use. Each is called as `add_samples(collection, progress)`, and returns a TaskResult.
_SAMPLE_GENERATORS = {
    "text": "paarvai.tasks.text.samples:add_samples",
    "slides": "paarvai.tasks.slides.samples:add_samples",
    "tamil": "paarvai.tasks.ocr.samples:add_samples",
}
ENGINES = tuple(_SAMPLE_GENERATORS)


def load_samples(
    collection: Collection, engines: list[str], progress: Progress = ignore_progress
) -> TaskResult:
    """Add generated samples to `collection` for each of `engines`, a subset of `ENGINES`."""
    results = [
        resolve_name(_SAMPLE_GENERATORS[engine])(collection, engine_progress)
        for engine, engine_progress in split_progress(engines, progress)
    ]
    errors = [error for result in results for error in result.errors]
    return TaskResult(" ".join(result.message for result in results), errors)
