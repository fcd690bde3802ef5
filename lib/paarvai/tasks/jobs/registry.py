"""The tasks that can run as jobs, under the stable ids that job records store.

An id and its argument names are part of the workspace format. A function may move if its entry follows.
"""

from collections.abc import Callable
from pkgutil import resolve_name

from paarvai.core.errors import NotFoundError
from paarvai.tasks.result import TaskResult

# Called as task(collection, progress=..., **arguments). A second run must skip or harmlessly repeat work.
Task = Callable[..., TaskResult]

PACKAGE_PREFIX = "paarvai.tasks."
TASK_LOCATIONS = {
    "backup.pack": "downloads:pack_backup",
    "backup.restore": "backups:restore_uploaded_backup",
    "glyphs.detect": "ocr.glyphs.inference:predict_pending_items",
    "glyphs.learning-curve": "ocr.glyphs.training:measure_learning_curve",
    "glyphs.read-kurals": "ocr.glyphs.evaluation:rerun_table_one",
    "glyphs.save-parameters": "ocr.training:save_glyph_parameters",
    "glyphs.train": "ocr.training:train_glyphs",
    "labels.pack": "downloads:pack_labels",
    "lines.add-book": "ocr.lines.inference:add_book",
    "lines.read": "ocr.lines.inference:read_book",
    "lines.score": "ocr.lines.evaluation:score_book",
    "lines.train": "ocr.training:train_line_reader",
    "model.import": "models.transfer:import_uploaded_models",
    "samples.load": "samples:load_samples",
    "slides.add-decks": "slides.decks:add_decks",
    "slides.add-photos": "slides.captures:add_photos",
    "slides.add-recordings": "slides.timelines:add_recordings",
    "slides.extract": "slides.extraction:add_extracted_decks",
    "slides.identify": "slides.captures:identify_photos",
    "slides.import-truth": "slides.labeled_queries:import_truth",
    "slides.index": "slides.decks:index_decks",
    "slides.index-text": "slides.search:index_text",
    "slides.score": "slides.experiments:run_experiment",
    "slides.track-recording": "slides.timelines:refresh_timeline",
    "tamil.import": "ocr.importing:import_tamil",
    "text.ablate": "text.measure_analysis:run_measure_ablation",
    "text.check-labels": "review.predictions:predict_out_of_fold",
    "text.import": "text.importing:import_photos",
    "text.learning-curve": "text.learning_curve:measure_learning_curve",
    "text.quick-fit": "text.training:run_quick_fit",
    "text.rank": "text.active_learning:rank_images",
    "text.save-parameters": "text.training:save_settings",
    "text.score": "text.scoring:score_models",
    "text.train": "text.training:train_text_models",
}
_TASK_IDS = {location: task_id for task_id, location in TASK_LOCATIONS.items()}


def get_task_id(task: Task) -> str:
    """Return the id under which `task` is listed in `TASK_LOCATIONS`."""
    location = f"{task.__module__.removeprefix(PACKAGE_PREFIX)}:{task.__name__}"
    if location not in _TASK_IDS:
        raise LookupError(f"task {location!r} is not listed in {__name__}.TASK_LOCATIONS")
    return _TASK_IDS[location]


def load_task(task_id: str) -> Task:
    """Import and return the function with id `task_id`."""
    if task_id not in TASK_LOCATIONS:
        raise NotFoundError(f"This release of Paarvai has no task with id {task_id!r}.")
    return resolve_name(PACKAGE_PREFIX + TASK_LOCATIONS[task_id])
