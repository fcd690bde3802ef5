"""Running the `paper` pipeline with unsaved parameters, keeping every stage for the Pipeline page."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from paarvai.core.ocr_result import OcrResult
from paarvai.core.shapes import Shape
from paarvai.imaging.raster import rasterize_shapes
from paarvai.tamil.paper.glyph_extraction import crop_to_foreground
from paarvai.tamil.paper.parameters import PaperParameters
from paarvai.tamil.paper.reading import PageGlyphs, build_result, find_glyphs
from paarvai.tamil.paper.stages import PageStages
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.ocr.glyphs.crops import compute_file_stages


@dataclass(frozen=True)
class PipelineResult:
    stages: PageStages
    glyphs: PageGlyphs
    ocr_result: OcrResult

    def find_nearest_glyph(self, point: Sequence[float] | None) -> int:
        """Return the index of the glyph nearest to `point`, in page pixels.

        With no point, it is the most confident letter, preferring those on which HMM and SVM disagree.
        """
        if point is None:
            predictions = self.glyphs.predictions
            is_letter = np.array([label[:1].isalpha() for label in self.glyphs.labels])
            return int(np.lexsort((predictions.confidences, is_letter & ~predictions.agreed, is_letter))[-1])
        centers = np.reshape(self.glyphs.boxes, (-1, 2, 2)).mean(axis=1)
        return int(np.square(centers - point).sum(axis=1).argmin())


@lru_cache(maxsize=2)
def run_pipeline(
    source: Path, page_index: int, reference: ModelReference, parameters: PaperParameters
) -> PipelineResult:
    """Read a page with the weights of `reference` and with `parameters`."""
    stages = compute_file_stages(source, page_index, parameters)
    glyphs = find_glyphs(stages, reference.load().with_parameters(parameters))
    return PipelineResult(stages, glyphs, build_result(stages, glyphs))


@lru_cache(maxsize=8)
def read_with_saved_parameters(source: Path, page_index: int, reference: ModelReference) -> OcrResult:
    return run_pipeline(source, page_index, reference, reference.load().parameters).ocr_result


def rasterize_drawing(strokes: Sequence[Shape], size: tuple[int, int]) -> np.ndarray:
    """Return the cropped 255-on-0 bitmap of "ink" and "erase" `strokes` on a pad of `size`."""
    return crop_to_foreground(rasterize_shapes(strokes, {"ink": 255, "erase": 0}, size, size))
