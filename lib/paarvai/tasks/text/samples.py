"""Generated scenes: some labelled, to train and score on, and some left to label."""

from paarvai.core.progress import Progress, track_progress
from paarvai.imaging.encode import encode_jpeg
from paarvai.synth.scenes import scene
from paarvai.tasks.result import TaskResult
from paarvai.tasks.text.importing import store_imported_shapes
from paarvai.tasks.text.labels import ITEM_STORE
from paarvai.workspace.collection import Collection

SCENE_COUNT, UNLABELED_SCENE_COUNT = 15, 5


def add_samples(collection: Collection, progress: Progress) -> TaskResult:
    """Add `SCENE_COUNT` generated scenes, all but the first `UNLABELED_SCENE_COUNT` with their labels."""
    for seed in track_progress(range(SCENE_COUNT), progress, "Drawing scenes"):
        image, shapes = scene(seed)
        [item] = collection.get_item_store(ITEM_STORE).add_source(
            f"scene {seed + 1}.jpg", encode_jpeg(image, quality=92)
        )
        if seed >= UNLABELED_SCENE_COUNT:
            store_imported_shapes(collection, item, shapes)
    return TaskResult(f"Added {SCENE_COUNT} scenes, {SCENE_COUNT - UNLABELED_SCENE_COUNT} of them labelled.")
