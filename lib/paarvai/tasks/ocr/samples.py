"""A generated booklet of kurals for the four Tamil pages: the last page corrected, the others left to do."""

from typing import Any

import numpy as np

from paarvai.core.progress import Progress, scale_progress, track_progress
from paarvai.imaging.encode import encode_jpeg
from paarvai.synth.degradation import Degradation
from paarvai.synth.pages import printed_page, simulate_aging, simulate_scan
from paarvai.synth.typeset import get_packaged_fonts
from paarvai.tamil.paper.kurals import KURALS_PER_PAGE, load_kurals
from paarvai.tasks.imported_labels import replace_imported_shapes
from paarvai.tasks.ocr.glyph_labels import GLYPH_LAYER
from paarvai.tasks.ocr.glyphs.text_alignment import propose_labels_from_text
from paarvai.tasks.ocr.lines.importing import import_transcript
from paarvai.tasks.ocr.lines.inference import read_book
from paarvai.tasks.ocr.models import GLYPH_METHOD, PAGE_STORE, get_pretrained_model
from paarvai.tasks.result import TaskResult
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

LIGHT_DEGRADATION = Degradation(edge_noise=0.06, stroke_noise=0.05)
HEAVY_DEGRADATION = Degradation(
    0.05, 0.075, threshold=0.8, edge_noise=0.15, stroke_noise=0.24, density_noise=0.12, speck_density=0.04
)
# Each page's heading, index of its packaged font, typesetting options and degradation.
SAMPLE_PAGES: tuple[tuple[str, int, dict[str, Any], Degradation], ...] = (
    ("கடவுள் வாழ்த்து", 1, {"slant": 0.2, "tracking": 0.05}, HEAVY_DEGRADATION),
    ("வான் சிறப்பு", 0, {}, LIGHT_DEGRADATION),
    ("நீத்தார் பெருமை", 1, {"columns": 2}, LIGHT_DEGRADATION),
    ("அறன் வலியுறுத்தல்", 1, {"slant": 0.2, "tracking": 0.05}, HEAVY_DEGRADATION),
)
LABELED_LINE_COUNT = 4  # lines of each uncorrected page whose glyphs are labeled


def add_samples(collection: Collection, progress: Progress) -> TaskResult:
    """Add `SAMPLE_PAGES` to `collection`, with labels for both methods to train on."""
    indices = track_progress(range(len(SAMPLE_PAGES)), scale_progress(progress, 0, 0.4), "Printing pages")
    *uncorrected, corrected = [_add_page(collection, index) for index in indices]
    read_book(collection, progress=scale_progress(progress, 0.4, 0.6))
    import_transcript(collection, *corrected)
    store, model = collection.get_annotation_store(GLYPH_LAYER), get_pretrained_model(GLYPH_METHOD).load()
    for item, text in track_progress(uncorrected, scale_progress(progress, 0.6, 1), "Labelling some glyphs"):
        if not store.read(item.id).revision:
            first_lines = "\n".join(text.splitlines()[:LABELED_LINE_COUNT])
            shapes = propose_labels_from_text(collection, item, model, first_lines).shapes
            replace_imported_shapes(store, item.id, shapes, is_complete=False)
    return TaskResult(f"Added {len(SAMPLE_PAGES)} pages of Tamil, the last of them corrected.")


def _add_page(collection: Collection, index: int) -> tuple[Item, str]:
    """Render `SAMPLE_PAGES[index]`, and return its item and its text."""
    heading, font_index, options, degradation = SAMPLE_PAGES[index]
    rng, font = np.random.default_rng(index), get_packaged_fonts()[font_index]
    chapter = load_kurals((index + 1) * KURALS_PER_PAGE)[-KURALS_PER_PAGE:]
    lines = [line for kural in chapter for line in kural.splitlines()]
    page = printed_page(lines, font, points=10, heading=heading, leading=3.4, **options)
    image = simulate_scan(page, rng, skew=rng.uniform(-1.5, 1.5), blur=0.7, noise=3, degradation=degradation)
    if degradation is HEAVY_DEGRADATION:
        image = simulate_aging(image, page.x_height, rng)
    store = collection.get_item_store(PAGE_STORE)
    [item] = store.add_source(f"kurals {index + 1}.jpg", encode_jpeg(image, quality=92))
    return item, page.text
