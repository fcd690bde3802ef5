"""OCR of a slide image for the search index."""

import numpy as np

from paarvai.imaging.resize import get_size
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.text.transcription import transcribe_region

MAX_LINE_COUNT = 150


def recognize_text(slide: np.ndarray) -> str:
    """Return the Tamil and Latin text lines of an upright RGB `slide`, read by the pretrained models."""
    detection = ModelReference.from_pretrained("text", "auto").load().find(slide)
    regions = detection.regions(get_size(slide))[:MAX_LINE_COUNT]
    return "\n".join(transcribe_region(slide, region.corners).text for region in regions)
