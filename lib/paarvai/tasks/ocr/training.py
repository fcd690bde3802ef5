"""The background jobs that make Tamil model versions, on the shared lifecycle."""

from typing import Any

from paarvai.core.progress import Progress, ignore_progress
from paarvai.tasks.models.lifecycle import save_parameters, train_model
from paarvai.tasks.ocr.models import ENGINE, GLYPH_METHOD, LINE_METHOD, get_active_model
from paarvai.tasks.result import TaskResult
from paarvai.workspace.collection import Collection


def train_line_reader(collection: Collection, progress: Progress = ignore_progress) -> TaskResult:
    """Fine-tune `auto` on the ground-truth lines of `collection`."""
    return TaskResult(train_model(collection, ENGINE, LINE_METHOD, progress=progress).message)


def train_glyphs(
    collection: Collection, split: str = "writer", progress: Progress = ignore_progress
) -> TaskResult:
    """Train `paper` on the labeled glyphs. `split` groups the folds: "writer" or "page"."""
    return TaskResult(train_model(collection, ENGINE, GLYPH_METHOD, progress=progress, split=split).message)


def save_glyph_parameters(
    collection: Collection, settings: dict[str, Any], progress: Progress = ignore_progress
) -> TaskResult:
    """Activate the active `paper` weights with the parameter values `settings`."""
    saved = save_parameters(collection, get_active_model(collection, GLYPH_METHOD), settings)
    return TaskResult(f"Saved as {saved.title}. It is now active.")
