"""The lifecycle backend of Tamil `paper`, the glyph classifiers."""

from typing import Any

from paarvai.core.bundle import Bundle
from paarvai.core.parameters import Parameters
from paarvai.core.progress import Progress
from paarvai.tamil.paper.model import GlyphModel
from paarvai.tamil.paper.reading import read_glyph
from paarvai.tasks.models.backend import ModelBackend, Trainer
from paarvai.tasks.ocr.models import create_test_image
from paarvai.workspace.collection import Collection


class GlyphBackend(ModelBackend[GlyphModel]):
    def load_pretrained(self) -> GlyphModel:
        return GlyphModel.shipped()

    def from_bundle(self, bundle: Bundle) -> GlyphModel:
        return GlyphModel.from_bundle(bundle)

    def run_smoke_test(self, model: GlyphModel) -> None:
        read_glyph(create_test_image(), model)

    def keeps_predictions(self, old: Parameters, new: Parameters) -> bool:
        """The parameters control how glyphs are cut from a page, not how a glyph image is classified."""
        return True

    def create_trainer(
        self, collection: Collection, active: GlyphModel, progress: Progress, **options: Any
    ) -> Trainer[GlyphModel]:
        """`options` may hold `split`: "writer" or "page"."""
        from paarvai.tasks.ocr.glyphs.training import GlyphTrainer

        return GlyphTrainer(collection, active, progress, **options)
