"""Sample data: generated decks, a recording, and simulated photos, half of them confirmed."""

import tempfile
from pathlib import Path

from paarvai.core.progress import Progress, scale_progress
from paarvai.imaging.decode import decode
from paarvai.imaging.encode import encode_jpeg
from paarvai.slides.signature import RENDER_SIDE
from paarvai.synth.captures import simulate_capture
from paarvai.synth.decks import THEMES, generate_deck
from paarvai.synth.lectures import write_lecture
from paarvai.tasks.result import TaskResult
from paarvai.tasks.slides.decks import index_decks
from paarvai.tasks.slides.library import CAPTURES, DECKS
from paarvai.tasks.slides.timelines import compute_timeline
from paarvai.tasks.slides.truth import SLIDE_LAYER
from paarvai.workspace.collection import Collection
from paarvai.workspace.operations import set_mark

# Deck seed and page index. Decks with a seed past the themes are not added, so those photos have no match.
SAMPLE_PHOTOS = (
    (0, 3), (1, 5), (2, 1), (3, 7), (4, 6), (0, 9), (1, 2), (2, 8), (3, 4), (0, 5), (6, 8), (1, 7),
)  # fmt: skip
UNCONFIRMED_COUNT = 6
# Page number and seconds. It includes a step back, a dark screen, and both copies of the outline slide.
SAMPLE_TALK = (
    (1, 3), (2, 3), (3, 2), (4, 2), (5, 3), (6, 4), (7, 3), (6, 2), (None, 2), (8, 4), (10, 3), (12, 3),
)  # fmt: skip


def add_samples(collection: Collection, progress: Progress) -> TaskResult:
    """Add the samples to `collection`. Adding them again changes no label."""
    decks = [
        collection.get_item_store(DECKS).add_source(f"{theme.title}.pdf", generate_deck(seed))
        for seed, theme in enumerate(THEMES)
    ]
    annotations = collection.get_annotation_store(SLIDE_LAYER)
    for index, (seed, page_index) in enumerate(SAMPLE_PHOTOS):
        progress(0.2 * index / len(SAMPLE_PHOTOS), "Photographing slides")
        photo = simulate_capture(decode(generate_deck(seed), page_index, RENDER_SIDE), seed=index).photo
        [item] = collection.get_item_store(CAPTURES).add_source(
            f"simulated {index + 1}.jpg", encode_jpeg(photo, 92), simulated=True
        )
        if index >= UNCONFIRMED_COUNT and not annotations.read(item.id).revision:
            slide_ids = [decks[seed][page_index].id] if seed < len(decks) else []
            operations = [set_mark("slides", slide_ids, "imported"), set_mark("done", True, "imported")]
            annotations.apply(item.id, operations, "generator")
    indexed = index_decks(collection, scale_progress(progress, 0.2, 0.8))
    name = f"{THEMES[0].title}, simulated.webm"
    if not any(
        recording.name == name and not recording.trashed
        for recording in collection.recordings.list_recordings()
    ):
        with tempfile.TemporaryDirectory() as directory:
            write_lecture(video := Path(directory, name), generate_deck(0), SAMPLE_TALK)
            compute_timeline(collection, video, True, scale_progress(progress, 0.8, 1))
    return TaskResult(
        f"Added {len(decks)} decks, {len(SAMPLE_PHOTOS)} photos and a recording.", indexed.errors
    )
