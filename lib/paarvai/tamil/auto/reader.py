"""Recognition of pages and lines with the line recognizer."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Self

import numpy as np

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InvalidInputError
from paarvai.core.ocr_result import OcrResult, Word
from paarvai.core.parameters import Parameters, declare_parameter
from paarvai.tamil.auto import alphabet, recognizer, sequence
from paarvai.tamil.auto.beam_search import DecodedLetter, Prior, decode_ctc
from paarvai.tamil.auto.language_model import LanguageModel, is_latin_continuation
from paarvai.tamil.auto.line_selection import LineHypothesis, recognize_lines, select_lines
from paarvai.tamil.auto.words import build_words
from paarvai.tamil.detection.layout_maps import LayoutMaps
from paarvai.tamil.detection.lines import detect_lines
from paarvai.tamil.detection.reading_order import arrange_lines
from paarvai.tamil.layout.page import analyze_line_layout, assemble_line, assemble_result, is_upside_down
from paarvai.tamil.layout.preprocessing import PreprocessedPage, deskew_page, preprocess_page
from paarvai.tamil.layout.text_line import TextLine

INSERTION_BONUS = 2.2  # nats per symbol, so that the language model does not favor short hypotheses
MAX_NEGATIVE_LOG_LIKELIHOOD = 9  # nats per symbol
BOOK_MODEL_WEIGHT = 0.25  # of the book's own language model, in a linear interpolation
HIGH_CONFIDENCE = 0.9
ORIENTATION_LINE_COUNT = 4
BATCH_SIZE = 8  # lines


@dataclass(frozen=True)
class ReaderParameters(Parameters):
    language_weight: float = declare_parameter(
        0.4,
        "Trust in Tamil spelling",
        "How far likely spellings outweigh the letters' looks. Lower it for names, lists and old verse.",
        low=0.0,
        high=1.0,
        step=0.05,
    )


@dataclass(frozen=True)
class LineReader:
    """The pretrained recognizer. `fine_tuned_arrays` has one book's sequence layers and language model."""

    parameters: ReaderParameters = dataclasses.field(default_factory=ReaderParameters)
    fine_tuned_arrays: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)

    @staticmethod
    @cache
    def get_pretrained() -> LineReader:
        return LineReader()

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        pretrained = recognizer.load_pretrained_bundle()
        if bundle.arrays and bundle.settings["base"] != pretrained.settings["name"]:
            raise InvalidInputError(
                f"This model was fine-tuned from the network {bundle.settings['base']!r}, which this release "
                "does not have. Learn from the corrections again."
            )
        for name, array in bundle.arrays.items():
            if not np.isfinite(array).all() or array.shape != pretrained.arrays.get(name, array).shape:
                raise InvalidInputError(
                    f"This model is damaged: its array {name!r} does not fit the network."
                )
        return cls(ReaderParameters.from_dict(bundle.settings["parameters"]), bundle.arrays)

    def to_bundle(self) -> Bundle:
        base = recognizer.load_pretrained_bundle().settings["name"]
        return Bundle({"parameters": self.parameters.to_dict(), "base": base}, self.fine_tuned_arrays)

    @cached_property
    def weights(self) -> sequence.Weights:
        return recognizer.load_pretrained_weights() | recognizer.select_weights(self.fine_tuned_arrays)

    @cached_property
    def prior(self) -> Prior:
        """The language model's factor for the beam search (shallow fusion)."""
        general_model, arrays = recognizer.load_language_model(), self.fine_tuned_arrays
        book_model = LanguageModel.from_arrays(arrays, "book") if "book_steps" in arrays else None

        @lru_cache(100_000)
        def compute_factor(context: int, symbol: int) -> float:
            if is_latin_continuation(context, symbol):
                return 1.0
            probability = general_model.compute_probability(context, symbol)
            if book_model:
                probability += BOOK_MODEL_WEIGHT * (
                    book_model.compute_probability(context, symbol) - probability
                )
            cost = min(-math.log(probability), MAX_NEGATIVE_LOG_LIKELIHOOD)
            return math.exp(self.parameters.language_weight * (INSERTION_BONUS - cost))

        return compute_factor

    def read_page(self, page: np.ndarray) -> OcrResult:
        """Recognize an RGB or gray uint8 `page` of any orientation. The lines have block tags."""
        preprocessed, maps, selected = _find_text_lines(page)
        words = self._build_words([hypothesis for _, hypothesis in selected])
        lines = [
            assemble_line(preprocessed, [(selected[index][0], words[index]) for index in row], block)
            for row, block in arrange_lines([line for line, _ in selected], maps, preprocessed.components)
        ]
        return OcrResult(preprocessed.page_size, tuple(lines))

    def read_line(self, image: np.ndarray) -> OcrResult:
        """Recognize an upright RGB or gray uint8 `image` of one line."""
        page, lines = analyze_line_layout(image)
        hypotheses = recognize_lines([(page, line) for line in lines], self.get_pretrained().decode_features)
        return assemble_result(page, list(zip(lines, self._build_words(hypotheses), strict=True)))

    def decode_line_images(self, line_images: Sequence[np.ndarray]) -> list[list[DecodedLetter]]:
        """Decode `line_images`, which are as `TextLine.extract_image` returns them."""
        return self.decode_features([recognizer.extract_features(image) for image in line_images])

    def decode_features(self, features: Sequence[np.ndarray]) -> list[list[DecodedLetter]]:
        """Decode the backbone's `features` of some lines."""
        return [
            decode_ctc(log_probabilities, self.prior)
            for batch in itertools.batched(features, BATCH_SIZE, strict=False)
            for log_probabilities in sequence.compute_log_probabilities(batch, self.weights)
        ]

    def _build_words(self, hypotheses: Sequence[LineHypothesis]) -> list[list[Word]]:
        """Decode the pretrained reader's `hypotheses` again with this reader. No line loses all its words."""
        if self.fine_tuned_arrays or self.parameters != ReaderParameters():
            decoded_lines = self.decode_features([hypothesis.features for hypothesis in hypotheses])
            hypotheses = [
                hypothesis.replace_letters(letters)
                for hypothesis, letters in zip(hypotheses, decoded_lines, strict=True)
            ]
        return [build_words(best.letters, best.image, best.page, best.line) for best in hypotheses]


def _find_text_lines(
    image: np.ndarray,
) -> tuple[PreprocessedPage, LayoutMaps, list[tuple[TextLine, LineHypothesis]]]:
    """Return the upright page, its layout maps, and the result of `select_lines`."""
    decode, page = LineReader.get_pretrained().decode_features, deskew_page(preprocess_page(image))
    maps, proposals = detect_lines(image, page)
    if is_upside_down(page.components, [proposal.fitted for proposal in proposals if proposal.fitted]):
        page = page.rotate(180)
        maps, proposals = detect_lines(image, page)
    selected = select_lines(image, page, maps, proposals, decode)
    confidences = [confidence for _, hypothesis in selected for confidence in hypothesis.confidences]
    is_legible = sum(confidence > HIGH_CONFIDENCE for confidence in confidences) > len(confidences) / 2 + 10
    if not is_legible and _is_more_legible_upside_down(page, [proposal.line for proposal in proposals]):
        page = page.rotate(180)
        maps, proposals = detect_lines(image, page)
        selected = select_lines(image, page, maps, proposals, decode)
    return page, maps, selected


def _is_more_legible_upside_down(page: PreprocessedPage, lines: Sequence[TextLine]) -> bool:
    """Test the orientation on the longest `lines`: a poor scan or English text may have no pulli dots."""
    longest = sorted(lines, key=lambda line: (line.left - line.right) / line.x_height)[
        :ORIENTATION_LINE_COUNT
    ]
    images = [line.extract_image(page.darkness, alphabet.X_HEIGHT) for line in longest]
    upright, rotated = (sum(_score_legibility(image[::step, ::step]) for image in images) for step in (1, -1))
    return rotated > 1.5 * upright + 2


def _score_legibility(line_image: np.ndarray) -> float:
    """Return a soft count of the frames that have a confident symbol."""
    return np.exp(8 * recognizer.compute_log_probabilities(line_image)[:, alphabet.SPACE + 1 :]).sum()
