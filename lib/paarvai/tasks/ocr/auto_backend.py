"""The lifecycle backend of Tamil `auto`, the line recognizer."""

import dataclasses
from typing import Any

from paarvai.core.bundle import Bundle
from paarvai.core.parameters import Parameters
from paarvai.core.progress import Progress
from paarvai.tamil.auto.reader import LineReader
from paarvai.tasks.models.backend import ModelBackend, Trainer
from paarvai.tasks.ocr.models import create_test_image
from paarvai.workspace.collection import Collection


class LineReaderBackend(ModelBackend[LineReader]):
    def load_pretrained(self) -> LineReader:
        return LineReader.get_pretrained()

    def from_bundle(self, bundle: Bundle) -> LineReader:
        return LineReader.from_bundle(bundle)

    def run_smoke_test(self, model: LineReader) -> None:
        model.read_line(create_test_image())

    def with_parameters(self, model: Any, parameters: Parameters) -> LineReader:
        return dataclasses.replace(model, parameters=parameters)

    def create_trainer(
        self, collection: Collection, active: LineReader, progress: Progress, **options: Any
    ) -> Trainer[LineReader]:
        from paarvai.tasks.ocr.line_trainer import LineTrainer

        return LineTrainer(collection, active, progress)
