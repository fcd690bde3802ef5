"""Selection of a page's text lines: each proposal is recognized, and kept on the evidence of the result.

Only the pretrained recognizer is used here, so fine-tuning and parameters never change the set of lines.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paarvai.core.ocr_result import UNREADABLE
from paarvai.tamil import script
from paarvai.tamil.auto import alphabet, recognizer
from paarvai.tamil.auto.beam_search import DecodedLetter
from paarvai.tamil.auto.words import find_printed_lines
from paarvai.tamil.detection import network_output
from paarvai.tamil.detection.crops import normalize_line
from paarvai.tamil.detection.layout_maps import LayoutMaps
from paarvai.tamil.detection.lines import LineProposal
from paarvai.tamil.layout.preprocessing import PreprocessedPage
from paarvai.tamil.layout.text_line import TextLine

RELIABLE_CONFIDENCE = 0.92  # a line with a lower mean is also tried with local normalization
ACCEPTABLE_CONFIDENCE = 0.88  # ends the search among local crops
NEUTRAL_CONFIDENCE = 0.6  # a letter with a lower one is evidence against its crop
MIN_EVIDENCE_RATIO, MIN_EVIDENCE_GAIN = 1.2, 0.3  # for a local crop to replace the global one
MIN_LINE_CONFIDENCE, SHORT_LINE_MARGIN = 0.55, 0.35  # the margin is divided by the letter count
MIN_BAND_SCORE = 0.78  # a line with a higher one is text, whatever the recognizer's confidence
CONDENSED_STRETCH = 1.4
MIN_LEGIBLE_CONFIDENCE = 0.5
MIN_UNREADABLE_LENGTH = 4  # x-heights
MAX_FOREIGN_LOG_ODDS = -2.5  # the mean over a line's Tamil letters
MIN_ASCII_CONFIDENCE, MIN_FOREIGN_LETTER_COUNT = 0.85, 6

Decode = Callable[[Sequence[np.ndarray]], list[list[DecodedLetter]]]  # features of lines → their letters


@dataclass(frozen=True)
class LineHypothesis:
    """The `letters` that were decoded from the `features` of `image`, which shows `line` of `page`."""

    page: PreprocessedPage
    line: TextLine
    image: np.ndarray
    features: np.ndarray
    letters: list[DecodedLetter]

    @property
    def confidences(self) -> list[float]:
        """Those of the letters and digits."""
        return [letter.confidence for letter in self.letters if letter.text[0].isalnum()]

    @property
    def confidence(self) -> float:
        return float(np.mean(self.confidences or 0))

    @property
    def evidence(self) -> float:
        return sum(confidence - NEUTRAL_CONFIDENCE for confidence in self.confidences)

    @property
    def is_confident(self) -> bool:
        """Ornaments and dirt have a low confidence. A shorter line needs a higher one."""
        return self.confidence > MIN_LINE_CONFIDENCE + SHORT_LINE_MARGIN / max(len(self.confidences), 1)

    def replace_letters(self, letters: list[DecodedLetter]) -> LineHypothesis:
        """Return a copy with another reader's `letters`, unless they are only spaces.

        An `UNREADABLE` mark is also kept, unless the new letters are confident.
        """
        candidate = replace(self, letters=letters)
        if not candidate.confidences:
            return self
        if any(letter.text == UNREADABLE for letter in self.letters):
            return mark_foreign_words(candidate) if candidate.is_confident else self
        return candidate


def recognize_lines(
    lines: Sequence[tuple[PreprocessedPage, TextLine]], decode: Decode
) -> list[LineHypothesis]:
    images = [line.extract_image(page.darkness, alphabet.X_HEIGHT) for page, line in lines]
    features = [recognizer.extract_features(image) for image in images]
    return [
        LineHypothesis(*line, image, line_features, letters)
        for line, image, line_features, letters in zip(lines, images, features, decode(features), strict=True)
    ]


def select_lines(
    image: np.ndarray,
    page: PreprocessedPage,
    maps: LayoutMaps,
    proposals: Sequence[LineProposal],
    decode: Decode,
) -> list[tuple[TextLine, LineHypothesis]]:
    """Return the `proposals` that are text: each one's geometry on `page`, and its best hypothesis."""
    hypotheses = recognize_lines([(page, proposal.line) for proposal in proposals], decode)
    is_in_stamp = [page.is_in_stamp(*proposal.line.center) for proposal in proposals]
    is_printed = find_printed_lines([hypothesis.image for hypothesis in hypotheses], is_in_stamp)
    selected = []
    for index, (proposal, hypothesis) in enumerate(zip(proposals, hypotheses, strict=True)):
        # The network and the local crops see the input image, which still has its stamps.
        line, band, has_contrast = (
            proposal.line,
            None if is_in_stamp[index] else proposal.band,
            is_printed[index],
        )
        is_detected = band is not None and proposal.score > MIN_BAND_SCORE
        if band and is_detected and (hypothesis.confidence < RELIABLE_CONFIDENCE or not proposal.fitted):
            local = _recognize_locally(image, page, maps, band, decode)
            if local and local.evidence > hypothesis.evidence * MIN_EVIDENCE_RATIO + MIN_EVIDENCE_GAIN:
                line, hypothesis, has_contrast = band, local, has_contrast or not proposal.fitted
        is_long = line.right - line.left > MIN_UNREADABLE_LENGTH * line.x_height
        if (hypothesis.is_confident and has_contrast) or (
            is_detected and hypothesis.confidence > MIN_LEGIBLE_CONFIDENCE
        ):
            selected.append((line, mark_foreign_words(hypothesis)))
        elif is_detected and is_long and len(hypothesis.confidences) > 1:
            selected.append((line, mark_unreadable(hypothesis)))
    return selected


def mark_unreadable(hypothesis: LineHypothesis) -> LineHypothesis:
    """Replace all letters by one `UNREADABLE` mark."""
    return replace(hypothesis, letters=[DecodedLetter(UNREADABLE, 0, len(hypothesis.features) - 1, 0.0, ())])


def mark_foreign_words(hypothesis: LineHypothesis) -> LineHypothesis:
    """Replace each word of another script by `UNREADABLE`.

    The recognizer decodes such words as Latin letters and digits of low confidence, or as Tamil that the
    script head rejects.
    """
    letters = [letter for letter in hypothesis.letters if letter.text[0].isalnum()]
    ascii_confidences = [letter.confidence for letter in letters if letter.text.isascii()]
    tamil_frames = [letter.first_frame for letter in letters if not letter.text.isascii()]
    is_ascii_foreign = (
        len(ascii_confidences) >= MIN_FOREIGN_LETTER_COUNT
        and np.mean(ascii_confidences) < MIN_ASCII_CONFIDENCE
    )
    is_tamil_foreign = (
        len(tamil_frames) > 0
        and hypothesis.confidence < RELIABLE_CONFIDENCE
        and recognizer.compute_tamil_log_odds(hypothesis.features)[tamil_frames].mean() < MAX_FOREIGN_LOG_ODDS
    )
    marked: list[DecodedLetter] = []
    for is_space, group in itertools.groupby(hypothesis.letters, lambda letter: letter.text == " "):
        word = list(group)
        is_tamil = 2 * sum(script.has_tamil(letter.text) for letter in word) > len(word)
        if not is_space and (is_tamil_foreign if is_tamil else is_ascii_foreign):
            word = [DecodedLetter(UNREADABLE, word[0].first_frame, word[-1].last_frame, 0.0, ())]
        marked += word
    return replace(hypothesis, letters=marked)


def _recognize_locally(
    image: np.ndarray, page: PreprocessedPage, maps: LayoutMaps, band: TextLine, decode: Decode
) -> LineHypothesis | None:
    """Return the best hypothesis for locally normalized crops of `band`, or None if they have no line.

    While the result is poor, a stretched crop and then the other polarity are tried.
    """
    is_likely_light = bool(maps.sample_line(band)[network_output.LIGHT_TEXT] > 0)
    hypotheses: list[LineHypothesis] = []
    for is_light, stretch in itertools.product(
        (is_likely_light, not is_likely_light), (1, CONDENSED_STRETCH)
    ):
        local_page, lines = normalize_line(image, page, band, is_light, stretch)
        hypotheses += recognize_lines([(local_page, line) for line in lines], decode)
        if lines and hypotheses[-1].confidence > ACCEPTABLE_CONFIDENCE:
            break
    return max(hypotheses, key=lambda hypothesis: hypothesis.evidence, default=None)
